import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.llm.answers import Roster, read_json

WANTED = {"entries": ["e1", 2]}


@pytest.mark.parametrize(
    "text",
    [
        '{"entries": ["e1", 2]}',
        'Sure!\n```json\n{"entries": ["e1", 2]}\n```\nI left out [e3], as it is not needed in this scene.',
        '<think>Perhaps {"entries": [9]}</think>{"entries": ["e1", 2]}',
        'Perhaps {"entries": [9, 8, 7]}</think>\n{"entries": ["e1", 2]}',
        'You want the form {"entries": ["ID", "ID", "ID"]}. Mine: {"entries": ["e1", 2]}',
        "{'entries': ['e1', 2,],}",
        "{entries: [e1, // the ferryman\n 2]}",
        """{"entries": ["e1" 2]} That's [all.""",
        'A stray { and a } first. {"entries": ["e1", 2]}',
    ],
)
def test_a_small_models_habits_are_read(text):
    assert read_json(text, ["entries"]) == WANTED


@pytest.mark.parametrize(
    "text", ["", "I can't help.", '<think>{"entries": [1]} and so', '{"entries": [', "[" * 5000, '{"a" 1}']
)
def test_what_says_nothing_whole_is_no_answer(text):
    assert read_json(text, ["entries"]) is None


@pytest.mark.parametrize(
    "text",
    [
        '{"entries": ["e1", 2, "e',
        '{"entries": ["e1", 2, 12',
        '{"entries": ["e1", 2], "reason": "Bec',
        'The form is {"entries": ["ID"]}. Mine: {"entries": ["e1", ',
        "{'entries': [{'id': 'e1', 'reason': 'Ends with ]}'}, {'id",
    ],
)
def test_an_answer_that_was_cut_off_is_no_answer(text):
    assert read_json(text, ["entries"]) is None


def test_a_line_break_or_half_an_emoji_in_a_string_is_read():
    assert read_json('{"a": "one\ntwo", "b": "cut \\ud83d"}') == {"a": "one\ntwo", "b": "cut \ufffd"}


texts = st.text(st.characters(codec="utf-8", exclude_characters="<"))
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


@given(values, st.booleans())
def test_true_json_is_read_as_it_is(value, escaped):
    assert read_json(f"Here: {json.dumps({'it': value}, ensure_ascii=escaped)} Done.") == {"it": value}


@given(st.lists(st.integers(0, 9999), max_size=8), st.integers(0, 70))
def test_a_cut_never_changes_an_id(ids, length):
    kept = (read_json(json.dumps({"entries": ids})[:length]) or {}).get("entries", [])
    assert kept == ids[: len(kept)]


@given(st.text("[]{}\"':,\\ /\nae1<>"))
def test_any_text_gives_an_object_a_list_or_nothing(text):
    assert isinstance(read_json(text), dict | list | None)


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        *[(each, "e12") for each in ("e12", "E12", 12, 12.0, "12", "#12", "[e12]", "e12: Marrow")],
        *[(each, "e12") for each in ("old  marrow", {"id": 12}, {"id": "x", "title": "Old Marrow"})],
        ("7 Bells", "e3"),
        *[(each, None) for each in ("e99", "n12", 99, "Marrow's aunt", "", None, True, [12], {})],
    ],
)
def test_an_id_may_be_a_number_or_a_title_but_not_invented(reference, found):
    assert Roster({"e12": "Old Marrow", "e3": "7 Bells", "e7": "Ash", "e1": ""}).find(reference) == found


@pytest.mark.parametrize("before", ["", "<think>Hm, {</think>", "Hm.</think>", "```json\n"])
@pytest.mark.parametrize("said", ["She nods. <thought>He lies.</thought>", "<think>Run", "Go.</thought>"])
def test_a_tag_of_thinking_within_a_string_is_the_storys_own(before, said):
    assert read_json(f'{before}{{"content": "{said}"}}', ["content"]) == {"content": said}
