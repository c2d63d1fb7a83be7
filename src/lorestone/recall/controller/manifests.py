"""`two-stage` and `ai-only`: picking from a list of entries."""

from lorestone.recall.controller import prompt_parts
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
