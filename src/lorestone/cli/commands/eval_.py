"""`lorestone eval`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.errors import InvalidError
from lorestone.core.text import counted
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.core.connection import Connection
    from lorestone.evaluation.replay import ChatReport
    from lorestone.evaluation.sets import SetReport

_MOST_WARNINGS = 10


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


def evaluate(
    folder: Annotated[Path | None, typer.Argument(help="A labelled set, or a folder of sets.")] = None,
    chat: Annotated[Path | None, typer.Option(help="A chat log to replay against your campaign.")] = None,
    mode: Annotated[
        list[str] | None,
        typer.Option(
            help="A mode of recall, search or search+rerank. May be repeated. Default: auto and keywords."
        ),
    ] = None,
    connection: Annotated[
        str | None, typer.Option(help="The connection that controller modes ask. Default: the controller's.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting to try, for this run. May be repeated."),
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the recall there too.")] = None,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score modes of recall side by side. Nothing stored is changed."""
    from contextlib import closing

    from lorestone.cli import output
    from lorestone.evaluation import contenders, replay, sets
    from lorestone.recall.controller.decision import PLANS

    if (folder is None) == (chat is None):
        raise InvalidError("Give either a labelled set as FOLDER, or a chat log as --chat FILE.")
    if chart and (chart.suffix.lower() != ".svg" or not chart.parent.is_dir()):
        raise InvalidError(f"The chart can't be {chart}. Name an .svg file in a folder that exists.")
    names = [name.strip() for each in mode or contenders.DEFAULT_MODES for name in each.split(",")]
    rivals, settings = [contenders.contender(name) for name in dict.fromkeys(names)], _settings(changes or [])
    asked = None
    if connection or not PLANS.keys().isdisjoint(names):
        asked = _connection(
            codex, campaign if chat else "", connection or settings.get("controller.connection")
        )
        settings["controller.connection"] = asked.name
    reports: list[SetReport | ChatReport] = []
    with output.progress_bars() as progress:
        if folder:
            reports += sets.evaluate_sets(folder, rivals, settings, progress, asked)
        elif chat:
            with closing(open_runtime(codex)) as runtime:
                reports.append(replay.evaluate_chat(runtime, campaign, chat, rivals, settings, progress))
    _warn(reports)
    output.print_json({"settings": settings, "results": reports}) if as_json else _print_reports(reports)
    if chart:
        _draw(reports, chart)


def _connection(codex: str | None, campaign: str | None, name: str | None) -> "Connection":
    """Looked up first: with none, a controller mode would be scored as its fallback. "" is no campaign."""
    from contextlib import closing

    from lorestone.connections import asking

    with closing(open_runtime(codex)) as runtime:
        if name:
            found = asking.find(runtime, name)
        else:
            scope = "" if campaign == "" else runtime.campaign(campaign).id
            found = asking.asker_for(runtime, "controller", scope).connection()
    if found.borrow:
        raise InvalidError(f"The connection {found.name} borrows from a live chat. Name one with an address.")
    return found


def _settings(changes: Sequence[str]) -> dict[str, Any]:
    from lorestone.cli.commands.config import read_value
    from lorestone.core.settings import Settings

    given = {}
    for change in changes:
        key, equals, text = change.partition("=")
        if not equals:
            raise InvalidError(f"--set takes KEY=VALUE, such as recall.limit=12, and not {change}.")
        if key == "recall.mode":
            raise InvalidError("Choose the modes to score with --mode, and not with --set.")
        given[key] = read_value(key, text)
    checked = Settings().overlaid(given).flat()
    return {key: checked[key] for key in given}


def _warn(reports: "Sequence[SetReport | ChatReport]") -> None:
    """A poor controller has something new to complain of in every case."""
    from lorestone.cli.output import warn

    warnings = list(dict.fromkeys(w for report in reports for each in report.scores for w in each.warnings))
    for warning in warnings[:_MOST_WARNINGS]:
        warn(warning)
    if len(warnings) > _MOST_WARNINGS:
        warn(f"And {len(warnings) - _MOST_WARNINGS} more warnings, which --json lists.")


def _print_reports(reports: "Sequence[SetReport | ChatReport]") -> None:
    from lorestone.cli.output import print_table, say
    from lorestone.evaluation import tables
    from lorestone.evaluation.replay import ChatReport

    for report in reports:
        shown = [tables.ranking_rows(report.scores), tables.sent_rows(report.scores)]
        if any(each.controller for each in report.scores):
            shown.append(tables.controller_rows(report.scores))
        if isinstance(report, ChatReport):
            say(f"{report.name}: {report.cases} of {report.turns} replies named an entry\n")
            shown += tables.chat_tables(report)
        else:
            say(f"{report.name}: {counted(report.cases, 'case')}\n")
        for rows in shown:
            print_table(rows)
            say()
    say("In percent, with 95% confidence intervals. “As sent” is under recall.limit and recall.budget.")


def _draw(reports: "Sequence[SetReport | ChatReport]", path: Path) -> None:
    from lorestone.evaluation.tables import recall_chart

    try:
        path.write_text(recall_chart(reports), "utf-8")
    except OSError as error:
        raise InvalidError(f"{path} can't be written: {error.strerror}.") from None
