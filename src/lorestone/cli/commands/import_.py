"""`lorestone import`."""

import sys
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.text import counted
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from collections.abc import Iterable

    from lorestone.core.errors import LorestoneError
    from lorestone.core.reports import ImportReport
    from lorestone.runtime import Runtime

_WARNINGS_SHOWN = 30


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)


def import_files(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...", help="Lorebooks, cards, notes, vaults, tables, chats or campaigns."
        ),
    ] = None,
    book: Annotated[str | None, typer.Option(help="Merge into this book, or make one of this name.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would change, and change nothing.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep running, and import each file when it changes.")
    ] = False,
    merge: Annotated[
        bool, typer.Option("--merge", help="Merge another campaign's file without asking.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the latest import. What you edited since stays.")
    ] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import files, all or none. A file imported before is merged with your edits."""
    from lorestone.cli.output import print_json
    from lorestone.core.errors import InvalidError
    from lorestone.importer import watcher

    if watch and dry_run:
        raise InvalidError("--watch imports for real. Leave out --dry-run, or --watch.")
    if undo == bool(paths):
        raise InvalidError("Name the files to import; or, with --undo, none.")
    with closing(open_runtime(codex)) as runtime:
        if not paths:
            _undo(runtime, campaign, dry_run=dry_run, as_json=as_json)
            return
        if watch:
            with suppress(KeyboardInterrupt):
                _follow(watcher.watch(runtime, campaign, paths, book=book), len(paths), as_json)
            return

        reports = _asking(runtime, campaign, paths, book=book, dry_run=dry_run, merge=merge)
    if as_json:
        print_json(reports)
    else:
        for report in reports:
            _print(report)


def _asking(
    runtime: "Runtime",
    campaign: str | None,
    paths: list[str],
    *,
    book: str | None,
    dry_run: bool,
    merge: bool,
) -> "list[ImportReport]":
    """An import that has a question changes nothing, and is made again with the answer."""
    from lorestone import importer
    from lorestone.cli.asking import agrees
    from lorestone.cli.output import progress_bars
    from lorestone.importer.books import RemovalError
    from lorestone.importer.destination import WhichCampaignError
    from lorestone.importer.portable import AnotherCampaignError

    asks = sys.stdin.isatty()
    agreed = {"merge": merge, "guess": not asks, "remove": dry_run or not asks}
    while True:
        try:
            with progress_bars() as progress:
                return importer.import_files(
                    runtime, campaign, paths, book=book, dry_run=dry_run, progress=progress, **agreed
                )
        except WhichCampaignError as error:
            campaign = typer.prompt(f"{error}\nCampaign", default=error.suggested, err=True)
        except AnotherCampaignError as error:
            if not (asks and agrees(f"{error}\nMerge them now?")):
                raise
            agreed["merge"] = True
        except RemovalError as error:
            if not agrees(f"{error}\nImport it?"):
                raise typer.Exit(1) from None
            agreed["remove"] = True


def _undo(runtime: "Runtime", campaign: str | None, *, dry_run: bool, as_json: bool) -> None:
    from lorestone.cli.asking import agrees
    from lorestone.cli.output import print_json, say
    from lorestone.importer import undo

    record, latest = undo.latest(runtime, campaign)
    if sys.stdin.isatty() and not dry_run:
        plan = undo.undo(runtime, record, latest, dry_run=True)
        if not agrees(f"{plan.summary}\nUndo the import of {plan.file} into {plan.campaign}?"):
            raise typer.Exit(1)
    report = undo.undo(runtime, record, latest, dry_run=dry_run)
    if as_json:
        print_json(report)
    else:
        done = "Would undo" if dry_run else "Undid"
        say(f"{done} the import of {report.file} into {report.campaign}. {report.summary}")


def _follow(outcomes: "Iterable[ImportReport | LorestoneError]", files: int, as_json: bool) -> None:
    import json
    from dataclasses import asdict

    from lorestone.cli.output import warn

    for count, outcome in enumerate(outcomes, 1):
        if isinstance(outcome, Exception):
            warn(f"{outcome} The entries stay as they were.")
        elif as_json:
            print(json.dumps(asdict(outcome), ensure_ascii=False))
        else:
            _print(outcome)
        sys.stdout.flush()
        if count == files:
            warn("Watching for changes. Ctrl+C stops.")


def _print(report: "ImportReport") -> None:
    from lorestone.cli.output import say, warn

    counts = {
        "updated": report.updated,
        "unchanged": report.unchanged,
        "removed": report.removed,
        "skipped": len(report.skipped),
        "in conflict": len(report.conflicts),
    }
    others = "".join(f", {count} {name}" for name, count in counts.items() if count)
    parts = [f"{report.added} added{others}, in the book {report.book}"] if report.book else []
    if report.character:
        parts.append(f"the character {report.character}")
    if report.messages:
        parts.append(f"a chat of {counted(report.messages, 'message')}")
    ending = " Dry run: nothing was changed." if report.dry_run else ""
    say(f"{report.file} ({report.format}) → {report.campaign}: {'; '.join(parts) or '0 added'}.{ending}")
    for warning in report.warnings[:_WARNINGS_SHOWN]:
        warn(warning)
    if (more := len(report.warnings) - _WARNINGS_SHOWN) > 0:
        titles = ", ".join(conflict.title for conflict in report.conflicts)
        warn(
            f"And {more} more warnings, which --json prints." + (f" In conflict: {titles}." if titles else "")
        )
