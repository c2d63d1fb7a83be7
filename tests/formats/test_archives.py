"""A vault as the usual programs pack it."""

import io
import zipfile

import pytest

from lorestone.formats import registry
from lorestone.formats.source import Source


def packed(*names):
    """Each name is bytes, and is not marked as UTF-8."""
    stand_ins, data = [chr(ord("V") + place) * len(name) for place, name in enumerate(names)], io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for stand_in in stand_ins:
            archive.writestr(stand_in, "Keeps the ferry.")
    whole = data.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        whole = whole.replace(stand_in.encode(), name)
    return registry.read(Source("vault.zip", whole)).book


@pytest.mark.parametrize(
    "names",
    [
        ("Люди/Паромщик.md", ".trash/Gone.md"),
        ("Люди\\Паромщик.md", "Люди\\.trash\\Gone.md"),
        ("./Люди/Паромщик.md", "./.trash/Gone.md"),
        ("/Люди/Паромщик.md", "__MACOSX/Люди/._Паромщик.md"),
    ],
    ids=["macOS", "PowerShell", "tar", "rooted"],
)
def test_notes_keep_their_titles_and_folders_and_the_trash_stays_out(names):
    book = packed(*map(str.encode, names))
    assert [(item.lore.title, item.folder) for item in book.items] == [("Паромщик", ("Люди",))]
    assert book.warnings == []


def test_names_in_a_code_page_are_read_as_western_with_a_warning():
    book = packed("Café.md".encode("cp437"), b"Marrow.md")
    assert [item.lore.title for item in book.items] == ["Café", "Marrow"]
    assert book.warnings == [
        "it doesn't say how its names are encoded, so these may be misspelt: Café.md. "
        "If they are, unpack it and import the folder."
    ]


@pytest.mark.parametrize(
    ("top", "gates"), [("", {"level": ["5"]}), ("Vale/", {"level": ["5"]}), (".trash/", {})]
)
def test_field_definitions_count_where_the_vaults_own_folder_was_packed(top, gates):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(f"{top}DeepLore/field-definitions.yaml", "fields:\n  - name: level\n")
        archive.writestr("Vale/Tide.md", "---\ntags: [lorebook]\nlevel: 5\n---\nIt turns.")
    book = registry.read(Source("vault.zip", data.getvalue())).book
    assert [(item.lore.title, item.lore.rules.gates) for item in book.items] == [("Tide", gates)]
