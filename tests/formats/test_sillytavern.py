import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone import Placement, Rules
from lorestone.formats import character_book, sillytavern
from tests.formats.files import contents, edit, entry, harbour, lorebook, save, strictly

EVERY_FIELD = {
    "uid": 7,
    "key": ["Tide, high", " ebb "],
    "keysecondary": ["moon"],
    "comment": "Tide",
    "content": "@@activate\n{{char}} knows the tide.",
    "constant": True,
    "selective": False,
    "selectiveLogic": 2,
    "order": 0,
    "position": 4,
    "depth": 0,
    "role": 2,
    "outletName": "sea",
    "disable": True,
    "probability": 30,
    "useProbability": True,
    "excludeRecursion": True,
    "preventRecursion": True,
    "delayUntilRecursion": 2,
    "group": "sea, sky",
    "groupOverride": True,
    "groupWeight": 5,
    "useGroupScoring": False,
    "scanDepth": 0,
    "caseSensitive": True,
    "matchWholeWords": False,
    "sticky": 3,
    "cooldown": 4,
    "delay": 5,
    "ignoreBudget": True,
    "triggers": ["swipe"],
    "characterFilter": {"isExclude": True, "names": ["Nessa"], "tags": ["17"]},
    "matchPersonaDescription": True,
    "matchScenario": True,
}


def test_every_field_is_read(campaign, load):
    load(lorebook(EVERY_FIELD))
    [tide] = campaign.entries()
    assert (tide.source_id, tide.keys, tide.enabled) == ("7", ["Tide, high", " ebb "], False)
    assert tide.content == "@@activate\n{{char}} knows the tide."
    assert tide.placement == Placement(position="at_depth", depth=0, role="assistant", outlet="sea")
    assert tide.rules == Rules(
        constant=True,
        priority=0,
        secondary_keys=["moon"],
        selective=False,
        logic="not_any",
        scan_depth=0,
        case_sensitive=True,
        whole_words=False,
        also_scan=["persona", "scenario"],
        exclude_recursion=True,
        prevent_recursion=True,
        recursion_level=2,
        probability=30,
        groups=["sea", "sky"],
        group_override=True,
        group_weight=5,
        group_scoring=False,
        sticky=3,
        cooldown=4,
        delay=5,
        ignore_budget=True,
        triggers=["swipe"],
        characters=["Nessa"],
        exclude_characters=True,
    )


def test_omitted_fields_take_the_editors_defaults(campaign, load):
    load(harbour())
    tide = campaign.entry("Tide")
    assert (tide.rules, tide.placement, tide.enabled) == (Rules(), Placement(position="before_card"), True)


def test_an_entry_as_the_editor_writes_it_keeps_nothing_beside_its_fields(campaign):
    written = sillytavern.FIELD_MAP.write(campaign.record("Tide", "It turns.", source_id="0"))
    assert sillytavern.FIELD_MAP.read(written).lore.extras == {"sillytavern": {}}


def test_a_probability_that_is_switched_off_is_a_certainty_until_it_is_edited(campaign, load, exported):
    source = harbour(tide={"probability": 30, "useProbability": False})
    load(source)
    assert campaign.entry("Tide").rules.probability == 100
    assert exported() == source
    edit(campaign, "Tide", rules={"probability": 30})
    assert exported() == harbour(tide={"probability": 30, "useProbability": True})


def test_an_edit_changes_only_the_fields_edited(campaign, load, exported):
    odd = {"sticky": None, "order": "5", "role": None, "mine": {"a": [1]}, "characterFilter": None}
    load(harbour(tide=odd) | {"name": "Harbour"})
    edit(campaign, "Tide", content="It is late.", rules={"cooldown": 2})
    expected = harbour(tide=odd | {"content": "It is late.", "cooldown": 2}) | {"name": "Harbour"}
    assert strictly(exported()) == strictly(expected)


def test_key_wins_over_a_stale_keys_and_a_twin_that_agrees_follows_an_edit(campaign, load, exported):
    load(harbour(tide={"keys": ["stale"]}, gull={"keys": ["gull"]}))
    assert campaign.entry("Tide").keys == ["tide"]
    edit(campaign, "Tide", keys=["ebb"])
    edit(campaign, "Gull", keys=["mew"])
    assert exported() == harbour(
        tide={"key": ["ebb"], "keys": ["stale"]}, gull={"key": ["mew"], "keys": ["mew"]}
    )


def test_original_data_is_not_a_second_book(load):
    assert load(harbour() | {"originalData": {"entries": [{"keys": ["x"], "content": "y"}]}}).added == 3


def test_a_bad_entry_is_named_and_the_rest_load(campaign, load):
    book = harbour(tide={"order": "soon"}, gull={"content": {"oops": 1}})
    book["entries"] |= {"8": {}, "9": "words"}
    report = load(book)
    assert [title for title, _ in contents(campaign)] == ["Tide", "Pier"]
    assert report.warnings == [
        'book.json: Gull was skipped: its content is {"oops": 1}, and should be text. '
        "Correct it and import again.",
        "book.json: entry 4 was skipped: it is empty.",
        'book.json: entry 5 was skipped: it is "words", and not an entry.',
        'book.json: Tide: its order is "soon", and should be a number. '
        "The default is used until you correct it.",
    ]


@pytest.mark.parametrize("ids", [{}, {"uid": 1}], ids=["missing", "repeated"])
def test_entries_with_one_title_and_no_useful_ids_are_all_kept_once(campaign, load, exported, ids):
    twins = {"entries": [{"key": ["twin"], "comment": "Twin", "content": text} | ids for text in "aab"]}
    assert (load(twins).added, load(twins).added) == (3, 0)
    written = exported()["entries"]
    assert [each["content"] for each in written.values()] == ["a", "a", "b"]
    assert [str(each["uid"]) for each in written.values()] == list(written)


def test_uids_that_collide_between_books_get_new_ones(campaign, load, exported):
    load(harbour())
    load(lorebook(entry(0, "Moor", "Wet."), entry(3, "Tor", "Tall.")), "moor.json")
    campaign.record("Oath", "We swore.")
    written = exported()["entries"]
    assert {slot: (each["uid"], each["comment"]) for slot, each in written.items()} == {
        "0": (0, "Tide"),
        "1": (1, "Gull"),
        "2": (2, "Pier"),
        "4": (4, "Moor"),
        "3": (3, "Tor"),
        "5": (5, "Oath"),
    }
    assert written["0"] == harbour()["entries"]["0"]


def test_what_the_format_lacks_is_told_and_comes_back(codex, campaign, tmp_path):
    fields = {"summary": "A vow.", "visibility": "secret", "rules": {"gates": {"era": ["Thaw"]}, "warmup": 2}}
    oath = campaign.record("Oath", "We swore.", **fields)
    hidden, lacking = campaign.export_file(tmp_path / "out.json").warnings
    assert "are disabled in it (Oath" in hidden
    assert "no field for summary (Oath), warmup (Oath), gates (Oath)" in lacking
    other = codex.campaign("other", create=True)
    other.import_file(tmp_path / "out.json")
    [back] = other.entries()
    assert (back.summary, back.visibility, back.rules) == ("A vow.", "secret", oath.rules)


_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 200)
    | st.sampled_from([0.5, 100.0, "", "1", "true", "a, b", "after_char"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["names", "position", "probability", "lorestone", "kind", "x.y"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=4,
)
_NAMES = [
    *EVERY_FIELD,
    "keys",
    "id",
    "name",
    "enabled",
    "priority",
    "insertion_order",
    "extensions",
    "unknown",
]
_ENTRIES = st.dictionaries(st.sampled_from(_NAMES), _JSON, max_size=30)
_DIALECTS = st.sampled_from([sillytavern.FIELD_MAP, character_book.FIELD_MAP])


@given(_DIALECTS, _ENTRIES)
def test_any_entry_is_written_back_equal(dialect, raw):
    lore, folder, _ = dialect.read(json.loads(json.dumps(raw)))
    assert strictly(dialect.write(lore, folder)) == strictly(raw)


@given(_DIALECTS, _ENTRIES)
def test_any_entry_takes_any_edit(dialect, raw):
    wanted = sillytavern.FIELD_MAP.read(EVERY_FIELD).lore
    edited = wanted.model_copy(update={"extras": dialect.read(raw).lore.extras})
    back = dialect.read(dialect.write(edited)).lore
    assert back.model_dump(exclude={"extras"}) == wanted.model_dump(exclude={"extras"})


def test_an_unknown_logic_never_passes_and_is_exported_as_it_came(campaign, tmp_path):
    book = harbour(tide={"selectiveLogic": 7})
    assert campaign.import_file(save(tmp_path / "harbour.json", book)).warnings == []
    assert campaign.entry("Tide").rules.logic == "never"
    campaign.export_file(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text("utf-8")) == book
