"""A campaign as a portable document."""

import base64

from sqlalchemy import Connection

from lorestone.core import portable
from lorestone.core.book import Book, CampaignRecord
from lorestone.core.entry import Entry
from lorestone.core.errors import UnavailableError
from lorestone.core.portable import EmbedderMark, Manifest, PortableBook, PortableCampaign, PortableEntry
from lorestone.core.view import View
from lorestone.index import embedding
from lorestone.index.passages import digest
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, entries, imports, settings, vectors
from lorestone.store.tables import as_datetime, now
from lorestone.tree.portable import with_tree


def pack(runtime: Runtime, campaign: CampaignRecord, view: View) -> tuple[PortableCampaign, list[str]]:
    """The document, and warnings."""
    warnings = []
    try:
        model = embedding.embedder(runtime, campaign.id)
        embedding.make_vectors(runtime, campaign.id)
    except UnavailableError as error:
        model = None
        warnings.append(f"It has no vectors, which an import will make: {error}.")
    with runtime.database.read() as connection:
        every = entries.visible(connection, view)
        packed = [
            _book(connection, campaign, book, every, view)
            for book in books.of_campaign(connection, campaign.id)
        ]
        stored = (
            dict(vectors.load(connection, model.name, {digest(entry) for entry in every})) if model else {}
        )
        given = settings.layer(connection, settings.CODEX) | settings.layer(connection, campaign.id)
        characters = campaigns.cards(connection, campaign.id)
    manifest = Manifest(
        format=portable.FORMAT,
        version=portable.VERSION,
        campaign=campaign.name,
        campaign_id=campaign.id,
        exported_at=as_datetime(now()),
        counts={"books": len(packed), "entries": len(every), "vectors": len(stored)},
        embedder=EmbedderMark(name=model.name, dimensions=model.dimensions) if model else None,
    )
    document = PortableCampaign(
        manifest=manifest,
        settings={key: value for key, value in given.items() if portable.travels(key)},
        scope=runtime.settings(campaign.id).memory.scope,
        characters=characters,
        books=packed,
        vectors={name: base64.b64encode(stored[name].tobytes()).decode() for name in sorted(stored)},
    )
    return document, warnings


def _book(
    connection: Connection, campaign: CampaignRecord, book: Book, every: list[Entry], view: View
) -> PortableBook:
    held, times = [entry for entry in every if entry.book_id == book.id], imports.times(connection, [book.id])
    told = {entry.since for entry in held}
    packed = PortableBook(
        **book.model_dump(exclude={"source", "everywhere"}),
        own=book.id == campaign.own_book_id,
        dialect=book.source.get("dialect", ""),
        chapters=[name for name in book.chapters if name in told],
        top=books.top(connection, book.id),
        entries=[
            PortableEntry(
                **entry.model_dump(exclude={"book_id", "version", "deleted"}),
                earlier=[moment for moment in times[entry.id] if moment != entry.updated_at],
            )
            for entry in held
        ],
    )
    return with_tree(connection, packed, held, view.as_of is not None)
