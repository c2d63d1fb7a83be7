"""With the real limits, each file is refused before it is parsed, so these are quick."""

import io
import struct
import zipfile
import zlib

import pytest

from lorestone import FormatError
from lorestone.formats import limits, manuscript, png
from lorestone.formats.source import Source
from tests.formats.files import picture
from tests.vault.notes import put

ALIASES = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + b"\0" * 4


def many(piece):
    return piece * (limits.MAX_VALUES + 1)


def long():
    return b" " * (limits.MAX_TEXT + 2**21)


PAST = {
    "big.charx": (lambda: zipped({"card.json": long()}), "unpacks to over 64 MB of text"),
    "dense.charx": (lambda: zipped({"card.json": f"[{many('{},')}]"}), "has over 4,000,000 values"),
    "big.png": (
        lambda: (
            png.SIGNATURE + chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(long(), 1)) + picture(chara={})[8:]
        ),
        "unpacks to over 64 MB of text",
    ),
    "chunks.png": (lambda: png.SIGNATURE + chunk(b"IDAT", b"") * 100_001, "has over 100,000 chunks"),
    "files.zip": (lambda: zipped({"a.md": ""}) + b"PK\x01\x02" * 100_001, "has over 100,000 files"),
    "notes.zip": (lambda: zipped({"a.md": long()}), "unpacks to over 64 MB of text"),
    "big.json": (long, "holds over 64 MB of text"),
    "entries.json": (lambda: {"entries": [{"key": ["a"]}] * 100_001}, "has over 100,000 entries"),
    "chat.jsonl": (lambda: '{"mes": "Hi."}\n' * 100_001, "has over 100,000 messages"),
    "rows.csv": (lambda: "title,content\n" + "a,b\n" * 100_001, "has over 100,000 entries"),
    "cells.csv": (lambda: "title,content\n" + many(","), "has over 4,000,000 values"),
    "lines.md": (lambda: "- a\n" * 250_001, "has over 250,000 lines"),
    "aliases.md": (lambda: f"---\n{ALIASES}---\nText.", "has over 16 YAML aliases"),
}


@pytest.mark.parametrize("name", PAST)
def test_input_past_a_limit_is_refused_with_the_limit(campaign, load, name):
    make, said = PAST[name]
    with pytest.raises(FormatError, match=f"{name}.* {said}, the most"):
        load(make(), name)
    assert campaign.entries() == []


def test_a_word_document_past_a_limit_is_refused():
    with pytest.raises(FormatError, match="has over 4,000,000 values"):
        manuscript.read(Source("a.docx", zipped({"word/document.xml": f"<a>{many('<p/>')}</a>"})))


def test_a_note_past_a_limit_is_named_and_the_others_are_read(campaign, tmp_path):
    notes = {
        "Tide.md": "It comes. #lorebook",
        "Big.md": "a" * (limits.MAX_NOTE + 1),
        "Deep.md": f"---\n{ALIASES}---",
    }
    folder = put(tmp_path / "Harbour", notes)
    for report in (campaign.import_file(folder), campaign.add_vault(folder)):
        said = " ".join(report.warnings)
        assert ("it is over 8 MB" in said, "has over 16 YAML aliases" in said) == (True, True)
    assert [each.title for each in campaign.entries()] == ["Tide", "Tide"]


def test_a_vault_past_the_limit_is_refused(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT", 2**20)
    folder = put(tmp_path / "Harbour", {f"{number}.md": "a" * 2**19 for number in range(3)})
    for take in (campaign.import_file, campaign.add_vault):
        with pytest.raises(FormatError, match="Harbour holds over 1 MB of text"):
            take(folder)
