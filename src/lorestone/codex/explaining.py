"""What became of any one entry in a recall."""

from dataclasses import replace

from lorestone.codex import editing
from lorestone.codex.runtime import Runtime
from lorestone.model.trace import Trace, Verdict
from lorestone.model.view import View
from lorestone.recall.explain import verdict_on
from lorestone.store import books


def why(runtime: Runtime, view: View, trace: Trace, id_or_title: str) -> Verdict:
    """Why any entry went in or stayed out of the recall that left this trace."""
    entry = editing.find(runtime, replace(view, audience="owner"), id_or_title)
    with runtime.database.read() as connection:
        book = books.get(connection, entry.book_id)
    return verdict_on(entry, book, replace(view, audience="writer"), trace)
