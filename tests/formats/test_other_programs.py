"""Each program's own spelling of an entry, and numbers that mean something else there."""

import pytest

from lorestone import NotFoundError
from lorestone.core.entry import fields_of
from lorestone.exporter import gather
from tests.formats.files import harbour, picture

NOVELAI = {
    "lorebookVersion": 5,
    "categories": [{"id": "c", "name": "Coast", "enabled": False}],
    "entries": [
        {
            "displayName": "Reef",
            "text": "Sharp.",
            "keys": ["reef"],
            "forceActivation": True,
            "category": "c",
            "contextConfig": {"budgetPriority": 400, "suffix": "\n"},
        }
    ],
}
NOVELAI_MEANS = {"rules.constant": True, "rules.priority": 400, "enabled": False, "folder": ("Coast",)}
CASES = {
    "novelai": (NOVELAI, NOVELAI_MEANS),
    "novelai png": (picture(naidata=NOVELAI), NOVELAI_MEANS),
    "novelai-scenario": ({"scenarioVersion": 3, "lorebook": NOVELAI}, NOVELAI_MEANS),
    "novelai-story": ({"storyContainerVersion": 1, "content": {"lorebook": NOVELAI}}, NOVELAI_MEANS),
    "agnai": (
        {
            "kind": "memory",
            "entries": [
                {
                    "name": "Reef",
                    "entry": "Sharp.",
                    "keywords": ["reef", "cor*l.?"],
                    "priority": 9,
                    "weight": 2,
                }
            ],
        },
        {"keys": ["reef", r"/(?<!\w)cor\w*l\.\w(?!\w)/i"], "rules.priority": 9, "placement.order": 2},
    ),
    "risu": (
        {
            "type": "risu",
            "data": [
                {"mode": "folder", "key": "\uf000folder:1", "comment": "Coast"},
                {
                    "comment": "Reef",
                    "content": "Sharp.",
                    "key": "reef, /a{1,2}/i,",
                    "insertorder": 8,
                    "mode": "constant",
                    "activationPercent": 50,
                    "folder": "\uf000folder:1",
                    "selective": True,
                    "secondkey": "fog",
                },
            ],
        },
        {
            "keys": ["reef", "/a{1,2}/i"],
            "rules.priority": 8,
            "rules.constant": True,
            "rules.probability": 50,
            "rules.secondary_keys": ["fog"],
            "folder": ("Coast",),
        },
    ),
    "aidungeon": (
        [{"title": "Reef", "value": "Sharp.", "keys": "reef#[t=4],rock(s|)#[t=1]", "type": "place"}],
        {"keys": ["reef", "/rock(s|)/i"], "kind": "place"},
    ),
    "koboldai lite": (
        {
            "worldinfo": [
                {
                    "comment": "Reef",
                    "content": "Sharp.",
                    "key": "reef",
                    "keyanti": "calm",
                    "selective": True,
                    "wigroup": "Coast",
                    "widisabled": True,
                }
            ]
        },
        {"rules.secondary_keys": ["calm"], "rules.logic": "not_any", "enabled": False, "folder": ("Coast",)},
    ),
    "koboldai editor": (
        {
            "folders": {"Coast": [4]},
            "entries": {
                "4": {
                    "uid": 4,
                    "title": "Reef",
                    "comment": "a note",
                    "key": ["reef"],
                    "content": "Sharp.",
                    "folder": "Coast",
                }
            },
        },
        {"source_id": "4", "folder": ("Coast",)},
    ),
    "lumiverse": (
        {
            "type": "lumiverse_world_book",
            "entries": [
                {
                    "comment": "Reef",
                    "content": "Sharp.",
                    "key": ["re+f/s"],
                    "use_regex": True,
                    "selective_logic": 0,
                    "position": 8,
                    "outlet_name": "sea",
                    "role": "user",
                    "group_name": "coast",
                    "order_value": 3,
                    "priority": 10,
                    "disabled": True,
                    "extensions": {"lore_recall": {"aliases": ["Teeth"]}},
                }
            ],
        },
        {
            "keys": [r"/re+f\/s/i"],
            "rules.logic": "and_all",
            "placement.position": "outlet",
            "placement.outlet": "sea",
            "placement.role": "user",
            "rules.groups": ["coast"],
            "placement.order": 3,
            "rules.priority": 10,
            "enabled": False,
            "aliases": ["Teeth"],
        },
    ),
    "lorekeeper": (
        {
            "manifest": {"campaign": "Coast"},
            "items": [
                {
                    "id": {"S": "e1"},
                    "title": {"S": "Reef"},
                    "text": {"S": "Sharp."},
                    "kind": {"S": "place"},
                    "threads": {"L": [{"S": "wreck"}]},
                    "createdAt": {"N": "5"},
                    "vec": {"L": [{"N": "0.5"}]},
                }
            ],
        },
        {"source_id": "e1", "kind": "place", "tags": ["wreck"], "keys": []},
    ),
}


def folders(campaign):
    bundle = gather(campaign._runtime, campaign._record, campaign._view)
    return {each.title: bundle.folder_of(each) for each in bundle.entries}


@pytest.mark.parametrize("case", CASES)
def test_an_entry_means_what_its_program_meant(campaign, load, case):
    content, meaning = CASES[case]
    assert load(content).format == case.split()[0]
    [reef] = campaign.entries()
    found = fields_of(reef) | {"folder": folders(campaign)["Reef"]}
    wanted = {"content": "Sharp.", "keys": ["reef"]} | meaning
    assert {name: found[name] for name in wanted} == wanted


def test_lumiverses_logic_is_renumbered_for_sillytavern(load, exported):
    entries = [
        {"uid": f"u{code}", "key": ["k"], "content": str(code), "selective_logic": code} for code in range(4)
    ]
    load({"type": "lumiverse_world_book", "entries": entries})
    assert [each["selectiveLogic"] for each in exported()["entries"].values()] == [3, 2, 0, 1]


def test_fields_of_no_use_here_come_back_on_export(load, exported):
    load(NOVELAI)
    assert exported()["entries"]["0"]["contextConfig"] == {"suffix": "\n"}


BIRDS = {"label": "Birds", "entryUids": [1, 99], "children": []}
TREE = {
    "lorebookName": "harbour",
    "root": {
        "entryUids": [2],
        "children": [{"label": "Sea", "summary": "Wet.", "entryUids": [0], "children": [BIRDS]}],
    },
}


def test_a_tunnelvision_tree_files_its_books_entries_and_reports_stale_uids(campaign, load):
    load(harbour(), "harbour.json")
    report = load(TREE, "tree.json")
    assert folders(campaign) == {"Tide": ("Sea",), "Gull": ("Sea", "Birds"), "Pier": ()}
    assert (report.updated, [each.title for each in report.skipped]) == (2, ["entry 99"])
    assert load(TREE, "tree.json").updated == 0
    load(harbour(tide={"content": "It is late."}), "harbour.json")
    assert folders(campaign)["Tide"] == ("Sea",)


def test_a_tunnelvision_backup_describes_its_books_and_names_those_that_are_missing(campaign, load):
    load(harbour(), "harbour.json")
    backup = {
        "_tunnelvision_backup": True,
        "trees": {"harbour": TREE, "Moor": TREE},
        "bookDescriptions": {"harbour": "The port."},
        "bookPermissions": {"harbour": "read_only"},
    }
    assert [each.title for each in load(backup, "backup.json").skipped] == ["entry 99", "the tree of Moor"]
    book = campaign.books()[1]
    assert (book.description, book.permission) == ("The port.", "read-only")
    assert load(backup, "backup.json").unchanged == 3


def test_a_tree_without_its_book_says_what_to_import_first(load):
    with pytest.raises(
        NotFoundError, match=r"tree.json holds no entry text.*Import its lorebook \(harbour\) first"
    ):
        load(TREE, "tree.json")


def test_a_lore_recall_snapshot_joins_on_labels(campaign, load):
    load(harbour())
    nodes = {"r": {"childIds": ["n"]}, "n": {"label": "Sea", "entryIds": ["a", "b"], "childIds": ["r"]}}
    meta = {
        "a": {"label": "tide", "summary": "Water.", "aliases": ["Ebb"], "tags": ["sea"]},
        "b": {"label": "Kraken"},
    }
    report = load(
        {"treeIndexes": {"x": {"rootId": "r", "nodes": nodes}}, "entryMeta": {"x": meta}}, "snapshot.json"
    )
    tide = campaign.entry("Tide")
    assert (tide.summary, tide.aliases, tide.tags, folders(campaign)["Tide"]) == (
        "Water.",
        ["Ebb"],
        ["sea"],
        ("Sea",),
    )
    assert [each.title for each in report.skipped] == ["Kraken"]
