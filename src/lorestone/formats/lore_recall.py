"""Lore Recall's snapshots. They name no book, and their ids are ones that Lumiverse's export leaves out."""

from typing import Any

from lorestone.formats import limits
from lorestone.formats.document import Document, EntryReference, Folder, ImportedTree
from lorestone.formats.source import Source, as_object
from lorestone.formats.values import loose_words, text_or_blank


def detect(source: Source) -> bool:
    return not {"treeIndexes", "entryMeta"}.isdisjoint(source.fields)


def read(source: Source) -> Document:
    trees, metas, configs = (
        as_object(source.fields.get(name)) for name in ("treeIndexes", "entryMeta", "bookConfigs")
    )
    document = Document("lore-recall")
    for book_id in trees | metas:
        outline = ImportedTree()
        config, meta = as_object(configs.get(book_id)), as_object(metas.get(book_id))
        outline.describe_book(
            description=config.get("description"),
            permission=config.get("permission"),
            enabled=config.get("enabled"),
        )
        filed = _walk(source.name, as_object(trees.get(book_id)), outline)
        outline.mentions = [
            _mention(each, filed.get(each, ()), as_object(meta.get(each))) for each in filed | meta
        ]
        document.outlines.append(outline)
    if source.fields.get("characterConfigs") or source.fields.get("globalSettings"):
        document.warnings.append("its settings were not imported. `lorestone config` lists Lorestone's own.")
    return document


def _walk(file_name: str, tree: dict[str, Any], outline: ImportedTree) -> dict[str, Folder]:
    """By entry id, its folder."""
    unvisited = dict(as_object(tree.get("nodes")))
    filed: dict[str, Folder] = {}

    def visit(node: dict[str, Any], folder: Folder) -> None:
        if len(folder) > limits.MAX_NESTING:
            raise limits.too_deep(file_name)
        filed.update(dict.fromkeys(loose_words(node.get("entryIds")), folder))
        for child_id in loose_words(node.get("childIds")):
            if child := as_object(unvisited.pop(child_id, None)):
                visit(child, outline.add_folder(folder, child))

    visit(as_object(unvisited.pop(str(tree.get("rootId")), None)), ())
    return filed


def _mention(entry_id: str, folder: Folder, meta: dict[str, Any]) -> EntryReference:
    return EntryReference(
        entry_id,
        folder,
        title=text_or_blank(meta.get("label")),
        summary=text_or_blank(meta.get("summary")) or text_or_blank(meta.get("collapsedText")),
        aliases=tuple(loose_words(meta.get("aliases"))),
        tags=tuple(loose_words(meta.get("tags"))),
    )
