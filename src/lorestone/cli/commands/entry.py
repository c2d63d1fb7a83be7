"""`lorestone list`, `campaigns`, `show`, `set`, `history`, `delete` and `restore`."""

from typing import Annotated, Any

import typer

import lorestone
from lorestone.cli.command import OnCampaign, OnCodex, Shown, command
from lorestone.cli.output import entry_json, lines, shortened, spelt, table

Title = Annotated[str, typer.Argument(help="The entry's title or id.")]


@command(name="list")
def list_entries(
    on: OnCampaign,
    book: Annotated[str | None, typer.Option(help="Only this book's.")] = None,
    deleted: Annotated[bool, typer.Option("--deleted", help="Those in the bin.")] = False,
) -> Shown:
    """List a campaign's entries."""
    from lorestone.core.book import pick_book

    books = [pick_book(on.campaign.books(), book)] if book else on.campaign.books()
    every, said = on.campaign.entries(deleted=deleted), []
    values: list[dict[str, Any]] = []
    for each in books:
        if entries := [entry for entry in every if entry.book_id == each.id]:
            values += map(entry_json, entries)
            said += [f"{each.name} ({len(entries)})", table(map(_row, entries))]
    none = "The bin is empty." if deleted else "No entries yet. `lorestone import FILE` brings some."
    return Shown(values, lines(*said) or none)


def _row(entry: "lorestone.Entry") -> tuple[str, ...]:
    state = "disabled" if not entry.enabled else "constant" if entry.rules.constant else ""
    return f"  {entry.label}", state, shortened(", ".join(entry.keys), 60)


@command()
def campaigns(on: OnCodex) -> Shown:
    """List the campaigns."""
    default = on.codex.campaign().name
    counts = {each.name: len(each.entries()) for each in on.codex.campaigns()}
    return Shown(
        [{"name": name, "entries": count, "default": name == default} for name, count in counts.items()],
        table((name, f"{count} entries", "default" * (name == default)) for name, count in counts.items()),
    )


@command()
def show(on: OnCampaign, title: Title) -> Shown:
    """Print one entry."""
    from lorestone.core.entry import fields_of

    entry = on.campaign.entry(title)
    fields = {"id": entry.id, "version": entry.version} | fields_of(entry, all_fields=False)
    unprinted = ("title", "content", "extras", "node_id")
    rest = table((name, spelt(value)) for name, value in fields.items() if name not in unprinted)
    return Shown(
        entry_json(entry), f"{entry.label}{' (in the bin)' * entry.deleted}\n\n{entry.content}\n\n{rest}"
    )


@command(name="set")
def set_rules(
    on: OnCampaign,
    title: Title,
    only_when_named: Annotated[
        bool | None, typer.Option("--only-when-named/--whenever-relevant", help="When it goes in.")
    ] = None,
    always_whole: Annotated[
        bool | None, typer.Option("--always-whole/--in-passages", help="How it goes in if it is long.")
    ] = None,
) -> str:
    """Set when an entry goes in, and whether always whole."""
    given, entry = (
        {"only_when_named": only_when_named, "always_whole": always_whole},
        on.campaign.entry(title),
    )
    if changed := {name: value for name, value in given.items() if value is not None}:
        entry = on.campaign.revise(entry.id, version=entry.version, rules=changed)
    when = "only when named" if entry.rules.only_when_named else "whenever it is relevant"
    return f"{entry.label} goes in {when}{', always whole' * entry.rules.always_whole}."


@command()
def history(on: OnCampaign, title: Title) -> Shown:
    """Print an entry's revisions, oldest first."""
    revisions, said = on.campaign.history(on.campaign.entry(title).id), []
    for each in revisions:
        note = f": {each.note}" if each.note else ""
        said.append(
            f"Version {each.version}, {each.created_at.astimezone():%Y-%m-%d %H:%M}, {each.author}{note}"
        )
        said += [
            f"  {name}: {spelt(value)}"
            for name, value in each.changes.items()
            if name not in ("extras", "node_id")
        ]
    return Shown(revisions, lines(*said))


@command()
def delete(on: OnCampaign, title: Title) -> str:
    """Put an entry in the bin."""
    entry = on.campaign.delete(on.campaign.entry(title).id)
    return f"{entry.label} is in the bin. `lorestone restore` brings it back."


@command()
def restore(
    on: OnCampaign,
    title: Title,
    version: Annotated[int | None, typer.Option(help="Bring back this version of it.")] = None,
) -> str:
    """Take an entry out of the bin, or bring back an earlier version."""
    before = on.campaign.entry(title)
    if (entry := on.campaign.restore(before.id, to_version=version)) == before:
        return f"{entry.label} is unchanged."
    return f"{entry.label} is restored, as version {entry.version}."
