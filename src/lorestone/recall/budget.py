"""The entry limit and the token budget."""

from collections.abc import Iterable

from lorestone.model.conventions import is_standing, is_tracker
from lorestone.recall.context import Candidate, Context
from lorestone.recall.placement import wording_of

# A shorter text could stand in the prompt by chance.
_SHORTEST_REPEAT = 20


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
