import pytest

from lorestone.lore.sample import ensure_sample


@pytest.fixture
def sample(codex):
    ensure_sample(codex._runtime)
    return codex.campaign()


def test_the_sample_is_added_once_and_only_to_an_empty_codex(codex, sample):
    ensure_sample(codex._runtime)
    assert ([each.name for each in codex.campaigns()], len(sample.entries())) == (["harkwell"], 44)


def test_a_codex_with_a_campaign_gets_no_sample(codex, campaign):
    ensure_sample(codex._runtime)
    assert [each.name for each in codex.campaigns()] == [campaign.name]


def test_every_link_of_the_sample_leads_to_an_entry(sample):
    entries = sample.entries()
    assert {link for each in entries for link in each.links} - {each.title for each in entries} == set()


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("I want to hear my dead mother speak one last time.", "Widows' Landing"),
        ("Where can we get a drink and a bed for the night?", "The Least Said"),
        ("Is there a quick way to get across the chasm?", "The Basket"),
    ],
)
def test_an_entry_of_the_sample_is_recalled_without_being_named(sample, embedder, message, title):
    hits = sample.recall([{"role": "user", "content": message}]).hits
    assert next(hit.entry.title for hit in hits if not hit.entry.rules.constant) == title
