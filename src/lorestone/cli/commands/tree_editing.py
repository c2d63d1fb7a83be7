"""The subcommands of `lorestone tree`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone.core.book import TreeReport
    from lorestone.facade.trees import Tree

BookOption = Annotated[str | None, typer.Option("--book", help="The book, by name or id.")]
_Node = Annotated[str, typer.Argument(metavar="NODE", help="Its label, its path (Places/Inns) or its id.")]
_Summary = Annotated[str | None, typer.Option(help="Its summary.")]


def register(app: typer.Typer) -> None:
    """`tree` adds `COMMANDS` to its own group."""


def create(
    label: Annotated[str, typer.Argument(metavar="LABEL")],
    under: Annotated[str | None, typer.Option(help="Its parent. Default: the top.")] = None,
    summary: _Summary = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a node."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.create(label, parent=under, summary=summary or ""), as_json)


def change(
    node: _Node,
    label: Annotated[str | None, typer.Option(help="Its new label.")] = None,
    summary: _Summary = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename a node, or write its summary."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.change(node, label=label, summary=summary), as_json)


def move(
    node: _Node,
    under: Annotated[str | None, typer.Option(help="Its new parent. Default: the top.")] = None,
    position: Annotated[
        int | None, typer.Option(min=0, help="Its place there, from 0. Default: last.")
    ] = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move a node, with all that is under it."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.move(node, under, position=position), as_json)


def delete(
    node: _Node,
    into: Annotated[str | None, typer.Option(help="Where its contents go. Default: its parent.")] = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a node. No entry is deleted."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.delete(node, into=into), as_json)


def file(
    entries: Annotated[list[str], typer.Argument(metavar="ENTRY...", help="Titles or ids.")],
    under: Annotated[str | None, typer.Option(help="The node. Default: Unassigned.")] = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move entries to a node."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.file(entries, under), as_json)


def flag(
    node: _Node,
    constant: Annotated[bool | None, typer.Option(help="Whether they always go in.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Whether they are enabled.")] = None,
    selective: Annotated[bool | None, typer.Option(help="Whether their secondary keys count.")] = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set or clear flags on every entry of a branch."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.flag(node, constant=constant, enabled=enabled, selective=selective), as_json)


def describe(
    entry: Annotated[str, typer.Argument(metavar="ENTRY", help="Its title or id.")],
    summary: _Summary = None,
    alias: Annotated[
        list[str] | None, typer.Option(help="Repeat it for each. An empty one clears them.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Repeat it for each. An empty one clears them.")
    ] = None,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace an entry's summary, aliases or tags."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.describe(entry, summary=summary, aliases=_names(alias), tags=_names(tag)), as_json)


def summarise(
    node: Annotated[str | None, typer.Argument(metavar="[NODE]", help="Default: every node.")] = None,
    entry: Annotated[str | None, typer.Option(help="An entry, in place of nodes.")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only the nodes that are marked stale.")] = False,
    model: Annotated[bool, typer.Option("--model", help="Have the connected model write them.")] = False,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write summaries again."""
    from lorestone.cli.output import progress_bars

    with _opened(codex, campaign, book) as tree, progress_bars() as progress:
        report = tree.summarise(node, entry=entry, stale=stale, model=model, progress=progress)
    print_report(report, as_json)


def undo(
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back the latest build or edit."""
    with _opened(codex, campaign, book) as tree:
        print_report(tree.undo(), as_json)


COMMANDS = (create, change, move, delete, file, flag, describe, summarise, undo)


def print_report(report: "TreeReport", as_json: bool, *, aside: bool = False) -> None:
    from lorestone.cli.output import print_json, say, warn

    if as_json:
        print_json(report)
        return
    (warn if aside else say)(report.done)
    for warning in report.warnings:
        warn(warning)


@contextmanager
def _opened(codex: str | None, campaign: str | None, book: str | None) -> Iterator["Tree"]:
    import lorestone

    with lorestone.open(codex) as opened:
        yield opened.campaign(campaign).tree(book)


def _names(given: list[str] | None) -> list[str] | None:
    return [name for name in given if name.strip()] if given else None
