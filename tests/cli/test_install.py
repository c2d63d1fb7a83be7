import pytest


@pytest.mark.parametrize(
    ("sign", "place"),
    [
        ("public/scripts/extensions.js", "public/scripts/extensions/third-party"),
        ("default-user/settings.json", "default-user/extensions"),
    ],
)
def test_the_extension_goes_where_sillytavern_looks_and_can_be_installed_again(cli, tmp_path, sign, place):
    (tmp_path / "tavern" / sign).parent.mkdir(parents=True)
    (tmp_path / "tavern" / sign).touch()
    assert [cli("install", "sillytavern", tmp_path / "tavern").returncode for _ in range(2)] == [0, 0]
    assert (tmp_path / "tavern" / place / "lorestone" / "manifest.json").is_file()


@pytest.mark.parametrize(
    ("client", "cause"), [("sillytavern", "is not SillyTavern's"), ("lumiverse", "something else")]
)
def test_a_folder_that_is_anothers_is_left_alone(cli, tmp_path, client, cause):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "backend.js").write_text("mine")
    assert cause in cli("install", client, tmp_path / "mine").stderr
    assert [each.read_text() for each in (tmp_path / "mine").iterdir()] == ["mine"]
