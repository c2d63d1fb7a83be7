"""`lorestone recall`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.text import counted
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.core.results import Recall


def register(app: typer.Typer) -> None:
    app.command()(recall)


def recall(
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
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the lore that the next reply would get."""
    from contextlib import closing

    from lorestone.chats.messages import story_in
    from lorestone.cli import output
    from lorestone.core.chat import Message
    from lorestone.core.errors import InvalidError
    from lorestone.core.view import View
    from lorestone.formats.chatlog import read_messages
    from lorestone.index import embedding
    from lorestone.turns import dry_run

    if text is None and chat is None:
        raise InvalidError(
            "There is no scene to recall for. Give a message as TEXT, or a chat as --chat FILE."
        )
    messages = [*(read_messages(chat) if chat else []), *([] if text is None else [Message("user", text)])]
    story, settings = story_in(messages, character=character), dry_run.overlay(mode, limit, budget)
    with closing(open_runtime(codex)) as runtime:
        record = runtime.campaign(campaign)
        if (mode or runtime.settings(record.id).recall.mode) != "keywords":
            with output.progress_bars() as progress:
                embedding.make_ready(runtime, record.id, progress, story.messages)
        if preview:
            asked = dry_run.preview(runtime, record.id, story, settings)
            output.print_json(asked) if as_json else output.say(asked.text)
            return
        result = dry_run.recall(runtime, record.id, story, settings)
        verdict = None
        if why:
            from lorestone.recall import explain as recall_explain

            verdict = recall_explain.why(
                runtime, View(record.id, character=story.cast.character), result.trace, why
            )
    for warning in result.trace.warnings:
        output.warn(warning)
    if verdict:
        output.print_json(verdict) if as_json else output.say(str(verdict))
    elif as_json:
        _print_json(result)
    elif prompt:
        output.say(result.text)
    else:
        _print_result(result, explain=explain)


def _print_json(result: "Recall") -> None:
    from lorestone.cli.entries import hit_json
    from lorestone.cli.output import print_json

    hits = [hit_json(hit) for hit in result.hits]
    print_json({"hits": hits, "text": result.text, "tokens": result.tokens, "trace": result.trace})


def _print_result(result: "Recall", *, explain: bool) -> None:
    from lorestone.cli.entries import percent, print_hits
    from lorestone.cli.output import print_table, say

    print_hits(result.hits)
    count = len(result.hits)
    say(f"{counted(count, 'entry')}, {result.tokens} tokens" if count else "No lore fits this scene.")
    if not explain:
        return
    if left_out := [verdict for verdict in result.trace.verdicts.values() if not verdict.chosen]:
        say("\nLeft out")
        left_out.sort(key=lambda verdict: -verdict.relevance)
        print_table((percent(each.relevance), each.title, "; ".join(each.reasons)) for each in left_out)
    if used := result.trace.usage:
        say(f"\nController: calls {used.calls}, tokens in {used.input_tokens}, out {used.output_tokens}")
        print_table((f"{each.milliseconds:7.0f} ms", each.kind, each.text) for each in result.trace.events)
    say(f"\nMode {result.trace.mode}")
    print_table((f"{spent:7.1f} ms", stage) for stage, spent in result.trace.milliseconds.items())
