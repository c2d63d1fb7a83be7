"""Edits in a story with chapters: what was out of sight stays, and what a model draws from one is dated."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from lorestone.core import dating
from lorestone.core.chapter_order import AsOf, ChapterOrder
from lorestone.core.dating import DRAWN, NAMES, WHOLES, Dates, Drawn
from lorestone.core.entry import Entry, fields_of, flatten

Fields = dict[str, Any]


def of_a_new_entry(as_of: AsOf | None, fields: Fields) -> Fields:
    """A model's."""
    return {"since": as_of.chapter} | fields if as_of and as_of.holds(Dates(as_of.chapter)) else fields


def of_the_whole(
    order: ChapterOrder, as_of: AsOf | None, whole: Entry, fields: Fields, drawn: bool
) -> Fields:
    """Fields that were set as of a chapter, as those of the whole entry. If `drawn`, they are a model's.

    A model that saw the whole story may have drawn on the last chapter that the entry tells of.
    """
    # Whoever brings back the dates themselves, as an undo does, has said all.
    if as_of is None and "extras" in fields and not drawn:
        return fields
    fields, last = flatten(fields), _last_chapter(order, whole)
    later = as_of.later(whole) if as_of else []
    dated = [each for each in dating.drawn_in(whole) if each not in later]
    chapter, was, now = last, fields_of(whole), dict(fields)
    if as_of:
        chapter, was = as_of.chapter, fields_of(as_of.seen(whole))
        fields, later = _put_back(as_of, whole, fields, later, last)
    else:
        was["summary"] = "" if now.get("summary") != was["summary"] else was["summary"]
        for each in (was, now) if isinstance(now.get("content"), str) else ():
            each["content"] = dating.told(each["content"], lambda dates: dates.since != last)
    then = order.find(chapter)
    is_news = drawn and then is not None and then != order.find(whole.since, whole.book_id)
    if is_news and was["title"] and was["title"] != fields.get("title", was["title"]):
        for each, aliases in ((now, was["aliases"]), (fields, whole.aliases)):
            each["aliases"] = list(dict.fromkeys([*each.get("aliases", aliases), was["title"]]))
    for name, went, came in _differences(was, now):
        replaced = [each for each in dated if each.field == name and each.value in went]
        # A person who touches up a dated line doesn't mean to tell it sooner.
        since = chapter if is_news else replaced[-1].since if replaced and name == "content" else ""
        if since:
            own = [each for each in replaced if each.since == since]
            dated = [each for each in dated if each not in own]
            earlier = dating.before(own, name, went)
            dated += [Drawn(name, since, each, [] if at else earlier) for at, each in enumerate(came)]
    if (dated := dated + later) != dating.drawn_in(whole):
        fields["extras"] = fields.get("extras", whole.extras) | {DRAWN: list(map(list, dated))}
    return fields


def _put_back(
    as_of: AsOf, whole: Entry, given: Fields, later: list[Drawn], last: str
) -> tuple[Fields, list[Drawn]]:
    """The fields to write, and what is later. Where that has replaced a value, the edit is of the old one."""
    seen, held, fields = fields_of(as_of.seen(whole)), fields_of(whole), dict(given)
    for name, value in given.items():
        if seen.get(name) == held.get(name):
            continue
        if value == seen.get(name):
            del fields[name]
        elif name == "content" and isinstance(value, str):
            fields[name] = dating.with_the_untold(whole.content, as_of.holds, value, later)
            gone = [each for each in _lines(seen[name]) if each not in _lines(value)]
            later = [
                each._replace(before=[line for line in each.before if line not in gone])
                if each.field == name
                else each
                for each in later
            ]
        elif name in NAMES and isinstance(value, list):
            fields[name] = [*value, *(each for each in held[name] if each not in (*seen[name], *value))]
        elif name == "extras" and isinstance(value, dict):
            fields[name] = whole.extras | value
        elif name.partition(".")[0] in WHOLES:
            if not any((each.field, each.value) == (name, held[name]) for each in later):
                if as_of.holds(Dates(last)):
                    continue
                later = [*later, Drawn(name, last, held[name], [seen[name]])]
            first = next(each for each in later if each.field == name)
            later = [each._replace(before=[value]) if each is first else each for each in later]
            del fields[name]
    return fields, later


def _differences(was: Fields, now: Fields) -> Iterator[tuple[str, list[Any], list[Any]]]:
    """Each field, with what went from it and what came in its place. What only went tells nothing."""
    for name, value in now.items():
        if name == "content" and isinstance(value, str):
            old, new = _lines(was[name]), _lines(value)
            for _, start, stop, first, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
                if came := [each for each in new[first:end] if each not in old]:
                    yield name, [each for each in old[start:stop] if each not in new], came
        elif name in NAMES and isinstance(value, list):
            yield name, [], [each for each in value if each not in was[name]]
        elif name.partition(".")[0] in WHOLES and value != was.get(name):
            yield name, [was.get(name)], [value]


def _lines(content: str) -> list[str]:
    """A dated heading speaks for itself."""
    return [line.strip() for line in content.split("\n") if line.strip() and not dating.dates_in(line)[1]]


def _last_chapter(order: ChapterOrder, entry: Entry) -> str:
    placed = ((order.find(each.since, entry.book_id), each.since) for each in dating.all_dates(entry))
    return max(((stretch.first, name) for stretch, name in placed if stretch), default=((), ""))[1]
