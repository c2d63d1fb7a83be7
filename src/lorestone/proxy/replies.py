"""Reading a provider's answer as it passes. Nothing here changes a byte of it, or fails on one."""

import json
import re
from collections.abc import Callable

from lorestone.proxy.dialects import Body, Dialect, Event

# Providers agree on no code for this, so it is told by its wording.
_TOO_LONG = re.compile(
    rb"context[ _-](?:length|size|window|limit)|maximum context|(?:prompt|input) is too long"
    rb"|too many (?:input )?tokens|exceeds the maximum number of tokens|maximum (?:model|prompt) length"
    rb"|reduce the length of the (?:messages|prompt)|tokens \+ `?max_new_tokens",
    re.IGNORECASE,
)
_OF_TOOLS = re.compile(rb"tool|function", re.IGNORECASE)
_STREAMED_ERROR = re.compile(rb'^(?:event: ?error|error:|(?:data: ?)?\{\s*"error"\s*:)', re.MULTILINE)


def is_too_long(status: int, start: bytes) -> bool:
    """Whether the start of an answer refuses the prompt for its length. Some say so inside a 200."""
    refused = status in (400, 413, 422, 500) or (status == 200 and _STREAMED_ERROR.search(start) is not None)
    return refused and _TOO_LONG.search(start) is not None


def refuses_tools(status: int, start: bytes) -> bool:
    """Whether a request with tools may have been refused for them. Only asking without can tell."""
    failed = status in (404, 500, 501) or (status == 200 and _STREAMED_ERROR.search(start) is not None)
    return status in (400, 422) or (failed and _OF_TOOLS.search(start) is not None)


class DataLines:
    """The data of a stream's events, from chunks that may be cut anywhere."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, self._unfinished = (self._unfinished + chunk).replace(b"\r", b"\n").split(b"\n")
        return [line[5:].strip() for line in lines if line.startswith(b"data:")]


class ReplyReader:
    """Gathers the reply's text."""

    def __init__(self, dialect: Dialect) -> None:
        self.ended = False
        self.dialect = dialect
        self._parts: list[str] = []
        self._lines = DataLines()

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def feed_stream(self, chunk: bytes) -> None:
        for data in self._lines.feed(chunk):
            self.ended |= data == b"[DONE]"
            self._read(self.dialect.read_event, data)

    def feed_answer(self, answer: bytes) -> None:
        self._read(self.dialect.read_answer, answer)
        self.ended = True

    def _read(self, read: Callable[[Body], Event], data: bytes) -> None:
        try:
            event = read(json.loads(data))
        except (ValueError, TypeError, AttributeError, RecursionError):
            return
        self._parts.append(event.text)
        self.ended |= event.ends
