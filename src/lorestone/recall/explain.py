"""What became of any one entry in a recall, even one that the trace has no word of."""

from dataclasses import replace

from lorestone.core.book import Book
from lorestone.core.entry import Entry
from lorestone.core.trace import Trace, Verdict
from lorestone.core.view import View, why_hidden
from lorestone.index.traits import why_a_switch
from lorestone.lore import chapters, editor
from lorestone.recall.context import UNNAMED
from lorestone.runtime import Runtime
from lorestone.store import books


def verdict_on(entry: Entry, book: Book, view: View, trace: Trace) -> Verdict:
    """A trace names only the entries that came up. The rest were never in the running, for these reasons."""
    if entry.id in trace.verdicts:
        return trace.verdicts[entry.id]
    if entry.deleted:
        reason = "it is in the bin"
    elif hidden := why_hidden(view, entry, book):
        reason = hidden
    elif not entry.enabled:
        reason = "it is disabled"
    elif trace.mode == "keywords":
        reason = "none of its keys is in the scanned messages" if entry.keys else "it has no keys"
    elif entry.rules.only_when_named or book.only_when_named:
        reason = UNNAMED
    elif sign := why_a_switch(entry):
        reason = f"it has {sign}, so only its keys let it in, and none is in the scanned messages"
    else:
        reason = "the latest messages don't name it, and it is less relevant than every entry considered"
    return Verdict(entry_id=entry.id, title=entry.label, chosen=False, reasons=[reason])


def why(runtime: Runtime, view: View, trace: Trace, id_or_title: str) -> Verdict:
    """Why any entry went in or stayed out of the recall that left this trace."""
    entry = editor.find(runtime, replace(view, audience="owner", as_of=None), id_or_title)
    with runtime.database.read() as connection:
        book = books.get(connection, entry.book_id)
    as_of = chapters.chapter_order(runtime, view.campaign_id).as_of(trace.as_of or "")
    return verdict_on(entry, book, replace(view, audience="writer", as_of=as_of), trace)
