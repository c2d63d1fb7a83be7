"""A pass over a book for contradictions, duplicates, gaps, and entries that the story has outdated."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from lorestone.authoring import continuity, names, partners
from lorestone.authoring.copies import Copies, is_plain_copy
from lorestone.authoring.passes import Pass, is_connected, line_in, objects_in
from lorestone.authoring.quotes import excerpt, verbatim
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal, Quote
from lorestone.core.tokens import opening
from lorestone.index import embedding
from lorestone.llm.answers import Roster

SOURCE = "review"
_QUOTE_TOKENS = 80
# A name is a gap when this many entries have it.
_FEWEST_NAMING = 3
_MOST_GAPS = 50


def review(work: Pass, some: Sequence[Entry]) -> None:
    some = [
        each for each in some if each.enabled and each.content.strip() and not (each.recap or each.tracked)
    ]
    work.warnings += embedding.embed_entries(work.runtime, work.view.campaign_id, some, work.progress)
    work.progress("Pairing entries", 0, 1)
    copies, doubtful = Copies(work), []
    for first, second in partners.pairs(
        work.runtime, work.view.campaign_id, some, work.settings.review.neighbours
    ):
        if is_plain_copy(some[first], some[second]):
            copies.join(some[first], some[second], "They say the same in nearly the same words.")
        doubtful.append((first, second))
    doubtful = [(one, other) for one, other in doubtful if not copies.are_joined(some[one], some[other])]
    connected = is_connected(work.runtime)
    try:
        if connected:
            _compare_all(work, some, doubtful, copies)
    finally:
        # A model may add to a group, and what needs no model is kept if it fails.
        work.propose(*copies.proposals(), *_gaps(work, some))
    if connected:
        continuity.find_outdated(work, some)
    else:
        work.warnings.append(
            "No model is connected, so only copies and gaps were looked for. "
            "With `lorestone connection add`, contradictions and outdated entries are too."
        )


def _compare_all(work: Pass, some: Sequence[Entry], pairs: Sequence[tuple[int, int]], copies: Copies) -> None:
    neighbours = work.settings.review.neighbours
    rounds = [
        (some[first], partners[start : start + neighbours])
        for first, its in groupby(pairs, key=lambda pair: pair[0])
        for partners in [[some[second] for _, second in its]]
        for start in range(0, len(partners), neighbours)
    ]
    for number, (entry, others) in enumerate(rounds):
        work.progress("Comparing entries", number, len(rounds))
        work.propose(*_compare(work, entry, others, copies))


def _compare(work: Pass, entry: Entry, others: Sequence[Entry], copies: Copies) -> Iterator[Proposal]:
    tokens, listed = work.settings.review.entry_tokens, {f"e{at}": each for at, each in enumerate(others, 1)}
    about = " ".join(f"{each.label} {each.content}" for each in others)
    parts = [f"The entry, {entry.label}:\n{excerpt(entry.content, about, tokens)}"]
    parts += [
        f"{key}, {each.label}:\n{excerpt(each.content, entry.content, tokens)}"
        for key, each in listed.items()
    ]
    answers = work.asker("review").ask(
        "review_pairs", "\n\n".join(parts), "findings", lambda answer: objects_in(answer["findings"])
    )
    roster = Roster({key: each.label for key, each in listed.items()})
    for answer in answers or ():
        other = listed.get(roster.find(answer.get("other")) or "")
        quotes = _quotes_in(answer, entry, other) if other else []
        kind, reason = line_in(answer.get("kind")).lower(), line_in(answer.get("reason"), 500)
        if other and quotes and kind == "duplicate":
            copies.join(entry, other, reason, quotes)
        elif other and quotes and kind == "contradiction" and quotes[0].text != quotes[1].text:
            yield Proposal(
                kind="contradiction",
                title=f"{entry.label} and {other.label}",
                reason=reason,
                urgency="high",
                entry_id=entry.id,
                quotes=quotes,
                source=SOURCE,
            )
        else:
            work.warnings.append(continuity.UNQUOTED)


def _quotes_in(answer: dict[str, Any], entry: Entry, other: Entry) -> list[Quote]:
    given = answer.get("entry_quote"), answer.get("other_quote")
    for first, second in (given, given[::-1]):
        if (ours := verbatim(first, entry.content)) and (theirs := verbatim(second, other.content)):
            return [_quote(entry, ours), _quote(other, theirs)]
    return []


def _gaps(work: Pass, some: Sequence[Entry]) -> list[Proposal]:
    """What entries link to, or keep naming, and none is about."""
    known, wanted = names.KnownNames(work.entries()), dict[str, dict[str, Quote]]()
    for entry in some:
        for link in (each for each in entry.links if each.strip() and not known.owner(each)):
            wanted.setdefault(link, {})[entry.id] = _quote(entry, excerpt(entry.content, link, _QUOTE_TOKENS))
    for name, _, places in names.recurring([each.content for each in some], _FEWEST_NAMING):
        quotes = {some[at].id: _quote(some[at], opening(text, _QUOTE_TOKENS)) for at, text in places}
        if len(quotes) >= _FEWEST_NAMING and not known.covers(name):
            wanted[name] = wanted.get(name, {}) | quotes
    if len(wanted) > _MOST_GAPS:
        work.warnings.append(
            f"Of {len(wanted)} gaps, the {_MOST_GAPS} that most entries point to were proposed."
        )
    return [
        Proposal(
            kind="gap",
            title=name,
            reason=f"It has no entry, and is named in {len(quotes)}.",
            urgency="low",
            quotes=list(quotes.values())[:2],
            source=SOURCE,
        )
        for name, quotes in sorted(wanted.items(), key=lambda each: -len(each[1]))[:_MOST_GAPS]
    ]


def _quote(entry: Entry, text: str) -> Quote:
    return Quote(source=entry.label, text=text, entry_id=entry.id)
