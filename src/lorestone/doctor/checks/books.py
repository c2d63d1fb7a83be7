"""Books, and how they serve their campaigns."""

from collections import Counter
from collections.abc import Iterator

from lorestone.authoring.passes import Pass
from lorestone.core.entry import is_standing
from lorestone.core.errors import ForbiddenError, InvalidError, NotFoundError
from lorestone.core.text import listed
from lorestone.core.view import View
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.store import books, repairs


@check("error")
def own_book_detached(subject: Subject) -> Iterator[Fault]:
    """A campaign has lost the book where its memories go."""
    if all(book.id != subject.own_book_id for book in subject.books):
        name = subject.read(books.get, subject.own_book_id).name
        cause = "It is the campaign's own book and is not attached, so nothing can be recorded."
        yield Fault(
            name, cause, "The fix attaches it.", [repairs.attach_first(subject.id, subject.own_book_id)]
        )


@check("warning")
def nothing_to_recall(subject: Subject) -> Iterator[Fault]:
    """A campaign has entries, and none of them can reach a reply."""
    if subject.entries and not subject.in_play:
        cause = "Every entry is disabled, a guide, a draft, or in a book that is off or write-only."
        yield Fault(subject.name, cause, f"Switch a book on. {subject.command('book', 'list')} shows them.")


@check("advice", whole_story=True)
def empty_book(subject: Subject) -> Iterator[Fault]:
    """An attached book has no entries."""
    filled = {entry.book_id for entry in subject.entries}
    for book in subject.books:
        if book.id not in filled and book.id != subject.own_book_id and book.permission != "write-only":
            cure = f"Import into it, or run {subject.command('book', 'detach', book.name)}."
            yield Fault(book.name, "It has no entries.", cure)


@check("warning")
def write_only_conflict(subject: Subject) -> Iterator[Fault]:
    """A write-only book holds constants or trackers, or takes recaps, all of which are meant to be read."""
    for book in (each for each in subject.books if each.enabled and each.permission == "write-only"):
        cure = f"Run `lorestone book set {subject.quoted(book.name)} --permission read-write`."
        if standing := [
            each.label
            for each in subject.entries
            if each.book_id == book.id and each.enabled and is_standing(each)
        ]:
            yield Fault(
                book.name,
                f"It is write-only, so what should always go in never does: {listed(standing)}.",
                cure,
            )
        scribe = subject.settings.scribe
        if scribe.enabled and (scribe.book or subject.own_book_id).casefold() in (
            book.id,
            book.name.casefold(),
        ):
            yield Fault(book.name, "It is write-only, so the recaps that go there are never read.", cure)


@check("error")
def nowhere_to_write(subject: Subject) -> Iterator[Fault]:
    """A feature that writes is on, and its book is read-only or missing."""
    own, work = subject.settings, Pass(subject.runtime, View(subject.id))
    targets = {
        "scribe": own.scribe.book,
        "suggestions": own.suggestions.book,
        "keeper": "",
        "tools": "",
        "memory": "",
    }
    for feature, book in targets.items():
        try:
            if book or getattr(own, feature).enabled:
                work.target(subject.own_book_id if feature in ("keeper", "tools", "memory") else book)
        except (NotFoundError, InvalidError, ForbiddenError) as error:
            if book:
                cure = f"Name another, or run {subject.command('config', f'{feature}.book', '')}."
                yield Fault(f"{feature}.book", str(error), cure)
            elif feature != "tools" or own.tools.record_lore:
                yield Fault(f"{feature}.enabled", str(error), "Give it a book to write to, or switch it off.")


@check("advice")
def no_description(subject: Subject) -> Iterator[Fault]:
    """A model has to choose between books, and one doesn't say what it holds."""
    sizes = Counter(entry.book_id for entry in subject.in_play)
    for book in subject.books:
        if len(sizes) > 1 and sizes[book.id] and not book.description.strip():
            cure = f"Run `lorestone book set {subject.quoted(book.name)} --description TEXT`."
            yield Fault(book.name, "It has no description, by which a model chooses between books.", cure)


@check("advice", codex_wide=True)
def unattached_book(subject: Subject) -> Iterator[Fault]:
    """A book serves no campaign."""
    for book in subject.read(books.every):
        if not subject.read(books.campaign_ids, book.id):
            cure = f"Run {subject.command('book', 'attach', book.name)}, if it is wanted."
            yield Fault(book.name, "It serves no campaign, so none of its entries is recalled.", cure)
