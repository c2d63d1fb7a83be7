"""What fits one reply: how each entry is written, what that costs, and where in the prompt it goes."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lorestone.core.entry import Entry, is_standing, is_tracker
from lorestone.core.results import Block
from lorestone.core.settings import Settings
from lorestone.core.text import expand_content, split_decorators, varies
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import full_text
from lorestone.recall import excerpts
from lorestone.recall.context import Candidate, Context, Wording

_FIELD = re.compile(r"\{\{(title|content|summary|kind)\}\}")
_MARKUP = re.compile(r'[<>"\[\]{}\x00-\x1f]')
_PROMPT_ORDER = (
    "system",
    "before_card",
    "after_card",
    "before_examples",
    "after_examples",
    "outlet",
    "before_note",
    "after_note",
    "at_depth",
    "last_user",
)

# A shorter text could stand in the prompt by chance.
_SHORTEST_REPEAT = 20


def wording_of(candidate: Candidate, context: Context) -> Wording:
    """Kept, since the same entries go in turn after turn."""
    entry, known = candidate.entry, context.wordings
    if candidate.slot not in known:
        content = expand_content(split_decorators(full_text(entry))[1], context.speakers)
        text = _written_out(entry, content, context) if content.strip() else ""
        known[candidate.slot] = Wording(content, text, estimate_tokens(text + "\n") if text else 0)
    return known[candidate.slot]


def _written_out(entry: Entry, content: str, context: Context) -> str:
    """The content goes in as written. The title gives way, so that neither can break the wrapper."""
    title = (
        " ".join(_MARKUP.sub(" ", expand_content(entry.label, context.speakers)).split()).strip("/ ")
        or "lore"
    )
    while f"</{title}>" in content:
        title += "_"
    fields = {"title": title, "content": content, "summary": entry.summary, "kind": entry.kind}
    template = entry.placement.template or context.settings.placement.template
    return _FIELD.sub(lambda match: fields[match[1]], template)


def place(chosen: Sequence[Candidate], context: Context) -> list[Block]:
    """In prompt order. Within a place: by the author's order, and among equals the best comes last."""
    places: dict[Block, list[Candidate]] = {}
    for candidate in reversed(chosen):
        if candidate.text:
            places.setdefault(_place_of(candidate.entry, context), []).append(candidate)
    blocks = []
    for empty in sorted(places, key=lambda block: (_PROMPT_ORDER.index(block.position), -block.depth)):
        ordered = sorted(places[empty], key=lambda candidate: _order(candidate.entry))
        blocks.append(replace(empty, text="\n".join(candidate.text for candidate in ordered)))
    return blocks


def _order(entry: Entry) -> float:
    return entry.rules.priority if entry.placement.order is None else entry.placement.order


def _place_of(entry: Entry, context: Context) -> Block:
    own, settings = entry.placement, context.settings.placement
    # No lorebook names `system` or `last_user`, so on an entry they are the user's own wish.
    obeyed = own.position is not None and (
        settings.authors_positions or own.position in ("system", "last_user")
    )
    if obeyed and own.position:
        position = own.position
    else:
        position = "system" if _never_changes(entry) else settings.position
    if position == "at_depth":
        depth = own.depth if obeyed and own.depth is not None else settings.depth
        return Block(position, "", depth=depth, role=own.role if obeyed and own.role else settings.role)
    return Block(position, "", outlet=own.outlet if position == "outlet" else "")


def _never_changes(entry: Entry) -> bool:
    """What may come and go stays out of the system prompt, or it would cost the provider's cache."""
    rules = entry.rules
    comes_and_goes = (
        rules.probability < 100
        or rules.groups
        or rules.delay
        or rules.cooldown
        or rules.triggers
        or rules.recursion_level
        or is_tracker(entry)
        or varies(entry.content)
    )
    return rules.constant and not comes_and_goes


class Allowance:
    """What is left for one reply."""

    def __init__(self, context: Context, taken: int = 0) -> None:
        self._context = context
        self._budget = context.settings.recall.budget
        self._entries = 0
        self._tokens = self._all_tokens = taken
        self._overflowed = False

    @property
    def full(self) -> bool:
        return 0 < self._context.limit <= self._entries

    @property
    def spent(self) -> bool:
        return self.full or self._overflowed

    @property
    def left(self) -> float:
        """In tokens."""
        ceiling = math.inf if self._context.ceiling is None else self._context.ceiling
        return min((self._budget or math.inf) - self._tokens, ceiling - self._all_tokens)

    def take(self, candidate: Candidate) -> str | None:
        """Count a candidate in, or say what it doesn't fit."""
        context, rules = self._context, candidate.entry.rules
        standing = is_standing(candidate.entry)
        counted = not standing and candidate.entry.id not in context.scene.pinned
        if self.full and counted:
            return f"over the limit of {context.limit} entries"
        if self._overflowed and not (rules.ignore_budget or is_tracker(candidate.entry)):
            return f"the budget of {self._budget} tokens is spent"
        _price(candidate, context, self.left)
        charged = not standing or (context.exact and rules.constant)
        if charged and not rules.ignore_budget and 0 < self._budget < self._tokens + candidate.tokens:
            # SillyTavern stops at the first entry that doesn't fit; `auto` goes on to smaller ones.
            self._overflowed = context.exact
            return f"its {candidate.tokens} tokens don't fit the budget of {self._budget}"
        if context.ceiling is not None and self._all_tokens + candidate.tokens > context.ceiling:
            return f"its {candidate.tokens} tokens don't fit the budget that the model's context leaves"
        self._entries += bool(candidate.text) and counted
        self._tokens += candidate.tokens if charged else 0
        self._all_tokens += candidate.tokens
        return None


def fit(candidates: Iterable[Candidate], allowance: Allowance, context: Context) -> list[Candidate]:
    kept = []
    for candidate in candidates:
        if refusal := allowance.take(candidate):
            context.trace.reject(candidate.entry, refusal, candidate.relevance)
        else:
            kept.append(candidate)
    return kept


def opening_tokens(settings: Settings, ceiling: int | None) -> int:
    """What the line ahead of the lore takes. A budget that it would take much of goes without it."""
    tokens = estimate_tokens(settings.placement.opening + "\n") if settings.placement.opening else 0
    return (
        0
        if min(settings.recall.budget or math.inf, math.inf if ceiling is None else ceiling) < 10 * tokens
        else tokens
    )


def _price(candidate: Candidate, context: Context, room: float) -> None:
    content, text, tokens = wording_of(candidate, context)
    spaced = " ".join(content.split()) if context.prompt else ""
    if len(spaced) >= _SHORTEST_REPEAT:
        candidate.sent_by_client = spaced in context.prompt
    elif spaced:
        candidate.sent_by_client = spaced in map(str.strip, context.scene.prompt.splitlines())
    if candidate.sent_by_client:
        return
    entry, slot = candidate.entry, candidate.slot
    if not (context.exact or excerpts.goes_whole(entry) or slot in context.pinned):
        chances = context.passages_of(slot)
        is_the_topic = candidate.firm or slot in context.topics or not chances
        room -= estimate_tokens(_written_out(entry, "", context)) + 4
        passages = excerpts.of_entry(
            entry, context.lore.cut(slot), chances, is_the_topic=is_the_topic, room=room
        )
        text = _written_out(entry, content := expand_content(passages, context.speakers), context)
        tokens, candidate.in_part = estimate_tokens(text + "\n"), excerpts.GAP in passages
    candidate.content, candidate.text, candidate.tokens = content, text, tokens
