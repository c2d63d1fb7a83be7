"""Lasting facts. Each subject has one entry of them, the newest first, beside any that an author wrote."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lorestone.chronicle.backlog import NARRATOR
from lorestone.chronicle.reading import Claim
from lorestone.chronicle.support import Source, Stretch
from lorestone.core.change import Change, revision_of
from lorestone.core.entry import FACTS, Entry
from lorestone.core.view import View, is_public
from lorestone.index.cache import showing
from lorestone.index.keys import is_plain
from lorestone.runtime import Runtime

# Under this key of `extras`, by each line that memory wrote: its message's turn, and the words that tell it.
# Any other line is a person's.
SOURCES = "sources"
_TITLE = "{}, in this story"
_ARTICLE = re.compile(r"(?i)^(?:the|an?|my|your|his|her|their) ")
_CITATION = re.compile(r" \(message \d+\)$")
_MOST_SHOWN = 10


class Fact(NamedTuple):
    about: str
    text: str
    source: Source
    replaces: "Known | None" = None

    @property
    def line(self) -> str:
        return f"{self.text} (message {self.source.line.position})"

    @property
    def is_quoted(self) -> bool:
        return self.source.quote in self.text and self.text.endswith("”")


class Known(NamedTuple):
    entry_id: str
    line: str

    @property
    def text(self) -> str:
        return _CITATION.sub("", self.line)


class Subjects:
    """What a playthrough has of the people, places and things that one stretch names."""

    def __init__(self, runtime: Runtime, view: View, stretch: Stretch) -> None:
        self._stretch = stretch
        with showing(runtime, view) as index:
            usable = [
                each for each in index.entries if each and not index.why_unusable(each) and is_public(each)
            ]
        self._own = [
            each for each in usable if each.kind == FACTS and SOURCES in each.extras and not each.locked
        ]
        self._authors = [each for each in usable if each.kind != FACTS and not each.recap]
        named = (each for each in self._own if any(map(stretch.has, each.keys)))
        lines = [Known(each.id, line) for each in named for line in _own_lines(each)]
        # Those that the stretch may overtake.
        self.known = sorted(lines, key=lambda each: -stretch.share_of(each.text))[:_MOST_SHOWN]

    def checked(self, claim: Claim) -> Fact | None:
        """Where its quote is the story's and its wording can't be borne out, the quote takes its place."""
        stretch, about = self._stretch, _ARTICLE.sub("", claim.about.strip(" .,:;\"'“”*"))
        source = stretch.source_of(claim.quote) or stretch.source_of(claim.text)
        about = stretch.subject(about, source) if source and is_plain(about) else ""
        if source is None or about in ("", NARRATOR):
            return None
        text = claim.text
        if not stretch.bears_out(text, about, source) or stretch.terms(about).isdisjoint(stretch.terms(text)):
            text = f"{source.line.speaker}: “{source.quote}”"
        return Fact(about, text, source, self._overtaken(claim, about, text))

    def changes(self, facts: Sequence[Fact]) -> Iterator[tuple[str, Change]]:
        """One for each subject that has news, with its title."""
        by_title: dict[str, list[Fact]] = {}
        for fact in sorted(facts, key=lambda each: each.source.line.position):
            by_title.setdefault(self._blank(fact.about)["title"].casefold(), []).append(fact)
        for some in by_title.values():
            entry, blank = self._entry_of(some[0].about), self._blank(some[0].about)
            if fields := self._with(entry, some):
                yield blank["title"], revision_of(entry, fields) if entry else Change(fields=blank | fields)

    def _with(self, entry: Entry | None, facts: Sequence[Fact]) -> dict[str, Any] | None:
        before = entry.content.splitlines() if entry else []
        lines, sources = list(before), dict(entry.extras[SOURCES]) if entry else {}
        for fact in facts:
            others = [line for line in lines if not (fact.replaces and line == fact.replaces.line)]
            if not any(self._says(line, fact, sources) for line in others):
                lines = [fact.line, *others]
                sources[fact.line] = {"turn": fact.source.line.turn_id, "quote": fact.source.quote}
        extras = (entry.extras if entry else {}) | {
            SOURCES: {each: sources[each] for each in lines if each in sources}
        }
        return {"content": "\n".join(lines), "extras": extras} if lines != before else None

    def _says(self, line: str, fact: Fact, sources: dict[str, Any]) -> bool:
        same_words = _CITATION.sub("", line).casefold() == fact.text.casefold()
        return same_words or (fact.is_quoted and sources.get(line, {}).get("quote") == fact.source.quote)

    def _overtaken(self, claim: Claim, about: str, text: str) -> Known | None:
        """Weak models name any number, so it must be of the same subject and the same matter."""
        entry, terms = self._entry_of(about), self._stretch.terms
        if not (entry and 0 < claim.replaces <= len(self.known)):
            return None
        old = self.known[claim.replaces - 1]
        shared = self._stretch.matter_of(old.text) & terms(text) - terms(" ".join(entry.keys))
        return old if old.entry_id == entry.id and shared and old.text != text else None

    def _entry_of(self, about: str) -> Entry | None:
        title = _TITLE.format(author.label) if (author := _named(self._authors, about)) else about
        return _named(self._own, title) or _named(self._own, about)

    def _blank(self, about: str) -> dict[str, Any]:
        """It answers to the names that the author gave the subject."""
        author, own = _named(self._authors, about), self._entry_of(about)
        name = author.label if author else about[:1].upper() + about[1:]
        keys = [about, *filter(is_plain, (author.title, *author.keys, *author.aliases) if author else ())]
        title = own.title if own else _TITLE.format(name)
        return {"title": title, "kind": FACTS, "keys": list(dict.fromkeys(filter(None, keys)))}


def _named(entries: Sequence[Entry], name: str) -> Entry | None:
    """By its title, else by a key or an alias that no other has."""
    wanted = name.casefold()
    titled = [each for each in entries if _ARTICLE.sub("", each.title).casefold() == _ARTICLE.sub("", wanted)]
    keyed = [each for each in entries if wanted in map(str.casefold, (*each.keys, *each.aliases))]
    return titled[0] if titled else keyed[0] if len(keyed) == 1 else None


def _own_lines(entry: Entry) -> list[str]:
    return [line for line in entry.content.splitlines() if line in entry.extras[SOURCES]]
