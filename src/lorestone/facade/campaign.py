"""The facade of a campaign."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lorestone.chats.messages import story_in
from lorestone.core.book import Book, CampaignRecord
from lorestone.core.connection import Prompt
from lorestone.core.entry import Entry, Revision
from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.core.job import Progress, no_progress
from lorestone.core.reports import Category, ExportReport, ImportReport, PastImport, UndoReport
from lorestone.core.results import Hit, Recall
from lorestone.core.trace import Verdict
from lorestone.core.vault import SyncReport
from lorestone.core.view import View
from lorestone.facade import Later
from lorestone.lore import chapters, configuration
from lorestone.recall import search
from lorestone.runtime import Runtime, checked_name
from lorestone.store import campaigns, entries, forks
from lorestone.turns import dry_run as dry

if TYPE_CHECKING:
    from lorestone import exporter, importer
    from lorestone.facade import authoring, inbox, librarian, memory, trees
    from lorestone.facade.authoring import Authoring
    from lorestone.facade.inbox import Inbox
    from lorestone.facade.librarian import Librarian
    from lorestone.facade.memory import Memory
    from lorestone.importer import undo, watcher
    from lorestone.lore import books, editor
    from lorestone.memory import playthroughs
    from lorestone.recall import explain
    from lorestone.vault import linked
else:
    editor, exporter, importer = Later("lore.editor"), Later("exporter"), Later("importer")
    books, linked, watcher = (
        Later("lore.books"),
        Later("vault.linked"),
        Later("importer.watcher"),
    )
    undo, playthroughs = Later("importer.undo"), Later("memory.playthroughs")
    trees, explain = Later("facade.trees"), Later("recall.explain")
    authoring, inbox = Later("facade.authoring"), Later("facade.inbox")
    librarian, memory = Later("facade.librarian"), Later("facade.memory")


class Campaign:
    """One story world in play. Get one from `Codex.campaign`."""

    def __init__(self, runtime: Runtime, record: CampaignRecord, view: View | None = None) -> None:
        self._runtime = runtime
        self._record = record
        self._view = view or View(record.id)

    def __repr__(self) -> str:
        return f"<Campaign {self.name}>"

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def inbox(self) -> "Inbox":
        """What models have proposed or flagged."""
        return inbox.Inbox(self._runtime, self._view)

    @property
    def memory(self) -> "Memory":
        """Tools, trackers, arcs and notebooks."""
        return memory.Memory(self._runtime, self._view)

    @property
    def authoring(self) -> "Authoring":
        """The scribe, suggestions, keys, summaries and review."""
        return authoring.Authoring(self._runtime, self._view)

    @property
    def librarian(self) -> "Librarian":
        """The agent that helps to write entries."""
        return librarian.Librarian(self._runtime, self._view)

    def playthrough(self, chat: str) -> "Campaign":
        """Its entries, trackers, searches and exports as a chat's playthrough has them, or `canon`."""
        view = playthroughs.view_from(self._runtime, self._record.id, chat)
        return Campaign(self._runtime, self._record, replace(view, as_of=self._view.as_of))

    def chapters(self) -> list[str]:
        """Those that it can be seen as of, in order."""
        return chapters.names(self._runtime, self._record.id)

    def as_of(self, chapter: str | int | None) -> "Campaign":
        """The same campaign as of a chapter, with nothing later."""
        return Campaign(self._runtime, self._record, self._view_as_of(chapter))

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
        window: int | None = None,
        as_of: str | int | None = None,
    ) -> Recall:
        """The lore for the reply to these messages. It stores nothing. A limit or budget of 0 is none.

        With a `window`, only that many of the latest messages are in the prompt, and the others are recalled.
        `as_of` names a chapter, in place of the setting `recall.as_of`.
        """
        story = story_in(messages, character=character, user=user, generation=generation, window=window)
        return dry.recall(
            self._runtime,
            self._record.id,
            story,
            dry.overlay(mode, limit, budget, self._view_as_of(as_of).as_of),
        )

    def preview(self, messages: Iterable[Mapping[str, Any]], mode: str | None = None) -> Prompt:
        """The first prompt that a controller mode would send for these messages. Nothing is sent."""
        return dry.preview(
            self._runtime, self._record.id, story_in(messages), dry.overlay(mode, as_of=self._view.as_of)
        )

    def why(self, id_or_title: str, result: Recall) -> Verdict:
        """Why any entry went in or stayed out of a recall."""
        return explain.why(self._runtime, self._view, result.trace, id_or_title)

    def search(
        self, query: str, limit: int = 10, *, rerank: bool | None = None, as_of: str | int | None = None
    ) -> list[Hit]:
        """The entries that answer a question, best first. `rerank` overrides the setting `search.rerank`."""
        settings = self._runtime.settings(self._record.id)
        settings = settings if rerank is None else settings.overlaid({"search.rerank": rerank})
        return search.search(self._runtime, self._view_as_of(as_of), query, settings, limit=limit)

    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        book: str | None = None,
        dry_run: bool = False,
        merge: bool = False,
        categories: Iterable[str] = (),
        story: bool | None = None,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """Any format or a vault's folder, all or nothing. Returns when it can be recalled by meaning.

        Another campaign's portable file raises `ConflictError` unless `merge` is given or this one is empty.
        `categories` are those of a wiki to take. `story` says whether a document is a manuscript in chapters.
        """
        return self.import_files(
            [path],
            book=book,
            dry_run=dry_run,
            merge=merge,
            categories=categories,
            story=story,
            progress=progress,
        )[0]

    def import_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        book: str | None = None,
        dry_run: bool = False,
        merge: bool = False,
        categories: Iterable[str] = (),
        story: bool | None = None,
        progress: Progress = no_progress,
    ) -> list[ImportReport]:
        """All of these files or none. A report for each."""
        return importer.import_files(
            self._runtime,
            self.name,
            _listed(paths),
            book=book,
            dry_run=dry_run,
            merge=merge,
            choices=importer.Choices(
                [categories] if isinstance(categories, str) else list(categories), story
            ),
            progress=progress,
        )

    def wiki_categories(self, path: str | os.PathLike[str]) -> list[Category]:
        """Those of a wiki's export, the largest first."""
        return importer.categories_of(path)

    def imports(self) -> list[PastImport]:
        """Those that can be undone, the latest first."""
        return undo.past(self._runtime, self._record)

    def undo_import(self, import_id: str | None = None, *, dry_run: bool = False) -> UndoReport:
        """Take back an import by its report's `id`, or the latest. What has been edited since stays."""
        return undo.undo(self._runtime, self._record, import_id, dry_run=dry_run)

    def watch_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        book: str | None = None,
        stop: threading.Event | None = None,
    ) -> Iterator[ImportReport | LorestoneError]:
        """Import files, and each again when it changes, until `stop` is set. A later failure is yielded."""
        return watcher.watch(self._runtime, self.name, _listed(paths), book=book, stop=stop)

    def export_file(
        self,
        path: str | os.PathLike[str],
        format: str = "sillytavern",
        *,
        book: str | None = None,
        card: str | os.PathLike[str] | None = None,
    ) -> ExportReport:
        """All the campaign's books, or one. The format `card` puts them in a copy of the PNG at `card`."""
        return exporter.export_file(
            self._runtime, self._record, self._view, path, format=format, book=book, card=card
        )

    def fork(self, name: str) -> "Campaign":
        """A copy with its books, chats and settings. It shares nothing, and follows no vault."""
        with self._runtime.database.write() as connection:
            if campaigns.find(connection, name):
                raise InvalidError(f"There is a campaign named {name} already. Give the fork another name.")
            return Campaign(self._runtime, forks.fork(connection, self._record, checked_name(name)))

    def add_vault(
        self,
        location: str | os.PathLike[str],
        *,
        name: str | None = None,
        key: str | None = None,
        writable: bool = False,
        whole: bool | None = None,
    ) -> SyncReport:
        """Follow an Obsidian vault: a folder, or the Local REST API plugin's address with its `key`."""
        return linked.add(
            self._runtime, self.name, location, name=name, key=key, writable=writable, whole=whole
        )

    def note_link(self, id_or_title: str) -> str | None:
        """The obsidian:// link of a vault's entry."""
        entry = self.entry(id_or_title)
        return linked.note_links(self._runtime, [entry]).get(entry.id)

    def settings(self) -> dict[str, Any]:
        """Every setting, as it applies here."""
        return self._runtime.settings(self._record.id).flat()

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change all of these settings or none. `None` goes back to the inherited value."""
        configuration.configure(self._runtime, values, self._record.id)

    def books(self) -> list[Book]:
        """Its own book first, then the others in the order that they were attached."""
        return list(self._runtime.books(self._record.id))

    def tree(self, book: str | None = None) -> "trees.Tree":
        """The tree of a book, by name or id. No name is needed while only one book has entries."""
        return trees.tree_of(self._runtime, self._record, book, self._view)

    def suggested_books(self) -> list[Book]:
        """The books that it lacks and whose names fit the setting `books.suggest`."""
        return books.suggested(self._runtime, self._record)

    def attach(self, book: str) -> Book:
        """Let any book of the codex, by name or id, serve this campaign."""
        return books.attach(self._runtime, book, self._record)

    def detach(self, book: str) -> Book:
        """The book stays in the codex."""
        return books.detach(self._runtime, book, self._record)

    def entries(self, *, deleted: bool = False) -> list[Entry]:
        """Every entry, disabled ones too; or those in the bin."""
        return self._runtime.read(entries.visible, self._view, deleted=deleted)

    def entry(self, id_or_title: str) -> Entry:
        """One entry, in the bin or not."""
        return editor.find(self._runtime, self._view, id_or_title)

    def record(self, title: str, content: str, *, book: str | None = None, **fields: Any) -> Entry:
        """A new entry, in the campaign's own book or a named one. `fields` are those of `Entry`."""
        return editor.record(self._runtime, self._view, {"title": title, "content": content, **fields}, book)

    def revise(self, entry_id: str, *, version: int, **fields: Any) -> Entry:
        """Change some fields, if the entry is still at `version`. `rules={...}` changes those named."""
        return editor.revise(self._runtime, self._view, entry_id, fields, version)

    def delete(self, entry_id: str, *, version: int | None = None) -> Entry:
        """Put an entry in the bin. `restore` undoes it."""
        return editor.revise(self._runtime, self._view, entry_id, {"deleted": True}, version)

    def restore(self, entry_id: str, *, to_version: int | None = None) -> Entry:
        """Take an entry out of the bin, or bring back one of its versions as a new revision."""
        return editor.restore(self._runtime, self._view, entry_id, to_version, linked.restoring)

    def history(self, entry_id: str) -> list[Revision]:
        """Oldest first."""
        return editor.history(self._runtime, self._view, entry_id)

    def _view_as_of(self, chapter: str | int | None) -> View:
        as_of = chapters.as_of(self._runtime, self._record.id, chapter)
        return replace(self._view, as_of=as_of) if as_of else self._view


def _listed(paths: Iterable[str | os.PathLike[str]]) -> list[str | os.PathLike[str]]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
