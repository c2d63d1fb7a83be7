"""Small files to import, made on the spot."""

import base64
import io
import json

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tests.support.shared import SHARED

SAMPLES = SHARED / "samples" / "real"


def entry(uid, title, content, **fields):
    return {"uid": uid, "key": [title.lower()], "comment": title, "content": content} | fields


def lorebook(*entries):
    return {"entries": {str(each["uid"]): each for each in entries}}


def harbour(**changes):
    """Three entries. `tide={"order": 5}` changes one, and `tide=None` drops it."""
    entries = {
        "tide": entry(0, "Tide", "It comes in twice a day."),
        "gull": entry(1, "Gull", "It steals pasties."),
        "pier": entry(2, "Pier", "Half of it is missing."),
    }
    return lorebook(
        *(each | changes.get(name, {}) for name, each in entries.items() if changes.get(name, {}) is not None)
    )


def card(book, spec="chara_card_v2", name="Nessa"):
    return {
        "spec": spec,
        "spec_version": "2.0",
        "data": {"name": name, "description": "A pilot.", "character_book": book},
    }


def picture(*, compressed=False, **chunks):
    info = PngInfo()
    for name, value in chunks.items():
        held = value if isinstance(value, str) else base64.b64encode(json.dumps(value).encode()).decode()
        info.add_text(name, held, zip=compressed)
    output = io.BytesIO()
    Image.new("RGB", (3, 2), "teal").save(output, "PNG", pnginfo=info)
    return output.getvalue()


def save(path, content):
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def strictly(value):
    """For comparing JSON, in which 0 is not false."""
    return json.dumps(value, sort_keys=True, indent=1)


def contents(campaign):
    return [(each.title, each.content) for each in campaign.entries()]


def edit(campaign, title, /, **fields):
    found = campaign.entry(title)
    return campaign.revise(found.id, version=found.version, **fields)
