"""What a reply wrote is seen only along its own path."""

import pytest
from sqlalchemy import insert, update

from lorestone.core.chat import Message, Scene
from lorestone.core.entry import Lore
from lorestone.core.view import View
from lorestone.recall import engine
from lorestone.store import books, entries, revisions, tables
from lorestone.store.database import count_change
from lorestone.store.entries import Origin

pytestmark = pytest.mark.both_databases


class Story:
    """Chat `a` has a question with two replies, `a1` and `a2`. Chat `b` has one question."""

    def __init__(self, campaign):
        self.runtime = campaign._runtime
        self.record = self.runtime.campaign()
        self.marrow = campaign.record("Marrow", "Rows.", keys=["Marrow"])
        with self.runtime.database.write() as connection:
            for chat in "ab":
                row = {
                    "id": chat,
                    "campaign_id": self.record.id,
                    "title": "",
                    "created_at": 0,
                    "updated_at": 0,
                }
                connection.execute(insert(tables.chats).values(row))
        for turn, parent, role in [
            ("a", None, "user"),
            ("b", None, "user"),
            ("a1", "a", "assistant"),
            ("a2", "a", "assistant"),
        ]:
            self.say(turn, parent, role)

    def say(self, turn, parent, role):
        row = {"id": turn, "chat_id": turn[0], "parent_id": parent, "role": role}
        with self.runtime.database.write() as connection:
            connection.execute(
                insert(tables.turns).values(**row, position=0, name="", content="", created_at=0)
            )
            connection.execute(update(tables.chats).where(tables.chats.c.id == turn[0]).values(head_id=turn))
            count_change(connection)

    def view(self, turn):
        return View(self.record.id, turn, "writer")

    def write(self, turn, **fields):
        with self.runtime.database.write() as connection:
            seen = entries.get(connection, self.view(turn), self.marrow.id)
            entries.revise(connection, seen, fields, Origin("model", reply=self.view(turn)))

    def lore(self, turn):
        scene = Scene([Message("user", "Marrow")])
        hits = engine.recall(self.runtime, self.view(turn), scene, self.runtime.settings())[0].hits
        return sorted(hit.entry.content for hit in hits)


@pytest.fixture
def story(campaign):
    return Story(campaign)


def test_each_swipe_has_its_own_writes(story):
    story.write("a1", content="Drowned.")
    story.write("a2", deleted=True)
    assert [story.lore(turn) for turn in ("a1", "a2", "a", "a1")] == [
        ["Drowned."],
        [],
        ["Rows."],
        ["Drowned."],
    ]


def test_pages_see_the_newest_reply_at_once_and_other_chats_when_the_story_moves_on(campaign, story):
    story.write("a2", content="Ashore.")
    assert (campaign.entry("Marrow").content, story.lore("b")) == ("Ashore.", ["Rows."])
    story.say("a3", "a2", "user")
    assert story.lore("b") == ["Ashore."]


def test_only_a_chat_that_has_moved_is_walked_again(story, monkeypatch):
    story.write("a2", content="Ashore.")
    story.write("b", summary="Wet.")
    assert story.lore("b") == ["Rows."]
    walked, walk = [], revisions._latest_paths

    def noting(*given, writing_in=()):
        walked.extend(writing_in)
        return walk(*given, writing_in=writing_in)

    monkeypatch.setattr(revisions, "_latest_paths", noting)
    story.say("a3", "a2", "user")
    assert (story.lore("b"), walked) == (["Ashore."], ["a"])


def test_an_entry_that_a_reply_made_goes_with_the_reply(campaign, story):
    with story.runtime.database.write() as connection:
        lore = Lore(title="Grave", content="By the weir.", keys=["Marrow"])
        entries.add(connection, story.record.own_book_id, [lore], Origin("model", reply=story.view("a1")))
    assert (story.lore("a1"), story.lore("a2")) == (["By the weir.", "Rows."], ["Rows."])
    assert [entry.title for entry in campaign.entries()] == ["Marrow"]


def test_a_persons_edit_stands_on_every_path(campaign, story):
    story.write("a1", content="Drowned.")
    story.write("a2", summary="Wet.")
    campaign.revise(story.marrow.id, version=3, content="Retired.")
    assert [story.lore(turn) for turn in ("a1", "a2", "b")] == [["Retired."]] * 3


def test_a_replys_write_to_a_shared_book_stays_in_its_campaign(codex, story):
    other = codex.campaign("other", create=True)
    with story.runtime.database.write() as connection:
        books.attach(connection, story.runtime.campaign("other").id, story.record.own_book_id)
    story.write("a2", content="Ashore.")
    assert other.entry("Marrow").content == "Rows."
