"""The names and nouns of a book, of which labels are made."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from string import capwords

from lorestone.index.keys import fold
from lorestone.index.languages import COMMON_WORDS, EVERYDAY_ENGLISH, latin_language, mostly_english
from lorestone.index.words import Analyser
from lorestone.tree.plan import Leaf, capitalised

_MARKUP = re.compile(r"\{\{.*?\}\}|</?\w[^<>]{0,40}>|https?://\S+|\b[^\W\d][\w ]{0,24}(?=\**[:=]|\(\")")
_MARKUP_SIGN = re.compile(r'[{<:="]')
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_TOKEN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|[^\w\s]|\n")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_BEFORE_A_NOUN = frozenset(["the", "a", "an", "of", "his", "their", "its", "other", "many", "all"])
_VAGUE = """ability amount area example fact form group kind level lot member name number order others party
    person piece point process rest result self series state top type user variety version world entry"""
_DULL = frozenset(f"{EVERYDAY_ENGLISH} {_VAGUE}".split())
_LONGEST = 28
_ARTICLE = re.compile("^the ", re.IGNORECASE)


class Topics:
    """What each entry is about. A topic is a folded word or phrase, with no plural."""

    def __init__(self, leaves: Sequence[Leaf]) -> None:
        sample = leaves[:: len(leaves) // 1500 + 1]
        folded = [fold(leaf.text) for leaf in sample[:200]]
        language, self.english = latin_language(folded), mostly_english(folded)
        self._common = COMMON_WORDS[language] | COMMON_WORDS["english"] | COMMON_WORDS["russian"]
        self._stem = Analyser(language).stem
        self._names, self._nouns = self._learn(sample, language)
        self._spellings: dict[str, Counter[str]] = {}
        self._topics: dict[str, str] = {}
        self._titles = {self._topic(leaf.title) for leaf in leaves if len(leaf.title) <= _LONGEST}
        self._of = {leaf.id: tuple(dict.fromkeys(map(self._noted, self._phrases(leaf)))) for leaf in leaves}
        self.in_book = Counter(topic for topics in self._of.values() for topic in topics)

    def __len__(self) -> int:
        return len(self._of)

    def __contains__(self, leaf: Leaf) -> bool:
        return leaf.id in self._of

    def of(self, leaf: Leaf) -> tuple[str, ...]:
        return self._of.get(leaf.id, ())

    def spelling(self, topic: str) -> str:
        written = max(self._spellings[topic].items(), key=lambda each: (not each[0].isupper(), each[1]))[0]
        # A long word in capitals is a heading, and a short one an acronym.
        return capwords(written) if written.isupper() and len(written) > 4 else capitalised(written)

    def subjects(self, leaf: Leaf) -> set[str]:
        """The topics that its title and its keys name."""
        return {self._topic(_ARTICLE.sub("", name)) for name in (leaf.title, *leaf.keys[:3])}.union(
            map(self._topic, self._in(_tokens(leaf.title)))
        )

    def is_name(self, topic: str) -> bool:
        return not any(written.islower() for written in self._spellings[topic])

    def _learn(self, sample: Sequence[Leaf], language: str) -> tuple[set[str], set[str]]:
        """Names are capitalised within a sentence. Nouns follow an article, and end their phrase."""
        seen: Counter[str] = Counter()
        capital: Counter[str] = Counter()
        follows: Counter[str] = Counter()
        ends: Counter[str] = Counter()
        for leaf in sample:
            tokens = [".", ".", *_tokens(leaf.text), "."]
            for earlier, before, word, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
                if word[0].isupper():
                    capital[word.lower()] += before[0].isalpha() or before == ","
                elif word[0].islower():
                    seen[word] += 1
                    follows[word] += before.lower() in _BEFORE_A_NOUN or (
                        earlier.lower() in _BEFORE_A_NOUN and before not in self._common and before.islower()
                    )
                    ends[word] += after in self._common or not after[0].isalpha()
        names = {word for word, count in capital.items() if count > seen[word]}
        nouns = {
            word
            for word, count in seen.items()
            if len(word) > 2 and word not in _DULL and word.removesuffix("s") not in _DULL
            if language != "english"
            or (
                follows[word] >= 0.3 * count
                and ends[word] >= 0.5 * count
                and not word.endswith(("ed", "ly", "ing", "'s"))
            )
        }
        return names - self._common, nouns - self._common

    def _phrases(self, leaf: Leaf) -> Iterator[str]:
        yield from (key for key in leaf.keys if 1 < len(key) <= 8 and _UNSPACED.match(key))
        yield from self._in([*_tokens(leaf.title), ".", *_tokens(leaf.text)])

    def _in(self, tokens: Sequence[str]) -> Iterator[str]:
        run: list[str] = []
        before = "."
        for word in (*tokens, "."):
            lower = word.lower()
            if word[0].isupper() and lower not in self._common:
                run.append(word)
            elif run:
                yield from self._named(run)
                run = []
            if word in self._nouns:
                yield word
                if before in self._nouns:
                    yield f"{before} {word}"
            before = word

    def _named(self, run: list[str]) -> Iterator[str]:
        """Capitalised words in a row."""
        run = [*run[:-1], _POSSESSIVE.sub("", run[-1])]
        if 1 < len(run) <= 3 and len(phrase := " ".join(run)) <= _LONGEST:
            yield phrase
            if run[0].endswith(("'s", "’s")) and self._topic(run[0][:-2]) in self._titles:
                yield run[0][:-2]
            # "Sorcerer" is the topic of "Grade One Sorcerer", but "Vox" is none of "Vox Machina".
            run = [
                word for word in run[-1:] if word.lower() in self._nouns or self._topic(word) in self._titles
            ]
        for word in run:
            if (
                not _POSSESSIVE.search(word)
                and len(word) > 2
                and (word.lower() in self._names or word.lower() in self._nouns)
            ):
                yield word

    def _noted(self, phrase: str) -> str:
        topic = self._topic(phrase)
        self._spellings.setdefault(topic, Counter())[phrase] += 1
        return topic

    def _topic(self, phrase: str) -> str:
        if phrase not in self._topics:
            self._topics[phrase] = " ".join(map(self._stem, fold(phrase).split()))
        return self._topics[phrase]


def _tokens(text: str) -> list[str]:
    """Words and marks, less macros, tags and the field names of a character sheet."""
    return _TOKEN.findall(_MARKUP.sub(" ; ", text) if _MARKUP_SIGN.search(text) else text)
