"""A tree from what a book's author has already said of each entry."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from lorestone.core.book import Node
from lorestone.index.passages import is_date_or_number
from lorestone.tree.plan import Branch, Leaf, capitalised

_RULE = r"[-=_*#~+<>|/\\—–·•\u2500-\u27bf]"
_DIVIDER = re.compile(
    rf"(?:{_RULE}\s*){{2,}}(.*?\w.*?)(?:\s*{_RULE})*|[\u2500-\u27bf]\s*(.*?\w.*?)\s*{_RULE}+"
)
_PREFIX = re.compile(
    r"[\[(【]([^\])】]{2,30})[\])】]\s*\S|([^:：|/\[(]{2,30}?)\s*(?:[:：|/]|\s[-–—•]\s)\s*\S"
)
_DIVIDER_TEXT = 40


def plan(leaves: Sequence[Leaf], folders: Mapping[str, Node]) -> Branch:
    """Each entry goes by the first that it has of: folder, divider, kind, title prefix, tag, group."""
    root = Branch()
    left: list[Leaf] = []
    by_path = {node.folder: node for node in folders.values()}
    for leaf in leaves:
        folder = folders.get(leaf.folder_id or "")
        branch, path = root, folder.folder if folder else ()
        for depth, label in enumerate(path, 1):
            branch = branch.child(label)
            branch.folder_id = by_path[path[:depth]].id if path[:depth] in by_path else None
        (branch.leaves if path else left).append(leaf)
    left = _by_dividers(root, left)
    for facet in (_kinds, _prefixes, _tags, _groups):
        left = _by_facet(root, left, facet, len(leaves))
    root.leaves = left
    return root


def is_rich(root: Branch) -> bool:
    """Whether it sorts most of the book, into categories that are worth having."""
    total, sizes = len(root.all_leaves()), [len(child.all_leaves()) for child in root.children]
    return 2 <= len(sizes) <= max(4, min(40, total / 3)) and sum(sizes) >= 0.6 * total


def witness(label: str, leaves: Sequence[Leaf]) -> Leaf | None:
    """A quotable entry whose own metadata says this label."""
    for leaf in leaves:
        said = (*_kinds(leaf), *_prefixes(leaf), *leaf.tags, *leaf.groups)
        if leaf.quotable and label.casefold() in map(str.casefold, said):
            return leaf
    return None


def _by_dividers(root: Branch, leaves: Sequence[Leaf]) -> list[Leaf]:
    """An empty entry titled like `=== Places ===` heads those that follow it."""
    left: list[Leaf] = []
    section = left
    for leaf in leaves:
        heading = _DIVIDER.fullmatch(leaf.title[:120])
        if heading and leaf.public and (len(leaf.text) <= _DIVIDER_TEXT or not leaf.keys):
            branch = root.child((heading[1] or heading[2]).strip())
            # Dividers are mostly switched off, which is no reason to hide a label.
            branch.label_sources = [leaf.id] if leaf.quotable else []
            section = branch.leaves
        section.append(leaf)
    return left


def _by_facet(
    root: Branch, leaves: Sequence[Leaf], facet: Callable[[Leaf], Sequence[str]], total: int
) -> list[Leaf]:
    values = [[" ".join(value.split()) for value in facet(leaf) if value.strip()] for leaf in leaves]
    counts = Counter(
        value.casefold() for leaf, own in zip(leaves, values, strict=True) if leaf.quotable for value in own
    )
    # A value that one entry has, or nearly all, divides nothing.
    useful = {value for value, count in counts.items() if 1 < count <= 0.9 * total}
    having = sum(leaf.quotable and bool(own) for leaf, own in zip(leaves, values, strict=True))
    members: dict[str, list[tuple[Leaf, str]]] = {}
    left = []
    for leaf, own in zip(leaves, values, strict=True):
        if candidates := [value for value in own if value.casefold() in useful]:
            # Its commonest value, but one that all have only as a last resort.
            value = max(
                candidates, key=lambda value: counts[value.casefold()] * (counts[value.casefold()] < having)
            )
            members.setdefault(value.casefold(), []).append((leaf, value))
        else:
            left.append(leaf)
    labelled = {child.label.casefold(): child for child in root.children}
    for key, group in sorted(members.items()):
        source = next((each for each in group if each[0].quotable), None)
        if key not in labelled and source:
            labelled[key] = Branch(capitalised(source[1]), label_sources=[source[0].id])
            root.children.append(labelled[key])
        (labelled[key].leaves if key in labelled else left).extend(leaf for leaf, _ in group)
    return left


def _kinds(leaf: Leaf) -> Sequence[str]:
    return [leaf.kind]


def _prefixes(leaf: Leaf) -> Sequence[str]:
    found = _PREFIX.match(leaf.title)
    return [found[1] or found[2]] if found and not is_date_or_number(found[0]) else []


def prefix_of(leaf: Leaf) -> str:
    """Folded, or empty."""
    return "".join(_prefixes(leaf)).casefold()


def without_prefix(title: str, labels: Collection[str] | None = None) -> str:
    """Under `NPC`, `NPC: Marrow` is only `Marrow`. With no labels, any prefix goes."""
    found = _PREFIX.match(title)
    if found and (labels is None or (found[1] or found[2]).casefold() in labels):
        return title[found.end() - 1 :]
    return title


def _tags(leaf: Leaf) -> Sequence[str]:
    return leaf.tags


def _groups(leaf: Leaf) -> Sequence[str]:
    return leaf.groups
