"""What of a node may be shown. A text that was made from an entry is hidden along with it."""

from collections.abc import Callable

from lorestone.core.book import Node
from lorestone.core.dating import is_dated
from lorestone.core.entry import Entry
from lorestone.core.view import is_public

NAMELESS = "Other lore"


def safe_label(node: Node, is_visible: Callable[[str], bool]) -> str:
    """`is_visible` takes an entry's id."""
    return node.label if all(map(is_visible, node.label_sources)) else NAMELESS


def safe_summary(node: Node, is_visible: Callable[[str], bool]) -> str:
    """`is_visible` takes an entry's id. Empty if a source is hidden."""
    return node.summary if all(map(is_visible, node.summary_sources)) else ""


def is_quotable(entry: Entry) -> bool:
    """Whether a label or a summary may be made from this entry."""
    return is_public(entry) and entry.enabled and not (entry.deleted or is_dated(entry))
