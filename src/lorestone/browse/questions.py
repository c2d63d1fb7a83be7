"""Questions to offer beside the search box, drawn from a campaign's own entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from lorestone.core.entry import Entry

_OFFERED = 4
_LONGEST_NAME = 32
_BY_KIND = {
    "character": "What does {} want?",
    "person": "What does {} want?",
    "npc": "What does {} want?",
    "place": "What goes on at {}?",
    "location": "What goes on at {}?",
    "event": "Who remembers {}?",
    "faction": "Who belongs to {}?",
    "item": "Who knows about {}?",
}
_ANY_KIND = ("What do we know about {}?", "Who has to do with {}?", "What is the story of {}?")


def suggested(entries: Sequence[Entry]) -> list[str]:
    """About the latest thread, and the entries that most others link to: one of each kind first."""
    return list(islice(dict.fromkeys(_questions(entries)), _OFFERED))


def _questions(entries: Sequence[Entry]) -> Iterator[str]:
    usable = [entry for entry in entries if entry.enabled and entry.visibility == "public"]
    if threaded := [entry for entry in usable if 0 < len(entry.thread) <= _LONGEST_NAME]:
        yield f"What has happened in “{max(threaded, key=lambda entry: entry.updated_at).thread}”?"
    linked = Counter(title for entry in usable for title in entry.links)
    subjects = sorted(
        (each for each in usable if 0 < len(each.title) <= _LONGEST_NAME and not each.rules.constant),
        key=lambda entry: (-linked[entry.title], -entry.updated_at.timestamp()),
    )
    by_form: dict[str, Entry] = {}
    for entry in subjects:
        if form := _BY_KIND.get(entry.kind.casefold()):
            by_form.setdefault(form, entry)
    yield from (form.format(_in_a_sentence(entry)) for form, entry in by_form.items())
    rest = (entry for entry in subjects if entry not in by_form.values())
    yield from (form.format(_in_a_sentence(entry)) for form, entry in zip(_ANY_KIND, rest, strict=False))


def _in_a_sentence(entry: Entry) -> str:
    article, _, rest = entry.label.partition(" ")
    return f"{article.lower()} {rest}" if rest and article in ("The", "A", "An") else entry.label
