import copy

import pytest

from lorestone.chats.story import Habits, read_story
from lorestone.core.chat import Hints
from lorestone.core.results import Block
from lorestone.proxy.dialects import anthropic, openai
from lorestone.proxy.placement import place_lore
from tests.support.provider import prompt_text, refusal
from tests.support.shared import needs_shared
from tests.support.sillytavern import recorded

DEFAULT = [Block("system", "LAW"), Block("last_user", "LORE")]
MARK = {"cache_control": {"type": "ephemeral"}}
POSITIONS = [
    "before_card",
    "after_card",
    "before_note",
    "after_note",
    "before_examples",
    "after_examples",
    "outlet",
]


def placed(body, blocks=DEFAULT, dialect=openai, card=""):
    original = copy.deepcopy(body)
    story = read_story(list(dialect.DIALECT.pieces(body)), Hints(), Habits())
    result = place_lore(dialect.DIALECT, body, story, blocks, card)
    assert body == original
    return result


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def said(role, content):
    return {"role": role, "content": content}


def test_a_request_with_no_system_message_is_given_none():
    body = {"messages": [said("user", "Hail."), said("assistant", "Well met."), said("user", "Row.")]}
    assert placed(body)["messages"] == [
        said("user", "LAW\n\nHail."),
        said("assistant", "Well met."),
        said("user", "LORE\n\nRow."),
    ]


def test_constants_come_first_where_both_join_one_message():
    assert placed({"messages": [said("user", "Row.")]})["messages"] == [said("user", "LAW\nLORE\n\nRow.")]


def test_lore_follows_a_tools_result_and_leads_the_users_words():
    call = {"type": "tool_use", "id": "t", "name": "roll", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "11"}
    body = {
        "messages": [said("user", "Roll."), said("assistant", [call]), said("user", [result, text("Row.")])]
    }
    sent = placed(body, dialect=anthropic)
    assert sent["system"] == "LAW"
    assert sent["messages"][2]["content"] == [result, text("LORE\n\n"), text("Row.")]


def test_a_picture_with_no_words_still_takes_the_lore():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    body = {"messages": [said("user", "Hail."), said("assistant", "Yes?"), said("user", [picture])]}
    assert placed(body, DEFAULT[1:])["messages"][2]["content"] == [text("LORE\n\n"), picture]


def test_cache_marks_behind_the_lore_become_one_ahead_of_it():
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    body = {
        "system": [text("Narrate.", **MARK)],
        "messages": [
            said("user", [text("Hail.", **MARK)]),
            said("assistant", [thinking, text("Well met.")]),
            said("user", [text("Row.", **MARK), text("Now.", **MARK)]),
        ],
    }
    assert placed(body, dialect=anthropic) == {
        "system": [text("Narrate.\n\nLAW", **MARK)],
        "messages": [
            said("user", [text("Hail.", **MARK)]),
            said("assistant", [thinking, text("Well met.", **MARK)]),
            said("user", [text("LORE\n\n"), text("Row."), text("Now.")]),
        ],
    }


def test_a_mark_on_the_whole_request_moves_ahead_of_the_lore_too():
    body = {"messages": [said("user", "Hail."), said("assistant", "Well met."), said("user", "Row.")], **MARK}
    sent = placed(body, dialect=anthropic)
    assert "cache_control" not in sent
    assert sent["messages"][1]["content"] == [text("Well met.", **MARK)]


@pytest.mark.parametrize(("depth", "place"), [(0, 4), (1, 3), (2, 2), (9, 1)])
def test_lore_at_a_depth_is_a_message_with_that_many_after_it(depth, place):
    messages = [said("system", "Narrate."), said("user", "A"), said("assistant", "B"), said("user", "C")]
    sent = placed({"messages": messages}, [Block("at_depth", "LORE", depth, "assistant")])
    assert sent["messages"] == [*messages[:place], said("assistant", "LORE"), *messages[place:]]


@needs_shared
@pytest.mark.parametrize("number", [3, 18, 19, 21, 33, 38])
@pytest.mark.parametrize(
    ("position", "before", "after"),
    [
        ("before_card", "bad knee", "keeps the toll house"),
        ("after_card", "sealed letter", "[Example Chat]"),
        ("after_examples", "herons let you", "[Start a new Chat]"),
        ("before_note", "How much for the ferry?", "[Author note"),
        ("after_note", "river is rising.]", "Two coppers"),
        ("last_user", "at moonrise", "I pay"),
    ],
)
def test_the_authors_positions_are_found(number, position, before, after):
    dialect = anthropic if number > 31 else openai
    sent = prompt_text(
        placed(recorded(number)["body"], [Block(position, "LORE")], dialect, "Odile Vane keeps")
    )
    assert sent.index(before) < sent.index("LORE") < sent.index(after)


@needs_shared
@pytest.mark.parametrize("number", range(2, 47))
def test_lore_in_every_position_at_once_leaves_a_request_valid_and_whole(number):
    body, claude = recorded(number)["body"], recorded(number)["path"].endswith("messages")
    blocks = [*DEFAULT, *(Block(position, f"LORE-{position}") for position in POSITIONS)]
    blocks += [Block("at_depth", f"LORE-{depth}", depth) for depth in range(4)]
    sent = placed(body, blocks, anthropic if claude else openai)
    assert refusal(sent, anthropic=claude, strict=number in (19, 20, 21)) is None
    words = prompt_text(sent).split()
    lore = [block.text for block in blocks]
    assert sorted(word for word in words if word in lore) == sorted(lore)
    assert [word for word in words if word not in lore] == prompt_text(body).split()
