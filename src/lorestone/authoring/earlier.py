"""The paragraphs of earlier chapters that a passage could contradict: those that speak of the same things."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lorestone.authoring.chapters import Chapter
from lorestone.core.chapter_order import Moment
from lorestone.core.text import sentences
from lorestone.core.tokens import estimate_tokens
from lorestone.index.arrays import Scores
from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.names import capitalised
from lorestone.index.words import Analyser, WordIndex


class Paragraph(NamedTuple):
    # Such as "Chapter 2, paragraph 4".
    place: str
    text: str
    moment: Moment


class EarlierChapters:
    def __init__(self, placed: Sequence[tuple[Chapter, Moment]]) -> None:
        self._paragraphs = [
            Paragraph(f"{chapter.name}, paragraph {chapter.paragraph(line)}", line.text, moment)
            for chapter, moment in sorted(placed, key=lambda each: each[1])
            for line in chapter.lines
        ]
        texts = [each.text for each in self._paragraphs]
        self._analyser = Analyser(latin_language(map(fold, texts[:40])))
        self._words = WordIndex[str](self._analyser, str)
        if texts:
            self._words.update(dict(enumerate(texts)))

    def bearing_on(self, text: str, before: Moment, tokens: int) -> list[Paragraph]:
        """As many as fit, in the story's order. Each is ranked by the one sentence that it is most like."""
        earlier = sum(each.moment < before for each in self._paragraphs)
        if not earlier:
            return []
        likeness = np.zeros(earlier, np.float32)
        for sentence in sentences(text):
            # A name is in many paragraphs, and is still what says that two are about the same person.
            names = [each for each in capitalised(sentence) if each not in self._analyser.common]
            alike, named = (self._scores(words)[:earlier] for words in (sentence, " ".join(names)))
            likeness = np.maximum(likeness, alike * (1 + (named > 0)))
        kept = []
        for number in np.argsort(-likeness, kind="stable").tolist():
            if (size := estimate_tokens(" ".join(self._paragraphs[number][:2])) + 4) <= tokens:
                kept.append(number)
                tokens -= size
        return [self._paragraphs[number] for number in sorted(kept)]

    def _scores(self, words: str) -> Scores:
        return self._words.scores(dict.fromkeys(self._analyser.terms(words), 1), len(self._paragraphs))
