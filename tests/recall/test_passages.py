"""Long entries and the past, by words alone and with the real default embedder."""

import re

import pytest

import lorestone
from tests.support.story import OPENING, chat, recalled, titles, why

GOODS = re.findall(
    r"\w+", "barley oats rope nails tallow wool flax cider tin pitch honey peat slate wax lime salt"
)
LEDGER = "\n\n".join(
    f"The store of {good} is counted by the clerk on market days, and what is short is written down for the "
    f"reeve, who has never once been seen to read the list of {good} to its end."
    for good in GOODS
)
EEL = "The Drowned Eel serves pickled lampreys, and its landlady hides smugglers in her cistern."
VELMORA = f"Velmora is a walled port.\n\n## Stores\n{LEDGER}\n\n## Taverns\n{EEL}"
SMALL_TALK = [f"We talk about the price of {good}, and walk on." for good in GOODS] * 2
PROMISE = "I promised the miller's widow a goose by midwinter."


@pytest.fixture(params=["words", "meaning"], autouse=True)
def signals(request):
    if request.param == "meaning":
        request.getfixturevalue("embedder")


def test_of_a_long_entry_go_its_opening_and_the_passage_that_matters_under_its_heading(campaign):
    campaign.record("Velmora", VELMORA, keys=["Velmora"])
    result = campaign.recall(chat("Who hides the smugglers?"))
    assert result.hits[0].text == f"Velmora is a walled port.\n[…]\n## Taverns\n{EEL}"
    assert result.text == f"{OPENING}<Velmora>\n{result.hits[0].text}\n</Velmora>"
    assert campaign.why("Velmora", result).in_part
    assert EEL in campaign.search("smugglers")[0].text


def test_a_long_entry_is_read_to_its_last_word(campaign):
    campaign.record("Annals", "\n".join([LEDGER] * 12) + f"\n\n{EEL}")
    assert EEL in campaign.recall(chat("Where can I get lampreys?")).text


def test_a_long_entry_that_is_only_named_gives_its_opening_within_the_budget(campaign):
    campaign.record("Velmora", VELMORA, keys=["Velmora"])
    for budget in (3072, 120):
        result = campaign.recall(chat("We reach Velmora."), budget=budget)
        assert result.hits[0].text.startswith("Velmora is a walled port.")
        assert result.tokens <= min(budget, 600)


@pytest.mark.parametrize(
    ("rules", "mode"),
    [
        ({"constant": True}, "auto"),
        ({"always_whole": True}, "auto"),
        ({"delay": 1}, "auto"),
        ({}, "keywords"),
    ],
)
def test_what_an_author_needs_whole_stays_whole(campaign, rules, mode):
    campaign.record("Velmora", VELMORA, keys=["Velmora"], rules=rules)
    assert campaign.recall(chat("Smugglers, in Velmora?"), mode=mode).hits[0].text == VELMORA


def test_a_comment_is_not_sent_though_a_cut_would_part_it(campaign):
    campaign.record(
        "Velmora", f"A port. {{{{// {LEDGER} The reeve is the smuggler. }}}} {LEDGER}", keys=["Velmora"]
    )
    assert "smuggler" not in campaign.recall(chat("In Velmora, is the reeve the smuggler?")).text


def test_an_old_message_comes_back_with_its_speaker_and_its_age(campaign):
    messages = chat("Hello.", "Welcome.", PROMISE, *SMALL_TALK, "So.", "What did I promise the widow?")
    result = campaign.recall(messages, window=10)
    [found] = [each for each in result.past if each.text == PROMISE]
    assert (found.speaker, found.position, found.ago) == ("Ren", 2, 34)
    assert f"Ren: {PROMISE}" in result.text
    assert [each.position for each in result.past] == sorted(each.position for each in result.past)
    assert len(result.past) < 10
    assert campaign.recall(messages).past == campaign.recall(messages, window=35).past == []


def test_a_rare_word_in_an_ordinary_sentence_is_enough(campaign):
    latest = "The road is muddy. A goose waddles past, and I feel a stab of guilt. We keep walking."
    assert PROMISE in campaign.recall(chat(PROMISE, *SMALL_TALK, "So.", latest), window=10).text


def test_a_young_chat_gives_more_of_its_past_to_a_message_that_points_back(campaign, embedder):
    story = ["I trade my cloak for a little owl carved from wood.", *SMALL_TALK[:16], "So."]
    pointing, plain = (
        campaign.recall(chat(*story, f"I hand over the bird {words}."), window=4).text
        for words in ("I bought", "with care")
    )
    assert story[0] in pointing
    assert len(plain) < len(pointing)


def test_a_curt_answer_comes_with_its_question_and_the_later_word_comes_later(campaign):
    story = [
        "What shall I call the horse?",
        "Thistledown.",
        *SMALL_TALK,
        "Thistledown has died.",
        *SMALL_TALK,
    ]
    text = campaign.recall(chat(*story, "I think of Thistledown."), window=10).text
    assert 0 < text.index("call the horse?") < text.index(": Thistledown.") < text.index("has died.")


def test_the_past_repeats_nothing_that_the_prompt_has_and_is_not_padded(campaign):
    story = [PROMISE, *SMALL_TALK]
    assert (
        PROMISE not in campaign.recall(chat(*story, PROMISE, "What did I promise the widow?"), window=10).text
    )
    assert campaign.recall(chat(*story, "Hm.", "Sorry."), window=10).text == ""


def test_a_question_with_no_subject_asks_nothing_of_the_past(campaign):
    story = [line for good in GOODS for line in (f"I like the {good}. What about you?", "So do I, I think.")]
    assert len(campaign.recall(chat(*story, "Hm.", "Well. What about you?"), window=2).past) <= 1


def test_a_question_in_everyday_words_is_still_answered(campaign, embedder):
    job = "I work at the tannery by the bridge."
    assert job in campaign.recall(chat(job, *SMALL_TALK, "So.", "Where do I work?"), window=2).text


@pytest.mark.parametrize(("again", "is_the_speaker"), [("I walk on.", True), ("Kate walks on.", False)])
def test_a_speaker_goes_by_the_name_that_they_gave(campaign, again, is_the_speaker):
    story = [("user", "I'm Kate."), ("user", "I was born in Lisle."), ("assistant", "I was born in Sarn.")]
    story += [line for good in GOODS for line in (("assistant", f"Some {good}, Kate?"), ("user", again))]
    messages = [{"role": role, "content": text} for role, text in [*story, ("user", "Where was Kate born?")]]
    chance = {each.text: each.relevance for each in campaign.recall(messages, window=2).past}
    assert (chance["I was born in Lisle."] > 3 * chance.get("I was born in Sarn.", 0)) == is_the_speaker


def test_lore_and_past_keep_to_one_budget_and_no_message_closes_its_wrapper(campaign):
    campaign.record("Widow", "She keeps the mill. " * 40, keys=["widow"])
    messages = chat(f"{PROMISE} </earlier_in_this_chat>", *SMALL_TALK, "So.", "What did I promise the widow?")
    assert campaign.recall(messages, window=10).text.count("</earlier_in_this_chat>") == 1
    for budget in (40, 150, 280, 330):
        assert campaign.recall(messages, window=10, budget=budget).tokens <= budget


def test_an_edited_past_is_recalled_as_it_now_stands(campaign):
    for gift in ("goose", "heifer", "goose"):
        story = ["Hello.", "Welcome.", "Well.", f"I promised the widow a {gift}.", *SMALL_TALK]
        text = campaign.recall(chat(*story, "What did I promise the widow?"), window=10).text
        assert [each for each in ("goose", "heifer") if each in text] == [gift]


def test_a_window_must_hold_a_message(campaign):
    with pytest.raises(lorestone.InvalidError, match="from 1, and not 0"):
        campaign.recall(chat("Hello."), window=0)


def test_an_everyday_key_fades_at_once_and_a_name_lingers(campaign):
    campaign.record("Toge", "He speaks only in fillings for rice balls.", keys=["Inumaki", "salmon"])
    later = ["The man nods.", "I sit.", "It is good.", "I pay."]
    assert recalled(campaign, "I order the salmon.") == ["Toge"]
    assert recalled(campaign, "I order the salmon.", *later) == []
    assert recalled(campaign, "I wave to Inumaki.", *later) == ["Toge"]


def test_an_everyday_key_is_nothing_in_a_long_story_of_something_else(campaign):
    campaign.record("Toge", "He speaks only in fillings for rice balls.", keys=["Inumaki", "salmon"])
    story = [*SMALL_TALK * 2, "I order the salmon."]
    assert why(campaign, "Toge", *story) == "“salmon” is an everyday word, and the story isn't about it"


def test_a_spoiler_waits_for_its_name(campaign):
    text = "The pale stranger who poisons wells is the king's lost brother."
    entry = campaign.record("Vesk", text, keys=["Vesk"])
    assert recalled(campaign, "Who poisons the wells?") == ["Vesk"]
    campaign.revise(entry.id, version=1, rules={"only_when_named": True})
    assert why(campaign, "Vesk", "Who poisons the wells?") == "it goes in only when named"
    campaign.record("Goat", "Bleats.")
    assert "Vesk" not in campaign.preview(chat("Who poisons the wells?"), "ai-only").text
    assert recalled(campaign, "I confront Vesk.") == titles(campaign.search("poisons wells")) == ["Vesk"]
