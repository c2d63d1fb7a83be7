"""The facade of a codex."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lorestone import access_tokens, backups
from lorestone.connections import asking
from lorestone.core.access import Grant, TokenRole
from lorestone.core.book import Book, Permission
from lorestone.core.connection import Connection, ConnectionTest, Usage
from lorestone.core.doctor import Checkup, Undone
from lorestone.core.job import Job
from lorestone.facade import Later
from lorestone.facade.campaign import Campaign
from lorestone.facade.opening import open_runtime
from lorestone.lore import configuration
from lorestone.runtime import Runtime
from lorestone.store import copying, locations

if TYPE_CHECKING:
    from lorestone.connections import saved
    from lorestone.facade import vault
    from lorestone.facade.vault import Vault
    from lorestone.lore import books
    from lorestone.vault import watcher
else:
    saved, watcher = Later("connections.saved"), Later("vault.watcher")
    books, vault = Later("lore.books"), Later("facade.vault")


class Codex:
    """Everything one person stores. Safe to share between threads."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Codex {self.location}>"

    @property
    def location(self) -> str:
        """Its path, or its URL without the password and options."""
        return self._runtime.database.location

    @property
    def path(self) -> Path | None:
        """`None` on PostgreSQL."""
        return self._runtime.database.path

    def close(self) -> None:
        self._runtime.close()

    def campaign(self, name: str | None = None, *, create: bool = False) -> Campaign:
        """The campaign of that name, or with no name the default one."""
        return Campaign(self._runtime, self._runtime.campaign(name, create=create))

    def campaigns(self) -> list[Campaign]:
        """Oldest first."""
        return [Campaign(self._runtime, record) for record in self._runtime.campaigns()]

    def books(self, *, deleted: bool = False) -> list[Book]:
        """Every book, those that serve no campaign too; or those in the bin."""
        return books.every(self._runtime, binned=deleted)

    def delete_book(self, book: str) -> Book:
        """Put a book in the bin. It leaves every campaign."""
        return books.delete(self._runtime, book)

    def restore_book(self, book: str) -> Book:
        """Take a book out of the bin, back to the campaigns that it served."""
        return books.restore(self._runtime, book)

    def change_book(
        self,
        book: str,
        *,
        name: str | None = None,
        description: str | None = None,
        enabled: bool | None = None,
        permission: Permission | None = None,
        only_when_named: bool | None = None,
    ) -> Book:
        """A book is named by its name or id. Only what is given changes."""
        fields = {"name": name, "description": description, "enabled": enabled, "permission": permission}
        return books.change(self._runtime, book, fields | {"only_when_named": only_when_named})

    def attach(self, book: str) -> Book:
        """Let a book serve every campaign, those made later too."""
        return books.attach(self._runtime, book, None)

    def detach(self, book: str) -> Book:
        """Take a book from every campaign. It stays in the codex."""
        return books.detach(self._runtime, book, None)

    def vault(self, name: str | None = None) -> "Vault":
        """The vault of that name, or with no name the only one."""
        return vault.find(self._runtime, name)

    def vaults(self) -> "list[Vault]":
        """In the order that they were added."""
        return vault.every(self._runtime)

    def keeping_vaults(self, notify: Callable[[str], None] | None = None) -> AbstractContextManager[None]:
        """Keep every vault in step until the block ends. Notices go to `notify`, else to the log."""
        return watcher.keeping_vaults(self._runtime, notify)

    def connections(self) -> list[Connection]:
        """In the order that they were added. The first is every feature's default."""
        return list(asking.every(self._runtime))

    def connect(
        self,
        name: str,
        *,
        provider: str = "openai",
        url: str = "",
        model: str = "",
        key: str | None = None,
        borrow: bool = False,
    ) -> Connection:
        """Add a connection to a model, or replace the one of that name. The key goes to the private file."""
        return saved.add(self._runtime, name, provider=provider, url=url, model=model, key=key, borrow=borrow)

    def disconnect(self, name: str) -> Connection:
        """Remove a connection, and forget its key."""
        return saved.remove(self._runtime, name)

    def test_connection(self, name: str | None = None) -> ConnectionTest:
        """Whether it answers, and whether it calls tools. With no name, the default one."""
        return saved.test(self._runtime, name)

    def usage(self, *, reset: bool = False) -> dict[str, Usage]:
        """Model calls and tokens, by feature. `reset` then starts them again from 0."""
        return saved.usage(self._runtime, reset=reset)

    def tokens(self) -> list[Grant]:
        """What each of the server's tokens allows."""
        return access_tokens.grants(self._runtime)

    def add_token(self, name: str, *, role: TokenRole = "player", campaigns: Sequence[str] = ()) -> str:
        """The token, which is stored hashed and can't be had again. With no campaigns it is for all."""
        return access_tokens.issue(self._runtime, name, role, campaigns)

    def revoke_token(self, name: str) -> None:
        access_tokens.revoke(self._runtime, name)

    def jobs(self) -> list[Job]:
        """Background work with its progress, the latest first."""
        return self._runtime.jobs.recent()

    def cancel_job(self, job_id: str) -> Job:
        """It stops after the model call in hand, in whichever process has it. What it has done stays."""
        return self._runtime.jobs.cancel(job_id)

    def doctor(
        self,
        campaign: str | None = None,
        *,
        fix: bool = False,
        offline: bool = False,
        only: Iterable[str] = (),
        as_of: str = "",
    ) -> Checkup:
        """Check the codex and every campaign, or one. `offline` calls no model, embedder or vault."""
        from lorestone.doctor import checkup

        return checkup.examine(self._runtime, campaign, fix=fix, offline=offline, only=only, as_of=as_of)

    def undo_fixes(self, campaign: str | None = None) -> Undone:
        """Take back the doctor's latest run of fixes: of all, or of those in one campaign."""
        from lorestone.doctor import fixes

        return fixes.undo(self._runtime, self._runtime.campaign(campaign).id if campaign else None)

    def backup(self, path: str | os.PathLike[str]) -> Path:
        """Copy the whole codex to one file, whoever is writing. `lorestone.restore` puts it back."""
        backups.back_up(self._runtime.database, target := locations.as_file(path))
        return target

    def settings(self) -> dict[str, Any]:
        """Every setting, as campaigns inherit it."""
        return self._runtime.settings().flat()

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change settings for every campaign that doesn't set its own. `None` goes back to the default."""
        configuration.configure(self._runtime, values)


def open(location: str | os.PathLike[str] | None = None) -> Codex:
    """Open a codex by its path or its postgresql:// URL, making it if it is missing.

    Default: `LORESTONE_CODEX`, else the user's data folder.
    """
    return Codex(open_runtime(location))


def restore(backup: str | os.PathLike[str], location: str | os.PathLike[str] | None = None) -> Path | None:
    """Replace a codex with a backup; a file must not be open. Gives where the replaced one is kept."""
    return backups.restore(locations.as_file(backup), location or locations.default_location())


def copy(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> dict[str, int]:
    """Copy a codex to a new file or database, and check every row. Gives the number of rows, by table."""
    return copying.copy(source, target)
