"""The codex's database, and the private file of keys."""

import os
import shlex
from collections.abc import Iterator

from lorestone import keyfile
from lorestone.core.errors import StorageError
from lorestone.core.text import listed
from lorestone.doctor.definition import Fault, Rework, Subject, check
from lorestone.store import checkups, repairs

_RESTORE = "Keep a copy of the file, then run `lorestone backup FILE --restore` with your latest backup."


@check("error", codex_wide=True)
def damaged_database(subject: Subject) -> Iterator[Fault]:
    """The database fails its own test of integrity."""
    try:
        damage = subject.read(checkups.damage)
    except StorageError as error:
        damage = [str(error.__cause__ or error).splitlines()[0]]
    if damage:
        cause = f"The database is damaged: {' '.join(damage[0].split())}."
        yield Fault(subject.runtime.database.namesake.name, cause, _RESTORE)


@check("error", codex_wide=True)
def missing_column(subject: Subject) -> Iterator[Fault]:
    """A table or a column is missing."""
    if missing := subject.read(checkups.missing_columns):
        yield Fault(
            subject.runtime.database.namesake.name, f"The database lacks {listed(missing)}.", _RESTORE
        )


@check("error", codex_wide=True)
def dangling_rows(subject: Subject) -> Iterator[Fault]:
    """Rows belong to a campaign, book, entry or chat that is gone."""
    for table, owner, count in subject.read(lambda connection: list(checkups.dangling(connection))):
        cause = f"Rows that belong to missing {owner}: {count}. Another program has edited the codex."
        yield Fault(table, cause, _RESTORE)


@check("error", codex_wide=True)
def counter_behind(subject: Subject) -> Iterator[Fault]:
    """The change counter is behind the changes that it has counted."""

    def catch_up() -> None:
        with subject.runtime.database.write() as connection:
            checkups.catch_counter_up(connection)

    if lag := subject.read(checkups.counter_lag):
        cause = f"It is {lag} behind, so a running server may miss edits."
        yield Fault("The change counter", cause, "The fix moves it on.", Rework(catch_up))


@check("error", codex_wide=True, whole_story=True)
def entry_astray(subject: Subject) -> Iterator[Fault]:
    """An entry is unreadable, or is not what its revisions add up to."""
    for entry_id, title, mend in subject.read(lambda connection: list(checkups.mismatched(connection))):
        if mend:
            cause = "What is stored of it differs from its history."
            yield Fault(title, cause, "The fix makes it again from its revisions.", [mend], entry_id)
        else:
            yield Fault(title, "Its revisions are missing or can't be read.", _RESTORE, (), entry_id)


@check("error", of_chats=True)
def broken_chat(subject: Subject) -> Iterator[Fault]:
    """A message of a chat follows one that is gone."""
    for title, mends in subject.read(lambda connection: list(checkups.broken_chats(connection, subject.id))):
        cause = "Messages are missing from its middle, so what its earlier replies wrote is hidden."
        yield Fault(title, cause, "The fix joins the later messages to the earlier ones.", mends)


@check("error", of_chats=True)
def headless_chat(subject: Subject) -> Iterator[Fault]:
    """A chat ends at a message that is gone."""
    found = subject.read(lambda connection: list(checkups.headless_chats(connection, subject.id)))
    for chat_id, title, newest in found:
        cause = "Its last message is missing, so what its replies wrote is hidden."
        cure = "The fix ends it at its newest message."
        yield Fault(title, cause, cure, [repairs.move_head(chat_id, newest)])


@check("error", codex_wide=True)
def unreadable_key_file(subject: Subject) -> Iterator[Fault]:
    """The file of keys can't be read."""
    try:
        keyfile.key_names()
    except StorageError as error:
        yield Fault("The file of keys", str(error), "Once it is deleted, give each connection its key again.")


@check("warning", codex_wide=True)
def exposed_key_file(subject: Subject) -> Iterator[Fault]:
    """Other users of this machine can read the file of keys."""
    path = keyfile.key_path()
    if os.name == "posix" and path.is_file() and path.stat().st_mode & 0o077:
        cure = f"Run `chmod 600 {shlex.quote(str(path))}`."
        yield Fault("The file of keys", "Other users of this machine can open it.", cure)


@check("warning", codex_wide=True)
def failed_job(subject: Subject) -> Iterator[Fault]:
    """The latest background job of some kind failed."""
    finished = [job for job in subject.runtime.jobs.recent() if job.state in ("done", "failed")]
    for job in {job.kind: job for job in reversed(finished)}.values():
        if job.state == "failed":
            yield Fault(f"The {job.kind} job", f"It failed: {job.error}", "Mend the cause, and run it again.")
