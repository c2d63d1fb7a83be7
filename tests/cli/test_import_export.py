import json

from tests.formats.files import card, harbour, save


def test_files_go_in_and_out_by_command(cli, tmp_path):
    tree = {"lorebookName": "harbour", "root": {"children": [{"label": "Sea", "entryUids": [0, 9]}]}}
    done = cli(
        "import",
        save(tmp_path / "tree.json", tree),
        save(tmp_path / "harbour.json", harbour()),
        "--campaign",
        "port",
    )
    assert done.stdout.splitlines()[:2] == [
        "tree.json (tunnelvision) → port: 0 added, 1 updated, 1 skipped, in the book harbour.",
        "harbour.json (sillytavern) → port: 3 added, in the book harbour.",
    ]
    assert "--only-when-named" in done.stdout.splitlines()[-1]
    assert "tree.json: entry 9 was skipped" in done.stderr
    report = json.loads(cli("export", tmp_path / "out.csv", "--json").stdout)
    assert (report["format"], report["entries"]) == ("csv", 3)
    assert "Tide,tide,It comes in twice a day." in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_dry_run_makes_no_campaign(cli, codex, tmp_path):
    [report] = json.loads(
        cli("import", save(tmp_path / "nessa.json", card(None)), "--dry-run", "--json").stdout
    )
    assert (report["campaign"], report["dry_run"], codex.campaigns()) == ("Nessa", True, [])


def test_one_bad_file_fails_in_a_line_and_changes_nothing(cli, codex, tmp_path):
    done = cli("import", save(tmp_path / "harbour.json", harbour()), save(tmp_path / "empty.json", b""))
    assert (done.returncode, done.stderr) == (1, "empty.json is empty. Export or download it again.\n")
    assert codex.campaigns() == []


def test_an_unknown_format_lists_those_that_there_are(cli, campaign, tmp_path):
    done = cli("export", tmp_path / "out.json", "--format", "pdf")
    assert (done.returncode, (tmp_path / "out.json").exists()) == (1, False)
    assert "There are: sillytavern, character-book-v2" in done.stderr
