"""The text that keys are looked for in, laid out as SillyTavern lays it out."""

from collections.abc import Sequence

from lorestone.index.keys import Reading
from lorestone.model.entry import CardText, Entry
from lorestone.recall.context import Context

# Before each piece, so that a regex can tell where a message begins.
_MARK = "\x01"
_DEEPEST = 1000


class ScannedText:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._chat: dict[int, Reading] = {}
        self._card: dict[str, Reading] = {}
        # The content of activated entries.
        self.buffer = Reading("")
        # The entries that are possible by it, and by the rest, for each depth.
        self._in_buffer: set[int] = set()
        self._outside_the_buffer: dict[int, set[int]] = {}

    def for_entry(self, entry: Entry, depth: int, *, with_buffer: bool) -> list[Reading]:
        depth = depth if entry.rules.scan_depth is None else entry.rules.scan_depth
        if depth <= 0:
            return []
        texts = [self._chat_to(depth)]
        texts += [
            self._card_text(name) for name in entry.rules.also_scan if self._context.scene.card.get(name)
        ]
        return [*texts, self.buffer] if with_buffer and self.buffer.text else texts

    def possible(self, depth: int) -> set[int]:
        """Every entry whose keys might pass. The rest needn't be tried."""
        if depth not in self._outside_the_buffer:
            self._outside_the_buffer[depth] = self._possible_to(depth)
        return self._outside_the_buffer[depth] | self._in_buffer

    def _possible_to(self, depth: int) -> set[int]:
        index = self._context.index
        deepest = max([depth, *(index[slot].rules.scan_depth or 0 for slot in self._context.traits.own_scan)])
        slots = self._possible_in(self._chat_to(deepest))
        if self._context.traits.own_scan:
            slots = slots.union(*map(self._possible_in, map(self._card_text, self._context.scene.card)))
        return slots

    def add_to_buffer(self, contents: Sequence[str]) -> None:
        if len(contents) > 1 or any(contents):
            piece = self._context.keys.read_contents(f"\n{_MARK}", contents)
            self._in_buffer |= self._possible_in(piece)
            self.buffer.text += piece.text
            self.buffer.count_in(piece)

    def _possible_in(self, text: Reading) -> set[int]:
        return self._context.keys.possible(text, self._context.settings.keywords)

    def _chat_to(self, depth: int) -> Reading:
        messages = self._context.scene.messages
        depth = min(depth, _DEEPEST, len(messages))
        if depth not in self._chat:
            # In `auto` a speaker is no topic: recall.character_boost is the way to ask for that.
            names = self._context.settings.keywords.include_names and self._context.exact
            lines = (
                f"{message.name}: {message.content}" if names and message.name else message.content
                for message in reversed(messages[len(messages) - depth :])
            )
            self._chat[depth] = self._context.keys.read("\n".join(_MARK + line.strip() for line in lines))
        return self._chat[depth]

    def _card_text(self, name: CardText) -> Reading:
        if name not in self._card:
            self._card[name] = self._context.keys.read(f"\n{_MARK}{self._context.scene.card[name]}")
        return self._card[name]
