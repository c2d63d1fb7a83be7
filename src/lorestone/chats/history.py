"""Looking back: a campaign's chats, their turns, and why each reply got the lore that it did."""

from lorestone.core.chat import Chat, TraceRecord, Turn
from lorestone.core.errors import NotFoundError
from lorestone.runtime import Runtime
from lorestone.store import chats, traces


class ChatSummary(Chat):
    # Messages on its latest path.
    length: int


class ChatTree(Chat):
    # On every path, oldest first.
    turns: list[Turn]

    def path(self) -> list[Turn]:
        """The latest one, from its first turn."""
        by_id = {turn.id: turn for turn in self.turns}
        path, turn = [], by_id.get(self.head_id or "")
        while turn:
            path.append(turn)
            turn = by_id.get(turn.parent_id or "")
        return path[::-1]


def summaries(runtime: Runtime, campaign_id: str) -> list[ChatSummary]:
    """The latest first."""
    with runtime.database.read() as connection:
        lengths = chats.lengths(connection, campaign_id)
        every = chats.of_campaign(connection, campaign_id)
    return [ChatSummary(**chat.model_dump(), length=lengths[chat.id]) for chat in every]


def tree(runtime: Runtime, campaign_id: str, chat_id: str) -> ChatTree:
    with runtime.database.read() as connection:
        chat = chats.get(connection, campaign_id, chat_id)
        return ChatTree(**chat.model_dump(), turns=chats.tree(connection, chat.id))


def recent_traces(
    runtime: Runtime, campaign_id: str, *, chat_id: str | None = None, turn_id: str | None = None, limit: int
) -> list[TraceRecord]:
    with runtime.database.read() as connection:
        return traces.recent(connection, campaign_id, chat_id=chat_id, turn_id=turn_id, limit=limit)


def trace(runtime: Runtime, campaign_id: str, trace_id: str) -> TraceRecord:
    with runtime.database.read() as connection:
        return traces.get(connection, campaign_id, trace_id)


def trace_of(runtime: Runtime, campaign_id: str, chat_id: str | None, turn: str | None) -> TraceRecord:
    """Of a reply, named by its id or its number on the chat's latest path; else of the latest request."""
    turn_id = turn
    if chat_id is not None:
        path = tree(runtime, campaign_id, chat_id).path()
        turn_id = next((each.id for each in path if str(each.position) == turn), turn)
    found = recent_traces(runtime, campaign_id, chat_id=chat_id, turn_id=turn_id, limit=1)
    if not found:
        what = "There is no trace yet" if turn is None else f"Turn {turn} has no trace"
        raise NotFoundError(f"{what}. Only the latest replies that came through the proxy have one.")
    return found[0]
