"""A request's text, in terms that no dialect owns."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

BREAK = "\n\n"
# The place of a system prompt that is a field of the request and not a message.
SYSTEM_FIELD = -1


class Spot(NamedTuple):
    """A place in a request. Content that is a plain string counts as block 0."""

    message: int
    block: int = 0
    offset: int = 0


class Piece(NamedTuple):
    """A stretch of text. A call of a tool or its result has the role `tool`."""

    spot: Spot
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    name: str = ""

    @property
    def end(self) -> Spot:
        message, block, offset = self.spot
        return Spot(message, block, offset + len(self.text))

    def spot_at(self, offset: int) -> Spot:
        return Spot(self.spot.message, self.spot.block, self.spot.offset + offset)

    def part(self, start: int, stop: int | None = None) -> "Piece":
        return Piece(self.spot_at(start), self.role, self.text[start:stop], self.name)

    def paragraphs(self) -> Iterator["Piece"]:
        if BREAK not in self.text:
            yield self
            return
        offset = 0
        for text in self.text.split(BREAK):
            if text.strip():
                yield Piece(self.spot_at(offset), self.role, text, self.name)
            offset += len(text) + len(BREAK)
