"""One checkup: every check in turn, each fixing what it found before the next looks."""

from collections.abc import Iterable
from contextlib import suppress
from typing import get_args

from lorestone.core.connection import ConnectionTest
from lorestone.core.doctor import Checkup, Severity, Symptom
from lorestone.core.errors import InvalidError, LorestoneError, StorageError, did_you_mean
from lorestone.doctor.checks import CHECKS
from lorestone.doctor.definition import Check, Fault, Subject
from lorestone.doctor.fixes import Fixes, can_undo
from lorestone.lore import chapters
from lorestone.runtime import Runtime


def examine(
    runtime: Runtime,
    campaign: str | None = None,
    *,
    fix: bool = False,
    offline: bool = False,
    only: Iterable[str] = (),
    as_of: str = "",
) -> Checkup:
    if as_of and not campaign:
        raise InvalidError("A chapter is one campaign's. Name the campaign too.")
    records = [runtime.campaign(campaign)] if campaign else runtime.campaigns()
    tried: dict[str, ConnectionTest] = {}
    reached = chapters.as_of(runtime, records[0].id, as_of) if as_of else None
    subjects = [Subject(runtime, each, tried, reached) for each in (None, *records)]
    scope = records[0].id if campaign else None
    fixes = Fixes(runtime, scope) if fix else None
    checkup = Checkup()
    for check in _chosen(only):
        if check.online and offline:
            checkup.skipped[check.name] = "The checkup was offline."
            continue
        if check.whole_story and reached:
            checkup.skipped[check.name] = f"It reads the whole story, and this is as of {reached.name}."
            continue
        found: list[Symptom] = []
        for subject in subjects[:1] if check.codex_wide else subjects[1:]:
            try:
                found += _symptoms(check, subject, fixes, found)
            # What one check has found damaged must not stop the others.
            except (LorestoneError, ValueError) as error:
                cause = str(error) if isinstance(error, LorestoneError) else "Something stored can't be read."
                checkup.skipped[check.name] = cause
        if any(each.fixed for each in found):
            subjects = [Subject(runtime, each, tried, reached) for each in (None, *records)]
        checkup.symptoms.extend(found)
        if check.name in checkup.skipped:
            checkup.blocked.append(check.name)
        elif not found:
            checkup.passed.append(check.name)
    checkup.symptoms.sort(key=lambda each: get_args(Severity).index(each.severity))
    # A damaged codex must still get its report.
    with suppress(StorageError):
        checkup = checkup.model_copy(update={"undoable": can_undo(runtime, scope)})
    return checkup


def _chosen(only: Iterable[str]) -> list[Check]:
    wanted, names = {only} if isinstance(only, str) else set(only), [each.name for each in CHECKS]
    for name in wanted.difference(names):
        cure = did_you_mean(name, names, "`lorestone doctor --list` names them.")
        raise InvalidError(f"There is no check {name}. {cure}")
    return [each for each in CHECKS if not wanted or each.name in wanted]


def _symptoms(check: Check, subject: Subject, fixes: Fixes | None, known: list[Symptom]) -> list[Symptom]:
    # A book that campaigns share is reported once.
    told = {(each.subject, each.cause, each.entry_id) for each in known if not check.of_chats}
    faults = [each for each in check.look(subject) if (each.subject, each.cause, each.entry_id) not in told]
    mendable = [each for each in faults if each.fix]
    failure = ""
    if fixes and mendable:
        try:
            fixes.give(check.name, subject.view, mendable)
        except LorestoneError as error:
            failure = f" The fix failed: {error}"

    def symptom(fault: Fault) -> Symptom:
        return Symptom(
            check=check.name,
            severity=check.severity,
            subject=fault.subject,
            cause=fault.cause,
            cure=fault.cure + failure * bool(fault.fix),
            campaign=subject.name,
            entry_id=fault.entry_id,
            fixable=bool(fault.fix),
            fixed=bool(fixes and fault.fix and not failure),
        )

    return list(map(symptom, faults))
