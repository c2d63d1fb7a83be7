import base64
import io
import json
import zipfile

import pytest
from PIL import Image

from lorestone import FormatError, InvalidError
from lorestone.exporter import export_file
from tests.formats.files import card, contents, edit, harbour, picture, save

REEF = {
    "id": 3,
    "keys": ["reef"],
    "secondary_keys": ["fog"],
    "selective": True,
    "comment": "Reef",
    "content": "It eats ships.",
    "enabled": True,
    "insertion_order": 7,
    "position": "before_char",
    "use_regex": True,
    "extensions": {
        "position": 4,
        "depth": 2,
        "sticky": 3,
        "group": "sea",
        "selectiveLogic": 3,
        "vectorized": True,
        "x": 1,
    },
}
BOOK = {"name": "Charts", "scan_depth": 9, "extensions": {}, "entries": [REEF]}


def charx(**members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


V3 = card(BOOK, "chara_card_v3")
CHARX = charx(**{"card.json": json.dumps(V3)})


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (card(BOOK), "card-v2"),
        (V3, "card-v3"),
        (picture(Chara=card(BOOK)), "card-v2-png"),
        (picture(chara=card(BOOK), compressed=True), "card-v2-png"),
        (picture(chara=card({"entries": [REEF | {"content": "Stale."}]}), ccv3=V3), "card-v3-png"),
        (picture(chara=card(BOOK), ccv3="damaged!"), "card-v2-png"),
        (CHARX, "charx"),
        (b"\xff\xd8\xff\xe0" + bytes(40) + CHARX, "charx"),
    ],
    ids=["v2", "v3", "any case", "compressed", "both chunks", "damaged v3", "charx", "charx in a jpeg"],
)
def test_a_card_gives_one_copy_of_its_book_and_binds_its_character(codex, campaign, load, content, format):
    report = load(content, "misleading.txt")
    assert (report.format, report.character, report.book) == (format, "Nessa", "Charts")
    [reef] = campaign.entries()
    assert (reef.content, reef.keys, reef.placement.position) == ("It eats ships.", ["reef"], "at_depth")
    assert (reef.rules.priority, reef.rules.sticky, reef.rules.logic) == (7, 3, "and_all")


@pytest.mark.parametrize("content", [card(None), {"char_name": "Nessa", "char_persona": "A pilot."}])
def test_a_card_with_no_book_is_a_character_and_no_entry(campaign, load, content):
    report = load(content)
    assert (report.character, report.added, report.warnings, len(campaign.books())) == ("Nessa", 0, [], 1)


def test_priority_and_insertion_order_stay_apart(campaign, load, exported):
    load({"entries": [REEF | {"priority": 90}]})
    reef = campaign.entry("Reef")
    assert (reef.rules.priority, reef.placement.order) == (90, 7)
    assert exported()["entries"]["3"]["order"] == 7


def test_an_edited_card_book_changes_nowhere_else(campaign, load, exported):
    load(V3)
    edit(campaign, "Reef", content="It is full.")
    assert exported("character-book-v3") == {
        "spec": "lorebook_v3",
        "data": BOOK | {"entries": [REEF | {"content": "It is full."}]},
    }


def test_a_card_book_as_a_lorebook_keeps_its_rules_and_its_unknown_fields(campaign, load, exported):
    load(V3)
    reef = exported()["entries"]["3"]
    wanted = {"order": 7, "position": 4, "depth": 2, "sticky": 3, "group": "sea", "selectiveLogic": 3}
    assert reef.items() >= (wanted | {"vectorized": True, "use_regex": True}).items()
    assert reef["extensions"]["x"] == 1


def test_a_lorebook_as_a_character_book_has_what_the_specification_requires(load, exported):
    load(harbour(tide={"position": 4, "caseSensitive": True, "mine": 1}))
    book = exported("character-book-v3")["data"]
    tide = book["entries"][0]
    assert book["extensions"] == {}
    required = {"keys": ["tide"], "enabled": True, "insertion_order": 100, "use_regex": False}
    assert tide.items() >= (required | {"position": "after_char", "case_sensitive": True}).items()
    assert (tide["extensions"]["position"], tide["extensions"]["mine"]) == (4, 1)


def test_a_book_is_written_into_a_png_card_and_the_picture_stays(codex, campaign, load, tmp_path):
    original = picture(chara=card(BOOK), CCV3=V3, Comment="by a friend")
    load(harbour())
    campaign.export_file(save(tmp_path / "nessa.png", original), format="card")
    with Image.open(tmp_path / "nessa.png") as image:
        assert image.tobytes() == Image.open(io.BytesIO(original)).tobytes()
        assert set(image.text) == {"chara", "ccv3", "Comment"}
        for chunk, spec in (("chara", "chara_card_v2"), ("ccv3", "chara_card_v3")):
            written = json.loads(base64.b64decode(image.text[chunk]))
            assert (written["spec"], written["data"]["description"]) == (spec, "A pilot.")
            assert [each["comment"] for each in written["data"]["character_book"]["entries"]] == [
                "Tide",
                "Gull",
                "Pier",
            ]
    other = codex.campaign("other", create=True)
    other.import_file(tmp_path / "nessa.png")
    assert contents(other) == contents(campaign)


def test_a_card_can_be_copied_with_the_book_in_it(campaign, load, tmp_path):
    original = save(tmp_path / "old.png", picture(chara={"name": "Nessa", "first_mes": "Ahoy."}))
    before = original.read_bytes()
    load(harbour())
    export_file(
        campaign._runtime,
        campaign._record,
        campaign._view,
        tmp_path / "new.png",
        format="card",
        card=original,
    )
    assert original.read_bytes() == before
    assert campaign.import_file(tmp_path / "new.png").unchanged == 3


@pytest.mark.parametrize(("format", "content"), [("sillytavern", picture(chara=V3)), ("card", picture())])
def test_a_picture_is_never_overwritten_with_something_else(campaign, tmp_path, format, content):
    with pytest.raises(InvalidError, match="PNG"):
        campaign.export_file(save(tmp_path / "nessa.png", content), format=format)
    assert (tmp_path / "nessa.png").read_bytes() == content


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (picture(chara="rcc||abc"), "encrypted"),
        (picture(chara=V3)[:200], "cut short or damaged"),
        (charx(**{"card.json": "{oops"}), "damaged"),
    ],
    ids=["encrypted", "cut short", "bad charx"],
)
def test_a_card_that_cannot_be_read_says_why(load, content, said):
    with pytest.raises(FormatError, match=f"nessa.png .*{said}"):
        load(content, "nessa.png")


def test_an_archive_that_unpacks_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr("lorestone.formats.limits.MAX_TEXT", 2**20)
    for packed in (charx(**{"card.json": " " * 2**22}), picture(chara=" " * 2**22, compressed=True)):
        with pytest.raises(FormatError, match="unpacks to over 1 MB"):
            load(packed)
