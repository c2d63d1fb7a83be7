import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone import Entry, FormatError
from lorestone.formats import registry, table
from lorestone.formats.document import Bundle, FileBook
from lorestone.formats.source import Source
from tests.formats.files import contents


def read(name, text):
    book = registry.read(Source(name, text.encode())).book
    return [(item.folder, item.lore.title, item.lore.keys, item.lore.content) for item in book.items]


NOTES = """# The Coast
A wet place.

## People
### **Nessa**
Keys: pilot, Ness

Steers.
```
# not a heading
```
---
Reef
----
Sharp.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_is_split_at_its_headings(newline):
    assert read("notes.md", NOTES.replace("\n", newline)) == [
        ((), "The Coast", ["The Coast"], "A wet place."),
        (("People",), "People, Nessa", ["pilot", "Ness"], "Steers.\n```\n# not a heading\n```"),
        ((), "The Coast, Reef", ["Reef"], "Sharp."),
    ]


def test_sections_that_were_stored_under_their_bare_headings_are_retitled_and_not_doubled(
    campaign, load, monkeypatch
):
    text = (
        "# Velmora\n## Taverns\nThe Eel.\n# Ashvale\n## Taverns\nThe Heron.\n## Nessa\nKeys: pilot\nSteers."
    )
    with monkeypatch.context() as patch:
        read_entry = FileBook.read_entry
        bare = lambda raw: raw | {"title": raw["title"].rpartition(", ")[2], "aliases": []}  # noqa: E731
        patch.setattr(FileBook, "read_entry", lambda book, raw, given: read_entry(book, bare(raw), given))
        load(text, "towns.md")
    ids = [entry.id for entry in campaign.entries()]
    load(text.replace("Heron", "Crane"), "towns.md")
    assert [(entry.id, entry.title, entry.aliases) for entry in campaign.entries()] == list(
        zip(ids, ["Velmora, Taverns", "Ashvale, Taverns", "Ashvale, Nessa"], [[], [], ["Nessa"]], strict=True)
    )


def test_a_note_takes_its_front_matter_and_its_files_name():
    assert read("Reef.md", "---\nkeys: [rocks]\n---\nSharp.\n\nVery.") == [
        ((), "Reef", ["rocks"], "Sharp.\n\nVery.")
    ]


def test_text_with_no_headings_is_split_at_blank_lines():
    assert read("notes.txt", "Reef: sharp.\n\n \nNessa\nShe steers.\n\n[It rains. Often.]") == [
        ((), "Reef", ["Reef"], "Reef: sharp."),
        ((), "Nessa", ["Nessa"], "Nessa\nShe steers."),
        ((), "", [], "[It rains. Often.]"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'title,keys,content\nReef,"reef, rocks",Sharp.\n',
        "Our lore;;\n\n Name ;Key words;Description\r\nReef;reef, rocks;Sharp.\r\n;;\r\n",
        "sep=;\nTEXT;Title;Keys\nSharp.;Reef;reef|rocks\nTEXT;Title;Keys\n",
        "comment\tkey\tentry\t\nReef\treef; rocks\tSharp.\t\n",
        'title, keys, content\nReef, "[""reef"", ""rocks""]", Sharp.',
    ],
)
@pytest.mark.parametrize("name", ["lore.csv", "lore.txt"])
def test_a_table_is_read_however_it_was_saved(name, text):
    assert read(name, text) == [((), "Reef", ["reef", "rocks"], "Sharp.")]


def test_a_table_sets_rules_by_their_names(campaign, load):
    load(
        "name;content;description;always on;priority;chance;sticky;disabled\n"
        "Reef;Sharp.;Rocks.;yes;2,5;30%;4;TRUE",
        "a.csv",
    )
    [reef] = campaign.entries()
    assert (reef.summary, reef.enabled, reef.rules.constant) == ("Rocks.", False, True)
    assert (reef.rules.priority, reef.rules.probability, reef.rules.sticky) == (2.5, 30, 4)


def test_a_row_with_a_stray_delimiter_is_reported_and_not_misread(campaign, load):
    report = load("title,content\nReef,Sharp, very\nGull,Loud.", "a.csv")
    assert (contents(campaign), [each.title for each in report.skipped]) == (
        [("Gull", "Loud.")],
        ["Reef (row 2)"],
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('title,content\nReef,"Sharp\nGull,Loud.', "a quote in row 2 is never closed"),
        ("a,b\n1,2", "no column named content"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(load, text, said):
    with pytest.raises(FormatError, match=said):
        load(text, "a.csv")


def test_formulas_stay_text_and_a_users_own_columns_come_back(campaign, load, tmp_path):
    load("title,content,Drawn by\n=1+1,@sum,-me\n", "a.csv")
    campaign.export_file(tmp_path / "out.csv", format="csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["title"], row["content"], row["Drawn by"]) == ("'=1+1", "'@sum", "'-me")


_CELL = st.text("ab,;|\"'=-/[ \né", max_size=8)


@given(_CELL.map(str.strip), _CELL.map(str.strip), st.lists(_CELL, max_size=3))
def test_any_text_survives_a_table(title, content, keys):
    stamps = {"id": "e", "book_id": "b", "version": 1, "created_at": 0, "updated_at": 0}
    written = table.write(Bundle("a", [], [Entry(title=title, content=content, keys=keys, **stamps)], {}))
    assert read("a.csv", written.data.decode()) == [((), title, keys, content)]


@pytest.mark.parametrize(
    ("cell", "order"),
    [
        ("1.200", 1200),
        ("1\u00a0200", 1200),
        ("1.200,5", 1200.5),
        ("0,125", 0.125),
        ("(7)", -7),
        ("7-", -7),
        ("１２．５", 12.5),
    ],
)
def test_numbers_are_read_as_spreadsheets_show_them(campaign, load, cell, order):
    report = load(f"id;content;order\n1,0;Sharp.;{cell}\nTotal;;9", "a.csv")
    assert [(each.source_id, each.rules.priority) for each in campaign.entries()] == [("1", order)]
    assert report.warnings == ["a.csv: row 3 was skipped: it has no title, keys or content."]


@pytest.mark.parametrize(
    "header",
    [
        "Entry,Triggers,Details\ntitle,keys,content",
        "Name,,Details\n,Keys,Text",
        "title,keys,content\n(required),(comma separated),(what the model reads)",
        "Name,Rules,Description\n,Keywords,",
        "Details,,Values\ntitle,keys,content",
    ],
)
def test_a_header_of_two_rows_makes_no_entry(campaign, load, header):
    load(f"{header}\nTide,flood,It comes in.\n", "book.csv")
    assert [(each.title, each.keys, each.content) for each in campaign.entries()] == [
        ("Tide", ["flood"], "It comes in.")
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Date,Description,Amount\n2026-01-02,GROCER 0042,-12.50",
        "Posting Date;Type;Name;Details;Paid out;Balance\n02/01/2026;DD;Gym;Monthly;30,00;120,00",
        "Name,Value\nWidth,12.5\nHeight,3",
    ],
)
def test_a_bank_statement_is_not_lore(campaign, load, table):
    with pytest.raises(FormatError, match=r"statement.csv .*and not lore"):
        load(table, "statement.csv")
    assert campaign.entries() == []


def test_a_timeline_and_a_price_list_are_lore(load):
    assert load("Date,Title,Description\n1203,The Flood,The river rose.", "a.csv").added == 1
    assert load("Name,Description,Amount\nRope,Fifty feet.,2", "b.csv").added == 1


def test_a_tracker_goes_through_a_table(codex, campaign, tmp_path):
    made = campaign.memory.add_tracker("Town", [{"name": "mood", "value": "calm"}])
    campaign.export_file(tmp_path / "out.csv", format="csv")
    assert (other := codex.campaign("other", create=True)).import_file(tmp_path / "out.csv").warnings == []
    assert (other.entry("Town").fields, other.entry("Town").values) == (made.fields, {"mood": "calm"})
