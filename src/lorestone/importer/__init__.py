"""Files into a campaign, all or nothing.

`books` finds the book that a file belongs to, by `pairing` its entries with those stored. `entries` writes
each one, after merging it against the `baseline` that the last import left. `outlines` and `chats` take
the files that hold no entries, `portable` takes a portable campaign, and `watcher` imports a file each
time that it changes. `destination` finds the campaign when none is named, and `undo` takes an import back.
`sillytavern` brings the files of that program's folder together.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict, Unpack

from lorestone.core.change import FeedEvent
from lorestone.core.job import Progress, no_progress
from lorestone.core.reports import Category, ImportReport
from lorestone.formats import registry, wiki
from lorestone.formats.document import NO_CHOICES, Document
from lorestone.formats.document import Choices as Choices
from lorestone.formats.source import Source
from lorestone.importer import destination, undo
from lorestone.importer.books import import_book
from lorestone.importer.chats import import_chat
from lorestone.importer.outlines import join_outlines
from lorestone.importer.portable import import_campaign, take_vectors
from lorestone.lore import writes
from lorestone.runtime import Runtime, checked_name
from lorestone.store import campaigns, imports

# In characters.
_LARGE = 100_000
# The task that is reported last before an import is kept.
SAVING = "Saving"


class Imported(NamedTuple):
    report: ImportReport
    # Of the books that took the file's entries.
    book_ids: list[str]
    # Its vectors take seconds, or far more.
    is_large: bool


class Options(TypedDict, total=False):
    # The book to merge into, or a new one, in place of the one that a file's entries match.
    book: str | None
    dry_run: bool
    # Lets another campaign's portable file into one that has lore of its own.
    merge: bool
    # Without it, the file's characters bring the campaign none of the requests that name no campaign.
    claim: bool
    # For a caller that can ask. Without `guess`, a file that could belong to any campaign raises
    # `WhichCampaignError`; without `remove`, one that has lost entries raises `RemovalError`.
    guess: bool
    remove: bool
    choices: Choices


def import_files(
    runtime: Runtime,
    campaign_name: str | None,
    paths: Sequence[str | os.PathLike[str]],
    *,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> list[ImportReport]:
    """All of these files or none. Returns when their entries can be recalled by meaning."""
    stored = store(runtime, campaign_name, map(Source.open, paths), progress=progress, **options)
    return publish(runtime, stored, progress, is_awaited=True)


def categories_of(path: str | os.PathLike[str], progress: Progress = no_progress) -> list[Category]:
    return wiki.categories(Source.open(path), progress)


def import_upload(
    runtime: Runtime,
    campaign_name: str,
    name: str,
    data: bytes,
    *,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> ImportReport:
    """A file's bytes. Its vectors and its tree are left to the background."""
    stored = store(runtime, campaign_name, [Source(name, data)], progress=progress, **options)
    return publish(runtime, stored)[0]


def publish(
    runtime: Runtime,
    stored: Sequence[Imported],
    progress: Progress = no_progress,
    *,
    is_awaited: bool = False,
) -> list[ImportReport]:
    """Put what was stored on the change feed, once for each campaign. By now the files have been let go."""
    by_campaign: dict[str, list[Imported]] = {}
    for each in stored:
        if each.book_ids and not each.report.dry_run:
            by_campaign.setdefault(each.report.campaign, []).append(each)
    for name, some in by_campaign.items():
        written = FeedEvent(
            "import",
            runtime.campaign(name).id,
            book_ids=list(dict.fromkeys(book_id for each in some for book_id in each.book_ids)),
            is_awaited=is_awaited,
            is_large=any(each.is_large for each in some),
            progress=progress,
        )
        last = some[-1].report
        last.warnings += [f"{last.file}: {warning}" for warning in writes.publish(runtime, written)]
    return [each.report for each in stored]


def store(
    runtime: Runtime,
    campaign_name: str | None,
    sources: Iterable[Source],
    *,
    book: str | None = None,
    dry_run: bool = False,
    merge: bool = False,
    claim: bool = True,
    guess: bool = True,
    remove: bool = True,
    choices: Choices = NO_CHOICES,
    progress: Progress = no_progress,
) -> list[Imported]:
    """One transaction, which makes the campaign too if it is missing. One for each source, in order."""
    tags = runtime.settings().vaults
    # A large file's bytes, text and JSON are let go once it is read.
    read = [(replace(source, data=b""), registry.read(source, tags, choices, progress)) for source in sources]
    imported: dict[int, Imported] = {}
    with runtime.database.write() as connection:
        there = [each.name for each in campaigns.every(connection) if not each.sample]
        carded: str | None = None
        # Cards first, since the other files go with them; outlines last, since they need their books.
        for place, (source, document) in sorted(enumerate(read), key=lambda each: _turn(each[1][1])):
            name = (
                destination.of_its_own(connection, source, document) or carded
                if campaign_name is None
                else campaign_name
            )
            guessed = name is None and bool(there)
            if guessed and not guess:
                suggested = destination.as_name(source.stem) if document.book else there[0]
                raise destination.WhichCampaignError(source, there, suggested)
            campaign = campaigns.named_or_default(connection, None if name is None else checked_name(name))
            carded = carded or (campaign.name if document.character else None)
            before = imports.standing(connection, campaign.id, noted=True)
            report = ImportReport(source.name, document.format, campaign.name, dry_run)
            report.warnings += document.warnings
            if document.character:
                campaigns.bind_character(connection, campaign.id, *document.character, claim=claim)
                report.character = document.character.name
            campaigns.overlay_settings(connection, campaign.id, document.gating)
            book_ids: list[str] = []
            if document.campaign:
                book_ids = import_campaign(
                    connection, campaign, document.campaign, report, merge=merge, claim=claim
                )
            elif document.book:
                book_ids = import_book(
                    connection,
                    campaign,
                    source,
                    document.book,
                    report,
                    book_name=book,
                    remove=remove,
                    progress=progress,
                )
            elif document.chat:
                import_chat(connection, campaign.id, document.chat, report)
            elif not document.character:
                book_ids = join_outlines(connection, campaign.id, document.outlines, report, book_name=book)
            if not dry_run:
                undo.record(connection, campaign.id, before, report)
            report.warnings = _warnings(source, report, guessed=guessed)
            items = document.book.items if document.book else ()
            imported[place] = Imported(
                report, book_ids, sum(len(each.lore.content) for each in items) > _LARGE
            )
        # The last moment at which it can be stopped.
        progress(SAVING, 0, 1)
        if dry_run:
            connection.rollback()
    for place, (_, document) in enumerate(read):
        if document.campaign and not dry_run:
            take_vectors(runtime, document.campaign, imported[place].report)
    return [imported[place] for place in sorted(imported)]


def _turn(document: Document) -> tuple[bool, bool]:
    return document.character is None, bool(document.outlines)


def _warnings(source: Source, report: ImportReport, *, guessed: bool) -> list[str]:
    said = [*(f"{each.title} was skipped: {each.reason}." for each in report.skipped), *report.warnings]
    if guessed and report.id:
        said.append(
            f"no campaign was named, so it went to {report.campaign}. To move it, run "
            "`lorestone import --undo`, and import it again with --campaign NAME."
        )
    return [f"{source.name}: {warning}" for warning in said]
