"""When an entry gets another title, what points to it follows."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import Book
from lorestone.core.entry import Entry
from lorestone.core.errors import ForbiddenError
from lorestone.core.view import View, check_open_to_models, check_writable, is_public
from lorestone.store import books, entries, vaults
from lorestone.store.entries import Origin

_LISTS_OF_TITLES = ("links", "revealed_by", "rules.requires", "rules.excludes", "rules.cascade")


def follow(
    connection: Connection, view: View, old_titles: Mapping[str, str], origin: Origin
) -> dict[str, Entry]:
    """`old_titles` is by id. Gives the entries that changed, by id."""
    owner = replace(view, audience="owner", as_of=None)
    every = {entry.id: entry for entry in entries.visible(connection, owner)}
    attached = {book.id: book for book in books.of_campaign(connection, view.campaign_id)}
    # A note links to a file's name, which a new title leaves alone.
    notes = vaults.every(connection)
    changed: dict[str, Entry] = {}

    def revise(entry: Entry, fields: Mapping[str, Any]) -> None:
        every[entry.id] = changed[entry.id] = entries.revise(connection, entry, fields, origin)

    for entry_id, old in old_titles.items():
        renamed = every.get(entry_id)
        namesakes = (each for each in every.values() if _same(each.title, old))
        if renamed is None or not (old.strip() and renamed.title.strip()) or any(namesakes):
            continue
        left_behind = any(_relinked(each, old, renamed) for each in _elsewhere(connection, renamed, attached))
        for entry in list(every.values()):
            if fields := _relinked(entry, old, renamed):
                if entry.book_id in notes or not _may_change(entry, attached[entry.book_id], origin):
                    left_behind = True
                else:
                    revise(entry, fields)
            left_behind |= not is_public(renamed) and bool(_link_to(old).search(entry.content))
        aliases = every[entry_id].aliases
        if left_behind and not any(_same(each, old) for each in aliases):
            revise(every[entry_id], {"aliases": [*aliases, old]})
    return changed


def _elsewhere(connection: Connection, entry: Entry, attached: Mapping[str, Book]) -> list[Entry]:
    """The entries beside it in other campaigns, which are not this one's to change."""
    others = books.campaign_ids(connection, entry.book_id)
    theirs = {book.id for each in others for book in books.of_campaign(connection, each)} - attached.keys()
    return [each.entry for each in entries.settled(connection, theirs)]


def _relinked(entry: Entry, old: str, renamed: Entry) -> dict[str, Any]:
    rules = entry.rules
    lists = entry.links, entry.revealed_by, rules.requires, rules.excludes, rules.cascade
    fields: dict[str, Any] = {
        name: [renamed.title if _same(each, old) else each for each in titles]
        for name, titles in zip(_LISTS_OF_TITLES, lists, strict=True)
        if any(_same(each, old) for each in titles)
    }
    # A text is read by people who may not be meant to know a hidden entry's new title.
    if "[[" in entry.content and is_public(renamed) and (link := _link_to(old)).search(entry.content):
        fields["content"] = link.sub(lambda _found: f"[[{renamed.title}", entry.content)
    return fields


def _link_to(title: str) -> re.Pattern[str]:
    """The start of `[[Title]]`, `[[Title|shown]]` or `[[Title#heading]]`."""
    return re.compile(rf"\[\[\s*{re.escape(title.strip())}\s*(?=\]\]|\\?\||#)", re.IGNORECASE)


def _same(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def _may_change(entry: Entry, book: Book, origin: Origin) -> bool:
    try:
        check_writable(book)
        if origin.author == "model":
            check_open_to_models(entry)
    except ForbiddenError:
        return False
    return True
