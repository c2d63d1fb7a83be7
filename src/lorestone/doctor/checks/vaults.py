"""Obsidian vaults."""

from collections.abc import Iterator

from lorestone.core.book import Book
from lorestone.core.errors import UnavailableError
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.store import vaults
from lorestone.vault import linked


def _followed(subject: Subject) -> list[Book]:
    every = subject.read(vaults.every)
    return [book for book in subject.books if book.id in every]


@check("error", online=True)
def vault_unreachable(subject: Subject) -> Iterator[Fault]:
    """A vault's folder or plugin can't be reached."""
    for vault in _followed(subject):
        try:
            linked.count_notes(subject.runtime, vault.id)
        except UnavailableError as error:
            cure = (
                f"If it moved, run `lorestone vault reconnect {subject.quoted(vault.name)} --location NEW`."
            )
            yield Fault(vault.name, f"Its entries serve as they were. {error}", cure)


@check("warning", whole_story=True)
def unreadable_note(subject: Subject) -> Iterator[Fault]:
    """A note of a vault can't be read."""
    for vault in _followed(subject):
        for problem in linked.status(subject.runtime, vault.id).problems:
            yield Fault(vault.name, problem, "Correct the note in Obsidian, then run `lorestone vault sync`.")


@check("warning", whole_story=True)
def vault_conflict(subject: Subject) -> Iterator[Fault]:
    """A note was changed both here and in Obsidian."""
    for vault in _followed(subject):
        for conflict in linked.conflicts(subject.runtime, vault.id):
            cause = f"It was changed both here and in {vault.name}, and neither side has the other's change."
            yield Fault(
                conflict.title,
                cause,
                "Choose a side with `lorestone vault resolve TITLE --keep entry`, or `--keep note`.",
                (),
                conflict.entry_id,
            )
