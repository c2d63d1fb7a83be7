"""Campaigns, and the characters that they answer for."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from lorestone.core.book import CampaignRecord
from lorestone.store import books, settings, tables
from lorestone.store.database import count_change, records, upsert
from lorestone.store.tables import campaigns, characters, new_id, now

# In place of the time that a character was bound.
_UNCLAIMED = 0.0


def create(connection: Connection, name: str, *, sample: bool = False) -> CampaignRecord:
    own_book = books.create(connection, f"{name} memories", description="What this campaign has recorded.")
    campaign = CampaignRecord(id=new_id(), name=name, own_book_id=own_book.id, sample=sample)
    connection.execute(insert(campaigns).values(**campaign.model_dump(), created_at=now()))
    books.attach(connection, campaign.id, own_book.id)
    for book in books.every(connection):
        if book.everywhere:
            books.attach(connection, campaign.id, book.id)
    return campaign


def rename(connection: Connection, campaign_id: str, name: str) -> None:
    """A sample that someone has named is theirs."""
    connection.execute(update(campaigns).where(campaigns.c.id == campaign_id).values(name=name, sample=False))
    count_change(connection)


def remove(connection: Connection, campaign_id: str, book_ids: Collection[str]) -> None:
    """With its chats, traces and settings, and these books. What its replies wrote elsewhere stays hidden."""
    connection.execute(delete(campaigns).where(campaigns.c.id == campaign_id))
    connection.execute(delete(tables.books).where(tables.books.c.id.in_(book_ids)))
    connection.execute(delete(tables.settings).where(tables.settings.c.scope == campaign_id))
    count_change(connection)


def every(connection: Connection) -> list[CampaignRecord]:
    """Oldest first."""
    return records(connection, select(campaigns).order_by(campaigns.c.created_at), CampaignRecord)


def find(connection: Connection, name: str) -> CampaignRecord | None:
    """By name, in any case."""
    wanted = name.strip().casefold()
    return next((campaign for campaign in every(connection) if campaign.name.casefold() == wanted), None)


def named_or_default(connection: Connection, name: str | None) -> CampaignRecord:
    """Made if it is missing. New lore never goes to the sample unless it is named."""
    name = name or next((each.name for each in every(connection) if not each.sample), "default")
    return find(connection, name) or create(connection, name)


def overlay_settings(connection: Connection, campaign_id: str, maps: Mapping[str, Mapping[str, str]]) -> None:
    """Add to settings that are maps, keeping what else they hold."""
    held = settings.layer(connection, settings.CODEX) | settings.layer(connection, campaign_id)
    for key, more in maps.items():
        settings.change(connection, campaign_id, {key: {**held.get(key, {}), **more}})


def bind_character(
    connection: Connection, campaign_id: str, name: str, card: dict[str, Any], *, claim: bool = True
) -> None:
    """With `claim`, the campaign answers for the character from now on. Without, whichever did goes on."""
    same = characters.c.campaign_id == campaign_id, characters.c.name == name
    moment = now() if claim else connection.scalar(select(characters.c.bound_at).where(*same)) or _UNCLAIMED
    upsert(
        connection, characters, {"campaign_id": campaign_id, "name": name, "card": card, "bound_at": moment}
    )
    count_change(connection)


def cards(connection: Connection, campaign_id: str) -> dict[str, dict[str, Any]]:
    """The campaign's characters by name, each with the fields of its card as V2 and V3 name them."""
    query = select(characters).where(characters.c.campaign_id == campaign_id)
    rows = connection.execute(query.order_by(characters.c.bound_at, characters.c.name))
    return {row.name: row.card for row in rows}


def answering_for(connection: Connection) -> dict[str, str]:
    """A character's case-folded name, and the campaign that last claimed it."""
    query = select(characters.c.name, characters.c.campaign_id).where(characters.c.bound_at > _UNCLAIMED)
    rows = connection.execute(query.order_by(characters.c.bound_at))
    return {name.casefold(): campaign_id for name, campaign_id in rows}
