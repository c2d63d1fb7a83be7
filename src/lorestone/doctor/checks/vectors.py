"""The embedder and its vectors. They are derived from the entries, so no fix loses anything."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lorestone.codex import embedding
from lorestone.doctor.definition import Fault, Rework, check
from lorestone.doctor.patient import Patient
from lorestone.index.pieces import digest
from lorestone.memory.past import NOT_AN_ENTRY
from lorestone.model.errors import UnavailableError
from lorestone.model.view import View
from lorestone.store import books, checkups, entries, vectors
from lorestone.store.tables import new_id

# Every edit leaves one behind, and a few cost nothing.
_MOST_LEFT_OVER = 200


@check("error", codex_wide=True)
def damaged_vectors(patient: Patient) -> Iterator[Fault]:
    """Stored vectors are cut short, or hold what is no number."""
    if damaged := patient.read(checkups.damaged_vectors):
        cause = f"{len(damaged)} can't be read, which spoils recall by meaning."
        yield Fault("Vectors", cause, "The fix drops them, to be made again.", _dropping(patient, damaged))


@check("advice", codex_wide=True)
def leftover_vectors(patient: Patient) -> Iterator[Fault]:
    """Many vectors are of texts that no entry has any more."""
    stored = [each for each in patient.read(checkups.stored_vectors) if not each[1].startswith(NOT_AN_ENTRY)]
    if len(stored) <= _MOST_LEFT_OVER:
        return
    with patient.runtime.database.read() as connection:
        every = [book.id for book in books.every(connection)]
        used = {digest(entry) for _, entry in entries.settled(connection, every)}
        for campaign in patient.runtime.campaigns():
            used.update(map(digest, entries.visible(connection, View(campaign.id))))
    if len(left := [each for each in stored if each[1] not in used]) > _MOST_LEFT_OVER:
        cause = f"{len(left)} are of texts that no entry has any more, and take up room."
        yield Fault("Vectors", cause, "The fix drops them.", _dropping(patient, left))


@check("warning", codex_wide=True, online=True)
def embedder_unavailable(patient: Patient) -> Iterator[Fault]:
    """The embedder can't be loaded or doesn't answer."""
    try:
        if model := embedding.embedder(patient.settings.embedder):
            # A text that it can't have kept the answer to.
            model.message(new_id())
    except UnavailableError as error:
        cure = "Check embedder.model and embedder.url, and that this machine can reach them."
        yield Fault("The embedder", f"Recall goes by words alone: {error}.", cure)


@check("warning", online=True)
def missing_vectors(patient: Patient) -> Iterator[Fault]:
    """Entries have no vector from the embedder in use."""

    def make() -> None:
        embedding.make_vectors(patient.runtime, patient.id)
        if _without_vectors(patient) != 0:
            raise UnavailableError("The embedder stopped answering.")

    if count := _without_vectors(patient):
        cause = f"{count} of its {len(patient.in_play)} entries have no vector, which slows or dulls recall."
        yield Fault(patient.name, cause, "The fix makes them.", Rework(make))


@check("advice")
def embedder_language(patient: Patient) -> Iterator[Fault]:
    """The lore isn't in English, and the embedder knows nothing else."""
    if embedding.language_advice(patient.settings.embedder, patient.in_play):
        cause = "Much of its lore isn't in English, which is all that the default embedder knows."
        yield Fault(patient.name, cause, "Run `lorestone config embedder.model multilingual`.")


def _without_vectors(patient: Patient) -> int | None:
    """`None` with no embedder to ask."""
    with suppress(UnavailableError):
        if patient.in_play and (model := embedding.embedder(patient.settings.embedder)):
            digests = [digest(entry) for entry in patient.in_play]
            missing = patient.read(vectors.missing, model.name, digests)
            return sum(each in missing for each in digests)
    return None


def _dropping(patient: Patient, gone: Sequence[tuple[str, str]]) -> Rework:
    def drop() -> None:
        with patient.runtime.database.write() as connection:
            checkups.drop_vectors(connection, gone)

    return Rework(drop)
