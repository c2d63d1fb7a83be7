"""Each setting as a form needs it: its schema, and its value in each layer."""

from dataclasses import dataclass
from typing import Any

from lorestone.codex.runtime import Runtime
from lorestone.model.settings import Settings, definitions
from lorestone.store import settings
from lorestone.store.settings import CODEX


@dataclass(frozen=True, slots=True)
class Layered:
    key: str
    help: str
    schema: dict[str, Any]
    codex_only: bool
    default: Any
    # None where that layer leaves it alone.
    codex: Any
    campaign: Any


def layered(runtime: Runtime, campaign_id: str) -> list[Layered]:
    with runtime.database.read() as connection:
        codex, campaign = settings.layer(connection, CODEX), settings.layer(connection, campaign_id)
    defaults = Settings().flat()
    schemas = {
        f"{group}.{name}": schema
        for group, values in Settings()
        for name, schema in type(values).model_json_schema()["properties"].items()
    }
    return [
        Layered(
            key, each.help, schemas[key], each.codex_only, defaults[key], codex.get(key), campaign.get(key)
        )
        for key, each in definitions().items()
    ]
