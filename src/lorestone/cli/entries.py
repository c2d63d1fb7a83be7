"""Entries and hits, as commands print them."""

from collections.abc import Sequence
from typing import Any

from lorestone.cli.output import print_table
from lorestone.core.entry import Entry
from lorestone.core.results import Hit


def entry_json(entry: Entry) -> dict[str, Any]:
    return entry.model_dump(mode="json", exclude={"extras"})


def hit_json(hit: Hit) -> dict[str, Any]:
    return {"entry": entry_json(hit.entry), "relevance": round(hit.relevance, 4), "reasons": hit.reasons}


def percent(relevance: float) -> str:
    return " <1%" if 0 < relevance < 0.01 else f"{relevance:4.0%}"


def print_hits(hits: Sequence[Hit]) -> None:
    print_table((percent(hit.relevance), hit.entry.label, "; ".join(hit.reasons)) for hit in hits)


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
