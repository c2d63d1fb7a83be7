"""Books, and how they serve their campaigns."""

from collections import Counter
from collections.abc import Iterator

from lorestone.authoring.passes import Pass
from lorestone.doctor.definition import Fault, check
from lorestone.doctor.patient import Patient
from lorestone.model.conventions import is_standing
from lorestone.model.errors import ForbiddenError, InvalidError, NotFoundError
from lorestone.model.text import listed
from lorestone.model.view import View
from lorestone.store import books, repairs


@check("error")
def own_book_detached(patient: Patient) -> Iterator[Fault]:
    """A campaign has lost the book where its memories go."""
    if all(book.id != patient.own_book_id for book in patient.books):
        name = patient.read(books.get, patient.own_book_id).name
        cause = "It is the campaign's own book and is not attached, so nothing can be recorded."
        yield Fault(
            name, cause, "The fix attaches it.", [repairs.attach_first(patient.id, patient.own_book_id)]
        )


@check("warning")
def nothing_to_recall(patient: Patient) -> Iterator[Fault]:
    """A campaign has entries, and none of them can reach a reply."""
    if patient.entries and not patient.in_play:
        cause = "Every entry is disabled, a guide, a draft, or in a book that is off or write-only."
        yield Fault(patient.name, cause, f"Switch a book on. {patient.command('book', 'list')} shows them.")


@check("advice")
def empty_book(patient: Patient) -> Iterator[Fault]:
    """An attached book has no entries."""
    filled = {entry.book_id for entry in patient.entries}
    for book in patient.books:
        if book.id not in filled and book.id != patient.own_book_id and book.permission != "write-only":
            cure = f"Import into it, or run {patient.command('book', 'detach', book.name)}."
            yield Fault(book.name, "It has no entries.", cure)


@check("warning")
def write_only_conflict(patient: Patient) -> Iterator[Fault]:
    """A write-only book holds constants or trackers, or takes recaps, all of which are meant to be read."""
    for book in (each for each in patient.books if each.enabled and each.permission == "write-only"):
        cure = f"Run `lorestone book set {patient.quoted(book.name)} --permission read-write`."
        if standing := [
            each.label
            for each in patient.entries
            if each.book_id == book.id and each.enabled and is_standing(each)
        ]:
            yield Fault(
                book.name,
                f"It is write-only, so what should always go in never does: {listed(standing)}.",
                cure,
            )
        scribe = patient.settings.scribe
        if scribe.enabled and (scribe.book or patient.own_book_id).casefold() in (
            book.id,
            book.name.casefold(),
        ):
            yield Fault(book.name, "It is write-only, so the recaps that go there are never read.", cure)


@check("error")
def nowhere_to_write(patient: Patient) -> Iterator[Fault]:
    """A feature that writes is on, and its book is read-only or missing."""
    own, work = patient.settings, Pass(patient.runtime, View(patient.id))
    targets = {"scribe": own.scribe.book, "suggestions": own.suggestions.book, "keeper": "", "tools": ""}
    for feature, book in targets.items():
        try:
            if book or getattr(own, feature).enabled:
                work.target(patient.own_book_id if feature in ("keeper", "tools") else book)
        except (NotFoundError, InvalidError, ForbiddenError) as error:
            if book:
                cure = f"Name another, or run {patient.command('config', f'{feature}.book', '')}."
                yield Fault(f"{feature}.book", str(error), cure)
            elif feature != "tools" or own.tools.record_lore:
                yield Fault(f"{feature}.enabled", str(error), "Give it a book to write to, or switch it off.")


@check("advice")
def no_description(patient: Patient) -> Iterator[Fault]:
    """A model has to choose between books, and one doesn't say what it holds."""
    sizes = Counter(entry.book_id for entry in patient.in_play)
    for book in patient.books:
        if len(sizes) > 1 and sizes[book.id] and not book.description.strip():
            cure = f"Run `lorestone book set {patient.quoted(book.name)} --description TEXT`."
            yield Fault(book.name, "It has no description, by which a model chooses between books.", cure)


@check("advice", codex_wide=True)
def unattached_book(patient: Patient) -> Iterator[Fault]:
    """A book serves no campaign."""
    for book in patient.read(books.every):
        if not patient.read(books.campaign_ids, book.id):
            cure = f"Run {patient.command('book', 'attach', book.name)}, if it is wanted."
            yield Fault(book.name, "It serves no campaign, so none of its entries is recalled.", cure)
