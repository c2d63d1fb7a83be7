"""Changing settings, and what must follow from a change."""

from collections.abc import Mapping
from typing import Any

from lorestone.codex import embedding
from lorestone.codex.runtime import Runtime
from lorestone.model.errors import InvalidError
from lorestone.model.progress import Progress, no_progress
from lorestone.store.settings import CODEX


def configure(
    runtime: Runtime, values: Mapping[str, Any], campaign_id: str = CODEX, progress: Progress = no_progress
) -> list[str]:
    """A new embedder embeds everything again: in the background where there is one. Gives any warnings."""
    if not isinstance(values, Mapping):
        raise InvalidError('Settings are a mapping, such as {"recall.limit": 12}.')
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
