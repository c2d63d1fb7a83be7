"""Accepting, editing and rejecting items."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from lorestone.core.change import Change
from lorestone.core.entry import Entry, Lore, fields_of, flatten, lore_in, state_of
from lorestone.core.errors import ConflictError, InvalidError, LorestoneError, refusing
from lorestone.core.inbox import InboxItem, InboxReport, ItemState, Proposal
from lorestone.core.merging import merged_fields
from lorestone.core.view import View
from lorestone.inbox.changes import reworked
from lorestone.inbox.items import ItemView
from lorestone.inbox.queue import based_on
from lorestone.lore import categories, writes
from lorestone.runtime import Runtime
from lorestone.store import inbox
from lorestone.store.entries import Origin
from lorestone.store.inbox import Made, StoredItem
from lorestone.store.tables import now

# Neither says anything of the world, so accepting one leaves the other as good as it was.
_SIBLINGS = {"keys": "summary", "summary": "keys"}


def accept(runtime: Runtime, campaign_id: str, item_id: str, version: str | None = None) -> InboxItem:
    """Makes its changes and closes it, both or neither. A flag with no changes is closed as dealt with."""
    with writes.writing(runtime) as write:
        connection = write.connection
        stored = _open(connection, campaign_id, item_id)
        viewed = ItemView(connection, campaign_id).whole_of(stored.raised[-1])
        item = viewed.item(stored)
        if not viewed.raised(stored):
            raise ConflictError(f"{item.title} belongs to a reply that was swiped away. Go back to it first.")
        if version not in (None, item.version):
            raise ConflictError(f"{item.title} has changed since you read it. Look at it, then accept it.")
        if item.conflict:
            raise ConflictError(
                f"{item.title} can't be accepted. {item.conflict} Read it, then edit or reject it."
            )
        changes = [categories.placed(connection, each, item.folder) for each in item.changes]
        origin = _origin(campaign_id, item, viewed.raised(stored))
        before = [viewed.entry(each.entry_id) if each.entry_id else None for each in changes]
        written = write.apply(viewed.as_of(item.as_of).view, changes, origin, drafted=True)
        made = [_made(*each) for each in zip(changes, before, written, strict=True)]
        _carry_siblings(connection, campaign_id, item, written)
        shown = _proposal(item).model_copy(update={"entry_id": written[0].id if written else item.entry_id})
        return _save(connection, campaign_id, stored, state="accepted", edited=shown, made=made)


def reject(runtime: Runtime, campaign_id: str, item_id: str) -> InboxItem:
    """The same idea is not raised again."""
    return close(runtime, campaign_id, item_id, "rejected")


def close(runtime: Runtime, campaign_id: str, item_id: str, state: ItemState) -> InboxItem:
    """Without making its changes."""
    with runtime.database.write() as connection:
        return _save(connection, campaign_id, _open(connection, campaign_id, item_id), state=state)


def reopen(runtime: Runtime, campaign_id: str, item_ids: Iterable[str]) -> list[InboxItem]:
    """Take back rejections, and acceptances with all that they wrote: all of them or none."""
    with writes.writing(runtime) as write:
        connection = write.connection
        every = {
            stored.id: stored for stored in (inbox.get(connection, campaign_id, each) for each in item_ids)
        }
        accepted = [stored for stored in every.values() if stored.state == "accepted"]
        for stored in sorted(accepted, key=lambda each: -each.updated_at):
            viewed = ItemView(connection, campaign_id).whole_of(stored.raised[-1])
            changes, item = _taking_back(stored, viewed), viewed.item(stored)
            reply = _origin(campaign_id, item, viewed.raised(stored) or stored.raised).reply
            write.apply(viewed.view, changes, Origin("person", "undone in the inbox", reply))
        viewed = ItemView(connection, campaign_id)
        every |= {stored.id: _as_before(stored, viewed) for stored in accepted}
        return [_save(connection, campaign_id, stored, state="open") for stored in every.values()]


def edit(
    runtime: Runtime,
    campaign_id: str,
    item_id: str,
    fields: Mapping[str, Any],
    *,
    change: int = 0,
    rebase: bool = False,
    base: Mapping[str, Any] | None = None,
) -> InboxItem:
    """Set fields of one of its changes; a flag gets its first. `rebase` takes the entries as they now are.

    `base` holds those fields as they were read. What has changed since is merged, or is a conflict.
    """
    with runtime.database.write() as connection:
        stored = _open(connection, campaign_id, item_id)
        item = (viewed := ItemView(connection, campaign_id)).item(stored)
        changes, viewed = list(item.changes), viewed.of(item)
        if fields:
            first = Change(entry_id=item.entry_id, fields={} if item.entry_id else {"title": item.title})
            changes = changes or [first]
            if not 0 <= change < len(changes):
                raise InvalidError(f"{item.title} has {len(changes)} changes, numbered from 0.")
            changes[change] = with_fields(changes[change], fields, item.title, viewed, base)
        based = [based_on(each, viewed) for each in changes]
        based = reworked(based, viewed) if rebase else based
        title = item.title if item.entry_id or change else str(fields.get("title") or item.title)
        edited = _proposal(item).model_copy(update={"changes": based, "title": title})
        return _save(connection, campaign_id, stored, edited=edited)


def each_of(decide: Callable[[str], InboxItem], item_ids: Iterable[str]) -> InboxReport:
    report = InboxReport()
    for item_id in dict.fromkeys([item_ids] if isinstance(item_ids, str) else item_ids):
        try:
            report.done.append(decide(item_id))
        except LorestoneError as error:
            report.problems[item_id] = str(error)
    return report


def _open(connection: Connection, campaign_id: str, item_id: str) -> StoredItem:
    stored = inbox.get(connection, campaign_id, item_id)
    if stored.state != "open":
        raise ConflictError(f"{stored.raised[0].title} has been {stored.state} already.")
    return stored


def _save(connection: Connection, campaign_id: str, stored: StoredItem, **fields: Any) -> InboxItem:
    stored = stored.model_copy(update=fields | {"updated_at": now()})
    inbox.save(connection, campaign_id, stored)
    return ItemView(connection, campaign_id).item(stored)


def _proposal(item: InboxItem) -> Proposal:
    return Proposal(**{name: getattr(item, name) for name in Proposal.model_fields})


def _origin(campaign_id: str, item: InboxItem, raised: Sequence[Proposal]) -> Origin:
    """A held write still belongs to its reply. Anything else becomes the person's own word."""
    note = f"{item.source or item.kind}: accepted in the inbox"
    if item.kind != "write":
        return Origin("person", note)
    turn_id = raised[-1].turn_id
    return Origin("model", note, View(campaign_id, turn_id) if turn_id else None)


def _made(change: Change, before: Entry | None, after: Entry) -> Made:
    if before is None:
        return Made(entry_id=after.id, before={"deleted": True}, after={"deleted": False})
    old, new = state_of(before), state_of(after)
    changed = [name for name in new if new[name] != old.get(name)]
    # The date of a value that is taken back dates nothing.
    changed = [name for name in changed if name != "extras" or name in change.fields]
    return Made(
        entry_id=after.id,
        before={name: old.get(name) for name in changed},
        after={name: new[name] for name in changed},
    )


def _taking_back(stored: StoredItem, viewed: ItemView) -> list[Change]:
    """What has been written since stays, and is a conflict where it is in the way."""
    if stored.made is None:
        raise InvalidError(f"{stored.raised[0].title} was accepted. To undo that, restore its entry.")
    return [
        Change(entry_id=entry.id, fields=merged_fields(entry.label, made.after, made.before, state_of(entry)))
        for made in stored.made
        if (entry := viewed.entry(made.entry_id))
    ]


def _as_before(stored: StoredItem, viewed: ItemView) -> StoredItem:
    """An item whose acceptance has been undone, fit to be accepted again."""
    proposal = stored.edited or stored.raised[-1]
    if proposal.changes and proposal.changes[0].entry_id is None:
        proposal = proposal.model_copy(update={"entry_id": stored.raised[-1].entry_id})
    with suppress(ConflictError):
        proposal = proposal.model_copy(update={"changes": reworked(proposal.changes, viewed.of(proposal))})
    return stored.model_copy(update={"edited": proposal, "made": None})


def with_fields(
    change: Change, fields: Mapping[str, Any], title: str, viewed: ItemView, base: Mapping[str, Any] | None
) -> Change:
    entry = viewed.entry(change.entry_id) if change.entry_id else None
    shown = fields_of(entry or Lore()) | flatten(change.fields)
    merged = flatten(change.fields) | merged_fields(title, flatten(base or {}), flatten(fields), shown)
    with refusing(f"{title} can't be edited that way"):
        lore_in(merged)
    return change.model_copy(update={"fields": merged})


def _carry_siblings(
    connection: Connection, campaign_id: str, item: InboxItem, written: Sequence[Entry]
) -> None:
    if item.kind not in _SIBLINGS or len(written) != 1 or item.changes[0].fields.keys() != {item.kind}:
        return
    viewed = ItemView(connection, campaign_id)
    for stored in inbox.find(
        connection, campaign_id, state="open", kind=_SIBLINGS[item.kind], subject=written[0].id
    ):
        sibling = _proposal(viewed.item(stored))
        if [(each.version, *each.fields) for each in sibling.changes] == [
            (item.changes[0].version, sibling.kind)
        ]:
            based = reworked(sibling.changes, viewed.of(sibling))
            _save(connection, campaign_id, stored, edited=sibling.model_copy(update={"changes": based}))
