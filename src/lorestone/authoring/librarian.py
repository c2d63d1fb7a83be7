"""Conversations with the librarian, and the draft that each keeps."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from lorestone.authoring import agent, librarian_tools
from lorestone.authoring.passes import Pass, line_in
from lorestone.connections import asking
from lorestone.core.authoring import Conversation, Remark
from lorestone.core.change import Change
from lorestone.core.dating import Dates
from lorestone.core.entry import Entry
from lorestone.core.errors import ConflictError, InvalidError, NotFoundError
from lorestone.core.inbox import InboxItem
from lorestone.core.view import View, as_seen, is_secret
from lorestone.inbox import decisions, queue
from lorestone.inbox.changes import reworked
from lorestone.inbox.items import ItemView
from lorestone.inbox.likeness import name_key
from lorestone.lore import categories, chapters, editor, writes
from lorestone.runtime import Runtime
from lorestone.store import chats, papers
from lorestone.store.entries import Origin
from lorestone.store.tables import as_datetime, new_id, now
from lorestone.tools.entry_text import as_data, seen

_FEATURE = "librarian"


def begin(
    runtime: Runtime,
    view: View,
    *,
    item_id: str | None = None,
    entry: str | None = None,
    chat_id: str | None = None,
) -> Conversation:
    """From an inbox item, an entry, or nothing. No model is asked yet.

    It stays as of one chapter: that of the item's draft, else the view's, else the campaign's.
    """
    campaign_id = view.campaign_id
    item = queue.item(runtime, view, item_id) if item_id else None
    proposed = item.changes[0] if item and item.changes else Change()
    own = View(campaign_id, as_of=view.as_of or chapters.by_setting(runtime, campaign_id))
    if item and (item.changes or not own.has_reached(item.as_of)):
        own = _view_of(runtime, campaign_id, item.as_of)
    draft = Change()
    if about := entry or proposed.entry_id or (item and item.entry_id):
        found = editor.find(runtime, View(campaign_id, as_of=view.as_of), about)
        if own.as_of and (why := own.as_of.why_untold(Dates(found.since, found.until), found.book_id)):
            raise InvalidError(f"The librarian can't see {found.label}: {why}. Choose another chapter.")
        draft = librarian_tools.draft_of(editor.find(runtime, own, found.id))
    if item and not entry:
        fields = (draft.fields or {"title": item.title}) | proposed.fields
        draft = (proposed if item.changes else draft).model_copy(update={"fields": fields})
    talk = Conversation(
        id=new_id(),
        title=item.title if item else draft.fields.get("title", ""),
        item_id=item.id if item else None,
        chat_id=chat_id or (item.chat_id if item else None),
        as_of=own.chapter,
        draft=draft,
        revises=draft.entry_id,
        updated_at=as_datetime(now()),
    )
    with runtime.database.write() as connection:
        if chat_id:
            chats.get(connection, campaign_id, chat_id)
        return _keep(connection, campaign_id, talk)


def every(runtime: Runtime, view: View, *, deleted: bool = False) -> list[Conversation]:
    """The latest first."""
    kept = map(
        Conversation.model_validate, runtime.read(papers.every, view.campaign_id, "conversation").values()
    )
    return [talk for talk in kept if talk.deleted == deleted and view.has_reached(talk.as_of)]


def get(runtime: Runtime, view: View, talk_id: str) -> Conversation:
    talk = runtime.read(_find, view.campaign_id, talk_id)
    if not view.has_reached(talk.as_of):
        raise NotFoundError(
            f"That conversation has seen further than {view.chapter}. Choose a later chapter."
        )
    return talk


def remove(runtime: Runtime, campaign_id: str, talk_id: str) -> None:
    """`restore` brings it back, unless there was nothing in it."""
    with runtime.database.write() as connection:
        talk = _find(connection, campaign_id, talk_id)
        if talk.messages or talk.draft.fields:
            _keep(connection, campaign_id, talk, deleted=True)
        else:
            papers.remove(connection, campaign_id, "conversation", talk.id)


def restore(runtime: Runtime, campaign_id: str, talk_id: str) -> Conversation:
    with runtime.database.write() as connection:
        talk = _find(connection, campaign_id, talk_id, deleted=True)
        return _keep(connection, campaign_id, talk, deleted=False)


def say(runtime: Runtime, campaign_id: str, talk_id: str, message: str) -> Conversation:
    talk, asker = (
        runtime.read(_find, campaign_id, talk_id),
        asking.asker_for(runtime, "librarian", campaign_id),
    )
    view = replace(_view_of(runtime, campaign_id, talk.as_of), audience="librarian")
    context = librarian_tools.LibrarianContext(
        runtime, view, asker.settings, _FEATURE, draft=talk.draft, revises=talk.revises, chat_id=talk.chat_id
    )
    tools = [
        each
        for each in librarian_tools.TOOLS
        if each is not librarian_tools.read_guides or librarian_tools.guides(context)
    ]
    prompt = asker.prompt(_FEATURE, message, reference=_briefing(context, talk))
    reply = agent.answer(asker, prompt, talk.messages, context, tools)
    met = " ".join([*context.shown, *(use.result for use in context.uses)])
    secrets = [entry.label for entry in seen(context) if is_secret(entry) and entry.id in met]
    with runtime.database.write() as connection:
        latest = _find(connection, campaign_id, talk.id)
        return _keep(
            connection,
            campaign_id,
            latest,
            title=latest.title or line_in(context.draft.fields.get("title") or prompt.question, 60),
            messages=[*latest.messages, Remark(role="user", content=prompt.question), reply],
            draft=_merged(talk.draft, context.draft, latest.draft),
            secrets_read=list(dict.fromkeys([*latest.secrets_read, *secrets])),
        )


def edit(
    runtime: Runtime,
    campaign_id: str,
    talk_id: str,
    fields: Mapping[str, Any],
    *,
    rebase: bool = False,
    base: Mapping[str, Any] | None = None,
) -> Conversation:
    """`rebase` bases the draft on its entry as it now is. `base` holds the fields as they were read."""
    with runtime.database.write() as connection:
        talk = _find(connection, campaign_id, talk_id)
        viewed = ItemView(connection, campaign_id).as_of(talk.as_of)
        draft = decisions.with_fields(talk.draft, fields, "The draft", viewed, base)
        own = viewed.entry(draft.entry_id) if draft.entry_id and draft.entry_id != talk.revises else None
        if own and librarian_tools.is_retitled(own, fields.get("title")):
            draft = Change(fields=draft.fields)
        return _keep(connection, campaign_id, talk, draft=reworked([draft], viewed)[0] if rebase else draft)


def save(runtime: Runtime, campaign_id: str, talk_id: str, book: str | None = None) -> Entry:
    """The draft becomes an entry or revises its own, and the item that it came from is closed."""
    work, talk = Pass(runtime, View(campaign_id)), runtime.read(_find, campaign_id, talk_id)
    view, origin = _view_of(runtime, campaign_id, talk.as_of), Origin("person", "drafted with the librarian")
    item, draft, settings = _open_item(runtime, campaign_id, talk), talk.draft, work.settings.suggestions
    if not draft.fields.get("content", "").strip():
        raise InvalidError("The draft has no content yet. Ask the librarian for it, or write it yourself.")
    if draft.entry_id is None:
        title = draft.fields.get("title", "")
        if title and any(name_key(each.title) == name_key(title) for each in work.entries()):
            raise ConflictError(f"There is an entry titled {title} already. Revise it, or retitle the draft.")
        target = work.target(book or draft.book_id or settings.book)
        draft = draft.model_copy(update={"book_id": target.id})
    # A merger also puts the other entry in the bin.
    rest = item.changes[1:] if item and item.changes and item.changes[0].entry_id == draft.entry_id else []
    with writes.writing(runtime) as write:
        connection = write.connection
        if _find(connection, campaign_id, talk.id).draft != talk.draft:
            raise ConflictError("The draft has just changed. Look at it, then save it again.")
        changes = [categories.placed(connection, draft, (item and item.folder) or settings.folder), *rest]
        written = [as_seen(view, each) for each in write.apply(view, changes, origin, drafted=True)]
        _keep(connection, campaign_id, talk, draft=librarian_tools.draft_of(written[0]), revises=None)
    if item:
        with suppress(ConflictError, NotFoundError):
            decisions.close(runtime, campaign_id, item.id, "accepted")
    return as_seen(view, editor.find(runtime, work.view, written[0].id))


def _view_of(runtime: Runtime, campaign_id: str, chapter: str) -> View:
    return View(campaign_id, as_of=chapters.chapter_order(runtime, campaign_id).as_of(chapter))


def _open_item(runtime: Runtime, campaign_id: str, talk: Conversation) -> InboxItem | None:
    with suppress(NotFoundError):
        if talk.item_id and (item := queue.item(runtime, View(campaign_id), talk.item_id)).state == "open":
            return item
    return None


def _briefing(context: librarian_tools.LibrarianContext, talk: Conversation) -> str:
    parts = []
    item = _open_item(context.runtime, context.view.campaign_id, talk)
    if item and context.view.has_reached(item.as_of):
        quotes = [f"{quote.source}: {quote.text}" for quote in item.quotes]
        told = "\n".join(filter(None, (f"{item.kind}: {item.title}", item.reason, item.passage, *quotes)))
        parts.append(f"The author opened this from the inbox:\n{as_data(told)}")
    if fields := {name: value for name in librarian_tools.DRAFTED if (value := talk.draft.fields.get(name))}:
        what = f"revises the entry with the id {talk.draft.entry_id}" if talk.draft.entry_id else "is new"
        parts.append(f"The draft, which {what}:\n{as_data(json.dumps(fields, ensure_ascii=False))}")
    return "\n\n".join(parts)


def _merged(before: Change, models: Change, persons: Change) -> Change:
    """What the person typed while the model was thinking stands."""
    if persons == before:
        return models
    if not models.entry_id == persons.entry_id == before.entry_id:
        return persons
    typed = {name: value for name, value in persons.fields.items() if value != before.fields.get(name)}
    return persons.model_copy(update={"fields": models.fields | typed})


def _find(connection: Connection, campaign_id: str, talk_id: str, *, deleted: bool = False) -> Conversation:
    """By its id, or by a start of it that no other has."""
    whole = papers.get(connection, campaign_id, "conversation", talk_id)
    kept = {talk_id: whole} if whole else papers.every(connection, campaign_id, "conversation")
    found = [body for key, body in kept.items() if talk_id and key.startswith(talk_id)]
    found = [body for body in found if body.get("deleted", False) == deleted]
    if len(found) != 1:
        raise NotFoundError(
            f"There is no one conversation with the id {talk_id}. `lorestone librarian list` shows them."
        )
    return Conversation.model_validate(found[0])


def _keep(connection: Connection, campaign_id: str, talk: Conversation, **fields: Any) -> Conversation:
    talk = talk.model_copy(update=fields | {"updated_at": as_datetime(now())})
    papers.save(connection, campaign_id, "conversation", talk.id, talk.model_dump(mode="json"))
    return talk
