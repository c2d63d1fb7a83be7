import pytest

from tests.formats.files import card, strictly


def risu(content, **fields):
    return {"type": "risu", "data": [{"key": "tide", "comment": "Tide", "content": content} | fields]}


def in_a_card(content, **fields):
    tide = {"keys": ["tide"], "name": "Tide", "content": content, "position": "before_char"}
    return card({"entries": [tide | fields]}, "chara_card_v3")


def told(campaign, *texts):
    return campaign.recall([{"role": "user", "content": text} for text in texts])


@pytest.mark.parametrize("file", [risu, in_a_card])
def test_decorators_become_the_rules_that_they_stand_for(campaign, load, file):
    lines = "@@activate_only_after 50\n@@exclude_keys dry, low\n@@probability 100\n@@depth 2\n@@role user"
    assert load(file(f"{lines}\nIt comes in.")).warnings == []
    assert told(campaign, "The tide?").hits == told(campaign, *["The low tide?"] * 50).hits == []
    campaign.configure({"placement.authors_positions": True})
    result = told(campaign, *["The tide?"] * 50)
    assert [(each.position, each.depth, each.role) for each in result.blocks] == [("at_depth", 2, "user")]
    assert ("It comes in." in result.text, "@@" in result.text) == (True, False)


def test_a_decorator_with_no_counterpart_is_named_unless_its_fallback_has_one(campaign, load):
    lines = "@@is_greeting 1\n@@instruct_depth 3\n@@@probability 30\n@@exclude_keys dry"
    report = load(risu(f"{lines}\nIt comes in.", secondkey="sea", selective=True))
    assert report.warnings == [
        "book.json: Tide: its decorator @@is_greeting 1 has no effect here.",
        "book.json: Tide: its decorator @@exclude_keys dry has no effect here.",
    ]
    rules = campaign.entry("Tide").rules
    assert (rules.probability, rules.secondary_keys, rules.logic) == (30, ["sea"], "and_any")


def test_a_book_with_decorators_is_exported_as_it_came(load, exported):
    source = in_a_card("@@depth 0\n@@activate_only_after 9\n@@priority 3\n@@exclude_keys dry\nIt comes in.")
    load(source)
    assert strictly(exported("character-book-v2")) == strictly(source["data"]["character_book"])


def test_the_folders_of_a_risu_card_are_folders(campaign, load, exported):
    folder = {"keys": ["\uf000folder:1"], "name": "Sea", "content": "", "mode": "folder"}
    tide = {"keys": ["tide"], "name": "Tide", "content": "It comes in.", "folder": "\uf000folder:1"}
    assert load(card({"entries": [folder, tide]}, "chara_card_v3")).added == 1
    campaign.export_file(notes := campaign._runtime.database.namesake.parent / "notes", "obsidian")
    assert [each.relative_to(notes).as_posix() for each in notes.rglob("*.md")] == ["Sea/Tide.md"]
    assert exported("character-book-v2")["entries"][0] == folder
