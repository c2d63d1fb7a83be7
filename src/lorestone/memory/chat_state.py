"""What one chat remembers beside its entries, as one of its paths sees it: notes, pins, the scene."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection

from lorestone.core.change import Change
from lorestone.core.entry import Frozen, Role
from lorestone.core.merging import merged
from lorestone.core.results import Block
from lorestone.core.settings import Settings
from lorestone.core.tracker import checked, shown
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.lore import writes
from lorestone.memory import trackers
from lorestone.runtime import Runtime
from lorestone.store import chats, marks, playthroughs, revisions
from lorestone.store.entries import Origin

State = dict[str, list[str]]

_OWN_SETTINGS = ("place", "era", "type", "present")


class AuthorsNotebook(Frozen):
    """A person's text for one chat. `None` follows the setting."""

    text: str = ""
    position: Literal["system", "last_user", "at_depth"] | None = None
    depth: int | None = Field(None, ge=0)
    role: Role | None = None


class ChatState(Frozen):
    # The model's own notes, by title.
    notebook: dict[str, str] = Field(default_factory=dict)
    authors_notebook: AuthorsNotebook = Field(default_factory=AuthorsNotebook)
    # What `!scene` has set.
    scene: dict[str, list[str]] = Field(default_factory=dict)
    # The label of each, by the id of an entry or of a node.
    pins: dict[str, str] = Field(default_factory=dict)
    blocks: dict[str, str] = Field(default_factory=dict)


_NOTHING = ChatState()


def read(runtime: Runtime, view: View, until: float = math.inf) -> ChatState:
    if not _marks(runtime, view):
        return _NOTHING
    on_path = partial(standing, runtime, view, until=until)
    return ChatState(
        notebook=on_path("note"),
        authors_notebook=on_path("authors-notebook").get("", {}),
        scene=on_path("scene"),
        pins=on_path("pin"),
        blocks=on_path("block"),
    )


def standing(runtime: Runtime, view: View, kind: marks.Kind, until: float = math.inf) -> dict[str, Any]:
    if view.path is None:
        view = runtime.read(revisions.placed, view)
    every = [each for each in _marks(runtime, view) if each.kind == kind and each.created_at <= until]
    return marks.standing(every, view.inherited.union(view.path or ()), kind) if every else {}


def mark(
    runtime: Runtime, view: View, kind: marks.Kind, values: Mapping[str, Any], turn_id: str | None = None
) -> None:
    """With no turn, it stands on all the chat's paths."""
    with runtime.database.write() as connection:
        marks.add(connection, view.campaign_id, view.chat_id or "", turn_id, kind, values)


def latest_view(runtime: Runtime, campaign_id: str, chat_id: str) -> View:
    """The owner's, at the end of a stored chat's latest path."""
    chat = runtime.read(chats.get, campaign_id, chat_id)
    alone = runtime.settings(campaign_id).memory.keeps_chats_apart
    return View(campaign_id, chat.head_id, chat_id=chat.id, alone=alone)


def write_authors_notebook(runtime: Runtime, view: View, notebook: AuthorsNotebook) -> None:
    mark(runtime, view, "authors-notebook", {"": notebook.model_dump()})


def entries_under(runtime: Runtime, view: View, chosen: Mapping[str, str]) -> frozenset[str]:
    """The ids of the entries that pins or blocks stand for. A branch is read afresh, so it holds new ones."""
    if not chosen:
        return frozenset()
    with showing(runtime, view) as index:
        ids = set(chosen)
        if ids - index.slots.keys():
            trees = (runtime.nodes(each) for each in index.books)
            every = [node for tree in trees for node in tree]
            while below := {node.id for node in every if node.parent_id in ids} - ids:
                ids |= below
            ids |= {entry.id for entry in index.entries if entry and entry.node_id in ids}
        return frozenset(ids & index.slots.keys())


def notebook_text(notes: Mapping[str, str]) -> str:
    return "\n".join(f"- {title}: {note}" for title, note in notes.items())


def authors_block(state: ChatState, settings: Settings) -> Block:
    own, memory = state.authors_notebook, settings.memory
    depth = memory.authors_depth if own.depth is None else own.depth
    return Block(
        own.position or memory.authors_position, own.text.strip(), depth, own.role or memory.authors_role
    )


def _marks(runtime: Runtime, view: View) -> list[marks.Mark]:
    """Of its playthrough, the earliest chat's first."""

    def load(connection: Connection) -> list[marks.Mark]:
        return [
            mark
            for chat_id, stretch in reversed(playthroughs.stretches(connection, view).items())
            for mark in marks.of_chat(connection, view.campaign_id, chat_id)
            if mark.created_at <= stretch.until
        ]

    return runtime.cached(("marks", view.campaign_id, view.chat_id, view.after_id), load)


def current(runtime: Runtime, view: View) -> State:
    world = trackers.world_state(runtime, view)
    tracked = {
        name.casefold(): value if isinstance(value, list) else [shown(value)]
        for name, value in (world.values.items() if world else ())
        if shown(value)
    }
    return set_by_hand(runtime, view) | tracked


def set_by_hand(runtime: Runtime, view: View) -> State:
    """The campaign's settings, under what the chat has set."""
    return in_settings(with_scene(runtime.settings(view.campaign_id), standing(runtime, view, "scene")))


def change(runtime: Runtime, view: View, fields: Mapping[str, str], turn_id: str | None = None) -> None:
    """Each value is a list with commas. With no turn, it stands on all the chat's paths."""
    given = {name.strip().casefold(): text for name, text in fields.items()}
    world = trackers.world_state(runtime, view)
    kept = {field.name.casefold(): field for field in world.fields} if world else {}
    # Gating takes the world state's word over any other, so that is where its fields are set.
    tracked = {f"values.{kept[name].name}": checked(kept[name], given[name]) for name in kept.keys() & given}
    if world and tracked:
        # The scene is its playthrough's, however it is set. The message before the reply outlasts a swipe.
        latest = runtime.read(chats.leading_to, view.turn_id, 2) if view.alone else []
        owner = turn_id or next((turn.id for turn in latest), None)
        origin = Origin("person", "scene", View(view.campaign_id, owner) if owner else None)
        writes.apply(runtime, view, [Change(entry_id=world.id, fields=tracked)], origin)
    inherited = in_settings(runtime.settings(view.campaign_id))
    marks: dict[str, list[str] | None] = {}
    for name, text in given.items():
        values = [] if name in kept else _listed(text)
        # An empty list covers the campaign's value, where None would let it through.
        marks[name] = values if values or name in inherited else None
    mark(runtime, view, "scene", marks, turn_id)


def change_opening(runtime: Runtime, campaign_id: str, fields: Mapping[str, str]) -> None:
    """The campaign's scene, which each chat starts from."""
    scene = {name.strip().casefold(): _listed(text) for name, text in fields.items()}
    runtime.configure(_as_settings(scene, runtime.settings(campaign_id)), campaign_id)


def with_changes_since(wanted: State, base: State | None, now: State) -> dict[str, str]:
    """Two changes to who is present both hold. Two to any other field are rivals."""
    fields = {}
    for name, ours in wanted.items():
        versions: list[Any] = [(now if base is None else base).get(name, []), ours, now.get(name, [])]
        if name == "present":
            fields[name] = ", ".join(merged("Who is present", *versions))
        else:
            fields[name] = merged(f"The {name}", *map(", ".join, versions))
    return fields


def with_scene(settings: Settings, scene: State) -> Settings:
    return settings.overlaid(_as_settings(scene, settings)) if scene else settings


def _as_settings(scene: State, settings: Settings) -> dict[str, Any]:
    named = {f"scene.{name}": values for name, values in scene.items() if name in _OWN_SETTINGS}
    every = settings.scene.fields | scene
    others = {name: values for name, values in every.items() if values and name not in _OWN_SETTINGS}
    return {**named, "scene.fields": others}


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",") if each.strip()]


def in_settings(settings: Settings) -> State:
    every = {name: getattr(settings.scene, name) for name in _OWN_SETTINGS} | settings.scene.fields
    return {name: values for name, values in every.items() if values}
