"""What the models last wrote in each campaign, by which a prompt of an unknown layout is told into turns."""

from collections import deque

from lorestone.runtime import Runtime
from lorestone.store import chats

_CHATS, _REPLIES = 8, 500


class LatestReplies:
    """A campaign's are held from the first time that they are needed."""

    def __init__(self) -> None:
        self._held: dict[str, deque[str]] = {}

    def of(self, runtime: Runtime, campaign_id: str) -> list[str]:
        if campaign_id not in self._held:
            latest = reversed(chats.latest(runtime.database, campaign_id, _CHATS))
            turns = (turn for chat_id in latest for turn in runtime.read(chats.tree, chat_id))
            replies = (turn.content for turn in turns if turn.role == "assistant")
            self._held.setdefault(campaign_id, deque(replies, _REPLIES))
        return list(self._held[campaign_id])

    def add(self, campaign_id: str, reply: str) -> None:
        if campaign_id in self._held:
            self._held[campaign_id].append(reply)
