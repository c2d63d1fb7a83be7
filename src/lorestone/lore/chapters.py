"""A campaign's chapters, and a view as of one that someone names."""

import math
from dataclasses import replace

from lorestone.core.chapter_order import AsOf, ChapterOrder, Moment
from lorestone.core.dating import all_dates
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.runtime import Runtime

_LISTS_THEM = "`lorestone chapters` lists them."


def chapter_order(runtime: Runtime, campaign_id: str) -> ChapterOrder:
    return runtime.cached(
        ("chapter order", campaign_id), lambda _reading: ChapterOrder.of(runtime.books(campaign_id))
    )


def names(runtime: Runtime, campaign_id: str) -> list[str]:
    """In order: the manuscripts' chapters, and any others that entries are dated by."""
    order = chapter_order(runtime, campaign_id)
    found: dict[Moment, str] = {(place, 0, 0, 0): each.name for place, each in enumerate(order.chapters)}
    for name, book_id in _in_use(runtime, campaign_id):
        if stretch := order.find(name, book_id):
            found.setdefault(stretch.last, name)
    return [found[moment] for moment in sorted(found)]


def strays(runtime: Runtime, campaign_id: str) -> list[str]:
    """The names that entries are dated by, and that have no place in the order."""
    order = chapter_order(runtime, campaign_id)
    return sorted({name for name, book_id in _in_use(runtime, campaign_id) if not order.find(name, book_id)})


def as_of(runtime: Runtime, campaign_id: str, name: str | int | None) -> AsOf | None:
    """`None` for no name. One that may be a slip is refused, since taking it would tell the whole story."""
    if not isinstance(name, str | int | None):
        raise InvalidError(f'as_of is the name of a chapter, such as "Chapter 5", not {type(name).__name__}.')
    order = chapter_order(runtime, campaign_id) if name not in (None, "") else ChapterOrder()
    if (found := order.as_of("" if name is None else str(name))) is None:
        return None
    if not (order.chapters or _in_use(runtime, campaign_id)):
        raise NotFoundError(
            f"Nothing in this campaign is dated, so there is no {found.name} to look from. "
            "Import a manuscript; if its chapters have no numbers, with --story."
        )
    if found.moment[0] == -math.inf or (order.chapters and _is_past_the_end(runtime, campaign_id, found)):
        raise NotFoundError(f"This campaign has no chapter named {found.name}. {_LISTS_THEM}")
    return found


def by_setting(runtime: Runtime, campaign_id: str) -> AsOf | None:
    """How far the campaign's own story has come."""
    name = runtime.settings(campaign_id).recall.as_of
    return chapter_order(runtime, campaign_id).as_of(name) if name else None


def no_later_than(runtime: Runtime, view: View, name: str | int | None) -> View:
    """For whoever has been given a view: they may look back from it, and never ahead."""
    wanted = as_of(runtime, view.campaign_id, name)
    if wanted is None or (view.as_of and view.as_of.moment < wanted.moment):
        return view
    return replace(view, as_of=wanted)


def _is_past_the_end(runtime: Runtime, campaign_id: str, found: AsOf) -> bool:
    """Further than the chapter that is being written, and than any that an entry is dated by."""
    order, (place, volume, part, number) = found.order, found.moment
    last = order.chapters[-1]
    is_next = volume == last.volume and (number <= last.number + 1 < math.inf or number == math.inf)
    if place < len(order.chapters) - 0.5 or (is_next and (part <= last.part or part == math.inf)):
        return False
    dated = (order.find(*each) for each in _in_use(runtime, campaign_id))
    return all(each is None or each.last < found.moment for each in dated)


def _in_use(runtime: Runtime, campaign_id: str) -> list[tuple[str, str]]:
    """Each name that dates something, with the id of its book."""

    def find(_reading: object) -> list[tuple[str, str]]:
        with showing(runtime, View(campaign_id)) as index:
            every = list(filter(None, index.entries))
        dated = ((name, each.book_id) for each in every for dates in all_dates(each) for name in dates)
        return [each for each in dict.fromkeys(dated) if each[0].strip()]

    return runtime.cached(("dated by", campaign_id), find)
