"""Trackers: finding them, planning a change to one field, and their history."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import ValidationError

from lorestone.connections import asking
from lorestone.core import swipes
from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Author, Entry, Frozen, Lore, TrackerField, is_tracker
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.merging import merged
from lorestone.core.tracker import WORLD_STATE, Value, check_tracker, checked, field_named, number_of
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.index.traits import Traits
from lorestone.llm.answers import read_json
from lorestone.lore import writes
from lorestone.runtime import Runtime
from lorestone.store import chats, entries, revisions
from lorestone.store.entries import Origin

Action = Literal["set", "add", "remove"]

ReadyMade = Literal["world-state", "inventory", "relationships", "quests"]

# The title, the fields of text, and those that are lists.
_READY_MADE: dict[ReadyMade, tuple[str, list[str], list[str]]] = {
    "world-state": ("World state", ["time", "place"], ["present", "open threads"]),
    "inventory": ("Inventory", ["money"], ["carried", "worn"]),
    "relationships": ("Relationships", [], ["friends", "lovers", "rivals", "enemies"]),
    "quests": ("Quests", [], ["open", "done", "failed"]),
}


class TrackerStep(Frozen):
    """A tracker after one revision."""

    version: int
    author: Author
    created_at: datetime
    turn_id: str | None
    # Of that turn in its chat.
    position: int | None
    # The fields that this revision set. Empty for a change to its text.
    changed: list[str]
    values: dict[str, Value]
    content: str


def every(runtime: Runtime, view: View) -> list[Entry]:
    with showing(runtime, view) as index:
        trackers = (index[slot] for slot in sorted(index.part(Traits, Traits).trackers))
        return [each for each in trackers if not index.why_unusable(each)]


def world_state(runtime: Runtime, view: View) -> Entry | None:
    return next((each for each in every(runtime, view) if each.kind == WORLD_STATE), None)


def add_ready_made(runtime: Runtime, view: View, kind: ReadyMade) -> Entry:
    """Unless the campaign has it."""
    if kind not in _READY_MADE:
        raise InvalidError(f"There is no ready-made tracker {kind}. There are: {', '.join(_READY_MADE)}.")
    title, texts, lists = _READY_MADE[kind]
    fields = [*({"name": name} for name in texts), *({"name": name, "type": "list"} for name in lists)]
    made = Change(fields={"title": title, "kind": kind, "tracked": True, "fields": fields})
    there = (each for each in every(runtime, view) if each.kind == kind)
    return next(there, None) or writes.apply(runtime, view, [made], Origin())[0]


def field_change(tracker: Entry, name: str, value: object, action: Action = "set") -> Change:
    """`add` and `remove` count a number up and down, and put items in a list or take them out."""
    field = field_named(tracker, name)
    now = tracker.values.get(field.name)
    if action != "set" and field.type == "number":
        step = number_of(field, value)
        value = number_of(field, now or 0) + (step if action == "add" else -step)
    elif action != "set" and field.type == "list":
        value = _listed(field, now, checked(field, value), action)
    elif action != "set":
        raise InvalidError(f"{field.name} is neither a number nor a list. Use the action set.")
    return revision_of(tracker, {f"values.{field.name}": checked(field, value)})


def form_change(tracker: Entry, name: str, value: object, base: object) -> Change:
    """Set a field that was `base` when it was read, keeping what has been done to it since."""
    field = field_named(tracker, name)
    both = merged(field.name, base, checked(field, value), tracker.values.get(field.name))
    return field_change(tracker, name, both)


def designed(title: str, content: str, fields: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The fields of a new tracker's entry. Each of `fields` may hold its first `value`."""
    try:
        typed = [
            TrackerField.model_validate(
                {name: each[name] for name in TrackerField.model_fields if each.get(name) is not None}
            )
            for each in fields
        ]
    except (ValidationError, AttributeError):
        raise InvalidError("Each field needs a name, and a type: text, number, choice or list.") from None
    values = {
        field.name: checked(field, each.get("value")) for field, each in zip(typed, fields, strict=True)
    }
    tracker = Lore(title=title, content=content, kind="tracker", tracked=True, fields=typed, values=values)
    check_tracker(tracker)
    return tracker.model_dump(exclude_defaults=True)


def design(runtime: Runtime, campaign_id: str, description: str) -> Lore:
    """A tracker that the keeper's model drafts from a description. Nothing is saved."""
    if not description.strip():
        raise InvalidError("Say what the tracker should follow, such as the party's health and coin.")
    asker = asking.Asker(
        runtime, "keeper", runtime.settings(campaign_id).overlaid({"keeper.prompt": ""}), campaign_id
    )
    answer = read_json(asker.ask(asker.prompt("tracker_design", description)).text, keys=["fields"])
    if not (isinstance(answer, dict) and isinstance(answer.get("fields"), list) and answer["fields"]):
        raise UnavailableError("The model's answer had no fields in it. Ask again, or use a stronger model.")
    try:
        return Lore.model_validate(
            designed(str(answer.get("title") or description[:60]), "", answer["fields"])
        )
    except InvalidError as error:
        raise UnavailableError(f"The model's design can't be used. {error}") from None


def history(runtime: Runtime, view: View, entry_id: str) -> list[TrackerStep]:
    """Oldest first, without what was swiped away."""
    with runtime.database.read() as connection:
        tracker = entries.get(connection, view, entry_id)
        versions = revisions.written_by_replies(connection, view).get(entry_id, ())
        applied = swipes.seen(revisions.history(connection, entry_id), versions)
        positions = chats.positions(connection, [each.turn_id for each in applied if each.turn_id])
    if not is_tracker(tracker):
        raise InvalidError(f"{tracker.label} is no tracker. Set `tracked` on it to make it one.")
    steps: list[TrackerStep] = []
    values: dict[str, Value] = {}
    content = ""
    for revision in applied:
        changed = {name[7:]: value for name, value in revision.changes.items() if name.startswith("values.")}
        values, content = values | changed, revision.changes.get("content", content)
        if changed or "content" in revision.changes or not steps:
            told = revision.model_dump(include={"version", "author", "created_at", "turn_id"})
            position = positions.get(revision.turn_id or "")
            steps.append(
                TrackerStep(**told, position=position, changed=list(changed), values=values, content=content)
            )
    return steps


def _listed(field: TrackerField, now: Value, given: Value, action: Action) -> list[str]:
    have, items = (each if isinstance(each, list) else [] for each in (now, given))
    known = {item.casefold() for item in have}
    if action == "add":
        return have + [item for item in items if item.casefold() not in known]
    if missing := [item for item in items if item.casefold() not in known]:
        raise InvalidError(
            f"{field.name} doesn't hold {missing[0]}. It holds: {', '.join(have) or 'nothing'}."
        )
    return [item for item in have if item.casefold() not in map(str.casefold, items)]
