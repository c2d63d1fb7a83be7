from tests.support.story import chat
from tests.vault.notes import edit, put


def test_links_and_rules_follow_a_new_title(campaign):
    campaign.record("Old Mill", "Grinds.")
    text = "Owns the [[Old Mill]], [[old mill|his pride]], [[Old Mill#Loft]] and not [[Old Mill Lane]]."
    campaign.record(
        "Miller", text, links=["Old Mill"], revealed_by=["Old Mill"], rules={"requires": ["Old Mill"]}
    )
    assert edit(campaign, "Old Mill", title="New Mill").aliases == []
    miller = campaign.entry("Miller")
    assert (
        miller.content
        == "Owns the [[New Mill]], [[New Mill|his pride]], [[New Mill#Loft]] and not [[Old Mill Lane]]."
    )
    assert miller.links == miller.revealed_by == miller.rules.requires == ["New Mill"]


def test_they_follow_it_back_when_a_version_is_restored(campaign):
    mill = campaign.record("Old Mill", "Grinds.")
    campaign.record("Miller", "Owns the [[Old Mill]].")
    edit(campaign, "Old Mill", title="New Mill")
    campaign.restore(mill.id, to_version=1)
    assert campaign.entry("Miller").content == "Owns the [[Old Mill]]."


def test_what_cannot_be_changed_finds_it_by_its_former_title(codex, campaign, tmp_path):
    campaign.record("Old Mill", "Grinds.")
    campaign.import_file(put(tmp_path / "people", {"Miller.md": "Dusty."}))
    edit(campaign, "Miller", rules={"cascade": ["Old Mill"]})
    codex.change_book("people", permission="read-only")
    assert edit(campaign, "Old Mill", title="The Grindstone").aliases == ["Old Mill"]
    assert (
        "comes with Miller"
        in campaign.why("The Grindstone", campaign.recall(chat("The Miller waves."))).reasons
    )


def test_a_secrets_new_title_stays_out_of_public_texts(campaign):
    campaign.record("The Stranger", "Poisons wells.", visibility="secret")
    campaign.record("The Inn", "[[The Stranger]] lodges here.")
    assert edit(campaign, "The Stranger", title="Odile the poisoner").aliases == ["The Stranger"]
    assert campaign.entry("The Inn").content == "[[The Stranger]] lodges here."


def test_links_stay_with_a_namesake(campaign):
    first = campaign.record("Old Mill", "Grinds.")
    campaign.record("Old Mill", "Burnt.")
    campaign.record("Miller", "Owns the [[Old Mill]].")
    campaign.revise(first.id, version=1, title="New Mill")
    assert campaign.entry("Miller").content == "Owns the [[Old Mill]]."
