"""The tools that add, change and remove entries."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from lorestone.codex import filing
from lorestone.memory import duplicates, edits, story
from lorestone.model.change import Change
from lorestone.model.entry import Entry
from lorestone.model.errors import ConflictError, ForbiddenError, InvalidError
from lorestone.model.view import check_open_to_models
from lorestone.store import trees
from lorestone.tools.committing import book_for, commit
from lorestone.tools.definition import tool
from lorestone.tools.desk import Desk
from lorestone.tools.showing import as_data, in_full, named

Name = Annotated[str, Field(description="Its title or id.")]
Keys = Annotated[list[str] | None, Field(description="Names and words that should call it up.")]
Category = Annotated[
    str, Field(description="A category of the tree, such as People/Smugglers. A new one is made.")
]


class Part(BaseModel):
    title: str
    content: str
    keys: list[str] = Field(default_factory=list)


@tool()
def record_lore(
    desk: Desk,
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
    target, title = book_for(desk, book), " ".join(title.split())
    twin = duplicates.find(desk.runtime, desk.view, desk.settings, title, content)
    fields: dict[str, Any] = {
        "title": title,
        "content": content.strip(),
        "kind": kind.strip(),
        "keys": keys or [],
    }
    fields |= {"tags": tags or [], "thread": story.arc_named(desk.runtime, desk.view, arc)}
    fields |= {"visibility": "secret", "known_to": known_to} if known_to else {}
    category = category.strip() or filing.default_category(desk.runtime.nodes(target.id), kind)
    said = commit(
        desk,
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
    desk: Desk,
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
    found = changeable(desk, entry)
    mode = mode or ("replace" if passage else "append")
    if version is not None or (mode == "whole" and content is not None):
        check_read(desk, found, version)
    fields: dict[str, Any] = {"title": title.strip()} if title.strip() else {}
    fields |= {"keys": list(dict.fromkeys([*found.keys, *keys]))} if keys else {}
    if mode == "replace":
        fields["content"] = edits.with_passage_replaced(found, passage, content or "")
    elif content is not None or not fields:
        fields["content"] = (edits.appended if mode == "append" else edits.rewritten)(found, content or "")
    return commit(desk, "revise", found.label, [edits.revision(found, fields)], f"Revised {found.label}.")


@tool(destructive=True)
def forget_lore(
    desk: Desk, entry: Name, reason: Annotated[str, Field(description="Why, for the user.")] = ""
) -> str:
    """Put an entry in the bin, from which the user can restore it. Use it when an entry is false or no longer
    matters at all. A death or a ruin is a fact to revise in, and no reason to forget."""
    found = changeable(desk, entry)
    return commit(
        desk, "forget", found.label, [edits.revision(found, {"deleted": True})], f"Forgot {found.label}."
    )


@tool(destructive=True)
def merge_lore(
    desk: Desk,
    entries: Annotated[
        list[str], Field(description="Titles or ids. The first is kept, and takes in the others.")
    ],
    content: Annotated[
        str, Field(description="The complete merged text. Leave out to join their texts.")
    ] = "",
    title: Annotated[str, Field(description="A new title.")] = "",
) -> str:
    """Make one entry of several. Use it when they are about the same subject."""
    found = list({each.id: each for each in (changeable(desk, name) for name in entries)}.values())
    if not found:
        raise InvalidError("A merge needs two different entries. Name them in `entries`.")
    changes, kept = edits.merged(found, title, content), title.strip() or found[0].label
    return commit(desk, "merge", kept, changes, f"Merged {len(found)} entries into {kept}.")


@tool(destructive=True)
def split_lore(
    desk: Desk,
    entry: Name,
    parts: Annotated[
        list[Part], Field(description="Two or more, which share out all its text. The first stays in it.")
    ],
) -> str:
    """Make several entries of one. Use it when an entry has grown to cover more than one subject."""
    found = changeable(desk, entry)
    changes = edits.split(found, [edits.Part(part.title, part.content, part.keys) for part in parts])
    return commit(
        desk,
        "split",
        found.label,
        changes,
        f"Split {found.label} into {', '.join(part.title for part in parts)}.",
    )


@tool()
def reorganize_lore(
    desk: Desk,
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
    found = list({each.id: each for each in (changeable(desk, name) for name in entries)}.values())
    threaded = {} if arc is None else {"thread": story.arc_named(desk.runtime, desk.view, arc)}
    for each in found if category.strip() else ():
        _check_movable(desk, each)
    changes = [
        edits.revision(each, threaded).model_copy(update={"category": category.strip()}) for each in found
    ]
    subject, places = ", ".join(each.label for each in found), filter(None, (category.strip(), arc))
    return commit(
        desk, "reorganize", subject, changes, f"Moved {subject} to {' and '.join(places) or 'no arc'}."
    )


def changeable(desk: Desk, reference: str) -> Entry:
    entry = named(desk, reference)
    book_for(desk, entry.book_id)
    check_open_to_models(entry)
    return entry


def check_read(desk: Desk, entry: Entry, version: int | None) -> None:
    """The refusal shows the entry, so that the next call can succeed."""
    read = desk.shown.get(entry.id) if version is None else version
    if read != entry.version:
        cause = "You haven't read" if read is None else "There is a newer version of"
        raise ConflictError(
            f"{cause} {entry.label}. Here it is. Repeat your change on this text, with version "
            f"{entry.version}.\n{as_data(in_full(desk, entry))}"
        )


def _check_movable(desk: Desk, entry: Entry) -> None:
    with desk.runtime.database.read() as connection:
        if trees.filing(connection, entry.id).pinned:
            raise ForbiddenError(f"The user has filed {entry.label} by hand. Leave it where it is.")
