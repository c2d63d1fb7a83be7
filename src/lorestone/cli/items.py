"""Inbox items and drafts, as commands print and edit them."""

import json
from collections.abc import Sequence
from typing import Any

from lorestone.cli.entries import shortened
from lorestone.cli.output import print_table, say, warn
from lorestone.core.authoring import WorkReport
from lorestone.core.entry import Lore, fields_of
from lorestone.core.errors import InvalidError
from lorestone.core.inbox import InboxItem, Quote

SHORT_ID = 8


def print_items(items: Sequence[InboxItem]) -> None:
    print_table(
        (
            each.id[:SHORT_ID],
            each.kind,
            each.urgency + (f" ×{each.count}" if each.count > 1 else ""),
            each.title,
            "CONFLICT" if each.conflict else shortened(each.reason, 70),
        )
        for each in items
    )


def print_item(item: InboxItem) -> None:
    say(item.title)
    say(f"{item.kind}, {item.state}, {item.urgency} urgency, raised {item.count}× ({item.source})")
    for text in filter(None, (item.reason, item.conflict and f"Conflict: {item.conflict}")):
        say(f"\n{text}")
    print_quotes(item.quotes)
    if item.passage and all(quote.text != item.passage for quote in item.quotes):
        say("\nFrom the story:\n" + "\n".join(f"  > {line}" for line in item.passage.splitlines()))
    for diff in item.diffs:
        say(f"\n{diff.title}: {diff.field}\n" + "\n".join(f"  {line}" for line in diff.lines))


def print_report(report: WorkReport) -> None:
    for title in report.written:
        say(f"Wrote {title}")
    # What needs a decision comes last, where it stays on the screen.
    for each in sorted(report.findings, key=lambda each: bool(each.item_id)):
        say(f"{(each.item_id or '')[:SHORT_ID]:{SHORT_ID}}  {each.kind}: {each.title}. {each.reason}")
        print_quotes(each.quotes)
    waiting = any(each.item_id for each in report.findings)
    say(report.done + " `lorestone inbox` lists what waits." * waiting)
    for warning in report.warnings:
        warn(warning)


def print_quotes(quotes: Sequence[Quote]) -> None:
    for quote in quotes:
        say(f'  {quote.source}: "{" ".join(quote.text.split())}"')


def read_fields(assignments: Sequence[str]) -> dict[str, Any]:
    """Each is `FIELD=VALUE`. A list may be written with commas, and what isn't text as JSON."""
    blank, fields = fields_of(Lore()), dict[str, Any]()
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or (name not in {*blank, "deleted"} and not name.startswith("values.")):
            raise InvalidError(
                f"{assignment} sets no field. Write FIELD=VALUE, such as keys=Marrow,ferryman."
            )
        try:
            value = text if isinstance(blank.get(name), str) else json.loads(text)
        except ValueError:
            value = text
        if isinstance(blank.get(name), list) and not isinstance(value, list):
            value = [part.strip() for part in text.split(",") if part.strip()]
        fields[name] = value
    return fields
