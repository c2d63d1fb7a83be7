"""What kept an entry out, when the trace has no word of it."""

from lorestone.index.traits import why_a_switch
from lorestone.model.book import Book
from lorestone.model.entry import Entry
from lorestone.model.trace import Trace, Verdict
from lorestone.model.view import View, why_hidden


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
    elif sign := why_a_switch(entry):
        reason = f"it has {sign}, so only its keys let it in, and none is in the scanned messages"
    else:
        reason = "the latest messages don't name it, and it is less relevant than every entry considered"
    return Verdict(entry_id=entry.id, title=entry.label, chosen=False, reasons=[reason])
