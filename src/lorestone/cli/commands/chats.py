"""`lorestone chats`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.chats.history import ChatSummary, ChatTree
    from lorestone.core.chat import TraceRecord

_EXCERPT = 70


def register(app: typer.Typer) -> None:
    app.command()(chats)


def chats(
    chat: Annotated[str | None, typer.Argument(help="A chat's id, to list its turns.")] = None,
    turn: Annotated[str | None, typer.Argument(help="A reply's number or id, to show its trace.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the trace of the latest request.")] = False,
    why: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Say why one entry went in or not.")
    ] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List chats, and show what lore a past reply got."""
    from contextlib import closing

    from lorestone.chats import history
    from lorestone.cli.output import print_json, say

    with closing(open_runtime(codex)) as runtime:
        campaign_id = runtime.campaign(campaign).id
        if why:
            from lorestone.turns import dry_run

            verdict = dry_run.why(runtime, history.trace_of(runtime, campaign_id, chat, turn), why)
            print_json(verdict) if as_json else say(str(verdict))
        elif explain or turn is not None:
            (print_json if as_json else _print_trace)(history.trace_of(runtime, campaign_id, chat, turn))
        elif chat is not None:
            (print_json if as_json else _print_turns)(history.tree(runtime, campaign_id, chat))
        else:
            (print_json if as_json else _print_chats)(history.summaries(runtime, campaign_id))


def _print_chats(chats: "list[ChatSummary]") -> None:
    from lorestone.cli.output import print_table, say

    print_table(
        (chat.id, f"{chat.updated_at.astimezone():%Y-%m-%d %H:%M}", f"length {chat.length}", chat.title)
        for chat in chats
    )
    if not chats:
        say("This campaign has no chats yet. They come through `lorestone serve`, or from an imported log.")


def _print_turns(chat: "ChatTree") -> None:
    from collections import Counter

    from lorestone.cli.entries import shortened
    from lorestone.cli.output import print_table

    versions = Counter(turn.parent_id for turn in chat.turns)
    rows = []
    for turn in chat.path():
        text, count = shortened(turn.content, _EXCERPT), versions[turn.parent_id]
        rows.append(
            (str(turn.position), turn.name or turn.role, text, f"{count} versions" if count > 1 else "")
        )
    print_table(rows)


def _print_trace(record: "TraceRecord") -> None:
    from lorestone.cli.output import print_table, say

    trace = record.trace
    spent = sum(trace.milliseconds.values())
    moment = record.created_at.astimezone()
    say(f"{moment:%Y-%m-%d %H:%M:%S}, {record.generation}, mode {trace.mode}, {spent:.1f} ms")
    ranked = sorted(trace.verdicts.values(), key=lambda each: (not each.chosen, -each.relevance))
    print_table(
        ("in" if each.chosen else "out", f"{each.relevance:4.0%}", each.title, "; ".join(each.reasons))
        for each in ranked
    )
    for warning in trace.warnings:
        say(warning)
