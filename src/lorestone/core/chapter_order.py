"""The order of a campaign's chapters, and the world as of one of them.

A manuscript's chapters stand in its own order. A name that no manuscript has, as `Book 3` has none at a table
that plays from a wiki, takes its place by its numbers.
"""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from lorestone.core import dating
from lorestone.core.book import Book
from lorestone.core.chapters import CLOSING, OPENING, as_chapter, as_part, is_a_volume
from lorestone.core.dating import DRAWN, NAMES, Dates, Drawn
from lorestone.core.entry import DOCUMENT, Entry, fields_of, lore_in

# A place among the listed chapters, or halfway between two; then a volume, a part and a number.
Moment = tuple[float, float, float, float]


class Stretch(NamedTuple):
    """One chapter, or all those of a part or a volume."""

    first: Moment
    last: Moment


class _Name(NamedTuple):
    """What a name says, as `Book 2, Part 1, Chapter 5: The Ferry` says all."""

    volume: int | None = None
    part: int | None = None
    number: float | None = None
    title: str = ""


class Chapter(NamedTuple):
    # No other in the campaign has it.
    name: str
    book_id: str
    # As its manuscript and its entries have it.
    own_name: str
    volume: int
    part: int
    # One that has none has that of the one before it.
    number: float
    is_numbered: bool
    title: str


@dataclass(frozen=True)
class ChapterOrder:
    chapters: tuple[Chapter, ...] = ()
    # Each manuscript's name and id.
    books: tuple[tuple[str, str], ...] = ()
    _found: dict[tuple[str, str], Stretch | None] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, books: Iterable[Book]) -> Self:
        """A manuscript that repeats the numbers of an earlier one is its sequel."""
        manuscripts = [book for book in books if book.chapters]
        placed: list[list[Chapter]] = []
        for book in manuscripts:
            volume = max((each[-1].volume for each in placed), default=1)
            taken = {(each.volume, each.number) for some in placed for each in some if each.is_numbered}
            own = _chapters_of(book.chapters, book.id, (stated := _volume_in(book.name)) or volume)
            if not (stated or taken.isdisjoint((each.volume, each.number) for each in own)):
                own = _chapters_of(book.chapters, book.id, volume + 1)
            names = {_plain(each.name) for some in placed for each in some}
            is_apart = own[0].volume > 1 and _parsed(own[0].name).volume is None
            placed.append(
                [
                    each._replace(name=f"{book.name}, {each.name}")
                    if is_apart or _plain(each.name) in names
                    else each
                    for each in own
                ]
            )
        placed.sort(key=lambda some: _numbers(some[0]))
        named = ((_plain(book.name), book.id) for book in manuscripts if not as_chapter(book.name, bare=True))
        return cls(tuple(each for some in placed for each in some), tuple(named))

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Self:
        """Of one manuscript by itself."""
        return cls(tuple(_chapters_of(names, "", 1)))

    def in_order(self) -> list[str]:
        """By their numbers. One that has none stays behind the one that it follows."""
        return [each.name for each in sorted(self.chapters, key=_numbers)]

    def as_of(self, name: str) -> "AsOf | None":
        """`None` for no name. A name that is no chapter's is before them all, so nothing dated is told."""
        if not name.strip():
            return None
        found = self.find(name)
        return AsOf(self, found.last if found else (-math.inf, 0, 0, 0), " ".join(name.split()))

    def find(self, name: str, book_id: str = "") -> Stretch | None:
        """Where a name could mean several chapters, it is the one of that book, or else the first."""
        if (name, book_id) not in self._found:
            self._found[name, book_id] = self._find(name, book_id)
        return self._found[name, book_id]

    def name_of(self, moment: Moment) -> str | None:
        """That of the listed chapter which it is."""
        return self.chapters[int(moment[0])].name if moment[0] % 1 == 0 else None

    def _find(self, name: str, book_id: str) -> Stretch | None:
        listed, wanted = list(enumerate(self.chapters)), _plain(name)
        exact = [
            place for place, each in listed if each.book_id == book_id and _plain(each.own_name) == wanted
        ]
        if exact := exact or [place for place, each in listed if _plain(each.name) == wanted]:
            return self._at(exact[0])
        for book_name, key in sorted(self.books, key=lambda each: -len(each[0])):
            if f"{wanted} ".startswith(f"{book_name} "):
                within = [(place, each) for place, each in listed if each.book_id == key]
                if wanted == book_name:
                    return Stretch(self._at(within[0][0]).first, self._at(within[-1][0]).last)
                if found := self._by_its_words(_parsed(wanted[len(book_name) :]), within):
                    return found
        return self._by_its_words(_parsed(name), listed)

    def _by_its_words(self, said: _Name, among: Sequence[tuple[int, Chapter]]) -> Stretch | None:
        fitting = [
            (place, each)
            for place, each in among
            if said.volume in (None, each.volume) and said.part in (None, each.part)
        ]
        # A title outlasts a change of numbers, when a chapter is put in before it.
        titled = [place for place, each in fitting if said.title and each.title == said.title]
        numbered = [place for place, each in fitting if each.is_numbered and each.number == said.number]
        if found := titled if len(titled) == 1 or said.number is None else numbered:
            return self._at(found[0])
        volume = said.volume or (
            fitting[0][1].volume if said.part and fitting else among[-1][1].volume if among else 1
        )
        if said.number is not None:
            return Stretch(*[self._between(volume, said.part, said.number)] * 2)
        if said.volume is None and said.part is None:
            return None
        return Stretch(
            self._between(volume, said.part or -math.inf, -math.inf),
            self._between(volume, said.part or math.inf, math.inf),
        )

    def _at(self, place: int) -> Stretch:
        return Stretch(*[(place, 0, 0, 0)] * 2)

    def _between(self, volume: int, part: float | None, number: float) -> Moment:
        later = (
            place
            for place, each in enumerate(self.chapters)
            if (each.volume, each.part if part else 0, each.number) > (volume, part or 0, number)
        )
        return next(later, len(self.chapters)) - 0.5, volume, part or 0, number


@dataclass(frozen=True, slots=True)
class AsOf:
    """The end of one chapter. What holds only later is untold, and so is what has stopped holding."""

    order: ChapterOrder
    moment: Moment
    name: str = field(compare=False)

    def why_untold(self, dates: Dates, book_id: str = "") -> str | None:
        since, until = (self.order.find(name, book_id) if name.strip() else None for name in dates)
        # In doubt, it is hidden.
        if dates.since.strip() and since is None:
            return f"it holds from {dates.since}, which is no chapter of this story"
        if since and since.first > self.moment:
            return f"it holds from {dates.since}, and this is as of {self.name}"
        if until and until.last < self.moment and not self._ends(until):
            return f"it held until {dates.until}, and this is as of {self.name}"
        return None

    @property
    def chapter(self) -> str:
        """Its name in full, to date things by. The end of a volume is its last chapter."""
        place, volume, _, number = self.moment
        last = self.order.chapters[int(place)] if place >= 0 else None
        is_it = last and (place % 1 == 0 or (number == math.inf and last.volume == volume))
        return last.name if last and is_it else self.name

    def has_reached(self, chapter: str | None) -> bool:
        """Whether what was made as of that chapter may be shown. With none, it saw the whole story."""
        then = self.order.as_of(chapter or "")
        return (
            then is not None and (-math.inf < then.moment[0] or then == self) and then.moment <= self.moment
        )

    def later(self, entry: Entry) -> list[Drawn]:
        return [each for each in dating.drawn_in(entry) if not self.holds(Dates(each.since))]

    def keeps_back(self, entry: Entry) -> bool:
        """Whether any of it holds only later."""
        return not all(self.holds(Dates(each.since)) for each in dating.all_dates(entry))

    def seen(self, entry: Entry) -> Entry:
        """Without what is untold, and without what would give that away."""
        changes: dict[str, Any] = {"until": ""} if entry.until else {}
        if later := self.later(entry):
            changes |= _rolled_back(entry, later)
        if later or dating.may_have_marks(entry.content):
            changes["content"] = content = dating.told(entry.content, self.holds, later)
            is_cut = content != dating.told(entry.content, lambda _dates: True)
            if is_cut and content != dating.told(entry.content, lambda _dates: True, later):
                links = changes.get("links", entry.links)
                changes["links"] = [each for each in links if each.casefold() in content.casefold()]
            dated = ((each.field, each.value) for each in dating.drawn_in(entry))
            if is_cut and ("summary", entry.summary) not in dated:
                changes["summary"] = ""
            if is_cut or later:
                # What its file held may be the whole of it.
                changes["extras"] = {name: held for name, held in entry.extras.items() if name == DOCUMENT}
        if DRAWN in entry.extras:
            changes.setdefault("extras", {name: held for name, held in entry.extras.items() if name != DRAWN})
        return entry.model_copy(update=changes) if changes else entry

    def holds(self, dates: Dates) -> bool:
        return self.why_untold(dates) is None

    def _ends(self, stretch: Stretch) -> bool:
        """The end of a volume is the end of its last chapter."""
        return self.moment[3] == math.inf and self.moment[0] == stretch.last[0] + 0.5


def _rolled_back(entry: Entry, later: Sequence[Drawn]) -> dict[str, Any]:
    fields = fields_of(entry)
    for name in {each.field for each in later} & fields.keys() - {"content"}:
        then = dating.before(later, name, fields[name] if name in NAMES else [fields[name]])
        fields[name] = then if name in NAMES else next(iter(then), None)
    # Where the tree has filed it since, it stays.
    kept = set() if entry.filed_from is None else {"node_id"}
    # Anyone can write `extras`.
    with suppress(ValueError):
        return lore_in(fields).model_dump(include={*NAMES, *dating.WHOLES} - kept)
    return {}


def _chapters_of(names: Sequence[str], book_id: str, volume: int) -> list[Chapter]:
    found, part, number = [], 0, 0.0
    for name in names:
        said = _parsed(name)
        if said.volume not in (None, volume):
            part, number = 0, 0
        volume, part = said.volume or volume, said.part or part
        number = number if said.number is None else said.number
        is_numbered = said.number is not None and 0 < number < math.inf
        found.append(Chapter(name, book_id, name, volume, part, number, is_numbered, said.title))
    return found


def _numbers(chapter: Chapter) -> tuple[int, int, float]:
    return chapter.volume, chapter.part, chapter.number


def _volume_in(name: str) -> int | None:
    """As `Ashvale, Book 2` says."""
    rests = (name[word.start() :] for word in re.finditer(r"[^\W_]+", name))
    return next((found.number for rest in rests if is_a_volume(rest) and (found := as_part(rest))), None)


def _parsed(name: str) -> _Name:
    said, rest = _Name(), name.strip()
    while part := as_part(rest):
        said = said._replace(volume=part.number) if is_a_volume(rest) else said._replace(part=part.number)
        # A part's own title may stand before its chapter.
        rests = [part.title, *(part.title[each.end() :] for each in re.finditer(", ", part.title))]
        rest = next((each for each in rests if as_part(each) or as_chapter(each, bare=True)), rests[-1])
    if chapter := as_chapter(rest, bare=True):
        return said._replace(number=chapter.number, title=_plain(chapter.title))
    number = 0 if OPENING.match(rest) else math.inf if CLOSING.match(rest) else None
    return said._replace(number=number, title=_plain(rest))


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))
