"""`lorestone eval`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lorestone.cli.asking import read_value
from lorestone.cli.command import OnCampaign, Shown, command
from lorestone.cli.output import progress_bars, table, warn
from lorestone.core.errors import InvalidError
from lorestone.core.text import counted

if TYPE_CHECKING:
    from lorestone.core.connection import Connection, Feature
    from lorestone.evaluation.evidence import EvidenceReport
    from lorestone.evaluation.replay import ChatReport
    from lorestone.evaluation.sets import SetReport

    Report = SetReport | ChatReport | EvidenceReport

_MOST_WARNINGS = 10


@command(name="eval")
def evaluate(
    on: OnCampaign,
    folder: Annotated[Path | None, typer.Argument(help="A labelled set, or a folder of sets.")] = None,
    chat: Annotated[Path | None, typer.Option(help="A chat log to replay against your campaign.")] = None,
    mode: Annotated[
        list[str] | None,
        typer.Option(
            help="A mode of recall, search or search+rerank. May be repeated. Default: auto and keywords."
        ),
    ] = None,
    connection: Annotated[
        str | None, typer.Option(help="The connection that controller modes or memory ask.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting to try, for this run. May be repeated."),
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw the recall there too.")] = None,
    memory: Annotated[
        bool,
        typer.Option("--memory", help="Play the chats with memory on, and score that. It calls a model."),
    ] = False,
) -> Shown:
    """Score modes of recall side by side. Nothing stored is changed."""
    from lorestone.evaluation import contenders, replay, sets, tables
    from lorestone.recall.controller.decision import PLANS

    if (folder is None) == (chat is None):
        raise InvalidError("Give either a labelled set as FOLDER, or a chat log as --chat FILE.")
    if memory:
        return _memory(on, folder, chat, connection, _settings(changes or []))
    if chart and (chart.suffix.lower() != ".svg" or not chart.parent.is_dir()):
        raise InvalidError(f"The chart can't be {chart}. Name an .svg file in a folder that exists.")
    names = [name.strip() for each in mode or contenders.DEFAULT_MODES for name in each.split(",")]
    rivals, settings = [contenders.contender(name) for name in dict.fromkeys(names)], _settings(changes or [])
    asked = None
    if connection or not PLANS.keys().isdisjoint(names):
        name = connection or settings.get("controller.connection")
        asked = _connection(on, name, "controller", of_campaign=bool(chat))
        settings["controller.connection"] = asked.name
    reports: list[Report] = []
    with progress_bars() as progress:
        if folder:
            reports += sets.evaluate_sets(folder, rivals, settings, progress, asked)
        elif chat:
            reports.append(replay.evaluate_chat(on.runtime, on.which, chat, rivals, settings, progress))
    # A poor controller has something new to complain of in every case.
    warnings = list(dict.fromkeys(w for report in reports for each in report.scores for w in each.warnings))
    warn(*warnings[:_MOST_WARNINGS])
    if len(warnings) > _MOST_WARNINGS:
        warn(f"And {len(warnings) - _MOST_WARNINGS} more warnings, which --json lists.")
    shown = Shown({"settings": settings, "results": reports}, "\n\n".join(_told(reports)))
    try:
        if chart:
            chart.write_text(tables.recall_chart(reports), "utf-8")
    except OSError as error:
        # The scores may have taken minutes.
        warn(f"{chart} can't be written: {error.strerror}.")
        return shown._replace(failed=True)
    return shown


def _memory(
    on: OnCampaign, folder: Path | None, chat: Path | None, name: str | None, settings: dict[str, Any]
) -> Shown:
    from lorestone.evaluation import remembering, tables

    chats = remembering.chats_in(folder) if folder else {chat: []} if chat else {}
    asked = _connection(on, name or settings.get("memory.connection"), "memory", of_campaign=False)
    settings["memory.connection"] = asked.name
    with progress_bars() as progress:
        reports = [remembering.evaluate_memory(*each, asked, settings, progress) for each in chats.items()]
    told = [f"{each.name}\n{table(tables.memory_rows(each))}" for each in reports]
    told.append("--json has each fact with its message, and the story so far.")
    warnings = [each for report in reports for each in report.warnings][:_MOST_WARNINGS]
    return Shown({"settings": settings, "results": reports}, "\n\n".join(told), warnings)


def _connection(on: OnCampaign, name: str | None, feature: "Feature", *, of_campaign: bool) -> "Connection":
    """Looked up first: with none, a controller mode would be scored as its fallback."""
    from lorestone.connections import asking

    if name:
        found = asking.find(on.runtime, name)
    else:
        found = asking.asker_for(on.runtime, feature, on.record.id if of_campaign else "").connection()
    if found.borrow:
        raise InvalidError(f"The connection {found.name} borrows from a live chat. Name one with an address.")
    return found


def _settings(changes: Sequence[str]) -> dict[str, Any]:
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


def _told(reports: "Sequence[Report]") -> Iterator[str]:
    from lorestone.evaluation import tables
    from lorestone.evaluation.evidence import EvidenceReport
    from lorestone.evaluation.replay import ChatReport

    for report in reports:
        if isinstance(report, EvidenceReport):
            yield from (
                f"{report.name}: {counted(report.cases, 'case')}",
                table(tables.evidence_rows(report)),
            )
            continue
        shown = [tables.ranking_rows(report.scores), tables.sent_rows(report.scores)]
        if any(each.controller for each in report.scores):
            shown.append(tables.controller_rows(report.scores))
        if isinstance(report, ChatReport):
            yield f"{report.name}: {report.cases} of {report.turns} replies named an entry"
            shown += tables.chat_tables(report)
        else:
            yield f"{report.name}: {counted(report.cases, 'case')}"
        yield from map(table, shown)
    yield "In percent, with 95% confidence intervals. “As sent” is under recall.limit and recall.budget."
