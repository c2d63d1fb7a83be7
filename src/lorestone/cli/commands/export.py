"""`lorestone export`."""

import sys
from contextlib import closing
from pathlib import PurePath
from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.text import counted
from lorestone.facade.opening import open_runtime

_BY_SUFFIX = {".csv": "csv", ".png": "card", ".zip": "obsidian", ".sh": "dynamodb"}
_FORMATS = (
    "sillytavern, character-book-v2, character-book-v3, card, csv, obsidian, campaign or dynamodb. "
    "Default: card for a .png, csv for a .csv, obsidian for a .zip, dynamodb for a .sh, else sillytavern."
)


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    file: Annotated[str, typer.Argument(help="The file to write; for obsidian, a new folder.")],
    format: Annotated[str | None, typer.Option(help=_FORMATS)] = None,
    book: Annotated[str | None, typer.Option(help="Only this book. Default: all the campaign's.")] = None,
    card: Annotated[
        str | None, typer.Option(help="The PNG card to put the book in. Default: FILE itself.")
    ] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a campaign's entries to a file."""
    from lorestone.cli.asking import agrees
    from lorestone.cli.output import print_json, say, warn
    from lorestone.core.text import as_path
    from lorestone.exporter import export_file

    format = format or _BY_SUFFIX.get(PurePath(file).suffix.lower(), "sillytavern")
    if sys.stdin.isatty() and as_path(file).is_file():
        what = "The lorebook in it" if format == "card" and not card else "It"
        if not agrees(
            f"{file} is there already. {what} will be replaced, and a copy of the file kept. Go on?"
        ):
            raise typer.Exit(1)
    with closing(open_runtime(codex)) as runtime:
        report = export_file(runtime, runtime.campaign(campaign), file, format=format, book=book, card=card)
    if as_json:
        print_json(report)
        return
    say(f"Wrote {counted(report.entries, 'entry')} to {report.file} ({format}).")
    if report.replaced:
        say(f"The file that was there is kept as {report.replaced}.")
    for warning in report.warnings:
        warn(warning)
