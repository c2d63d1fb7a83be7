"""Reading a provider's answer as it passes. Nothing here changes a byte of it."""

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


class StreamCheck:
    """Lets a stream through in whole lines, up to one that no client could read."""

    def __init__(self, dialect: Dialect) -> None:
        self._reader = ReplyReader(dialect)
        self._unfinished = b""
        self._is_stream = self._has_failed = False
        self.fault = ""

    def feed(self, chunk: bytes) -> bytes:
        lines = (self._unfinished + chunk).splitlines(keepends=True)
        self._unfinished = lines.pop() if lines and lines[-1][-1] not in b"\r\n" else b""
        for number, line in enumerate(lines):
            self._is_stream |= line.startswith(b"data:")
            self._has_failed |= _STREAMED_ERROR.match(line) is not None
            if line.startswith(b"data:") and not (is_json(line[5:]) or line[5:].strip() in (b"", b"[DONE]")):
                self.fault = "sent a chunk that is not JSON"
                return b"".join(lines[:number])
            self._reader.feed_stream(line)
        return b"".join(lines)

    def end(self) -> bytes:
        """What was still held back."""
        last = self.feed(b"\n")[:-1] if self._unfinished else b""
        if self._is_stream and not (self.fault or self._reader.ended or self._has_failed):
            self.fault = "ended its stream before the end of the reply"
        return last


def is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        return False
    return True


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
