"""The tools that look things up."""

import re
from typing import Annotated

from pydantic import Field

from lorestone.core.entry import Entry
from lorestone.core.errors import ForbiddenError, InvalidError
from lorestone.core.results import Hit
from lorestone.core.tokens import estimate_tokens, opening, pieces
from lorestone.formats.obsidian.inline import link_targets
from lorestone.inbox import queue
from lorestone.recall import search
from lorestone.tools.definition import ToolContext, tool
from lorestone.tools.entry_text import as_data, as_found, in_part, in_short, is_open, named, seen, text_of

# Search gives a person its long shots too. A model would take them for answers.
_FLOOR = 0.02
# By meaning something is always nearest. A best hit under this is no answer, and its query is a gap.
_ANSWER = 0.1
_A_PAGE = re.compile(r"([0-9a-f]{16}) page ([1-9]\d{0,5})")
# An entry's heading, and its share of the wrapper.
_TOKENS_AROUND = 90
_MOST_QUERIES, _MOST_LINKED, _PAGE = 20, 6, 40


@tool(read_only=True)
def recall_lore(
    context: ToolContext,
    queries: Annotated[list[str], Field(description="Names, ids or plain questions. Ask them all at once.")],
) -> str:
    """Look up the story's lore and memories. Use it before you write about a person, place, thing or past
    event whose facts you don't have before you, and before you change an entry."""
    queries = list(dict.fromkeys(filter(str.strip, queries)))
    if not queries:
        raise InvalidError('`queries` is empty. Give one or more, such as ["who keeps the ferry?"].')
    allowed = context.spend("searches", len(queries), context.settings.tools.searches)
    if not allowed:
        raise ForbiddenError("The searches for this reply are used up. Write with what you have.")
    asked, unasked = queries[: min(allowed, _MOST_QUERIES)], queries[min(allowed, _MOST_QUERIES) :]
    if paged := _A_PAGE.fullmatch(asked[0].strip()):
        return as_data(_page(context, named(context, paged[1]), int(paged[2])))
    every = seen(context)
    answers = {query: _answers(context, query, every) for query in asked}
    # Each query's best comes before any query's second best.
    ranked = sorted((each for hits in answers.values() for each in enumerate(hits)), key=lambda each: each[0])
    found: dict[str, Hit] = {}
    for _, hit in ranked:
        found.setdefault(hit.entry.id, hit)
    known = [hit.entry for hit in found.values() if context.shown.get(hit.entry.id) == hit.entry.version]
    given, short = within_budget(context, [hit for hit in found.values() if hit.entry not in known])
    linked = _linked([found[each].entry for each in given], every)
    lines = list(given.values())
    if others := short + [each for each in linked if each.id not in found and each.id not in context.shown]:
        lines.append("\n".join(["In short:", *map(in_short, others)]))
    notes = [f"Nothing is recorded about: {query}" for query, entries in answers.items() if not entries]
    notes += [f"Already before you: {', '.join(entry.label for entry in known)}."] if known else []
    notes += [f"Not searched, for want of searches: {'; '.join(unasked)}"] if unasked else []
    return "\n".join([as_data("\n\n".join(lines))] * bool(lines) + notes)


@tool(read_only=True)
def list_lore(
    context: ToolContext,
    kind: Annotated[str, Field(description="Only this kind, such as character or recap.")] = "",
    tag: Annotated[str, Field(description="Only those with this tag.")] = "",
    arc: Annotated[str, Field(description="Only those of this arc.")] = "",
    page: Annotated[int, Field(ge=1, description="From 1.")] = 1,
) -> str:
    """List entries in short, the latest changed first. Use it to see what exists or what happened lately,
    when you have no name to look up."""
    every = seen(context)
    found = [
        entry
        for entry in every
        if kind.casefold() in ("", entry.kind.casefold())
        and arc.casefold() in ("", entry.thread.casefold())
        and tag.casefold() in ("", *map(str.casefold, entry.tags))
    ]
    found.sort(key=lambda entry: entry.updated_at, reverse=True)
    if shown := found[(page - 1) * _PAGE : page * _PAGE]:
        more = f" Ask for page {page + 1} to see more." if len(found) > page * _PAGE else ""
        return as_data("\n".join(map(in_short, shown))) + f"\n{len(shown)} of {len(found)}.{more}"
    if found:
        return f"Those {len(found)} entries end at page {(len(found) - 1) // _PAGE + 1}."
    kinds, arcs = (
        ", ".join(sorted({getattr(entry, name) for entry in every} - {""})[:30])
        for name in ("kind", "thread")
    )
    return f"No entry fits. Kinds: {kinds or 'none'}. Arcs: {arcs or 'none'}."


def within_budget(context: ToolContext, hits: list[Hit]) -> tuple[dict[str, str], list[Entry]]:
    """By id, the texts of those that fit a result, and the rest. Of the first, at least a page does."""
    given: dict[str, str] = {}
    rest, left = [], context.settings.tools.result_budget
    for hit in hits:
        tokens = estimate_tokens(hit.text or hit.entry.content) + _TOKENS_AROUND // (3 if given else 1)
        if given and tokens > left:
            rest.append(hit.entry)
            continue
        given[hit.entry.id] = as_found(context, hit) if tokens <= left else _cut_to_fit(context, hit)
        left -= tokens
    return given, rest


def _room(context: ToolContext, entry: Entry) -> int:
    return max(context.settings.tools.result_budget - _TOKENS_AROUND - estimate_tokens(entry.label), 20)


def _cut_to_fit(context: ToolContext, hit: Hit) -> str:
    if not hit.passage:
        return _page(context, hit.entry, 1)
    return in_part(context, hit.entry, opening(hit.passage, _room(context, hit.entry)))


def _page(context: ToolContext, entry: Entry, number: int) -> str:
    pages = list(pieces(text_of(entry, context.view.character), _room(context, entry)))
    if number < len(pages):
        return in_part(context, entry, pages[number - 1], number)
    return f"## {entry.label} (its last page, id {entry.id}, version {entry.version})\n{pages[-1]}"


def _answers(context: ToolContext, query: str, every: list[Entry]) -> list[Hit]:
    wanted, most = " ".join(query.split()).casefold(), context.settings.tools.results
    if exact := [entry for entry in every if wanted in (entry.id, entry.label.casefold())]:
        return [Hit(entry, 1, []) for entry in exact[:most]]
    hits = search.search(context.runtime, context.view, query, context.settings, limit=most * 2)
    floor = min(_FLOOR, hits[0].relevance) if hits else 0
    found = [hit for hit in hits if hit.relevance >= floor and is_open(context, hit.entry)][:most]
    if not (found and hits[0].relevance >= _ANSWER) and not context.no_writing:
        queue.note_gap(context.runtime, context.view, query, context.passage, context.turn_id)
    return found


def _linked(entries: list[Entry], every: list[Entry]) -> list[Entry]:
    titles = {
        title.strip().casefold()
        for entry in entries
        for title in (*entry.links, *link_targets(entry.content))
    }
    return [entry for entry in every if entry.title.casefold() in titles][:_MOST_LINKED] if titles else []
