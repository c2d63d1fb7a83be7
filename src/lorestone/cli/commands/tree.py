"""`lorestone tree`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.commands import tree_editing
from lorestone.cli.commands.tree_editing import BookOption, print_report
from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.core.book import Outline, OutlineEntry, OutlineNode
    from lorestone.facade.trees import Tree


def register(app: typer.Typer) -> None:
    group = typer.Typer(invoke_without_command=True)
    group.callback()(tree)
    for command in tree_editing.COMMANDS:
        group.command()(command)
    app.add_typer(group, name="tree")


def tree(
    context: typer.Context,
    build: Annotated[
        str | None, typer.Option(metavar="metadata|meaning|model", help="Replace the tree with a new one.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print a model's first prompt, and send nothing.")
    ] = False,
    titles: Annotated[bool, typer.Option("--entries/--no-entries", help="List each node's entries.")] = True,
    book: BookOption = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print, build and edit the trees of a campaign's books."""
    if context.invoked_subcommand:
        if build or preview:
            raise InvalidError(
                f"--build and --preview don't go with {context.invoked_subcommand}. Run them apart."
            )
        # They mean the same before the subcommand as after it.
        shared = {"book": book, "campaign": campaign, "codex": codex, "as_json": as_json}
        context.default_map = {context.invoked_subcommand: shared}
        return

    from lorestone.cli.output import print_json, say
    from lorestone.facade.trees import trees_of

    if preview and build not in (None, "model"):
        raise InvalidError(f"A build from {build} sends no prompt. Leave out --preview.")
    with closing(open_runtime(codex)) as runtime:
        chosen = trees_of(runtime, runtime.campaign(campaign), book)
        if preview:
            prompts = [each.preview() for each in chosen]
            print_json(prompts) if as_json else say(
                "\n\n".join(f"{each.system}\n\n{each.question}" for each in prompts)
            )
            return
        if build is not None:
            _build(chosen, build)
        outlines = [each.outline() for each in chosen]
    if as_json:
        print_json(outlines)
    else:
        say("\n\n".join("\n".join(_lines(outline, titles)) for outline in outlines))


def _build(chosen: Sequence["Tree"], method: str) -> None:
    """Of several books, one that is read-only or has nothing to build from is passed over."""
    from typing import cast

    from lorestone.cli.output import progress_bars, warn
    from lorestone.core.book import BuildMethod
    from lorestone.core.errors import ForbiddenError

    refusals: list[LorestoneError] = []
    for each in chosen:
        try:
            with progress_bars() as progress:
                report = each.build(cast(BuildMethod, method), progress=progress)
        except (ForbiddenError, InvalidError) as refusal:
            refusals.append(refusal)
        else:
            print_report(report, as_json=False, aside=True)
    reasons = "\n".join(dict.fromkeys(map(str, refusals)))
    if len(refusals) == len(chosen):
        raise InvalidError(reasons)
    if refusals:
        warn(reasons)


def _lines(outline: "Outline", titles: bool) -> Iterator[str]:
    from lorestone.core.book import OutlineNode

    yield outline.book
    nodes, loose = [*outline.nodes], outline.unassigned
    if loose:
        nodes.append(
            OutlineNode(
                id="",
                label="Unassigned",
                summary="",
                made_by="auto",
                stale=False,
                size=len(loose),
                entries=loose,
                children=[],
            )
        )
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
