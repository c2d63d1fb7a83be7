"""The passages of the past that are worth sending, and how they are written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lorestone.core.text import wrapped
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Passage
from lorestone.index.corpus import Corpus
from lorestone.index.languages import LOOKS_BACK
from lorestone.index.passages import asks
from lorestone.recall import fusion
from lorestone.recall.context import Context
from lorestone.recall.excerpts import joined
from lorestone.recall.matching import Matching
from lorestone.recall.signals import story

# A passage is worth sending at this chance for each 50 tokens: if a question means it, if another sentence
# does, and if that one stands beside a question.
_WORTH_ASKED, _WORTH, _WORTH_BESIDE = 0.001, 0.01, 0.02
# Among fewer messages than this, a passage must be likelier than a blind pick, up to this chance.
_YOUNG, _LEAST_WHEN_YOUNG = 90, 0.1
# Both are this much less for a message that points back at something.
_WHEN_LOOKING_BACK = 0.15
# A question is less often an accident.
_DOUBT_OF_A_QUESTION = 0.2
# The least chance of a passage that the last reply means, and the least rarity of a word that they share.
_OF_THE_REPLY, _RARE = 0.3, 0.8
# Its speaker, how long ago it was said, and a mark for a gap. And the wrapper of them all.
_TOKENS_AROUND, TOKENS_AROUND_THE_PAST = 12, 24
# In characters. A shorter passage needs the question that it answers, and a shorter still may stand anywhere.
_CURT, _SCRAP = 80, 20


class Memory(NamedTuple):
    """A passage of the past that is worth sending."""

    slot: int
    number: int
    text: str
    chance: float
    tokens: int
    matching: Matching
    cue: int
    # Where it can't be understood alone, the number of the question in the message before.
    question: int | None

    @property
    def terms(self) -> list[int]:
        return self.matching.corpus.cut(self.slot).terms_of(self.number)


def worth_recalling(context: Context) -> list[Memory]:
    """The best for their size first."""
    corpus, past, latest = context.past, context.scene.past, story(context.scene.messages, 2)
    if corpus is None or not latest:
        return []
    among = np.arange(corpus.size) < past.gone
    among[list(past.withheld)] = False
    matching = Matching(corpus, latest[0], among, context.embedder)
    # In a young chat any message has a fair chance, so a passage must beat a blind pick.
    caution = _WHEN_LOOKING_BACK if any(map(LOOKS_BACK.search, matching.cues)) else 1
    least = min(max(caution * _YOUNG / past.gone, 0.5) / past.gone, caution * _LEAST_WHEN_YOUNG)
    found = list(_meant(matching, least))
    if latest[1:] and _leans_on(latest[1], matching):
        of_the_reply = _meant(Matching(corpus, latest[1], among, context.embedder), _OF_THE_REPLY)
        found += (each for each in of_the_reply if each.matching.shared_words(each.terms, each.cue, _RARE))
    sent = [context.scene.prompt, *(line.content.strip() for line in past.lines[past.gone :])]
    prompt = "\n".join(sent) if found else ""
    # Of the same words said twice, the likelier is enough.
    fresh = {
        each.text: each
        for each in sorted(found, key=lambda each: each.chance)
        if each.text not in (prompt if len(each.text) > _SCRAP else sent)
    }
    return sorted(fresh.values(), key=lambda each: -each.chance / each.tokens)


def _leans_on(reply: str, latest: Matching) -> bool:
    """A short message takes its subject from the reply, if it answers that or has a word of its own."""
    return len(latest.cues) <= 2 and (latest.has_a_subject[-1] or asks(reply))


def _meant(matching: Matching, least: float) -> Iterator[Memory]:
    doubt, worth_unasked = (_DOUBT_OF_A_QUESTION, _WORTH_BESIDE) if any(matching.questions) else (1, _WORTH)
    read, chances, cues, _ = fusion.meant(matching, doubt=doubt, bar=min(least, _LEAST_WHEN_YOUNG))
    worth = np.where(matching.questions, _WORTH_ASKED, worth_unasked)[cues] / 50
    for at in np.flatnonzero(chances >= np.maximum(least, worth * _TOKENS_AROUND)).tolist():
        slot, number = int(read.slots[read.owners[at]]), int(read.numbers[at])
        text = read.text(at)
        tokens, question = estimate_tokens(text) + _TOKENS_AROUND, None
        if not text or chances[at] < worth[at] * tokens:
            continue
        is_curt = number == 0 and len(text) < _CURT and slot and matching.among[slot - 1]
        if is_curt and (before := matching.corpus.cut(slot - 1)).asks:
            question = len(before.spans) - 1
            tokens += estimate_tokens(before.passage(question)) + _TOKENS_AROUND
        yield Memory(slot, number, text, float(chances[at]), tokens, matching, int(cues[at]), question)


def fit(memories: Iterable[Memory], room: float) -> list[Memory]:
    kept = []
    room -= TOKENS_AROUND_THE_PAST
    for memory in memories:
        if memory.tokens <= room:
            kept.append(memory)
            room -= memory.tokens
    return kept


def as_passages(memories: Sequence[Memory], corpus: Corpus) -> list[Passage]:
    """One for each message, in the story's order."""
    by_slot: dict[int, dict[int, Memory | None]] = {}
    for memory in memories:
        by_slot.setdefault(memory.slot, {})[memory.number] = memory
        if memory.question is not None:
            by_slot.setdefault(memory.slot - 1, {}).setdefault(memory.question, None)
    passages = []
    for slot, chosen in sorted(by_slot.items()):
        cut = corpus.cut(slot)
        best = max(filter(None, chosen.values()), key=lambda memory: memory.chance, default=None)
        passages.append(
            Passage(
                text=joined(cut, chosen),
                speaker=cut.text.speaker,
                position=slot,
                ago=corpus.size - 1 - slot,
                relevance=min(best.chance, 1) if best else 0,
                reasons=best.matching.reasons(best.cue, best.terms)
                if best
                else ["the question before an answer"],
            )
        )
    return passages


def written_out(passages: Sequence[Passage]) -> str:
    lines, following = list[str](), -1
    for each in passages:
        lines += [f"({each.ago} {'ago' if lines else 'messages ago'})"] * (each.position != following)
        lines.append(f"{each.speaker}: {each.text}")
        following = each.position + 1
    return wrapped("earlier_in_this_chat", "\n".join(lines))
