"""`lorestone import`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

import lorestone
from lorestone.cli.asking import agrees, go_on
from lorestone.cli.command import JsonOption, OnCampaign, Shown, command, show
from lorestone.cli.output import print_json, progress_bars, say, table, warn
from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.core.text import counted

if TYPE_CHECKING:
    from lorestone.core.job import Progress
    from lorestone.importer import Choices

_WARNINGS_SHOWN = 30


@command(name="import")
def import_files(
    on: OnCampaign,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...", help="Lorebooks, cards, documents, wikis, vaults, tables, chats or campaigns."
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
    category: Annotated[
        list[str] | None, typer.Option(help="Of a wiki, only this category and those in it. Repeatable.")
    ] = None,
    list_categories: Annotated[
        bool, typer.Option("--list-categories", help="Print a wiki's categories, and import nothing.")
    ] = False,
    story: Annotated[
        bool | None, typer.Option(help="Whether a document is a story in chapters. Default: as it seems.")
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the latest import. What you edited since stays.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Import files, all or none. A file imported before is merged with your edits."""
    from lorestone.importer import Choices, watcher

    choices = Choices(category or (), story)
    if watch and dry_run:
        raise InvalidError("--watch imports for real. Leave out --dry-run, or --watch.")
    if undo == bool(paths):
        raise InvalidError("Name the files to import; or, with --undo, none.")
    if not paths:
        show(_undo(on, dry_run), as_json)
    elif list_categories:
        show(_categories(paths), as_json)
    elif watch:
        with suppress(KeyboardInterrupt):
            _follow(
                watcher.watch(on.runtime, on.which, paths, book=book, choices=choices), len(paths), as_json
            )
    elif as_json:
        print_json(_asking(on, paths, book, dry_run, merge, choices))
    else:
        for report in _asking(on, paths, book, dry_run, merge, choices):
            _print(report)


def _asking(
    on: OnCampaign, paths: list[str], book: str | None, dry_run: bool, merge: bool, choices: "Choices"
) -> "list[lorestone.ImportReport]":
    """An import that has a question changes nothing, and is made again with the answer."""
    from lorestone import importer
    from lorestone.importer.books import RemovalError
    from lorestone.importer.destination import WhichCampaignError
    from lorestone.importer.portable import AnotherCampaignError

    asks = sys.stdin.isatty()
    agreed = {"merge": merge, "guess": not asks, "remove": dry_run or not asks}
    while True:
        try:
            with progress_bars() as bars, _telling_how_far(bars) as progress:
                return importer.import_files(
                    on.runtime,
                    on.which,
                    paths,
                    book=book,
                    dry_run=dry_run,
                    choices=choices,
                    progress=progress,
                    **agreed,
                )
        except WhichCampaignError as error:
            on.which = typer.prompt(f"{error}\nCampaign", default=error.suggested, err=True)
        except AnotherCampaignError as error:
            if not (asks and agrees(f"{error}\nMerge them now?")):
                raise
            agreed["merge"] = True
        except RemovalError as error:
            if not agrees(f"{error}\nImport it?"):
                raise typer.Exit(1) from None
            agreed["remove"] = True


@contextmanager
def _telling_how_far(bars: "Progress") -> "Iterator[Progress]":
    """Whether Ctrl+C took the import back depends on when it came."""
    from lorestone.importer import SAVING

    tasks: list[str] = []

    def progress(task: str, done: int, total: int) -> None:
        if task not in tasks:
            tasks.append(task)
        if task != SAVING:
            bars(task, done, total)

    try:
        yield progress
    except KeyboardInterrupt:
        if SAVING not in tasks:
            warn("Stopped. Nothing was imported.")
        else:
            warn("Stopped once it was saved. Its vectors are made when next needed; --undo takes it back.")
        raise


def _categories(paths: list[str]) -> Shown:
    from lorestone.importer import categories_of

    with progress_bars() as progress:
        found = [each for path in paths for each in categories_of(path, progress)]
    return Shown(
        found, table((f"{each.articles:7,}", each.name) for each in found) or "It has no categories."
    )


def _undo(on: OnCampaign, dry_run: bool) -> Shown:
    from lorestone.importer import undo

    record, latest = undo.latest(on.runtime, on.which)
    if sys.stdin.isatty() and not dry_run:
        plan = undo.undo(on.runtime, record, latest, dry_run=True)
        go_on(f"{plan.summary}\nUndo the import of {plan.file} into {plan.campaign}?")
    report = undo.undo(on.runtime, record, latest, dry_run=dry_run)
    done = "Would undo" if dry_run else "Undid"
    return Shown(report, f"{done} the import of {report.file} into {report.campaign}. {report.summary}")


def _follow(outcomes: "Iterable[lorestone.ImportReport | LorestoneError]", files: int, as_json: bool) -> None:
    for count, outcome in enumerate(outcomes, 1):
        if isinstance(outcome, Exception):
            warn(f"{outcome} The entries stay as they were.")
        elif as_json:
            print_json(outcome, indent=None)
        else:
            _print(outcome)
        sys.stdout.flush()
        if count == files:
            warn("Watching for changes. Ctrl+C stops.")


def _print(report: "lorestone.ImportReport") -> None:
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
    if report.chapters:
        chapters = counted(report.chapters, "chapter")
        say(f"It is a story in {chapters}, which `lorestone chapters` lists. If it is none, use --no-story.")
    if report.constant_tokens:
        say(f"Its constants add about {report.constant_tokens:,} tokens to every prompt.")
    if report.new_book_id and not report.chapters:
        command = f"lorestone book set {report.new_book_id} --only-when-named"
        say(f"If it holds spoilers, run `{command}`.")
    warn(*report.warnings[:_WARNINGS_SHOWN])
    if (more := len(report.warnings) - _WARNINGS_SHOWN) > 0:
        titles = ", ".join(conflict.title for conflict in report.conflicts)
        warn(
            f"And {more} more warnings, which --json prints." + (f" In conflict: {titles}." if titles else "")
        )
