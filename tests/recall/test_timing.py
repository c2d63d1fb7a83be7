import pytest

from tests.support.story import named, recalled

QUIET = "Nothing happens."


def lengths_with_it(campaign, said):
    """Play a greeting and five exchanges. `said` gives the user's message at each length of the chat."""
    texts, found = ["Hello."], []
    for length in (2, 4, 6, 8, 10):
        texts.append(said(length))
        found += [length] * ("ferry" in named(campaign, *texts))
        texts.append(QUIET)
    return found


@pytest.mark.parametrize(
    ("rules", "always", "expected"),
    [
        ({"sticky": 3}, False, [2, 4]),
        ({"sticky": 2}, False, [2]),
        ({"cooldown": 3}, True, [2, 6, 10]),
        ({"sticky": 3, "cooldown": 2}, True, [2, 4, 8, 10]),
        ({"delay": 5}, True, [6, 8, 10]),
    ],
)
def test_timed_effects_count_messages_as_sillytavern_does(campaign, add, mode, rules, always, expected):
    add("ferry", **rules)
    assert (
        lengths_with_it(campaign, lambda length: "The ferry." if always or length == 2 else QUIET) == expected
    )


def test_timed_effects_are_worked_out_from_the_messages_alone(campaign, add, mode):
    add("ferry", sticky=5)
    assert named(campaign, "Hello.", "The ferry.", QUIET, QUIET, QUIET, QUIET) == ["ferry"]
    assert named(campaign, "Hello.", "The mill.", QUIET, QUIET, QUIET, QUIET) == []


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [2, 4, 6, 8, 10]),
        ({"recall.cooldown": 1}, [2, 6, 10]),
        ({"recall.skip_recent": True}, [2, 8]),
    ],
)
def test_an_entry_can_be_made_to_sit_out_after_it_went_in(campaign, add, mode, settings, expected):
    add("ferry")
    add("World", keys=[], constant=True)
    campaign.configure(settings)
    assert lengths_with_it(campaign, lambda length: "The ferry.") == expected
    assert "World" in named(campaign, *[QUIET] * 6)


def test_entries_of_one_title_have_their_own_timers(campaign, add, mode):
    add("Inn", "The Heron.", keys=["heron"], cooldown=9)
    add("Inn", "The Crown.", keys=["crown"], cooldown=9)
    hits = campaign.recall(
        [
            {"role": role, "content": text}
            for role, text in [("user", "heron"), ("assistant", QUIET), ("user", "heron crown")]
        ]
    ).hits
    assert [hit.entry.content for hit in hits] == ["The Crown."]


def test_decay_gives_a_passed_over_entry_its_turn(campaign, add):
    add("Marrow", "Rows.")
    add("Tamsin", "Heals.")
    texts = ["I see Tamsin.", "I see Marrow.", *[QUIET] * 5]

    def guesses():
        return {recalled(campaign, *texts, *[QUIET] * 2 * turn, limit=1)[0] for turn in range(5)}

    assert guesses() == {"Marrow"}
    campaign.configure({"recall.decay": True, "recall.stale_after": 2})
    assert guesses() == {"Marrow", "Tamsin"}
