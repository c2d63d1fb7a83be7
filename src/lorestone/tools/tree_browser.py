"""The tool that walks the tree."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from lorestone.core.entry import Entry
from lorestone.core.errors import NotFoundError
from lorestone.core.results import Hit
from lorestone.core.tokens import estimate_tokens
from lorestone.recall.controller.outline import OutlineBranch, branches_of
from lorestone.tools.definition import ToolContext, tool
from lorestone.tools.entry_text import as_data, in_short, seen
from lorestone.tools.reading import within_budget

_SUMMARY, _MOST_IN_SHORT = 120, 40


@tool(read_only=True)
def browse_lore(
    context: ToolContext,
    category: Annotated[
        str, Field(description="An id such as c3, or a label. Leave out to start at the top.")
    ] = "",
    outline: Annotated[bool | None, Field(description="Show all the categories below it at once.")] = None,
) -> str:
    """Walk the lore's tree of categories and read the entries filed in one. Use it when you don't know what
    to search for, or want everything on a subject."""
    entries = {entry.id: entry for entry in seen(context)}
    top = _top(context, entries)
    if not top:
        return "There is no lore yet."
    here = _found(top, category) if category.strip() else OutlineBranch("", children=top)
    deep = context.settings.tools.browsing == "collapsed" if outline is None else outline
    parts = []
    if here.children:
        parts.append(_outline(here.children, context.settings.tools.result_budget if deep else 0))
    own = [entries[each] for each in here.own]
    unread = [Hit(each, 1, []) for each in own if context.shown.get(each.id) != each.version]
    given, rest = within_budget(context, unread)
    parts += given.values()
    if short := [*rest, *(each for each in own if each.id not in given and each not in rest)][
        :_MOST_IN_SHORT
    ]:
        parts.append("\n".join(["In short:", *map(in_short, short)]))
    unlisted = len(own) - len(given) - len(short)
    return as_data("\n\n".join(parts)) + (f"\n{unlisted} more are here: search for them." if unlisted else "")


def _top(context: ToolContext, entries: dict[str, Entry]) -> list[OutlineBranch]:
    runtime, campaign_id = context.runtime, context.view.campaign_id
    attached = runtime.books(campaign_id)
    trees = [(book, runtime.nodes(book.id)) for book in attached]
    return branches_of(entries, trees, by_book=context.settings.tools.books == "per-book")


def _found(top: Sequence[OutlineBranch], category: str) -> OutlineBranch:
    wanted = category.strip().casefold()
    every = [branch for each in top for branch in each.walk()]
    for name in (wanted, wanted.split()[0], wanted.rpartition("/")[2].strip()):
        if found := next((branch for branch in every if name in (branch.id, branch.label.casefold())), None):
            return found
    there = ", ".join(f"{branch.id} {branch.label}" for branch in top[:30])
    raise NotFoundError(f"There is no category {category}. At the top are: {there}.")


def _outline(branches: Sequence[OutlineBranch], budget: int) -> str:
    """As many levels as fit the budget, and at least one."""
    text, depth = "\n".join(_lines(branches, 1)), 1
    while (deeper := "\n".join(_lines(branches, depth + 1))) != text and estimate_tokens(deeper) <= budget:
        text, depth = deeper, depth + 1
    return text


def _lines(branches: Sequence[OutlineBranch], depth: int, indent: str = "") -> Iterator[str]:
    for branch in branches:
        summary = " ".join(branch.summary.split())[:_SUMMARY]
        more = ", has categories" if branch.children and depth == 1 else ""
        yield f"{indent}{branch.id} {branch.label} ({len(branch.entries())}{more})" + (
            f": {summary}" if summary else ""
        )
        if depth > 1:
            yield from _lines(branch.children, depth - 1, indent + "  ")
