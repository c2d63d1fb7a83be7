"""Whether some sections are a story, and which chapter each belongs to."""

from collections import Counter
from collections.abc import Sequence

from lorestone.core.chapters import CLOSING, OPENING, as_chapter, as_part
from lorestone.formats.documents.sections import Section, unmarked

_SPEECH = tuple("\"“„«‘'—–「『")
# The share of a novel's paragraphs that open with speech is seldom lower, and a rulebook's never higher.
_DIALOGUE = 0.08


def chapters_of(sections: Sequence[Section], story: bool | None = None) -> list[str]:
    """For each section the name of its chapter, or nothing. `story` overrides what the text seems to be."""
    level = None if story is False else _numbered_level(sections, is_sure=bool(story))
    numbers = level is None
    if story and level is None:
        level = _outermost_level(sections)
    if level is None:
        return [""] * len(sections)
    names, used = list[str](), Counter[str]()
    part = chapter = ""
    for place, section in enumerate(sections):
        following = sections[place + 1] if place + 1 < len(sections) else Section(0, "", "")
        if 0 < section.level <= level and (
            as_part(section.title) or section.level < following.level <= level
        ):
            part, chapter = section.title if as_part(section.title) else "", ""
        elif 0 < section.level <= level:
            title = section.title
            if numbers and not (OPENING.match(title) or CLOSING.match(title)):
                used[""] += 1
                title = f"Chapter {used['']}: {title}"
            part = part if section.level == level else ""
            used[chapter := f"{part}, {title}" if part else title] += 1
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
