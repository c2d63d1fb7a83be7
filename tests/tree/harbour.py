"""A small book on three subjects, and ways to look at its tree."""

import json

SUBJECTS = {
    "ships": (
        "{} is a ship of the Grey Fleet. The sails and the anchor are mended in the harbour.",
        ["Petrel", "Cormorant", "Gannet", "Skua"],
    ),
    "gods": (
        "{} is a god of the High Pantheon. The priests burn the incense in the temple.",
        ["Orrun", "Velis", "Tamh", "Issa"],
    ),
    "dishes": (
        "{} is a dish of the Copper Kitchen. The cooks bake it with the butter in the oven.",
        ["Crumble", "Pasty", "Bannock", "Tart"],
    ),
}
GROUPS = {frozenset(titles) for _, titles in SUBJECTS.values()}


def write_book(path):
    rows = [(titles[turn], text) for turn in range(4) for text, titles in SUBJECTS.values()]
    entries = {
        str(uid): {"uid": uid, "comment": title, "key": [title], "content": text.format(title)}
        for uid, (title, text) in enumerate(rows)
    }
    path.write_text(json.dumps({"entries": entries}))
    return path


def walk(nodes, above=()):
    for node in nodes:
        yield (*above, node.label), node
        yield from walk(node.children, (*above, node.label))


def layout(tree):
    """The titles at each path. Unassigned is the empty path."""
    outline = tree.outline()
    held = {"/".join(path): node.entries for path, node in walk(outline.nodes)}
    held |= {"": outline.unassigned} if outline.unassigned else {}
    return {path: {entry.title for entry in entries} for path, entries in held.items()}


def groups(tree):
    return set(map(frozenset, layout(tree).values()))


def node_of(tree, title):
    return next(
        node for _, node in walk(tree.outline().nodes) if title in (entry.title for entry in node.entries)
    )
