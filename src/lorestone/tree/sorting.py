"""A model's categories into a plan, and whether that plan is worth keeping."""

from collections.abc import Mapping, Sequence

from lorestone.index.analyser import Analyser
from lorestone.tree.plan import Branch, Leaf
from lorestone.tree.questions import Path

# A smaller book may well belong in one category.
_FEWEST_TO_SPREAD = 12


def merged_by_words(places: Mapping[str, Path]) -> dict[str, Path]:
    """`People & Places` joins `Places and people`, and `Inn` joins `Inns`. The first spelling stays."""
    analyser = Analyser("english")
    first: dict[tuple[Path, object], str] = {}

    def merged(path: Path) -> Path:
        above: Path = ()
        for label in path:
            above += (first.setdefault((above, frozenset(analyser.terms(label)) or label), label),)
        return above

    return {entry_id: merged(path) for entry_id, path in places.items()}


def joined(places: Mapping[str, Path], joins: Mapping[Path, Path]) -> dict[str, Path]:
    def moved(path: Path) -> Path:
        for depth in range(len(path), 0, -1):
            if joins.get(path[:depth], path[:depth]) != path[:depth]:
                return joins[path[:depth]] + path[depth:]
        return path

    return {entry_id: moved(path) for entry_id, path in places.items()}


def categories(places: Mapping[str, Path]) -> list[Path]:
    return sorted({path[:depth] for path in places.values() for depth in range(1, len(path) + 1)})


def plan(leaves: Sequence[Leaf], places: Mapping[str, Path]) -> Branch:
    root = Branch()
    for leaf in leaves:
        branch = root
        for label in places.get(leaf.id, ()):
            branch = branch.child(label)
            branch.label_sources.append(leaf.id)
        branch.leaves.append(leaf)
    return root


def why_poor(root: Branch) -> str | None:
    total = len(root.all_leaves())
    if len(root.leaves) > total / 2:
        return f"it left {len(root.leaves)} of {total} entries unassigned"
    sizes = [len(branch.leaves) for branch in root.descendants() if branch.leaves]
    if total >= _FEWEST_TO_SPREAD and max(sizes) > 0.8 * sum(sizes):
        return f"it put {max(sizes)} of {total} entries in one category"
    if total >= _FEWEST_TO_SPREAD and len(sizes) > 0.8 * sum(sizes):
        return f"it made {len(sizes)} categories for {sum(sizes)} entries"
    return None
