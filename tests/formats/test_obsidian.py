import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.core.entry import Lore, Placement, Rules, fields_of
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.formats.obsidian.reading import read_note
from lorestone.formats.obsidian.writing import differences, edited_note, new_note
from tests.support.shared import SHARED, needs_shared
from tests.vault.notes import MARROW, TIDE, edit, put

REAL = SHARED / "samples" / "real"


def read(text):
    return read_note("Folder/File.md", text, Conventions()).lore


@pytest.mark.parametrize(
    ("front", "fields"),
    [
        ("priority: 5", {"rules.priority": 195}),
        (
            "priority: 0\ndepth: 0\nprobability: 0",
            {"rules.priority": 200, "placement.depth": 0, "rules.probability": 0},
        ),
        (
            "cooldown: 2\nwarmup: 3\nprobability: 0.7",
            {"rules.cooldown": 4, "rules.warmup": 3, "rules.probability": 70},
        ),
        ("SCANDEPTH: '9'\nexcludeRecursion: true", {"rules.scan_depth": 9, "rules.prevent_recursion": True}),
        ("keys: no, 007,\nrefine_keys: [old]", {"keys": ["no", "007"], "rules.secondary_keys": ["old"]}),
        ("keys: [/a.b/]", {"keys": ["/\\/a\\.b\\//i"]}),
        (
            "requires: [[A]]\nexcludes:\n- '[[x/B|b]]'",
            {"rules.requires": ["A"], "rules.excludes": ["B"], "links": ["A", "B"]},
        ),
        ("see: '[[Gull\u00a0Quay]]'", {"links": ["Gull Quay"]}),
        ("cascade_links: A, B", {"rules.cascade": ["A", "B"]}),
        ("position: in_chat\nrole: user", {"placement.position": "at_depth", "placement.role": "user"}),
        ("outlet: side", {"placement.position": "outlet", "placement.outlet": "side"}),
        (
            "era: old\nlocation: [a, b]\nscene_type: duel\ncharacter_present: Tam",
            {"rules.gates": {"era": ["old"], "place": ["a", "b"], "type": ["duel"], "present": ["Tam"]}},
        ),
        (
            "enabled: false\nconstant: true\ntype: npc",
            {"enabled": False, "rules.constant": True, "kind": "npc"},
        ),
        ("summary: Rule: it's so", {"summary": "Rule: it's so"}),
        ("summary: Imported from SillyTavern World Info\nsticky: 3\ngroup: a\nkeys: null", {}),
    ],
)
def test_deeplores_fields(front, fields):
    lore = read(f"---\ntags: [Lorebook]\n{front}\n---\n")
    assert fields_of(lore, all_fields=False) == fields | {"title": "File", "source_id": "Folder/File.md"}


@pytest.mark.parametrize("note", ["---\ntags: ['#{}']\n---\nText.", "Text. #{}"])
@pytest.mark.parametrize(
    ("tag", "field", "value"),
    [
        ("always", "rules.constant", True),
        ("seed", "rules.seed", True),
        ("bootstrap", "rules.bootstrap", True),
        ("never", "visibility", "draft"),
        ("guide", "visibility", "guide"),
    ],
)
def test_deeplores_tags(note, tag, field, value):
    lore = read(note.format(f"lorebook-{tag}"))
    assert (fields_of(lore)[field], lore.tags, lore.content) == (value, [], "Text.")


def test_an_untagged_notes_own_fields_gate_nothing():
    lore = read("---\nlocation: '[[Quay]]'\nrole: user\naliases: [Gull]\n---\nText.")
    assert (lore.rules, lore.placement, lore.keys, lore.links) == (
        Rules(),
        Placement(),
        ["File", "Gull"],
        ["Quay"],
    )


def test_a_heading_that_is_an_expression_leaves_the_title_to_the_file():
    lore = read('---\ntags:\n  - "#Deity"\n---\n# `=this.file.name`\nText.')
    assert (lore.title, lore.tags, lore.content) == ("File", ["Deity"], "Text.")


@pytest.mark.parametrize(
    ("body", "content"),
    [
        ("A %%one\n\ntwo%% b. <!-- c -->", "A b."),
        ("A.\n%%deeplore-exclude%%\nB.\n%%/deeplore-exclude%%\nC. %%never closed\nD.", "A.\nC."),
        ("[[a/B#c|D]], [[E]], ![[F]], ![[g.png|200]] ![h](i.png) [j](K.md) ^block", "D, E, F, j"),
        ('<div class="x">\nA <tag> & b\n</div>', "A <tag> & b"),
        ("A.\n\n## Empty\n\n```dataviewjs\ndv.list()\n```\n\n## Full\nB. `$= dv.x`", "A.\n\n## Full\nB."),
        ("> [!info]- Near\n>> ```dataview\nLIST\nFROM x\n\nA.", "A."),
        (
            "> [!box]\n>  |\n> ---|---|\n> **Age** | `VIEW[{age}][text]` |\n> **Kin** | `VIEW[{kin}]` |",
            "Age: 9",
        ),
        ("> [!form] Form\n> Age | `INPUT[number(a[0]):age]` |\n\nA. INPUT[toggle:x]", "A."),
        ("> [!quote] She said\n> Never.\n\n> Plain.", "She said\nNever.\n\n> Plain."),
        pytest.param("```ad-note\n" * 2000 + "A.", "A.", id="admonitions never closed"),
        ("````ad-note\nA.\n```dataview\nLIST\n```\n````\nC.", "A.\nC."),
        ("```ad-note\nA %%b%%\n```\nC.", "A\nC."),
        ("```\n%% [[kept]] #lorebook\n```\n`[[too]]` C#", "```\n%% [[kept]] #lorebook\n```\n`[[too]]` C#"),
    ],
)
def test_what_a_model_reads(body, content):
    assert read(f"---\nage: 9\n---\n{body}").content == content


_PIECES = [
    "%%",
    "[[a]]",
    "# ",
    "#lorebook-never",
    "\n",
    "\n\n",
    "---",
    "```",
    "> [!x]",
    " ",
    "a",
    "é",
    ": ",
    "|",
    "`",
]
_text = st.one_of(st.lists(st.sampled_from(_PIECES)).map("".join), st.text(max_size=20)).map(
    lambda text: text.replace("\r", "")
)
_words = st.lists(st.one_of(_text, st.sampled_from(["no", "null", "1e3", "/a/i"])), max_size=3)
_rules = st.builds(
    Rules,
    constant=st.booleans(),
    priority=st.floats(-500, 500),
    cooldown=st.integers(0, 9),
    sticky=st.integers(0, 9),
    probability=st.floats(0, 100),
    gates=st.dictionaries(st.sampled_from(["place", "mood"]), _words),
)


@given(
    st.builds(
        Lore,
        title=_text,
        content=_text,
        summary=_text,
        keys=_words,
        tags=_words,
        rules=_rules,
        visibility=st.sampled_from(["public", "secret", "guide", "draft"]),
    ),
    st.booleans(),
)
def test_any_entry_comes_back_from_its_new_note(lore, tagged):
    back = read(new_note("Folder/File.md", lore, Conventions(), tagged=tagged))
    # A wikilink in a field is a link too.
    assert differences(back, lore) == (["links"] if back.links == ["a"] else [])


@given(st.lists(st.sampled_from(["He fears the Tide.", "At the quay.", "New.", "A\n\nB"])).map("\n".join))
def test_any_edit_of_the_text_reads_back_and_keeps_what_was_hidden(content):
    written = edited_note("File.md", MARROW, Lore(content=content), ["content"], Conventions())
    # The blank lines around a hidden block stay.
    assert re.split("\n+", read(written).content) == re.split("\n+", content)
    assert "%%He is the king.%%" in written
    assert "```dataview\nLIST FROM #npc\n```" in written


BOXED = """\
> [!form]- Form
> Age | `INPUT[number:age]` |

> [!box] Facts
> # `=this.file.name`
> Tall.
> Old.
> ```dataview
LIST

He rows.

> [!note]
> Wet.
> Kin | `VIEW[{kin}]` |
"""


@given(st.data())
def test_an_edit_among_callouts_reads_back_and_uncovers_nothing(data):
    lines = read(BOXED).content.split("\n")
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(lines)))
        lines[at : at + data.draw(st.integers(0, 3))] = data.draw(
            st.lists(st.sampled_from(["New.", ""]), max_size=2)
        )
    written = edited_note("File.md", BOXED, Lore(content="\n".join(lines)), ["content"], Conventions())
    # A callout's title goes with the last of its text.
    assert read(written).content.replace("Facts", "").split() == " ".join(lines).replace("Facts", "").split()


def test_a_copy_takes_the_tagged_notes_and_merges_when_imported_again(codex, campaign, tmp_path):
    root = put(tmp_path / "v", {"m.md": MARROW, "Tide.md": TIDE, "x.md": "No.", "bad.md": "---\na: [\n---\n"})
    report = campaign.import_file(root)
    assert (report.added, [each.title for each in report.skipped], codex.vaults()) == (2, ["bad.md"], [])
    edit(campaign, "Tide", summary="Wet.")
    put(root, {"Tide.md": TIDE + "Mostly."})
    report = campaign.import_file(root)
    assert (report.added, report.updated, campaign.entry("Tide").summary) == (0, 1, "Wet.")


@pytest.mark.parametrize("live", [False, True])
def test_an_export_gives_each_note_back_and_overwrites_none(campaign, tmp_path, live):
    root = put(tmp_path / "v", {"People/m.md": MARROW})
    (campaign.add_vault if live else campaign.import_file)(root)
    campaign.export_file(tmp_path / "out", "obsidian")
    assert (tmp_path / "out/People/m.md").read_text() == MARROW
    with pytest.raises(lorestone.InvalidError, match="not an empty folder"):
        campaign.export_file(root, "obsidian")


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("vault-thellade", 25), ("vault-deeplore", 15)])
def test_real_vaults_load_and_send_no_markup(campaign, name, count):
    report = campaign.import_file(REAL / name)
    assert (report.added, report.warnings) == (count, [])
    markup = r"(?i)INPUT\[|VIEW\[|dataview|this\.file|```|\[\[|\[!|%%|<div|<span|file\.name"
    assert [each.title for each in campaign.entries() if re.search(markup, each.title + each.content)] == []


@needs_shared
def test_an_edit_of_each_real_note_reads_back_and_keeps_its_widgets():
    for path in sorted(REAL.glob("vault-*/**/*.md")):
        text = path.read_text("utf-8")
        content = f"Opening.\n\n{read(text).content.replace('e. ', 'e! ', 5)}\n\nClosing."
        written = edited_note("Folder/File.md", text, Lore(content=content), ["content"], Conventions())
        assert read(written).content == content, path.name
        assert [written.count(mark) for mark in ("[[", "`")] == [text.count(mark) for mark in ("[[", "`")], (
            path.name
        )


@needs_shared
@pytest.mark.parametrize("target", ["out", "out.zip"])
@pytest.mark.parametrize(
    "name", ["vault-thellade", "sillytavern-elemental-benders.json", "risu-ko-folders.json"]
)
def test_real_lore_comes_back_from_an_export(codex, campaign, tmp_path, name, target):
    def lore(campaign):
        fields = [
            fields_of(each) | {"extras": 0, "node_id": 0, "source_id": 0} for each in campaign.entries()
        ]
        return sorted(fields, key=lambda each: (each["title"], each["content"]))

    campaign.import_file(REAL / name)
    campaign.export_file(tmp_path / target, "obsidian")
    other = codex.campaign("other", create=True)
    other.import_file(tmp_path / target)
    assert lore(other) == lore(campaign)
    assert campaign.import_file(tmp_path / target).added == 0


def test_a_broken_tagged_note_doesnt_let_the_private_ones_in(campaign, tmp_path):
    (vault := tmp_path / "private").mkdir()
    (vault / "Vesk.md").write_text("---\ntags: [lorebook\n---\nAn abbey.\n")
    (vault / "Diary.md").write_text("Dear diary.\n")
    assert campaign.import_file(vault).added == 0
