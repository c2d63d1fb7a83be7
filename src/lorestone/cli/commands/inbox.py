"""`lorestone inbox`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption

if TYPE_CHECKING:
    from lorestone import Inbox, InboxItem, InboxReport


class Action(StrEnum):
    list = "list"
    show = "show"
    accept = "accept"
    reject = "reject"
    edit = "edit"
    reopen = "reopen"


def register(app: typer.Typer) -> None:
    app.command()(inbox)


def inbox(
    action: Annotated[Action, typer.Argument(help="What to do.")] = Action.list,
    ids: Annotated[list[str] | None, typer.Argument(help="Items' ids, or their first characters.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every open item, or every one of --kind.")] = False,
    kind: Annotated[str | None, typer.Option(help="Only this kind, such as gap or summary.")] = None,
    state: Annotated[str, typer.Option(help="List open, accepted or rejected items.")] = "open",
    fields: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="With edit: a field to write.")
    ] = None,
    change: Annotated[int, typer.Option(help="With edit: which of several changes, from 0.")] = 0,
    rebase: Annotated[
        bool, typer.Option("--rebase", help="With edit: work it out again, to end a conflict.")
    ] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what models have proposed or flagged, and accept, edit or reject it."""
    import lorestone
    from lorestone.cli.items import read_fields
    from lorestone.cli.output import print_json
    from lorestone.inbox import decisions

    with lorestone.open(codex) as opened:
        box = opened.campaign(campaign).inbox
        if action is Action.list:
            (print_json if as_json else _print_list)(box.items(state=state, kind=kind))
            return
        chosen = _chosen(box, ids or [], every, kind, state)
        edits = read_fields(fields or [])
        decide = {
            Action.show: box.item,
            Action.reject: box.reject,
            Action.edit: lambda item_id: box.edit(item_id, change=change, rebase=rebase, **edits),
        }
        if action is Action.accept:
            report = box.accept_all(chosen, versions=_agreed_to(box, chosen))
        elif action is Action.reopen:
            report = lorestone.InboxReport(done=box.reopen_all(chosen))
        else:
            report = decisions.each_of(decide[action], chosen)
    print_json(report) if as_json else _print_report(report, action)
    if report.problems:
        raise typer.Exit(1)


def _chosen(box: "Inbox", ids: list[str], every: bool, kind: str | None, state: str) -> list[str]:
    from lorestone import InvalidError

    if every == bool(ids):
        raise InvalidError("Name items by id, or give --all. `lorestone inbox` lists them.")
    return ids or [item.id for item in box.items(state=state, kind=kind)]


def _agreed_to(box: "Inbox", ids: list[str]) -> dict[str, str]:
    """The items' versions, once the person knows what accepting them would put in the bin."""
    from lorestone.cli.asking import check_with_person

    read = {each: item for item in box.items() for each in ids if item.id.startswith(each)}
    if binned := [title for item in read.values() for title in item.bins]:
        check_with_person(f"That puts these in the bin: {', '.join(binned)}. Go on?")
    return {each: item.version for each, item in read.items()}


def _print_list(items: "list[InboxItem]") -> None:
    from lorestone.cli.items import print_items
    from lorestone.cli.output import say

    print_items(items) if items else say("Nothing is waiting.")


def _print_report(report: "InboxReport", action: Action) -> None:
    from lorestone.cli.items import SHORT_ID, print_item
    from lorestone.cli.output import say, warn

    for item in report.done:
        if action in (Action.show, Action.edit):
            print_item(item)
        else:
            say(f"{action.title()}ed: {item.title}")
    if action is Action.accept and (binned := [title for item in report.done for title in item.bins]):
        ids = " ".join(item.id[:SHORT_ID] for item in report.done)
        say(f"In the bin: {', '.join(binned)}. `lorestone inbox reopen {ids}` undoes it all.")
    for problem in report.problems.values():
        warn(problem)
