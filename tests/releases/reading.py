"""All that a codex or a campaign shows of itself through the public surface, as plain data."""

from pydantic_core import to_jsonable_python

from tests.support.server import serving

# A swiped reply wrote the first, and the one that stands wrote the second.
SWIPED, STANDING = "He drowned at the weir.", "He swam ashore."


def of_campaign(campaign):
    """What a portable file carries."""
    stay_behind = {"version", "book_id"}
    entries = campaign.entries()
    titles = {entry.id: entry.title for entry in entries}

    def branch(node):
        return [node.label, sorted(titles[each.id] for each in node.entries), *map(branch, node.children)]

    return to_jsonable_python(
        {
            "entries": {entry.title: entry.model_dump(exclude=stay_behind) for entry in entries},
            "tree": [branch(node) for node in campaign.tree("Harbour").outline().nodes],
            "scan depth": campaign.settings()["keywords.scan_depth"],
        }
    )


def of_codex(codex):
    campaign, api = codex.campaign("ashvale"), "/api/campaigns/ashvale"
    with serving(codex.location) as server:
        chats = [server.get(f"{api}/chats/{each['id']}").json() for each in server.get(f"{api}/chats").json()]
        traces = server.get(f"{api}/traces").json()
        memories = [
            server.get(f"{api}/chats/{each['id']}/memory").json()
            for each in server.get(f"{api}/chats").json()
        ]
    binned = campaign.entries(deleted=True)
    return to_jsonable_python(
        {
            "campaign": of_campaign(campaign),
            "books": codex.books(),
            "bin": binned,
            "histories": [campaign.history(entry.id) for entry in (*campaign.entries(), *binned)],
            "tracker": campaign.memory.tracker_history("Ren"),
            "inbox": campaign.inbox.items(),
            "chats": chats,
            "memories": memories,
            "traces": traces,
            "tokens": codex.tokens(),
            "connections": codex.connections(),
        }
    )
