"""`lorestone doctor`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone import Checkup, Symptom, Undone

_MOST_SHOWN = 10


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest run of fixes.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Call no model, embedder or vault.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CHECK", help="Only this check, with all that it finds.")
    ] = None,
    names: Annotated[bool, typer.Option("--list", help="List the checks, and make none.")] = False,
    campaign: Annotated[str | None, typer.Option(help="Only this campaign. Default: all.")] = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the codex, and say what is wrong and how to mend it. Exits with 1 while an error is left."""
    import lorestone
    from lorestone.cli.output import print_json

    if fix + undo + names > 1:
        raise lorestone.InvalidError("--fix, --undo and --list don't go together. Run them apart.")
    if names:
        _print_checks(as_json)
        return
    with lorestone.open(codex) as opened:
        if undo:
            (print_json if as_json else _print_undone)(opened.undo_fixes(campaign))
            return
        checkup = opened.doctor(campaign, fix=fix, offline=offline, only=only or ())
        several = len(opened.campaigns()) > 1
    print_json(checkup) if as_json else _print_checkup(checkup, whole=bool(only), several=several)
    if not checkup.healthy:
        raise typer.Exit(1)


def _print_checks(as_json: bool) -> None:
    from lorestone.cli.output import print_json, print_table
    from lorestone.doctor.checks import CHECKS

    rows = [{"check": each.name, "severity": each.severity, "finds": each.finds} for each in CHECKS]
    print_json(rows) if as_json else print_table(list(row.values()) for row in rows)


def _print_undone(report: "Undone") -> None:
    from lorestone.cli.output import say

    for what in report.undone:
        say(f"Undone: {what}")
    for what in report.kept:
        say(f"Changed again since, and left as it is: {what}")


def _print_checkup(checkup: "Checkup", *, whole: bool, several: bool) -> None:
    from lorestone.cli.output import say

    by_check: dict[str, list[Symptom]] = {}
    for symptom in checkup.symptoms:
        by_check.setdefault(symptom.check, []).append(symptom)
    for name, found in by_check.items():
        say(f"{found[0].severity}: {name}")
        for each in found if whole else found[:_MOST_SHOWN]:
            where = f" ({each.campaign})" if several and each.campaign not in ("", each.subject) else ""
            say(f"  {each.subject}{where}: {each.cause}\n    {'Fixed.' if each.fixed else each.cure}")
        if len(found) > _MOST_SHOWN and not whole:
            say(f"  And {len(found) - _MOST_SHOWN} more, which `--only {name}` shows.")
    for why, count in Counter(checkup.skipped.values()).items():
        say(f"Checks not made: {count}. {why}")
    say(f"{len(checkup.passed)} of {len({*checkup.passed, *checkup.skipped, *by_check})} checks passed.")
    if fixed := sum(each.fixed for each in checkup.symptoms):
        say(f"Fixed {fixed}." + " `lorestone doctor --undo` takes the latest fixes back." * checkup.undoable)
    if fixable := sum(each.fixable and not each.fixed for each in checkup.symptoms):
        say(f"`lorestone doctor --fix` can mend {fixable}.")
