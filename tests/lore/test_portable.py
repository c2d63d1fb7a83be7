import json

import pytest

import lorestone
from lorestone.core.change import Change
from lorestone.core.chat import Turn
from lorestone.core.view import View
from lorestone.index.embedders.embedder import Embedder
from lorestone.lore import writes
from lorestone.lore.sample import ensure_sample
from lorestone.store import chats
from lorestone.store.entries import Origin
from tests.formats.files import harbour, save
from tests.support.server import serving
from tests.vault.notes import contents, edit


@pytest.fixture
def file(campaign, tmp_path):
    campaign.import_file(save(tmp_path / "harbour.json", harbour()))
    campaign.record("Oath", "We swore.", tags=["debt"])
    edit(campaign, "Oath", summary="A vow.")
    campaign.configure({"recall.limit": 3, "proxy.upstream": "http://127.0.0.1:1/v1"})
    campaign.export_file(tmp_path / "ashvale.json", "campaign")
    return tmp_path / "ashvale.json"


@pytest.fixture
def elsewhere(tmp_path):
    with lorestone.open(tmp_path / "elsewhere.codex") as opened:
        opened.configure({"embedder.model": "none"})
        yield opened


@pytest.fixture
def copy(elsewhere):
    return elsewhere.campaign("copy", create=True)


def dumped(campaign):
    return [entry.model_dump(exclude={"book_id", "version"}) for entry in campaign.entries()]


def altered(file, change):
    document = json.loads(file.read_text())
    change(document)
    return save(file, document)


def test_ids_times_tags_and_settings_arrive_and_a_second_import_adds_nothing(campaign, file, copy):
    assert copy.import_file(file).added == 4
    assert dumped(copy) == dumped(campaign)
    assert (copy.settings()["recall.limit"], "127.0.0.1" in file.read_text()) == (3, False)
    assert (copy.import_file(file).unchanged, dumped(copy)) == (4, dumped(campaign))


def test_recall_ranks_identically_and_nothing_is_embedded_again(
    codex, elsewhere, copy, real_model, tmp_path, monkeypatch
):
    with lorestone.open(tmp_path / "sample.codex") as sample:
        ensure_sample(sample._runtime)
        sample.campaign().export_file(tmp_path / "sample.json", "campaign")
        scene = [{"role": "user", "content": "Who do we owe, and why is everyone falling sick?"}]
        expected = [(hit.entry.id, hit.relevance) for hit in sample.campaign().recall(scene).hits]
    manifest = json.loads((tmp_path / "sample.json").read_text())["manifest"]
    assert manifest["embedder"] == {"name": real_model.name, "dimensions": 384}
    elsewhere.configure({"embedder.model": None})
    monkeypatch.setattr(Embedder, "texts", lambda *_: pytest.fail("An entry was embedded again."))
    copy.import_file(tmp_path / "sample.json")
    assert len(expected) > 3
    assert [(hit.entry.id, hit.relevance) for hit in copy.recall(scene).hits] == expected


def test_another_embedders_vectors_are_made_again(embedder, real_model, file, elsewhere, copy, monkeypatch):
    elsewhere.configure({"embedder.model": None})
    altered(file, lambda document: document["manifest"]["embedder"].update(name="other"))
    model, embedded = real_model, []
    embed = model.texts
    monkeypatch.setattr(model, "texts", lambda some: embedded.extend(some) or embed(some))
    assert "another embedder's" in copy.import_file(file).warnings[0]
    assert len(embedded) == 4


def test_edits_on_both_sides_merge_and_a_clash_keeps_ours_once(campaign, file, copy):
    copy.import_file(file)
    edit(campaign, "Oath", content="We lied.")
    edit(campaign, "Tide", content="Theirs.")
    edit(copy, "Oath", summary="Ours.")
    edit(copy, "Tide", content="Ours.")
    campaign.export_file(file, "campaign")
    assert [each.title for each in copy.import_file(file).conflicts] == ["Tide"]
    assert (contents(copy)["Oath"], copy.entry("Oath").summary, contents(copy)["Tide"]) == (
        "We lied.",
        "Ours.",
        "Ours.",
    )
    assert copy.import_file(file).unchanged == 4
    copy.export_file(file, "campaign")
    campaign.import_file(file)
    assert dumped(campaign) == dumped(copy)


def test_an_old_file_undoes_no_edit_and_no_deletion(campaign, file):
    edit(campaign, "Oath", content="We lied.")
    campaign.delete(campaign.entry("Tide").id)
    before = dumped(campaign)
    campaign.import_file(file)
    assert dumped(campaign) == before


def test_another_campaigns_file_is_merged_only_when_asked_and_as_a_copy(codex, campaign, file):
    other = codex.campaign("other", create=True)
    other.record("Gull", "Loud.")
    with pytest.raises(lorestone.ConflictError, match="from another campaign, ashvale"):
        other.import_file(file)
    assert (other.import_file(file, merge=True).added, other.import_file(file).added) == (4, 0)
    edit(other, "Tide", content="Late.")
    assert contents(campaign)["Tide"] == "It comes in twice a day."


def test_a_file_sets_no_address(file, copy):
    addresses = dict.fromkeys(("proxy.upstream", "embedder.url", "search.reranker"), "http://127.0.0.1:1")
    before = copy.settings()
    report = copy.import_file(altered(file, lambda document: document.update(settings=addresses)))
    assert (copy.settings(), len(report.warnings)) == (before, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["manifest"].update(version=2), "newer Lorestone"),
        (lambda document: document["books"][1].update(location="/"), "location: no such field"),
        (lambda document: document["books"].append(document["books"][1]), "one id"),
    ],
)
def test_a_newer_or_damaged_file_changes_nothing(file, copy, change, message):
    with pytest.raises(lorestone.FormatError, match=message):
        copy.import_file(altered(file, change))
    assert len(copy.books()) == 1


def test_it_travels_over_rest(codex, campaign, file):
    codex.campaign("other", create=True).record("Gull", "Loud.")
    with serving(codex.location) as client:
        data = client.get("/api/campaigns/ashvale/export?format=campaign").content
        assert client.post("/api/campaigns/other/import", content=data).status_code == 409
        assert client.post("/api/campaigns/other/import?merge=true", content=data).json()["added"] == 4


def test_a_canon_export_has_no_category_that_only_a_reply_made(campaign, tmp_path):
    oath, runtime, campaign_id = campaign.record("Oath", "We swore."), campaign._runtime, campaign._record.id
    with runtime.database.write() as connection:
        chats.add(connection, campaign_id, "A night", [Turn("reply", None, 0, "assistant", "He lied.")])
    moving, view = Change(entry_id=oath.id, category="Betrayals"), View(campaign_id, "reply")
    writes.apply(runtime, view, [moving], Origin("model", reply=view))
    campaign.export_file(tmp_path / "canon.json", "campaign")
    campaign.playthrough("A night").export_file(tmp_path / "played.json", "campaign")
    assert ["Betrayals" in (tmp_path / f"{name}.json").read_text() for name in ("canon", "played")] == [
        False,
        True,
    ]
