"""The one way from a tool to the store: at once, or by way of the inbox."""

from collections.abc import Sequence

from lorestone.codex import changing, filing
from lorestone.inbox import queue
from lorestone.model.book import Book, own_book_of, pick_book
from lorestone.model.change import Change
from lorestone.model.inbox import Proposal
from lorestone.model.settings.memory import Write
from lorestone.model.trace import Written
from lorestone.model.view import check_open_to_models, check_writable
from lorestone.store import books, entries
from lorestone.tools.desk import Desk


def commit(desk: Desk, kind: Write, subject: str, changes: Sequence[Change], done: str) -> str:
    """`done` is what the model is told, unless the write is held."""
    if kind in desk.settings.memory.approve:
        return _hold(desk, kind, subject, changes)
    use = desk.uses[-1]
    written = changing.apply(desk.runtime, desk.view, changes, desk.origin(use.tool))
    for change, entry in zip(changes, written, strict=True):
        if entry.version != change.version:
            use.written.append(Written(entry_id=entry.id, title=entry.label, version=entry.version))
        # What it had read and has now changed, it still knows.
        if change.entry_id is None or desk.shown.get(entry.id) == change.version:
            desk.shown[entry.id] = entry.version
    return done.replace("{id}", written[0].id, 1) if use.written else f"{subject} was like that already."


def book_for(desk: Desk, name: str = "") -> Book:
    """By name or id. With none, the campaign's own."""
    campaign_id = desk.view.campaign_id
    attached = desk.runtime.books(campaign_id)
    own = own_book_of(desk.runtime.campaigns(), campaign_id)
    book = pick_book([each for each in attached if each.enabled or each.id == own], name.strip() or own)
    check_writable(book)
    return book


def _hold(desk: Desk, kind: Write, subject: str, changes: Sequence[Change]) -> str:
    for category in filter(None, (each.category for each in changes)):
        filing.labels_of(category)
    with desk.runtime.database.read() as connection:
        for entry in [entries.get(connection, desk.view, each.entry_id) for each in changes if each.entry_id]:
            check_writable(books.get(connection, entry.book_id))
            check_open_to_models(entry)
    proposal = Proposal(
        kind="write",
        title=subject,
        reason=f"The {desk.caller} wants to {kind} it.",
        changes=list(changes),
        entry_id=changes[0].entry_id,
        passage=desk.passage,
        chat_id=desk.view.chat_id if desk.turn_id else None,
        turn_id=desk.turn_id,
        source=desk.caller,
    )
    if queue.propose(desk.runtime, desk.view.campaign_id, proposal) is None:
        return f"The user has turned this change to {subject} down before. Leave it."
    return f"The change to {subject} waits for the user's approval. Don't repeat it."
