"""`auto` mode: what the story named and the author's rules put in, then the best guesses, with reasons."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np
from rapidfuzz.distance import Indel

from lorestone.core.entry import is_standing
from lorestone.index.arrays import Scores, best_first
from lorestone.index.names import cases_of
from lorestone.index.words import searchable_text
from lorestone.recall import excerpts
from lorestone.recall.context import Candidate, Context, met_condition
from lorestone.recall.fusion import fuse
from lorestone.recall.rules import why_barred
from lorestone.recall.scan import Matcher, Scan, ScannedText
from lorestone.recall.signals import Signals, story

_SAME_WORDING = 0.88
# Only texts this near in meaning are compared word by word.
_SAME_MEANING = 0.75
_MOST_COMPARED, _MOST_COMPARED_BY_WORDS = 200, 25

_CLOSE = 0.2
# A key that the entry has only as a name is another word in a message that is no nearer to it than this.
_UNLIKE = 0.25
_FORMS = {"inflection": ", in another form", "part": "", "misspelling": ", misspelt", "key": "", "title": ""}

# Guesses looked at beyond the limit, to stand in for those that rules or the budget turn away.
_SPARE = 15
_SURELY = 0.5
_STALE, _FREQUENT = 1.5, 0.6


def without_repeats(guesses: list[Candidate], firm: list[Candidate], signals: Signals) -> list[Candidate]:
    """Leave out a guess that says what a better candidate says, unless the story has named it by itself."""
    ranked = [*firm, *guesses]
    repeated: dict[int, Candidate] = {}
    for better, worse in _alike(ranked, signals):
        guess, original = ranked[worse], ranked[better]
        if worse < len(firm) or better in repeated or worse in repeated:
            continue
        if guess.entry.label != original.entry.label and signals.history.outright[guess.slot]:
            continue
        if _same_wording(original.entry.content, guess.entry.content):
            repeated[worse] = original
            signals.context.trace.reject(
                guess.entry, f"it says the same as {original.entry.label}", guess.relevance
            )
    return [guess for number, guess in enumerate(guesses, len(firm)) if number not in repeated]


def _alike(ranked: list[Candidate], signals: Signals) -> Iterable[Sequence[int]]:
    """Pairs of places in the ranking that are worth comparing, the better first."""
    if (held := signals.context.lore.vectors) is None:
        return combinations(range(min(len(ranked), _MOST_COMPARED_BY_WORDS)), 2)
    vectors = held.openings([candidate.slot for candidate in ranked[:_MOST_COMPARED]])
    # Not `@`, which would wake BLAS's threads.
    cosines = np.einsum("id,jd->ij", vectors, vectors)
    pairs: list[list[int]] = np.argwhere(np.triu(cosines, 1) > _SAME_MEANING).tolist()
    return pairs


def _same_wording(first: str, second: str) -> bool:
    """By words and not letters: entries written to one pattern differ in few letters, and those matter."""
    return Indel.normalized_similarity(first.lower().split(), second.lower().split()) >= _SAME_WORDING


def reasons_for(slot: int, signals: Signals) -> list[str]:
    found = (_mention(slot, signals), _meaning(slot, signals), _words(slot, signals), _link(slot, signals))
    return [reason for reason in found if reason] or [_faint(slot, signals)]


def _mention(slot: int, signals: Signals) -> str | None:
    if not signals.history.freshest[slot]:
        return None
    slots, _, every_age = signals.every_mention
    ages = every_age[slots == slot].tolist()
    mention = signals.mentioned[ages[0]].by_slot[slot]
    often = f", {len(ages)} times in all" if len(ages) > 1 else ""
    return f"mentioned: “{mention.name}”{_FORMS[mention.form]}{_when(ages[0])}{often}"


def _meaning(slot: int, signals: Signals) -> str | None:
    if not signals.echoes:
        return None
    cosines = [echo.by_slot[slot] for echo in signals.echoes]
    cosines[0] = signals.matching(0).meaning[:, slot].max()
    age = 0 if cosines[0] >= _CLOSE else int(np.argmax(cosines))
    return f"close in meaning{_when(age)}" if cosines[age] >= _CLOSE else None


def _words(slot: int, signals: Signals) -> str | None:
    if slot in signals.mentioned[0].by_slot:
        return None
    context = signals.context
    return signals.matching(0).shared_words(
        context.lexicon.analyser.terms(searchable_text(context.index[slot]))
    )


def _link(slot: int, signals: Signals) -> str | None:
    index = signals.context.index
    if signals.history.freshest[slot]:
        return None
    other = next((other for other in signals.in_play if slot in signals.links_of(other)), None)
    if other is None and signals.in_play:
        own = signals.links_of(slot)
        other = next((other for other in signals.in_play if other in own), None)
    return None if other is None else f"linked to {index[other].label}"


def _faint(slot: int, signals: Signals) -> str:
    lexicon = signals.context.lexicon
    if slot in lexicon.series.runs().order:
        return "among passages that match"
    return (
        "other entries often mention it"
        if lexicon.names.fame(signals.size)[slot] >= 3
        else "a faint likeness"
    )


def _when(age: int) -> str:
    return "" if age == 0 else ", a message ago" if age == 1 else f", {age} messages ago"


def choose(context: Context) -> list[Candidate]:
    signals = Signals(context) if story(context.scene.messages, 1) and len(context.index) else None
    with context.trace.timing("fusion"):
        relevance = np.zeros(len(context.index), np.float32)
        if signals:
            relevance, context.passages = fuse(signals)
            context.topics = set(np.flatnonzero(signals.history.freshest).tolist())
        _weigh_freshness(relevance, context)
    with context.trace.timing("rules"):
        traits = context.traits
        ruled = traits.forced | traits.switches | traits.bootstrap | context.characters_own | context.pinned
        ruled |= {slot for slot in traits.conditional if met_condition(context.index[slot], context.state)}
        ruled |= {context.index.slots[entry_id] for entry_id in context.timers.sticky}
        # A bootstrap entry, or one whose only decorator is for placement, is an ordinary one too.
        ruled_alone = {slot for slot in ruled if slot in traits.switches or is_standing(context.index[slot])}
        named = _named(signals, relevance, ruled_alone, context)
        by_rules = Scan(context, ruled, named).run() if ruled else []
        chosen = {candidate.slot: candidate for candidate in by_rules if candidate.firm}
        for candidate in named:
            chosen.setdefault(candidate.slot, candidate)
        firm = sorted(chosen.values(), key=lambda candidate: _standing(candidate, context))
        relevance[[*ruled_alone, *chosen]] = 0
        if signals:
            context.unnamed = unnamed = set(_awaiting_their_names(signals)) - chosen.keys()
            relevance[list(unnamed)] = 0
        guesses = [
            candidate for candidate in by_rules if not candidate.firm and candidate.slot in ruled_alone
        ]
        guesses += _guesses(signals, relevance, firm, context) if signals else []
        ranked = firm + sorted(guesses, key=lambda candidate: -candidate.relevance)
        # Rules outrank scores, and a list that is best first shouldn't say otherwise.
        for better, worse in pairwise(ranked):
            worse.relevance = min(worse.relevance, better.relevance)
        return ranked


def _awaiting_their_names(signals: Signals) -> list[int]:
    """The entries that go in only when named, and that the story hasn't named lately."""
    index = signals.context.index
    slots = set(signals.context.traits.only_when_named)
    if books := {book.id for book in index.books.values() if book.only_when_named}:
        slots.update(slot for slot, entry in enumerate(index.entries) if entry and entry.book_id in books)
    return [slot for slot in slots if not signals.history.outright[slot]]


def _standing(candidate: Candidate, context: Context) -> tuple[bool, bool, float, float]:
    entry = candidate.entry
    return (
        not is_standing(entry),
        candidate.slot not in context.pinned,
        -entry.rules.priority,
        -candidate.relevance,
    )


def _named(
    signals: Signals | None, relevance: Scores, left_out: set[int], context: Context
) -> list[Candidate]:
    """The entries that the latest messages name outright. They go in whatever the scores say."""
    matcher, text, settings = Matcher(context), ScannedText(context), context.settings
    depth = settings.keywords.scan_depth
    titled = {
        slot: mention.name
        for found in (signals.mentioned[:depth] if signals else [])
        for slot, mention in found.by_slot.items()
        if mention.form == "title"
    }
    named = []
    for slot in sorted((text.possible(depth) | titled.keys()) - left_out):
        entry = context.index[slot]
        texts = text.for_entry(entry, depth, with_buffer=False)
        name = matcher.first_key(entry, texts) or (titled.get(slot) if texts else None)
        if name is None:
            continue
        if refusal := why_barred(entry, context) or matcher.objection(entry, texts):
            context.trace.reject(entry, refusal, float(relevance[slot]))
            continue
        in_passing = signals is not None and _is_said_in_passing(slot, signals, depth)
        if signals and in_passing and _is_an_accident(slot, name, signals, depth):
            context.trace.reject(entry, f"“{name.strip()}” is an everyday word, and the story isn't about it")
            relevance[slot] = 0
            continue
        doubt = (1 - float(relevance[slot])) * (3 if in_passing else 1)
        if settings.recall.occurrence_weighting:
            doubt /= 4 ** min(matcher.occurrences(entry, texts), 12)
        reason = f"named: “{name.strip()}”"
        named.append(Candidate(slot, entry, 1 - doubt / 4, [reason], firm=True))
    return named


def _is_said_in_passing(slot: int, signals: Signals, depth: int) -> bool:
    """Whether it is named by an everyday word alone."""
    said = [found.by_slot[slot] for found in signals.mentioned[:depth] if slot in found.by_slot]
    return bool(said) and all(each.everyday for each in said)


def _is_an_accident(slot: int, key: str, signals: Signals, depth: int) -> bool:
    """The story is about something else, or the word is: "a long day" doesn't mean the god Long."""
    if signals.elsewhere > _SURELY:
        return True
    cases = cases_of(key, signals.context.index[slot].content)
    if not signals.by_meaning or "word" in cases or "name" not in cases:
        return False
    ages = [age for age, found in enumerate(signals.mentioned[:depth]) if slot in found.by_slot]
    return all(signals.matching(age).meaning[:, slot].max() < _UNLIKE for age in ages)


def _guesses(signals: Signals, relevance: Scores, firm: list[Candidate], context: Context) -> list[Candidate]:
    floor, limit = context.settings.recall.floor, context.limit
    wanted = limit + _SPARE if limit else len(relevance)
    guesses: list[Candidate] = []
    # Gates can bar most of a book, so the ranking is read on until enough have passed.
    for slot in _ranking(relevance, wanted):
        entry, score = context.index[slot], float(relevance[slot])
        if score < floor:
            context.trace.reject(entry, f"its relevance is below the floor of {floor:.1%}", score)
            wanted = min(wanted, len(guesses) + 5) - 1
        elif refusal := why_barred(entry, context) or _why_of_no_use(slot, context):
            context.trace.reject(entry, refusal, score)
        else:
            guesses.append(Candidate(slot, entry, score, [], explain=partial(reasons_for, slot, signals)))
        if len(guesses) >= wanted:
            break
    return without_repeats(guesses, firm, signals)


def _why_of_no_use(slot: int, context: Context) -> str | None:
    entry = context.index[slot]
    if not entry.content.strip():
        return "it has no content"
    if slot in context.topics or not context.settings.recall.floor or excerpts.goes_whole(entry):
        return None
    found = excerpts.worth_sending(context.lore.cut(slot), context.passages_of(slot))
    return None if found else "it is long, and none of its passages bears on the scene"


def _ranking(relevance: Scores, first: int) -> Iterator[int]:
    head = best_first(relevance, 4 * first).tolist()
    yield from head
    if len(head) == 4 * first:
        yield from best_first(relevance, 0)[len(head) :].tolist()


def _weigh_freshness(relevance: Scores, context: Context) -> None:
    settings, slots = context.settings.recall, context.index.slots
    if settings.decay:
        for counts, least, factor in (
            (context.timers.skipped, settings.stale_after, _STALE),
            (context.timers.streak, settings.frequent_after, _FREQUENT),
        ):
            due = [
                slots[entry_id] for entry_id, count in counts.items() if count >= least and entry_id in slots
            ]
            relevance[due] = np.minimum(relevance[due] * factor, 1)
