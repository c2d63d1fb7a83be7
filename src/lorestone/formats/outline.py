"""What another tool knew about a book, without its text. An import joins it to a book already there."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lorestone.core.book import Permission
from lorestone.formats.values import is_on, text_or_blank

_PERMISSIONS: dict[str, Permission] = {
    "read_write": "read-write",
    "read_only": "read-only",
    "write_only": "write-only",
}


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
