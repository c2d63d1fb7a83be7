"""The one way from a tool to the store: at once, or by way of the inbox."""

from collections.abc import Sequence

from lorestone.core.book import Book, own_book_of, pick_book
from lorestone.core.change import Change
from lorestone.core.inbox import Proposal
from lorestone.core.settings.memory import Write
from lorestone.core.trace import Written
from lorestone.core.view import check_open_to_models, check_writable
from lorestone.inbox import queue
from lorestone.lore import categories, writes
from lorestone.store import books, entries
from lorestone.tools.definition import ToolContext


def commit(context: ToolContext, kind: Write, subject: str, changes: Sequence[Change], done: str) -> str:
    """`done` is what the model is told, unless the write is held."""
    if kind in context.settings.memory.approve:
        return _hold(context, kind, subject, changes)
    use = context.uses[-1]
    written = writes.apply(context.runtime, context.view, changes, context.origin(use.tool))
    for change, entry in zip(changes, written, strict=True):
        if entry.version != change.version:
            use.written.append(Written(entry_id=entry.id, title=entry.label, version=entry.version))
        # What it had read and has now changed, it still knows.
        if change.entry_id is None or context.shown.get(entry.id) == change.version:
            context.shown[entry.id] = entry.version
    return done.replace("{id}", written[0].id, 1) if use.written else f"{subject} was like that already."


def book_for(context: ToolContext, name: str = "") -> Book:
    """By name or id. With none, the campaign's own."""
    campaign_id = context.view.campaign_id
    attached = context.runtime.books(campaign_id)
    own = own_book_of(context.runtime.campaigns(), campaign_id)
    book = pick_book([each for each in attached if each.enabled or each.id == own], name.strip() or own)
    check_writable(book)
    return book


def _hold(context: ToolContext, kind: Write, subject: str, changes: Sequence[Change]) -> str:
    for category in filter(None, (each.category for each in changes)):
        categories.labels_of(category)
    with context.runtime.database.read() as connection:
        for entry in [
            entries.get(connection, context.view, each.entry_id) for each in changes if each.entry_id
        ]:
            check_writable(books.get(connection, entry.book_id))
            check_open_to_models(entry)
    proposal = Proposal(
        kind="write",
        title=subject,
        reason=f"The {context.caller} wants to {kind} it.",
        changes=list(changes),
        entry_id=changes[0].entry_id,
        passage=context.passage,
        chat_id=context.view.chat_id if context.turn_id else None,
        turn_id=context.turn_id,
        source=context.caller,
        as_of=context.view.chapter,
    )
    if queue.propose(context.runtime, context.view.campaign_id, proposal) is None:
        return f"The user has turned this change to {subject} down before. Leave it."
    return f"The change to {subject} waits for the user's approval. Don't repeat it."
