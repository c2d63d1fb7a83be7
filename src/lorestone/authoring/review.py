"""A pass over a book for contradictions, duplicates, gaps, and entries that the story has outdated."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from lorestone.authoring import continuity, finding, names, pairing
from lorestone.authoring.counsel import is_connected, line_in, objects_in
from lorestone.authoring.passes import Pass
from lorestone.authoring.quoting import excerpt, opening, sentences, verbatim
from lorestone.codex import embedding
from lorestone.inbox.likeness import name_key
from lorestone.llm.answers import Roster
from lorestone.model.change import Change
from lorestone.model.entry import Entry
from lorestone.model.inbox import Proposal, Quote
from lorestone.model.view import have_same_readers
from lorestone.store import books

SOURCE = "review"
_SAME_WORDING = 0.88
_QUOTE_TOKENS = 80
# A name is a gap when this many entries have it.
_FEWEST_NAMING = 3
_MOST_GAPS = 50


def review(work: Pass, some: Sequence[Entry]) -> None:
    some = [
        each for each in some if each.enabled and each.content.strip() and not (each.recap or each.tracked)
    ]
    work.warnings += embedding.embed_entries(work.runtime, some, work.progress)
    work.progress("Pairing entries", 0, 1)
    neighbours, doubtful = work.settings.review.neighbours, []
    for first, second in pairing.pairs(work.runtime, some, neighbours):
        if _is_copy(some[first], some[second]):
            work.propose(
                _merger(work, some[first], some[second], "They say the same in nearly the same words.")
            )
        else:
            doubtful.append((first, second))
    work.propose(*_gaps(work, some))
    if not is_connected(work.runtime):
        work.warnings.append(
            "No model is connected, so only copies and gaps were looked for. "
            "With `lorestone connection add`, contradictions and outdated entries are too."
        )
        return
    rounds = [
        (some[first], partners[start : start + neighbours])
        for first, its in groupby(doubtful, key=lambda pair: pair[0])
        for partners in [[some[second] for _, second in its]]
        for start in range(0, len(partners), neighbours)
    ]
    for number, (entry, others) in enumerate(rounds):
        work.progress("Comparing entries", number, len(rounds))
        work.propose(*_compare(work, entry, others))
    continuity.find_outdated(work, some)


def _is_copy(first: Entry, second: Entry) -> bool:
    """Two that differ in a word or a number may contradict each other, and are left to the model."""
    ours, theirs = (set(name_key(each.content).split()) for each in (first, second))
    return (ours <= theirs or theirs <= ours) and finding.same_wording(
        first.content, second.content
    ) >= _SAME_WORDING


def _compare(work: Pass, entry: Entry, others: Sequence[Entry]) -> Iterator[Proposal]:
    tokens, listed = work.settings.review.entry_tokens, {f"e{at}": each for at, each in enumerate(others, 1)}
    about = " ".join(f"{each.label} {each.content}" for each in others)
    parts = [f"The entry, {entry.label}:\n{excerpt(entry.content, about, tokens)}"]
    parts += [
        f"{key}, {each.label}:\n{excerpt(each.content, entry.content, tokens)}"
        for key, each in listed.items()
    ]
    answers = work.counsel("review").ask(
        "review_pairs", "\n\n".join(parts), "findings", lambda answer: objects_in(answer["findings"])
    )
    roster = Roster({key: each.label for key, each in listed.items()})
    for answer in answers or ():
        other = listed.get(roster.find(answer.get("other")) or "")
        if proposal := other and _read_finding(work, answer, entry, other):
            yield proposal
        else:
            work.warnings.append(continuity.UNQUOTED)


def _read_finding(work: Pass, answer: dict[str, Any], entry: Entry, other: Entry) -> Proposal | None:
    given = answer.get("entry_quote"), answer.get("other_quote")
    for first, second in (given, given[::-1]):
        if (ours := verbatim(first, entry.content)) and (theirs := verbatim(second, other.content)):
            break
    else:
        return None
    quotes, reason = [_quote(entry, ours), _quote(other, theirs)], line_in(answer.get("reason"), 500)
    kind = line_in(answer.get("kind")).lower()
    if kind == "duplicate":
        return _merger(work, entry, other, reason).model_copy(update={"quotes": quotes})
    if kind != "contradiction" or ours == theirs:
        return None
    title = f"{entry.label} and {other.label}"
    return Proposal(
        kind="contradiction",
        title=title,
        reason=reason,
        urgency="high",
        entry_id=entry.id,
        quotes=quotes,
        source=SOURCE,
    )


def _merger(work: Pass, first: Entry, second: Entry, reason: str) -> Proposal:
    """The longer one takes all that the other says and is called, and the other goes to the bin."""
    kept, gone = sorted((first, second), key=lambda each: -len(each.content))
    said = {name_key(sentence) for sentence in sentences(kept.content)}
    more = "".join(each for each in sentences(gone.content) if name_key(each) not in said).strip()
    called = [gone.title] if name_key(gone.title) != name_key(kept.title) else []
    fields = {
        "content": "\n\n".join(filter(None, (kept.content, more))),
        "aliases": list(dict.fromkeys(filter(None, (*kept.aliases, *called, *gone.aliases)))),
    } | {
        name: list(dict.fromkeys(getattr(kept, name) + getattr(gone, name)))
        for name in ("keys", "tags", "links")
    }
    changes = [
        Change(entry_id=kept.id, version=kept.version, fields=fields),
        Change(entry_id=gone.id, version=gone.version, fields={"deleted": True}),
    ]
    # One text for both would show a secret to those who may see only the other, or lose a rule.
    alike = have_same_readers(kept, gone) and _served(work, kept) <= _served(work, gone)
    alike = alike and kept.rules.constant >= gone.rules.constant
    return Proposal(
        kind="merge",
        title=f"{kept.label} and {gone.label}",
        reason=reason,
        entry_id=kept.id,
        changes=changes if alike and len(work.changeable([kept, gone])) == 2 else [],
        quotes=[_quote(each, opening(each.content, _QUOTE_TOKENS)) for each in (kept, gone)],
        source=SOURCE,
    )


def _served(work: Pass, entry: Entry) -> set[str]:
    """The campaigns that read its book."""
    with work.runtime.database.read() as connection:
        return set(books.campaign_ids(connection, entry.book_id))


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
