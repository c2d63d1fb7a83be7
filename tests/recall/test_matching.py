import unicodedata

import pytest

from tests.support.story import chat, named, recalled, titles, why


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("Zoë", "I wave at Zoë."),
        ("Zoë", "I wave at zoe."),
        ("#oath", "I swear the #oath."),
        ("C++", "It is written in C++, sadly."),
        ("北京", "我们明天去北京吧"),
        ("東京", "明日は東京へ行きます"),
        ("มารา", "เขากลัวมารามาก"),
        ("서울", "우리는 서울에서 만났다"),
        ("Éloi", unicodedata.normalize("NFD", "Here comes Éloi.")),
        (unicodedata.normalize("NFD", "Éloi"), "Here comes Éloi."),
        ("Ka'Tal", "We ride to Ka’Tal."),
        ("ferry", "_ferry_"),
        ("Straße", "Die STRASSE ist leer."),
        ("/ferr(y|ies)/i", "Two Ferries."),
        ("{{user}}'s knife", "She takes Ren's knife."),
    ],
)
def test_a_key_is_found_as_people_write_it(campaign, add, key, message):
    add("It", keys=[key])
    assert named(campaign, message) == ["It"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["AI"], "the rain in Maine"),
        (["", " "], "Anything at all."),
        (["кот"], "который час"),
        (["caf"], "un café"),
        (["old mill"], "the bold miller"),
    ],
)
def test_a_key_is_not_found_inside_other_words(campaign, add, keys, message):
    add("Thing", "Nothing of note.", keys=keys)
    assert recalled(campaign, message) == []


@pytest.mark.parametrize(
    ("key", "content", "message", "reason"),
    [
        ("heron", "A grey bird.", "Three herons rise.", "mentioned: “heron”, in another form"),
        ("Odile Vane", "Keeps tolls.", "I ask for Vane.", "mentioned: “Vane”"),
        ("Brannoch", "A smith.", "I ask for Branoch.", "mentioned: “Brannoch”, misspelt"),
        ("паром", "Ходит через реку.", "Мы ждём у парома.", "mentioned: “паром”, in another form"),
        (
            "Drache",
            "Er ist alt und wohnt in der Höhle.",
            "Wir fliehen vor den Drachen.",
            "mentioned: “Drache”, in another form",
        ),
    ],
)
def test_a_looser_form_of_a_name_brings_its_entry_first(campaign, add, key, content, message, reason):
    add("Mill", "Burned.")
    add("It", content, keys=[key])
    first = campaign.recall(chat(message)).hits[0]
    assert (first.entry.title, first.reasons[0]) == ("It", reason)


def test_a_keys_symbols_are_part_of_it(campaign, add):
    add("Thing", keys=["#oath"])
    assert named(campaign, "I swear an oath.") == []


def test_chinese_is_found_by_its_words_without_a_key(campaign, add):
    add("甲", "老船夫每天晚上在河边摆渡。", keys=[])
    add("乙", "磨坊去年春天被大火烧毁了。", keys=[])
    assert recalled(campaign, "那场大火是怎么回事")[0] == "乙"


def test_a_speakers_label_fires_no_entry_when_names_are_not_scanned(campaign, add, mode):
    add("Ash")
    add("Birch")
    campaign.configure({"keywords.include_names": False})
    assert titles(campaign.recall(chat("Good day.", "Hello.", character="Ash & Birch"))) == []


def test_case_and_whole_words_can_be_set_for_one_entry(campaign, add, mode):
    add("Rose", case_sensitive=True)
    add("salt", whole_words=False)
    assert named(campaign, "A rose in the saltmarsh.") == ["salt"]
    assert named(campaign, "Rose waves.") == ["Rose"]


def test_zero_is_a_value(campaign, add, mode):
    add("Never", keys=["ferry"], probability=0)
    add("Least", keys=["ferry"], priority=0)
    add("Some", keys=["ferry"], priority=1)
    add("Blind", keys=["ferry"], scan_depth=0)
    assert named(campaign, "The ferry.") == ["Some", "Least"]


def test_a_probability_with_its_switch_off_always_passes(campaign, tmp_path, mode):
    book = tmp_path / "book.json"
    book.write_text(
        '{"entries": [{"comment": "A", "key": ["ferry"], "content": "x", '
        '"probability": 30, "useProbability": false}]}'
    )
    campaign.import_file(book)
    assert [recalled(campaign, "The ferry.") for _ in range(20)] == [["A"]] * 20


def test_a_probability_is_rolled_anew_for_each_reply(campaign, add, mode):
    add("ferry", probability=50)
    assert {len(recalled(campaign, "The ferry.")) for _ in range(60)} == {0, 1}


def test_recursion_crosses_books_but_not_from_an_entry_that_the_budget_cut(campaign, add, tmp_path):
    book = tmp_path / "book.json"
    book.write_text(
        '{"entries": [{"comment": "Marrow", "key": ["Marrow"], "content": "Old.", "ignoreBudget": true}]}'
    )
    campaign.import_file(book)
    add("ferry", "Kept by Marrow. " * 20)
    assert sorted(recalled(campaign, "The ferry.", mode="keywords")) == ["Marrow", "ferry"]
    assert recalled(campaign, "The ferry.", mode="keywords", budget=20) == []


def test_a_regex_that_backtracks_without_end_is_skipped_with_a_warning(campaign, add, mode):
    add("Trap", "Nothing.", keys=["/(a|aa)+(?=b)\\1c/"])
    add("ferry")
    result = campaign.recall(chat("The ferry " + "a" * 80 + " b c"))
    assert titles(result)[0] == "ferry"
    assert "A regex key of Trap is too slow, and was skipped." in result.trace.warnings


def test_secondary_keys_and_warm_up_explain_themselves(campaign, add, mode):
    add("ferry", secondary_keys=["night"], logic="not_any")
    add("mill", warmup=2)
    assert why(campaign, "ferry", "The ferry at night.") == "one of its NOT keys is there"
    assert (
        why(campaign, "mill", "The mill.") == "its warm-up needs 2 occurrences of its keys, and there are 1"
    )
    assert named(campaign, "The mill, the mill!") == ["mill"]


def test_half_an_emoji_costs_no_reply(campaign, add, embedder, mode):
    add("ferry")
    assert recalled(campaign, "The ferry \ud83d") == ["ferry"]
