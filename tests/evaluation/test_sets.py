import json
from xml.etree import ElementTree

import pytest

from lorestone import FormatError, NotFoundError
from lorestone.evaluation.contenders import contender
from lorestone.evaluation.scoring import Band, Estimate, estimate
from lorestone.evaluation.sets import evaluate_sets

NAMES = ["Marrow", "Odile", "Brask", "Tamsin", "Corvin", "Ysolde", "Hob", "Wren"]
NO_MODEL = {"embedder.model": "none"}


def case(text, gold, *earlier):
    return {
        "world": "vale",
        "messages": [{"role": "user", "content": t} for t in (*earlier, text)],
        "gold": gold,
    }


CASES = [
    case("Marrow waves.", [0]),
    case("Marrow and Brask wave.", [0, 1]),
    # All eight are named, and the last is the lowest in order.
    case(" ".join(NAMES), [7]),
    case("We wait.", [3], "Tamsin left.", "It rains."),
]


def write_set(folder, cases=CASES):
    entries = {
        uid: {"uid": uid, "comment": name, "key": [name], "content": f"Keeps gate {uid}.", "order": 100 - uid}
        for uid, name in enumerate(NAMES)
    }
    entries[8] = {"uid": 8, "comment": "Tone", "key": [], "content": "Grim.", "constant": True}
    (folder / "books").mkdir(parents=True)
    (folder / "books" / "vale.json").write_text(json.dumps({"entries": entries}))
    lines = (each if isinstance(each, str) else json.dumps(each) for each in cases)
    (folder / "cases.jsonl").write_text("\n".join(lines))
    return folder


def scored(folder, mode="keywords", settings=None):
    [report] = evaluate_sets(folder, [contender(mode)], NO_MODEL | (settings or {}))
    return report.scores[0]


def means(estimates):
    return {cutoff: each.mean for cutoff, each in estimates.items()}


def test_recall_and_precision_are_means_over_the_cases_without_constants(tmp_path):
    score = scored(write_set(tmp_path))
    assert means(score.recall) == {6: (1 + 0.5 + 0 + 0) / 4, 10: (1 + 0.5 + 1 + 0) / 4, 40: 0.625}
    assert means(score.precision) == {6: 0.5, 10: round((1 + 0.5 + 1 / 8) / 3, 4), 40: 0.5417}
    assert score.sent.entries == (1 + 2 + 8 + 0) / 4
    assert score.calibration == [Band(0.9, 1, hits=11, relevance=1, right=round(3 / 11, 4))]


def test_the_budget_binds_what_is_sent_and_not_the_ranking(tmp_path):
    score = scored(write_set(tmp_path), settings={"recall.budget": 1})
    assert (score.recall[10].mean, score.sent.recall.mean, score.sent.tokens) == (0.625, 0, 0)
    assert score.sent.precision is None


def test_a_case_with_no_gold_counts_for_precision_alone(tmp_path):
    score = scored(write_set(tmp_path, [case("Marrow waves.", [0, 8]), case("Hob waves.", [])]))
    assert (score.recall[10].mean, score.precision[10].mean) == (1, 0.5)


def test_search_is_asked_the_last_message(tmp_path):
    score = scored(
        write_set(tmp_path, [case("Who is Hob?", [6, 0], "Marrow waves.")]), "search", {"recall.limit": 1}
    )
    assert (score.sent.recall.mean, score.sent.precision.mean) == (0.5, 1)


def test_an_interval_is_seeded_and_as_wide_as_theory_says():
    found = estimate([0, 1] * 50)
    assert found == estimate([0, 1] * 50)
    assert (found.mean, found.low, found.high) == pytest.approx((0.5, 0.402, 0.598), abs=0.011)
    assert estimate([1, 1]) == Estimate(1, 1, 1)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{oops", "This is not JSON"),
        ("[]", "A case is a JSON object"),
        ({"world": "vale"}, "The case has no messages and no gold."),
        (case("Hi", [0]) | {"world": "../vale"}, "There is no books/../vale.json. The set has: vale."),
        (case("Hi", [0]) | {"messages": "Hi"}, "Messages are a list"),
        (case("Hi", [0]) | {"messages": []}, "The case has no message"),
        (case("Hi", 0), "Its gold must be a list of uids"),
        (case("Hi", [99]), "vale.json has no entry with the uid 99."),
    ],
)
def test_a_malformed_case_is_named_by_its_file_and_line(tmp_path, line, complaint):
    with pytest.raises(FormatError) as error:
        scored(write_set(tmp_path, [CASES[0], "", line]))
    assert str(error.value).startswith(f"{tmp_path / 'cases.jsonl'}, line 3: {complaint}")


def test_a_folder_with_no_set_says_what_one_is(tmp_path):
    with pytest.raises(NotFoundError, match="holds no set"):
        scored(tmp_path)


def test_the_command_scores_a_folder_of_sets_and_leaves_the_codex_alone(cli, codex, tmp_path):
    write_set(tmp_path / "sets" / "a<b")
    write_set(tmp_path / "sets" / "c", CASES[:1])
    chart = tmp_path / "recall.svg"
    settings = "--set", "embedder.model=none", "--set", "keywords.scan_depth=3"
    printed = json.loads(cli("eval", tmp_path / "sets", *settings, "--json", "--chart", chart).stdout)
    assert printed["settings"] == {"embedder.model": "none", "keywords.scan_depth": 3}
    assert [(each["name"], each["cases"]) for each in printed["results"]] == [("a<b", 4), ("c", 1)]
    auto, keywords = printed["results"][0]["scores"]
    assert list(auto) == ["mode", "recall", "precision", "sent", "calibration", "warnings", "controller"]
    assert (auto["mode"], keywords["mode"], keywords["recall"]["10"]["mean"]) == ("auto", "keywords", 0.875)
    assert {"a<b, recall at 10", "87.5"} <= set(ElementTree.parse(chart).getroot().itertext())
    assert (codex.campaigns(), codex.settings()["keywords.scan_depth"]) == ([], 2)


def test_the_command_prints_a_row_for_each_mode(cli, tmp_path):
    folder = write_set(tmp_path / "vale", CASES[:1])
    lines = cli("eval", folder, "--mode", "keywords", "--set", "embedder.model=none").stdout.splitlines()
    assert lines[0] == "vale: 1 case"
    assert lines[3].split() == ["keywords", *["100.0", "(100–100)"] * 3, *["100.0"] * 3]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--chat", "log.jsonl"], "Give either"),
        (["--mode", "psychic"], "There is no mode psychic. Use auto, keywords"),
        (["--set", "recall.limit"], "--set takes KEY=VALUE"),
        (["--set", "recall.limt=3"], "Did you mean recall.limit?"),
        (["--chart", "chart.png"], "Name an .svg file"),
    ],
)
def test_a_slip_on_the_command_line_is_told_in_one_line(cli, tmp_path, arguments, complaint):
    done = cli("eval", tmp_path, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert complaint in done.stderr


def test_an_evidence_set_scores_the_sentences_that_reach_the_prompt(cli, tmp_path):
    fact = "I promised the widow a goose."
    lines = [fact, *(f"We count {number} crows." for number in range(40))]
    log = [{"name": "Ren", "is_user": number % 2 == 0, "mes": text} for number, text in enumerate(lines)]
    case = {
        "world": "vale",
        "question": "What did I promise the widow?",
        "evidence": [[fact], ["Never said."]],
    }
    (tmp_path / "past" / "chats").mkdir(parents=True)
    (tmp_path / "past" / "chats" / "vale.jsonl").write_text("\n".join(map(json.dumps, log)))
    (cases := tmp_path / "past" / "cases.jsonl").write_text(json.dumps(case))
    run = "eval", str(tmp_path / "past"), "--set", "embedder.model=none"
    scores = json.loads(cli(*run, "--json").stdout)["results"][0]["scores"]
    assert [(each["mode"], each["found"]["mean"]) for each in scores] == [("auto", 0.5), ("keywords", 0)]
    assert "evidence in the prompt" in cli(*run).stdout
    cases.write_text(json.dumps(case | {"evidence": [[]]}))
    assert "line 1: Its question must be text, and its evidence lists" in cli(*run).stderr
