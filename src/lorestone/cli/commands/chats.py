"""`lorestone chats`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.command import OnCampaign, Shown, command
from lorestone.cli.output import lines, shortened, table

if TYPE_CHECKING:
    from lorestone.chats.history import ChatTree
    from lorestone.core.chat import TraceRecord

_EXCERPT = 70


@command()
def chats(
    on: OnCampaign,
    chat: Annotated[str | None, typer.Argument(help="A chat's id, to list its turns.")] = None,
    turn: Annotated[str | None, typer.Argument(help="A reply's number or id, to show its trace.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the trace of the latest request.")] = False,
    why: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Say why one entry went in or not.")
    ] = None,
) -> Shown:
    """List chats, and show what lore a past reply got."""
    from lorestone.chats import history

    runtime, campaign_id = on.runtime, on.record.id
    if why:
        from lorestone.turns import dry_run

        verdict = dry_run.why(runtime, history.trace_of(runtime, campaign_id, chat, turn), why)
        return Shown(verdict, str(verdict))
    if explain or turn is not None:
        return _trace(history.trace_of(runtime, campaign_id, chat, turn))
    if chat is not None:
        return _turns(history.tree(runtime, campaign_id, chat))
    every = history.summaries(runtime, campaign_id)
    rows = (
        (each.id, f"{each.updated_at.astimezone():%Y-%m-%d %H:%M}", f"length {each.length}", each.title)
        for each in every
    )
    none = "This campaign has no chats yet. They come through `lorestone serve`, or from an imported log."
    return Shown(every, table(rows) or none)


def _turns(chat: "ChatTree") -> Shown:
    versions = Counter(turn.parent_id for turn in chat.turns)
    rows = []
    for turn in chat.path():
        text, count = shortened(turn.content, _EXCERPT), versions[turn.parent_id]
        rows.append(
            (str(turn.position), turn.name or turn.role, text, f"{count} versions" if count > 1 else "")
        )
    return Shown(chat, table(rows))


def _trace(record: "TraceRecord") -> Shown:
    trace, moment = record.trace, record.created_at.astimezone()
    spent = sum(trace.milliseconds.values())
    heading = f"{moment:%Y-%m-%d %H:%M:%S}, {record.generation}, mode {trace.mode}, {spent:.1f} ms"
    ranked = sorted(trace.verdicts.values(), key=lambda each: (not each.chosen, -each.relevance))
    rows = (
        ("in" if each.chosen else "out", f"{each.relevance:4.0%}", each.title, "; ".join(each.reasons))
        for each in ranked
    )
    return Shown(
        record, lines(heading, table(rows), *map(str, filter(None, [trace.left_out])), *trace.warnings)
    )
