"""Files into a campaign, all or nothing.

`books` finds the book that a file belongs to, by `pairing` its entries with those stored. `entries` writes
each one, after `merging` it against the `baseline` that the last import left.
"""

import os

from lorestone.codex.importing.books import import_book
from lorestone.codex.runtime import Runtime
from lorestone.formats import registry
from lorestone.formats.source import Source
from lorestone.model.book import CampaignRecord
from lorestone.model.progress import Progress, no_progress
from lorestone.model.reports import ImportReport


def import_file(
    runtime: Runtime,
    campaign: CampaignRecord,
    path: str | os.PathLike[str],
    *,
    book: str | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> ImportReport:
    """`book` names the book to merge into, or a new one, where the file's own is not wanted."""
    source = Source.open(path)
    document = registry.read(source)
    report = ImportReport(source.name, document.format, campaign.name, dry_run, warnings=document.warnings)
    with runtime.database.write() as connection:
        if document.book:
            import_book(
                connection, campaign, source, document.book, report, book_name=book, progress=progress
            )
        if dry_run:
            connection.rollback()
    skips = [f"{each.title} was skipped: {each.reason}." for each in report.skipped]
    report.warnings = [f"{source.name}: {warning}" for warning in (*skips, *report.warnings)]
    return report
