"""The second step of a sync: make each entry what its stored note says. It touches no vault."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from sqlalchemy import Connection

from lorestone.core.entry import Entry, Lore, fields_of, label_of, nest, state_of
from lorestone.core.settings.books import VaultSettings
from lorestone.core.vault import SyncReport
from lorestone.core.view import View, is_read
from lorestone.formats.obsidian import FIELD_MAP
from lorestone.formats.obsidian.conventions import DEFINITIONS, Conventions
from lorestone.formats.obsidian.reading import digest, resolve_links, titles_by_name
from lorestone.formats.obsidian.writing import WRITTEN, differences
from lorestone.store import books, campaigns, entries, nodes, revisions, settings, vaults
from lorestone.store.entries import Origin
from lorestone.store.vaults import NoteRecord, NoteText, VaultRecord
from lorestone.vault import scan
from lorestone.vault.scan import NoteParser

# As a note's `applied`: it was made from its entry, and has not been read back yet.
JUST_WRITTEN = "written"


@dataclass(slots=True)
class _Vault:
    record: VaultRecord
    conventions: Conventions
    notes: list[NoteRecord]
    titles: dict[str, str]
    campaigns: frozenset[str]
    is_read: bool
    report: SyncReport
    reader: NoteParser


class _Rivalry(NamedTuple):
    # Its entry is switched off, for another vault's.
    yields: bool = False
    # Other vaults' notes whose text its entry takes in.
    joined: tuple[NoteRecord, ...] = ()


def settle(connection: Connection, tags: VaultSettings, reader: NoteParser) -> dict[str, SyncReport]:
    """Every vault at once, since one's notes can change another's entries. A report for each, by book."""
    every = {
        book_id: _load(connection, record, tags, reader)
        for book_id, record in vaults.every(connection).items()
    }
    rivalries = _rivals(
        tags.conflicts, ((each.campaigns, each.notes) for each in every.values() if each.is_read)
    )
    for vault in every.values():
        _pass_on_gating(connection, vault)
        for note in vault.notes:
            rivalry = rivalries.get((note.book_id, note.path), _Rivalry())
            links = resolve_links(note.card["links"], vault.titles) if note.card else []
            joined = [(each.book_id, each.digest) for each in rivalry.joined]
            applied = digest(repr((note.path, note.digest, note.recipe, links, rivalry.yields, joined)))
            if note.applied != applied and (note.gone or not note.problem) and (note.card or note.entry_id):
                _apply(connection, vault, note, _wanted(connection, every, note, rivalry), applied)
        if vault.report.updated or vault.report.removed:
            _prune_tree(connection, vault)
    return {book_id: vault.report for book_id, vault in every.items()}


def settled_entry(connection: Connection, entry_id: str | None) -> Entry | None:
    """Canon; in a wider scope, with the writes that the story has moved on from, if it has one campaign."""
    if entry_id is None:
        return None
    versions: Collection[int] = ()
    if writers := revisions.campaigns_writing(connection, entry_id):
        served = books.campaign_ids(connection, entries.book_of(connection, entry_id))
        campaign_id = next(iter(served)) if len(served) == 1 else ""
        if campaign_id in writers and settings.scope_of(connection, campaign_id) != "playthrough":
            versions = revisions.written_by_replies(connection, View(campaign_id, None, "writer")).get(
                entry_id, ()
            )
    stored = entries.folded(connection, entry_id, versions)
    return stored.entry if stored else None


def edits_since(connection: Connection, entry: Entry, version: int) -> list[str]:
    """The fields that were edited here since that version."""
    if entry.version == version:
        return []
    was, now = entries.state_at(connection, entry, version), state_of(entry)
    return [name for name in (*WRITTEN, "deleted") if was[name] != now[name]]


def restoring(entry: Entry, version: int) -> dict[str, Any]:
    """What a restore adds to its revision. The note goes back too, with all that the entry doesn't show."""
    return {"extras": entry.extras | {FIELD_MAP.name: {"restores": version, "over": entry.version}}}


def is_restored(entry: Entry, note: NoteRecord) -> bool:
    """Whether its note has yet to go back to a version."""
    return bool(entry.extras.get(FIELD_MAP.name, {}).get("over", -1) >= note.version)


def _load(connection: Connection, record: VaultRecord, tags: VaultSettings, reader: NoteParser) -> _Vault:
    book, conventions = (
        books.get(connection, record.book_id),
        scan.conventions_of(connection, record, tags),
    )
    notes = [note for path, note in vaults.notes_of(connection, book.id).items() if path != DEFINITIONS]
    recipe, report = scan.recipe_of(record, conventions), SyncReport(book.name)
    for note in notes:
        if note.recipe != recipe and not note.gone:
            report.warnings += scan.describe(
                note, vaults.text_of(connection, note), record, conventions, reader
            )
            vaults.save_note(connection, note)
    cards = (
        (note.path, note.card["title"], note.card["aliases"]) for note in notes if note.card and not note.gone
    )
    served = frozenset(books.campaign_ids(connection, book.id))
    return _Vault(
        record,
        conventions,
        notes,
        titles_by_name(cards),
        served,
        is_read(book),
        report,
        reader,
    )


def _pass_on_gating(connection: Connection, vault: _Vault) -> None:
    """Once for each change, so that a setting which the user makes afterwards stands."""
    given = digest(repr((vault.conventions.gating, sorted(vault.campaigns))))
    if given != vault.record.gating:
        for campaign_id in vault.campaigns:
            campaigns.overlay_settings(connection, campaign_id, vault.conventions.gating)
        vaults.change(connection, vault.record.book_id, gating=given)


def _wanted(
    connection: Connection, every: Mapping[str, _Vault], note: NoteRecord, rivalry: _Rivalry
) -> Lore | None:
    def lore_of(note: NoteRecord) -> Lore:
        vault = every[note.book_id]
        lore = vault.reader.read(note.path, vaults.text_of(connection, note), vault.conventions).lore
        return lore.model_copy(update={"links": resolve_links(lore.links, vault.titles)})

    if note.gone or note.card is None:
        return None
    if rivalry.yields:
        return lore_of(note).model_copy(update={"enabled": False})
    joined = [lore_of(each) for each in rivalry.joined if not each.problem]
    return _merged(lore_of(note), joined) if joined else lore_of(note)


def _apply(
    connection: Connection, vault: _Vault, note: NoteRecord, wanted: Lore | None, applied: str
) -> None:
    entry, origin = (
        settled_entry(connection, note.entry_id),
        Origin("import", f"{vault.report.vault}/{note.path}"),
    )
    if entry is None:
        if wanted is None:
            return
        filed = wanted.model_copy(update={"node_id": _node(connection, note)})
        [entry] = entries.add(connection, note.book_id, [filed], origin)
        vault.report.added.append(entry.label)
    else:
        if note.agreed == note.digest:
            _remember(connection, note, entry.id, note.version)
        changes = _changes(entry, wanted)
        if is_restored(entry, note) or (changes and edits_since(connection, entry, note.version)):
            # Writing back comes first; or, if the note has changed too, a person's choice.
            return
        if changes:
            kind = "removed" if wanted is None else "added" if entry.deleted else "updated"
            getattr(vault.report, kind).append(entry.label if wanted is None else label_of(wanted))
        # A note that was just made from its entry needs no new version to say where it is.
        if wanted and entry.source_id != note.path and (changes or note.applied != JUST_WRITTEN):
            changes |= {"source_id": note.path, "node_id": _node(connection, note)}
            vault.report.updated += [entry.label] if len(changes) == 2 else []
        entry = entries.revise(connection, entry, changes, origin)
    _remember(connection, note, entry.id, entry.version)
    note.entry_id, note.version, note.agreed, note.applied = entry.id, entry.version, note.digest, applied
    vaults.save_note(connection, note)


def _remember(connection: Connection, note: NoteRecord, entry_id: str, version: int) -> None:
    if not note.gone:
        text = vaults.text_of(connection, note)
        vaults.remember(connection, entry_id, NoteText(version, text, ours=note.agreed == note.digest))


def _changes(entry: Entry, wanted: Lore | None) -> dict[str, Any]:
    if wanted is None:
        return {} if entry.deleted else {"deleted": True}
    fields = fields_of(wanted)
    return {name: fields[name] for name in differences(entry, wanted)} | (
        {"deleted": False} if entry.deleted else {}
    )


def _node(connection: Connection, note: NoteRecord) -> str | None:
    folder = PurePosixPath(note.path).parent.parts
    return nodes.ensure_paths(connection, note.book_id, [folder])[folder].id if folder else None


def _prune_tree(connection: Connection, vault: _Vault) -> None:
    """Drop the nodes of folders that were renamed or emptied by moves."""
    tree = nodes.of_book(connection, vault.record.book_id)
    paths = nodes.paths(tree)
    folders = {PurePosixPath(note.path).parent.parts for note in vault.notes if note.entry_id}
    live = {folder[:depth] for folder in folders for depth in range(1, len(folder) + 1)}
    if stale := [node for node in tree if paths[node.id] not in live]:
        used = {stored.entry.node_id for stored in entries.settled(connection, [vault.record.book_id])}
        held = [paths[node.id] for node in tree if node.id in used or node.summary]
        for node in stale:
            if not any(path[: len(paths[node.id])] == paths[node.id] for path in held):
                nodes.remove(connection, node.id)


def _rivals(
    mode: str, every: Iterable[tuple[frozenset[str], Iterable[NoteRecord]]]
) -> dict[tuple[str, str], _Rivalry]:
    """What `vaults.conflicts` makes of notes of one title in several vaults, by book and path.

    Only vaults of the very same campaigns compete, and only public notes: else lore would vanish from one
    campaign or leak into another, and a draft could be merged into what the writer reads.
    """
    by_title: dict[tuple[frozenset[str], str], list[NoteRecord]] = defaultdict(list)
    for served, notes in every if mode != "all" else ():
        for note in notes:
            if note.card and note.card["public"] and not note.gone:
                by_title[served, note.card["title"].casefold()].append(note)
    found: dict[tuple[str, str], _Rivalry] = {}
    for notes in by_title.values():
        winner = notes[-1 if mode == "last" else 0]
        losers = tuple(note for note in notes if note.book_id != winner.book_id)
        found |= {(note.book_id, note.path): _Rivalry(yields=True) for note in losers}
        if losers and mode == "merge":
            found[winner.book_id, winner.path] = _Rivalry(joined=losers)
    return found


def _merged(first: Lore, others: Sequence[Lore]) -> Lore:
    """Lists are united, texts joined by a rule, and a flag is on if any is. The rest is the first's."""
    fields = fields_of(first)
    for other in map(fields_of, others):
        for name, value in other.items():
            if isinstance(value, list):
                fields[name] = list(dict.fromkeys([*fields[name], *value]))
            elif value is True:
                fields[name] = True
    texts = dict.fromkeys(lore.content for lore in (first, *others) if lore.content)
    return Lore.model_validate(nest(fields | {"content": "\n\n---\n\n".join(texts)}))
