from hypothesis import given
from hypothesis import strategies as st

from lorestone.index.passages import Text, cues, cues_by_passage, cut, wants_an_answer

PROSE = st.lists(
    st.text(max_size=30)
    | st.sampled_from([". ", "! The ", "\n", "\n\n", "河水。", "word " * 60, "x" * 700, '." ']),
    max_size=40,
).map("".join)


@given(PROSE.filter(lambda text: "#" not in text and "**" not in text))
def test_passages_keep_every_word_in_order_and_none_is_long(text):
    passages = [text[start:end] for start, end, _ in cut(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert max(len(each.strip()) for each in passages) <= 600


@given(PROSE)
def test_any_message_has_from_one_to_fifteen_cues(text):
    assert 1 <= len(cues(text)) <= 15


@given(PROSE)
def test_each_cue_is_shared_out_whole_among_the_passages(text):
    if (shares := cues_by_passage(text)) is not None:
        assert len(shares) == len(cut(text))
        assert [round(sum(each), 6) for each in zip(*shares, strict=True)] == [1] * len(cues(text))


def test_a_passage_has_the_cues_that_stand_in_it():
    first, second = "The ferry noses into the reeds at dusk. " * 5, "Marrow counts his coins twice. " * 3
    assert cues_by_passage(f"Ren: {first}\n{second}") == [[1] * 5 + [0] * 3, [0] * 5 + [1] * 3]
    assert cues_by_passage(first * 40) is None


def test_a_passage_is_embedded_under_its_headings():
    text = "A city.\n\n## Taverns\nThe Eel.\n\n### Prices\nHigh.\n\n## Walls\nThick."
    assert Text(text, "Velmora", summary="In short.").pieces() == [
        "Velmora: A city.",
        "Velmora, Taverns: The Eel.",
        "Velmora, Taverns, Prices: High.",
        "Velmora, Walls: Thick.",
        "Velmora: In short.",
    ]


def test_a_question_is_a_cue_of_its_own_and_a_scrap_joins_its_neighbour():
    assert cues('Ren: Hm. "Go!" said Mr. Crake, and we went. Why? The night was long and cold.') == (
        'Hm. "Go!" said Mr. Crake, and we went.',
        "Why?",
        "The night was long and cold.",
    )


def test_a_question_is_known_without_its_mark():
    asking = ["where did we leave the key", "I ask about her twin.", "He wonders who paid.", "Кто заплатил?"]
    telling = ["When we came, it rained.", "What a night!", "How kind of you.", "I go home."]
    assert [wants_an_answer(each) for each in asking + telling] == [True] * 4 + [False] * 4
