"""The tools that add, change and remove entries."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry
from lorestone.core.errors import ConflictError, ForbiddenError, InvalidError
from lorestone.core.view import check_open_to_models
from lorestone.lore import categories
from lorestone.memory import duplicates, edits, recaps
from lorestone.store import trees
from lorestone.tools.commit import book_for, commit
from lorestone.tools.definition import ToolContext, tool
from lorestone.tools.entry_text import as_data, in_full, named

Name = Annotated[str, Field(description="Its title or id.")]
Keys = Annotated[list[str] | None, Field(description="Names and words that should call it up.")]
Category = Annotated[
    str, Field(description="A category of the tree, such as People/Smugglers. A new one is made.")
]


class SplitPart(BaseModel):
    title: str
    content: str
    keys: list[str] = Field(default_factory=list)


@tool()
def record_lore(
    context: ToolContext,
    title: Annotated[str, Field(description="The name of its subject.")],
    content: Annotated[
        str, Field(description="The facts, in full sentences that make sense without the chat.")
    ],
    kind: Annotated[str, Field(description="Such as character, place, item, faction or event.")] = "",
    keys: Keys = None,
    tags: list[str] | None = None,
    arc: Annotated[str, Field(description="The thread of the story that it belongs to.")] = "",
    category: Category = "",
    known_to: Annotated[
        list[str] | None, Field(description="For a secret: the only characters who know it.")
    ] = None,
    book: Annotated[str, Field(description="Leave out for the campaign's own.")] = "",
) -> str:
    """Save a new, lasting fact of the story as an entry. Use it when a person, place, thing, promise or event
    appears that will matter later and has no entry. If it has one, revise that."""
    if not (title.strip() and content.strip()):
        raise InvalidError("An entry needs a `title` and a `content`. Call record_lore again with both.")
    target, title = book_for(context, book), " ".join(title.split())
    twin = duplicates.find(context.runtime, context.view, context.settings, title, content)
    fields: dict[str, Any] = {
        "title": title,
        "content": content.strip(),
        "kind": kind.strip(),
        "keys": keys or [],
    }
    fields |= {"tags": tags or [], "thread": recaps.arc_named(context.runtime, context.view, arc)}
    fields |= {"visibility": "secret", "known_to": known_to} if known_to else {}
    category = category.strip() or categories.default_category(context.runtime.nodes(target.id), kind)
    said = commit(
        context,
        "record",
        title,
        [Change(book_id=target.id, fields=fields, category=category)],
        f"Recorded (id {{id}}): {title}.",
    )
    if twin:
        said += (
            f" Warning: it may be a duplicate of {twin.entry.label} (id {twin.entry.id}), which has "
            f"{twin.how}. If they are one subject, merge them."
        )
    return said


@tool(destructive=True)
def revise_lore(
    context: ToolContext,
    entry: Name,
    content: Annotated[str | None, Field(description="The text to add, or the replacement.")] = None,
    mode: Annotated[
        Literal["append", "replace", "whole"] | None,
        Field(
            description="append (the default) adds text, replace swaps one passage, whole rewrites it all."
        ),
    ] = None,
    passage: Annotated[str, Field(description="For replace: the exact words to take out.")] = "",
    version: Annotated[int | None, Field(description="The version that you read.")] = None,
    title: Annotated[str, Field(description="A new title.")] = "",
    keys: Annotated[list[str] | None, Field(description="Keys to add.")] = None,
) -> str:
    """Change an entry. Use it when the story has changed a recorded fact or added to it."""
    found = changeable(context, entry)
    mode = mode or ("replace" if passage else "append")
    if version is not None or (mode == "whole" and content is not None):
        check_read(context, found, version)
    fields: dict[str, Any] = {"title": title.strip()} if title.strip() else {}
    fields |= {"keys": list(dict.fromkeys([*found.keys, *keys]))} if keys else {}
    if mode == "replace":
        fields["content"] = edits.with_passage_replaced(found, passage, content or "")
    elif content is not None or not fields:
        fields["content"] = (edits.appended if mode == "append" else edits.rewritten)(found, content or "")
    return commit(context, "revise", found.label, [revision_of(found, fields)], f"Revised {found.label}.")


@tool(destructive=True)
def forget_lore(
    context: ToolContext, entry: Name, reason: Annotated[str, Field(description="Why, for the user.")] = ""
) -> str:
    """Put an entry in the bin, from which the user can restore it. Use it when an entry is false or no longer
    matters at all. A death or a ruin is a fact to revise in, and no reason to forget."""
    found = changeable(context, entry)
    return commit(
        context, "forget", found.label, [revision_of(found, {"deleted": True})], f"Forgot {found.label}."
    )


@tool(destructive=True)
def merge_lore(
    context: ToolContext,
    entries: Annotated[
        list[str], Field(description="Titles or ids. The first is kept, and takes in the others.")
    ],
    content: Annotated[
        str, Field(description="The complete merged text. Leave out to join their texts.")
    ] = "",
    title: Annotated[str, Field(description="A new title.")] = "",
) -> str:
    """Make one entry of several. Use it when they are about the same subject."""
    found = list({each.id: each for each in (changeable(context, name) for name in entries)}.values())
    if not found:
        raise InvalidError("A merge needs two different entries. Name them in `entries`.")
    changes, kept = edits.merged(found, title, content), title.strip() or found[0].label
    return commit(context, "merge", kept, changes, f"Merged {len(found)} entries into {kept}.")


@tool(destructive=True)
def split_lore(
    context: ToolContext,
    entry: Name,
    parts: Annotated[
        list[SplitPart],
        Field(description="Two or more, which share out all its text. The first stays in it."),
    ],
) -> str:
    """Make several entries of one. Use it when an entry has grown to cover more than one subject."""
    found = changeable(context, entry)
    changes = edits.split(found, [edits.TextPart(part.title, part.content, part.keys) for part in parts])
    # The parts may tell what this chapter has added, and an earlier one still sees the entry unsplit.
    for part in changes[1:] if context.view.as_of else ():
        del part.fields["since"]
    return commit(
        context,
        "split",
        found.label,
        changes,
        f"Split {found.label} into {', '.join(part.title for part in parts)}.",
    )


@tool()
def reorganize_lore(
    context: ToolContext,
    entries: Annotated[list[str], Field(min_length=1, description="Titles or ids.")],
    category: Category = "",
    arc: Annotated[
        str | None, Field(description="The arc to put them in. A new name starts one, and empty is none.")
    ] = None,
) -> str:
    """Move entries to another category of the tree, or into an arc. Use it when they are misfiled, or when
    loose scenes turn out to be one thread of the story."""
    if not category.strip() and arc is None:
        raise InvalidError("Say where they go: give a `category`, an `arc`, or both.")
    found = list({each.id: each for each in (changeable(context, name) for name in entries)}.values())
    threaded = {} if arc is None else {"thread": recaps.arc_named(context.runtime, context.view, arc)}
    for each in found if category.strip() else ():
        _check_movable(context, each)
    changes = [
        revision_of(each, threaded).model_copy(update={"category": category.strip()}) for each in found
    ]
    subject, places = ", ".join(each.label for each in found), filter(None, (category.strip(), arc))
    return commit(
        context, "reorganize", subject, changes, f"Moved {subject} to {' and '.join(places) or 'no arc'}."
    )


def changeable(context: ToolContext, reference: str) -> Entry:
    entry = named(context, reference)
    book_for(context, entry.book_id)
    check_open_to_models(entry)
    return entry


def check_read(context: ToolContext, entry: Entry, version: int | None) -> None:
    """The refusal shows the entry, so that the next call can succeed."""
    read = context.shown.get(entry.id) if version is None else version
    if read != entry.version:
        cause = "You haven't read" if read is None else "There is a newer version of"
        raise ConflictError(
            f"{cause} {entry.label}. Here it is. Repeat your change on this text, with version "
            f"{entry.version}.\n{as_data(in_full(context, entry))}"
        )


def _check_movable(context: ToolContext, entry: Entry) -> None:
    with context.runtime.database.read() as connection:
        if trees.filing(connection, entry.id).pinned:
            raise ForbiddenError(f"The user has filed {entry.label} by hand. Leave it where it is.")
