"""Summaries for the entries that lack one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from lorestone.authoring.passes import Pass, line_in
from lorestone.authoring.quotes import is_grounded
from lorestone.core.change import revision_of
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal
from lorestone.core.tokens import opening
from lorestone.inbox import queue

_READ_TOKENS = 3000


def summarise(work: Pass, some: Sequence[Entry]) -> None:
    """One call an entry. None for an entry whose summary waits in the inbox, or was turned down."""
    asker, words = work.asker("summaries"), work.settings.summaries.words
    asked = {
        (change.entry_id, change.version)
        for state in ("open", "rejected")
        for proposal in queue.decided(work.runtime, work.view.campaign_id, "summary", state)
        for change in proposal.changes
    }
    bare = [
        each
        for each in some
        if each.content.strip() and not (each.summary.strip() or each.recap or each.tracked)
    ]
    allowed = work.changeable(bare)
    if len(allowed) < len(bare):
        work.warnings.append(f"{len(bare) - len(allowed)} entries without a summary are locked or read-only.")
    wanting = [each for each in allowed if (each.id, each.version) not in asked]
    for number, entry in enumerate(wanting):
        work.progress("Writing summaries", number, len(wanting))
        text = f"{entry.label}\n\n{opening(entry.content, asker.at_most(_READ_TOKENS))}"
        if summary := asker.ask(
            "summaries", text, "summary", partial(_read, text, words), fields={"words": words}
        ):
            work.propose(
                Proposal(
                    kind="summary",
                    title=entry.label,
                    reason="It has no summary.",
                    urgency="low",
                    entry_id=entry.id,
                    changes=[revision_of(entry, {"summary": summary})],
                    source="summaries",
                )
            )


def _read(source: str, words: int, answer: dict[str, Any]) -> str | None:
    summary = opening(line_in(answer["summary"], 5000), 4 * words)
    return summary if is_grounded(summary, source) else None
