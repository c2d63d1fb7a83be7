"""`lorestone search`."""

from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.facade.opening import open_runtime


def register(app: typer.Typer) -> None:
    app.command()(search)


def search(
    text: Annotated[str, typer.Argument(help="A question, or some words.")],
    limit: Annotated[int, typer.Option(help="The most hits; 0 is no limit.")] = 10,
    rerank: Annotated[bool | None, typer.Option(help="Have the cross-encoder reread the best hits.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the entries that answer a question."""
    from contextlib import closing

    from lorestone.cli import output
    from lorestone.cli.entries import hit_json, percent, shortened
    from lorestone.core.trace import Trace
    from lorestone.core.view import View
    from lorestone.index import embedding
    from lorestone.recall import search as recall_search

    trace = Trace(mode="auto")
    with closing(open_runtime(codex)) as runtime, output.progress_bars() as progress:
        record = runtime.campaign(campaign)
        settings = runtime.settings(record.id).overlaid({} if rerank is None else {"search.rerank": rerank})
        embedding.make_ready(runtime, record.id, progress)
        hits = recall_search.search(
            runtime, View(record.id), text, settings, limit=limit, trace=trace, progress=progress
        )
    for warning in trace.warnings:
        output.warn(warning)
    if as_json:
        output.print_json([hit_json(hit) for hit in hits])
    elif hits:
        output.print_table(
            (percent(hit.relevance), hit.entry.label, shortened(hit.entry.content, 70)) for hit in hits
        )
    else:
        output.say("Nothing was found.")
