import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.core.book import Book
from lorestone.core.chapter_order import ChapterOrder
from lorestone.core.chapters import as_chapter, opens_a_chapter
from lorestone.core.dating import Dates, told, with_the_untold


def order(**books):
    return ChapterOrder.of(Book(id=name, name=name, source={"chapters": own}) for name, own in books.items())


@pytest.mark.parametrize(
    ("heading", "number", "title"),
    [
        ("Chapter 5", 5, ""),
        ("CHAPTER XIV. The Ferry", 14, "The Ferry"),
        ("Chapter Twenty-One — Salt", 21, "Salt"),
        ("Chapter Sixteen", 16, ""),
        ("ch05_draft", 5, "draft"),
        ("Глава 3", 3, ""),
        ("第二十三章 渡口", 23, "渡口"),
    ],
)
def test_a_chapter_is_known_however_it_is_numbered(heading, number, title):
    assert as_chapter(heading) == (number, title)


@pytest.mark.parametrize(
    "line", ["Chapter 5 was hard to write.", "Chi squared", "Part of me", "Book I read."]
)
def test_a_sentence_opens_no_chapter(line):
    assert not opens_a_chapter(line)


SAGA = order(
    Ebb=["Prologue", "Chapter One: Salt", "Interlude", "Chapter Two: The Ferry", "Epilogue"],
    Flood=["Part One, Chapter 1", "Part Two: War, Chapter 2"],
    Neap=["Chapter 1", "Chapter 2"],
)


@pytest.mark.parametrize(
    ("name", "chapter"),
    [
        ("2", "Chapter Two: The Ferry"),
        ("chapter ii", "Chapter Two: The Ferry"),
        ("the ferry", "Chapter Two: The Ferry"),
        ("Chapter 1: The Ferry", "Chapter Two: The Ferry"),
        ("Chapter 1", "Chapter One: Salt"),
        ("Interlude", "Interlude"),
        ("Neap, Chapter 2", "Neap, Chapter 2"),
        ("Book 2, Chapter 1", "Flood, Part One, Chapter 1"),
        ("Flood", "Flood, Part Two: War, Chapter 2"),
    ],
)
def test_a_name_finds_its_chapter(name, chapter):
    assert SAGA.name_of(SAGA.find(name).last) == chapter


@pytest.mark.parametrize(
    ("story", "as_of", "dates", "holds"),
    [
        (order(), "Book 2", Dates("Book Two, Chapter 30"), True),
        (order(), "Book 2", Dates("Book 3"), False),
        (order(), "Chapter 9", Dates("Chapter 10"), False),
        (order(), "Chapter 6", Dates("", "Chapter 6"), True),
        (order(), "Chapter 7", Dates("", "Chapter 6"), False),
        (order(), "Chapter 7", Dates("Chapter Sven"), False),
        (order(), "The Ende", Dates("Prologue"), False),
        (SAGA, "Book 1", Dates("Epilogue", "Epilogue"), True),
        (SAGA, "Epilogue", Dates("Book 2"), False),
        (SAGA, "Chapter 1", Dates("Interlude"), False),
        (SAGA, "Part One", Dates("Part Two"), False),
        (SAGA, "Neap", Dates("Chapter 30"), False),
    ],
)
def test_what_holds_as_of_a_chapter(story, as_of, dates, holds):
    assert story.as_of(as_of).holds(dates) is holds


def test_chapters_in_files_of_their_own_are_in_order_however_they_came():
    found = order(c=["Chapter 7"], a=["Chapter 2"], b=["Chapter 5"])
    assert [each.name for each in found.chapters] == ["Chapter 2", "Chapter 5", "Chapter 7"]


MARROW = """He rows.
## Alive [until Chapter 6]
He sings.
## Death (from Chapter 7)
He drowns.
### Grave
By the mill.
## Letters (from the north)
Unread."""


def test_a_section_goes_with_those_under_it_and_no_mark_is_told():
    five, seven = (order().as_of(name).holds for name in ("5", "7"))
    assert told(MARROW, five) == "He rows.\n## Alive\nHe sings.\n## Letters (from the north)\nUnread."
    assert told(MARROW, seven).startswith("He rows.\n## Death\nHe drowns.\n### Grave")


@given(st.lists(st.sampled_from([*told(MARROW, order().as_of("5").holds).split("\n"), "New.", "", "## Kin"])))
def test_no_edit_made_in_chapter_five_loses_or_uncovers_what_is_later(lines):
    five, seven = (order().as_of(name).holds for name in ("5", "7"))
    whole = with_the_untold(MARROW, five, "\n".join(lines))
    assert "He drowns.\n### Grave\nBy the mill." in told(whole, seven)
    assert "drowns" not in told(whole, five)
    assert set(filter(None, lines)) <= set(told(whole, five).split("\n"))
