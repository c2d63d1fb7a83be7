"""`lorestone tree`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, cast

import typer

import lorestone
from lorestone.cli.command import JsonOption, OnCampaign, Shown, app, command, show, with_shared_options
from lorestone.cli.output import lines, progress_bars, warn
from lorestone.core.errors import ForbiddenError, InvalidError, LorestoneError

if TYPE_CHECKING:
    from lorestone import Outline, OutlineEntry, OutlineNode, Tree, TreeReport
    from lorestone.core.book import BuildMethod

_Node = Annotated[str, typer.Argument(metavar="NODE", help="Its label, its path (Places/Inns) or its id.")]
_Summary = Annotated[str | None, typer.Option(help="Its summary.")]

app.add_typer(trees := typer.Typer(invoke_without_command=True), name="tree")


@dataclass
class OnTree(OnCampaign):
    book: Annotated[str | None, typer.Option("--book", help="The book, by name or id.")] = None

    @property
    def tree(self) -> "Tree":
        return self.campaign.tree(self.book)


@trees.callback()
@with_shared_options
def tree(
    on: OnTree,
    context: typer.Context,
    build: Annotated[
        str | None, typer.Option(metavar="metadata|meaning|model", help="Replace the tree with a new one.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print a model's first prompt, and send nothing.")
    ] = False,
    titles: Annotated[bool, typer.Option("--entries/--no-entries", help="List each node's entries.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Print, build and edit the trees of a campaign's books."""
    if context.invoked_subcommand:
        if build or preview:
            raise InvalidError(
                f"--build and --preview don't go with {context.invoked_subcommand}. Run them apart."
            )
        # They mean the same before the subcommand as after it.
        context.default_map = {context.invoked_subcommand: dict(context.params)}
        return

    from lorestone.facade.trees import trees_of

    if preview and build not in (None, "model"):
        raise InvalidError(f"A build from {build} sends no prompt. Leave out --preview.")
    chosen = trees_of(on.runtime, on.record, on.book)
    if preview:
        prompts = [each.preview() for each in chosen]
        show(Shown(prompts, "\n\n".join(each.text for each in prompts)), as_json)
        return
    if build is not None:
        _build(chosen, build)
    outlines = [each.outline() for each in chosen]
    show(Shown(outlines, "\n\n".join(lines(*_lines(outline, titles)) for outline in outlines)), as_json)


@command(trees)
def create(
    on: OnTree,
    label: Annotated[str, typer.Argument(metavar="LABEL")],
    under: Annotated[str | None, typer.Option(help="Its parent. Default: the top.")] = None,
    summary: _Summary = None,
) -> Shown:
    """Make a node."""
    return _shown(on.tree.create(label, parent=under, summary=summary or ""))


@command(trees)
def change(
    on: OnTree,
    node: _Node,
    label: Annotated[str | None, typer.Option(help="Its new label.")] = None,
    summary: _Summary = None,
) -> Shown:
    """Rename a node, or write its summary."""
    return _shown(on.tree.change(node, label=label, summary=summary))


@command(trees)
def move(
    on: OnTree,
    node: _Node,
    under: Annotated[str | None, typer.Option(help="Its new parent. Default: the top.")] = None,
    position: Annotated[
        int | None, typer.Option(min=0, help="Its place there, from 0. Default: last.")
    ] = None,
) -> Shown:
    """Move a node, with all that is under it."""
    return _shown(on.tree.move(node, under, position=position))


@command(trees)
def delete(
    on: OnTree,
    node: _Node,
    into: Annotated[str | None, typer.Option(help="Where its contents go. Default: its parent.")] = None,
) -> Shown:
    """Delete a node. No entry is deleted."""
    return _shown(on.tree.delete(node, into=into))


@command(trees)
def file(
    on: OnTree,
    entries: Annotated[list[str], typer.Argument(metavar="ENTRY...", help="Titles or ids.")],
    under: Annotated[str | None, typer.Option(help="The node. Default: Unassigned.")] = None,
) -> Shown:
    """Move entries to a node."""
    return _shown(on.tree.file(entries, under))


@command(trees)
def flag(
    on: OnTree,
    node: _Node,
    constant: Annotated[bool | None, typer.Option(help="Whether they always go in.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Whether they are enabled.")] = None,
    selective: Annotated[bool | None, typer.Option(help="Whether their secondary keys count.")] = None,
) -> Shown:
    """Set or clear flags on every entry of a branch."""
    return _shown(on.tree.flag(node, constant=constant, enabled=enabled, selective=selective))


@command(trees)
def describe(
    on: OnTree,
    entry: Annotated[str, typer.Argument(metavar="ENTRY", help="Its title or id.")],
    summary: _Summary = None,
    alias: Annotated[
        list[str] | None, typer.Option(help="Repeat it for each. An empty one clears them.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Repeat it for each. An empty one clears them.")
    ] = None,
) -> Shown:
    """Replace an entry's summary, aliases or tags."""
    return _shown(on.tree.describe(entry, summary=summary, aliases=_names(alias), tags=_names(tag)))


@command(trees)
def undo(on: OnTree) -> Shown:
    """Take back the latest build or edit."""
    return _shown(on.tree.undo())


@command(trees)
def summarise(
    on: OnTree,
    node: Annotated[str | None, typer.Argument(metavar="[NODE]", help="Default: every node.")] = None,
    entry: Annotated[str | None, typer.Option(help="An entry, in place of nodes.")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only the nodes that are marked stale.")] = False,
    model: Annotated[bool, typer.Option("--model", help="Have the connected model write them.")] = False,
) -> Shown:
    """Write summaries again."""
    with progress_bars() as progress:
        return _shown(on.tree.summarise(node, entry=entry, stale=stale, model=model, progress=progress))


def _shown(report: "TreeReport") -> Shown:
    return Shown(report, report.done, report.warnings)


def _names(given: list[str] | None) -> list[str] | None:
    return [name for name in given if name.strip()] if given else None


def _build(chosen: Sequence["Tree"], method: str) -> None:
    """Of several books, one that is read-only or has nothing to build from is passed over."""
    refusals: list[LorestoneError] = []
    for each in chosen:
        try:
            with progress_bars() as progress:
                report = each.build(cast("BuildMethod", method), progress=progress)
        except (ForbiddenError, InvalidError) as refusal:
            refusals.append(refusal)
        else:
            warn(report.done, *report.warnings)
    reasons = "\n".join(dict.fromkeys(map(str, refusals)))
    if len(refusals) == len(chosen):
        raise InvalidError(reasons)
    if refusals:
        warn(reasons)


def _lines(outline: "Outline", titles: bool) -> Iterator[str]:
    yield outline.book
    nodes, loose = [*outline.nodes], outline.unassigned
    if loose:
        blank = {"id": "", "summary": "", "made_by": "auto", "stale": False, "children": []}
        rest = blank | {"label": "Unassigned", "size": len(loose), "entries": loose}
        nodes.append(lorestone.OutlineNode.model_validate(rest))
    yield from _branches(nodes, [], "", titles)
    if not outline.nodes:
        yield (
            "It has no nodes. `lorestone tree --build meaning` makes them." if loose else "It has no entries."
        )


def _branches(
    nodes: Sequence["OutlineNode"], entries: Sequence["OutlineEntry"], indent: str, titles: bool
) -> Iterator[str]:
    shown = entries if titles else []
    for place, node in enumerate(nodes, 1):
        last = place == len(nodes) and not shown
        summary = f": {' '.join(node.summary.split())}" if node.summary else ""
        yield f"{indent}{'└─' if last else '├─'} {node.label} ({node.size}){' [stale]' * node.stale}{summary}"
        yield from _branches(node.children, node.entries, indent + ("   " if last else "│  "), titles)
    for entry in shown:
        yield f"{indent}· {entry.title}"
