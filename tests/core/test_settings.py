import traceback

import pytest

import lorestone
from lorestone.access_tokens import origin_of
from lorestone.core.settings import Settings


def test_a_campaign_inherits_until_it_sets_its_own(codex, campaign):
    assert campaign.settings()["recall.limit"] == 10
    codex.configure({"recall.limit": 12})
    assert campaign.settings()["recall.limit"] == 12
    campaign.configure({"recall.limit": 0})
    assert (campaign.settings()["recall.limit"], codex.settings()["recall.limit"]) == (0, 12)
    campaign.configure({"recall.limit": None})
    assert campaign.settings()["recall.limit"] == 12


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"recall.limt": 3}, "There is no setting recall.limt. Did you mean recall.limit?"),
        ({"recall.limit": -1}, "recall.limit: input should be greater than or equal to 0, not -1."),
        (
            {"placement.template": "{{title}}"},
            "placement.template: it must contain {{content}}, not '{{title}}'.",
        ),
    ],
)
def test_a_bad_setting_is_named_and_none_is_changed(campaign, values, message):
    with pytest.raises(lorestone.InvalidError) as refusal:
        campaign.configure({"recall.budget": 5} | values)
    assert str(refusal.value) == message
    assert campaign.settings()["recall.budget"] == 3072


@pytest.mark.parametrize("key", ["embedder.url", "proxy.upstream"])
@pytest.mark.parametrize("address", ["http://ren:hunter2@127.0.0.1/v1", "http://127.0.0.1/v1?key=hunter2"])
def test_an_address_that_may_hold_a_key_is_not_stored(codex, key, address):
    with pytest.raises(lorestone.InvalidError, match="a codex holds no keys"):
        codex.configure({key: address})
    assert codex.settings()[key] == ""


@pytest.mark.parametrize("key", ["embedder.url", "proxy.upstream", "recall.limit", "recall.mode"])
@pytest.mark.parametrize(
    "address",
    [
        "http://ren:hunter2@127.0.0.1/v1",
        "http://ren:hunter2/x@127.0.0.1/v1",
        "http://ren:hunter2@[host]/v1",
        "http://ren:hunter2@host\u2100/v1",
        "ftp://127.0.0.1/v1?key=hunter2",
        "127.0.0.1/v1?key=hunter2",
        "ren:hunter2@127.0.0.1",
    ],
)
def test_a_refused_address_is_not_repeated(key, address):
    with pytest.raises(lorestone.InvalidError, match=key) as refusal:
        Settings().overlaid({key: address})
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize("key", ["embedder.url", "proxy.upstream"])
def test_a_key_given_for_an_address_is_not_repeated(key):
    with pytest.raises(lorestone.InvalidError, match=key) as refusal:
        Settings().overlaid({key: "sk-hunter2"})
    assert "hunter2" not in str(refusal.value)


def test_no_other_refusal_repeats_an_address(campaign):
    address = "ftp://ren:hunter2@127.0.0.1/lore.json?key=hunter2"
    attempts = [
        lambda: origin_of(address),
        lambda: campaign.add_vault(address + "\n"),
        lambda: campaign.import_file(address),
    ]
    for attempt in attempts:
        with pytest.raises(lorestone.LorestoneError) as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)
