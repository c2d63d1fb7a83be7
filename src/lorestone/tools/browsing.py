"""The tool that walks the tree."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from lorestone.model.entry import Entry
from lorestone.model.errors import NotFoundError
from lorestone.model.tokens import estimate_tokens
from lorestone.recall.controller.outline import Branch, branches_of
from lorestone.tools.definition import tool
from lorestone.tools.desk import Desk
from lorestone.tools.reading import within_budget
from lorestone.tools.showing import as_data, in_full, in_short, seen

_SUMMARY, _MOST_IN_SHORT = 120, 40


@tool(read_only=True)
def browse_lore(
    desk: Desk,
    category: Annotated[
        str, Field(description="An id such as c3, or a label. Leave out to start at the top.")
    ] = "",
    outline: Annotated[bool | None, Field(description="Show all the categories below it at once.")] = None,
) -> str:
    """Walk the lore's tree of categories and read the entries filed in one. Use it when you don't know what
    to search for, or want everything on a subject."""
    entries = {entry.id: entry for entry in seen(desk)}
    top = _top(desk, entries)
    if not top:
        return "There is no lore yet."
    here = _found(top, category) if category.strip() else Branch("", children=top)
    deep = desk.settings.tools.browsing == "collapsed" if outline is None else outline
    parts = []
    if here.children:
        parts.append(_outline(here.children, desk.settings.tools.result_budget if deep else 0))
    own = [entries[each] for each in here.own]
    whole, rest = within_budget(desk, [each for each in own if desk.shown.get(each.id) != each.version])
    parts += [in_full(desk, entry) for entry in whole]
    if short := [*rest, *(each for each in own if each not in whole and each not in rest)][:_MOST_IN_SHORT]:
        parts.append("\n".join(["In short:", *map(in_short, short)]))
    unlisted = len(own) - len(whole) - len(short)
    return as_data("\n\n".join(parts)) + (f"\n{unlisted} more are here: search for them." if unlisted else "")


def _top(desk: Desk, entries: dict[str, Entry]) -> list[Branch]:
    runtime, campaign_id = desk.runtime, desk.view.campaign_id
    attached = runtime.books(campaign_id)
    trees = [(book, runtime.nodes(book.id)) for book in attached]
    return branches_of(entries, trees, by_book=desk.settings.tools.books == "per-book")


def _found(top: Sequence[Branch], category: str) -> Branch:
    wanted = category.strip().casefold()
    every = [branch for each in top for branch in each.walk()]
    for name in (wanted, wanted.split()[0], wanted.rpartition("/")[2].strip()):
        if found := next((branch for branch in every if name in (branch.id, branch.label.casefold())), None):
            return found
    there = ", ".join(f"{branch.id} {branch.label}" for branch in top[:30])
    raise NotFoundError(f"There is no category {category}. At the top are: {there}.")


def _outline(branches: Sequence[Branch], budget: int) -> str:
    """As many levels as fit the budget, and at least one."""
    text, depth = "\n".join(_lines(branches, 1)), 1
    while (deeper := "\n".join(_lines(branches, depth + 1))) != text and estimate_tokens(deeper) <= budget:
        text, depth = deeper, depth + 1
    return text


def _lines(branches: Sequence[Branch], depth: int, indent: str = "") -> Iterator[str]:
    for branch in branches:
        summary = " ".join(branch.summary.split())[:_SUMMARY]
        more = ", has categories" if branch.children and depth == 1 else ""
        yield f"{indent}{branch.id} {branch.label} ({len(branch.entries())}{more})" + (
            f": {summary}" if summary else ""
        )
        if depth > 1:
            yield from _lines(branch.children, depth - 1, indent + "  ")
