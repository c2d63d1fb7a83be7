"""`lorestone recall` and `search`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import lorestone
from lorestone.cli.command import AsOfOption, OnCampaign, Shown, command
from lorestone.cli.output import entry_json, lines, progress_bars, shortened, table, warn
from lorestone.core.errors import InvalidError
from lorestone.core.text import counted


@command()
def recall(
    on: OnCampaign,
    text: Annotated[str | None, typer.Argument(help="The user's latest message.")] = None,
    chat: Annotated[
        Path | None, typer.Option(help="A chat log, or a JSON list of messages, to come before it.")
    ] = None,
    mode: Annotated[
        str | None, typer.Option(help="auto, keywords, two-stage, ai-only, collapsed or traversal.")
    ] = None,
    limit: Annotated[int | None, typer.Option(help="The most entries; 0 is no limit.")] = None,
    budget: Annotated[int | None, typer.Option(help="The most tokens; 0 is no limit.")] = None,
    character: Annotated[str | None, typer.Option(help="Whom the writer speaks as.")] = None,
    window: Annotated[
        int | None,
        typer.Option(help="How many of the latest messages the prompt has. The others can be recalled."),
    ] = None,
    as_of: AsOfOption = "",
    explain: Annotated[bool, typer.Option("--explain", help="Print the whole trace.")] = False,
    why: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Say why one entry went in or not.")
    ] = None,
    prompt: Annotated[
        bool, typer.Option("--prompt", help="Print the lore as the writer would read it.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print the controller's first prompt, and send nothing.")
    ] = False,
) -> Shown:
    """Show the lore that the next reply would get."""
    from lorestone.chats.messages import story_in
    from lorestone.core.chat import Message
    from lorestone.core.view import View
    from lorestone.formats.chatlog import read_messages
    from lorestone.index import embedding
    from lorestone.lore import chapters
    from lorestone.recall.explain import why as verdict_on
    from lorestone.recall.signals import texts_to_embed
    from lorestone.turns import dry_run

    if text is None and chat is None:
        raise InvalidError(
            "There is no scene to recall for. Give a message as TEXT, or a chat as --chat FILE."
        )
    messages = [*(read_messages(chat) if chat else []), *([] if text is None else [Message("user", text)])]
    story = story_in(messages, character=character, window=window)
    runtime, campaign_id = on.runtime, on.record.id
    reached = chapters.as_of(runtime, campaign_id, as_of)
    settings = dry_run.overlay(mode, limit, budget, reached)
    if (mode or runtime.settings(campaign_id).recall.mode) != "keywords":
        with progress_bars() as progress:
            embedding.make_ready(runtime, campaign_id, progress, texts_to_embed(story.messages))
    if preview:
        asked = dry_run.preview(runtime, campaign_id, story, settings)
        return Shown(asked, asked.text)
    result = dry_run.recall(runtime, campaign_id, story, settings)
    view = View(campaign_id, character=story.cast.character)
    verdict = verdict_on(runtime, view, result.trace, why) if why else None
    warn(*result.trace.warnings)
    if verdict:
        return Shown(verdict, str(verdict))
    hits = [_hit_json(hit) for hit in result.hits]
    value = {"hits": hits, "text": result.text, "tokens": result.tokens, "trace": result.trace}
    return Shown(value, result.text if prompt else lines(*_told(result, explain)))


@command()
def search(
    on: OnCampaign,
    text: Annotated[str, typer.Argument(help="A question, or some words.")],
    limit: Annotated[int, typer.Option(help="The most hits; 0 is no limit.")] = 10,
    rerank: Annotated[bool | None, typer.Option(help="Have the cross-encoder reread the best hits.")] = None,
    as_of: AsOfOption = "",
) -> Shown:
    """Find the entries that answer a question."""
    from lorestone.core.trace import Trace
    from lorestone.core.view import View
    from lorestone.index import embedding
    from lorestone.lore import chapters
    from lorestone.recall.search import search

    runtime, trace = on.runtime, Trace(mode="auto")
    view = View(on.record.id, as_of=chapters.as_of(runtime, on.record.id, as_of))
    settings = runtime.settings(view.campaign_id).overlaid(
        {} if rerank is None else {"search.rerank": rerank}
    )
    with progress_bars() as progress:
        embedding.make_ready(runtime, view.campaign_id, progress)
        hits = search(runtime, view, text, settings, limit=limit, trace=trace, progress=progress)
    warn(*trace.warnings)
    rows = ((_percent(hit.relevance), _cited(hit), shortened(hit.passage or hit.text, 400)) for hit in hits)
    return Shown([_hit_json(hit) for hit in hits], table(rows) or "Nothing was found.")


def _told(result: "lorestone.Recall", explain: bool) -> Iterator[str]:
    in_part = {key: ["sent in part"] for key, each in result.trace.verdicts.items() if each.in_part}
    yield table(
        (_percent(hit.relevance), _cited(hit), "; ".join(hit.reasons + in_part.get(hit.entry.id, [])))
        for hit in result.hits
    )
    yield table(
        (
            _percent(each.relevance),
            f"{each.speaker}, {counted(each.ago, 'message')} ago",
            shortened(each.text, 200),
        )
        for each in result.past
    )
    past = f" and {counted(len(result.past), 'earlier message')}" if result.past else ""
    sent = f"{counted(len(result.hits), 'entry')}{past}, {result.tokens} tokens"
    yield sent if result.hits or past else "No lore fits this scene."
    if not explain:
        return
    if left_out := [verdict for verdict in result.trace.verdicts.values() if not verdict.chosen]:
        yield "\nLeft out"
        left_out.sort(key=lambda verdict: -verdict.relevance)
        yield table((_percent(each.relevance), each.title, "; ".join(each.reasons)) for each in left_out)
    if used := result.trace.usage:
        yield f"\nController: calls {used.calls}, tokens in {used.input_tokens}, out {used.output_tokens}"
        yield table((f"{each.milliseconds:7.0f} ms", each.kind, each.text) for each in result.trace.events)
    yield f"\nMode {result.trace.mode}"
    yield table((f"{spent:7.1f} ms", stage) for stage, spent in result.trace.milliseconds.items())


def _hit_json(hit: "lorestone.Hit") -> dict[str, Any]:
    relevance = round(hit.relevance, 4)
    return {
        "entry": entry_json(hit.entry),
        "relevance": relevance,
        "reasons": hit.reasons,
        "text": hit.text,
        "place": hit.place,
    }


def _cited(hit: "lorestone.Hit") -> str:
    return f"{hit.entry.label} ({hit.place})" if hit.place not in hit.entry.label else hit.entry.label


def _percent(relevance: float) -> str:
    return " <1%" if 0 < relevance < 0.01 else f"{relevance:4.0%}"
