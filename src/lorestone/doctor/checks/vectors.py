"""The embedder and its vectors. They are derived from the entries, so no fix loses anything."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lorestone.core.errors import UnavailableError
from lorestone.core.view import View
from lorestone.doctor.definition import Fault, Rework, Subject, check
from lorestone.index import embedding
from lorestone.index.passages import NOT_AN_ENTRY, digest
from lorestone.store import books, checkups, entries, vectors
from lorestone.store.tables import new_id

# Every edit leaves one behind, and a few cost nothing.
_MOST_LEFT_OVER = 200


@check("error", codex_wide=True)
def damaged_vectors(subject: Subject) -> Iterator[Fault]:
    """Stored vectors are cut short, or hold what is no number."""
    if damaged := subject.read(checkups.damaged_vectors):
        cause = f"{len(damaged)} can't be read, which spoils recall by meaning."
        yield Fault("Vectors", cause, "The fix drops them, to be made again.", _dropping(subject, damaged))


@check("advice", codex_wide=True)
def leftover_vectors(subject: Subject) -> Iterator[Fault]:
    """Many vectors are of texts that no entry has any more."""
    stored = [each for each in subject.read(checkups.stored_vectors) if not each[1].startswith(NOT_AN_ENTRY)]
    if len(stored) <= _MOST_LEFT_OVER:
        return
    with subject.runtime.database.read() as connection:
        every = [book.id for book in books.every(connection)]
        used = {digest(entry) for _, entry in entries.settled(connection, every)}
        for campaign in subject.runtime.campaigns():
            used.update(map(digest, entries.visible(connection, View(campaign.id))))
    if len(left := [each for each in stored if each[1] not in used]) > _MOST_LEFT_OVER:
        cause = f"{len(left)} are of texts that no entry has any more, and take up room."
        yield Fault("Vectors", cause, "The fix drops them.", _dropping(subject, left))


@check("warning", codex_wide=True, online=True)
def embedder_unavailable(subject: Subject) -> Iterator[Fault]:
    """The embedder can't be loaded or doesn't answer."""
    try:
        if model := embedding.embedder(subject.runtime, subject.id):
            # A text that it can't have kept the answer to.
            model.message(new_id())
    except UnavailableError as error:
        cure = "Check embedder.model and embedder.url, and that this machine can reach them."
        yield Fault("The embedder", f"Recall goes by words alone: {error}.", cure)


@check("warning", online=True)
def missing_vectors(subject: Subject) -> Iterator[Fault]:
    """Entries have no vector from the embedder in use."""

    def make() -> None:
        embedding.make_vectors(subject.runtime, subject.id)
        if _without_vectors(subject) != 0:
            raise UnavailableError("The embedder stopped answering.")

    if count := _without_vectors(subject):
        cause = f"{count} of its {len(subject.in_play)} entries have no vector, which slows or dulls recall."
        yield Fault(subject.name, cause, "The fix makes them.", Rework(make))


def _without_vectors(subject: Subject) -> int | None:
    """`None` with no embedder to ask."""
    with suppress(UnavailableError):
        if subject.in_play and (model := embedding.embedder(subject.runtime, subject.id)):
            digests = [digest(entry) for entry in subject.in_play]
            missing = subject.read(vectors.missing, model.name, digests)
            return sum(each in missing for each in digests)
    return None


def _dropping(subject: Subject, gone: Sequence[tuple[str, str]]) -> Rework:
    def drop() -> None:
        with subject.runtime.database.write() as connection:
            checkups.drop_vectors(connection, gone)

    return Rework(drop)
