"""A stored tree with its entries."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from lorestone.core.book import Book, Node, Outline, OutlineEntry, OutlineNode
from lorestone.core.errors import InvalidError, NotFoundError, did_you_mean
from lorestone.tree.plan import Branch, Leaf, fingerprint
from lorestone.tree.visibility import safe_label, safe_summary


class Shape:
    def __init__(self, book: Book, nodes: Iterable[Node], leaves: Iterable[Leaf]) -> None:
        self.book = book
        self.nodes = {node.id: node for node in nodes}
        self.leaves = list(leaves)
        # Under `None` are the top nodes, and the unassigned entries.
        self.children: dict[str | None, list[Node]] = defaultdict(list)
        self.held: dict[str | None, list[Leaf]] = defaultdict(list)
        for node in self.nodes.values():
            self.children[node.parent_id if node.parent_id in self.nodes else None].append(node)
        for leaf in self.leaves:
            self.held[leaf.node_id if leaf.node_id in self.nodes else None].append(leaf)

    def branch(self, node: Node) -> Iterator[Node]:
        """A node, and all that are under it."""
        yield node
        for child in self.children[node.id]:
            yield from self.branch(child)

    def under(self, node: Node) -> list[Leaf]:
        return [leaf for each in self.branch(node) for leaf in self.held[each.id]]

    def path(self, node: Node) -> list[str]:
        parent = self.nodes.get(node.parent_id or "")
        return [*(self.path(parent) if parent else ()), node.label]

    def find(self, name: str) -> Node:
        """By id, by path (`Places/Inns`), or by a label that no other node has."""
        if name in self.nodes:
            return self.nodes[name]
        wanted = _plain(name)
        found = [node for node in self.nodes.values() if _plain("/".join(self.path(node))) == wanted] or [
            node for node in self.nodes.values() if _plain(node.label) == wanted
        ]
        if len(found) > 1:
            ways = ", ".join(f"{'/'.join(self.path(node))} ({node.id})" for node in found[:5])
            raise InvalidError(f"{len(found)} nodes are labelled {name}. Give a path or an id: {ways}.")
        if not found:
            labels = (node.label for node in self.nodes.values())
            cure = did_you_mean(name, labels, "`lorestone tree` shows them.")
            raise NotFoundError(f"The book {self.book.name} has no node {name}. {cure}")
        return found[0]

    def of_only(self, entry_ids: Container[str]) -> "Shape":
        """Without the nodes that hold none of these entries, and the words that were made from others."""
        is_seen = entry_ids.__contains__
        nodes = (
            node.model_copy(
                update={"label": safe_label(node, is_seen), "summary": safe_summary(node, is_seen)}
            )
            for node in self.nodes.values()
            if any(is_seen(leaf.id) for leaf in self.under(node))
        )
        return Shape(self.book, nodes, (leaf for leaf in self.leaves if is_seen(leaf.id)))

    def as_plan(self) -> tuple[Branch, dict[str, Branch]]:
        """The root, and each node's branch."""
        root = Branch(leaves=self.held[None])
        branches = {
            key: Branch(node.label, self.held[key], summary=node.summary, label_sources=node.label_sources)
            for key, node in self.nodes.items()
        }
        for parent_id, children in self.children.items():
            (branches[parent_id] if parent_id else root).children = [branches[each.id] for each in children]
        return root, branches

    def is_stale(self, node: Node) -> bool:
        return bool(node.summary and node.covers) and node.covers != fingerprint(self.under(node))

    def outline(self) -> Outline:
        return Outline(
            book=self.book.name,
            book_id=self.book.id,
            nodes=[self._outlined(node) for node in self.children[None]],
            unassigned=self._titles(None),
        )

    def _outlined(self, node: Node) -> OutlineNode:
        return OutlineNode(
            id=node.id,
            label=node.label,
            summary=node.summary,
            made_by=node.made_by,
            stale=self.is_stale(node),
            size=len(self.under(node)),
            entries=self._titles(node.id),
            children=[self._outlined(child) for child in self.children[node.id]],
        )

    def _titles(self, node_id: str | None) -> list[OutlineEntry]:
        return [OutlineEntry(id=leaf.id, title=leaf.title) for leaf in self.held[node_id]]


def _plain(path: str) -> list[str]:
    return [" ".join(part.split()).casefold() for part in path.split("/")]
