"""A long stretch of story in a few of its own sentences, for where no model has recapped it."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from lorestone.core.text import sentences
from lorestone.core.tokens import estimate_tokens, opening
from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.passages import asks
from lorestone.index.words import Analyser

# Of each sentence that is given; and the most messages, and characters of each, that are read to choose it.
_TOKENS_EACH, _MOST_READ, _LONGEST_READ = 40, 24, 1500
_TYPICAL_TERMS = 8


def digest(messages: Sequence[tuple[str, str]], tokens: int) -> str:
    """Each is a speaker and their words. Of each part comes the sentence that is most its own."""
    count = min(max(tokens // _TOKENS_EACH, 1), len(messages))
    bounds = [len(messages) * number // count for number in range(count + 1)] if count else []
    parts = [messages[start : end : (end - start - 1) // _MOST_READ + 1] for start, end in pairwise(bounds)]
    analyser = Analyser(latin_language(fold(part[0][1][:_LONGEST_READ]) for part in parts))

    def said_in(part: Sequence[tuple[str, str]]) -> dict[str, set[int]]:
        return {
            f"{speaker}: {each}" if speaker else each: {
                n for n in analyser.terms(each) if n >= analyser.everyday
            }
            for speaker, text in part
            for each in (
                " ".join(sentence.replace("*", "").split()) for sentence in sentences(text[:_LONGEST_READ])
            )
        }

    said = list(map(said_in, parts))
    uses = [Counter(term for terms in each.values() for term in terms) for each in said]
    spread = Counter(term for each in uses for term in each)
    chosen = []
    for number, (some, used) in enumerate(zip(said, uses, strict=True)):
        room = tokens // (count - number)
        worth = {
            line: sum(math.log1p(used[term]) * math.log((count + 0.5) / spread[term]) for term in terms)
            / math.sqrt(max(len(terms), _TYPICAL_TERMS))
            / (1 + 3 * asks(line) + 3 * (estimate_tokens(line) > room))
            for line, terms in some.items()
        }
        chosen.append(opening(max(worth, key=worth.__getitem__, default=""), room))
        tokens -= estimate_tokens(chosen[-1]) + 1
    return "\n".join(filter(None, chosen))
