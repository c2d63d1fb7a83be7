"""Whether a stretch of story bears out what a model says of it. It goes by words, and asks no model."""

import re
from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

from lorestone.authoring.quotes import has_name, verbatim
from lorestone.authoring.story_lines import StoryLine
from lorestone.chronicle.reading import LONGEST_FACT
from lorestone.core.text import sentences
from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.passages import asks
from lorestone.index.words import Analyser
from lorestone.memory.digest import digest

# The shares of their telling words that must be the story's: a fact's, a misquotation's, and a recap's.
_OF_A_FACT, _OF_A_QUOTE, _OF_A_RECAP = 0.8, 0.7, 0.4
_LONGEST_QUOTE = 320
# A part with fewer words that no other has says nothing new.
_FEWEST_OF_ITS_OWN = 8
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,;] )[^\W\da-zа-яё][\w-]+|\d[\d,.]*")
_UNFINISHED = re.compile(r"[\w,;:，、–-]\Z")
_OPENS_WITH_A_PRONOUN = re.compile(r"(?i)\W*(?:s?he|it|they|his|her|their|this|that|он[аои]?)\b")
_DENIAL = re.compile(
    r"(?i)\b(?:no|not|never|nor|none|nobody|nothing|cannot|without|nicht|kein\w*|nie|ne|pas|jamais|nunca"
    r"|non|não|niet|geen|не|нет|никогда)\b|n['’]t\b|[不没未]|ない|ません"
)
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|unless|whether|maybe|perhaps|might|wish(?:e[sd])?|dream\w*|pretend\w*|suppos\w+|imagin\w+"
    r"|rumou?r\w*|fear\w*|thought|believ\w+|lie[sd]|если|возможно)\b"
)
# A story is often played in the present tense, and noted in the past.
_IRREGULAR = """bear:bore:born become:became begin:began:begun bind:bound bite:bit:bitten bleed:bled
    blow:blew:blown break:broke:broken bring:brought build:built burn:burnt buy:bought catch:caught
    choose:chose:chosen come:came die:died:dies:dead dig:dug draw:drew:drawn drink:drank:drunk
    drive:drove:driven eat:ate:eaten fall:fell:fallen feed:fed fight:fought find:found flee:fled
    fly:flew:flown forget:forgot:forgotten forgive:forgave:forgiven freeze:froze:frozen give:gave:given
    grow:grew:grown hang:hung hide:hid:hidden hold:held keep:kept know:knew:known lead:led leave:left
    lend:lent lose:lost make:made meet:met pay:paid ride:rode:ridden rise:risen run:ran seek:sought
    sell:sold send:sent shoot:shot sing:sang:sung sink:sank:sunk sit:sat slay:slew:slain sleep:slept
    speak:spoke:spoken spend:spent steal:stole:stolen strike:struck swear:swore:sworn take:took:taken
    teach:taught tear:tore:torn throw:threw:thrown wake:woke:woken wear:wore:worn win:won
    write:wrote:written"""
_PRESENT = {past: forms.partition(":")[0] for forms in _IRREGULAR.split() for past in forms.split(":")[1:]}
_PAST = re.compile(rf"\b(?:{'|'.join(_PRESENT)})\b")


class Source(NamedTuple):
    """Whole sentences of one message."""

    line: StoryLine
    quote: str


class Stretch:
    def __init__(self, lines: Sequence[StoryLine]) -> None:
        self.lines = lines
        self._analyser = Analyser(latin_language(fold(line.text[:1000]) for line in lines))
        self._said = [self.terms(str(line)) for line in lines]
        self._all = set[int]().union(*self._said)

    def terms(self, text: str) -> set[int]:
        return set(self._analyser.terms(_PAST.sub(lambda past: _PRESENT[past[0]], text)))

    def has(self, text: str) -> bool:
        """Whether every word of it is somewhere in the stretch."""
        return bool(terms := self.terms(text)) and terms <= self._all

    def matter_of(self, text: str) -> set[int]:
        """Its telling words, less the names of those who speak."""
        return self._telling(self.terms(text) - self._speakers())

    def share_of(self, text: str) -> float:
        return self._share(self.terms(text), self._all)

    def source_of(self, quote: str) -> Source | None:
        """The latest place that has these words, or nearly. A question establishes nothing."""
        exact = (Source(line, said) for line in reversed(self.lines) if (said := verbatim(quote, line.text)))
        found = next(exact, None) or self._nearest(self.terms(quote))
        if found is None or asks(found.quote) or len(found.quote) > _LONGEST_QUOTE:
            return None
        return found._replace(quote=" ".join(_with_antecedent(found).split()))

    def subject(self, name: str, source: Source) -> str:
        """The name, or as much of it as the story has, if that message is about it, or spoken by or to it."""
        parts = [name, *(word for word in name.split() if word[0].isupper() and len(name.split()) < 4)]
        said = (each for each in parts if any(has_name(fold(str(line)), each) for line in self.lines))
        found = next(said, name if len(name.split()) == 1 and self.has(name) else "")
        return "" if self._telling(self.terms(found)).isdisjoint(self._around(source)) else found

    def bears_out(self, fact: str, about: str, source: Source) -> bool:
        """The fact says little but the quote's words, and doesn't turn them round."""
        said, cast = self.terms(source.quote), self.terms(about) | self._speakers()
        claimed = self.terms(fact) - cast
        return (
            self._particulars(fact) <= said | cast | self._around(source)
            and self._share(claimed - self._particulars(fact), said) >= _OF_A_FACT
            and bool(_DENIAL.search(fact)) == bool(_DENIAL.search(source.quote))
            and bool(_SUPPOSING.search(fact)) >= bool(_SUPPOSING.search(source.quote))
            and not self._swaps_names(fact, source.quote, cast)
            # A server that keeps to the schema stops at its limit, and the rest may have changed the sense.
            and not (len(f"{fact} ") >= LONGEST_FACT and _UNFINISHED.search(fact))
        )

    def supported_part(self, recap: str) -> str:
        """Without repeats, or sentences that have a name, a number or most of their words from elsewhere."""
        told = [" ".join(each.split()) for each in sentences(recap)]
        told = told[:-1] if len(told) > 1 and _UNFINISHED.search(told[-1]) else told
        made_up = self._particulars(recap) - self._all
        return " ".join(
            each
            for each in dict.fromkeys(told)
            if made_up.isdisjoint(self.terms(each)) and self.share_of(each) >= _OF_A_RECAP
        )

    def completed(self, recap: str, tokens: int) -> str:
        """A weak model tells only the start or the end. Each third that it passes over is quoted."""
        bounds = [len(self.lines) * number // 3 for number in range(4)]
        thirds = [set[int]().union(*self._said[start:end]) for start, end in pairwise(bounds)]
        told, parts = self.terms(recap), ["", recap, ""]
        for number, (start, end) in enumerate(pairwise(bounds)):
            own = self._telling(thirds[number] - thirds[number - 1] - thirds[number - 2])
            if len(own) >= _FEWEST_OF_ITS_OWN and told.isdisjoint(own):
                quoted = digest([(each.speaker, each.text) for each in self.lines[start:end]], tokens // 3)
                parts[2 if number else 0] += f"\n{quoted}"
        return "\n".join(filter(None, map(str.strip, parts)))

    def _nearest(self, wanted: set[int]) -> Source | None:
        every = (Source(line, each) for line in reversed(self.lines) for each in sentences(line.text))
        best = max(every, key=lambda each: len(wanted & self.terms(each.quote)))
        shared = wanted & self.terms(best.quote)
        return best if len(shared) >= max(_OF_A_QUOTE * len(wanted), 3) else None

    def _around(self, source: Source) -> set[int]:
        at = self.lines.index(source.line)
        return set[int]().union(*self._said[max(at - 1, 0) : at + 1])

    def _speakers(self) -> set[int]:
        return self.terms(" ".join({line.speaker for line in self.lines}))

    def _particulars(self, text: str) -> set[int]:
        found = _NAME_OR_NUMBER.findall(text)
        # German gives every noun a capital.
        is_german = self._analyser.language == "german"
        return self.terms(" ".join(each for each in found if each[0].isdigit() or not is_german))

    def _telling(self, terms: set[int]) -> set[int]:
        return {term for term in terms if term >= self._analyser.everyday} or terms

    def _share(self, terms: set[int], among: set[int]) -> float:
        telling = self._telling(terms)
        return len(telling & among) / max(len(telling), 1)

    def _swaps_names(self, fact: str, quote: str, cast: set[int]) -> bool:
        """Whether two people stand in the other order, so that who did it to whom may have changed."""
        ours, theirs = self._analyser.terms(fact), self._analyser.terms(quote)
        names = (cast | self._particulars(fact)) & set(ours) & set(theirs)
        return any(
            ours.index(first) < ours.index(second) and theirs.index(first) > theirs.index(second)
            for first, second in permutations(names, 2)
        )


def _with_antecedent(source: Source) -> str:
    """“She died in spring” needs the sentences before it, to say who did."""
    quote = source.quote.strip()
    for sentence in sentences(source.line.text.partition(quote)[0])[::-1][:2]:
        if not _OPENS_WITH_A_PRONOUN.match(quote) or len(sentence + quote) > _LONGEST_QUOTE:
            break
        quote = sentence + quote
    return quote
