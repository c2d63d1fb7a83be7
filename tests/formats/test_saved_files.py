"""Files as people really save them, and files that are no lore at all."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone import FormatError, NotFoundError
from lorestone.formats import registry
from lorestone.formats.source import Source
from tests.formats.files import card, contents, entry, harbour, lorebook, picture
from tests.formats.test_cards import BOOK, CHARX, charx
from tests.formats.test_other_programs import CASES, TREE

CAFE = entry(0, "Café", "Zoë’s — [1,] // “open”", key=["café", "Zoë"], order=5, constant=True)
CLEAN = json.dumps(lorebook(CAFE), ensure_ascii=False, indent=1)
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "trailing comma": CLEAN.replace("true", "true, // always"),
    "fenced": f"```json\n{CLEAN}\n```\n",
    "list": {"entries": [CAFE]},
    "bare list": [CAFE],
    "strings": lorebook(CAFE | {"uid": "0", "key": "café, Zoë,", "order": " 5 ", "constant": "True"}),
    "nulls": lorebook(dict.fromkeys(["keysecondary", "disable", "probability", "group", "position"]) | CAFE),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(campaign, load, way):
    assert load(SAVED[way]).warnings == []
    [cafe] = campaign.entries()
    assert (cafe.source_id, cafe.title, cafe.keys, cafe.content) == (
        "0",
        "Café",
        CAFE["key"],
        CAFE["content"],
    )
    assert (cafe.rules.priority, cafe.rules.constant, cafe.rules.probability, cafe.enabled) == (
        5,
        True,
        100,
        True,
    )


def test_a_guessed_code_page_is_told(campaign, load):
    text = "Паромщик берёт плату только серебром и никогда не спрашивает, куда вы идёте."
    report = load(f"# Паром\n{text}".encode("cp1251"), "notes.md")
    assert contents(campaign) == [("Паром", text)]
    assert "read as cp1251" in report.warnings[0]


WRITTEN = {
    "cp1252": ["Café", "Zoë’s — “open”", "It costs £5…", "¿Adónde vas, señor?", "Smörgås på ön", "naïve €5"],
    "cp1250": ["Przewoźnik bierze tylko srebro i nigdy nie pyta, dokąd płyniesz łodzią."],
    "cp1251": ["Паром", "Паромщик берёт плату", "Поромник бере плату лише сріблом і їде."],
    "cp1253": ["Ο βαρκάρης δέχεται μόνο ασήμι."],
    "cp1254": ["Kayıkçı yalnızca gümüş alır ve nereye gittiğini sormaz."],
    "shift_jis": ["渡し守", "渡し守は銀貨しか受け取らない。"],
    "gb18030": ["摆渡人", "摆渡人只收银币，从不问你要去哪里。"],
    "big5": ["擺渡人只收銀幣，從不問你要去哪裡。"],
    "cp949": ["뱃사공"],
}


@pytest.mark.parametrize(("page", "text"), [(page, text) for page in WRITTEN for text in WRITTEN[page]])
@pytest.mark.parametrize(
    "around", ["%s", "# Ferry\r\n%s\r\n", "title;content\r\nFerry;%s\r\n", '{"a": "%s"}']
)
def test_a_short_file_from_notepad_or_a_spreadsheet_reads_right(page, text, around):
    for encoding in (page, "utf-8", "utf-8-sig", "utf-16"):
        source = Source("a.txt", (around % text).encode(encoding))
        assert source.text == around % text
        assert bool(source.doubt) == (encoding == page != "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_is_read(encoding):
    text = "The ferry crosses at dawn.\n" * 20_000 + "Zoë’s café."
    assert Source("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize(
    "text", ["Marrow’s ferry. " * 30, "Паромщик берёт плату. " * 30, "A café by the river. "]
)
def test_a_file_of_mixed_encodings_is_never_misread_in_silence(text):
    assert Source("a.txt", text.encode() + "It’s".encode("cp1252")).doubt


def test_json_that_is_cut_anywhere_is_refused_as_cut_short():
    whole = json.dumps(lorebook(CAFE | {"order": -1.5}), indent=1)
    for end in range(1, len(whole)):
        assert "is JSON that is cut short" in Source("a.json", whole[:end].encode()).json_error, whole[:end]


def test_values_that_no_database_takes_are_made_harmless(campaign, load):
    load(
        '{"entries": [{"key": [], "content": "cut \\ud83d, whole \\ud83d\\ude00", "order": NaN, "x": 1e999}]}'
    )
    assert contents(campaign) == [("", "cut \ufffd, whole 😀")]


STRANGERS = {
    "is empty": b"",
    "has no character card in it": picture(Comment="hello"),
    "is a WebP picture": b"RIFF\0\0\0\0WEBPVP8 ",
    "seems to be a preset": {"temperature": 1, "prompts": [{"role": "system", "content": "Write."}]},
    "holds no lorebook, card or chat. Its fields are version": {"version": 1},
    "is JSON that is cut short": CLEAN[:60],
    "is not valid JSON: missing commas are not allowed at line 1, column 15": '{"entries": [] "a": 1}',
    "at line 1, column 14. Write a line break in a string as": '{"entries": ["one\ntwo"]}',
    "has a number with thousands of digits": '{"entries": [' + "1" * 5000 + "]}",
    "is a web page": "<!DOCTYPE html><p>Sign in",
    "is an Excel workbook": charx(**{"xl/workbook.xml": ""}),
    "is a ZIP archive that is cut short": CHARX[:60],
    "is not text": bytes(range(256)),
    "is nested more than 100 levels": '{"entries": ' + "[" * 101 + "]" * 101 + "}",
    "is nested more than": '{"entries": ' + "[" * 100_000,
    "its entries are 5": {"entries": 5},
}


@pytest.mark.parametrize("said", STRANGERS)
def test_a_file_that_is_not_lore_is_told_what_it_seems_to_be(campaign, load, said):
    with pytest.raises(FormatError, match=rf"^book\.json.*{said}"):
        load(STRANGERS[said])
    assert len(campaign.books()) == 1


def test_a_missing_file_is_named(campaign, tmp_path):
    with pytest.raises(NotFoundError, match=r"There is no file .*lost\.json"):
        campaign.import_file(tmp_path / "lost.json")


@pytest.mark.parametrize(
    ("limit", "said"), [("MAX_BYTES", "the most that can be imported"), ("MAX_ENTRIES", "over 2 entries")]
)
def test_a_file_past_a_limit_is_refused(load, monkeypatch, limit, said):
    monkeypatch.setattr(f"lorestone.formats.limits.{limit}", 2)
    with pytest.raises(FormatError, match=said):
        load(harbour())


SEEDS = [harbour(), card(BOOK), TREE, [{"mes": "Hi.", "swipes": ["Hi."], "swipe_id": 0, "is_user": False}]]
SEEDS += [content for content, _ in CASES.values() if not isinstance(content, bytes)]
WRONG = [None, True, -1, 1e300, "", "word", [], [None], [[1]], {}, {"a": {}}]


def spoilt(value):
    """Every copy of a value with one part of it replaced by something wrong."""
    yield from WRONG
    if isinstance(value, dict):
        yield from (value | {name: wrong} for name, part in value.items() for wrong in spoilt(part))
    elif isinstance(value, list):
        yield from (
            [*value[:at], wrong, *value[at + 1 :]] for at, part in enumerate(value) for wrong in spoilt(part)
        )


def outcome(name, data):
    with suppress(FormatError):
        return registry.read(Source(name, data)).format
    return "refused"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wrong_value_anywhere_is_read_or_refused_and_never_crashes(seed):
    outcomes = {outcome("a.json", json.dumps(each).encode()) for each in spoilt(seed)}
    assert outcomes >= {"refused", outcome("a.json", json.dumps(seed).encode())}


@given(st.sampled_from([CHARX, picture(chara=card(BOOK), compressed=True)]), st.data())
def test_a_damaged_byte_anywhere_is_read_or_refused_and_never_crashes(whole, data):
    at = data.draw(st.integers(0, len(whole) - 1))
    damaged = whole[:at] + data.draw(st.binary(max_size=2)) + whole[at + 1 :]
    assert outcome("card.png", damaged) in ("refused", "charx", "card-v2-png")
