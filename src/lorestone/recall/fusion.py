"""Signals to one relevance: the chance that the next reply needs an entry, or a passage.

Each of the two ways to matter is a choice among the rivals and "none of them", by a weighted sum of signals.
`benchmarks/fit_weights.py` fits the weights.
"""

import json
import math
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from lorestone.core.entry import Entry
from lorestone.index.arrays import SMALL_BOOK, Mask, Scores, Slots, best_first
from lorestone.index.corpus import Passages
from lorestone.index.index import Memo
from lorestone.recall.matching import OF_A_QUESTION, Columns, Matching
from lorestone.recall.signals import Signals

# A story may turn to something that has no entry. That weighs as much as fifty unrelated entries.
_ELSEWHERE = 300
# A scene can need several texts, so the others are spared this much of the best one as a rival.
_SPARED = 0.7
_LONE_LINK, _JUST_SAID = 0.06, 0.25
# A line such as "Sorry." turns the story nowhere, so only what is well in the scene stays.
_WHEN_NOTHING_IS_SAID = 0.5
# In a busy story only the best few entries that the latest message may mean keep their chance, if it is fair.
# They go ahead of old mentions, if they are likely.
_FAIR, _LIKELY = 0.04, (0.1, 0.15, 0.3, 0.3, 0.3)
# In a story that has nothing to do with the lore, a likeness is this much more often an accident.
_BY_ACCIDENT = 60
# And in a question that names nothing, this much less often: it asks for what the player can't name.
_WHEN_ASKED = 0.45
# What an earlier message meant stays for a few more, and fades with each, down to a least chance.
_LINGERING, _FADING = 4, 0.6
_MOST_LASTING = 500
_LEAST_WHEN_QUIET, _LEAST_WHEN_BUSY = 0.02, 0.3
_FAINTEST, _MEANS_SOMETHING = 0.001, 0.4
# The least chance of a passage of prose that a cue plainly touches, and the cosines from which it may.
_PLAIN, _RELATED, _CLOSE = 0.06, 0.2, 0.4


# By the way to matter, with meaning and by words alone. A passage's signal has a second weight, which is
# added where its entry stands alone: a lorebook's entry is meant in other ways than a line of a story is.
WEIGHTS: dict[str, dict[str, list[float]]] = json.loads((files(__package__) / "weights.json").read_bytes())


class Meant(NamedTuple):
    """What one message means, of the passages that were read."""

    read: Passages
    # By passage: its chance, and the cue that speaks for it most.
    chances: Scores
    cues: Slots
    # By text.
    of_texts: Scores

    def by_slot(self, size: int) -> Scores:
        chances = np.zeros(size, np.float32)
        chances[self.read.slots] = self.of_texts
        return chances

    def likely(self) -> dict[tuple[int, int], float]:
        """By slot and number."""
        kept = np.flatnonzero(self.chances > _FAINTEST)
        places = zip(
            self.read.slots[self.read.owners[kept]].tolist(), self.read.numbers[kept].tolist(), strict=True
        )
        return dict(zip(places, self.chances[kept].tolist(), strict=True))


def meant(
    matching: Matching,
    named: Collection[int] = (),
    doubt: float = 1,
    also: Collection[int] = (),
    bar: float = 0,
) -> Meant:
    """What a message names would drown whatever else it means, so that is no rival of the rest.

    `doubt` divides the odds of the entries that stand alone, or of a chat's messages. The texts `also` are
    read, though few others would be. A passage that is plainly touched clears the `bar`.
    """
    read = matching.read([*named, *also])
    if not len(read):
        return Meant(read, nothing := np.zeros(0, np.float32), read.slots, nothing)
    alone, columns = read.stand_alone, matching.columns(read)
    odds = _odds(matching, read, columns) / np.where(alone | matching.corpus.is_a_chat, np.float32(doubt), 1)
    firsts, is_rival = np.flatnonzero(read.numbers == 0), ~np.isin(read.slots, list(named))
    of_texts = np.add.reduceat(odds, firsts, axis=1)
    of_rivals = of_texts * is_rival
    total = of_rivals.sum(1, keepdims=True) + weight_of_none(int(np.count_nonzero(matching.among)))
    rivals = total - _SPARED * of_rivals.max(1, keepdims=True) + np.where(is_rival, _SPARED, 1) * of_texts
    says = _says(matching.questions, (of_rivals / total).sum(1))[:, alone[firsts].astype(int)]
    chances = odds * (says / rivals)[:, read.owners]
    if matching.corpus.is_a_chat:
        # Where a cue most likely means nothing, the chances of the passages are noise.
        chances *= np.minimum(of_rivals.sum(1, keepdims=True) / total / _MEANS_SOMETHING, 1) ** 2
    plain = max(_PLAIN / max(doubt, 1), 1.1 * bar)
    least = _are_plain(matching, read, columns) * ~alone * says[:, read.owners] * plain
    chances = np.maximum(chances, least, dtype=np.float32)
    of_texts = np.maximum(of_texts * says / rivals, np.maximum.reduceat(least, firsts, axis=1)) * is_rival
    return Meant(read, chances.max(0), chances.argmax(0), np.minimum(of_texts.max(0), 1, dtype=np.float32))


def chances_within(matching: Matching, slot: int) -> dict[int, float]:
    """By number, those of one text's passages, given that the message means that text."""
    read = Passages(matching.corpus, np.array([slot]))
    odds = _odds(matching, read, matching.columns(read)).max(0)
    return dict(enumerate((odds / odds.sum()).tolist()))


def _odds(matching: Matching, read: Passages, columns: Columns) -> Scores:
    way = (
        "meant" if matching.kinship else "meant, with no kinship" if matching.nearness else "meant, by words"
    )
    weights, alone = WEIGHTS[way], read.stand_alone
    scores = np.zeros((len(matching.match), len(read)), np.float32)
    for name, column in (columns | {"bias": 1}).items():
        shared, extra = weights[name]
        scores += column * (np.float32(shared) + np.float32(extra) * alone)
    return np.exp(np.minimum(scores, 60))


def _are_plain(matching: Matching, read: Passages, columns: Columns) -> Mask:
    """By cue, the passages that it plainly touches: by a word that few others have, or as the closest.

    The weights were fitted on questions, which share more with their answers than a passing thought does.
    """
    plain, has_a_subject = matching.share_a_rare_word(read), np.array(matching.has_a_subject)[:, None]
    if not isinstance(meaning := columns.get("meaning"), np.ndarray):
        return plain
    is_closest = meaning >= np.maximum(meaning.max(1, keepdims=True), _CLOSE)
    return np.asarray((plain & (meaning > _RELATED)) | (is_closest & has_a_subject))


def weight_of_none(texts: int) -> float:
    """Among more texts, more fit by accident."""
    return math.sqrt(max(texts, 4) / 100)


def _says(questions: list[bool], found: Scores) -> Scores:
    """How much each cue counts: for prose, and for an entry that stands alone.

    A long message asks for no more than a short one, so the cues that find something share its say.
    """
    says = np.ones((len(questions), 2), np.float32)
    if any(questions):
        says[:, 0] = np.where(questions, 1, 1 / OF_A_QUESTION)
    return np.asarray(says / np.maximum(found[:-1] @ says[:-1], 1), np.float32)


class Fused(NamedTuple):
    by_slot: Scores
    # By slot and number, the chances of the passages that the latest messages mean.
    passages: dict[tuple[int, int], float]


class _Likely(NamedTuple):
    entries: dict[int, float]
    passages: dict[tuple[int, int], float]


class _Lasting(Memo[str, _Likely]):
    def update(self, changed: Mapping[int, Entry | None]) -> None:
        """A message that meant a changed entry is matched again, since that may now say something else."""
        self._known = {
            text: _Likely(entries, {place: passages[place] for place in passages if place[0] not in changed})
            for text, (entries, passages) in list(self._known.items())[-_MOST_LASTING:]
            if changed.keys().isdisjoint(entries)
        }


def fuse(signals: Signals) -> Fused:
    latest = _meant_by(0, signals)
    columns = signals.about()
    about = _chances_about(columns, signals)
    # What was mentioned needs no other sign that the story is in this world.
    about *= np.maximum(signals.in_the_world, np.square(signals.history.freshest) * (1 - signals.elsewhere))
    # The weights come from entries that link to a dozen others. A lone link says more.
    np.maximum(about, _LONE_LINK * np.square(columns["linked_from"]) * (1 - signals.elsewhere), out=about)
    for found in signals.mentioned[:2]:
        inflected = [slot for slot, each in found.by_slot.items() if each.form == "inflection"]
        about[inflected] = np.maximum(about[inflected], _JUST_SAID * (1 - signals.elsewhere) ** 4)
    about *= signals.usable * np.float32(_WHEN_NOTHING_IS_SAID if signals.matching(0).says_nothing else 1)
    busy = min(float(signals.history.freshest.sum()) / 2 + (len(signals.texts) - 1) / 20, 1)
    chances, passages = _against_old_mentions(latest.by_slot(signals.size), busy, signals), latest.likely()
    least = _LEAST_WHEN_QUIET + busy**2 * (_LEAST_WHEN_BUSY - _LEAST_WHEN_QUIET)
    for age, earlier in enumerate(_lingering(latest, signals), 1):
        in_passing = {slot for slot, each in signals.mentioned[age].by_slot.items() if each.everyday}
        for slot, chance in earlier.entries.items():
            if (faded := chance * _FADING**age) > least and slot not in in_passing:
                chances[slot] = max(chances[slot], faded)
        passages |= {
            place: max(chance * _FADING ** (2 * age), passages.get(place, 0))
            for place, chance in earlier.passages.items()
        }
    relevance = (about + chances - about * chances) * signals.usable
    # In a small book, any entry has a fair chance. One that nothing ties to the story must beat a blind pick.
    tied = np.asarray(columns["mentioned"] + columns["linked_from"] + columns["links_to"]) > 0
    blind = min(0.3 / max(int(np.count_nonzero(signals.usable)), 1), 0.03)
    return Fused(np.asarray(relevance * (tied | (relevance >= blind))), passages)


def _meant_by(age: int, signals: Signals) -> Meant:
    matching, named = signals.matching(age), signals.named_in(age)
    doubt = _BY_ACCIDENT**signals.elsewhere
    return meant(matching, named, doubt * _WHEN_ASKED if any(matching.questions) and not named else doubt)


def _lingering(latest: Meant, signals: Signals) -> list[_Likely]:
    """What the messages before the latest meant. It is kept until anything that went into it changes.

    In a large book, an edit or a few new entries hardly move the others' chances, so it outlasts those.
    """
    context, vectors = signals.context, signals.context.lore.vectors
    is_large = signals.size > SMALL_BOOK
    memo = context.index.part(
        (_Likely, is_large), lambda: (_Lasting if is_large else Memo[str, _Likely])(4096)
    )
    rivals = (
        round(20 * math.log(signals.size)) if is_large else (len(vectors or ()), signals.usable.tobytes())
    )
    known = memo.under(vectors and vectors.model, context.settings.keywords, rivals)
    known[signals.texts[0]] = _likely(latest)
    for age, text in enumerate(signals.texts[1 : _LINGERING + 1], 1):
        if text not in known:
            known[text] = _likely(_meant_by(age, signals))
    return [known[text] for text in signals.texts[1 : _LINGERING + 1]]


def _likely(found: Meant) -> _Likely:
    kept = found.of_texts > _LEAST_WHEN_QUIET
    entries = dict(zip(found.read.slots[kept].tolist(), found.of_texts[kept].tolist(), strict=True))
    return _Likely(
        entries, {place: chance for place, chance in found.likely().items() if chance > 10 * _FAINTEST}
    )


def _against_old_mentions(chances: Scores, busy: float, signals: Signals) -> Scores:
    """A busy story has old mentions to fill the limit with. An allusion must pass them, a likeness not."""
    weighed = chances * (1 - 0.9 * busy)
    # Nobody mentions a line of a diary, so its likeness is all that it has.
    lines, best = signals.context.lore.runs.order, best_first(chances, len(_LIKELY))
    # Each further cue is another try at a likeness.
    fair = best[chances[best] > _FAIR * (len(signals.matching(0).cues) - 1)]
    likely = best[chances[best] > _LIKELY[: len(best)]]
    weighed[lines], weighed[fair] = chances[lines], chances[fair]
    weighed[likely] = (1 - busy) * chances[likely] + busy * np.sqrt(chances[likely])
    return weighed


def _chances_about(columns: Columns, signals: Signals) -> Scores:
    weights = WEIGHTS["about" if signals.by_meaning else "about, by words"]
    scores = np.zeros(signals.size, np.float32)
    for name, column in columns.items():
        scores += np.float32(weights[name][0]) * column
    odds = np.exp(np.minimum(scores, 60)) * signals.usable
    total = float(odds.sum()) + _ELSEWHERE
    return np.asarray(odds / (np.float32(total - _SPARED * float(odds.max())) + np.float32(_SPARED) * odds))
