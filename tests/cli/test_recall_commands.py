import json
import subprocess
import sys

import pytest

from tests.support.story import OPENING


@pytest.fixture
def world(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.\x1b[2J", keys=["Marrow"])
    campaign.record("The Mill", "Burned.", keys=["mill"], rules={"delay": 9})


def test_recall_prints_hits_a_trace_or_one_verdict(cli, world):
    assert "Old Marrow  named: “Marrow”" in cli("recall", "Marrow and the mill").stdout
    assert (
        "The Mill  it is delayed until the chat has 9 messages"
        in cli("recall", "the mill", "--explain").stdout
    )
    assert cli("recall", "Hello", "--why", "old marrow", "--mode", "keywords").stdout == (
        "Old Marrow: out (none of its keys is in the scanned messages)\n"
    )
    assert (
        cli("recall", "Marrow", "--prompt").stdout
        == OPENING + "<Old Marrow>\nKeeps the ferry.[2J\n</Old Marrow>\n"
    )


def test_recall_reads_a_chat_and_prints_json(cli, world, tmp_path):
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "Marrow!"}]')
    result = json.loads(cli("recall", "--chat", tmp_path / "chat.json", "--json").stdout)
    assert [hit["entry"]["title"] for hit in result["hits"]] == ["Old Marrow"]


def test_search_list_delete_and_restore(cli, world):
    assert [hit["entry"]["title"] for hit in json.loads(cli("search", "ferry", "--json").stdout)] == [
        "Old Marrow"
    ]
    cli("delete", "The Mill")
    assert "The Mill" not in cli("list").stdout
    assert cli("restore", "The Mill").stdout == "The Mill is restored, as version 3.\n"
    assert "  deleted: True\n" in cli("history", "The Mill").stdout


def test_config_sets_for_the_codex_or_one_campaign(cli, campaign):
    cli("config", "recall.limit", "4", "--campaign", "ashvale")
    printed = cli("config", "recall.limit")
    assert (printed.stdout, printed.stderr) == ("10\n", "The campaign ashvale has its own value: 4.\n")
    cli("config", "scene.present", "Ren, Odile")
    assert campaign.settings()["scene.present"] == ["Ren", "Odile"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recall"], "There is no scene to recall for."),
        (["recall", "Hi", "--mode", "magic"], "recall.mode: input should be 'auto'"),
        (["recall", "Hi", "--why", "Marow"], "There is no entry titled Marow. Did you mean Old Marrow?"),
        (["list", "--campaign", "nowhere"], "There is no campaign named nowhere. This codex has: ashvale."),
        (["config", "recall.limit", "-1"], "recall.limit: input should be greater than or equal to 0"),
    ],
)
def test_an_error_is_a_line_on_standard_error(cli, world, arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith(message)


def test_help_loads_nothing_heavy():
    program = "import sys, lorestone.cli as cli; cli.build_app(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "lorestone.cli.commands.recall" in loaded
    assert not {"pydantic", "numpy", "onnxruntime", "sqlalchemy", "fastapi", "httpx"} & set(loaded)


def test_recall_shows_the_past_and_what_went_in_part_and_search_the_passage(cli, campaign, tmp_path):
    dull = "\n\n".join(f"Page {n} lists tallow, twine and lamp oil bought in that week." for n in range(120))
    campaign.record("The ledger", f"{dull}\n\nThe parrot is called Bosun.", keys=["ledger"])
    said = ["I bury the silver key under the pear tree.", *(f"It rains on day {n}." for n in range(9))]
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]
    (log := tmp_path / "chat.json").write_text(json.dumps(messages))
    asked = "I open the ledger. Where did I bury the silver key?"
    shown = " ".join(cli("recall", asked, "--chat", log, "--window", 3).stdout.split())
    assert "sent in part" in shown
    assert f"User, 10 messages ago {said[0]}" in shown
    assert "The parrot is called Bosun." in " ".join(cli("search", "parrot").stdout.split())
