"""Obsidian vaults."""

from collections.abc import Iterator

from lorestone.codex.vaults import Vault
from lorestone.doctor.definition import Fault, check
from lorestone.doctor.patient import Patient
from lorestone.model.errors import UnavailableError
from lorestone.store import vaults


def _followed(patient: Patient) -> list[Vault]:
    every = patient.read(vaults.every)
    return [Vault(patient.runtime, book) for book in patient.books if book.id in every]


@check("error", online=True)
def vault_unreachable(patient: Patient) -> Iterator[Fault]:
    """A vault's folder or plugin can't be reached."""
    for vault in _followed(patient):
        try:
            vault.test()
        except UnavailableError as error:
            cure = (
                f"If it moved, run `lorestone vault reconnect {patient.quoted(vault.name)} --location NEW`."
            )
            yield Fault(vault.name, f"Its entries serve as they were. {error}", cure)


@check("warning")
def unreadable_note(patient: Patient) -> Iterator[Fault]:
    """A note of a vault can't be read."""
    for vault in _followed(patient):
        for problem in vault.status().problems:
            yield Fault(vault.name, problem, "Correct the note in Obsidian, then run `lorestone vault sync`.")


@check("warning")
def vault_conflict(patient: Patient) -> Iterator[Fault]:
    """A note was changed both here and in Obsidian."""
    for vault in _followed(patient):
        for conflict in vault.conflicts():
            cause = f"It was changed both here and in {vault.name}, and neither side has the other's change."
            yield Fault(
                conflict.title,
                cause,
                "Choose a side with `lorestone vault resolve TITLE --keep entry`, or `--keep note`.",
                (),
                conflict.entry_id,
            )
