"""A folder laid out as SillyTavern's is."""

import base64
import json

from PIL import Image, PngImagePlugin

from tests.support.noting import chat_log

PAST = ["Odile looks up.", "I buried the sapphire under the third willow.", "She nods."]


def lorebook(*contents):
    entries = (
        {"uid": n, "comment": text.split()[0], "key": text.split()[:1], "content": text}
        for n, text in enumerate(contents)
    )
    return json.dumps({"entries": dict(enumerate(entries))})


def write_card(path, name, **data):
    card = {"spec": "chara_card_v2", "data": {"name": name, "first_mes": "Yes?", **data}}
    (chunks := PngImagePlugin.PngInfo()).add_text(
        "chara", base64.b64encode(json.dumps(card).encode()).decode()
    )
    Image.new("RGB", (2, 2)).save(path, pnginfo=chunks)


def tavern_folder(root):
    """Odile has her own book, more by the settings, and two chats, one damaged. She and Tib are a group."""
    user = root / "data" / "default-user"
    worlds = {"globalSelect": ["Laws"], "charLore": [{"name": "odile", "extraBooks": ["Bees"]}]}
    files = {
        "settings.json": json.dumps({"world_info_settings": {"world_info": worlds}}),
        "worlds/Ashvale.json": lorebook("Marrow keeps the ferry, and is deaf.", "Vesk is an abbey."),
        "worlds/Bees.json": lorebook("Hives stand behind the mill."),
        "worlds/Laws.json": lorebook("Magic fails on water."),
        "worlds/Space.json": lorebook("Orbits decay."),
        "chats/odile/The crossing.jsonl": chat_log([*PAST, *(f"We row past buoy {n}." for n in range(40))]),
        "chats/odile/Damaged.jsonl": "\0\0\0",
        "groups/17.json": json.dumps(
            {"name": "The crew", "members": ["odile.png", "tib.png"], "chats": ["18"]}
        ),
        "group chats/18.jsonl": chat_log(["All aboard.", "Aye."]),
        "characters/.keep": "",
    }
    for name, text in files.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_text(text)
    # SillyTavern leaves in the card an old copy of the book that it uses.
    old = [{"id": 0, "comment": "Marrow", "keys": ["Marrow"], "content": "Marrow keeps the ferry."}]
    book = {"name": "Ashvale", "entries": old}
    write_card(
        user / "characters" / "odile.png", "Odile", extensions={"world": "Ashvale"}, character_book=book
    )
    write_card(user / "characters" / "tib.png", "Tib")
    return root
