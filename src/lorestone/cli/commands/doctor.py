"""`lorestone doctor`."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

import lorestone
from lorestone.cli.command import OnCodex, Shown, command
from lorestone.cli.output import lines, table
from lorestone.core.errors import InvalidError

_MOST_SHOWN = 10


@command()
def doctor(
    on: OnCodex,
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest run of fixes.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Call no model, embedder or vault.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CHECK", help="Only this check, with all that it finds.")
    ] = None,
    names: Annotated[bool, typer.Option("--list", help="List the checks, and make none.")] = False,
    campaign: Annotated[str | None, typer.Option(help="Only this campaign. Default: all.")] = None,
) -> Shown:
    """Check the codex, and say what is wrong and how to mend it. Exits with 1 while an error is left."""
    if fix + undo + names > 1:
        raise InvalidError("--fix, --undo and --list don't go together. Run them apart.")
    if names:
        from lorestone.doctor.checks import CHECKS

        rows = [{"check": each.name, "severity": each.severity, "finds": each.finds} for each in CHECKS]
        return Shown(rows, table(list(row.values()) for row in rows))
    if undo:
        report = on.codex.undo_fixes(campaign)
        kept = (f"Changed again since, and left as it is: {what}" for what in report.kept)
        return Shown(report, lines(*(f"Undone: {what}" for what in report.undone), *kept))
    checkup = on.codex.doctor(campaign, fix=fix, offline=offline, only=only or ())
    said = _told(checkup, whole=bool(only), several=len(on.codex.campaigns()) > 1)
    return Shown(checkup, lines(*said), failed=not checkup.healthy)


def _told(checkup: "lorestone.Checkup", *, whole: bool, several: bool) -> Iterator[str]:
    by_check: dict[str, list[lorestone.Symptom]] = {}
    for symptom in checkup.symptoms:
        by_check.setdefault(symptom.check, []).append(symptom)
    for name, found in by_check.items():
        yield f"{found[0].severity}: {name}"
        for each in found if whole else found[:_MOST_SHOWN]:
            where = f" ({each.campaign})" if several and each.campaign not in ("", each.subject) else ""
            yield f"  {each.subject}{where}: {each.cause}\n    {'Fixed.' if each.fixed else each.cure}"
        if len(found) > _MOST_SHOWN and not whole:
            yield f"  And {len(found) - _MOST_SHOWN} more, which `--only {name}` shows."
    for why, count in Counter(checkup.skipped.values()).items():
        yield f"Checks not made: {count}. {why}"
    yield f"{len(checkup.passed)} of {len({*checkup.passed, *checkup.skipped, *by_check})} checks passed."
    if fixed := sum(each.fixed for each in checkup.symptoms):
        yield f"Fixed {fixed}." + " `lorestone doctor --undo` takes the latest fixes back." * checkup.undoable
    if fixable := sum(each.fixable and not each.fixed for each in checkup.symptoms):
        yield f"`lorestone doctor --fix` can mend {fixable}."
