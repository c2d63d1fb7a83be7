"""A manuscript's lines, chapter by chapter, under the names that the campaign knows its chapters by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from lorestone.authoring.passes import Pass
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.chapter_order import ChapterOrder, Stretch
from lorestone.core.dating import is_a_chapter
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.text import listed
from lorestone.core.view import View
from lorestone.lore import chapters
from lorestone.store import entries

# Enough of a paragraph to know it by in another draft.
_OPENING = 60


class Chapter(NamedTuple):
    # Empty for a chat, and for what stands before a manuscript's first.
    name: str
    lines: list[StoryLine]
    # What dates it. That is its name, unless the campaign could not place that.
    since: str = ""

    def paragraph(self, line: StoryLine) -> int:
        """Its number, from 1."""
        return line.position - (self.lines[0].position if self.name else 0) + 1


def of(work: Pass, lines: Sequence[StoryLine], file: str) -> list[Chapter]:
    found = [Chapter(name, list(own)) for name, own in groupby(lines, lambda line: line.chapter)]
    named = [each.name for each in found if each.name]
    if not named:
        return found
    order, book_id = chapters.chapter_order(work.runtime, work.view.campaign_id), _imported_as(work, lines)
    alone = ChapterOrder.of_names(named).chapters
    numbers = {each.name: each.number + (not each.is_numbered and each.number > 0) for each in alone}

    def dated(chapter: Chapter) -> Chapter:
        stretch = order.find(chapter.name, book_id)
        if known := stretch and order.name_of(stretch.last):
            if not book_id and len(named) > 1:
                raise InvalidError(
                    f"This campaign has a {chapter.name} already, and {file} is another story. "
                    "Import it first, so that its chapters have their own place in the order."
                )
            return chapter._replace(since=known)
        # An interlude is dated by the chapter after it, which is late and never early.
        return chapter._replace(since=chapter.name if stretch else f"Chapter {numbers[chapter.name]:g}")

    return [dated(each) if each.name else each for each in found]


def picked(work: Pass, among: Sequence[Chapter], file: str, name: str) -> list[Chapter]:
    """Those of a manuscript that the name means. A file with one chapter, or none, is taken to be it."""
    order = chapters.chapter_order(work.runtime, work.view.campaign_id)
    stretch = order.find(name)
    if sum(bool(each.name) for each in among) > 1:
        own = ChapterOrder.of_names([each.name for each in among if each.name])
        here = [each for each in among if stretch and _is_within(order.find(each.since), stretch)]
        here = here or [
            each for each in among if each.name and _is_within(own.find(each.name), own.find(name))
        ]
        if not here:
            raise NotFoundError(
                f"{file} has no {name}. It has: {listed(each.name for each in among if each.name)}."
            )
        return here
    if stretch is None:
        raise NotFoundError(f"This campaign has no chapter named {name}. `lorestone chapters` lists them.")
    called = order.name_of(stretch.last) or name
    return [Chapter(called, [line for each in among for line in each.lines], called)]


def imported(work: Pass) -> list[Chapter]:
    """Those that the campaign holds, and that the pass may read."""
    order = chapters.chapter_order(work.runtime, work.view.campaign_id)
    paragraphs: dict[str, list[str]] = {}
    for entry in filter(is_a_chapter, work.entries()):
        if entry.enabled and (stretch := order.find(entry.since, entry.book_id)):
            name = order.name_of(stretch.last) or entry.since
            paragraphs.setdefault(name, []).extend(filter(str.strip, entry.content.split("\n\n")))
    return [
        Chapter(name, [StoryLine(text, position=place) for place, text in enumerate(texts)], name)
        for name, texts in paragraphs.items()
    ]


def view_from(work: Pass, chapter: Chapter) -> View:
    if not chapter.since:
        return work.view
    return replace(
        work.view, as_of=chapters.chapter_order(work.runtime, work.view.campaign_id).as_of(chapter.since)
    )


def _is_within(chapter: Stretch | None, stretch: Stretch | None) -> bool:
    return bool(chapter and stretch and stretch.first <= chapter.last <= stretch.last)


def _imported_as(work: Pass, lines: Sequence[StoryLine]) -> str:
    """The id of the book that is a draft of this text, if any is."""
    openings = {_opening(line.text) for line in lines}
    shared = Counter(
        entry.book_id
        for entry in filter(is_a_chapter, work.runtime.read(entries.visible, View(work.view.campaign_id)))
        for paragraph in entry.content.split("\n\n")
        if len(opening := _opening(paragraph)) > _OPENING / 3 and opening in openings
    )
    return max(shared, key=shared.__getitem__, default="")


def _opening(paragraph: str) -> str:
    return "".join(filter(str.isalnum, paragraph[: 3 * _OPENING]))[:_OPENING]
