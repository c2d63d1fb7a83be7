import json

import numpy as np
import pytest

import lorestone
from lorestone.core.book import Node
from lorestone.formats.source import Source
from lorestone.importer import import_upload, store
from lorestone.store.nodes import of_book
from lorestone.tree.meaning import split
from lorestone.tree.visibility import safe_label, safe_summary
from tests.tree.harbour import GROUPS, SUBJECTS, groups, layout, node_of, write_book


def test_an_imported_book_has_a_tree_at_once_and_no_entry_is_revised(campaign, tree):
    assert groups(tree) == GROUPS
    assert "Grey Fleet" in node_of(tree, "Petrel").label
    assert {entry.version for entry in campaign.entries()} == {1}
    assert campaign.entry("Petrel").node_id == node_of(tree, "Petrel").id


def test_a_tree_by_meaning_is_the_same_each_time(campaign, embedder, book):
    tree = campaign.tree()
    first = layout(tree)
    assert tree.build("meaning").warnings == []
    assert layout(tree) == first
    assert groups(tree) == GROUPS


@pytest.mark.parametrize("alike", [False, True])
def test_clusters_are_balanced_however_lopsided_the_vectors(alike):
    vectors = np.random.default_rng(1).normal(size=(600, 16)).astype(np.float16)
    vectors[: 600 if alike else 500] = 1
    parts = split(vectors, np.arange(600), 100)
    assert sorted(np.concatenate(parts)) == list(range(600))
    assert max(map(len, parts)) <= 170


@pytest.mark.parametrize(
    "fields",
    [
        lambda group, title: {"title": title, "kind": group},
        lambda group, title: {"title": title, "tags": ["lore", title, group]},
        lambda group, title: {"title": title, "rules": {"groups": [group]}},
        lambda group, title: {"title": f"{group}: {title}"},
        lambda group, title: {"title": f"[{group}] {title}"},
    ],
)
def test_metadata_makes_categories(campaign, fields):
    for group, title in [("inn", "Eel"), ("inn", "Oar"), ("road", "Causeway"), ("road", "Towpath")]:
        campaign.record(content="Old.", **fields(group, title))
    campaign.record("Rain", "It rains.")
    campaign.tree().build("metadata")
    assert {path: len(titles) for path, titles in layout(campaign.tree()).items()} == {
        "Inn": 2,
        "Road": 2,
        "": 1,
    }


def test_a_divider_heads_the_entries_after_it(campaign):
    for title in ("=== Inns ===", "Eel", "━━ Roads ━━", "Towpath"):
        campaign.record(title, "")
    campaign.tree().build("metadata")
    assert layout(campaign.tree()) == {"Inns": {"=== Inns ===", "Eel"}, "Roads": {"━━ Roads ━━", "Towpath"}}


def test_a_book_that_cant_have_a_tree_gets_a_reason(codex, campaign, tree):
    with pytest.raises(lorestone.InvalidError, match="has no entries"):
        campaign.tree(campaign.books()[0].id).build()
    with pytest.raises(lorestone.InvalidError, match="share no folders"):
        tree.build("metadata")
    with pytest.raises(lorestone.NotFoundError, match="No model is connected"):
        tree.build("model")
    codex.change_book("harbour", permission="read-only")
    for change in (tree.build, tree.summarise, tree.undo, lambda: tree.create("Inns")):
        with pytest.raises(lorestone.ForbiddenError, match="harbour is read-only"):
            change()


def test_a_new_entry_is_filed_and_makes_its_summary_stale(campaign, tree):
    entry = campaign.record("Tern", SUBJECTS["ships"][0].format("Tern"), book="harbour")
    assert entry.node_id == node_of(tree, "Petrel").id
    assert campaign.revise(entry.id, version=entry.version, keys=["Tern"]).node_id == entry.node_id
    assert [node.id for node in tree.outline().nodes if node.stale] == [entry.node_id]
    assert tree.summarise(stale=True).done == "Summarised 1 node."
    assert not any(node.stale for node in tree.outline().nodes)


def test_a_book_that_grows_by_hand_gets_a_tree(campaign):
    for text, titles in list(SUBJECTS.values())[:2]:
        for title in titles:
            campaign.record(title, text.format(title))
    assert groups(campaign.tree()) == GROUPS - {frozenset(SUBJECTS["dishes"][1])}


def test_a_text_is_hidden_with_any_of_its_sources():
    node = Node(
        id="n", book_id="b", label="Spies", summary="Ada.", label_sources=["a"], summary_sources=["b"]
    )
    assert (safe_label(node, "a".__eq__), safe_summary(node, "a".__eq__)) == ("Spies", "")
    assert (safe_label(node, "b".__eq__), safe_summary(node, "b".__eq__)) == ("Other lore", "Ada.")


def test_no_label_or_summary_tells_a_secret(campaign, tree):
    def told():
        return " ".join(node.label + node.summary for node in tree.outline().nodes)

    assert "Petrel" in told()
    for title in SUBJECTS["ships"][1]:
        campaign.revise(campaign.entry(title).id, version=1, visibility="secret")
        assert title not in told()
    assert "Fleet" not in told()
    tree.build("meaning")
    assert node_of(tree, "Petrel").label == "Other lore"
    assert "Fleet" not in told()


def test_filing_survives_a_reimport_and_leaves_the_export_as_its_source(campaign, tree, book, tmp_path):
    tree.create("Wrecks")
    tree.file("Petrel", "Wrecks")
    campaign.export_file(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["entries"]["0"].items() >= (
        json.loads(book.read_text())["entries"]["0"].items()
    )
    campaign.export_file(tmp_path / "notes", format="obsidian")
    assert not [each for each in (tmp_path / "notes").iterdir() if each.is_dir()]
    book.write_text(book.read_text().replace("Petrel is a ship", "Petrel was a ship"))
    report = campaign.import_file(book)
    assert (report.updated, report.conflicts) == (1, [])
    assert layout(tree)["Wrecks"] == {"Petrel"}


@pytest.fixture
def notes(tmp_path):
    for path in ("Folk/Marrow", "Folk/Ysolde", "Places/Ferry"):
        note = tmp_path / "vale" / f"{path}.md"
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(f"---\ntags: [lorebook]\n---\nAll about {note.stem}.\n")
    return tmp_path / "vale"


def _files(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.md")}


def test_a_files_folders_come_back_whatever_is_done_to_the_tree(campaign, notes, tmp_path):
    campaign.import_file(notes)
    tree = campaign.tree()
    tree.change("Folk", label="People")
    tree.delete("Places", into="People")
    assert campaign.import_file(notes).unchanged == 3
    assert layout(tree) == {"People": {"Marrow", "Ysolde", "Ferry"}}
    campaign.export_file(tmp_path / "out", format="obsidian")
    assert _files(tmp_path / "out") == _files(notes)
    tree.build("metadata")
    assert layout(tree) == {"Folk": {"Marrow", "Ysolde"}, "Places": {"Ferry"}}


def test_a_vault_writes_no_note_for_a_tree(codex, campaign, notes):
    campaign.add_vault(notes, writable=True)
    before, tree = _files(notes), campaign.tree()
    tree.build("meaning")
    tree.create("Empty")
    tree.file("Ferry", None)
    arranged = layout(tree)
    codex.vault().sync()
    assert (_files(notes), layout(tree)) == (before, arranged)


def test_a_files_own_tree_replaces_the_automatic_one(campaign, tree, tmp_path):
    nodes = {"r": {"childIds": ["n"]}, "n": {"label": "All", "entryIds": list(map(str, range(11)))}}
    (tmp_path / "own.json").write_text(json.dumps({"treeIndexes": {"x": {"rootId": "r", "nodes": nodes}}}))
    campaign.import_file(tmp_path / "own.json")
    assert {path: len(titles) for path, titles in layout(tree).items()} == {"All": 11, "": 1}


@pytest.mark.parametrize("way", ["fork", "portable here", "portable elsewhere", "backup"])
def test_a_copy_carries_the_tree_whole(codex, campaign, tree, tmp_path, way):
    tree.create("Wrecks", parent=node_of(tree, "Skua").id, summary="Sunk.")
    tree.file("Skua", "Wrecks")
    campaign.export_file(tmp_path / "all.json", format="campaign")
    if way == "backup":
        codex.backup(tmp_path / "other.codex")
    with lorestone.open(tmp_path / "other.codex") as other:
        other.configure({"embedder.model": "none"})
        if way == "fork":
            copy = campaign.fork("copy")
        else:
            copy = (
                codex.campaign("copy", create=True)
                if "here" in way.split()
                else other.campaign("ashvale", create=True)
            )
        if "portable" in way:
            copy.import_file(tmp_path / "all.json")
        copied = copy.tree()
        assert layout(copied) == layout(tree)
        assert [(node.summary, node.stale) for node in copied.outline().nodes] == [
            (node.summary, node.stale) for node in tree.outline().nodes
        ]
        assert "Orrun" in node_of(copied, "Orrun").summary
        copy.revise(copy.entry("Orrun").id, version=1, visibility="secret")
        assert "Orrun" not in node_of(copied, "Orrun").summary


def test_an_import_tends_no_book_but_its_own(tmp_path, campaign):
    data = write_book(tmp_path / "h.json").read_bytes()
    store(campaign._runtime, "ashvale", [Source("h.json", data)], book="harbour")
    import_upload(campaign._runtime, "ashvale", "h.json", data, book="harbour nights")
    assert groups(campaign.tree("harbour nights")) == GROUPS
    assert campaign.tree("harbour").outline().nodes == []


def test_an_upload_gets_a_tree_too(tmp_path, campaign):
    import_upload(campaign._runtime, "ashvale", "harbour.json", write_book(tmp_path / "h.json").read_bytes())
    assert groups(campaign.tree()) == GROUPS


@pytest.mark.parametrize(
    "hiding", [{"visibility": "secret"}, {"content": "[SECRET — Odile is unaware] Petrel sinks."}]
)
def test_a_files_summary_is_kept_but_hidden_along_with_a_secret(campaign, tree, tmp_path, hiding):
    nodes = {
        "r": {"childIds": ["n"]},
        "n": {"label": "All", "summary": "Petrel sinks.", "entryIds": list("0123456")},
    }
    (tmp_path / "own.json").write_text(json.dumps({"treeIndexes": {"x": {"rootId": "r", "nodes": nodes}}}))
    campaign.import_file(tmp_path / "own.json")
    petrel = campaign.revise(campaign.entry("Petrel").id, version=2, **hiding)
    with campaign._runtime.database.read() as connection:
        [node] = of_book(connection, petrel.book_id)
    assert (node.summary, safe_summary(node, petrel.id.__ne__)) == ("Petrel sinks.", "")
    assert tree.outline().nodes[0].stale


def test_a_branch_that_is_switched_off_and_on_keeps_its_words(tree):
    before = node_of(tree, "Petrel")
    tree.flag(before.id, enabled=False)
    tree.flag(before.id, enabled=True)
    assert node_of(tree, "Petrel") == before


def test_a_build_from_meaning_waits_for_the_vectors_or_says_that_it_went_by_words(codex, tree, real_model):
    assert " from words: " in tree.build("meaning").done
    # As just after an import: there is an embedder, and no vectors yet.
    codex._runtime.configure({"embedder.model": None})
    report = tree.build("meaning")
    assert " from meaning: " in report.done and report.warnings == []


def test_a_label_by_example_leaves_out_a_prefix_that_the_titles_share(campaign):
    names = ["Wind Scythe of Osaka", "Sky Manipulation Art", "Boogie Woogie Clap"]
    for name, text in zip(names, ["Cuts.", "Bends.", "Swaps."], strict=True):
        campaign.record(f"Technique — {name}", text)
    (tree := campaign.tree("ashvale memories")).build("meaning")
    assert [node.label for node in tree.outline().nodes] == [f"{names[0]} and {names[1]}"]
