"""`lorestone list`."""

from typing import Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption


def register(app: typer.Typer) -> None:
    app.command("list")(list_entries)
    app.command()(campaigns)


def list_entries(
    book: Annotated[str | None, typer.Option(help="Only this book's.")] = None,
    deleted: Annotated[bool, typer.Option("--deleted", help="Those in the bin.")] = False,
    campaign: CampaignOption = None,
    codex: CodexOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a campaign's entries."""
    import lorestone
    from lorestone.cli.entries import entry_json, shortened
    from lorestone.cli.output import print_json, print_table, say
    from lorestone.core.book import pick_book

    with lorestone.open(codex) as opened:
        world = opened.campaign(campaign)
        books = [pick_book(world.books(), book)] if book else world.books()
        every = world.entries(deleted=deleted)
    by_book = [(each, [entry for entry in every if entry.book_id == each.id]) for each in books]
    if as_json:
        print_json([entry_json(entry) for _, entries in by_book for entry in entries])
        return
    for each, entries in by_book:
        if entries:
            say(f"{each.name} ({len(entries)})")
            print_table(
                (
                    f"  {entry.label}",
                    "disabled" if not entry.enabled else "constant" if entry.rules.constant else "",
                    shortened(", ".join(entry.keys), 60),
                )
                for entry in entries
            )
    if not any(entries for _, entries in by_book):
        say("The bin is empty." if deleted else "No entries yet. `lorestone import FILE` brings some.")


def campaigns(codex: CodexOption = None, as_json: JsonOption = False) -> None:
    """List the campaigns."""
    import lorestone
    from lorestone.cli.output import print_json, print_table

    with lorestone.open(codex) as opened:
        default = opened.campaign().name
        counts = {each.name: len(each.entries()) for each in opened.campaigns()}
    if as_json:
        print_json(
            [{"name": name, "entries": count, "default": name == default} for name, count in counts.items()]
        )
    else:
        print_table(
            (name, f"{count} entries", "default" * (name == default)) for name, count in counts.items()
        )
