"""Labels and summaries that have lost a source are written again, from the entries that are left."""

from collections.abc import Sequence

from lorestone.core.book import Node
from lorestone.tree import labels, metadata
from lorestone.tree.plan import Branch, Leaf, fingerprint
from lorestone.tree.shape import Shape


def has_lost_sources(shape: Shape) -> bool:
    quotable = {leaf.id for leaf in shape.leaves if leaf.quotable}
    return not all(
        quotable.issuperset(node.label_sources + node.summary_sources) for node in shape.nodes.values()
    )


def tells_a_secret(shape: Shape) -> bool:
    secret = {leaf.id for leaf in shape.leaves if not leaf.public}
    return any(
        secret.intersection(node.label_sources + node.summary_sources) for node in shape.nodes.values()
    )


def remade(shape: Shape) -> list[Node]:
    """The nodes that change. A branch that is only switched off keeps its words for when it is back."""
    quotable = {leaf.id for leaf in shape.leaves if leaf.quotable}
    secret = {leaf.id for leaf in shape.leaves if not leaf.public}
    root, branches = shape.as_plan()
    nodes, rewritten = dict(shape.nodes), set()
    for key, node in shape.nodes.items():
        branch, leaves = branches[key], shape.under(node)
        if secret.isdisjoint(node.label_sources + node.summary_sources) and quotable.isdisjoint(
            leaf.id for leaf in leaves
        ):
            continue
        if not quotable.issuperset(node.label_sources):
            # A model's label is about many entries, and outlasts one that is deleted or switched off.
            general = node.made_by == "model" and secret.isdisjoint(node.label_sources)
            left = [each for each in node.label_sources if general and each in quotable]
            witness = metadata.witness(node.label, leaves)
            branch.label_sources = [witness.id] if witness else left
            branch.label = node.label if branch.label_sources else ""
        if node.summary_by == "file":
            # Its author's words can't be made again, so they stay, hidden for as long as a secret is.
            sources = [each for each in node.summary_sources if each in quotable or each in secret]
            nodes[key] = node.model_copy(update={"summary_sources": sources})
        elif not quotable.issuperset(node.summary_sources):
            branch.summary = ""
            rewritten.add(key)
    labels.describe(root)
    for key, branch in branches.items():
        node = summarised(nodes[key], branch) if key in rewritten else nodes[key]
        nodes[key] = node.model_copy(update={"label": branch.label, "label_sources": branch.label_sources})
    return [node for key, node in nodes.items() if node != shape.nodes[key]]


def summarised(node: Node, branch: Branch) -> Node:
    return node.model_copy(
        update={
            "summary": branch.summary,
            "summary_sources": branch.summary_sources,
            "summary_by": "model" if branch.summary_by_model else "meaning",
            "covers": fingerprint(branch.all_leaves()),
        }
    )


def covering(node: Node, leaves: Sequence[Leaf]) -> Node:
    """A file's summary may tell of any entry under it."""
    sources = [leaf.id for leaf in leaves if leaf.quotable or not leaf.public]
    return node.model_copy(update={"covers": fingerprint(leaves), "summary_sources": sources})
