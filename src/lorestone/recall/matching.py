"""How one message matches the passages of a corpus, as named signals. `fusion` weighs them.

Whole texts are scored first. Only the best, and those beside them, have their passages read.
"""

from collections.abc import Collection, Iterable
from itertools import pairwise
from textwrap import shorten

import numpy as np
from propcache.api import cached_property

from lorestone.index.arrays import Mask, Scores, Slots, best_first
from lorestone.index.corpus import TRAITS, Corpus, Cut, Passages
from lorestone.index.embedders import Embedder
from lorestone.index.embedders.kinship import Kinship
from lorestone.index.languages import ASKS_HOW_MUCH, ASKS_WHEN
from lorestone.index.passages import cues, wants_an_answer

Columns = dict[str, Scores | float]

_MOST_TERMS = 64
_TELLING, _FEW_HOLDERS = 0.45, 3
_READ, _READ_ALONE, _FEWEST_READ = 64, 12, 3
# A question has this many times the say of another cue.
OF_A_QUESTION = 7
# A message this near to a corpus's centre may be talk of that world.
_ON_TOPIC = 0.2
_TYPICAL_TERMS = 20
# Two words nearer than this are kin. A message with more terms has kin in every text.
_AKIN, _MOST_KIN = 0.1, 24

# Stretches of the texts around one, from and to an offset.
_AROUND = {
    "before": (-1, -1),
    "after": (1, 1),
    "two_before": (-2, -2),
    "two_after": (2, 2),
    "shortly_before": (-6, -3),
    "shortly_after": (3, 6),
}
_OFFSETS = np.arange(-6, 7)
_STRETCHES = np.stack(
    [
        ((first <= _OFFSETS) & (last >= _OFFSETS)) / np.float32(last - first + 1)
        for first, last in _AROUND.values()
    ],
    1,
)


class Matching:
    """Arrays have a row for each cue. Of several cues, the last is the whole message."""

    def __init__(self, corpus: Corpus, message: str, among: Mask, embedder: Embedder | None) -> None:
        self.corpus, self.among, self.cues = corpus, among, cues(message)
        called = corpus.speakers_called(" ".join(self.cues))
        self._spoken = [[called.get(term, term) for term in corpus.analyser.terms(cue)] for cue in self.cues]
        if len(self.cues) > 1:
            self._spoken.append([term for terms in self._spoken for term in terms])
        # "What do you think?" asks nothing of a chat's past, though much of that sounds like it.
        everyday = corpus.analyser.everyday if corpus.is_a_chat else 0
        self.has_a_subject = [max(terms, default=0) >= everyday for terms in self._spoken]
        self.says_nothing = max(self._spoken[-1], default=0) < corpus.analyser.everyday
        self.questions = [wants_an_answer(cue) and self.has_a_subject[n] for n, cue in enumerate(self.cues)]
        if len(self.cues) > 1:
            # The whole asks if it is little more than a question.
            self.questions.append(len(self.cues) == 2 and any(self.questions))
        self.terms = np.unique(np.array(self._spoken[-1], np.intp))
        # Each term's rarity, where the cue has it.
        self._rarity = np.zeros((len(self._spoken), len(self.terms)), np.float32)
        for row, terms in zip(self._rarity, self._spoken, strict=True):
            row[np.searchsorted(self.terms, terms)] = 1
        self._rarity *= corpus.words.rarity(self.terms)
        self._weight = self._rarity.sum(1, keepdims=True)
        # A long cue shares some words with every text.
        self._damping = 1 / np.sqrt(np.maximum(self._weight, 1))
        known = corpus.words.holders(self.terms) > 0
        self._words = np.stack([self._words_of(row * known) for row in self._rarity]) * self._damping
        self.match = 2 * self._words
        self.nearness = self.kinship = None
        if embedder and corpus.vectors:
            self.nearness = corpus.vectors.nearness(message, embedder.message(message), corpus.size)
            self.meaning = self.nearness.by_slot
            self.kinship = embedder.kinship if len(self.terms) <= _MOST_KIN else None
            self.match += 5 * self.meaning
        self.match *= among

    def read(self, also: Collection[int] = ()) -> Passages:
        """The passages of the best texts, of those beside them, and of these others."""
        runs, slots = self.corpus.runs, np.unique(np.concatenate(self._best()))
        near, inside = runs.around(slots, np.array([-1, 1, 2]))
        slots = np.union1d(slots, near[inside & self.among[near]])
        return Passages(self.corpus, np.union1d(slots, np.fromiter(also, np.intp)))

    def columns(self, read: Passages) -> Columns:
        """Each has a value for each passage, for each cue, or for both."""
        slots, owners = read.slots, read.owners
        typical, spread = self._typical()
        by_text = {
            "text_words": self._words[:, slots],
            "stands_out": (self.match[:, slots] - typical) / spread,
        } | self._in_its_run(slots, typical)
        columns: Columns = {name: column[..., owners] for name, column in by_text.items()}
        columns |= self._by_words(read) | dict(zip(TRAITS, read.traits.T, strict=True))
        # An entry is as likely to be meant for its last line as for its first.
        columns["opens"] = columns["opens"] * ~read.stand_alone
        columns["says_what_is_asked"] = np.array(
            [
                columns["has_a_number"] * bool(ASKS_HOW_MUCH.search(cue))
                + columns["says_when"] * bool(ASKS_WHEN.search(cue))
                for cue in [*self.cues, ""][: len(self.match)]
            ]
        )
        match = 2 * np.asarray(columns["words"])
        if self.nearness and self.corpus.vectors:
            rows = self.corpus.vectors.rows(slots[owners], read.numbers)
            columns["meaning"] = meaning = self.nearness.by_row[:, rows]
            # A summary is embedded after the passages, and speaks for the first.
            summed = [n for n, cut in enumerate(read.cuts) if cut.text.summary.strip()]
            last = self.corpus.vectors.rows(slots[summed], np.bincount(owners)[summed])
            firsts = np.flatnonzero(read.numbers == 0)
            meaning[:, firsts[summed]] = np.maximum(meaning[:, firsts[summed]], self.nearness.by_row[:, last])
            columns["text_meaning"] = self.meaning[:, slots[owners]]
            sums = np.add.reduceat(meaning, firsts, axis=1)
            columns["mean_meaning"] = np.divide(sums, np.bincount(owners), dtype=np.float32)[:, owners]
            on_topic = np.minimum(self.nearness.on_topic, _ON_TOPIC)[:, None]
            # What is said in a chat is on the topic of that chat.
            columns["on_topic"] = _ON_TOPIC if self.corpus.is_a_chat else on_topic
            match += 5 * meaning
        above = np.maximum(match - typical, 0)
        return columns | {
            "passage_before": read.shifted(above, -1),
            "passage_after": read.shifted(above, 1),
            "passages_near": np.mean([read.shifted(above, offset) for offset in (-3, -2, 2, 3)], 0),
            "best": self.match.max(1, keepdims=True),
            "cue_weight": np.log1p(self._weight),
        }

    def share_a_rare_word(self, read: Passages) -> Mask:
        """By cue and passage."""
        holds = read.counts_of(self.terms) > 0
        # In a chat, the cue itself is one of the texts that have the word.
        texts = self.corpus.words.holders(self.terms) - self.corpus.is_a_chat
        is_rare = (np.maximum(holds.sum(1), texts) <= _FEW_HOLDERS) & (
            self.terms >= self.corpus.analyser.everyday
        )
        return np.asarray((self._rarity * is_rare) @ holds > 0)

    def shared_words(self, terms: Iterable[int], cue: int = -1, least: float = _TELLING) -> str:
        """The rare words that a cue has in common with a text's, as a reason. Empty if there are none."""
        rarity, spelt = self._rarity[cue], self._spelt
        shared = [(rarity[spelt[term][0]], spelt[term][1]) for term in spelt.keys() & set(terms)]
        words = [f"“{word}”" for rare, word in sorted(shared, reverse=True)[:3] if rare >= least]
        return f"shares {', '.join(words)}" if words else ""

    def reasons(self, cue: int, terms: Iterable[int]) -> list[str]:
        """Why a passage with these terms was found."""
        return [f"bears on “{self._quoted[cue]}”", *filter(None, [self.shared_words(terms, cue)])]

    def _best(self) -> list[Slots]:
        """Each cue has its share of the texts. Where none stand in runs, only the best few can matter."""
        if len(self.corpus.runs.order):
            shares = np.where(self.questions, OF_A_QUESTION, 1)
            counts = np.maximum(shares * _READ // shares.sum(), _FEWEST_READ).tolist()
            return list(map(best_first, self.match, counts))
        asking = (best_first(match, _READ_ALONE) for match in self.match[self.questions][:2])
        return [best_first(self.match.max(0), _READ_ALONE), *asking]

    @cached_property
    def _spelt(self) -> dict[int, tuple[int, str]]:
        """By each of the message's terms, its place among them and its word."""
        analyser = self.corpus.analyser
        words = {analyser.vocabulary.get(stem): word for word, stem in analyser.words(" ".join(self.cues))}
        return {term: (place, words[term]) for place, term in enumerate(self.terms.tolist()) if term in words}

    @cached_property
    def _quoted(self) -> list[str]:
        return [shorten(cue[:120], 60, placeholder="…") for cue in (*self.cues, " ".join(self.cues))]

    def _words_of(self, rarity: Scores) -> Scores:
        telling = np.argsort(-rarity)[: min(_MOST_TERMS, np.count_nonzero(rarity))]
        return self.corpus.words.scores(dict.fromkeys(self.terms[telling].tolist(), 1), self.corpus.size)

    def _typical(self) -> tuple[Scores, Scores]:
        """A text's match, and its spread. A small corpus can't show them, so it is part of a larger."""
        some = np.flatnonzero(self.among)
        sample = self.match[:, some[:: len(some) // 1000 + 1]] if len(some) else self.match
        own = np.float32(len(some) / (len(some) + 20))
        mean = own * np.minimum(sample, 1.2).mean(1, keepdims=True) + (1 - own) * 0.3
        spread = own * np.minimum(sample, 2).std(1, keepdims=True) + (1 - own) * 0.3
        return mean, np.maximum(spread, 0.1)

    def _in_its_run(self, slots: Slots, typical: Scores) -> dict[str, Scores]:
        near, inside = self.corpus.runs.around(slots, _OFFSETS)
        # By cue, text and offset.
        above = np.maximum(self.match[:, near] - typical[..., None], 0) * inside
        around = dict(zip(_AROUND, np.moveaxis(above @ _STRETCHES, -1, 0), strict=True))
        asked = np.zeros(len(slots), np.float32)
        follows = np.flatnonzero(around["before"].any(0))
        asked[follows] = [self.corpus.cut(slot).asks for slot in near[follows, _OFFSETS == -1].tolist()]
        return around | {
            "in_a_run": np.asarray(inside.any(1), np.float32),
            "answers": around["before"] * asked,
            "best_before": above[..., _OFFSETS < 0].max(-1),
        }

    def _by_words(self, read: Passages) -> Columns:
        counts = read.counts_of(self.terms)
        holds = np.minimum(counts, 1)
        gains = counts * 2.2 / (counts + 1.2 * (0.4 + 0.6 * read.lengths / _TYPICAL_TERMS))
        nearby = np.maximum(holds, np.maximum(*(read.shifted(holds, each, across=True) for each in (-1, 1))))
        spoken = list(map(set, self._spoken))
        labels = {label: n for n, label in enumerate({_label(cut) for cut in read.cuts})}
        of_texts = [labels[_label(cut)] for cut in read.cuts]
        speaks, dates = (
            np.array(
                [[len(terms.intersection(each[part])) for each in labels] for terms in spoken], np.float32
            )[:, of_texts]
            for part in (0, 1)
        )
        kindred = {"kindred_words": self._kindred(read, holds, self.kinship)} if self.kinship else {}
        return {
            **kindred,
            "words": self._rarity @ gains * self._damping,
            "covered_nearby": self._rarity @ nearby / (self._weight + 0.1),
            "rarest": np.cbrt(self._rarity**3 @ holds),
            "phrases": np.log1p([read.count_pairs(list(pairwise(terms))) for terms in self._spoken]),
            # To name one speaker counts against the other, and is no sign in itself that the past is meant.
            "its_speaker": (speaks - speaks.max(1, keepdims=True))[:, read.owners],
            "date": dates[:, read.owners],
        }

    def _kindred(self, read: Passages, holds: Scores, kinship: Kinship) -> Scores:
        """How much of a cue each passage says, in the same words or their kin. Prose has too many to try."""
        kindred, alone = np.zeros((len(self.match), len(read)), np.float32), np.flatnonzero(read.stand_alone)
        if len(alone) and self._spelt:
            places, words = map(list, zip(*self._spelt.values(), strict=True))
            near = np.maximum(
                kinship.between(words, list(map(read.text, alone.tolist()))), holds[places][:, alone]
            )
            weights = np.sign(self._rarity[:, places]) * np.fromiter(map(kinship.weight, words), np.float32)
            weights /= np.sqrt(np.maximum(weights.sum(1, keepdims=True), 1))
            kindred[:, alone] = np.einsum("cw,wp->cp", weights, np.maximum(near - _AKIN, 0))
        return kindred


def _label(cut: Cut) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Its speaker and its date, which most texts share with many others."""
    return tuple(cut.speaker[:1]), tuple(cut.date)
