"""The inbox's items. Each keeps every time that it was raised, so that a swipe takes back only its own."""

from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, select

from lorestone.core.entry import Frozen
from lorestone.core.errors import NotFoundError
from lorestone.core.inbox import ItemState, Proposal
from lorestone.store.database import upsert
from lorestone.store.tables import inbox, new_id, now


class Made(Frozen):
    """What accepting an item did to the fields of one entry."""

    entry_id: str
    before: dict[str, Any]
    after: dict[str, Any]


class StoredItem(Frozen):
    id: str = Field(default_factory=new_id)
    # Only proposals of one kind and subject can be the same idea.
    subject: str
    state: ItemState = "open"
    # Oldest first.
    raised: list[Proposal]
    # A person's version, which stands over all that was raised.
    edited: Proposal | None = None
    # Once it is accepted. `None` where nothing is known of what that did.
    made: list[Made] | None = None
    created_at: float = Field(default_factory=now)
    updated_at: float = Field(default_factory=now)


def save(connection: Connection, campaign_id: str, stored: StoredItem) -> None:
    row = stored.model_dump(include={"id", "subject", "state", "updated_at"})
    row |= {"campaign_id": campaign_id, "kind": stored.raised[0].kind, "item": stored.model_dump(mode="json")}
    upsert(connection, inbox, row)


def remove(connection: Connection, item_id: str) -> None:
    connection.execute(delete(inbox).where(inbox.c.id == item_id))


def get(connection: Connection, campaign_id: str, item_id: str) -> StoredItem:
    """By its id, or by a start of it that no other has."""
    found = find(connection, campaign_id, id=item_id)
    if not found and item_id.isalnum():
        found = find(connection, campaign_id, inbox.c.id.startswith(item_id))
    if len(found) != 1:
        raise NotFoundError(f"The inbox has no one item with the id {item_id}. `lorestone inbox` lists them.")
    return found[0]


def find(
    connection: Connection, /, campaign_id: str, *also: ColumnElement[bool], **which: str | None
) -> list[StoredItem]:
    """The latest first. `which` are columns, such as `state`; one that is `None` may be anything."""
    given = {name: value for name, value in which.items() if value is not None}
    query = select(inbox.c.item).filter_by(campaign_id=campaign_id, **given).where(*also)
    items = connection.scalars(query.order_by(inbox.c.updated_at.desc()))
    return [StoredItem.model_validate(item) for item in items]
