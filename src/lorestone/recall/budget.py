"""What fits one reply: how each entry is written, what that costs, and where in the prompt it goes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lorestone.core.entry import Entry, is_standing, is_tracker
from lorestone.core.results import Block
from lorestone.core.text import expand_content, split_decorators
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import full_text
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
    )
    return rules.constant and not comes_and_goes


class Allowance:
    """What is left for one reply."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._budget = context.settings.recall.budget
        self._entries = self._tokens = self._all_tokens = 0
        self._overflowed = False

    @property
    def full(self) -> bool:
        return 0 < self._context.limit <= self._entries

    @property
    def spent(self) -> bool:
        return self.full or self._overflowed

    def take(self, candidate: Candidate) -> str | None:
        """Count a candidate in, or say what it doesn't fit."""
        context, rules = self._context, candidate.entry.rules
        standing = is_standing(candidate.entry)
        counted = not standing and candidate.entry.id not in context.scene.pinned
        if self.full and counted:
            return f"over the limit of {context.limit} entries"
        if self._overflowed and not (rules.ignore_budget or is_tracker(candidate.entry)):
            return f"the budget of {self._budget} tokens is spent"
        _price(candidate, context)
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


def fit(candidates: Iterable[Candidate], context: Context) -> list[Candidate]:
    allowance, kept = Allowance(context), []
    for candidate in candidates:
        if refusal := allowance.take(candidate):
            context.trace.reject(candidate.entry, refusal, candidate.relevance)
        else:
            kept.append(candidate)
    return kept


def _price(candidate: Candidate, context: Context) -> None:
    if candidate.text:
        return
    content, text, tokens = wording_of(candidate, context)
    spaced = " ".join(content.split()) if context.prompt else ""
    if len(spaced) >= _SHORTEST_REPEAT:
        candidate.sent_by_client = spaced in context.prompt
    elif spaced:
        candidate.sent_by_client = spaced in map(str.strip, context.scene.prompt.splitlines())
    if not candidate.sent_by_client:
        candidate.text, candidate.tokens = text, tokens
