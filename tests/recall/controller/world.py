"""Books with trees, and scripted controllers that know what they want."""

import re

from lorestone.store import nodes

SCENE = [{"role": "user", "content": "We ask Marrow for the way."}]
MODES = ("two-stage", "ai-only", "collapsed", "traversal")


def plant(campaign, shelves, book=None):
    """By path of labels, the entries' contents by title."""
    book_id = next(each.id for each in campaign.books() if book in (None, each.name))
    with campaign._runtime.database.write() as connection:
        made = nodes.ensure_paths(connection, book_id, shelves)
    for path, entries in shelves.items():
        for title, content in entries.items():
            campaign.record(title, content, book=book, keys=[title], node_id=made[path].id if path else None)
    return made


def change_node(campaign, label, **fields):
    with campaign._runtime.database.write() as connection:
        every = (node for book in campaign.books() for node in nodes.of_book(connection, book.id))
        node = next(node for node in every if node.label == label)
        nodes.save(connection, node.model_copy(update=fields))


def id_of(name, asked):
    found = re.search(rf"^ *([ec]\d+) {re.escape(name)}\b", asked.text, re.MULTILINE)
    return found and found[1]


def wanting(title, category):
    """Picks the entry where it is listed, and else goes for its category."""

    def respond(asked):
        if entry := id_of(title, asked):
            pick = [{"id": entry, "confidence": "high", "reason": "needed"}]
            return {"finish" if '"finish"' in asked.system else "entries": pick}
        return {"retrieve" if '"retrieve"' in asked.system else "categories": [id_of(category, asked)]}

    return respond


def titles(result):
    return [hit.entry.title for hit in result.hits]


def told(result, kind):
    return [event.text for event in result.trace.events if event.kind == kind]
