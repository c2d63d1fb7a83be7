import pytest

import lorestone


@pytest.mark.parametrize("name", ["lore", "lore.txt", "lore.md", "lore.csv"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"{\\rtf1\\ansi The ferry is Marrow's.}", "is a rich text document"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "is a Git LFS pointer"),
    ],
    ids=["rtf", "lfs"],
)
def test_a_file_that_only_passes_for_notes_is_refused(campaign, tmp_path, name, data, cause):
    (file := tmp_path / name).write_bytes(data)
    with pytest.raises(lorestone.FormatError, match=cause):
        campaign.import_file(file)


@pytest.mark.parametrize("text", ["Rar! says the cub.", "GIF8 is a robot.", "PK is short for player killer."])
def test_notes_may_begin_much_as_such_a_file_does(campaign, tmp_path, text):
    (file := tmp_path / "lore.txt").write_text(text)
    campaign.import_file(file)
    assert [each.content for each in campaign.entries()] == [text]
