"""What a stretch of story bears out."""

import pytest

from lorestone.authoring.story_lines import StoryLine
from lorestone.chronicle.support import Stretch
from lorestone.core.tokens import estimate_tokens
from lorestone.memory.digest import digest
from lorestone.memory.story_so_far import Window, for_a_prompt
from tests.support.noting import long_tale
from tests.support.played import Played

STRETCH = Stretch(
    [
        StoryLine("The fog lifts. Ren stabs Marrow with the boathook. Is the abbot dead?", "Odile", 4),
        StoryLine("I will never return the amulet. I owe Marrow 12 crowns.", "Ren", 5),
        StoryLine("If the bridge burns, the town starves. The mill is haunted.", "Odile", 6),
        StoryLine("Марья спрятала ключ под мельницей.", "Ren", 7),
    ]
)


@pytest.mark.parametrize(
    ("fact", "about", "quote", "holds"),
    [
        ("Ren stabbed Marrow with a boathook.", "Marrow", "Ren stabs Marrow with the boathook", True),
        ("Marrow stabbed Ren with a boathook.", "Marrow", "Ren stabs Marrow with the boathook", False),
        ("Ren killed Marrow.", "Marrow", "Ren stabs Marrow with the boathook", False),
        ("Ren stabbed Corvin with a boathook.", "Ren", "Ren stabs Marrow with the boathook", False),
        ("Ren will never return the amulet.", "Ren", "I will never return the amulet", True),
        ("Ren will return the amulet.", "Ren", "I will never return the amulet", False),
        ("Ren owes Marrow 12 crowns.", "Ren", "I owe Marrow 12 crowns.", True),
        ("Ren owes Marrow 120 crowns.", "Ren", "I owe Marrow 12 crowns.", False),
        ("The bridge burned.", "bridge", "If the bridge burns, the town starves.", False),
        ("The mill is not haunted.", "mill", "The mill is haunted.", False),
        ("Марья спрятала ключ под мельницей.", "Марья", "спрятала ключ под мельницей", True),
        ("Марья не прятала ключ.", "Марья", "спрятала ключ под мельницей", False),
    ],
)
def test_a_fact_must_say_what_its_quote_says(fact, about, quote, holds):
    assert STRETCH.bears_out(fact, about, STRETCH.source_of(quote)) == holds


@pytest.mark.parametrize(
    ("quote", "message"),
    [
        ("i owe marrow 12 crowns", 5),
        ("With the boathook, Ren then stabbed Marrow", 4),
        ("Is the abbot dead?", None),
        ("The abbot has fled to the mountains.", None),
        ("", None),
    ],
)
def test_a_quote_is_found_in_its_message_or_not_at_all(quote, message):
    source = STRETCH.source_of(quote)
    assert (source and source.line.position) == message


def test_a_recap_loses_the_sentences_that_bring_in_a_name_or_a_number():
    recap = "Ren stabbed Marrow. Then Lord Corvin came. Ren owed 40 crowns. Ren stabbed Marrow. "
    recap += "The fog lifted. The mill is"
    assert STRETCH.supported_part(recap) == "Ren stabbed Marrow. The fog lifted."
    assert (
        STRETCH.supported_part("Corvin stabbed Marrow. Ren stabbed Corvin. Ren is a skilled fighter.") == ""
    )
    assert STRETCH.supported_part("I'm sorry, but I can't help with that request.") == ""


def test_what_a_limit_on_length_cut_off_is_not_kept():
    assert STRETCH.supported_part("The fog lifted. Ren stabbed Marrow,") == "The fog lifted."
    told = f"Ren leaves Marrow {'the ferry, the rope, the lamp, ' * 6}and the mill, once he is dead."
    stretch = Stretch([StoryLine(told)])
    source = stretch.source_of(told)
    assert not stretch.bears_out(told[:200], "Ren", source)
    assert stretch.bears_out(told, "Ren", source) and stretch.bears_out(told[:27], "Ren", source)


@pytest.mark.parametrize(("length", "tokens"), [(0, 100), (1, 10), (7, 800), (1000, 400), (5000, 80)])
def test_a_digest_is_the_storys_own_sentences_in_order_and_within_its_budget(length, tokens):
    tale = long_tale(length)
    text = digest([("", each) for each in tale], tokens)
    places = [next(n for n, each in enumerate(tale) if each.startswith(line)) for line in text.splitlines()]
    assert estimate_tokens(text) <= tokens and places == sorted(places) and bool(places) == bool(length)
    assert length < 1000 or (places[0] < length / 2 <= places[-1])


def test_a_part_that_the_recap_passes_over_is_quoted():
    parts = [
        "Marrow rows the pilgrims across the black river through thick autumn fog.",
        "The abbot burns nine forbidden leather ledgers in the cloister at midnight.",
        "Wolves drag the drunken miller from his sledge beneath frozen pines.",
    ]
    stretch = Stretch([StoryLine(each) for each in parts])
    assert stretch.completed("The abbot lit a fire.", 90) == f"{parts[0]}\nThe abbot lit a fire.\n{parts[2]}"
    assert stretch.completed("Fog, ledgers, wolves.", 90) == "Fog, ledgers, wolves."


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("Marrow", "Marrow"),
        ("Old Marrow", "Marrow"),
        ("boathook", "boathook"),
        ("Marrow's amulet", ""),
        ("mill", ""),
    ],
)
def test_a_subject_is_named_as_the_story_names_it_near_its_quote(name, subject):
    assert STRETCH.subject(name, STRETCH.source_of("Ren stabs Marrow with the boathook")) == subject


def test_a_quote_that_opens_with_a_pronoun_brings_the_sentences_that_say_who():
    told = "I hold my grandmother's bell. This was hers. She died in Aomori."
    stretch = Stretch([StoryLine(f"It rains. {told}", "Ren")])
    source = stretch.source_of("She died in Aomori.")
    assert source.quote == told and stretch.bears_out("Ren's grandmother died in Aomori.", "Ren", source)


def test_quoted_lines_made_for_one_speaker_are_not_given_to_another(codex, campaign):
    texts = ["We row."] * 13
    texts[3], texts[8] = "Odile poisons the abbot.", "Tib steals the chalice."
    played = Played(campaign, *texts)
    campaign.configure({"memory.enabled": True})
    settings = codex._runtime.settings(played.campaign_id)

    def told_without(withheld):
        window = Window([turn for turn in played.turns if turn.position != withheld], 13, 13)
        story = for_a_prompt(codex._runtime, played.view, settings, window, 800).story
        return "poisons" in story, "steals" in story

    assert [told_without(3), told_without(8)] == [(False, True), (True, False)]
