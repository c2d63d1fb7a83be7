"""A stored item as a person sees it: on the story's latest paths, against the entries as they stand."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from propcache.api import cached_property
from sqlalchemy import Connection

from lorestone.core.change import Change
from lorestone.core.chapter_order import ChapterOrder
from lorestone.core.entry import Entry, Lore, fields_of, flatten, lore_in
from lorestone.core.inbox import Diff, InboxItem, Proposal, Urgency
from lorestone.core.view import View, as_seen
from lorestone.inbox.likeness import name_key
from lorestone.store import books, entries, playthroughs, revisions, settings
from lorestone.store.inbox import StoredItem
from lorestone.store.tables import as_datetime

URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
# Being raised this often lifts an item by one more step.
_INSISTENCE = (2, 4)
_UNSHOWN = ("node_id", "extras")


class ItemView:
    """What the owner sees in one transaction. Make a new one after a write."""

    def __init__(self, connection: Connection, campaign_id: str, view: View | None = None) -> None:
        self._connection = connection
        self.view = view or View(campaign_id)
        self._by_chat: dict[str, ItemView] = {}
        self._by_chapter: dict[str, ItemView] = {}

    def of(self, proposal: Proposal) -> "ItemView":
        """As its maker saw the entries."""
        return self.whole_of(proposal).as_of(proposal.as_of)

    def as_of(self, chapter: str) -> "ItemView":
        if chapter and chapter not in self._by_chapter:
            order = ChapterOrder.of(books.of_campaign(self._connection, self.view.campaign_id))
            view = replace(self.view, as_of=order.as_of(chapter))
            self._by_chapter[chapter] = ItemView(self._connection, view.campaign_id, view)
        return self._by_chapter.get(chapter, self)

    def whole_of(self, proposal: Proposal) -> "ItemView":
        """A held write is judged in its own playthrough, whatever others have made of its entry."""
        chat_id, campaign_id = proposal.chat_id, self.view.campaign_id
        if proposal.kind != "write" or not chat_id or self.view.chat_id:
            return self
        if chat_id not in self._by_chat:
            chat = playthroughs.row_of(self._connection, chat_id)
            view = View(campaign_id, chat.head_id if chat else None, chat_id=chat_id, alone=True)
            is_shared = settings.scope_of(self._connection, campaign_id) == "campaign"
            self._by_chat[chat_id] = self if is_shared else ItemView(self._connection, campaign_id, view)
        return self._by_chat[chat_id]

    def entry(self, entry_id: str) -> Entry | None:
        stored = entries.folded(self._connection, entry_id, self._overlay.get(entry_id, ()))
        return as_seen(self.view, stored.entry) if stored else None

    def as_it_was(self, entry: Entry, version: int | None) -> Lore:
        if version in (None, entry.version):
            return entry
        was = lore_in(entries.state_at(self._connection, entry, version or 0))
        return as_seen(self.view, entry.model_copy(update=vars(was)))

    def is_withdrawn(self, stored: StoredItem) -> bool:
        """For as long as its entry is binned or locked, or has no copy left. What a person edited stays."""
        drafted = [each for each in self.raised(stored) if each.changes]
        if stored.edited or not drafted:
            return False
        first, *rest = map(self.of(drafted[-1])._is_closed, drafted[-1].changes)
        return first or (drafted[-1].kind == "merge" and bool(rest) and all(rest))

    def raised(self, stored: StoredItem) -> list[Proposal]:
        """Those of its proposals that no swipe has taken back."""
        return [each for each in stored.raised if each.turn_id is None or each.turn_id in self._turns]

    def item(self, stored: StoredItem, raised: list[Proposal] | None = None) -> InboxItem:
        raised = raised or self.raised(stored) or stored.raised
        drafted = [each for each in raised if each.changes]
        shown = stored.edited or (drafted or raised)[-1]
        own = self.of(shown)
        steps = max(URGENCIES.index(each.urgency) for each in raised)
        steps += sum(len(raised) >= times for times in _INSISTENCE)
        pending = shown.changes if stored.state == "open" else []
        binned = [each.entry_id for each in shown.changes if each.entry_id and each.fields.get("deleted")]
        planned = json.dumps([each.model_dump(mode="json") for each in shown.changes], sort_keys=True)
        return InboxItem.model_validate(
            dict(shown)
            | {
                "id": stored.id,
                "state": stored.state,
                "count": len(raised),
                "urgency": URGENCIES[min(steps, len(URGENCIES) - 1)],
                "created_at": as_datetime(stored.created_at),
                "updated_at": as_datetime(stored.updated_at),
                "diffs": [diff for change in pending for diff in own._diffs(change)],
                "conflict": next(filter(None, (own._conflict(shown, each) for each in pending)), ""),
                "bins": [entry.label for entry in map(own.entry, binned) if entry],
                "version": hashlib.blake2b(planned.encode(), digest_size=8).hexdigest(),
            }
        )

    def _is_closed(self, change: Change) -> bool:
        if change.entry_id is None:
            return False
        entry = self.entry(change.entry_id)
        return entry is None or (entry.version != change.version and (entry.deleted or entry.locked))

    def _conflict(self, proposal: Proposal, change: Change) -> str:
        if change.entry_id is None:
            title = str(change.fields.get("title", ""))
            taken = proposal.kind in ("entry", "gap") and name_key(title) in self._titles
            return f"There is now an entry titled {title}." if taken else ""
        entry = self.entry(change.entry_id)
        if entry is None:
            return "Its entry is gone."
        if entry.version == change.version:
            return ""
        return f"{entry.label} has {'been deleted' if entry.deleted else 'changed'} since this was proposed."

    def _diffs(self, change: Change) -> Iterator[Diff]:
        entry = self.entry(change.entry_id) if change.entry_id else None
        held = fields_of(entry or Lore()) | {"deleted": bool(entry and entry.deleted)}
        title = entry.label if entry else str(change.fields.get("title", ""))
        for field, after in flatten(change.fields).items():
            if after != (before := held.get(field)) and field not in _UNSHOWN:
                lines = difflib.unified_diff(_lines(before), _lines(after), n=1, lineterm="")
                yield Diff(
                    entry_id=change.entry_id,
                    title=title,
                    field=field,
                    before=before,
                    after=after,
                    lines=[line for line in list(lines)[2:] if not line.startswith("@@")],
                )

    @cached_property
    def _overlay(self) -> dict[str, frozenset[int]]:
        return revisions.written_by_replies(self._connection, self.view)

    @cached_property
    def _turns(self) -> frozenset[str]:
        return revisions.visible_turns(self._connection, View(self.view.campaign_id))

    @cached_property
    def _titles(self) -> set[str]:
        every = entries.visible(self._connection, replace(self.view, as_of=None))
        return {name_key(entry.title) for entry in every if entry.title}


def _lines(value: Any) -> list[str]:
    """Prose by the sentence, so that a small change to a long paragraph can be seen."""
    if isinstance(value, str):
        return [line for line in re.split(r"\n|(?<=[.!?]) +", value) if line]
    listed = value if isinstance(value, list) else [] if value is None else [value]
    return [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in listed]
