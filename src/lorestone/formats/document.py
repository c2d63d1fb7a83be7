"""What a format reads from a file, and what it is given to write."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lorestone.core.book import Book, Permission
from lorestone.core.chat import Message
from lorestone.core.entry import Entry, Lore, label_of
from lorestone.core.errors import FormatError
from lorestone.core.portable import PortableCampaign
from lorestone.core.reports import Skipped
from lorestone.formats import decorators, limits
from lorestone.formats.field_map import OWN, FieldMap
from lorestone.formats.source import Source, as_object
from lorestone.formats.values import is_on, text_or_blank
from lorestone.formats.vocabulary import Values, values_of

Folder = tuple[str, ...]
# An exported entry that its id alone would not lead back to says which it was: `<id>@<version>`.
STAMP = (*OWN, "entry")
# A secret, guide or draft is exported as disabled, since other programs would send it. This says so.
SHIELDED = (*OWN, "shielded")
_PERMISSIONS: dict[str, Permission] = {
    "read_write": "read-write",
    "read_only": "read-only",
    "write_only": "write-only",
}


class Choices(NamedTuple):
    """What a file can't say of how it is to be read."""

    # Of a wiki. None is all of it.
    categories: Sequence[str] = ()
    # Whether a document is a story in chapters. `None` goes by its text.
    story: bool | None = None
    # Of a card: whether the book in it is wanted, or only its character.
    card_book: bool = True


NO_CHOICES = Choices()


class Item(NamedTuple):
    """An entry of a file."""

    lore: Lore
    folder: Folder = ()
    stamp: str = ""


@dataclass(slots=True)
class FileBook:
    """A book as a file has it."""

    field_map: FieldMap
    name: str = ""
    description: str = ""
    items: list[Item] = field(default_factory=list)
    # Those that hold no entry too.
    folders: list[Folder] = field(default_factory=list)
    # What the file holds beside its entries, where a lorebook or a character book could hold it too.
    top: dict[str, Any] = field(default_factory=dict)
    # A manuscript's, in order.
    chapters: list[str] = field(default_factory=list)
    # What every copy of this book says of itself, as a wiki's do.
    identity: str = ""
    # The source ids of the entries that it has, and that weren't asked for.
    passed_over: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def read_entries(
        self, file_name: str, entries: Any, given: Callable[[Mapping[str, Any]], Values] | None = None
    ) -> None:
        """Take a list or a map of entries. A bad one is reported, and the rest load."""
        if not isinstance(entries, dict | list | None):
            raise FormatError(
                f"{file_name}: its entries are {_shown(entries)}, and not a list. Export the book again."
            )
        limits.check_count(file_name, len(entries or ()))
        slots = entries if isinstance(entries, dict) else dict(enumerate(entries or ()))
        for place, (slot, raw) in enumerate(slots.items(), 1):
            if not isinstance(raw, dict) or not raw:
                reason = f"it is {_shown(raw)}, and not an entry" if raw else "it is empty"
                self.skipped.append(Skipped(f"entry {place}", reason))
            else:
                self.read_entry(raw, given(raw) if given else None, slot if isinstance(slot, str) else None)

    def read_entry(
        self, raw: Mapping[str, Any], given: Values | None = None, slot: str | None = None
    ) -> None:
        own = as_object(as_object(raw.get(OWN[0])).get(OWN[1]))
        if own.get(SHIELDED[2]) is True:
            given = (given or {}) | {"enabled": True}
            raw = {**raw, OWN[0]: raw[OWN[0]] | {OWN[1]: without(own, SHIELDED[2])}}
        lore, folder, faults = self.field_map.read(raw, given)
        if slot is not None and slot != lore.source_id:
            lore.extras[self.field_map.name]["slot"] = slot
        for fault in faults:
            problem = f"its {fault.spelling} is {_shown(fault.value)}, and should be {fault.expected}"
            if fault.name == "content":
                self.skipped.append(Skipped(label_of(lore), f"{problem}. Correct it and import again"))
                return
            self.warnings.append(f"{label_of(lore)}: {problem}. The default is used until you correct it.")
        if self.field_map.decorated and lore.content.startswith("@@"):
            unread = decorators.read(values_of(lore))[1]
            self.warnings += [
                f"{label_of(lore)}: its decorator {each[:60]} has no effect here." for each in unread
            ]
        stamp = own.get(STAMP[2])
        self.items.append(Item(lore, folder, stamp if isinstance(stamp, str) else ""))


class Character(NamedTuple):
    name: str
    # The card's fields as V2 and V3 name them, less its book.
    card: dict[str, Any]


class LoggedTurn(NamedTuple):
    message: Message
    # The versions of it that were swiped away.
    swipes: list[str]


class ChatLog(NamedTuple):
    title: str
    turns: list[LoggedTurn]


class EntryReference(NamedTuple):
    """An entry, to be found by its source id or else by its title."""

    source_id: str
    folder: tuple[str, ...]
    title: str = ""
    summary: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


@dataclass(slots=True)
class ImportedTree:
    """What another tool knew about a book, without its text. An import joins it to a book already there."""

    # Empty where the file names no books.
    book_name: str = ""
    # Each with its summary.
    folders: dict[tuple[str, ...], str] = field(default_factory=dict)
    mentions: list[EntryReference] = field(default_factory=list)
    # Fields of `Book`.
    book_fields: dict[str, Any] = field(default_factory=dict)

    def describe_book(self, *, description: Any, permission: Any, enabled: Any = None) -> None:
        given = {
            "description": text_or_blank(description) or None,
            "permission": _PERMISSIONS.get(text_or_blank(permission).replace("-", "_")),
            "enabled": None if enabled is None else is_on(enabled),
        }
        self.book_fields = {name: value for name, value in given.items() if value is not None}

    def add_folder(self, parent: tuple[str, ...], node: dict[str, Any]) -> tuple[str, ...]:
        folder = (*parent, text_or_blank(node.get("label")) or "Unnamed")
        self.folders[folder] = text_or_blank(node.get("summary"))
        return folder


@dataclass(slots=True)
class Document:
    """All that one file holds."""

    format: str
    book: FileBook | None = None
    character: Character | None = None
    chat: ChatLog | None = None
    outlines: list[ImportedTree] = field(default_factory=list)
    campaign: PortableCampaign | None = None
    # Settings that its entries rely on, each a map to lay over the campaign's own.
    gating: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Bundle:
    """The entries to export."""

    name: str
    # Those that have entries.
    books: list[Book]
    entries: list[Entry]
    # By node id.
    folders: Mapping[str, Folder]
    # For a format that is written into a file that exists.
    into: Source | None = None
    # What the first imported book's file held beside its entries, in a character book's terms.
    top: Mapping[str, Any] = field(default_factory=dict)
    campaign: str = ""

    def folder_of(self, entry: Entry) -> Folder:
        return self.folders.get(entry.node_id or "", ())


class WrittenFile(NamedTuple):
    data: bytes
    warnings: list[str]


def without(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


def _shown(value: Any) -> str:
    spelt = json.dumps(value, ensure_ascii=False)
    return spelt if len(spelt) <= 40 else spelt[:39] + "…"
