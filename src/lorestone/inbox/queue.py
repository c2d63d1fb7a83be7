"""Putting proposals in the inbox, and listing it."""

from collections.abc import Sequence
from typing import get_args

from sqlalchemy import Connection

from lorestone.core.change import Change
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.inbox import InboxItem, ItemKind, ItemState, Proposal
from lorestone.core.text import well_formed
from lorestone.core.view import View
from lorestone.inbox.items import URGENCIES, ItemView
from lorestone.inbox.likeness import same_idea, subject_of
from lorestone.runtime import Runtime
from lorestone.store import inbox
from lorestone.store.inbox import StoredItem
from lorestone.store.tables import now

_MOST_RAISED = 100
_LONGEST = {"title": 200, "reason": 2000, "passage": 2000}


def propose(runtime: Runtime, campaign_id: str, proposal: Proposal) -> InboxItem | None:
    """The item that it became or joined. `None` if the same idea was turned down before."""
    return next(iter(propose_all(runtime, campaign_id, [proposal])), None)


def propose_all(runtime: Runtime, campaign_id: str, proposals: Sequence[Proposal]) -> list[InboxItem]:
    """In one transaction. Those that were turned down before are left out."""
    if not proposals:
        return []
    with runtime.database.write() as connection:
        viewed = ItemView(connection, campaign_id)
        stored = (_file(connection, campaign_id, _tidied(each, viewed.of(each))) for each in proposals)
        latest = {each.id: each for each in stored if each}
        # The reply that has just raised it may not be stored yet.
        return [
            viewed.item(
                each, [*(old for old in viewed.raised(each) if old is not each.raised[-1]), each.raised[-1]]
            )
            for each in latest.values()
        ]


def note_gap(runtime: Runtime, view: View, query: str, passage: str = "", turn_id: str | None = None) -> None:
    """A search found nothing."""
    if query.strip():
        gap = Proposal(
            kind="gap",
            title=query,
            reason="A search for this found nothing.",
            urgency="low",
            passage=passage,
            chat_id=view.chat_id,
            turn_id=turn_id,
            source="search",
            as_of=view.chapter,
        )
        propose(runtime, view.campaign_id, gap)


def clear_gaps(runtime: Runtime, view: View) -> None:
    """Those that earlier replies of this chat left, and that no one has begun to fill."""

    def stale(stored: StoredItem) -> bool:
        ours = all(each.turn_id and each.chat_id in (view.chat_id, None) for each in stored.raised)
        return ours and not stored.edited and all(each.turn_id != view.turn_id for each in stored.raised)

    found = list(filter(stale, runtime.read(inbox.find, view.campaign_id, state="open", kind="gap")))
    if found:
        with runtime.database.write() as connection:
            for stored in found:
                inbox.remove(connection, stored.id)


def items(
    runtime: Runtime, campaign_id: str, *, state: str = "open", kind: str | None = None
) -> list[InboxItem]:
    """Open ones the most urgent first, closed ones the latest first."""
    for what, given, known in (("state", state, ItemState), ("kind", kind, ItemKind)):
        if given is not None and given not in get_args(known):
            raise InvalidError(f"No inbox item has the {what} {given}. Use {', '.join(get_args(known))}.")
    with runtime.database.read() as connection:
        viewed = ItemView(connection, campaign_id)
        every = inbox.find(connection, campaign_id, state=state, kind=kind)
        if state == "open":
            every = [stored for stored in every if viewed.raised(stored) and not viewed.is_withdrawn(stored)]
        found = [viewed.item(stored) for stored in every]
    if state == "open":
        found.sort(key=lambda each: (-URGENCIES.index(each.urgency), -each.count))
    return found


def item(runtime: Runtime, view: View, item_id: str) -> InboxItem:
    with runtime.database.read() as connection:
        found = ItemView(connection, view.campaign_id).item(inbox.get(connection, view.campaign_id, item_id))
    if not view.has_reached(found.as_of):
        raise NotFoundError(
            f"That item was made with more in sight than {view.chapter}. Choose a later chapter."
        )
    return found


def decided(runtime: Runtime, campaign_id: str, kind: ItemKind, state: ItemState) -> list[Proposal]:
    """As they were raised, so that a feature needn't ask its model about them again."""
    every = runtime.read(inbox.find, campaign_id, state=state, kind=kind)
    return [proposal for stored in every for proposal in stored.raised]


def based_on(change: Change, viewed: ItemView) -> Change:
    """With the version that it revises, so that a later edit of the entry is a conflict."""
    entry = viewed.entry(change.entry_id) if change.entry_id and change.version is None else None
    return change.model_copy(update={"version": entry.version}) if entry else change


def _tidied(proposal: Proposal, viewed: ItemView) -> Proposal:
    texts = {name: well_formed(getattr(proposal, name)).strip()[:most] for name, most in _LONGEST.items()}
    texts["title"] = " ".join(texts["title"].split())
    tidy = proposal.model_copy(
        update=texts | {"changes": [based_on(each, viewed) for each in proposal.changes]}
    )
    # As it will be read back, so that it compares equal to its stored twin.
    return Proposal.model_validate(tidy.model_dump(mode="json"))


def _file(connection: Connection, campaign_id: str, proposal: Proposal) -> StoredItem | None:
    subject = subject_of(proposal)
    twins = [
        stored
        for stored in inbox.find(connection, campaign_id, kind=proposal.kind, subject=subject)
        if same_idea(stored.raised[0], proposal)
    ]
    # A recap has no name by which its entry would show that it was accepted before.
    closed = ("rejected", "accepted") if proposal.kind == "recap" else ("rejected",)
    if any(each.state in closed for each in twins):
        return None
    # What was said of an entry as of one chapter is no part of a change that was cut to another.
    if proposal.entry_id:
        twins = [each for each in twins if each.raised[-1].as_of == proposal.as_of]
    stored = next((each for each in twins if each.state == "open"), None)
    if stored is None:
        stored = StoredItem(subject=subject, raised=[proposal])
    else:
        # Work that is run again raises nothing new.
        others = [each for each in stored.raised if not _repeats(each, proposal)]
        raised = [*others[:1], *others[1:][-_MOST_RAISED:], proposal]
        stored = stored.model_copy(update={"raised": raised, "updated_at": now()})
    inbox.save(connection, campaign_id, stored)
    return stored


def _repeats(earlier: Proposal, later: Proposal) -> bool:
    from_a_pass = later.changes or later.quotes or later.passage
    place = ("source", "turn_id", "passage")
    return bool(from_a_pass) and all(getattr(earlier, name) == getattr(later, name) for name in place)
