"""A person's edits of a tree. A node is named as `Shape.find` takes it, and `None` is the top."""

from collections.abc import Mapping, Sequence
from typing import Any

from lorestone.core.book import Node, TreeReport
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError
from lorestone.core.merging import merged_fields
from lorestone.core.text import counted
from lorestone.store.tables import new_id
from lorestone.store.trees import UNASSIGNED, Filing
from lorestone.tree import stale_labels
from lorestone.tree.journal import TreeEdit
from lorestone.tree.plan import fingerprint
from lorestone.tree.shape import Shape

_DEEPEST = 32
_LONGEST_LABEL = 200
# A node that a person has named or placed stays, with or without entries.
_ADOPTED = {"made_by": "person", "on_demand": False}


def create(edit: TreeEdit, label: str, parent: str | None, summary: str) -> TreeReport:
    shape, above = edit.shape, _node(edit, parent)
    node = Node(
        id=new_id(),
        book_id=edit.book.id,
        parent_id=above.id if above else None,
        label=_checked_label(label),
        summary=summary.strip(),
        position=1 + max((each.position for each in shape.nodes.values()), default=0),
        made_by="person",
        summary_by="person",
    )
    _check_place(shape, node)
    edit.save(node)
    return edit.finish(f"Created {node.label}.", node.id)


def change(
    edit: TreeEdit, name: str, label: str | None, summary: str | None, base: Mapping[str, Any]
) -> TreeReport:
    """A person's words have no sources: they are shown whatever is hidden."""
    shape = edit.shape
    node = before = shape.find(name)
    wanted = merged_fields(node.label, base, _given({"label": label, "summary": summary}), dict(node))
    label, summary = wanted.get("label"), wanted.get("summary")
    if label is not None and (label := _checked_label(label)) != node.label:
        node = node.model_copy(update={"label": label, "label_sources": [], **_ADOPTED})
        _check_place(shape, node)
    if summary is not None:
        node = node.model_copy(update={"covers": fingerprint(shape.under(node))})
        if summary.strip() != node.summary:
            own = {"summary": summary.strip(), "summary_sources": [], "summary_by": "person"}
            node = node.model_copy(update=own)
    edit.save(node)
    done = (
        f"Changed {node.label}." if node.label == before.label else f"Renamed {before.label} to {node.label}."
    )
    return edit.finish(done, node.id)


def move(edit: TreeEdit, name: str, parent: str | None, position: int | None) -> TreeReport:
    shape = edit.shape
    node, above = shape.find(name), _node(edit, parent)
    _check_outside(shape, node, above)
    moved = node.model_copy(update={"parent_id": above.id if above else None, **_ADOPTED})
    _check_place(shape, moved)
    row = [each for each in shape.children[moved.parent_id] if each.id != node.id]
    row.insert(len(row) if position is None else max(position, 0), moved)
    edit.save(*(each.model_copy(update={"position": place}) for place, each in enumerate(row)))
    return edit.finish(f"Moved {node.label} to {above.label if above else 'the top'}.", node.id)


def delete(edit: TreeEdit, name: str, into: str | None) -> TreeReport:
    shape = edit.shape
    node = shape.find(name)
    heir = shape.nodes.get(node.parent_id or "") if into is None else shape.find(into)
    _check_outside(shape, node, heir)
    heir_id = heir.id if heir else None
    orphans = [each.model_copy(update={"parent_id": heir_id}) for each in shape.children[node.id]]
    for orphan in orphans:
        _check_place(shape, orphan, leaving=node.id)
    edit.remove([node])
    edit.save(*orphans)
    edit.file({leaf.id: Filing(heir_id or UNASSIGNED, pinned=True) for leaf in shape.held[node.id]})
    where = f" Its entries are {f'in {heir.label}' if heir else 'unassigned'}." * bool(shape.held[node.id])
    return edit.finish(f"Deleted {node.label}.{where}")


def file(edit: TreeEdit, some: Sequence[Entry], name: str | None) -> TreeReport:
    node = _node(edit, name)
    edit.file({entry.id: Filing(node.id if node else UNASSIGNED, pinned=True) for entry in some})
    what = some[0].label if len(some) == 1 else counted(len(some), "entry")
    return edit.finish(f"Moved {what} to {node.label if node else 'Unassigned'}.", node.id if node else None)


def flag(edit: TreeEdit, name: str, flags: Mapping[str, bool | None]) -> TreeReport:
    node = edit.shape.find(name)
    if not (fields := _given(flags)):
        raise InvalidError("No flag was given. Set or clear constant, enabled or selective.")
    for leaf in edit.shape.under(node):
        edit.revise(edit.entry(leaf.id), fields)
    if stale_labels.has_lost_sources(after := edit.reread()):
        edit.save(*stale_labels.remade(after))
    return edit.finish(f"Changed {counted(len(edit.revised), 'entry')} under {node.label}.", node.id)


def describe(edit: TreeEdit, entry_id: str, fields: Mapping[str, Any]) -> TreeReport:
    entry = edit.entry(entry_id)
    if not _given(fields):
        raise InvalidError(f"Nothing was given for {entry.label}. Give a summary, aliases or tags.")
    edit.revise(entry, _given(fields))
    return edit.finish(f"Changed {entry.label}.")


def binned(edit: TreeEdit, entry: Entry) -> TreeReport:
    edit.note_binning(entry)
    return edit.finish(f"Put {entry.label} in the bin.")


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _node(edit: TreeEdit, name: str | None) -> Node | None:
    return None if name is None else edit.shape.find(name)


def _checked_label(label: str) -> str:
    label = " ".join(label.split())
    if not 0 < len(label) <= _LONGEST_LABEL:
        raise InvalidError(f"A node needs a label of 1 to {_LONGEST_LABEL} characters.")
    return label


def _check_outside(shape: Shape, node: Node, target: Node | None) -> None:
    if target and any(each.id == target.id for each in shape.branch(node)):
        raise InvalidError(f"{target.label} is within {node.label}. Choose a node outside that branch.")


def _check_place(shape: Shape, node: Node, leaving: str = "") -> None:
    parent = shape.nodes.get(node.parent_id or "")
    for sibling in shape.children[parent.id if parent else None]:
        if sibling.id not in (node.id, leaving) and sibling.label.casefold() == node.label.casefold():
            where = parent.label if parent else "The top of the tree"
            raise InvalidError(f"{where} has a node {sibling.label} already. Rename one of the two.")

    def height(top: Node) -> int:
        return 1 + max(map(height, shape.children[top.id]), default=0)

    if (len(shape.path(parent)) if parent else 0) + height(node) > _DEEPEST:
        raise InvalidError(f"{node.label} would make the tree over {_DEEPEST} levels deep. Put it higher.")
