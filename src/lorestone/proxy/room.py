"""Fitting a request to its model's context: what lore may take, and which old messages make room for it.

Nothing is left out until it must be. Then a block goes at once, and the same messages stay out from turn to
turn, so that the provider's cache holds until the next cut. Sizes here are by our estimate.
"""

import json
import threading
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from cachetools import LRUCache
from propcache.api import cached_property

from lorestone.chats.story import Piece, Story
from lorestone.core.entry import is_standing
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import LeftOut
from lorestone.core.tracker import full_text
from lorestone.index.cache import showing
from lorestone.index.traits import Traits
from lorestone.llm.limits import Context, ModelLimits, Sample
from lorestone.proxy.cutting import boundaries
from lorestone.proxy.dialects import Body, whole_number
from lorestone.runtime import Runtime
from lorestone.turns.exchange import Exchange
from lorestone.turns.turn import with_lore

# What a chat template spends on each message, about; and a model on a picture, by Ollama's reckoning.
_TOKENS_A_MESSAGE, _TOKENS_A_PICTURE = 5, 768
_CAPS = ("max_completion_tokens", "max_tokens", "max_new_tokens", "max_length", "n_predict", "num_predict")
# KoboldCpp's and Ollama's. They cut a prompt at the size that its request gives.
_SIZES = ("max_context_length", "num_ctx")
# Text of the prompt that is no message.
_BESIDE = ("tools", "memory", "suffix")
_PICTURES = ("image", "image_url", "input_audio", "document", "file")
# Of what the card, the constants and the latest exchange leave: lore's share, and one cut's.
_LORE_SHARE, _BLOCK_SHARE = 1 / 3, 1 / 6
_LARGEST_BLOCK, _USUAL_REPLY = 8192, 1024
_QUOTED = 48


def stated(body: Body, names: Sequence[str]) -> int:
    """The first of these numbers that the request gives. Ollama takes them as `options`."""
    options = body.get("options")
    fields = body | options if isinstance(options, dict) else body
    return next(filter(None, (whole_number(fields.get(name)) for name in names)), 0)


def context_for(body: Body, limits: ModelLimits, setting: int) -> Context:
    if setting:
        return Context(setting, "proxy.context")
    asked, known = stated(body, _SIZES), limits.context
    if asked and (stated(body, ["num_ctx"]) or not 0 < known.tokens < asked):
        return Context(asked, "the client")
    # SillyTavern sends this to every server, though only some heed it.
    return known if known.tokens else Context(stated(body, ["truncation_length"]), "the client")


@dataclass(frozen=True)
class Room:
    """One request against its model."""

    body: Body
    story: Story
    pieces: Sequence[Piece]
    # The story in a body that was made from this one.
    read: Callable[[Body], Story]
    limits: ModelLimits
    context: Context
    # The start of the character's card, if it is known.
    card: str = ""
    # What Lorestone's own tools take.
    tools: int = 0
    # In place of what the context leaves, after a refusal that gave no figure to go by.
    guess: int = 0

    @cached_property
    def whole(self) -> Sample:
        """The client's prompt."""
        text = " ".join([piece.text for piece in self.pieces])
        beside = "".join(str(self.body[name]) for name in _BESIDE if self.body.get(name))
        around = _TOKENS_A_MESSAGE * len(self.body["messages"]) + sum(self._unread.values())
        return Sample(text, estimate_tokens(text) + estimate_tokens(beside) + around + self.tools)

    @property
    def cap(self) -> int:
        return stated(self.body, _CAPS)

    @property
    def reply(self) -> int:
        """In the model's tokens. A cap is often set far above any reply, and must not starve the prompt."""
        size = self.context.tokens
        return min(self.cap, size // 2) or min(size // 8, _USUAL_REPLY)

    @cached_property
    def scale(self) -> float:
        return self.limits.scale(self.whole)

    @property
    def capacity(self) -> int | None:
        if self.guess or not self.context.tokens:
            return self.guess or None
        return int((self.context.tokens - self.reply) / self.scale)

    @cached_property
    def starts(self) -> list[int]:
        """A cut is a place in this list. 0 leaves nothing out."""
        return boundaries(self.story, self.card)

    @cached_property
    def saved(self) -> list[int]:
        """By cut."""
        sources, first = self.story.sources, self.starts[0]
        is_merged = len(self.body["messages"]) < len(sources)
        sizes = (
            estimate_tokens(" ".join([piece.text for piece in source]))
            - 1
            + _TOKENS_A_MESSAGE * (not is_merged)
            for source in sources[first : self.starts[-1]]
        )
        before = list(accumulate(sizes, initial=0))
        return [0] + [before[start - first] + self._unread_among(first, start) for start in self.starts[1:]]

    @property
    def is_full(self) -> bool:
        """Even with all left out that may be."""
        return self.capacity is not None and self.taken(self.cut_for(0)) > self.capacity

    def taken(self, cut: int) -> int:
        return self.whole.tokens - (self.saved[cut] if cut else 0)

    def cut_for(self, lore: int) -> int:
        """The least that leaves room for that much, or else the most that may go."""
        needed = 0 if self.capacity is None else self.whole.tokens + lore - self.capacity
        return min(bisect_left(self.saved, needed), len(self.saved) - 1) if needed > 0 else 0

    def sample(self, cut: int, lore: int) -> Sample:
        """Of what is sent."""
        text = self.whole.text
        if cut:
            gone = {
                piece.spot for each in self.story.sources[self.starts[0] : self.starts[cut]] for piece in each
            }
            text = " ".join([piece.text for piece in self.pieces if piece.spot not in gone])
        return Sample(text, min(self.taken(cut), self.whole.tokens) + lore)

    def left_out(self, cut: int) -> LeftOut:
        messages = self.story.messages[self.starts[0] : self.starts[cut]]
        return LeftOut(
            messages=len(messages),
            tokens=round(self.saved[cut] * self.scale),
            first=_quoted(messages[0].content),
            last=_quoted(messages[-1].content),
            context=self.in_effect.tokens,
            source=self.in_effect.source,
        )

    @property
    def in_effect(self) -> Context:
        guessed = Context(round(self.guess * self.scale) + self.reply, "a prompt that the provider refused")
        return guessed if self.guess else self.context

    def capped(self, body: Body, taken: int) -> Body:
        """With no cap that is above what is left, since some servers cut the prompt to keep it free."""
        left = max(self.context.tokens - round(taken * self.scale), self.reply)
        if not self.context.tokens or self.cap <= left:
            return body

        def lowered(fields: Body) -> Body:
            return fields | {name: left for name in _CAPS if whole_number(fields.get(name)) > left}

        options = body.get("options")
        return lowered(body) | ({"options": lowered(options)} if isinstance(options, dict) else {})

    @cached_property
    def _unread(self) -> dict[int, int]:
        """By message: its calls, results and pictures, which have no piece's text."""
        return {
            number: _unread_tokens(message)
            for number, message in enumerate(self.body["messages"])
            if len(message) > 2 or not isinstance(message.get("content"), str)
        }

    def _unread_among(self, first: int, stop: int) -> int:
        start, end = (self.story.sources[number][0].spot.message for number in (first, stop))
        return sum(tokens for number, tokens in self._with_unread if start <= number < end)

    @cached_property
    def _with_unread(self) -> list[tuple[int, int]]:
        return [(number, tokens) for number, tokens in self._unread.items() if tokens]


def _quoted(text: str) -> str:
    words = " ".join(text[: 2 * _QUOTED].split())
    return words if len(words) <= _QUOTED else words[: _QUOTED - 1].rstrip() + "…"


def _unread_tokens(message: Body) -> int:
    content, is_result = message.get("content"), message.get("role") in ("tool", "function")
    calls = estimate_tokens(json.dumps(message["tool_calls"])) if message.get("tool_calls") else 0
    if not isinstance(content, list):
        return calls + (estimate_tokens(str(content)) if is_result else 0)
    blocks = (
        each for each in content if isinstance(each, dict) and (is_result or each.get("type") != "text")
    )
    return calls + sum(map(_block_tokens, blocks))


def _block_tokens(block: Body) -> int:
    if block.get("type") in _PICTURES:
        return _TOKENS_A_PICTURE
    if isinstance(block.get("content"), list):
        return _unread_tokens({"role": "tool", "content": block["content"]})
    return estimate_tokens(str(block.get("text") or block.get("content") or block.get("input") or ""))


class _Cuts:
    """By chat and context: the number that the first message kept had, and its words with the next one's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: LRUCache[object, tuple[int, object]] = LRUCache(1024)

    def find(self, room: Room, chat_id: str | None) -> int:
        with self._lock:
            number, words = self._latest.get((chat_id, room.context.tokens), (0, None))
        # A client that cuts its own history moves the message toward the front.
        cuts = reversed(range(1, bisect_left(room.starts, number + 1))) if number else ()
        return next((cut for cut in cuts if _words_at(room, cut) == words), 0)

    def keep(self, room: Room, chat_id: str | None, cut: int) -> None:
        with self._lock:
            self._latest[chat_id, room.context.tokens] = room.starts[cut], _words_at(room, cut)


def _words_at(room: Room, cut: int) -> int:
    return hash(tuple(each.content for each in room.story.messages[room.starts[cut] :][:2]))


def fit(runtime: Runtime, room: Room, begun: Exchange, *, lore: bool = True) -> tuple[Exchange, int]:
    """The exchange with its lore, and the cut that makes room for it."""
    capacity, chat_id, cuts = room.capacity, begun.view.chat_id, runtime.state(_Cuts)
    if capacity is None:
        return with_lore(runtime, begun, None if lore else 0), 0
    if not lore:
        cut = room.cut_for(0)
        return with_lore(runtime, _within(begun, room, cut), 0), cut
    if room.taken(0) < capacity // 4:
        return with_lore(runtime, begun, capacity - room.taken(0)), 0
    free = max(capacity - room.taken(len(room.starts) - 1), 0)
    constants = min(_constants(runtime, begun), free)
    share = constants + int((free - constants) * _LORE_SHARE)
    block = min(int((free - constants) * _BLOCK_SHARE), _LARGEST_BLOCK)

    def recalled(cut: int, most: int) -> Exchange:
        return with_lore(runtime, _within(begun, room, cut), max(most, 0), constants)

    def kept(cut: int) -> int:
        if begun.place.makes_a_turn:
            cuts.keep(room, chat_id, cut)
        return cut

    # An earlier cut stands, unless deleted messages or a better count have made it far too deep.
    if cut := cuts.find(room, chat_id):
        cut = kept(min(cut, room.cut_for(share + 2 * block)))
    needed = min(share, constants + (begun.settings.recall.budget or share))
    if room.taken(cut) + constants <= capacity:
        exchange = recalled(cut, max(capacity - room.taken(cut), share))
        if room.taken(cut) + (needed := exchange.lore.tokens) <= capacity:
            return exchange, cut
        # The controller is not asked again.
        begun = replace(begun, decision=exchange.decision)
    cut = kept(room.cut_for(needed + block))
    return recalled(cut, capacity - room.taken(cut)), cut


def _constants(runtime: Runtime, exchange: Exchange) -> int:
    """What the entries that go in on every turn take, with their wrappers."""
    with showing(runtime, exchange.view) as index:
        standing = filter(is_standing, (index[slot] for slot in index.part(Traits, Traits).forced))
        return sum(
            estimate_tokens(f"<{each.label}>\n{full_text(each)}\n</{each.label}>\n") for each in standing
        )


def _within(begun: Exchange, room: Room, cut: int) -> Exchange:
    """As recall must see it: what is left out has become the past."""
    if not cut:
        return begun
    messages, told = room.story.messages, begun.place.messages
    first, stop = room.starts[0], room.starts[cut]
    # The chat has no prefill, and has the commands that the request has lost.
    about = len(told) - len(messages) + stop + room.story.open_ended
    same = (number for number, each in enumerate(told) if each.content == messages[stop].content)
    kept = len(told) - min(same, key=lambda number: abs(number - about), default=about)
    return begun.seeing(
        max(kept, 1), room.left_out(cut), "\n".join(each.content for each in messages[:first])
    )
