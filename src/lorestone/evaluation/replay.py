"""Scoring contenders on someone's own chat. What each reply went on to name is taken as its gold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from lorestone.core.book import CampaignRecord
from lorestone.core.chat import Message, Scene
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError
from lorestone.core.job import Progress, no_progress
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.evaluation.cases import Case
from lorestone.evaluation.contenders import Attempt, Contender
from lorestone.evaluation.naming import Key, NamedEntries
from lorestone.evaluation.scoring import Score, ids_of, score
from lorestone.evaluation.trial import attempts_of, scratch_codex
from lorestone.formats.chatlog import read_messages
from lorestone.index import embedding
from lorestone.index.cache import showing
from lorestone.recall.context import Context
from lorestone.runtime import Runtime

_LISTED = 10
# An idle key fires on at least this share of the turns, and its entry is then named on at most this share.
_OFTEN, _SELDOM = 1 / 3, 1 / 5
_FEWEST_FIRINGS = 3


@dataclass(frozen=True, slots=True)
class Steadiness:
    # Of the entries sent on either of two turns in a row, the share sent on both.
    overlap: float
    # Entries a turn that are left out, though sent on the turn before and the turn after.
    flickers: float


@dataclass(frozen=True, slots=True)
class Miss:
    entry_id: str
    title: str
    named: int
    missed: int


@dataclass(frozen=True, slots=True)
class IdleKey:
    entry_id: str
    title: str
    key: str
    fired: int
    named: int


@dataclass(frozen=True, slots=True)
class ChatScore(Score):
    steadiness: Steadiness | None
    missed: list[Miss]


@dataclass(frozen=True, slots=True)
class ChatReport:
    name: str
    turns: int
    # The turns whose reply named an entry.
    cases: int
    scores: list[ChatScore]
    idle_keys: list[IdleKey]


def evaluate_chat(
    original: Runtime,
    campaign_name: str | None,
    log: Path,
    contenders: Sequence[Contender],
    settings: Mapping[str, Any],
    progress: Progress = no_progress,
) -> ChatReport:
    """Under the campaign's settings with these on top. It works on a copy of the codex."""
    campaign, messages = original.campaign(campaign_name), read_messages(log)
    replies = [number for number, message in enumerate(messages) if number and message.role == "assistant"]
    if not replies:
        raise InvalidError(f"{log.name} has no reply to score. Give a chat that goes past its greeting.")
    with scratch_codex(original) as runtime:
        runtime.configure(settings, campaign.id)
        entries, named, fired = _read_chat(runtime, campaign, messages, replies)
        cases = [Case(campaign.name, messages[:n], named[n], messages[n].name or None) for n in replies]
        if not any(case.gold for case in cases):
            raise InvalidError(
                f"No reply in {log.name} names an entry of {campaign.name}, so there is nothing to score. "
                "Choose the chat's campaign with --campaign."
            )
        embedding.make_vectors(runtime, campaign.id, progress)
        scores = [
            _chat_score(each.name, cases, attempts_of(each, runtime, cases, progress, log.name), entries)
            for each in contenders
        ]
    labelled = sum(bool(case.gold) for case in cases)
    return ChatReport(log.name, len(cases), labelled, scores, _idle_keys(cases, fired, entries))


def steadiness(sent: Sequence[set[str]]) -> Steadiness | None:
    """Of the entries sent on each turn of one chat. `None` if there is nothing to compare."""
    overlaps = [
        len(before & after) / len(before | after) for before, after in pairwise(sent) if before | after
    ]
    flickers = [
        len((before & after) - now) for before, now, after in zip(sent, sent[1:], sent[2:], strict=False)
    ]
    return Steadiness(round(fmean(overlaps), 4), round(fmean(flickers or [0]), 2)) if overlaps else None


def _read_chat(
    runtime: Runtime, campaign: CampaignRecord, messages: Sequence[Message], replies: Sequence[int]
) -> tuple[dict[str, Entry], list[frozenset[str]], list[set[Key]]]:
    """The entries by id, those that each message names, and the keys that fire ahead of each reply."""
    settings = runtime.settings(campaign.id).overlaid({"recall.mode": "auto"})
    texts = [message.content for message in messages]
    with showing(runtime, View(campaign.id, None, "writer")) as index:
        naming = NamedEntries(Context(index, Scene(messages), settings, Trace(mode="auto")))
        keys = [naming.keys_in(text) for text in texts]
        named = naming.named(texts, keys)
        if settings.keywords.include_names:
            keys = [found | naming.keys_in(each.name) for found, each in zip(keys, messages, strict=True)]
    depth = settings.keywords.scan_depth
    return naming.entries, named, [set[Key]().union(*keys[max(n - depth, 0) : n]) for n in replies]


def _chat_score(
    mode: str, cases: Sequence[Case], attempts: Sequence[Attempt], entries: Mapping[str, Entry]
) -> ChatScore:
    sent = [ids_of(attempt.sent) for attempt in attempts]
    named = Counter(entry_id for case in cases for entry_id in case.gold)
    missed = Counter(entry_id for case, ids in zip(cases, sent, strict=True) for entry_id in case.gold - ids)
    misses = [Miss(each, entries[each].label, named[each], count) for each, count in missed.items()]
    misses.sort(key=lambda miss: (-miss.missed, miss.title))
    plain = score(mode, cases, attempts)
    figures = plain.recall, plain.precision, plain.sent, plain.calibration, plain.warnings, plain.controller
    return ChatScore(mode, *figures, steadiness(sent), misses[:_LISTED])


def _idle_keys(
    cases: Sequence[Case], fired: Sequence[set[Key]], entries: Mapping[str, Entry]
) -> list[IdleKey]:
    firings = Counter(key for keys in fired for key in keys)
    useful = Counter(
        key for case, keys in zip(cases, fired, strict=True) for key in keys if key.entry_id in case.gold
    )
    idle = [
        IdleKey(key.entry_id, entries[key.entry_id].label, key.text, count, useful[key])
        for key, count in firings.items()
        if count >= max(_OFTEN * len(cases), _FEWEST_FIRINGS) and useful[key] <= _SELDOM * count
    ]
    return sorted(idle, key=lambda each: (each.named - each.fired, each.title, each.key))[:_LISTED]
