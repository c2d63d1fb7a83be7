"""A portable campaign into a campaign. Entries pair by id, and merge from their last shared version."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from lorestone.core.book import Book, CampaignRecord
from lorestone.core.entry import Entry, fields_of
from lorestone.core.errors import ConflictError, InvalidError, UnavailableError
from lorestone.core.portable import PortableBook, PortableCampaign, PortableEntry, travels
from lorestone.core.reports import ImportConflict, ImportReport
from lorestone.core.settings import Settings
from lorestone.core.view import View, check_writable
from lorestone.importer import baseline
from lorestone.importer.baseline import merge
from lorestone.index import embedding
from lorestone.index.passages import digest
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, chats, entries, imports, nodes, settings, tables, vectors
from lorestone.store.entries import Origin
from lorestone.tree import portable
from lorestone.vault import upgrade


class AnotherCampaignError(ConflictError):
    """The file is another campaign's, and no one has said to merge it."""


def import_campaign(
    connection: Connection,
    campaign: CampaignRecord,
    file: PortableCampaign,
    report: ImportReport,
    *,
    merge: bool,
    claim: bool,
) -> list[str]:
    """Gives the ids of the books that it went into."""
    attached = {book.id: book for book in books.of_campaign(connection, campaign.id)}
    homes = (
        {book.id: book.id for book in books.every(connection)}
        | imports.homes(connection, tables.nodes)
        | imports.homes(connection, tables.entries)
    )
    view = View(campaign.id)
    ours = {
        entry.id: entry
        for deleted in (False, True)
        for entry in entries.visible(connection, view, deleted=deleted)
    }
    merger = _Merger(
        connection, campaign, report, attached, homes, ours, imports.times(connection, [*attached])
    )
    own = [entry for entry in ours.values() if not attached[entry.book_id].everywhere]
    related = file.manifest.campaign_id == campaign.id or any(
        merger.local_id(entry.id) in ours and not attached[ours[merger.local_id(entry.id)].book_id].everywhere
        for book in file.books
        for entry in book.entries
    )
    if own and not (related or merge or report.dry_run):
        raise AnotherCampaignError(
            f"{report.file} is from another campaign, {file.manifest.campaign}, and {campaign.name} has "
            "lore of its own. To merge them, say so with --merge; or import it into a new campaign."
        )
    taken = [merger.take_book(book) for book in file.books if book.entries or not book.own]
    upgrade.reread(connection, [book.id for book in taken])
    report.book = ", ".join(book.name for book in taken) or None
    bound = campaigns.cards(connection, campaign.id)
    for name in file.characters.keys() - bound.keys():
        campaigns.bind_character(connection, campaign.id, name, file.characters[name], claim=claim)
    _take_settings(connection, campaign, file.settings, report)
    # A campaign that is in use keeps its own, or its chats would suddenly see each other.
    is_new = not own and not chats.of_campaign(connection, campaign.id)
    is_set = "memory.scope" in settings.layer(connection, campaign.id)
    if is_new and not is_set and file.scope != settings.scope_of(connection, campaign.id):
        settings.change(connection, campaign.id, {"memory.scope": file.scope})
    return [book.id for book in taken]


def take_vectors(runtime: Runtime, file: PortableCampaign, report: ImportReport) -> None:
    """Store the file's vectors if this codex's embedder made them. The rest are made afresh."""
    mark = file.manifest.embedder
    try:
        model = embedding.embedder(runtime, runtime.campaign(report.campaign).id) if mark else None
    except UnavailableError:
        return
    if mark is None or model is None:
        return
    if (mark.name, mark.dimensions) != (model.name, model.dimensions):
        report.warnings.append(
            f"{report.file}: its vectors are another embedder's, {mark.name}, and are made again."
        )
        return
    digests = {
        digest(_as_entry(entry)) for book in file.books for entry in book.entries
    } & file.vectors.keys()
    with runtime.database.write() as connection:
        made = {}
        for name in vectors.missing(connection, model.name, digests):
            with suppress(ValueError):
                pieces = np.frombuffer(base64.b64decode(file.vectors[name]), "<f2").reshape(
                    -1, model.dimensions
                )
                if len(pieces) and np.allclose(
                    np.linalg.norm(pieces.astype(np.float32), axis=1), 1, atol=0.01
                ):
                    made[name] = pieces
        vectors.save(connection, model.name, made)


@dataclass(slots=True)
class _Merger:
    connection: Connection
    campaign: CampaignRecord
    report: ImportReport
    attached: dict[str, Book]
    # The book of every book, node and entry of the codex.
    homes: dict[str, str]
    ours: dict[str, Entry]
    times: dict[str, dict[datetime, int]]

    def local_id(self, given: str) -> str:
        """The file's id, unless another campaign has it: then one derived from it, the same each time."""
        while given in self.homes and self.homes[given] not in self.attached:
            given = baseline.digest(self.campaign.id + given)
        return given

    def take_book(self, incoming: PortableBook) -> Book:
        book = self.attached.get(self.campaign.own_book_id if incoming.own else self.local_id(incoming.id))
        if book is None:
            fields = incoming.model_dump(include={"description", "enabled", "permission", "only_when_named"})
            name = books.free_name(incoming.name, books.of_campaign(self.connection, self.campaign.id))
            source = incoming.model_dump(include={"dialect", "chapters"}, exclude_defaults=True)
            book = books.add(
                self.connection, Book(id=self.local_id(incoming.id), name=name, source=source, **fields)
            )
            books.save_top(self.connection, book.id, portable.top_of(incoming))
            books.attach(self.connection, self.campaign.id, book.id)
        elif incoming.own and all(entry.book_id != book.id for entry in self.ours.values()):
            described = incoming.model_dump(
                include={"description", "enabled", "permission", "only_when_named"}
            )
            books.save(self.connection, book.model_copy(update=described))
        if not {*incoming.chapters} <= {*book.chapters}:
            book = books.get(self.connection, book.id)
            books.save(
                self.connection,
                book.model_copy(update={"source": book.source | {"chapters": incoming.chapters}}),
            )
        node_ids = {node.id: self.local_id(node.id) for node in incoming.nodes}
        theirs = portable.nodes_of(book.id, incoming, self.local_id)
        nodes.add(self.connection, [node for node in theirs if node.id not in self.homes])
        new = []
        for entry in incoming.entries:
            entry = entry.model_copy(
                update={"id": self.local_id(entry.id), "node_id": node_ids.get(entry.node_id or "")}
            )
            if entry.id in self.ours:
                self._update(self.ours[entry.id], entry)
            else:
                # An id can be taken by an entry that only a swiped reply wrote.
                new.append(
                    entry.model_copy(update={"id": tables.new_id()}) if entry.id in self.homes else entry
                )
        if new and book.id in self.attached:
            check_writable(book)
        originals = [(each.id, each.created_at, each.updated_at) for each in new]
        entries.add(self.connection, book.id, new, Origin("import", self.report.file), originals)
        portable.take_filings(self.connection, book.id, incoming, self.local_id)
        self.report.added += len(new)
        return book

    def _update(self, ours: Entry, theirs: PortableEntry) -> None:
        times = self.times[ours.id]
        if theirs.updated_at in times or fields_of(ours) == fields_of(theirs):
            self.report.unchanged += 1
            return
        check_writable(self.attached[ours.book_id])
        shared = max((times[moment] for moment in theirs.earlier if moment in times), default=None)
        state = entries.state_at(self.connection, ours, shared) if shared else None
        base = {name: baseline.mark(value) for name, value in state.items()} if state else None
        outcome = merge(base, ours, theirs)
        # The file's version goes in whole, for the next import to find. Ours is then laid back on top.
        origin = Origin("import", self.report.file)
        filed = entries.revise(self.connection, ours, fields_of(theirs), origin, at=theirs.updated_at)
        kept = entries.revise(
            self.connection,
            filed,
            fields_of(ours) | outcome.taken,
            Origin(note=f"kept over {self.report.file}"),
        )
        if outcome.clashing:
            self.report.conflicts.append(
                ImportConflict(kept.id, kept.label, [*outcome.clashing], filed.version)
            )
            self.report.warnings.append(
                f"{kept.label} was changed both here and in the file ({', '.join(outcome.clashing)}). "
                f"Yours stays. `lorestone restore {kept.id} --version {filed.version}` takes the file's."
            )
        if outcome.taken:
            self.report.updated += 1
        elif not outcome.clashing:
            self.report.unchanged += 1


def _take_settings(
    connection: Connection, campaign: CampaignRecord, given: Mapping[str, Any], report: ImportReport
) -> None:
    """Those that the campaign hasn't set itself."""
    own = settings.layer(connection, campaign.id)
    for key, value in given.items():
        try:
            if not travels(key):
                raise InvalidError("No file may set it.")
            checked = Settings().overlaid({key: value}).flat()[key]
        except InvalidError as error:
            report.warnings.append(f"its setting {key} was left out. {error}")
            continue
        if key not in own:
            settings.change(connection, campaign.id, {key: checked})


def _as_entry(entry: PortableEntry) -> Entry:
    return Entry(**entry.model_dump(exclude={"earlier"}), book_id="", version=1)
