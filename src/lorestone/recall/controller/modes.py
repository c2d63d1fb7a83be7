"""The modes' plans.

`two-stage` and `ai-only` pick from a list of entries. `collapsed` and `traversal` gather one from the tree.
"""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from lorestone.recall.controller import prompt_parts
from lorestone.recall.controller.outline import OutlineBranch
from lorestone.recall.controller.prompt_parts import PromptPart
from lorestone.recall.controller.run import (
    BRANCH_KEYS,
    ENTRY_KEYS,
    LIKELY,
    ControllerRun,
    Pick,
    Plan,
    UnreadableError,
    listed_under,
)

_FOUND_BY_SEARCH = 6
_LONGEST_QUERY = 200
_UNLISTED = "The controller's answer names nothing that was listed."


def two_stage(run: ControllerRun) -> Plan[list[Pick]]:
    return pick_from(run, run.survey.ranking[: run.settings.candidates])


def ai_only(run: ControllerRun) -> Plan[list[Pick]]:
    survey = run.survey
    if whole := prompt_parts.whole_manifest(
        survey, "Entries", list(survey.entries), run.steady_room("entries")
    ):
        return (yield from _pick(run, whole, run.likely_line()))
    kept = yield from _prefiltered(run)
    return (yield from pick_from(run, kept))


def pick_from(run: ControllerRun, entries: list[str]) -> Plan[list[Pick]]:
    """From as many of these as the prompt holds, the first first."""
    return _pick(
        run, PromptPart(), prompt_parts.manifest(run.survey, "Entries", entries, run.room("entries"))
    )


def _pick(run: ControllerRun, steady: PromptPart, changing: PromptPart) -> Plan[list[Pick]]:
    answer = yield from run.ask("entries", steady, changing)
    references = listed_under(answer, ENTRY_KEYS)
    # A model with one pick may leave out the list around it.
    picks = run.picks([answer] if references is None else references)
    if not picks and references != []:
        raise UnreadableError("The controller's answer names no entry that was listed.")
    return picks


def _prefiltered(run: ControllerRun) -> Plan[list[str]]:
    """`auto`'s best, and then the entries of the categories that the controller keeps."""
    survey, most_cut = run.survey, run.settings.prefilter
    outline = run.outline(1)
    if not most_cut or len(outline.ids) < 2:
        return survey.ranking
    try:
        answer = yield from run.ask("categories", outline)
    except UnreadableError:
        answer = []
    scopes = run.scopes(listed_under(answer, BRANCH_KEYS) or [], outline.ids)
    kept = run.under(scopes)
    if not kept or len(survey.ranking) - len(kept) > most_cut * len(survey.ranking):
        run.tell("scope", f"Its categories keep only {len(kept)} entries, so all categories are kept.")
        return survey.ranking
    run.tell("scope", f"Kept {', '.join(scope.label for scope in scopes)}.")
    return list(dict.fromkeys([*survey.likely(LIKELY), *kept]))


def collapsed(run: ControllerRun) -> Plan[list[Pick]]:
    outline = run.outline(run.settings.outline_depth)
    if len(outline.ids) < 2:
        run.tell("scope", "There is no tree to choose from, so it picks from the ranking.")
        return (yield from two_stage(run))
    answer = yield from run.ask("scopes", outline, _likely(run, run.room("scopes", outline)))
    wanted, named = listed_under(answer, BRANCH_KEYS), listed_under(answer, ENTRY_KEYS)
    scopes = run.scopes(wanted or [], outline.ids)[: run.settings.scope_limit]
    picks = run.picks(named or [])
    if not (scopes or picks) and (wanted or named or (wanted is None and named is None)):
        raise UnreadableError(_UNLISTED)
    run.tell("scope", f"Chose {_labels(scopes) or 'no category'}.")
    if not scopes:
        return picks
    pool = _pulled(run, [pick.entry for pick in picks] + _fairly(run, scopes))
    return (yield from _from_pool(run, pool, picks))


def traversal(run: ControllerRun) -> Plan[list[Pick]]:
    settings, outline = run.settings, run.outline(0 if run.survey.branches[0].level == 0 else 1)
    walk = _Walk(run, dict.fromkeys(outline.ids))
    # The last call is kept for the choice from the pool.
    for left in range(settings.step_limit - settings.selective, 0, -1):
        answer = yield from run.ask("step", outline, *walk.parts(outline, left))
        finish = listed_under(answer, ENTRY_KEYS)
        moved = isinstance(answer, dict) and walk.take(answer)
        picks = run.picks(finish or [])
        if picks or (finish == [] and not moved):
            return picks if settings.selective else _with_pool(picks, walk.pool)
        if not moved:
            # It repeats itself, or finishes without saying with what.
            if not walk.steps:
                raise UnreadableError(_UNLISTED)
            break
    # One that only ever opened categories gets the best of those that it reached.
    pool = walk.pool or _pulled(run, _fairly(run, walk.opened))
    return (yield from _from_pool(run, pool, []))


@dataclass
class _Walk:
    run: ControllerRun
    # The ids of the branches that it has been shown.
    listed: dict[str, None]
    opened: list[OutlineBranch] = field(default_factory=list)
    hauls: list[list[str]] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    pool: list[str] = field(default_factory=list)

    def parts(self, outline: PromptPart, left: int) -> list[PromptPart]:
        run, survey = self.run, self.run.survey
        done = [("", f"- {step}") for step in (f"Steps left: {left}.", *self.steps)]
        parts = [prompt_parts.section("So far", done, run.share(0.05))]
        room = run.room("step", outline, *parts)
        below = [child for branch in self.opened for child in branch.children]
        deepest = min(min((child.level for child in below), default=0), run.settings.traversal_depth)
        parts.append(prompt_parts.outline("Categories inside", below, deepest, room // 4))
        self.listed |= dict.fromkeys(parts[-1].ids)
        parts.append(prompt_parts.manifest(survey, "Pool", self.pool, room // 3))
        parts.append(_likely(run, room // 4 if self.steps else room, but=self.pool))
        seen = {each for part in parts for each in part.ids}
        inside = [each for each in run.under(self.opened) if each not in seen]
        room = run.room("step", outline, *parts)
        return [
            *parts,
            prompt_parts.manifest(survey, "Entries inside", inside[: run.settings.pull_limit], room),
        ]

    def take(self, answer: dict[str, Any]) -> bool:
        """Carry out an answer's actions. Gives whether any was new."""
        before = len(self.steps)
        if scopes := self._scopes(listed_under(answer, ("open", "navigate", *BRANCH_KEYS)) or []):
            self._open(scopes)
        if isinstance(query := answer.get("search") or answer.get("query"), str):
            self._search(prompt_parts.one_line(query, _LONGEST_QUERY))
        if references := listed_under(answer, ["retrieve"]):
            self._retrieve(references)
        return len(self.steps) > before

    def _scopes(self, references: list[Any]) -> list[OutlineBranch]:
        return self.run.scopes(references, self.listed)[: self.run.settings.scope_limit]

    def _open(self, scopes: list[OutlineBranch]) -> None:
        if self._is_new(f"Opened {_labels(scopes)} ({', '.join(scope.id for scope in scopes)})."):
            self.opened = scopes
            self.run.tell("scope", f"Opened {_labels(scopes)}.")

    def _search(self, query: str) -> None:
        if query and self._is_new(f"Searched for “{query}”."):
            short = {entry.id: each for each, entry in self.run.survey.entries.items()}
            found = [short[each] for each in self.run.search(query) if each in short][:_FOUND_BY_SEARCH]
            self.run.tell("search", f"“{query}” found {len(found)}.", found)
            self._add(found)

    def _retrieve(self, references: list[Any]) -> None:
        named = [pick.entry for pick in self.run.picks(references)]
        scopes = self._scopes([each for each in references if not self.run.picks([each])])
        ids = [*named, *(scope.id for scope in scopes)]
        if ids and self._is_new(f"Retrieved {', '.join(ids)}."):
            self._add(named + _fairly(self.run, scopes))

    def _add(self, haul: list[str]) -> None:
        # Each haul gets its turn, or a large category would leave no room for a later search.
        self.hauls.append(haul)
        self.pool = _pulled(self.run, _in_turn(self.hauls))

    def _is_new(self, step: str) -> bool:
        if step in self.steps:
            return False
        self.steps.append(step)
        return True


def _from_pool(run: ControllerRun, pool: list[str], picks: list[Pick]) -> Plan[list[Pick]]:
    if not run.settings.selective:
        return _with_pool(picks, pool)
    entries = list(dict.fromkeys([*pool, *run.survey.ranking[:LIKELY]]))
    return (yield from pick_from(run, entries))


def _with_pool(picks: list[Pick], pool: list[str]) -> list[Pick]:
    picked = {pick.entry for pick in picks}
    return picks + [Pick(each, None) for each in pool if each not in picked]


def _pulled(run: ControllerRun, gathered: list[str]) -> list[str]:
    pool = list(dict.fromkeys(gathered))
    pool = run.rerank(pool) if run.settings.rerank and pool else pool
    kept = pool[: run.settings.pull_limit]
    run.tell("pulled", f"{len(kept)} of {len(pool)} entries are in the pool.", kept)
    return kept


def _fairly(run: ControllerRun, scopes: list[OutlineBranch]) -> list[str]:
    """The best of each scope in turn, so that one which `auto` favours doesn't crowd out the rest."""
    return _in_turn([run.under([scope]) for scope in scopes])


def _in_turn(lists: list[list[str]]) -> list[str]:
    return [each for row in zip_longest(*lists) for each in row if each]


def _likely(run: ControllerRun, tokens: int, but: list[str] | None = None) -> PromptPart:
    likely = [each for each in run.survey.ranking[:LIKELY] if each not in (but or ())]
    return prompt_parts.manifest(run.survey, "Likely entries", likely, tokens)


def _labels(scopes: list[OutlineBranch]) -> str:
    return ", ".join(prompt_parts.one_line(scope.label, 80) for scope in scopes)
