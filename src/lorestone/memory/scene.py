"""Where and when a chat's story stands, and who is there. A command and the page set the same scene."""

from collections.abc import Mapping

from lorestone.codex import changing
from lorestone.codex.runtime import Runtime
from lorestone.memory import chat_state, trackers
from lorestone.model.change import Change
from lorestone.model.settings import Settings
from lorestone.model.tracker import checked, shown
from lorestone.model.view import View
from lorestone.store.entries import Origin

State = dict[str, list[str]]

_OWN_SETTINGS = ("place", "era", "type", "present")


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
    return in_settings(
        with_scene(runtime.settings(view.campaign_id), chat_state.standing(runtime, view, "scene"))
    )


def change(runtime: Runtime, view: View, fields: Mapping[str, str], turn_id: str | None = None) -> None:
    """Each value is a list with commas. With no turn, it stands on all the chat's paths."""
    given = {name.strip().casefold(): text for name, text in fields.items()}
    world = trackers.world_state(runtime, view)
    kept = {field.name.casefold(): field for field in world.fields} if world else {}
    # Gating takes the world state's word over any other, so that is where its fields are set.
    tracked = {f"values.{kept[name].name}": checked(kept[name], given[name]) for name in kept.keys() & given}
    if world and tracked:
        origin = Origin("person", "scene", View(view.campaign_id, turn_id) if turn_id else None)
        changing.apply(runtime, view, [Change(entry_id=world.id, fields=tracked)], origin)
    inherited = in_settings(runtime.settings(view.campaign_id))
    marks: dict[str, list[str] | None] = {}
    for name, text in given.items():
        values = [] if name in kept else [each.strip() for each in text.split(",") if each.strip()]
        # An empty list covers the campaign's value, where None would let it through.
        marks[name] = values if values or name in inherited else None
    chat_state.mark(runtime, view, "scene", marks, turn_id)


def with_scene(settings: Settings, scene: State) -> Settings:
    if not scene:
        return settings
    named = {f"scene.{name}": values for name, values in scene.items() if name in _OWN_SETTINGS}
    others = {name: values for name, values in scene.items() if name not in _OWN_SETTINGS}
    return settings.overlaid({**named, "scene.fields": settings.scene.fields | others})


def in_settings(settings: Settings) -> State:
    every = {name: getattr(settings.scene, name) for name in _OWN_SETTINGS} | settings.scene.fields
    return {name: values for name, values in every.items() if values}
