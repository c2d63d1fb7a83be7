"""What a scene says for each entry, as named arrays by slot. `fusion` weighs them.

There are two ways for an entry to matter. The story may be *about* it: it was mentioned, or belongs with
what was. Or one message may *mean* a passage of it, in whatever words, which `matching` tells.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from lorestone.core.chat import Message
from lorestone.core.entry import Entry
from lorestone.index.arrays import Mask, Scores, Slots, best_first
from lorestone.index.keys import fold, is_plain
from lorestone.index.names import Form, capitalised, cases_of, is_everyday, may_stand_for
from lorestone.index.vectors import Echo
from lorestone.recall.context import Context
from lorestone.recall.matching import Columns, Matching
from lorestone.recall.scan import Matcher

_SURENESS: dict[Form, float] = {"key": 1, "title": 1, "inflection": 0.7, "misspelling": 0.6, "part": 0.5}
_EVERYDAY = 0.4
_MOST_KEPT = 4096
_MOST_FOLLOWED = 16
_WORD = re.compile(r"[^\W_]{2,}")

# How many messages back a mention counts, and how many a likeness in meaning.
_REMEMBERED = 200
_ECHOING = 24
# A mention has lost two thirds of its weight after this many messages.
_SLOWLY, _QUICKLY, _AT_ONCE = 40, 10, 2
# And a likeness, after this many.
_LIKENESS_FADES = 80
# After this many the scene has changed, and it fades within a few more.
_LEFT_BEHIND, _LEAVING = 28, 4
# So many of the narrator's characters count as a message, and one message as no more than so many.
_A_STEP, _MOST_STEPS = 85, 3.5
# Long replies don't hurry an entry that has this many mentions.
_OFTEN = 5
# In characters.
_LONG_WITHOUT_A_NAME = 3000
# In characters times entries.
_ONE_ACCIDENT = 1_000_000
_MOST_LINKING = 10
# A story this near to a book's centre is surely talk of that world.
_WELL_ON_TOPIC = 0.26


class Mention(NamedTuple):
    form: Form
    name: str
    sureness: float
    # A common word that may have been said without a thought of the entry.
    everyday: bool = False
    # From 0 to 1: how surely only a story of this world would say it.
    telling: float = 0


@dataclass(frozen=True, slots=True)
class Mentioned:
    by_slot: dict[int, Mention]
    slots: Slots
    sureness: Scores
    everyday: Mask
    telling: Scores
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
    return entry and (_names(entry), entry.rules.case_sensitive, entry.rules.whole_words, entry.content)


class Mentions:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._matcher = Matcher(context)
        self._kept = context.index.part(_Kept, _Kept)
        keywords = context.settings.keywords
        speakers = context.speakers if context.keys.irregular else None
        terms = (
            context.lexicon.analyser,
            keywords.case_sensitive,
            keywords.whole_words,
            speakers,
            context.embedder,
        )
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
        found = {slot: self._weighed(mention, text, context.index[slot]) for slot, mention in found.items()}
        return Mentioned(
            found,
            np.fromiter(found, np.intp),
            np.array([mention.sureness for mention in found.values()], np.float32),
            np.array([mention.everyday for mention in found.values()], np.bool_),
            np.array([mention.telling for mention in found.values()], np.float32),
            fold(text),
            context.lexicon.names.proper_words(text),
        )

    def _weighed(self, mention: Mention, text: str, entry: Entry) -> Mention:
        embedder = self._context.embedder
        is_common = embedder.is_common if embedder else lambda _word: True
        is_coined = not all(map(is_common, mention.name.lower().split()))
        if mention.form == "part" and is_coined and mention.sureness == _SURENESS["part"]:
            # A coined word that one entry alone has in its name can mean nothing else.
            return mention._replace(sureness=1, telling=0.5)
        if mention.form in ("part", "misspelling"):
            return mention._replace(telling=0.05)
        if is_everyday(mention.name, text, entry, is_common):
            return mention._replace(everyday=True)
        cases = cases_of(mention.name, text)
        if mention.form == "inflection" or (cases == {"word"} and not text.islower()):
            return mention._replace(telling=0.1)
        # A capital that opens a sentence says little, unless no language has the word.
        return mention._replace(
            telling=1 if is_coined or not embedder else 0.15 if cases == {"opening"} else 0.6
        )


class History(NamedTuple):
    # Each entry's freshest mention, and its freshest by a name that is its own, spelt in full.
    freshest: Scores
    outright: Scores
    # All its mentions, fading.
    slowly: Scores
    quickly: Scores


def story(messages: Sequence[Message], most: int = _REMEMBERED) -> list[str]:
    """The messages that say something, newest first."""
    texts = (each.content for each in reversed(messages[-_REMEMBERED:]))
    return list(islice((text for text in texts if text and not text.isspace()), most))


def texts_to_embed(messages: Sequence[Message]) -> list[str]:
    return story(messages, _ECHOING)


@dataclass
class Signals:
    context: Context
    _links: dict[int, dict[int, float]] = field(default_factory=dict)
    _matchings: dict[int, Matching] = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        return len(self.context.index)

    @cached_property
    def texts(self) -> list[str]:
        return story(self.context.scene.messages)

    @cached_property
    def usable(self) -> Mask:
        return self.context.index.usable()

    @property
    def by_meaning(self) -> bool:
        return self.context.lore.vectors is not None

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.context)

    @cached_property
    def mentioned(self) -> list[Mentioned]:
        return list(map(self.mentions.of, self.texts))

    @cached_property
    def every_mention(self) -> tuple[Slots, Scores, Slots]:
        """Of which entry, how surely, and how many messages back."""
        slots = np.concatenate([each.slots for each in self.mentioned])
        sureness = np.concatenate([each.sureness for each in self.mentioned]) * self.usable[slots]
        counts = [len(each.by_slot) for each in self.mentioned]
        ages = np.repeat(np.arange(len(counts)), counts)
        everyday = np.concatenate([each.everyday for each in self.mentioned])
        sureness[everyday] *= _EVERYDAY * np.exp(-ages[everyday] / _AT_ONCE)
        return slots, sureness, ages

    @cached_property
    def distances(self) -> Scores:
        """How far back each message is. It is the narrator who moves a story on, and a long reply further."""
        replies = {each.content for each in self.context.scene.messages[-_REMEMBERED:] if each.role != "user"}
        narrated = np.cumsum([0, *(len(text) * (text in replies) for text in self.texts[:-1])])
        ages = np.arange(len(narrated))
        return np.asarray(np.clip(narrated / _A_STEP, ages, _MOST_STEPS * ages), np.float32)

    @cached_property
    def history(self) -> History:
        slots, sureness, ages = self.every_mention
        history = History(*np.zeros((4, self.size), np.float32))
        # Whoever was named last, or is named again and again, is still there, though only as "she".
        is_last = ages <= ages[sureness == 1].min(initial=_REMEMBERED)
        back = np.where(is_last | (np.bincount(slots, sureness)[slots] >= _OFTEN), ages, self.distances[ages])
        faded = sureness * np.exp(-back / _SLOWLY - np.maximum(back - _LEFT_BEHIND, 0) / _LEAVING)
        np.maximum.at(history.freshest, slots, faded)
        np.maximum.at(history.outright, slots, faded * (sureness == 1))
        np.add.at(history.slowly, slots, faded)
        np.add.at(history.quickly, slots, sureness * np.exp(-back / _QUICKLY))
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

    def named_in(self, age: int) -> list[int]:
        """The entries that the message this far back names outright."""
        found = self.mentioned[age].by_slot.items()
        return [
            slot
            for slot, each in found
            if each.form in ("key", "title") and not each.everyday and self.usable[slot]
        ]

    def matching(self, age: int) -> Matching:
        """Of the message this far back."""
        if age not in self._matchings:
            self._matchings[age] = Matching(
                self.context.lore, self.texts[age], self.usable, self.context.embedder
            )
        return self._matchings[age]

    @cached_property
    def echoes(self) -> list[Echo]:
        """Of the latest messages, the newest first."""
        embedder, vectors = self.context.embedder, self.context.lore.vectors
        if embedder is None or vectors is None:
            return []
        # Not the next few, since a swipe or a deletion brings them back.
        vectors.let_go(self.texts[_ECHOING + 4 : _ECHOING + 8])
        return [vectors.echo(text, embedder.message, self.size) for text in self.texts[:_ECHOING]]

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
        if self.echoes:
            loudest = np.zeros(self.size, np.float32)
            for echo, distance in zip(self.echoes, self.distances, strict=False):
                np.maximum(loudest, echo.by_slot * math.exp(-distance / _LIKENESS_FADES), out=loudest)
            columns["echo"] = loudest * unsaid
        return columns

    @cached_property
    def named(self) -> float:
        """From 0 to 1: how surely the story has named something of this world, lately or not."""
        telling = np.zeros(self.size, np.float32)
        np.maximum.at(
            telling, self.every_mention[0], np.concatenate([each.telling for each in self.mentioned])
        )
        telling *= self.usable
        # A long story has some words of a large book by accident.
        accidents = 1 + self._length * self.size / _ONE_ACCIDENT
        return min(max(float(telling.sum()) / accidents, float(telling.max())), 1)

    @cached_property
    def _length(self) -> int:
        return sum(map(len, self.texts[1:]))

    @cached_property
    def elsewhere(self) -> float:
        """From 0 to 1: how surely it has gone on for long without."""
        return (1 - self.named) * (1 - math.exp(-self._length / _LONG_WITHOUT_A_NAME))

    @cached_property
    def in_the_world(self) -> float:
        """From 0 to 1: whether the story has to do with this campaign's lore at all."""
        if not self.echoes:
            return self.named**2
        each = [echo.on_topic for echo in self.echoes]
        near = (max(each) + sum(each) / len(each)) / 2
        return max(
            self.named**2, (1 - self.elsewhere) / (1 + math.exp(min((_WELL_ON_TOPIC - near) * 150, 50)))
        )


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
