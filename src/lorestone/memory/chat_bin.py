"""Forgetting a chat: it goes to the bin, and what its replies wrote stays or goes with it."""

from sqlalchemy import Connection

from lorestone.chats.asides import told_in
from lorestone.core.chat import Chat, Message
from lorestone.core.entry import Entry, Frozen
from lorestone.core.errors import NotFoundError
from lorestone.core.view import View
from lorestone.index.passages import message_digest
from lorestone.runtime import Runtime
from lorestone.store import books, chats, entries, revisions, vectors
from lorestone.store.entries import Origin


class ChatWrites(Frozen):
    """The titles of the entries that a chat's replies have written, on its latest path."""

    recorded: list[str]
    changed: list[str]


def writes_of(runtime: Runtime, campaign_id: str, chat_id: str) -> ChatWrites:
    with runtime.database.read() as connection:
        recorded, changed = _written(connection, chats.get(connection, campaign_id, chat_id))
    return ChatWrites(recorded=[each.label for each in recorded], changed=[each.label for each in changed])


def forget(runtime: Runtime, campaign_id: str, chat_id: str, *, keep_writes: bool = True) -> None:
    """Without `keep_writes`, the entries that it recorded go to the bin, and its changes are taken back."""
    prefix = runtime.settings(campaign_id).commands.prefix
    with runtime.database.write() as connection:
        chat = chats.get(connection, campaign_id, chat_id)
        recorded = [] if keep_writes else _written(connection, chat)[0]
        last = chats.put_in_bin(connection, chat, keep_writes=keep_writes)
        for entry in recorded:
            entries.copy_to_bin(
                connection, entry, Origin("person", "chat forgotten", View(campaign_id, last))
            )
        texts = chats.texts(connection, chat.id)
        told = {told_in(Message(role, text), prefix) for text in texts for role in ("user", "assistant")}
        vectors.remove(connection, set(map(message_digest, texts | told)))


def binned(runtime: Runtime, campaign_id: str) -> list[Chat]:
    """The last to be forgotten first."""
    return runtime.read(chats.of_campaign, campaign_id, binned=True)


def restore(runtime: Runtime, campaign_id: str, chat_id: str) -> None:
    """With all that its replies wrote."""
    with runtime.database.write() as connection:
        chats.take_from_bin(connection, _in_bin(connection, campaign_id, chat_id))


def erase(runtime: Runtime, campaign_id: str, chat_id: str) -> None:
    """The words of a chat in the bin, for good. The lore stays as it is."""
    with runtime.database.write() as connection:
        chats.erase(connection, _in_bin(connection, campaign_id, chat_id).id)


def _in_bin(connection: Connection, campaign_id: str, chat_id: str) -> Chat:
    for chat in chats.of_campaign(connection, campaign_id, binned=True):
        if chat.id == chat_id:
            return chat
    raise NotFoundError(f"This campaign's bin has no chat with the id {chat_id}.")


def _written(connection: Connection, chat: Chat) -> tuple[list[Entry], list[Entry]]:
    """Those that would go with it, and those that would stay without its changes."""
    view = View(chat.campaign_id)
    path = {turn.id for turn in chats.leading_to(connection, chat.head_id)}
    writes = revisions.of_turns(connection, chat.campaign_id, path)
    overlay = revisions.written_by_replies(connection, view)
    now = entries.folded_many(connection, {each.entry_id: overlay.get(each.entry_id, ()) for each in writes})
    attached = {book.id for book in books.of_campaign(connection, chat.campaign_id)}
    live = [each.entry for each in sorted(now.values(), key=lambda each: each.entry.created_at)]
    live = [entry for entry in live if entry.book_id in attached]
    # A person who has edited one has made it theirs.
    made = {each.entry_id for each in writes if each.parent is None}
    made -= entries.folded_many(connection, dict.fromkeys(made, ())).keys()
    return (
        [entry for entry in live if entry.id in made and not entry.deleted],
        [entry for entry in live if entry.id not in made],
    )
