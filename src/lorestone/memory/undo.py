"""Taking back what models wrote. Later changes stay, and one to the same words is a conflict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection

from lorestone.core import swipes
from lorestone.core.change import Change
from lorestone.core.dating import DRAWN
from lorestone.core.entry import Entry, Revision, state_of
from lorestone.core.errors import ConflictError, NotFoundError
from lorestone.core.rebasing import clash, rebased, rebased_list
from lorestone.core.view import View
from lorestone.lore import writes
from lorestone.runtime import Runtime
from lorestone.store import chats, entries, revisions
from lorestone.store.entries import Origin

_NOTE = "undid version "


def undo(runtime: Runtime, view: View, written: Sequence[tuple[str, int]]) -> list[Entry]:
    """Revisions, each an entry's id and a version: all of them or none."""
    done: dict[str, Entry] = {}
    view = replace(view, as_of=None)
    with writes.writing(runtime) as write:
        connection = write.connection
        overlay = revisions.written_by_replies(connection, view)
        # A branch takes nothing from the chat that it left.
        path = chats.leading_to(connection, view.turn_id)
        copies: dict[str | None, str] = {each: turn.id for turn in path for each in turn.copy_of}
        for entry_id, version in sorted(written, key=lambda each: -each[1]):
            entry = entries.get(connection, view, entry_id)
            applied = swipes.seen(revisions.history(connection, entry_id), overlay.get(entry_id, ()))
            revision = next((each for each in applied if each.version == version), None)
            if revision is None:
                raise NotFoundError(
                    f"Version {version} of {entry.label} is not part of the story as it now stands."
                )
            fields = _before(entry, revision, applied)
            change = Change(entry_id=entry_id, fields=fields, counted=list(revision.bases or ()))
            # It lives and dies with the reply whose write it takes back.
            turn_id = copies.get(revision.turn_id, revision.turn_id)
            reply = View(view.campaign_id, turn_id) if turn_id else None
            origin = Origin("person", f"{_NOTE}{version}", reply)
            [done[entry_id]] = write.apply(view, [change], origin)
    return list(done.values())


def last_written(connection: Connection, view: View) -> list[tuple[str, int]]:
    """What models wrote during the latest turn of the view's path that has a write left to undo."""
    on_path = revisions.of_turns(connection, view.campaign_id, revisions.own_path(connection, view))
    undone = {(each.entry_id, each.note) for each in on_path}
    standing = [
        each
        for each in on_path
        if each.author == "model" and (each.entry_id, f"{_NOTE}{each.version}") not in undone
    ]
    latest = takewhile(lambda each: each.turn_id == standing[0].turn_id, standing)
    return [(each.entry_id, each.version) for each in latest]


def _before(entry: Entry, revision: Revision, applied: Sequence[Revision]) -> dict[str, Any]:
    earlier = [each for each in applied if each.version < revision.version]
    if not earlier:
        return {"deleted": True}
    previous = revisions.fold(entry.book_id, earlier)
    was, now = state_of(previous), state_of(entry)
    return {
        name: _taken_back(entry, name, (was.get(name), value, now.get(name)), name in (revision.bases or ()))
        for name, value in revision.changes.items()
    }


def _taken_back(entry: Entry, name: str, values: tuple[Any, Any, Any], merges: bool) -> Any:
    """`values` are the field's before the write, after it, and now."""
    was, written, now = values
    if now == written or (now == was and not merges):
        return was
    # The date of a value that is gone dates nothing.
    if name == "extras" and was | {DRAWN: None} == written | {DRAWN: None}:
        return now
    if name == "content" and not clash(written, was, now):
        return rebased(written, was, now)
    if merges and isinstance(written, list) and isinstance(now, list):
        return rebased_list(written, was or [], now)
    if merges and isinstance(written, int | float) and isinstance(now, int | float):
        return now - written + (was or 0)
    raise ConflictError(
        f"{entry.label} has changed again since. Restore the version you want from its history."
    )
