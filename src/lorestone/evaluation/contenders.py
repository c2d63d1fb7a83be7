"""The ways of choosing entries that can be compared."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, get_args

from lorestone.chats.messages import story_in
from lorestone.chats.standing import outside_a_chat
from lorestone.core.connection import Usage
from lorestone.core.errors import InvalidError
from lorestone.core.results import Hit
from lorestone.core.settings.recall import Mode
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.evaluation.cases import Case
from lorestone.recall import search
from lorestone.runtime import Runtime
from lorestone.turns import dry_run
from lorestone.turns.turn import with_lore

CUTOFFS = (6, 10, 40)
DEFAULT_MODES = ("auto", "keywords")


@dataclass(frozen=True, slots=True)
class Consulted:
    """The controller's part in one case."""

    usage: Usage
    # The ids of the entries that it saw, and of those that went in without its say.
    within_reach: frozenset[str]
    fell_back: bool


@dataclass(frozen=True, slots=True)
class Attempt:
    """What a contender made of one case. No list of hits has the constants."""

    # Under each cutoff as the limit, with no budget.
    ranked: Mapping[int, list[Hit]]
    # The rest is under the campaign's own limit and budget.
    sent: list[Hit]
    tokens: int
    milliseconds: float
    warnings: Sequence[str] = ()
    consulted: Consulted | None = None


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    attempt: Callable[[Runtime, Case], Attempt]
    # Laid over the campaign's, for this contender alone.
    settings: Mapping[str, Any] = field(default_factory=dict)


def contender(name: str) -> Contender:
    attempts = {mode: partial(by_recall, mode) for mode in get_args(Mode)}
    attempts |= {"search": partial(_by_search, False), "search+rerank": partial(_by_search, True)}
    if name not in attempts:
        raise InvalidError(f"There is no mode {name}. Use {', '.join(attempts)}.")
    return Contender(name, attempts[name])


def by_recall(mode: str, runtime: Runtime, case: Case) -> Attempt:
    """A controller is asked once, under the campaign's limit. Each cutoff is applied to that one decision."""
    standing = outside_a_chat(story_in(case.messages, character=case.character))
    started = time.perf_counter()
    turn = dry_run.turn(runtime, runtime.campaign(case.campaign).id, standing, {"recall.mode": mode})
    spent = (time.perf_counter() - started) * 1000
    ranked = {}
    # Not one long list cut short: in `keywords` mode the limit decides where recursion stops.
    for cutoff in CUTOFFS:
        unbounded = turn.settings.overlaid({"recall.limit": cutoff, "recall.budget": 0})
        ranked[cutoff] = _chosen(with_lore(runtime, replace(turn, settings=unbounded)).lore.hits)
    usual, consulted = turn.lore, None
    if decision := turn.decision:
        seen = (event.entry_ids for event in decision.events if event.kind in ("manifest", "reserved"))
        consulted = Consulted(decision.usage, frozenset().union(*seen), decision.fallback is not None)
    return Attempt(ranked, _chosen(usual.hits), usual.tokens, spent, usual.trace.warnings, consulted)


def _by_search(rerank: bool, runtime: Runtime, case: Case) -> Attempt:
    """The last message is the question."""
    campaign_id, trace = runtime.campaign(case.campaign).id, Trace(mode="auto")
    settings = runtime.settings(campaign_id).overlaid({"search.rerank": rerank})
    question = story_in(case.messages).messages[-1].content
    limit = settings.recall.limit
    # With room for constants, which are not counted.
    most = limit and 2 * max(*CUTOFFS, limit)
    started = time.perf_counter()
    found = search.search(runtime, View(campaign_id), question, settings, limit=most, trace=trace)
    spent = (time.perf_counter() - started) * 1000
    hits = _chosen(found)
    sent = hits[: limit or None]
    tokens = sum(estimate_tokens(hit.entry.content) for hit in sent)
    return Attempt({cutoff: hits[:cutoff] for cutoff in CUTOFFS}, sent, tokens, spent, trace.warnings)


def _chosen(hits: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in hits if not hit.entry.rules.constant]
