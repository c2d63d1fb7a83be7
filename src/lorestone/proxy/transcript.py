"""One reply's rounds of tool calls, as the provider is shown them. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple

from cachetools import FIFOCache

from lorestone.proxy.dialects import Body, Choice, ToolDialect
from lorestone.proxy.weaving import Result, Round, ToolCall
from lorestone.tools.definition import Tool


class _Unseen(NamedTuple):
    """What lay behind a message that handed the client a call of its own."""

    messages: list[Body]
    our_results: list[Body]


# By the chat's id and the call's.
HandedOver = FIFOCache[tuple[str, str], _Unseen]


class Transcript:
    def __init__(self, dialect: ToolDialect, body: Body, chat_id: str, handed_over: HandedOver) -> None:
        self._dialect = dialect
        self._body = body
        self._chat_id = chat_id
        self._handed_over = handed_over
        self._history: list[Body] = list(body["messages"])
        last = self._history[-1]
        started = last.get("role") == "assistant" and not dialect.call_ids(last)
        self._prefill = [self._history.pop()] if started else []
        self._rounds: list[Body] = []

    def restore(self) -> None:
        """Put back what the client never saw: our calls, and the signatures that the provider demands."""
        for number in reversed(range(len(self._history))):
            ids = self._dialect.call_ids(self._history[number])
            if unseen := next(
                filter(None, (self._handed_over.get((self._chat_id, each)) for each in ids)), None
            ):
                following = self._dialect.join_results(unseen.our_results, self._history[number + 1 :])
                self._history[number:] = [*unseen.messages, *following]
            elif not ids and self._history[number].get("role") == "assistant":
                # Some servers number their calls afresh in each reply.
                return

    def request(self, tools: Sequence[Tool], choice: Choice | Tool) -> Body:
        messages = [*self._history, *self._rounds, *self._prefill]
        return self._dialect.offer(self._body | {"messages": messages}, tools, choice)

    def add(
        self, ended: Round, results: Sequence[Result], theirs: Sequence[ToolCall], *, wrote: bool
    ) -> None:
        """A prefill waits at the end until a round has written on from it."""
        message = ended.message
        if self._prefill and wrote:
            message = self._dialect.after_prefill(self._prefill.pop(), message)
        ours = self._dialect.results(results)
        for call in theirs:
            self._handed_over[self._chat_id, call.id] = _Unseen([*self._rounds, message], ours)
        self._rounds += [message, *ours]
