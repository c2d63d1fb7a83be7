"""Changing settings, and showing each as a form needs it: its schema, and its value in each layer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from lorestone.connections import asking
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.job import Progress, no_progress
from lorestone.core.merging import merged
from lorestone.core.settings import Settings, definition, definitions
from lorestone.index import embedding
from lorestone.lore import chapters
from lorestone.runtime import Runtime
from lorestone.store import settings
from lorestone.store.settings import CODEX


def configure(
    runtime: Runtime, values: Mapping[str, Any], campaign_id: str = CODEX, progress: Progress = no_progress
) -> list[str]:
    """A new embedder embeds everything again: in the background where there is one. Gives any warnings."""
    if not isinstance(values, Mapping):
        raise InvalidError('Settings are a mapping, such as {"recall.limit": 12}.')
    if campaign_id != CODEX:
        chapters.as_of(runtime, campaign_id, values.get("recall.as_of"))
    _check_connections(runtime, values)
    before = runtime.settings().embedder
    runtime.configure(values, campaign_id)
    warnings: list[str] = []
    if runtime.settings().embedder != before:
        for campaign in runtime.campaigns():
            if runtime.jobs.running:
                embedding.request_vectors(runtime, campaign.id)
            else:
                warnings += embedding.make_vectors(runtime, campaign.id, progress)
    return list(dict.fromkeys(warnings))


def _check_connections(runtime: Runtime, values: Mapping[str, Any]) -> None:
    for key, name in values.items():
        if key in definitions() and key.endswith(".connection") and name and isinstance(name, str):
            try:
                asking.find(runtime, name)
            except NotFoundError as error:
                raise InvalidError(f"{key} can't be {name}. {error}") from None


def own_values(runtime: Runtime, keys: Iterable[str], campaign_id: str = CODEX) -> dict[str, Any]:
    """What changing these would replace. `None` where one is inherited."""
    with runtime.database.read() as connection:
        layers = {scope: settings.layer(connection, scope) for scope in (CODEX, campaign_id)}
    return {key: layers[CODEX if definition(key).codex_only else campaign_id].get(key) for key in keys}


def with_changes_since(
    runtime: Runtime, values: Mapping[str, Any], campaign_id: str = CODEX
) -> dict[str, Any]:
    """`values` may hold a `base`: some of the settings' own values, as they were read."""
    wanted = {key: value for key, value in values.items() if key != "base"}
    if not isinstance(base := values.get("base", {}), Mapping):
        raise InvalidError('base is a mapping of settings as they were read, such as {"recall.limit": 12}.')
    now = own_values(runtime, wanted.keys() & base.keys(), campaign_id)
    return wanted | {key: merged(key, base[key], wanted[key], now[key]) for key in now}


@dataclass(frozen=True, slots=True)
class SettingLayers:
    key: str
    help: str
    schema: dict[str, Any]
    codex_only: bool
    default: Any
    # None where that layer leaves it alone.
    codex: Any
    campaign: Any


def layered(runtime: Runtime, campaign_id: str) -> list[SettingLayers]:
    with runtime.database.read() as connection:
        codex, campaign = settings.layer(connection, CODEX), settings.layer(connection, campaign_id)
    defaults = Settings().flat()
    schemas = {
        f"{group}.{name}": schema
        for group, values in Settings()
        for name, schema in type(values).model_json_schema()["properties"].items()
    }
    return [
        SettingLayers(
            key, each.help, schemas[key], each.codex_only, defaults[key], codex.get(key), campaign.get(key)
        )
        for key, each in definitions().items()
    ]
