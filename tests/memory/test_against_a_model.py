"""Any play of replies, swipes, returns and deletions, against a simple model of what should be known."""

import itertools
import re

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

WRITES = st.sets(st.sampled_from(["entry", "count", "note"]))


def test_the_writer_knows_exactly_what_its_path_and_people_wrote(server, provider, codex):
    numbers = itertools.count()

    class Story(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            name = f"world-{next(numbers)}"
            self.campaign = codex.campaign(name, create=True)
            self.campaign.configure({"tools.enabled": True, "recall.limit": 0, "recall.budget": 0})
            self.campaign.memory.add_tracker("Tally", [{"name": "count", "type": "number", "value": 0}])
            self.chat = Chat(server, provider, campaign=name, chat="only")
            # The model: what each reply wrote, by its text; what people wrote; every path ever taken.
            self.wrote, self.by_people, self.paths = {}, set(), [list(self.chat.history)]

        def reply(self, writes):
            number = next(numbers)
            text = f"Reply {number} " + " ".join(f"w{number}x{n}" for n in range(5))
            calls = {
                "entry": call(
                    "record_lore", title=f"E{number}", content=f"entry-{number}", keys=["everything"]
                ),
                "count": call("track_lore", tracker="Tally", field="count", value=1, action="add"),
                "note": call("notebook", title=f"N{number}", content=f"note-{number}"),
            }
            self.wrote[text] = {f"{kind}-{number}" for kind in writes}
            return [*([calling(*(calls[kind] for kind in sorted(writes)))] if writes else []), text]

        @rule(writes=WRITES)
        def say(self, writes):
            number = next(numbers)
            self.chat.say(
                f"Line {number} " + " ".join(f"u{number}x{n}" for n in range(5)), *self.reply(writes)
            )
            self.paths.append(list(self.chat.history))

        @precondition(lambda self: len(self.chat.history) > 1)
        @rule(writes=WRITES)
        def swipe(self, writes):
            self.chat.swipe(*self.reply(writes))
            self.paths.append(list(self.chat.history))

        @precondition(lambda self: len(self.chat.history) > 1)
        @rule()
        def delete_the_last_exchange(self):
            del self.chat.history[-2:]

        @rule(data=st.data())
        def return_to_an_earlier_path(self, data):
            self.chat.history = list(data.draw(st.sampled_from(self.paths)))

        @rule()
        def a_person_writes(self):
            fact = f"entry-{next(numbers)}"
            self.campaign.record(fact.upper(), fact, keys=["everything"])
            self.by_people.add(fact)

        @invariant()
        def the_prompt_holds_what_the_model_says(self):
            prompt = self.chat.next_prompt("Tell me everything.")
            facts = self.by_people.union(*(self.wrote.get(text, ()) for text in self.chat.history))
            counted = {fact for fact in facts if fact.startswith("count")}
            assert set(re.findall(r"(?:entry|note)-\d+", prompt)) == facts - counted
            assert f"count: {len(counted)}\n" in prompt

    patient = settings(max_examples=20, stateful_step_count=12, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Story, settings=patient)
