"""Notes to build vaults from."""

import time

MARROW = """\
---
# Ask the table about him.
status: 'alive'
Keys:
  - Marrow   # what the party calls him
  - ferryman
tags: [lorebook, npc]
summary: Rule: never lie
---

# Old Marrow

He keeps the ferry at [[Places/Gull Quay|the quay]]. %%He is the king.%%

```dataview
LIST FROM #npc
```

He fears the [[Tide]].
"""
TIDE = "---\ntags: lorebook\nkeys: tide, flood\n---\nIt comes in twice a day, and takes what it can.\n"


def put(root, notes):
    for path, text in notes.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def contents(campaign):
    return {entry.title: entry.content for entry in campaign.entries()}


def edit(campaign, which, **fields):
    entry = campaign.entry(which)
    return campaign.revise(entry.id, version=entry.version, **fields)


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "It never came to hold."
        time.sleep(0.05)
