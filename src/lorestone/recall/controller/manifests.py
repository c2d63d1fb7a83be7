"""`two-stage` and `ai-only`: picking from a list of entries."""

from lorestone.recall.controller import writing
from lorestone.recall.controller.sitting import (
    BRANCH_KEYS,
    ENTRY_KEYS,
    LIKELY,
    Pick,
    Plan,
    Sitting,
    UnreadableError,
    listed_under,
)
from lorestone.recall.controller.writing import Part


def two_stage(sitting: Sitting) -> Plan[list[Pick]]:
    return pick_from(sitting, sitting.survey.ranking[: sitting.settings.candidates])


def ai_only(sitting: Sitting) -> Plan[list[Pick]]:
    survey = sitting.survey
    if whole := writing.whole_manifest(
        survey, "Entries", list(survey.entries), sitting.steady_room("entries")
    ):
        return (yield from _pick(sitting, whole, sitting.likely_line()))
    kept = yield from _prefiltered(sitting)
    return (yield from pick_from(sitting, kept))


def pick_from(sitting: Sitting, entries: list[str]) -> Plan[list[Pick]]:
    """From as many of these as the prompt holds, the first first."""
    return _pick(
        sitting, Part(), writing.manifest(sitting.survey, "Entries", entries, sitting.room("entries"))
    )


def _pick(sitting: Sitting, steady: Part, changing: Part) -> Plan[list[Pick]]:
    answer = yield from sitting.ask("entries", steady, changing)
    references = listed_under(answer, ENTRY_KEYS)
    # A model with one pick may leave out the list around it.
    picks = sitting.picks([answer] if references is None else references)
    if not picks and references != []:
        raise UnreadableError("The controller's answer names no entry that was listed.")
    return picks


def _prefiltered(sitting: Sitting) -> Plan[list[str]]:
    """`auto`'s best, and then the entries of the categories that the controller keeps."""
    survey, most_cut = sitting.survey, sitting.settings.prefilter
    outline = sitting.outline(1)
    if not most_cut or len(outline.ids) < 2:
        return survey.ranking
    try:
        answer = yield from sitting.ask("categories", outline)
    except UnreadableError:
        answer = []
    scopes = sitting.scopes(listed_under(answer, BRANCH_KEYS) or [], outline.ids)
    kept = sitting.under(scopes)
    if not kept or len(survey.ranking) - len(kept) > most_cut * len(survey.ranking):
        sitting.tell("scope", f"Its categories keep only {len(kept)} entries, so all categories are kept.")
        return survey.ranking
    sitting.tell("scope", f"Kept {', '.join(scope.label for scope in scopes)}.")
    return list(dict.fromkeys([*survey.likely(LIKELY), *kept]))
