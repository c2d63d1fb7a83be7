"""Whether some sections are a story, and which chapter each belongs to."""

from collections import Counter
from collections.abc import Sequence

from lorestone.core.chapters import CLOSING, OPENING, as_chapter, as_part
from lorestone.core.dating import Dates, dates_in
from lorestone.formats.documents.sections import Section, unmarked

_SPEECH = tuple("\"“„«‘'—–「『")
# The share of a novel's paragraphs that open with speech is seldom lower, and a rulebook's never higher.
_DIALOGUE = 0.08


def chapters_of(sections: Sequence[Section], file: str, story: bool | None = None) -> list[str]:
    """For each section the name of its chapter, or nothing. `story` overrides what the text seems to be.

    `file` is its name without a suffix. One chapter may be a file of its own, and be named by that alone.
    """
    level = None if story is False else _numbered_level(sections, is_sure=bool(story))
    if level is not None:
        return _named(sections, level, by_count=False)
    if story is not False and as_chapter(file):
        return [file] * len(sections)
    level = _outermost_level(sections) if story else None
    return [""] * len(sections) if level is None else _named(sections, level, by_count=True)


def dates_of(sections: Sequence[Section]) -> list[tuple[str, Dates]]:
    """Each heading without its mark, and its dates: its own, or else those of the headings above it."""
    found, above = [], [(0, Dates())]
    for section in sections:
        above = [above[0], *(each for each in above[1:] if each[0] < section.level)]
        title, own = dates_in(section.title)
        inherited = above[-1][1]
        above.append(
            (
                section.level,
                Dates(own.since or inherited.since, own.until or inherited.until) if own else inherited,
            )
        )
        found.append((title, above[-1][1]))
    return found


def _named(sections: Sequence[Section], level: int, *, by_count: bool) -> list[str]:
    names, used, count = list[str](), Counter[str](), 0
    parts: list[Section] = []
    chapter = ""
    for section, following in zip(sections, [*sections[1:], Section(0, "", "")], strict=True):
        if 0 < section.level <= level:
            # Where parts are set like chapters, only another part ends one.
            is_a_part = as_part(section.title) is not None
            parts = [
                each
                for each in parts
                if each.level < section.level or (each.level == level and not is_a_part)
            ]
            parts += [section] * is_a_part
            chapter = "" if is_a_part or section.level < following.level <= level else section.title
            if chapter and by_count and not (OPENING.match(chapter) or CLOSING.match(chapter)):
                chapter = f"Chapter {(count := count + 1)}: {chapter}"
            if chapter:
                used[chapter := ", ".join([*(each.title for each in parts), chapter])] += 1
                chapter += f" ({used[chapter]})" * (used[chapter] > 1)
        names.append(chapter)
    # What stands under a part's own heading is told when the part opens.
    started = False
    for place, section in enumerate(sections):
        if (started := started or bool(names[place] or as_part(section.title))) and not names[place]:
            names[place] = next(filter(None, names[place:]), names[place - 1])
    return names


def _numbered_level(sections: Sequence[Section], *, is_sure: bool) -> int | None:
    """That of the headings which number its chapters."""
    paragraphs = [unmarked(each[:30]) for section in sections for each in section.text.split("\n\n") if each]
    has_dialogue = sum(each.startswith(_SPEECH) for each in paragraphs) > _DIALOGUE * len(paragraphs)
    for bare in (False, True):
        numbered = [(each, found) for each in sections if (found := as_chapter(each.title, bare=bare))]
        if not numbered:
            continue
        [(level, count)] = Counter(each.level for each, _ in numbered).most_common(1)
        # A rulebook has chapters too, and many headings in each; a file of notes may have one such heading.
        is_plain = sum(bool(each.level and each.text) for each in sections) <= 2 * count + 2 * (count > 1)
        is_plain = is_plain and 2 * count > sum(each.level == level for each in sections) - 3 * (count > 1)
        if bare and (numbered[0][1].number > 1 or count < 2):
            continue
        seems_one = (has_dialogue and count > 1) or (is_plain and not bare)
        if is_sure or (seems_one and _share_in_chapters(sections, level, bare=bare) > 0.5):
            return level
    return None


def _outermost_level(sections: Sequence[Section]) -> int | None:
    levels = Counter(each.level for each in sections if each.level and not as_part(each.title))
    return min((level for level, count in levels.items() if count > 1), default=min(levels, default=None))


def _share_in_chapters(sections: Sequence[Section], level: int, *, bare: bool) -> float:
    """One tale of a collection may have chapters."""
    inside, letters = False, 0
    for section in sections:
        if section.level <= level:
            is_numbered = section.level == level and as_chapter(section.title, bare=bare)
            inside = bool(is_numbered or OPENING.match(section.title) or CLOSING.match(section.title))
        letters += len(section.text) * inside
    return letters / max(sum(len(section.text) for section in sections), 1)
