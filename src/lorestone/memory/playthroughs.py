"""Playthroughs: looking from one, making a chat the sequel of another, and making memories canon."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection

from lorestone.core.change import FeedItem
from lorestone.core.chat import Chat
from lorestone.core.entry import Entry, Frozen, state_of
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.view import View, check_writable
from lorestone.lore import writes
from lorestone.runtime import Runtime
from lorestone.store import books, chats, entries, playthroughs, revisions

CANON = "canon"


class Remembered(Frozen):
    """An entry as a playthrough has it, and as canon does, if at all."""

    entry: Entry
    canon: Entry | None


def chat_named(runtime: Runtime, campaign_id: str, name: str) -> Chat:
    """By its id, the client's name for it, or words of its title."""
    every, words = runtime.read(chats.of_campaign, campaign_id), name.strip().casefold()
    found = (
        [each for each in every if name in (each.id, each.hint)]
        or [each for each in every if words == each.title.casefold()]
        or [each for each in every if words and words in each.title.casefold()]
    )
    if not found:
        raise NotFoundError(f"This campaign has no chat called {name}. `lorestone chats` lists them.")
    if len(found) > 1:
        some = "; ".join(f"{each.id} ({each.title})" for each in found[:5])
        raise InvalidError(f"{len(found)} chats are called {name}. Name one by its id: {some}.")
    return found[0]


def view_from(runtime: Runtime, campaign_id: str, name: str) -> View:
    """The owner's, of canon or of a chat's playthrough."""
    if name == CANON:
        return View(campaign_id, alone=True)
    chat = chat_named(runtime, campaign_id, name)
    return View(campaign_id, chat.head_id, chat_id=chat.id, alone=True)


def link(runtime: Runtime, campaign_id: str, chat_id: str, after_id: str | None) -> Chat:
    """Make a chat the sequel of another, or of none."""
    with runtime.database.write() as connection:
        chat = chats.get(connection, campaign_id, chat_id)
        if after_id and _would_circle(connection, chat.id, chats.get(connection, campaign_id, after_id)):
            raise InvalidError("A chat can't come after itself, or its own sequel.")
        chats.link(connection, chat.id, after_id)
        return chats.get(connection, campaign_id, chat.id)


def latest_other(connection: Connection, campaign_id: str, chat_id: str | None) -> Chat | None:
    """The chat that this one most likely continues: the latest that has memories, else the latest."""
    every = chats.of_campaign(connection, campaign_id)
    others = [each for each in every if not _would_circle(connection, chat_id, each)]
    return next((each for each in others if _has_memories(connection, each)), next(iter(others), None))


def offer(runtime: Runtime, campaign_id: str, chat_id: str | None) -> Chat | None:
    """For a chat that has begun afresh: another, whose memories it could have."""
    if not runtime.settings(campaign_id).memory.keeps_chats_apart:
        return None
    with runtime.database.read() as connection:
        chat = playthroughs.row_of(connection, chat_id)
        if (chat and (chat.after_id or chat.fork_id)) or not revisions.by_replies(connection, campaign_id):
            return None
        earlier = latest_other(connection, campaign_id, chat_id)
        return earlier if earlier and _has_memories(connection, earlier) else None


def remembered(connection: Connection, view: View, among: Collection[str] | None = None) -> list[Remembered]:
    """What differs from canon, oldest first."""
    written = revisions.written_by_replies(connection, view)
    overlay = {key: versions for key, versions in written.items() if among is None or key in among}
    attached = {book.id for book in books.of_campaign(connection, view.campaign_id)}
    canon = {
        key: each.entry for key, each in entries.folded_many(connection, dict.fromkeys(overlay, ())).items()
    }
    found = [
        Remembered(entry=entry, canon=canon.get(entry.id))
        for _, entry in entries.folded_many(connection, overlay).values()
        if entry.book_id in attached
        and (state_of(entry) != state_of(canon[entry.id]) if entry.id in canon else not entry.deleted)
    ]
    return sorted(found, key=lambda each: each.entry.created_at)


def make_canon(runtime: Runtime, view: View, entry_ids: Collection[str] | None = None) -> list[Entry]:
    """What a playthrough wrote to these entries, or to any, then stands in every chat. All or none."""
    if view.chat_id is None:
        raise InvalidError("Choose the playthrough whose memories are to be canon.")
    with writes.writing(runtime) as write:
        connection, made = write.connection, []
        overlay = revisions.written_by_replies(connection, replace(view, alone=True))
        every = {each.entry.id: each for each in remembered(connection, replace(view, alone=True))}
        for entry_id in every if entry_ids is None else dict.fromkeys(entry_ids):
            if entry_id not in every:
                label = entries.get(connection, view, entry_id).label
                raise InvalidError(f"{label} is the same in this playthrough as in canon.")
            check_writable(books.get(connection, every[entry_id].entry.book_id))
            made.append(entry := entries.settle(connection, every[entry_id].entry, overlay[entry_id]))
            for check in runtime.feed.checks:
                check(connection, entry)
            write.announce(view.campaign_id, FeedItem(entry))
    return made


def _would_circle(connection: Connection, chat_id: str | None, earlier: Chat) -> bool:
    return any(each.id == chat_id for each in playthroughs.continued(connection, earlier.id))


def _has_memories(connection: Connection, chat: Chat) -> bool:
    return revisions.any_during(connection, chat.campaign_id, revisions.inherited_from(connection, chat.id))
