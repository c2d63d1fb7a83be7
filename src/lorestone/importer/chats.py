"""A chat log into a campaign: as a new chat, or as more of the one that it made before."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from lorestone.core.chat import Message, Turn
from lorestone.core.reports import ImportReport
from lorestone.formats.document import ChatLog
from lorestone.store import chats
from lorestone.store.tables import as_datetime, new_id, now

# Every chat with a character opens with the same greeting, so one shared message proves nothing.
_SHARED_OPENING, _SHARED_MIDDLE = 2, 4

# By parent, role and text.
_Turns = dict[tuple[str | None, str, str], Turn]


def import_chat(connection: Connection, campaign_id: str, log: ChatLog, report: ImportReport) -> None:
    if not log.turns:
        report.warnings.append("it has no messages, so no chat was made.")
        return
    report.messages = len(log.turns)
    for chat in chats.of_campaign(connection, campaign_id):
        tree = chats.tree(connection, chat.id)
        whole = _with_its_start(tree, log)
        stored = _by_place(whole or tree)
        shared = _shared_opening(stored, log)
        needed = min(_SHARED_OPENING, len(log.turns)) if chat.title == log.title else len(log.turns)
        if whole or (shared >= needed and (chat.title == log.title or shared >= _SHARED_OPENING)):
            new, last = _grow(stored, log)
            if shared < len(log.turns) or _is_swipe_of_head(last, chat.head_id, stored):
                chat = chat.model_copy(update={"head_id": last.id, "updated_at": as_datetime(now())})
            elif whole:
                chat = chat.model_copy(update={"updated_at": as_datetime(now())})
            chats.save(connection, chat, [*whole, *new])
            return
    new, last = _grow({}, log)
    chats.add(connection, campaign_id, log.title, new, head_id=last.id)


def _with_its_start(tree: Sequence[Turn], log: ChatLog) -> list[Turn]:
    """A chat that was first met midway, under the log's earlier turns. Empty for any other chat."""
    opening = [(turn.role, turn.content) for turn in tree[:_SHARED_MIDDLE]]
    said = [(message.role, message.content.strip()) for message, _ in log.turns]
    starts = [
        n for n, each in enumerate(said) if [each] == opening[:1] and said[n : n + _SHARED_MIDDLE] == opening
    ]
    if len(opening) < _SHARED_MIDDLE or len(starts) != 1 or not starts[0]:
        return []
    if [turn for turn in tree if turn.parent_id is None] != [tree[0]]:
        return []
    earlier, last = _grow({}, log._replace(turns=log.turns[: starts[0]]))
    shift = starts[0] - tree[0].position
    return earlier + [
        replace(turn, parent_id=turn.parent_id or last.id, position=turn.position + shift) for turn in tree
    ]


def _by_place(tree: Sequence[Turn]) -> _Turns:
    return {(turn.parent_id, turn.role, turn.content.strip()): turn for turn in tree}


def _shared_opening(stored: _Turns, log: ChatLog) -> int:
    parent_id = None
    for shared, (message, _) in enumerate(log.turns):
        if (turn := stored.get((parent_id, message.role, message.content.strip()))) is None:
            return shared
        parent_id = turn.id
    return len(log.turns)


def _is_swipe_of_head(last: Turn, head_id: str | None, stored: _Turns) -> bool:
    return any(turn.id == head_id != last.id and turn.parent_id == last.parent_id for turn in stored.values())


def _grow(stored: _Turns, log: ChatLog) -> tuple[list[Turn], Turn]:
    """The turns that the log adds, and the last of its chosen path."""
    new: list[Turn] = []

    def turn_of(message: Message, content: str, parent_id: str | None, position: int) -> Turn:
        place = (parent_id, message.role, content.strip())
        if place not in stored:
            stored[place] = Turn(new_id(), parent_id, position, message.role, content.strip(), message.name)
            new.append(stored[place])
        return stored[place]

    path: list[Turn] = []
    for position, (message, swipes) in enumerate(log.turns):
        parent_id = path[-1].id if path else None
        for swipe in swipes:
            turn_of(message, swipe, parent_id, position)
        path.append(turn_of(message, message.content, parent_id, position))
    return new, path[-1]
