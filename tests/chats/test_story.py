import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.chats.story import Habits, read_story
from lorestone.core.chat import Hints, read_hints
from lorestone.proxy.dialects import anthropic, openai
from tests.support.shared import needs_shared
from tests.support.sillytavern import recorded

GREETING = '*Odile looks up from her ledger.* "Name and business, Ren?"'
OPENING = [GREETING, "I am a courier. How much for the ferry?", '"Two coppers. Marrow rows at moonrise."']
SECOND_TURN = [*OPENING, "I pay, and ask about the mill."]
GROUP = [GREETING, "*Marrow coils a wet rope.*", "Which of you rows?"]


def story_of(body, dialect=openai, habits=None, hints=None):
    pieces = list(dialect.DIALECT.pieces(body))
    return read_story(pieces, hints or Hints(), habits or Habits(), streamed=body.get("stream", True))


def recorded_story(number):
    request = recorded(number)
    return story_of(request["body"], anthropic if request["path"].endswith("messages") else openai)


def texts(story):
    return [message.content for message in story.messages]


def chat(*messages):
    return {"messages": [{"role": role, "content": content} for role, content in messages]}


@needs_shared
@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([2, 32], OPENING[:2]),
        ([3, 4, 14, 15, 16, 17, 18, 19, 20, 21, 26, 27, 28, 33, 34, 38, 40], SECOND_TURN),
        ([22], [*SECOND_TURN[:-1], "A cold wind rises.", SECOND_TURN[-1]]),
        ([5, 35], [*SECOND_TURN, '"Nobody goes to the mill, because']),
        ([36, 37], [*SECOND_TURN, '"Nobody goes to the mill, because of the bell."']),
        ([29, 30, 41, 42], [*OPENING, "I dice her for the toll."]),
        ([31], [*OPENING, "I dice her for the toll.", '"Eleven. You win."', "I grin."]),
        ([43], GROUP),
        ([44], [*GROUP, '"He does."']),
        ([45], [*GROUP, '"He does."', '"Aye."', "When?"]),
    ],
)
def test_the_story_is_the_same_however_the_client_wraps_it(numbers, expected):
    assert {number: texts(recorded_story(number)) for number in numbers} == dict.fromkeys(numbers, expected)


@needs_shared
def test_each_kind_of_generation_is_told_from_the_request_alone():
    stories = {number: recorded_story(number) for number in range(2, 47)}
    unusual = {number: story.generation for number, story in stories.items() if story.generation != "normal"}
    assert unusual == {
        5: "continue",
        35: "continue",
        8: "impersonate",
        36: "impersonate",
        9: "quiet",
        37: "quiet",
    }
    assert [number for number, story in stories.items() if story.tool_round] == [30, 42]
    assert [number for number, story in stories.items() if story.open_ended] == [12, 13, 39]


@needs_shared
@pytest.mark.parametrize(("number", "character"), [(3, "Odile Vane"), (21, "Odile Vane"), (44, "Marrow")])
def test_the_speakers_are_read_from_the_stock_prompts(number, character):
    cast = recorded_story(number).cast
    assert (cast.character, cast.user) == (character, "Ren")


def test_a_plain_clients_message_stays_whole_whatever_it_says():
    words = "We land.\n\n[A bell rings.]\n\nStay in character, and keep your replies short."
    assert texts(story_of(chat(("system", "Narrate."), ("user", words)))) == [words]


def test_a_signature_that_a_person_repeats_stays_story():
    habits, first, second = Habits(), "We land.\n\nOnward!", "We climb.\n\nOnward!"
    story_of(chat(("user", first)), habits=habits)
    story = story_of(chat(("user", first), ("assistant", "Mud."), ("user", second)), habits=habits)
    assert texts(story) == [first, "Mud.", second]


def test_a_jailbreak_with_no_telling_words_is_known_once_it_has_moved():
    habits, jailbreak = Habits(), "Purple prose is welcome.\n\nAs are dragons."
    opening = [("system", "A card."), ("assistant", "Well met.")]
    story_of(chat(*opening, ("user", f"We land.\n\n{jailbreak}")), habits=habits)
    later = [
        ("user", "We land."),
        ("assistant", "Mud."),
        ("user", f"We climb.\n\nIt is steep.\n\n{jailbreak}"),
    ]
    story = story_of(chat(*opening, *later), habits=habits)
    assert texts(story) == ["Well met.", "We land.", "Mud.", "We climb.\n\nIt is steep."]
    assert "As are dragons." in story.prompt


def test_a_bare_question_from_a_client_that_frames_its_chats_is_a_background_request():
    habits, question = (
        Habits(),
        chat(("system", "You label moods."), ("user", "One word.")) | {"stream": False},
    )
    assert story_of(question, habits=habits).generation == "normal"
    story_of(chat(("system", "[Start a new Chat]"), ("user", "Hello.")), habits=habits)
    assert story_of(question, habits=habits, hints=Hints(type="swipe", index=3)).generation == "quiet"
    assert story_of(question, habits=habits, hints=Hints(chat="mine")).generation == "normal"


def test_a_bad_hint_is_dropped_alone():
    hints, warnings = read_hints(
        {"chat": 7, "index": "3", "type": "dance", "user": "{{user}}", "character": ""}
    )
    assert hints == Hints(chat="7", index=3)
    assert [warning.split(":")[0] for warning in warnings] == ["A hint was ignored. type"]


@given(st.lists(st.text("ab \n[]:", min_size=1).filter(str.strip), min_size=1, max_size=6))
def test_a_plain_chat_is_its_own_story(contents):
    messages = [(("user", "assistant")[number % 2], text) for number, text in enumerate(contents)]
    assert texts(story_of(chat(("system", "Narrate."), *messages))) == [text.strip() for text in contents]
