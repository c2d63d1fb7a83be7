"""`lorestone inbox`."""

from typing import Annotated, Literal

import typer

import lorestone
from lorestone.cli.asking import check_with_person, read_fields
from lorestone.cli.command import OnCampaign, Shown, command
from lorestone.cli.output import SHORT_ID, lines, quoted, shortened, table
from lorestone.core.errors import InvalidError

Action = Literal["list", "show", "accept", "reject", "edit", "reopen"]


@command()
def inbox(
    on: OnCampaign,
    action: Annotated[Action, typer.Argument(help="What to do.")] = "list",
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
) -> Shown:
    """List what models have proposed or flagged, and accept, edit or reject it."""
    from lorestone.inbox import decisions

    box = on.campaign.inbox
    if action == "list":
        items = box.items(state=state, kind=kind)
        return Shown(items, table(map(_row, items)) or "Nothing is waiting.")
    if every == bool(ids):
        raise InvalidError("Name items by id, or give --all. `lorestone inbox` lists them.")
    chosen, edits = ids or [item.id for item in box.items(state=state, kind=kind)], read_fields(fields or [])
    decide = {
        "show": box.item,
        "reject": box.reject,
        "edit": lambda item_id: box.edit(item_id, change=change, rebase=rebase, **edits),
    }
    if action == "accept":
        report = box.accept_all(chosen, versions=_agreed_to(box, chosen))
    elif action == "reopen":
        report = lorestone.InboxReport(done=box.reopen_all(chosen))
    else:
        report = decisions.each_of(decide[action], chosen)
    in_full = action in ("show", "edit")
    said = [_in_full(item) if in_full else f"{action.title()}ed: {item.title}" for item in report.done]
    if action == "accept" and (binned := [title for item in report.done for title in item.bins]):
        short = " ".join(item.id[:SHORT_ID] for item in report.done)
        said.append(f"In the bin: {', '.join(binned)}. `lorestone inbox reopen {short}` undoes it all.")
    return Shown(report, lines(*said), list(report.problems.values()), failed=bool(report.problems))


def _agreed_to(box: "lorestone.Inbox", ids: list[str]) -> dict[str, str]:
    """The items' versions, once the person knows what accepting them would put in the bin."""
    read = {each: item for item in box.items() for each in ids if item.id.startswith(each)}
    if binned := [title for item in read.values() for title in item.bins]:
        check_with_person(f"That puts these in the bin: {', '.join(binned)}. Go on?")
    return {each: item.version for each, item in read.items()}


def _row(item: "lorestone.InboxItem") -> tuple[str, ...]:
    urgency = item.urgency + (f" ×{item.count}" if item.count > 1 else "")
    reason = "CONFLICT" if item.conflict else shortened(item.reason, 70)
    return item.id[:SHORT_ID], item.kind, urgency, item.title, reason


def _in_full(item: "lorestone.InboxItem") -> str:
    said = [
        item.title,
        f"{item.kind}, {item.state}, {item.urgency} urgency, raised {item.count}× ({item.source})",
    ]
    said += [f"\n{text}" for text in (item.reason, item.conflict and f"Conflict: {item.conflict}") if text]
    said.append(quoted(item.quotes))
    if item.passage and all(quote.text != item.passage for quote in item.quotes):
        said += ["\nFrom the story:", *(f"  > {line}" for line in item.passage.splitlines())]
    for diff in item.diffs:
        said += [f"\n{diff.title}: {diff.field}", *(f"  {line}" for line in diff.lines)]
    return lines(*said)
