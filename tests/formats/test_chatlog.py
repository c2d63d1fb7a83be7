import json

import pytest

from lorestone import FormatError
from lorestone.formats.chatlog import read_messages
from lorestone.store import chats
from tests.formats.files import harbour, save

LOG = [
    {"user_name": "unused", "character_name": "unused", "chat_metadata": {}},
    {"name": "Nessa", "is_user": False, "mes": "Ahoy."},
    {"name": "Ren", "is_user": "true", "mes": {"message": "Which\u2028way?"}},
    {"name": "System", "is_system": True, "mes": "A hidden note."},
    {"name": "Nessa", "mes": "West.", "swipes": ["East.", "West."], "swipe_id": 1},
    {"name": "Sky", "mes": "It rains.", "extra": {"type": "narrator"}},
]


def lines(records):
    return "\r\n".join(json.dumps(each, ensure_ascii=False) for each in records)


def stored(campaign):
    """Each chat as its head's text, and each turn's text with its parent's."""
    found = []
    with campaign._runtime.database.read() as connection:
        for chat in chats.of_campaign(connection, campaign._record.id):
            tree = chats.tree(connection, chat.id)
            text = {turn.id: turn.content for turn in tree}
            found.append((text[chat.head_id], {turn.content: text.get(turn.parent_id) for turn in tree}))
    return found


def test_a_log_is_read_along_its_chosen_swipes(tmp_path):
    assert read_messages(save(tmp_path / "chat.jsonl", lines(LOG))) == [
        ("assistant", "Ahoy.", "Nessa"),
        ("user", "Which\u2028way?", "Ren"),
        ("assistant", "West.", "Nessa"),
        ("system", "It rains.", "Sky"),
    ]


MESSAGES = [
    {"role": "user", "name": "Ren", "content": [{"type": "text", "text": "Hi."}, {"type": "image_url"}]},
    {"role": "tool", "content": "42"},
    {"role": "assistant", "content": "Ahoy."},
]


@pytest.mark.parametrize("content", [MESSAGES, {"model": "m", "messages": MESSAGES}, lines(MESSAGES)])
def test_role_and_content_messages_are_read_in_any_wrapping(tmp_path, content):
    assert read_messages(save(tmp_path / "chat.json", content)) == [
        ("user", "Hi.", "Ren"),
        ("assistant", "Ahoy.", ""),
    ]


def test_a_lorebook_is_not_a_chat(tmp_path):
    with pytest.raises(FormatError, match=r"book\.json is not a chat"):
        read_messages(save(tmp_path / "book.json", harbour()))


def test_a_log_becomes_a_chat_with_its_swipes_and_grows_on_the_next_import(campaign, load):
    load(lines(LOG[:-1]), "voyage.jsonl")
    assert load(lines(LOG), "voyage.jsonl").messages == 4
    load(lines(LOG), "a copy.jsonl")
    way = "Which\u2028way?"
    assert stored(campaign) == [
        ("It rains.", {"Ahoy.": None, way: "Ahoy.", "East.": way, "West.": way, "It rains.": "West."})
    ]


def test_logs_that_share_only_a_greeting_stay_apart(campaign, load):
    load(lines(LOG), "chat.jsonl")
    load(lines([*LOG[:2], {"is_user": True, "mes": "Goodbye."}]), "chat.jsonl")
    assert [head for head, _ in stored(campaign)] == ["Goodbye.", "It rains."]


def test_a_line_cut_short_is_reported_and_the_rest_load(load):
    report = load(lines(LOG)[:-9], "chat.jsonl")
    assert report.messages == 3
    assert report.warnings == ["chat.jsonl: line 6 is damaged (expected a JSON object), and was skipped."]
