"""How chosen entries are written, and which place in the prompt each goes to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lorestone.model.conventions import is_tracker
from lorestone.model.entry import Entry
from lorestone.model.markup import expand_content, split_decorators
from lorestone.model.results import Block
from lorestone.model.tokens import estimate_tokens
from lorestone.model.tracker import full_text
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
