"""Keep a codex and a campaign export of this release in tests/releases, for every later one to open.

Run it once for each release: `.venv/bin/python -m scripts.keep_release`. The story's writer is scripted.
"""

import gzip
import json
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import lorestone
from tests.releases import reading
from tests.support.noting import NotingProvider, notes
from tests.support.playing import Chat, call, calling, settled
from tests.support.server import serving

HARBOUR = [
    {
        "comment": "Old Marrow",
        "key": ["Marrow", "/ferry(man)?/i"],
        "content": "Keeps the ferry.",
        "sticky": 2,
    },
    {"comment": "The Salt Inn", "key": ["inn", "塩の宿"], "content": "Serves eel. Ünd nothing else. 🐟"},
    {"comment": "The law", "key": [], "content": "No iron on the water.", "constant": True, "mood": "stern"},
    {"comment": "The old pier", "key": ["pier"], "content": "Burnt in the spring."},
]


def furnish(codex, folder):
    campaign = codex.campaign("ashvale", create=True)
    entries = {uid: {"uid": uid} | entry for uid, entry in enumerate(HARBOUR)}
    (book := folder / "Harbour.json").write_text(json.dumps({"entries": entries}))
    campaign.import_file(book)
    (story := folder / "The flood.md").write_text(
        "# Chapter 1\n\nThe river rose.\n\n# Chapter 2\n\nIt fell again."
    )
    campaign.import_file(story, story=True)
    tree = campaign.tree("Harbour")
    tree.create("Places")
    tree.create("Inns", parent="Places")
    tree.create("People")
    tree.file("The Salt Inn", "Inns")
    tree.file("Old Marrow", "People")
    campaign.revise(campaign.entry("The Salt Inn").id, version=1, summary="The only inn.")
    campaign.delete(campaign.entry("The old pier").id)
    campaign.record("The pact", "Odile serves the drowned king.", visibility="secret")
    health = {"name": "health", "type": "number", "minimum": 0, "maximum": 10, "value": 10}
    campaign.memory.add_tracker("Ren", [health])
    campaign.configure({"tools.enabled": True, "keywords.scan_depth": 4})
    codex.add_token("A player", campaigns=["ashvale"])
    return campaign


def play(codex):
    with NotingProvider() as provider, serving(codex.location, provider.url) as server:
        chat = Chat(server, provider, chat="The crossing")
        chat.say(
            "A wave!", calling(call("revise_lore", entry="Old Marrow", content=reading.SWIPED)), "He sinks."
        )
        chat.swipe(calling(call("revise_lore", entry="Old Marrow", content=reading.STANDING)), "He swims.")
        calls = (
            call("track_lore", tracker="Ren", field="health", value=7),
            call("record_lore", title="The weir", content="It lies below the mill."),
            call("notebook", title="Plan", content="Let the ferry sink again."),
            call("flag_lore", title="The Salt Guild", reason="Nothing says who leads it."),
        )
        chat.say("Ren dives in after Marrow.", calling(*calls), "The water is cold.")
        chat.say("We dry off at the inn.", "There is eel.")
        settled(chat)
        Chat(server, provider, chat="Another evening").say("Who keeps the ferry?", "Marrow does.")
        codex.campaign("ashvale").configure({"memory.enabled": True, "memory.every": 2})
        owed = "Ren owes Marrow twelve crowns."
        provider.notes.append(notes(owed, ("Marrow", owed, owed), scene={"place": "the inn"}))
        chat.say(owed, "So he does.")
        settled(chat)


def main():
    kept = Path(__file__).parents[1] / "tests" / "releases" / version("lorestone")
    if kept.exists():
        sys.exit(f"{kept} is there already, and what a release has kept must never change.")
    with tempfile.TemporaryDirectory() as name:
        os.environ["LORESTONE_HOME"], folder = name, Path(name)
        # So that the import names its file by no path of this machine.
        os.chdir(folder)
        with lorestone.open("world.codex") as codex:
            campaign = furnish(codex, Path())
            play(codex)
            codex.connect("local", url="http://127.0.0.1:5001/v1", model="a-model")
            campaign.playthrough("A wave").export_file("campaign.json", format="campaign")
            files = {
                "campaign.json": Path("campaign.json").read_bytes(),
                "world.codex.gz": codex.backup("backup.codex").read_bytes(),
                "shown.json": json.dumps(reading.of_codex(codex), ensure_ascii=False).encode() + b"\n",
            }
        os.chdir(kept.parent)
    if telling := [file for file, data in files.items() if folder.name.encode() in data]:
        sys.exit(f"Nothing was kept: a path of this machine is in {', '.join(telling)}.")
    kept.mkdir()
    for file, data in files.items():
        (kept / file).write_bytes(gzip.compress(data, mtime=0) if file.endswith(".gz") else data)


if __name__ == "__main__":
    main()
