"""What a scene says for each entry, as named arrays by slot. `fusion` weighs them.

There are two ways for an entry to matter. The story may be *about* it: it was mentioned, or belongs with
what was. Or one message may *mean* it, in whatever words.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from lorestone.core.chat import Message
from lorestone.core.entry import Entry
from lorestone.index.arrays import Mask, Scores, Slots, best_first
from lorestone.index.keys import fold, is_plain
from lorestone.index.names import Form, capitalised, may_stand_for
from lorestone.index.vectors import Nearness
from lorestone.recall.context import Context
from lorestone.recall.scan import Matcher

_SURENESS: dict[Form, float] = {"key": 1, "title": 1, "inflection": 0.7, "misspelling": 0.6, "part": 0.5}
_MOST_KEPT = 4096
_MOST_FOLLOWED = 16
_WORD = re.compile(r"[^\W_]{2,}")

# How many messages back a mention counts, and how many a likeness in meaning.
_REMEMBERED = 200
_ECHOING = 24
# A mention has lost two thirds of its weight after this many messages.
_SLOWLY, _QUICKLY = 40, 10
_MOST_LINKING = 10
_MOST_TERMS = 64
# A message this near to a book's centre may be talk of that world, and a story this near surely is.
_ON_TOPIC, _WELL_ON_TOPIC = 0.2, 0.26
# A model that finds unrelated texts more alike than this has its cosines spread out again.
_CROWDED = 0.1

_SPEAKER = re.compile(r"^[^\W\da-z][\w'’.-]*(?: [^\W\da-z][\w'’.-]*){0,2}: ", re.MULTILINE)

Columns = dict[str, Scores | float]


class Mention(NamedTuple):
    form: Form
    name: str
    sureness: float


@dataclass(frozen=True, slots=True)
class Mentioned:
    by_slot: dict[int, Mention]
    slots: Slots
    sureness: Scores
    folded: str
    proper_words: list[str]


class _Kept:
    """Forgets the texts that a changed name could be in."""

    def __init__(self) -> None:
        self.texts: dict[str, Mentioned] = {}
        self.terms: object = None
        self._entries: dict[int, Entry | None] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        if len(changed) > _MOST_FOLLOWED:
            self.texts.clear()
        elif self.texts:
            for slot, entry in changed.items():
                before = self._entries.get(slot)
                if _naming(before) != _naming(entry):
                    self._forget([name for each in (before, entry) if each for name in _names(each)])
        self._entries.update(changed)

    def _forget(self, names: list[str]) -> None:
        if not all(map(is_plain, names)):
            self.texts.clear()
        phrases, parts = set(map(_openings, names)), capitalised(" ".join(names))
        said = {word for found in self.texts.values() for word in found.proper_words}
        near = {word for word in said for part in parts if may_stand_for(word, part)}
        self.texts = {
            text: found
            for text, found in self.texts.items()
            if near.isdisjoint(found.proper_words)
            and not any(all(opening in found.folded for opening in phrase) for phrase in phrases)
        }


def _openings(name: str) -> tuple[str, ...]:
    """What a text that has the whole name must have, however its words are inflected."""
    return tuple(word[: 3 if len(word) > 3 else 2] for word in _WORD.findall(fold(name)))


def _names(entry: Entry) -> list[str]:
    return [name for name in (entry.title, *entry.keys, *entry.aliases) if name.strip()]


def _naming(entry: Entry | None) -> object:
    return entry and (_names(entry), entry.rules.case_sensitive, entry.rules.whole_words)


class Mentions:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._matcher = Matcher(context)
        self._kept = context.index.part(_Kept, _Kept)
        keywords = context.settings.keywords
        speakers = context.speakers if context.keys.irregular else None
        terms = context.lexicon.analyser, keywords.case_sensitive, keywords.whole_words, speakers
        texts = self._kept.texts
        if terms != self._kept.terms:
            self._kept.terms = terms
            texts.clear()
        for idlest in list(islice(texts, max(len(texts) - _MOST_KEPT, 0))):
            del texts[idlest]

    def of(self, text: str) -> Mentioned:
        texts = self._kept.texts
        found = texts[text] = texts.pop(text) if text in texts else self._read(text)
        return found

    def _read(self, text: str) -> Mentioned:
        context = self._context
        found: dict[int, Mention] = {}
        if not context.settings.keywords.case_sensitive:
            for slot, form, name, sharing in context.lexicon.names.find(text):
                sureness = _SURENESS[form] / (1 if form == "title" else sharing)
                if slot not in found or sureness > found[slot].sureness:
                    found[slot] = Mention(form, name, sureness)
        texts = [context.keys.read(text)]
        by_key: dict[str, list[int]] = {}
        for slot in context.keys.possible(texts[0], context.settings.keywords):
            if key := self._matcher.first_key(context.index[slot], texts):
                by_key.setdefault(key, []).append(slot)
        for key, slots in by_key.items():
            found.update(dict.fromkeys(slots, Mention("key", key.strip(), len(slots) ** -0.5)))
        sureness_of_each = np.array([mention.sureness for mention in found.values()], np.float32)
        proper_words = context.lexicon.names.proper_words(text)
        return Mentioned(found, np.fromiter(found, np.intp), sureness_of_each, fold(text), proper_words)


class History(NamedTuple):
    # Each entry's freshest mention, and its freshest by a name that is its own, spelt in full.
    freshest: Scores
    outright: Scores
    # All its mentions, fading.
    slowly: Scores
    quickly: Scores


def story(messages: Sequence[Message]) -> list[str]:
    """The messages that say something, newest first."""
    return [
        each.content
        for each in reversed(messages[-_REMEMBERED:])
        if each.content and not each.content.isspace()
    ]


def texts_to_embed(messages: Sequence[Message]) -> list[str]:
    return [_as_spoken(text) for text in story(messages)[:_ECHOING]]


@lru_cache(maxsize=1024)
def _as_spoken(text: str) -> str:
    """Who speaks is no topic, and would make every line like every entry about them."""
    return _SPEAKER.sub("", text).strip() or text


@dataclass
class Signals:
    context: Context
    _links: dict[int, dict[int, float]] = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        return len(self.context.index)

    @cached_property
    def texts(self) -> list[str]:
        return story(self.context.scene.messages)

    @cached_property
    def usable(self) -> Mask:
        return self.context.index.usable()

    @cached_property
    def by_meaning(self) -> bool:
        """Not while most vectors are still being made, or the few that have one would win."""
        meaning = self.context.meaning
        return meaning is not None and len(meaning.vectors) > len(meaning.vectors.missing)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.context)

    @cached_property
    def mentioned(self) -> list[Mentioned]:
        return list(map(self.mentions.of, self.texts))

    @cached_property
    def every_mention(self) -> tuple[Slots, Scores, Scores]:
        """Of which entry, how surely, and how many messages back."""
        slots = np.concatenate([each.slots for each in self.mentioned])
        sureness = np.concatenate([each.sureness for each in self.mentioned]) * self.usable[slots]
        counts = [len(each.by_slot) for each in self.mentioned]
        return slots, sureness, np.repeat(np.arange(len(counts), dtype=np.float32), counts)

    @cached_property
    def history(self) -> History:
        slots, sureness, ages = self.every_mention
        history = History(*np.zeros((4, self.size), np.float32))
        faded = sureness * np.exp(-ages / _SLOWLY)
        np.maximum.at(history.freshest, slots, faded)
        np.maximum.at(history.outright, slots, faded * (sureness == 1))
        np.add.at(history.slowly, slots, faded)
        np.add.at(history.quickly, slots, sureness * np.exp(-ages / _QUICKLY))
        return history

    @cached_property
    def in_play(self) -> dict[int, float]:
        """The few entries that the latest messages dwell on, and how much."""
        quickly = self.history.quickly
        return {slot: min(float(quickly[slot]), 1) for slot in best_first(quickly, _MOST_LINKING).tolist()}

    def links_of(self, slot: int) -> dict[int, float]:
        """The entries that one entry mentions or links to, and how surely."""
        if slot in self._links:
            return self._links[slot]
        entry = self.context.index[slot]
        links = {
            other: mention.sureness for other, mention in self.mentions.of(entry.content).by_slot.items()
        }
        links |= {other: 1 for title in entry.links for other in self.context.traits.titled(title)}
        links.pop(slot, None)
        self._links[slot] = links
        return links

    @cached_property
    def spoken(self) -> list[str]:
        return [_as_spoken(text) for text in self.texts[:_ECHOING]]

    @cached_property
    def nearness_of_each(self) -> list[Nearness]:
        if self.context.meaning is None:
            return []
        embedder, vectors = self.context.meaning
        # Not the next few, since a swipe or a deletion brings them back.
        vectors.let_go(map(_as_spoken, self.texts[_ECHOING + 4 : _ECHOING + 8]))
        return [vectors.nearness(text, embedder.message, self.size) for text in self.spoken]

    @cached_property
    def telling_words(self) -> dict[int, tuple[float, str]]:
        """The latest message's words by term, each with its rarity."""
        lexicon = self.context.lexicon
        spelt = {stem: word for word, stem in lexicon.analyser.words(self.spoken[0])}
        words = {
            lexicon.analyser.vocabulary[stem]: word
            for stem, word in spelt.items()
            if stem in lexicon.analyser.vocabulary and word not in lexicon.analyser.common
        }
        rarities = lexicon.words.rarity(np.fromiter(words, np.intp)).tolist()
        return {term: (rarity, word) for (term, word), rarity in zip(words.items(), rarities, strict=True)}

    def about(self) -> Columns:
        """Signs that the story is about an entry, and will soon turn to it."""
        lexicon = self.context.lexicon
        freshest, outright, slowly, _ = self.history
        linked_from = np.zeros(self.size, np.float32)
        names: Counter[int] = Counter()
        for slot, weight in self.in_play.items():
            links = self.links_of(slot)
            linked_from[list(links)] += (
                np.array(list(links.values()), np.float32) * weight / max(len(links), 1)
            )
            terms = lexicon.analyser.terms(self.context.index[slot].label)
            names.update({term: weight / len(terms) for term in terms})
        # The rest are reasons to expect an entry that nobody has mentioned; a mention says more.
        unsaid = 1 - freshest
        columns: Columns = {
            "mentioned": freshest,
            "outright": outright,
            "often": np.log1p(slowly),
            "famous": np.log1p(lexicon.names.fame(self.size)) * unsaid,
            "links_to": np.log1p(lexicon.words.scores(names, self.size)) * unsaid,
            "linked_from": np.sqrt(linked_from) * unsaid,
            "short_name": lexicon.names.short[: self.size],
        }
        if self.by_meaning:
            echoes = np.zeros(self.size, np.float32)
            for nearness in self.nearness_of_each:
                np.maximum(echoes, nearness.by_slot, out=echoes)
            columns["echo"] = self._scaled(echoes) * unsaid
        return columns

    def meant(self, age: int) -> Columns:
        """Signs that the message this far back means an entry."""
        lexicon = self.context.lexicon
        terms = np.unique(np.array(lexicon.analyser.terms(self.spoken[age]), np.intp))
        rarity = lexicon.words.rarity(terms)
        telling = terms[best_first(rarity * (lexicon.words.holders(terms) > 0), _MOST_TERMS)].tolist()
        # A long message shares some words with every entry.
        words = lexicon.words.scores(dict.fromkeys(telling, 1), self.size) / math.sqrt(max(rarity.sum(), 1))
        columns: Columns = {"words": words}
        match = 2 * words
        if self.by_meaning:
            nearness = self.nearness_of_each[age]
            columns["meaning"] = meaning = self._scaled(nearness.by_slot)
            columns["on_topic"] = min(self.on_topic(nearness), _ON_TOPIC)
            match += 5 * meaning
            columns["stands_out"] = standing_out = _standing_out(match, match[self.usable])
            # Among passages, the neighbours say it better.
            standing_out[lexicon.passages.slots] = 0
        if len(lexicon.passages.slots):
            columns |= self._as_passages(match, telling)
        return columns

    def in_the_world(self) -> float:
        """From 0 to 1: whether the story has to do with this campaign's lore at all."""
        named = min(float(np.square(self.history.freshest).sum()), 1)
        if not self.by_meaning:
            return named
        each = [self.on_topic(nearness) for nearness in self.nearness_of_each]
        near = (max(each) + sum(each) / len(each)) / 2
        return max(named, 1 / (1 + math.exp(min((_WELL_ON_TOPIC - near) * 150, 50))))

    def on_topic(self, nearness: Nearness) -> float:
        chance = self.context.meaning.embedder.chance if self.context.meaning else 0
        return nearness.on_topic if chance < _CROWDED else (nearness.on_topic - chance) / (1.1 - chance)

    def _as_passages(self, match: Scores, terms: list[int]) -> Columns:
        passages = self.context.lexicon.passages
        own = match[passages.slots] * self.usable[passages.slots]
        own = np.maximum(own - own.mean(), 0)
        before = passages.shifted(own, -1)
        columns = {
            "passage": np.ones_like(own),
            "follows_match": before + passages.shifted(own, -2),
            "answers_match": before * passages.shifted(passages.asks, -1),
            "among_matches": sum(passages.shifted(own, offset) for offset in range(-6, 7) if offset) / 12,
            "substance": passages.substance,
            "asks": passages.asks,
            "subject": passages.opens_with(terms),
            "date": passages.dated(terms),
        }
        by_slot = np.zeros((len(columns), self.size), np.float32)
        by_slot[:, passages.slots] = list(columns.values())
        return dict(zip(columns, by_slot, strict=True))

    def _scaled(self, cosines: Scores) -> Scores:
        chance = self.context.meaning.embedder.chance if self.context.meaning else 0
        return (
            cosines
            if chance < _CROWDED
            else np.maximum(cosines - np.median(cosines), 0) / np.float32(1.1 - chance)
        )


def _standing_out(match: Scores, of_the_book: Scores) -> Scores:
    """In standard deviations. A small book can't show its own, so it is taken as part of a typical one."""
    if not len(of_the_book):
        return np.zeros_like(match)
    own = len(of_the_book) / (len(of_the_book) + 20)
    mean = own * float(np.minimum(of_the_book, 1.2).mean()) + (1 - own) * 0.3
    spread = own * float(np.minimum(of_the_book, 2).std()) + (1 - own) * 0.3
    return (match - mean) / max(spread, 0.1)


def reveal(context: Context) -> None:
    """Those of earlier replies on this path stay out, though the words that did it have left the scene."""
    if not context.traits.revealable:
        return
    mentions, timers = Mentions(context), context.scene.timers
    named = {
        slot
        for message in context.scene.messages
        for slot, mention in mentions.of(message.content).by_slot.items()
        if mention.form in ("key", "title")
    }
    earlier = set(timers.revealed if timers else ())
    context.revealed = frozenset(
        secret.id
        for secret in (context.index[slot] for slot in context.traits.revealable)
        if secret.id in earlier
        or any(named.intersection(context.traits.titled(each)) for each in secret.revealed_by)
    )
    context.index.reveal(context.revealed)
