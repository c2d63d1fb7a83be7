"""The facade of a campaign."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from lorestone.codex import configuring, editing, exporting, importing, recalling
from lorestone.codex.runtime import Runtime
from lorestone.model.book import Book, CampaignRecord
from lorestone.model.entry import Entry, Revision
from lorestone.model.progress import Progress, no_progress
from lorestone.model.reports import ExportReport, ImportReport
from lorestone.model.results import Hit, Recall
from lorestone.model.trace import Verdict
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

    def recall(
        self,
        messages: Iterable[Mapping[str, Any]],
        limit: int | None = None,
        budget: int | None = None,
        mode: str | None = None,
        *,
        character: str | None = None,
        user: str | None = None,
        generation: str = "normal",
    ) -> Recall:
        """The lore for the reply to these messages. It changes nothing stored. A limit or budget of 0 is none."""
        scene = recalling.read_scene(messages, character=character, user=user, generation=generation)
        return recalling.recall_for(
            self._runtime, self._record.id, scene, mode=mode, limit=limit, budget=budget
        )

    def why(self, id_or_title: str, result: Recall) -> Verdict:
        """Why any entry went in or stayed out of a recall."""
        return recalling.why(self._runtime, self._view, result.trace, id_or_title)

    def search(self, query: str, limit: int = 10, *, rerank: bool | None = None) -> list[Hit]:
        """The entries that answer a question, best first. `rerank` overrides the setting `search.rerank`."""
        settings = self._runtime.settings(self._record.id)
        settings = settings if rerank is None else settings.overlaid({"search.rerank": rerank})
        return recalling.search(self._runtime, self._view, query, settings, limit=limit)

    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        book: str | None = None,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """Any format, all or nothing. Returns when the entries can be recalled by meaning."""
        return importing.import_file(
            self._runtime, self._record, path, book=book, dry_run=dry_run, progress=progress
        )

    def export_file(
        self, path: str | os.PathLike[str], format: str = "sillytavern", *, book: str | None = None
    ) -> ExportReport:
        """All the campaign's books, or one."""
        return exporting.export_file(self._runtime, self._record, path, format=format, book=book)

    def settings(self) -> dict[str, Any]:
        """Every setting, as it applies here."""
        return self._runtime.settings(self._record.id).flat()

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change all of these settings or none. `None` goes back to the inherited value."""
        configuring.configure(self._runtime, values, self._record.id)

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
