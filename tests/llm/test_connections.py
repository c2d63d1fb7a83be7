import pytest

import lorestone
from lorestone import keyfile
from tests.support.models import DIALECTS, FAILURES, KEY, MODEL, Model, Says

LOCAL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_test_says_whether_it_answers_and_calls_tools(codex, model, dialect):
    model.connect(codex, dialect)
    model.script.extend(["Yes.", Says(calls_tool=True), "Yes.", "I would rather talk.", FAILURES["500"]])
    results = [codex.test_connection() for _ in range(3)]
    assert [(each.reachable, each.calls_tools) for each in results] == [
        (True, True),
        (True, False),
        (False, False),
    ]
    assert "answered 500" in results[2].problem
    assert ["tools" in asked.body for asked in model.asked[:2]] == [False, True]


@pytest.mark.database("sqlite")
def test_a_key_comes_from_the_environment_the_file_or_nowhere(codex, model, monkeypatch):
    codex.connect("my-llm", url=f"{model.url}/chat/completions", model=MODEL)
    codex.test_connection()
    codex.connect("my-llm", url=model.url, model=MODEL, key=f" {KEY}\n")
    codex.test_connection()
    monkeypatch.setenv("LORESTONE_KEY_CONNECTION_MY_LLM", "from-the-environment")
    codex.test_connection()
    assert [asked.key for asked in model.asked[::2]] == ["", KEY, "from-the-environment"]
    assert not any(KEY.encode() in file.read_bytes() for file in codex.path.parent.iterdir())
    codex.disconnect("my-llm")
    assert (codex.connections(), keyfile.key_names()) == ([], [])


def test_a_stored_key_goes_only_to_the_address_that_it_was_given_for(codex, model, tmp_path):
    model.connect(codex)
    with Model() as elsewhere, lorestone.open(tmp_path / "other.codex") as other:
        for each in (other, codex):
            each.connect("scripted", url=elsewhere.url, model=MODEL)
            each.test_connection()
    assert [asked.key for asked in elsewhere.asked] == [""] * 4


@pytest.mark.parametrize(
    ("name", "given", "said"),
    [
        ("a b", {}, "can't be a connection's name"),
        ("a", {"model": "m"}, "needs its server's base URL"),
        ("a", {"url": "localhost:11434", "model": "m"}, "needs its server's base URL"),
        ("a", {"url": LOCAL}, "needs a model"),
        ("a", {"provider": "ollama"}, "are all `openai`"),
        ("a", {"url": f"{LOCAL}?key=secret", "model": "m"}, "a codex holds no keys"),
        ("a", {"url": LOCAL, "model": "m", "key": "one\ntwo"}, "characters that no key has"),
        ("a", {"url": LOCAL, "borrow": True}, "give it neither"),
    ],
)
def test_a_bad_connection_is_refused_with_its_cure(codex, name, given, said):
    with pytest.raises(lorestone.InvalidError, match=said):
        codex.connect(name, **given)
    assert codex.connections() == []


def test_a_connection_that_a_setting_names_is_not_removed(codex, campaign, model):
    model.connect(codex)
    campaign.configure({"scribe.connection": "scripted"})
    with pytest.raises(lorestone.InvalidError, match=r'scribe\.connection --unset --campaign "ashvale"'):
        codex.disconnect("scripted")


def test_a_name_that_is_taken_in_another_case_is_refused_and_the_key_stays(codex, model, cli):
    paid = codex.connect("paid", url=model.url, model=MODEL, key=KEY)
    refused = cli("connection", "add", "Paid", "--url", "http://127.0.0.1:1/v1", "--model", "other")
    assert (refused.returncode, codex.connections()) == (1, [paid])
    assert "The name Paid is taken by the connection paid" in refused.stderr
    codex.test_connection()
    assert model.asked[0].key == KEY


def test_a_replaced_connection_is_named_and_finds_its_key_again(codex, model, cli):
    codex.connect("paid", url=model.url, model=MODEL, key=KEY)
    replaced = cli("connection", "add", "paid", "--url", "http://127.0.0.1:1/v1", "--model", "other")
    assert f"Replaced paid, which was {MODEL}, openai at {model.url}." in replaced.stdout
    codex.connect("paid", url=model.url, model=MODEL)
    codex.test_connection()
    assert model.asked[0].key == KEY
