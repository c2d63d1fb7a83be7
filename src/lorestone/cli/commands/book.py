"""`lorestone book`."""

from typing import Annotated

import typer

import lorestone
from lorestone.cli.asking import agrees
from lorestone.cli.command import OnCampaign, OnCodex, Shown, command, group
from lorestone.cli.output import table
from lorestone.core.errors import InvalidError

_Book = Annotated[str, typer.Argument(metavar="BOOK", help="Its name or id.")]
_All = Annotated[bool, typer.Option("--all", help="Every campaign, those made later too.")]

books = group("book", "List books, share them between campaigns, change and delete them.")


@command(books, "list")
def list_books(on: OnCampaign) -> Shown:
    """List every book with the campaigns that it serves, and those suggested for a campaign."""
    from lorestone.lore import books

    served, every, suggested = books.served(on.runtime), on.codex.books(), on.campaign.suggested_books()
    values = [
        book.model_dump(exclude={"source"})
        | {"campaigns": served.get(book.id, []), "suggested": book in suggested}
        for book in every
    ]
    rows = (
        (
            book.name,
            _state(book),
            ", ".join(served.get(book.id, ["no campaign"]))
            + " and later ones" * book.everywhere
            + f"; suggested for {on.record.name}" * (book in suggested),
            " ".join(book.description.split())[:60],
        )
        for book in every
    )
    return Shown(values, table(rows))


@command(books)
def attach(on: OnCampaign, book: _Book, everywhere: _All = False) -> str:
    """Let a book serve a campaign, or all of them."""
    scope, name = _scope(on, everywhere)
    return f"Attached {scope.attach(book).name} to {name}."


@command(books)
def detach(on: OnCampaign, book: _Book, everywhere: _All = False) -> str:
    """Take a book from a campaign, or from all. It stays in the codex."""
    scope, name = _scope(on, everywhere)
    return f"Detached {scope.detach(book).name} from {name}."


@command(books, "set")
def change(
    on: OnCodex,
    book: _Book,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    description: Annotated[str | None, typer.Option(help="What kind of lore it holds.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Whether recall reads it.")] = None,
    permission: Annotated[str | None, typer.Option(help="read-write, read-only or write-only.")] = None,
    only_when_named: Annotated[
        bool | None, typer.Option("--only-when-named/--whenever-relevant", help="When its entries go in.")
    ] = None,
) -> str:
    """Rename or describe a book, switch it on or off, or set its permission or its rule for spoilers."""
    from lorestone.lore import books

    fields = {"name": name, "description": description, "enabled": enabled, "permission": permission}
    changed = books.change(on.runtime, book, fields | {"only_when_named": only_when_named})
    return f"{changed.name} is {_state(changed)}."


@command(books)
def delete(
    on: OnCodex,
    book: _Book,
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
) -> str:
    """Put a book and its entries in the bin. It leaves every campaign."""
    from lorestone.core.book import pick_book
    from lorestone.lore import books

    chosen = pick_book(on.codex.books(), book)
    served = ", ".join(books.served(on.runtime).get(chosen.id, ["no campaign"]))
    if not (yes or agrees(f"Put {chosen.name} and its entries in the bin? It serves {served}.")):
        raise InvalidError("Nothing was deleted. --yes deletes without asking.")
    on.codex.delete_book(chosen.id)
    return f"{chosen.name} is in the bin. `lorestone book restore {chosen.id}` brings it back."


@command(books)
def restore(on: OnCodex, book: _Book) -> str:
    """Take a book out of the bin, back to the campaigns that it served."""
    return f"{on.codex.restore_book(book).name} is back."


def _scope(on: OnCampaign, everywhere: bool) -> tuple["lorestone.Codex | lorestone.Campaign", str]:
    if everywhere and on.which:
        raise InvalidError("--all means every campaign. Leave out --all, or --campaign.")
    return (on.codex, "every campaign") if everywhere else (on.campaign, on.campaign.name)


def _state(book: "lorestone.Book") -> str:
    return f"{'on' if book.enabled else 'off'}, {book.permission}{', only when named' * book.only_when_named}"
