from hypothesis import given
from hypothesis import strategies as st

from lorestone.chats.paths import add_reply, follow
from lorestone.chats.story import Cast, Story
from lorestone.core.chat import Hints, Message

GREETING = "The ferryman looks up from his rope and asks your business."
LINES = [
    "I need to cross before the moon is up.",
    "Two coppers, he says, and spits over the side.",
    "What happened to the mill?",
    "It burned in the spring; nobody will say who lit it.",
    "We push off into the current.",
    "Halfway over, a bell sounds from under the water.",
    "I ask him to stop rowing.",
    "He pretends not to hear, and hums an old hymn.",
]


class Client:
    """Sends histories as a chat client would. They alternate from the greeting unless roles are given."""

    def __init__(self):
        self.trees = []

    def send(self, history, reply="", *, start=0, **fields):
        hints = Hints(**fields.pop("hints", {}))
        messages = [
            each if isinstance(each, Message) else Message(("assistant", "user")[number % 2], each)
            for number, each in enumerate(history)
        ]
        self.place = follow(self.trees, "campaign", Story(messages[start:], **fields), hints)
        if tree := self.place.tree:
            self.trees = [tree, *(other for other in self.trees if other is not tree)]
        return add_reply(self.place, Message("assistant", reply, fields.get("cast", Cast()).character))

    def play(self, lines, **fields):
        return [self.send([GREETING, *lines[:n]], lines[n], **fields) for n in range(1, len(lines), 2)]

    def path(self):
        return list(self.place.tree.back_from(self.place.tree.head))[::-1]

    def ids(self):
        return [turn.id for turn in self.path()]

    def texts(self):
        return [turn.content for turn in self.path()]


def test_a_chat_that_goes_on_is_one_line_of_turns():
    client = Client()
    client.play(LINES)
    assert client.texts() == [GREETING, *LINES]
    assert [len(tree.turns) for tree in client.trees] == [9]


def test_swipes_are_siblings_and_the_next_request_shows_which_was_kept():
    client, asked = Client(), [GREETING, LINES[0]]
    first, second = client.send(asked, LINES[1]), client.send(asked, "No crossings tonight, friend.")
    assert (client.place.generation, second.parent_id) == ("swipe", first.parent_id)
    client.send([*asked, LINES[1], LINES[2]])
    assert client.ids()[2] == first.id


def test_two_swipes_with_the_same_text_are_two_replies_and_the_later_is_kept():
    client, asked = Client(), [GREETING, LINES[0]]
    first, second = client.send(asked, LINES[1]), client.send(asked, LINES[1])
    client.send([*asked, LINES[1], LINES[2]])
    assert client.ids()[2] == second.id != first.id


def test_a_reply_is_found_again_after_the_client_has_trimmed_it():
    client = Client()
    reply = client.send([GREETING, LINES[0]], f"Marrow: {LINES[1]}\nRen: " + "I say nothing at all. " * 20)
    client.send([GREETING, *LINES[:3]])
    assert (client.ids()[2], client.texts()[2]) == (reply.id, LINES[1])


def test_rewriting_an_old_message_keeps_every_turn():
    client = Client()
    client.play(LINES)
    ids, edited = client.ids(), [GREETING, LINES[0], "Quite other words.", *LINES[2:], "And then?"]
    client.send(edited)
    assert (client.ids()[:-1], client.texts()) == (ids, edited)


def test_a_deleted_message_leaves_the_path_alone_and_can_come_back():
    client = Client()
    client.play(LINES)
    ids = client.ids()
    client.send([GREETING, *LINES[:2], *LINES[4:], "And then?"])
    assert client.ids()[:-1] == ids[:3] + ids[5:]
    assert [turn.position for turn in client.path()] == list(range(8))
    client.send([GREETING, *LINES, "And then?"])
    assert client.ids()[:-1] == ids


def test_other_words_from_the_user_start_a_branch():
    client = Client()
    replies = client.play(LINES)
    client.send([GREETING, *LINES[:2], "What happened to the mall?"])
    assert (client.place.last.parent_id, len(client.place.tree.turns)) == (replies[0].id, 10)


def test_two_chats_with_one_greeting_stay_apart_even_when_every_reply_is_the_same():
    client, chats = Client(), {"north": [GREETING], "south": [GREETING]}
    for step in range(4):
        for way, history in chats.items():
            history.append(f"I go {way}." if step == 0 else "Go on.")
            client.send(history, LINES[1])
            history.append(LINES[1])
            assert client.texts() == history
    assert [len(tree.turns) for tree in client.trees] == [9, 9]


def test_a_window_that_has_moved_on_keeps_its_past():
    client = Client()
    client.play(LINES)
    client.send([GREETING, *LINES, "And then?"], start=8)
    assert (client.place.length, client.place.before.content, len(client.trees)) == (10, LINES[6], 1)


def test_a_chat_first_met_midway_takes_its_length_from_the_index_and_can_learn_its_past():
    client = Client()
    reply = client.send([GREETING, *LINES[:7]], LINES[7], start=4, hints={"index": 7})
    assert reply.position == 8
    client.send([GREETING, *LINES, "And then?"])
    assert (client.texts()[:-1], client.ids()[8]) == ([GREETING, *LINES], reply.id)


def test_the_chat_hint_keeps_twins_apart_and_joins_strangers():
    client = Client()
    client.play(LINES, hints={"chat": "a"})
    client.play(LINES, hints={"chat": "b"})
    client.send([Message("user", LINES[2])], hints={"chat": "a", "index": 9})
    assert client.texts() == [GREETING, *LINES, LINES[2]]
    assert {tree.chat.hint: len(tree.turns) for tree in client.trees} == {"a": 10, "b": 9}


def test_a_chat_keeps_its_turns_when_hints_are_switched_on():
    client = Client()
    client.play(LINES)
    client.send([GREETING, *LINES, "And then?"], hints={"chat": "a"})
    assert [(tree.chat.hint, len(tree.turns)) for tree in client.trees] == [("a", 10)]


def test_two_replies_that_the_client_merged_are_still_two():
    client, asked = Client(), [GREETING, *LINES[:2]]
    replies = [client.send(asked[:2], LINES[1]), client.send(asked, LINES[3])]
    client.send([*asked[:2], f"{LINES[1]}\n\n{LINES[3]}", LINES[4]])
    assert client.ids()[2:4] == [reply.id for reply in replies]


def test_closing_words_in_the_assistants_role_are_a_prefill_unless_they_are_the_last_reply():
    client, asked = Client(), [GREETING, LINES[0]]
    reply = client.send([*asked, "Two"], LINES[1], open_ended=True)
    assert client.texts() == [*asked, LINES[1]]
    assert client.send([*asked, LINES[1]], "Well?", open_ended=True).id == reply.id
    assert client.texts() == [*asked, f"{LINES[1]} Well?"]


def test_a_background_request_leaves_no_mark():
    client = Client()
    client.play(LINES)
    before = client.ids()
    assert client.send([GREETING, *LINES[:3]], "A summary.", generation="quiet") is None
    assert (client.ids(), len(client.place.tree.turns)) == (before, 9)


@given(
    st.lists(
        st.tuples(st.sampled_from(["say", "say", "swipe", "edit", "delete", "back"]), st.integers(0, 99))
    )
)
def test_whatever_a_user_does_the_path_is_the_history_and_the_tree_is_sound(actions):
    client, history = Client(), [Message("assistant", GREETING)]
    for action, number in actions:
        place = 1 + number % len(history)
        if action == "edit" and place < len(history):
            history[place] = history[place]._replace(content=f"Edited {number}.")
        elif action == "delete":
            del history[place : place + 1]
        elif action in ("swipe", "back"):
            del history[-1 if action == "swipe" and len(history) > 1 else place :]
        if action == "say" or history[-1].role != "user":
            history.append(Message("user", LINES[number % 4 * 2]))
        reply = client.send(history, LINES[number // 4 % 4 * 2 + 1])
        history.append(reply.message)
        assert [turn.message for turn in client.path()][-len(history) :] == history
        tree = client.place.tree
        assert tree.path_to(tree.head)[:2] == (client.path(), set(client.ids()))
        assert all(
            turn.position == tree.parent(turn).position + 1 for turn in tree.turns.values() if turn.parent_id
        )


@given(st.lists(st.tuples(st.sampled_from("AB"), st.booleans()), max_size=25), st.integers(6, 30))
def test_in_a_group_each_speaker_keeps_just_what_they_were_sent(rounds, window):
    """Each round has a speaker, and may be private to them. The index counts every message."""
    client, said = Client(), []
    for number, (speaker, is_private) in enumerate([("A", False), ("B", False), *rounds]):
        hearers = speaker if is_private else "AB"
        said.append((Message("user", f"{number * 7919} is what I ask of you"), hearers))
        heard = [message for message, who in said if speaker in who]
        reply = f"{number * 104729}, says {speaker}, and spits over the side of the boat."
        hints = {"chat": "one", "index": len(said) - 1}
        turn = client.send(heard, reply, start=-window, cast=Cast(speaker), hints=hints)
        said.append((turn.message, hearers))
        known = [each.content for each in client.path() if not each.is_kept_from(speaker)]
        assert known == [*(message.content for message in heard), reply]
