"""The facade of what a campaign remembers of its story."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lorestone.chronicle import switch
from lorestone.chronicle.switch import MemoryStatus
from lorestone.core.authoring import WorkReport
from lorestone.core.change import Change
from lorestone.core.chat import Chat
from lorestone.core.entry import Entry, Lore
from lorestone.core.errors import refusing
from lorestone.core.job import Progress, no_progress
from lorestone.core.merging import merged_fields
from lorestone.core.trace import ToolUse, Written
from lorestone.core.view import View
from lorestone.lore import editor, writes
from lorestone.memory import chat_state, playthroughs, recaps, trackers, undo
from lorestone.memory.chat_state import AuthorsNotebook, ChatState
from lorestone.memory.recaps import Timeline
from lorestone.memory.trackers import Action, ReadyMade, TrackerStep
from lorestone.runtime import Runtime
from lorestone.store.entries import Origin
from lorestone.tools import registry
from lorestone.tools.registry import ToolOffer


class Memory:
    """Tools, trackers, arcs and notebooks. Get it from `Campaign.memory`."""

    def __init__(self, runtime: Runtime, view: View) -> None:
        self._as_of = view.as_of.name if view.as_of else ""
        self._runtime = runtime
        self._view = view

    def status(self, chat_id: str | None = None) -> MemoryStatus:
        """Whether memory is on, what it costs, and how far behind it is with that chat, or the latest."""
        return switch.status(self._runtime, self._view.campaign_id, chat_id)

    def switch(self, on: bool, chat_id: str | None = None) -> MemoryStatus:
        """Sets `memory.enabled`. A server starts to catch up with that chat, or the latest."""
        return switch.turn(self._runtime, self._view.campaign_id, on=on, chat_id=chat_id)

    def catch_up(self, chat_id: str | None = None, progress: Progress = no_progress) -> WorkReport:
        """Read all that memory lacks of that chat, or the latest, and wait for it."""
        return switch.catch_up(self._runtime, self._view.campaign_id, chat_id, progress)

    def tools(self, *, viewer: str = "owner") -> list[ToolOffer]:
        """For an agent of your own. `viewer` is an audience, or the name of the character that it plays."""
        return registry.offers(
            registry.outside_context(self._runtime, self._view.campaign_id, "agent", viewer, self._as_of)
        )

    def call(self, tool: str, arguments: Mapping[str, Any] | str, *, viewer: str = "owner") -> ToolUse:
        """A model's mistake raises nothing: the result tells it how to mend the call."""
        context = registry.outside_context(
            self._runtime, self._view.campaign_id, "agent", viewer, self._as_of
        )
        return registry.call(context, tool, arguments)

    def undo(self, written: Iterable[Written]) -> list[Entry]:
        """Take back a call's `written`, all or none. Raises `ConflictError` if a field has changed since."""
        return undo.undo(self._runtime, self._view, [(each.entry_id, each.version) for each in written])

    def trackers(self) -> list[Entry]:
        return trackers.every(self._runtime, self._view)

    def add_tracker(self, title: str, fields: Sequence[dict[str, Any]] = (), content: str = "") -> Entry:
        """Each field has a `name`, and may have a `type`, `minimum`, `maximum`, `choices` and `value`."""
        made = Change(fields=trackers.designed(title, content, fields))
        return writes.apply(self._runtime, self._view, [made], Origin())[0]

    def add_world_state(self) -> Entry:
        """The ready-made tracker of time, place, who is present and open threads, unless it is there."""
        return self.add_ready_made("world-state")

    def add_ready_made(self, kind: ReadyMade) -> Entry:
        """The tracker `inventory`, `relationships`, `quests` or `world-state`, unless it is there."""
        return trackers.add_ready_made(self._runtime, self._view, kind)

    def design_tracker(self, description: str) -> Lore:
        """A draft by the keeper's model. Nothing is saved."""
        return trackers.design(self._runtime, self._view.campaign_id, description)

    def track(
        self, tracker: str, field: str, value: object, action: Action = "set", *, base: object = ...
    ) -> Entry:
        """`add` and `remove` count a number up and down, or change a list's items.

        `base` is the value that `set` read. A change since is merged, or raises `ConflictError`.
        """
        found = editor.find(self._runtime, self._view, tracker)
        if action == "set" and base is not ...:
            change = trackers.form_change(found, field, value, base)
        else:
            change = trackers.field_change(found, field, value, action)
        return writes.apply(self._runtime, self._view, [change], Origin())[0]

    def tracker_history(self, tracker: str) -> list[TrackerStep]:
        """Oldest first, without what was swiped away."""
        seen = editor.find(self._runtime, self._view, tracker)
        steps = trackers.history(self._runtime, self._view, seen.id)
        whole = editor.find(self._runtime, replace(self._view, as_of=None), seen.id)
        # A step has no date, so none can be told from a later one.
        return [] if self._view.as_of and self._view.as_of.keeps_back(whole) else steps

    def timeline(self) -> Timeline:
        return recaps.timeline(self._runtime, self._view)

    def continue_chat(self, chat: str, after: str | None) -> Chat:
        """Make a chat the sequel of another, or of none. Each is an id, or words of a title."""
        named = partial(playthroughs.chat_named, self._runtime, self._view.campaign_id)
        after_id = None if after is None else named(after).id
        return playthroughs.link(self._runtime, self._view.campaign_id, named(chat).id, after_id)

    def remembered(self) -> list[playthroughs.Remembered]:
        """The entries that differ from canon."""
        every, as_of = self._runtime.read(playthroughs.remembered, self._view), self._view.as_of
        return [each for each in every if not (as_of and as_of.keeps_back(each.entry))]

    def make_canon(self, entries: Sequence[str] | None = None) -> list[Entry]:
        """Of `Campaign.playthrough`: what it wrote to these entries, by id or title, or to any."""
        ids = (
            None if entries is None else [editor.find(self._runtime, self._view, each).id for each in entries]
        )
        return playthroughs.make_canon(self._runtime, self._view, ids)

    def of_chat(self, chat_id: str) -> ChatState:
        """Its notebooks, scene, pins and blocks, on its latest path."""
        return chat_state.read(self._runtime, self._chat(chat_id))

    def write_authors_notebook(
        self, chat_id: str, text: str, *, base: Mapping[str, Any] | None = None, **placement: Any
    ) -> ChatState:
        """`position`, `depth` and `role` follow the settings unless given.

        `base` is the notebook as it was read. A change since is merged, or raises `ConflictError`.
        """
        now = self.of_chat(chat_id).authors_notebook.model_dump()
        fields = merged_fields("your notebook", base or {}, {"text": text} | placement, now)
        with refusing("The author's notebook can't be saved"):
            notebook = AuthorsNotebook(**fields)
        chat_state.write_authors_notebook(self._runtime, self._chat(chat_id), notebook)
        return self.of_chat(chat_id)

    def _chat(self, chat_id: str) -> View:
        return chat_state.latest_view(self._runtime, self._view.campaign_id, chat_id)
