"""Trees that take no model, and putting any new tree in the place of the old."""

from collections.abc import Sequence

from lorestone.core.book import Maker, Node, TreeReport
from lorestone.core.errors import InvalidError
from lorestone.core.text import counted
from lorestone.index import embedding
from lorestone.runtime import Runtime
from lorestone.store import nodes
from lorestone.store.tables import new_id
from lorestone.store.trees import UNASSIGNED, Filing
from lorestone.tree import journal, labels, loader, meaning, metadata
from lorestone.tree.journal import TreeEdit
from lorestone.tree.plan import Branch, Leaf, category_size
from lorestone.tree.stale_labels import covering, summarised

# A category of the author's is divided by meaning once it is this many times the usual size.
_OVERSIZED = 3


def build(runtime: Runtime, campaign_id: str, book_id: str, method: Maker) -> TreeReport:
    with runtime.database.read() as connection:
        shape = loader.shape_of(connection, campaign_id, book_id)
        folders = {node.id: node for node in nodes.with_retired(connection, book_id) if node.folder}
    loader.check_buildable(shape)
    warnings, how = [], f"from {method}"
    if method == "metadata":
        root = metadata.plan(shape.leaves, folders)
        if not root.children:
            raise InvalidError(
                f"The entries of {shape.book.name} share no folders, dividers, kinds, title prefixes, tags "
                "or groups. Build its tree from meaning."
            )
    else:
        root = Branch(leaves=shape.leaves)
        # Just after an import they are still being made.
        if loader.stored_vectors(runtime, loader.embedder_name(runtime, campaign_id), shape.leaves) is None:
            embedding.make_vectors(runtime, campaign_id)
        if not _divide(runtime, campaign_id, [root]):
            how = "from words"
            warnings.append("It goes by words alone, since the entries have no vectors.")
    labels.describe(root)
    with journal.editing(runtime, campaign_id, book_id) as edit:
        replace(edit, root, method)
        return edit.finish(built(shape.book.name, how, root), warnings=warnings)


def default_plan(runtime: Runtime, campaign_id: str, leaves: Sequence[Leaf]) -> Branch:
    """Metadata where there is enough of it, and meaning for the rest."""
    root = metadata.plan(leaves, {})
    if not metadata.is_rich(root):
        root = Branch(leaves=list(leaves))
    most = _OVERSIZED * category_size(runtime.settings(campaign_id).tree.granularity, len(leaves))
    large = [child for child in root.children if len(child.leaves) > most]
    if root.children and root.leaves:
        root.children.append(Branch("Miscellany", root.leaves))
        root.leaves = []
        large += [child for child in root.children[-1:] if len(child.leaves) > most]
    _divide(runtime, campaign_id, large if root.children else [root], len(leaves))
    labels.describe(root)
    return root


def replace(edit: TreeEdit, root: Branch, maker: Maker) -> None:
    """Entries that came while it was being built are left for `upkeep` to file."""
    made: list[Node] = []
    places = dict.fromkeys((leaf.id for leaf in root.leaves), Filing(UNASSIGNED))
    folders = edit.folders

    def plant(branch: Branch, parent_id: str | None) -> None:
        folder = folders.get(branch.folder_id or "")
        node = Node(
            id=folder.id if folder else new_id(),
            book_id=edit.book.id,
            parent_id=parent_id,
            label=branch.label,
            position=len(made),
            folder=folder.folder if folder else (),
            made_by="file" if folder else maker,
            label_sources=branch.label_sources,
            on_demand=bool(folder and folder.on_demand),
        )
        if folder and folder.summary and folder.summary_by == "file":
            made.append(covering(node.model_copy(update={"summary": folder.summary}), branch.all_leaves()))
        else:
            made.append(summarised(node, branch))
        for leaf in branch.leaves:
            places[leaf.id] = Filing(None if leaf.folder_id == node.id else node.id)
        for child in branch.children:
            plant(child, node.id)

    for child in root.children:
        plant(child, None)
    edit.remove(edit.nodes.values())
    edit.save(*made)
    edit.file(places)


def built(book: str, how: str, root: Branch) -> str:
    count, total = sum(1 for _ in root.descendants()), len(root.all_leaves())
    return (
        f"Built the tree of {book} {how}: {counted(count, 'node')}, "
        f"with {total - len(root.leaves)} of {total} entries filed."
    )


def _divide(runtime: Runtime, campaign_id: str, branches: Sequence[Branch], total: int = 0) -> bool:
    """False if it had to go by words."""
    leaves = [leaf for branch in branches for leaf in branch.leaves]
    size = category_size(runtime.settings(campaign_id).tree.granularity, total or len(leaves))
    stored = loader.stored_vectors(runtime, loader.embedder_name(runtime, campaign_id), leaves)
    vectors = meaning.WordSpace(leaves).vectors(leaves) if stored is None else stored
    meaning.divide(branches, leaves, vectors, size)
    return stored is not None
