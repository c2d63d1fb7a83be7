"""`lorestone book`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorestone.cli.options import CampaignOption, CodexOption, JsonOption
from lorestone.core.errors import InvalidError
from lorestone.facade.opening import open_runtime

if TYPE_CHECKING:
    from lorestone.core.book import Book

_Book = Annotated[str, typer.Argument(metavar="BOOK", help="Its name or id.")]
_All = Annotated[bool, typer.Option("--all", help="Every campaign, those made later too.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="List books, share them between campaigns, change and delete them.", no_args_is_help=True
    )
    group.command("list")(list_books)
    group.command()(attach)
    group.command()(detach)
    group.command("set")(change)
    group.command()(delete)
    group.command()(restore)
    app.add_typer(group, name="book")


def list_books(
    campaign: CampaignOption = None, codex: CodexOption = None, as_json: JsonOption = False
) -> None:
    """List every book with the campaigns that it serves, and those suggested for a campaign."""
    from contextlib import closing

    from lorestone.cli.output import print_json, print_table
    from lorestone.lore import library

    with closing(open_runtime(codex)) as runtime:
        record, served = runtime.campaign(campaign), library.served(runtime)
        every, suggested = library.every(runtime), library.suggested(runtime, record)
    if as_json:
        print_json(
            [
                book.model_dump(exclude={"source"})
                | {"campaigns": served.get(book.id, []), "suggested": book in suggested}
                for book in every
            ]
        )
        return
    print_table(
        (
            book.name,
            _state(book),
            ", ".join(served.get(book.id, ["no campaign"]))
            + " and later ones" * book.everywhere
            + f"; suggested for {record.name}" * (book in suggested),
            " ".join(book.description.split())[:60],
        )
        for book in every
    )


def attach(
    book: _Book, everywhere: _All = False, campaign: CampaignOption = None, codex: CodexOption = None
) -> None:
    """Let a book serve a campaign, or all of them."""
    _move(book, campaign, codex, everywhere=everywhere, attaching=True)


def detach(
    book: _Book, everywhere: _All = False, campaign: CampaignOption = None, codex: CodexOption = None
) -> None:
    """Take a book from a campaign, or from all. It stays in the codex."""
    _move(book, campaign, codex, everywhere=everywhere, attaching=False)


def change(
    book: _Book,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    description: Annotated[str | None, typer.Option(help="What kind of lore it holds.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Whether recall reads it.")] = None,
    permission: Annotated[str | None, typer.Option(help="read-write, read-only or write-only.")] = None,
    codex: CodexOption = None,
) -> None:
    """Rename or describe a book, switch it on or off, or set its permission."""
    from contextlib import closing

    from lorestone.cli.output import say
    from lorestone.lore import library

    fields = {"name": name, "description": description, "enabled": enabled, "permission": permission}
    with closing(open_runtime(codex)) as runtime:
        changed = library.change(runtime, book, fields)
    say(f"{changed.name} is {_state(changed)}.")


def delete(
    book: _Book,
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
    codex: CodexOption = None,
) -> None:
    """Put a book and its entries in the bin. It leaves every campaign."""
    from contextlib import closing

    from lorestone.cli.asking import agrees
    from lorestone.cli.output import say
    from lorestone.core.book import pick_book
    from lorestone.lore import library

    with closing(open_runtime(codex)) as runtime:
        chosen = pick_book(library.every(runtime), book)
        served = ", ".join(library.served(runtime).get(chosen.id, ["no campaign"]))
        if not (yes or agrees(f"Put {chosen.name} and its entries in the bin? It serves {served}.")):
            raise InvalidError("Nothing was deleted. --yes deletes without asking.")
        library.delete(runtime, chosen.id)
    say(f"{chosen.name} is in the bin. `lorestone book restore {chosen.id}` brings it back.")


def restore(book: _Book, codex: CodexOption = None) -> None:
    """Take a book out of the bin, back to the campaigns that it served."""
    from contextlib import closing

    from lorestone.cli.output import say
    from lorestone.lore import library

    with closing(open_runtime(codex)) as runtime:
        say(f"{library.restore(runtime, book).name} is back.")


def _move(book: str, campaign: str | None, codex: str | None, *, everywhere: bool, attaching: bool) -> None:
    import lorestone
    from lorestone.cli.output import say

    if everywhere and campaign:
        raise InvalidError("--all means every campaign. Leave out --all, or --campaign.")
    with lorestone.open(codex) as opened:
        scope = opened if everywhere else opened.campaign(campaign)
        moved = scope.attach(book) if attaching else scope.detach(book)
    where = scope.name if isinstance(scope, lorestone.Campaign) else "every campaign"
    say(f"Attached {moved.name} to {where}." if attaching else f"Detached {moved.name} from {where}.")


def _state(book: "Book") -> str:
    return f"{'on' if book.enabled else 'off'}, {book.permission}"
