"""Any play with two chats, against a simple model of what each should know. The writer is scripted.

LORESTONE_EXAMPLES sets how many plays are tried.
"""

import itertools
import os
import re
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.playing import Chat, call, calling
from tests.support.server import serving

WRITES = st.sets(st.sampled_from(["entry", "line", "count", "note"]))
HINTS = st.sampled_from(["first", "second"])
PLACES = st.integers(0, 99)


@dataclass(eq=False)
class StoredChat:
    # The numbers of the replies on its latest path, and what each reply on any path wrote.
    path: list = field(default_factory=list)
    wrote: dict = field(default_factory=dict)
    after: "StoredChat | None" = None

    def line(self):
        """It, and the chats that it continues."""
        return [self, *(self.after.line() if self.after else ())]

    def facts(self, replies):
        return {fact for number in replies for fact in self.wrote.get(number, ())}


@dataclass
class World:
    """What Lorestone should hold of one campaign."""

    is_shared: bool
    chats: dict = field(default_factory=dict)
    # Each with whether its writes were kept, and its hint.
    forgotten: list = field(default_factory=list)
    by_people: set = field(default_factory=lambda: {"draft-0"})

    def kept_of(self, line):
        return [chat for chat in line if all(kept or each is not chat for each, kept, _ in self.forgotten)]

    def known_to(self, hint, replies):
        """Its playthrough; if shared, the other chats' paths too, but for their newest replies and notes."""
        own = self.chats.get(hint, StoredChat())
        inherited = {fact for chat in self.kept_of(own.line()[1:]) for fact in chat.facts(chat.path)}
        others = [chat.facts(chat.path[:-1]) for name, chat in self.chats.items() if name != hint]
        others += [chat.facts(chat.path) for chat, kept, _ in self.forgotten if kept]
        shared = {
            fact for facts in others for fact in facts if self.is_shared and not fact.startswith("note")
        }
        return self.by_people | shared | inherited | own.facts(replies)


def replies_in(history):
    """A reply is known by its number, and Lorestone's answer to a command by the reply before."""
    return [int(found[1]) if (found := re.match(r"Reply (\d+)", text)) else None for text in history[2::2]]


def check(prompt, facts):
    counted = {fact for fact in facts if fact.startswith("count")}
    assert sorted(re.findall(r"(?:entry|line|note|draft)-\d+", prompt)) == sorted(facts - counted)
    assert f"count: {len(counted)}\n" in prompt


class Play(RuleBasedStateMachine):
    def __init__(self, table, scope):
        super().__init__()
        self.table, self.numbers, self.codex = table, itertools.count(1), table.codex
        table.server.put("/api/backup", content=table.blank).raise_for_status()
        self.name, self.worlds, self.backup = "ashvale", {"ashvale": World(scope == "campaign")}, None
        # The client's side, which no restore reaches: each chat's messages, and every path that it took.
        self.histories = {hint: [f"Odile looks up, for the {hint} time."] for hint in ("first", "second")}
        self.paths = {hint: [list(history)] for hint, history in self.histories.items()}

    @property
    def world(self):
        return self.worlds[self.name]

    @property
    def api(self):
        return f"/api/campaigns/{self.name}"

    def client(self, hint):
        chat = Chat(self.table.server, self.table.provider, campaign=self.name, chat=hint)
        chat.history = self.histories[hint]
        return chat

    def words(self, kind):
        number = next(self.numbers)
        return number, f"{kind} {number} " + " ".join(
            f"{kind[0]}{number * 7919 % 1009}x{n}" for n in range(5)
        )

    def answer(self, hint, writes):
        """The writer replies to the chat as it stands, and is told just what the model says."""
        (number, text), chat = self.words("Reply"), self.client(hint)
        calls = {
            "entry": call("record_lore", title=f"E{number}", content=f"entry-{number}", keys=["everything"]),
            "line": call("revise_lore", entry="Old Marrow", content=f"line-{number}"),
            "count": call("track_lore", tracker="Tally", field="count", value=1, action="add"),
            "note": call("notebook", title=f"N{number}", content=f"note-{number}"),
        }
        known, asked = self.world.known_to(hint, replies_in(chat.history)), len(chat.provider.received)
        chat.history.append(chat.ask(*[calling(*map(calls.get, sorted(writes)))] * bool(writes), text))
        check(chat.provider.received[asked].text, known)
        self.stored(hint).wrote[number] = {f"{kind}-{number}" for kind in writes}

    def stored(self, hint):
        self.table.server.get(f"{self.api}/chats")
        chat = self.world.chats.setdefault(hint, StoredChat())
        chat.path = replies_in(self.histories[hint])
        self.paths[hint].append(list(self.histories[hint]))
        return chat

    @rule(hint=HINTS, writes=WRITES)
    def reply(self, hint, writes):
        self.histories[hint].append(self.words("Line")[1] + " everything")
        self.answer(hint, writes)

    @rule(hint=HINTS, writes=WRITES)
    def swipe(self, hint, writes):
        if self.histories[hint][-1].startswith("Reply"):
            self.histories[hint].pop()
            self.answer(hint, writes)

    @rule(hint=HINTS, place=PLACES, cut=st.integers(0, 2), writes=WRITES)
    def branch(self, hint, place, cut, writes):
        path = self.paths[hint][place % len(self.paths[hint])]
        self.histories[hint] = path[: max(len(path) - 2 * cut, 1)]
        self.reply(hint, writes)

    @rule(hint=HINTS, place=PLACES, writes=WRITES)
    def edit_a_message(self, hint, place, writes):
        history = self.histories[hint]
        if told := [number for number, text in enumerate(history) if text.startswith(("Line", "Reply"))]:
            history[told[place % len(told)]] += " (edited)"
        self.reply(hint, writes)

    @rule(hint=HINTS, place=PLACES, writes=WRITES)
    def delete_an_exchange(self, hint, place, writes):
        history = self.histories[hint]
        start = 1 + 2 * (place % max(len(history) // 2, 1))
        del history[start : start + 2]
        self.reply(hint, writes)

    @rule(adds=st.booleans())
    def edit_an_entry_by_hand(self, adds):
        campaign, number = self.codex.campaign(self.name), next(self.numbers)
        entry = campaign.entry("Old Marrow")
        content = re.sub(r"draft-\d+", f"draft-{number}", entry.content) + f"\nline-{number}" * adds
        campaign.revise(entry.id, version=entry.version, content=content)
        kept = {fact for fact in self.world.by_people if not fact.startswith("draft")}
        self.world.by_people = kept | {f"draft-{number}"} | ({f"line-{number}"} if adds else set())

    @rule(hint=HINTS)
    def undo(self, hint):
        said = self.client(hint).say("!undo")
        chat = self.stored(hint)
        notes = {number: {f"note-{number}"} & chat.facts([number]) for number in chat.path}
        undoable = [number for number in chat.path if chat.facts([number]) != notes[number]]
        assert ("Took back" if undoable else "No model has written") in said
        chat.wrote |= {number: notes[number] for number in undoable[-1:]}

    def ids(self):
        return {chat["hint"]: chat["id"] for chat in self.table.server.get(f"{self.api}/chats").json()}

    @precondition(lambda self: self.world.chats)
    @rule(hint=HINTS, links=st.booleans())
    def continue_the_other_chat(self, hint, links):
        if chat := self.world.chats.get(hint):
            other = next((name for name in self.world.chats if name != hint and links), None)
            answer = self.table.server.put(
                f"{self.api}/chats/{self.ids()[hint]}/after", json={"after": other}
            )
            circles = bool(other) and chat in self.world.chats[other].line()
            assert answer.is_success != circles
            chat.after = chat.after if circles else self.world.chats.get(other)

    @precondition(lambda self: self.world.chats)
    @rule(hint=HINTS)
    def make_canon(self, hint):
        if hint in self.world.chats:
            self.table.server.post(f"{self.api}/chats/{self.ids()[hint]}/canon", json={}).raise_for_status()
            for chat in self.world.kept_of(self.world.chats[hint].line()):
                moved = {fact for fact in chat.facts(chat.path) if not fact.startswith("note")}
                self.world.by_people |= moved
                chat.wrote = {number: facts - moved for number, facts in chat.wrote.items()}

    @rule(hint=HINTS, keep=st.booleans())
    def forget_a_chat(self, hint, keep):
        for chat in self.table.server.get(f"{self.api}/chats").json():
            if chat["hint"] == hint:
                self.table.server.delete(f"{self.api}/chats/{chat['id']}?keep_writes={keep}")
                self.world.forgotten.append((self.world.chats.pop(hint), keep, hint))

    @precondition(lambda self: self.world.forgotten and self.world.forgotten[-1][2] not in self.world.chats)
    @rule()
    def bring_a_chat_back(self):
        latest = self.table.server.get(f"{self.api}/binned-chats").json()[0]
        self.table.server.post(f"{self.api}/binned-chats/{latest['id']}/restore").raise_for_status()
        self.world.chats[latest["hint"]] = self.world.forgotten.pop()[0]

    @precondition(lambda self: len(self.worlds) < 3)
    @rule()
    def fork(self):
        name = f"fork-{next(self.numbers)}"
        self.table.server.post(f"{self.api}/fork", json={"name": name}).raise_for_status()
        self.worlds[name], self.name = deepcopy(self.world), name

    @precondition(lambda self: len(self.worlds) > 1)
    @rule(place=PLACES)
    def play_in_another_campaign(self, place):
        self.name = list(self.worlds)[place % len(self.worlds)]

    @rule()
    def back_up(self):
        self.backup = self.table.server.get("/api/backup").content, deepcopy(self.worlds)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        self.table.server.put("/api/backup", content=self.backup[0]).raise_for_status()
        self.worlds = deepcopy(self.backup[1])
        self.name = self.name if self.name in self.worlds else "ashvale"

    @rule()
    def restart(self):
        self.table.restart()

    @invariant()
    def each_chat_knows_what_the_model_says(self):
        for hint, chat in self.world.chats.items():
            if replies_in(self.histories[hint]) == chat.path:
                check(
                    self.client(hint).next_prompt("Tell me everything."), self.world.known_to(hint, chat.path)
                )


class Table(ExitStack):
    """The server that all the plays share, and the codex that each starts from."""

    def __init__(self, codex, provider):
        super().__init__()
        self.codex, self.provider = codex, provider
        self.restart()
        self.blank = self.server.get("/api/backup").content

    def restart(self):
        self.close()
        self.server = self.enter_context(serving(self.codex.location, self.provider.url))


@pytest.mark.parametrize("scope", ["playthrough", "campaign"])
def test_each_chat_knows_exactly_what_its_story_and_people_wrote(codex, campaign, provider, scope):
    campaign.configure({"memory.scope": scope, "tools.enabled": True, "recall.limit": 0, "recall.budget": 0})
    campaign.memory.add_tracker("Tally", [{"name": "count", "type": "number", "value": 0}])
    campaign.record("Old Marrow", "Keeps the ferry, says draft-0.", keys=["everything"])
    patient = settings(
        max_examples=int(os.environ.get("LORESTONE_EXAMPLES", 8)),
        stateful_step_count=20,
        suppress_health_check=list(HealthCheck),
    )
    with Table(codex, provider) as table:
        run_state_machine_as_test(lambda: Play(table, scope), settings=patient)
