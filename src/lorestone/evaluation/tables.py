"""Scores as people read them: rows of text, and a chart."""

from collections import Counter
from collections.abc import Sequence

from lorestone.core.text import counted
from lorestone.evaluation.charts import Bar, bar_chart
from lorestone.evaluation.contenders import CUTOFFS
from lorestone.evaluation.evidence import EvidenceReport
from lorestone.evaluation.remembering import MemoryReport
from lorestone.evaluation.replay import ChatReport
from lorestone.evaluation.scoring import Estimate, Score
from lorestone.evaluation.sets import SetReport

_NONE = "–"


def ranking_rows(scores: Sequence[Score]) -> list[list[str]]:
    """A heading, then a row for each mode."""
    heading = ["mode", *(f"{measure} at {k}" for measure in ("recall", "precision") for k in CUTOFFS)]
    return [
        heading,
        *(
            [each.mode, *map(with_interval, each.recall.values()), *map(percent, each.precision.values())]
            for each in scores
        ),
    ]


def sent_rows(scores: Sequence[Score]) -> list[list[str]]:
    rows = [["as sent", "recall", "precision", "entries", "tokens", "ms a turn"]]
    for each in scores:
        sent = each.sent
        amounts = f"{sent.entries:.1f}", f"{sent.tokens:.0f}", f"{sent.milliseconds:.1f}"
        rows.append([each.mode, with_interval(sent.recall), percent(sent.precision), *amounts])
    return rows


def evidence_rows(report: EvidenceReport) -> list[list[str]]:
    rows = [["mode", "worlds", "asked as", "evidence in the prompt", "characters"]]
    return rows + [
        [each.mode, each.worlds, each.asked, with_interval(each.found), f"{each.characters:,.0f}"]
        for each in report.scores
    ]


def controller_rows(scores: Sequence[Score]) -> list[list[str]]:
    rows = [["controller", "calls a turn", "tokens in", "tokens out", "fell back", "right entry shown"]]
    for each in scores:
        if cost := each.controller:
            amounts = f"{cost.calls:.2f}", f"{cost.input_tokens:.0f}", f"{cost.output_tokens:.0f}"
            rows.append([each.mode, *amounts, f"{100 * cost.fallbacks:.1f}", with_interval(cost.ceiling)])
    return rows


def chat_tables(report: ChatReport) -> list[list[list[str]]]:
    """What only a chat shows. A table with nothing to say is left out."""
    steady = [["steadiness", "overlap with the turn before", "flickers a turn"]]
    steady += [
        [each.mode, f"{100 * each.steadiness.overlap:.1f}", f"{each.steadiness.flickers:.2f}"]
        for each in report.scores
        if each.steadiness
    ]
    missed = [
        [
            [f"missed most by {each.mode}", "named", "missed"],
            *([miss.title, str(miss.named), str(miss.missed)] for miss in each.missed),
        ]
        for each in report.scores
    ]
    idle = [["keys that fire for nothing", "entry", "fired", "then named"]]
    idle += [[each.key, each.title, str(each.fired), str(each.named)] for each in report.idle_keys]
    return [table for table in (steady, *missed, idle) if len(table) > 1]


def recall_chart(
    reports: Sequence[SetReport | ChatReport | EvidenceReport], cutoffs: Sequence[int] = CUTOFFS
) -> str:
    groups = {
        f"{report.name}, recall at {cutoff}": [
            Bar(each.mode, found.mean, found.low, found.high)
            for each in report.scores
            if (found := each.recall[cutoff])
        ]
        for report in reports
        if not isinstance(report, EvidenceReport)
        for cutoff in cutoffs
    }
    groups |= {
        f"{report.name}, evidence in the prompt": [
            Bar(f"{each.mode}, {each.asked}", each.found.mean, each.found.low, each.found.high)
            for each in report.scores
            if each.found and each.worlds == "all"
        ]
        for report in reports
        if isinstance(report, EvidenceReport)
    }
    return bar_chart("Share of the right entries found, with 95% confidence intervals", groups)


def percent(share: Estimate | None) -> str:
    return f"{100 * share.mean:.1f}" if share else _NONE


def with_interval(share: Estimate | None) -> str:
    return f"{percent(share)} ({100 * share.low:.0f}–{100 * share.high:.0f})" if share else _NONE


def memory_rows(report: MemoryReport) -> list[tuple[str, str]]:
    fates, writers = Counter(each.fate for each in report.facts), max(report.writers_tokens, 1)
    rows = [
        ("calls", f"{report.calls}, for {counted(report.replies, 'reply')}"),
        ("usable answers", f"{report.usable} of {report.calls}"),
        ("facts kept as the model put them", str(fates["kept"])),
        ("unsupported, so their message is quoted", str(fates["quoted"])),
        ("unsupported, and left out", str(fates["left out"])),
        (
            "tokens of its calls",
            f"{report.tokens:,}, {report.tokens / writers:.1%} of the writer's {writers:,}",
        ),
        ("tokens that it adds to prompts", f"{report.added_tokens:,}, {report.added_tokens / writers:.1%}"),
    ]
    if report.found_with is not None and report.found_without is not None:
        found = f"{report.found_with:.1%} with memory, {report.found_without:.1%} without"
        rows.append((f"evidence in the prompt, of {counted(report.questions, 'question')}", found))
    return rows
