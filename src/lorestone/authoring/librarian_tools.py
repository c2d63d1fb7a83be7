"""The librarian's tools. They change nothing but its own draft and the inbox."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from lorestone.authoring import related, story_lines
from lorestone.authoring.names import names_of
from lorestone.authoring.quotes import excerpt, has_name
from lorestone.browse import graph as browse_graph
from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError
from lorestone.core.inbox import Proposal
from lorestone.core.tokens import opening
from lorestone.inbox import queue
from lorestone.inbox.likeness import name_key, named_apart
from lorestone.index.keys import fold
from lorestone.tools.definition import ToolContext, tool
from lorestone.tools.entry_text import as_data, in_full, in_short, named, seen
from lorestone.tools.reading import list_lore

DRAFTED = ("title", "kind", "keys", "aliases", "tags", "links", "summary", "content")
_MOST_LINKS, _MOST_FOUND = 40, 8
_MESSAGES_SEARCHED, _MOST_MENTIONS = 1000, 8

Title = Annotated[str, Field(description="The entry's title or id.")]
Names = list[str] | None


@dataclass(slots=True)
class LibrarianContext(ToolContext):
    draft: Change = field(default_factory=Change)
    # The entry that the person chose to revise.
    revises: str | None = None
    # The chat that it reads. None is the latest.
    chat_id: str | None = None


def draft_of(entry: Entry) -> Change:
    fields = {name: getattr(entry, name) for name in DRAFTED}
    return revision_of(entry, fields)


def is_retitled(entry: Entry, title: str | None) -> bool:
    return bool(title) and (
        name_key(title or "") != name_key(entry.title) or named_apart(title or "", entry.title)
    )


@tool(read_only=True)
def search_lore(context: ToolContext, query: Annotated[str, Field(min_length=1)]) -> str:
    """Find entries by a name or a plain question. It gives them in short."""
    found = related.nearest(context.runtime, context.view, query, _MOST_FOUND, recaps=True)
    return _listed(found) or f"Nothing is recorded about: {query}"


@tool(read_only=True)
def read_entry(
    context: ToolContext,
    title: Title,
    full: Annotated[bool, Field(description="All its text. Needed before you revise it.")] = False,
) -> str:
    """Read one entry: its names, tags and summary, with its opening or all of its text."""
    entry = named(context, title)
    facts = {name: ", ".join(getattr(entry, name)) for name in ("keys", "aliases", "tags", "links")}
    facts |= {"kind": entry.kind, "summary": entry.summary, "visibility": entry.visibility}
    text = (
        in_full(context, entry)
        if full
        else f"## {entry.label} (id {entry.id})\n{opening(entry.content, 100)}"
    )
    return as_data("\n".join([text, *(f"{name}: {value}" for name, value in facts.items() if value)]))


@tool(read_only=True)
def find_similar(context: ToolContext, title: str, content: str = "") -> str:
    """Find the entries most like one that you mean to write. Use it first, so as not to make a duplicate."""
    alike = related.similar(context.runtime, context.view, title, content)
    lines = [f"{in_short(entry)} [{max(likeness, 0):.0%} alike]" for entry, likeness in alike]
    return as_data("\n".join(lines)) if lines else "No entry is like it."


@tool(read_only=True)
def follow_links(
    context: ToolContext,
    title: Title,
    direction: Annotated[
        Literal["out", "back"], Field(description="out: those that it names. back: those that name it.")
    ] = "out",
) -> str:
    """List an entry's links or backlinks."""
    entry, graph = named(context, title), browse_graph.Graph(seen(context))
    ties = [pair if direction == "out" else pair[::-1] for pair in graph.ties]
    found = [graph.entries[far] for near, far in ties if near == entry.id]
    more = f"\n{_MOST_LINKS} of {len(found)}." if len(found) > _MOST_LINKS else ""
    return _listed(found[:_MOST_LINKS]) + more or f"{entry.label} has no links that way."


@tool(read_only=True)
def read_chat(
    context: LibrarianContext, messages: Annotated[int, Field(ge=1, le=200, description="How many.")] = 20
) -> str:
    """Read the latest messages of the story."""
    return as_data(_told(context, _path(context, messages)))


@tool(read_only=True)
def compare_with_chat(context: LibrarianContext, title: Title) -> str:
    """Read an entry beside the latest messages that name it, to see whether the story has outdated it."""
    entry = named(context, title)
    names = names_of(entry)
    naming = [
        line
        for line in _path(context, _MESSAGES_SEARCHED)
        if any(has_name(fold(line.text), n) for n in names)
    ]
    story = _told(context, naming[-_MOST_MENTIONS:], " ".join(names)) or "No message names it."
    return as_data(f"{in_full(context, entry)}\n\n## The story\n{story}")


@tool()
def flag_update(
    context: ToolContext,
    title: Title,
    reason: Annotated[str, Field(min_length=1, description="What is outdated or wrong.")],
    urgency: Literal["low", "medium", "high"] = "medium",
) -> str:
    """Put a note in the author's inbox that another entry needs updating."""
    entry = named(context, title)
    flag = Proposal(
        kind="update",
        title=entry.label,
        reason=reason,
        urgency=urgency,
        entry_id=entry.id,
        source=context.caller,
        as_of=context.view.chapter,
    )
    if queue.propose(context.runtime, context.view.campaign_id, flag) is None:
        return "The author has turned that down before. Leave it."
    return f"Flagged {entry.label}."


@tool(read_only=True)
def read_guides(context: ToolContext) -> str:
    """Read the author's style guides. Do so before you draft."""
    return as_data("\n\n".join(in_full(context, entry) for entry in guides(context)))


@tool()
def write_draft(
    context: LibrarianContext,
    title: str | None = None,
    content: str | None = None,
    kind: Annotated[str | None, Field(description="Such as person, place, group, thing or event.")] = None,
    summary: Annotated[str | None, Field(description="One sentence.")] = None,
    keys: Annotated[Names, Field(description="The names that the story calls it by.")] = None,
    aliases: Names = None,
    tags: Names = None,
    links: Annotated[Names, Field(description="Titles of other entries.")] = None,
    revises: Annotated[str, Field(description="An existing entry, to start the draft afresh from.")] = "",
    new: Annotated[bool, Field(description="Start the draft afresh, as another entry.")] = False,
) -> str:
    """Set fields of the draft. Those that you leave out stay as they are. The author edits and saves it.
    Another title makes it another entry."""
    draft = Change() if new else context.draft
    if revises and (entry := named(context, revises)).id != draft.entry_id:
        if content is not None and context.shown.get(entry.id) != entry.version:
            raise InvalidError(f"Read {entry.label} in full first, so that nothing of it is lost.")
        draft = draft_of(entry)
    if draft.entry_id not in (None, context.revises):
        own = next((each for each in seen(context) if each.id == draft.entry_id), None)
        if own and is_retitled(own, title):
            saved = draft_of(own).fields
            draft = Change(
                fields={name: value for name, value in draft.fields.items() if value != saved.get(name)}
            )
    given: list[Any] = [title, kind, keys, aliases, tags, links, summary, content]
    fields = {name: value for name, value in zip(DRAFTED, given, strict=True) if value is not None}
    context.draft = draft.model_copy(update={"fields": draft.fields | fields})
    lacking = [name for name in ("title", "content", "keys") if not context.draft.fields.get(name)]
    return "The draft is updated." + (f" It still lacks: {', '.join(lacking)}." if lacking else "")


TOOLS = (
    search_lore,
    read_entry,
    find_similar,
    follow_links,
    list_lore,
    read_chat,
    compare_with_chat,
    flag_update,
    read_guides,
    write_draft,
)


def guides(context: ToolContext) -> list[Entry]:
    return [entry for entry in seen(context) if entry.visibility == "guide"]


def _listed(some: Sequence[Entry]) -> str:
    return as_data("\n".join(map(in_short, some))) if some else ""


def _path(context: LibrarianContext, most: int) -> list[story_lines.StoryLine]:
    return story_lines.path_of(
        context.runtime, story_lines.view_of(context.runtime, context.view.campaign_id, context.chat_id), most
    )


def _told(context: ToolContext, lines: Sequence[story_lines.StoryLine], about: str = "") -> str:
    share = max(context.settings.scribe.chunk_tokens // max(len(lines), 1), 30)
    return story_lines.transcript(
        story_lines.StoryLine(excerpt(each.text, about, share), each.speaker) for each in lines
    )
