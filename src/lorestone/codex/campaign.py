"""The facade of a campaign."""

from collections.abc import Mapping
from typing import Any

from lorestone.codex import editing
from lorestone.codex.runtime import Runtime
from lorestone.model.book import Book, CampaignRecord
from lorestone.model.entry import Entry, Revision
from lorestone.model.view import View
from lorestone.store import books, entries


class Campaign:
    """One story world in play. Get one from `Codex.campaign`."""

    def __init__(self, runtime: Runtime, record: CampaignRecord) -> None:
        self._runtime = runtime
        self._record = record
        self._view = View(record.id)

    def __repr__(self) -> str:
        return f"<Campaign {self.name}>"

    @property
    def name(self) -> str:
        return self._record.name

    def settings(self) -> dict[str, Any]:
        """Every setting, as it applies here."""
        return self._runtime.settings(self._record.id).flat()

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change all of these settings or none. `None` goes back to the inherited value."""
        self._runtime.configure(values, self._record.id)

    def books(self) -> list[Book]:
        """Its own book first, then the others in the order that they were attached."""
        with self._runtime.database.read() as connection:
            return books.of_campaign(connection, self._record.id)

    def entries(self, *, deleted: bool = False) -> list[Entry]:
        """Every entry, disabled ones too; or those in the bin."""
        with self._runtime.database.read() as connection:
            return entries.visible(connection, self._view, deleted=deleted)

    def entry(self, id_or_title: str) -> Entry:
        """One entry, in the bin or not."""
        return editing.find(self._runtime, self._view, id_or_title)

    def record(self, title: str, content: str, *, book: str | None = None, **fields: Any) -> Entry:
        """A new entry, in the campaign's own book or a named one. `fields` are those of `Entry`."""
        return editing.record(
            self._runtime, self._record, {"title": title, "content": content, **fields}, book
        )

    def revise(self, entry_id: str, *, version: int, **fields: Any) -> Entry:
        """Change some fields, if the entry is still at `version`. `rules={...}` changes those named."""
        return editing.revise(self._runtime, self._view, entry_id, fields, version)

    def delete(self, entry_id: str, *, version: int | None = None) -> Entry:
        """Put an entry in the bin. `restore` undoes it."""
        return editing.revise(self._runtime, self._view, entry_id, {"deleted": True}, version)

    def restore(self, entry_id: str, *, to_version: int | None = None) -> Entry:
        """Take an entry out of the bin, or bring back one of its versions as a new revision."""
        return editing.restore(self._runtime, self._view, entry_id, to_version)

    def history(self, entry_id: str) -> list[Revision]:
        """Oldest first."""
        return editing.history(self._runtime, self._view, entry_id)
