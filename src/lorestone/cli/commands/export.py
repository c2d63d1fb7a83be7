"""`lorestone export`."""

import sys
from pathlib import PurePath
from typing import Annotated

import typer

from lorestone.cli.asking import go_on
from lorestone.cli.command import AsOfOption, OnCampaign, Shown, command
from lorestone.core.text import as_path, counted

_BY_SUFFIX = {".csv": "csv", ".png": "card", ".zip": "obsidian", ".sh": "dynamodb"}
_FORMATS = (
    "sillytavern, character-book-v2, character-book-v3, card, csv, obsidian, campaign or dynamodb. "
    "Default: card for a .png, csv for a .csv, obsidian for a .zip, dynamodb for a .sh, else sillytavern."
)


@command()
def export(
    on: OnCampaign,
    file: Annotated[str, typer.Argument(help="The file to write; for obsidian, a new folder.")],
    format: Annotated[str | None, typer.Option(help=_FORMATS)] = None,
    book: Annotated[str | None, typer.Option(help="Only this book. Default: all the campaign's.")] = None,
    card: Annotated[
        str | None, typer.Option(help="The PNG card to put the book in. Default: FILE itself.")
    ] = None,
    playthrough: Annotated[
        str | None, typer.Option(metavar="CHAT", help="With what that chat's story has added.")
    ] = None,
    as_of: AsOfOption = "",
) -> Shown:
    """Write a campaign's entries to a file."""
    format = format or _BY_SUFFIX.get(PurePath(file).suffix.lower(), "sillytavern")
    if sys.stdin.isatty() and as_path(file).is_file():
        what = "The lorebook in it" if format == "card" and not card else "It"
        go_on(f"{file} is there already. {what} will be replaced, and a copy of the file kept. Go on?")
    campaign = on.campaign.playthrough(playthrough) if playthrough else on.campaign
    report = campaign.as_of(as_of).export_file(file, format=format, book=book, card=card)
    wrote = f"Wrote {counted(report.entries, 'entry')} to {report.file} ({format})."
    kept = f"\nThe file that was there is kept as {report.replaced}." if report.replaced else ""
    return Shown(report, wrote + kept, report.warnings)
