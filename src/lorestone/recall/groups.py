"""Inclusion groups: of the entries that share a group, one goes in."""

from collections.abc import Callable, Mapping

from lorestone.model.entry import Entry
from lorestone.recall.context import Candidate, Context


def settle_groups(
    candidates: list[Candidate], closed: Mapping[str, Entry], score: Callable[[Entry], int], context: Context
) -> list[Candidate]:
    """`closed` holds the groups that an earlier step has settled, each with its winner."""
    groups: dict[str, list[Entry]] = {}
    for candidate in candidates:
        for name in candidate.entry.rules.groups:
            groups.setdefault(name, []).append(candidate.entry)
    lost: set[str] = set()

    def drop(losers: list[Entry], reason: str) -> None:
        for entry in losers:
            lost.add(entry.id)
            context.trace.reject(entry, reason)

    contested = {}
    for name, members in groups.items():
        if any(member.id in context.timers.sticky for member in members):
            drop(
                [each for each in members if each.id not in context.timers.sticky],
                f"group {name} has a sticky entry",
            )
        else:
            contested[name] = members
            drop(_outscored(members, score, context), f"another entry of group {name} matches more keys")
    for name, members in contested.items():
        if left := [member for member in members if member.id not in lost]:
            winner = closed.get(name) or _winner(left, context)
            drop([member for member in left if member is not winner], f"group {name} went to {winner.label}")
    return [candidate for candidate in candidates if candidate.entry.id not in lost]


def _outscored(members: list[Entry], score: Callable[[Entry], int], context: Context) -> list[Entry]:
    default = context.settings.keywords.group_scoring
    scored = [
        each
        for each in members
        if (default if each.rules.group_scoring is None else each.rules.group_scoring)
    ]
    best = max(map(score, members)) if scored else 0
    return [member for member in scored if score(member) < best]


def _winner(members: list[Entry], context: Context) -> Entry:
    if prioritised := [member for member in members if member.rules.group_override]:
        return max(prioritised, key=lambda member: member.rules.priority)
    weights = [member.rules.group_weight for member in members]
    return context.dice.choices(members, weights)[0] if any(weights) else members[0]
