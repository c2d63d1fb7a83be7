"""Entries that waste the budget."""

from collections.abc import Callable, Iterator

from lorestone.core.entry import Entry, is_recap, is_standing, is_tracker
from lorestone.core.text import listed
from lorestone.core.tokens import estimate_tokens
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.recall.excerpts import goes_whole


@check("advice")
def empty_entry(subject: Subject) -> Iterator[Fault]:
    """An entry has keys and no text."""
    for entry in subject.in_play:
        # One with no keys is a divider, and one that brings others along is a signpost.
        if entry.keys and not (entry.content.strip() or is_tracker(entry) or entry.rules.cascade):
            yield Fault.of(entry, "It has keys and no text.", "Write it, or disable it.")


@check("advice")
def duplicate_title(subject: Subject) -> Iterator[Fault]:
    """Entries share a title."""
    for same in _alike(subject, lambda entry: "" if is_recap(entry) else entry.title):
        cause = f"{len(same)} entries have this title, so a link or a tool can't tell them apart."
        yield Fault.of(same[0], cause, "Retitle them, or merge them.")


@check("warning")
def duplicate_content(subject: Subject) -> Iterator[Fault]:
    """Entries have the same text."""
    for same in _alike(subject, lambda entry: entry.content):
        cause = f"Its text is also that of {listed(each.label for each in same[1:])}."
        cure = f"{subject.command('review')} proposes their merger."
        yield Fault.of(same[0], cause, cure)


@check("warning")
def oversized_entry(subject: Subject) -> Iterator[Fault]:
    """One entry takes more than half of the budget, and can't go in passages."""
    budget, is_exact = subject.settings.recall.budget, subject.settings.recall.mode == "keywords"
    for entry in subject.in_play if budget else ():
        tokens = estimate_tokens(entry.content)
        is_free = is_standing(entry) or entry.rules.ignore_budget
        if 2 * tokens > budget and not is_free and (is_exact or goes_whole(entry)):
            harm = "it can never fit" if tokens > budget else "it crowds out the rest"
            cause = f"It goes in whole, with about {tokens} tokens, and recall.budget is {budget}, so {harm}."
            yield Fault.of(entry, cause, "Split it, or raise recall.budget.")


@check("warning")
def heavy_constants(subject: Subject) -> Iterator[Fault]:
    """Constants take more than half of the budget; or, where they don't count against it, more than all."""
    recall = subject.settings.recall
    sizes = [(estimate_tokens(each.content), each.label) for each in subject.in_play if is_standing(each)]
    total, charged = sum(size for size, _ in sizes), recall.mode == "keywords"
    if recall.budget and total * (2 if charged else 1) > recall.budget:
        where = "out of" if charged else "on top of"
        yield Fault(
            subject.name,
            f"Constants take about {total} tokens of every prompt, {where} a budget of {recall.budget}. "
            f"The largest first: {listed(label for _, label in sorted(sizes, reverse=True))}.",
            "Shorten them, or give some of them keys in place of being constant.",
        )


def _alike(subject: Subject, text_of: Callable[[Entry], str]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in subject.in_play:
        if text := " ".join(text_of(entry).casefold().split()):
            groups.setdefault(text, []).append(entry)
    return [same for same in groups.values() if len(same) > 1]
