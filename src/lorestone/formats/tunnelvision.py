"""TunnelVision's trees, one at a time or in a backup. They point at a SillyTavern book's uids."""

from typing import Any

from lorestone.formats.document import Document, EntryReference, Folder, ImportedTree
from lorestone.formats.source import Source, as_object, members
from lorestone.formats.values import loose_words, text_or_blank


def detect(source: Source) -> bool:
    root = as_object(source.fields.get("root"))
    return "_tunnelvision_backup" in source.fields or not {"children", "entryUids"}.isdisjoint(root)


def read(source: Source) -> Document:
    fields = source.fields
    if "_tunnelvision_backup" not in fields:
        return Document(
            "tunnelvision", outlines=[_outline(text_or_blank(fields.get("lorebookName")), fields)]
        )
    trees, descriptions, permissions = (
        as_object(fields.get(name)) for name in ("trees", "bookDescriptions", "bookPermissions")
    )
    outlines = [_outline(name, as_object(trees.get(name))) for name in trees | descriptions | permissions]
    for outline in outlines:
        # `enabledLorebooks` is not read: a book that TunnelVision leaves alone still fires on its keys.
        name = outline.book_name
        outline.describe_book(description=descriptions.get(name), permission=permissions.get(name))
    return Document("tunnelvision", outlines=outlines)


def _outline(book_name: str, tree: dict[str, Any]) -> ImportedTree:
    outline = ImportedTree(book_name)

    def walk(node: dict[str, Any], folder: Folder) -> None:
        outline.mentions += [EntryReference(uid, folder) for uid in loose_words(node.get("entryUids"))]
        for child in filter(None, map(as_object, members(node.get("children")))):
            walk(child, outline.add_folder(folder, child))

    walk(as_object(tree.get("root")), ())
    return outline
