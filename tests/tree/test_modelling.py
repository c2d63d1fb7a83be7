"""The model is scripted: these prove the plumbing, and nothing of a real model's categories."""

import re
import threading
import time

import pytest

import lorestone
from tests.support.models import FAILURES
from tests.tree.harbour import SUBJECTS, layout, node_of

SORTED = {f"Lore/{name.title()}": set(titles) for name, (_, titles) in SUBJECTS.items()} | {"Lore": set()}


def sensible(asked):
    if "Entries:" not in asked.question:
        return {"summary": "A summary."}
    listed = re.findall(r"^(e\d+): (\w+)", asked.question, re.MULTILINE)
    return {
        "categories": [
            {"path": ["Lore", name.title()], "entries": [key for key, title in listed if title in titles]}
            for name, (_, titles) in SUBJECTS.items()
        ]
    }


@pytest.fixture(autouse=True)
def connected(codex, campaign, model):
    model.connect(codex)
    model.respond = sensible
    campaign.configure({"tree.chunk_size": 500})


def filings(model):
    return [asked for asked in model.asked if "Entries:" in asked.question]


def test_a_model_builds_in_chunks_at_once_and_is_shown_no_secret(campaign, tree, model):
    campaign.revise(campaign.entry("Skua").id, version=1, visibility="secret")
    preview, together, seen = tree.preview(), threading.Barrier(2, timeout=20), []

    def respond(asked):
        if "Categories so far" in asked.system:
            together.wait()
        return sensible(asked)

    model.respond = respond
    tree.build("model", progress=lambda *step: seen.append(step))
    assert layout(tree) == SORTED
    assert node_of(tree, "Orrun").summary == "A summary."
    assert (len(filings(model)), model.asked[0].question) == (3, preview.question)
    assert not any("Skua" in asked.text for asked in model.asked)
    assert {("Sorting entries", 2, 2), ("Summarising nodes", 4, 4)} <= set(seen)


@pytest.mark.parametrize("stop", ["failure", "cancel", "interrupt"])
def test_a_stopped_build_keeps_the_old_tree_and_goes_on_where_it_was(codex, tree, model, stop):
    before = tree.outline()

    def progress(task, _done, _total):
        if task == "Summarising nodes" and stop == "failure":
            model.respond = lambda _: FAILURES["garbage"]
        elif task == "Summarising nodes" and stop == "cancel":
            codex._runtime.jobs.cancel(codex._runtime.jobs.recent()[0].id)
        elif task == "Summarising nodes":
            raise KeyboardInterrupt

    with pytest.raises((lorestone.UnavailableError, KeyboardInterrupt)):
        tree.build("model", progress=progress)
    assert tree.outline() == before
    model.respond, asked = sensible, len(filings(model))
    with lorestone.open(codex.location) as reopened:
        reopened.campaign().tree().build("model")
    assert (layout(tree), len(filings(model))) == (SORTED, asked)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("I would be glad to help.", "left 12 of 12 entries unassigned"),
        ({"categories": [{"path": [], "entries": list(range(1, 13))}]}, "left 12 of 12 entries unassigned"),
        ({"Things": list(range(1, 13))}, "put 12 of 12 entries in one category"),
    ],
)
def test_a_poor_build_is_reported_and_replaces_nothing(tree, model, answer, reason):
    before, model.respond = tree.outline(), lambda _: answer
    with pytest.raises(lorestone.UnavailableError, match=f"poor tree for harbour: it {reason}"):
        tree.build("model")
    assert tree.outline() == before


@pytest.mark.parametrize(
    ("duplicates", "paths"),
    [
        ("none", {"Ships", "Ship", "Boats", "Gods", ""}),
        ("lexical", {"Ships", "Boats", "Gods", ""}),
        ("model", {"Ships", "Gods", ""}),
    ],
)
def test_a_sloppy_answer_puts_each_entry_in_one_place(campaign, tree, model, duplicates, paths):
    campaign.configure({"tree.chunk_size": None, "tree.duplicates": duplicates})
    model.script.append(
        '<think>Hm.</think>Sure:\n```json\n{"categories": [{"path": "Ships", "entries": [1, "e4", "e99"]},'
        '{"name": "Ship", "entries": ["Gannet"]}, {"path": ["Boats"], "entries": [{"id": "e10"}]},'
        '{"path": ["Gods"], "entries": ["e2", "e5", "e8", "e11", "e1", "e",]}]}'
    )
    model.respond = lambda asked: {"duplicates": [["c3", "c1"]]} if "c1:" in asked.question else "{}"
    report = tree.build("model")
    assert layout(tree).keys() == paths
    assert (layout(tree)["Gods"], layout(tree)[""]) == ({*SUBJECTS["gods"][1]}, {*SUBJECTS["dishes"][1]})
    assert ["4 of the entries" in report.warnings[0], "no summary" in report.warnings[1]] == [True, True]


@pytest.mark.parametrize(("detail", "shown"), [("names", 0), ("lite", 1), ("full", 2)])
def test_detail_is_how_much_the_model_reads(campaign, detail, shown):
    campaign.record("Log", "needle " + "hay " * 80 + "needle")
    campaign.configure({"tree.detail": detail})
    assert campaign.tree().preview().question.count("needle") == shown


def test_a_model_summarises_an_entry_and_it_can_be_undone(campaign, tree):
    tree.summarise(entry="Skua", model=True)
    skua = campaign.entry("Skua")
    assert (skua.summary, campaign.history(skua.id)[-1].author) == ("A summary.", "model")
    tree.undo()
    assert campaign.entry("Skua").summary == ""


@pytest.mark.parametrize("guard", [{"locked": True}, {"rules": {"constant": True}}])
def test_a_model_is_not_asked_to_summarise_what_only_a_person_may_change(campaign, tree, model, guard):
    campaign.revise(campaign.entry("Skua").id, version=1, **guard)
    with pytest.raises(lorestone.ForbiddenError, match="only a person can change it"):
        tree.summarise(entry="Skua", model=True)
    assert (campaign.entry("Skua").summary, model.asked) == ("", [])
    assert tree.summarise(entry="Skua").done == "Summarised Skua."


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [({"locked": True}, lorestone.ForbiddenError), ({"summary": "Mine."}, lorestone.ConflictError)],
)
def test_a_persons_edit_while_the_model_summarises_stands(campaign, tree, model, edit, refusal):
    def respond(asked):
        campaign.revise(campaign.entry("Skua").id, version=1, **edit)
        return sensible(asked)

    model.respond = respond
    with pytest.raises(refusal):
        tree.summarise(entry="Skua", model=True)
    assert campaign.entry("Skua").summary == edit.get("summary", "")


def test_the_server_builds_in_the_background(server, tree):
    started = server.post("/api/campaigns/ashvale/books/harbour/tree/build", json={"method": "model"}).json()
    for _ in range(1200):
        job = next(each for each in server.get("/api/jobs").json() if each["id"] == started["job_id"])
        if job["state"] not in ("queued", "running"):
            break
        time.sleep(0.05)
    assert job["task"] == "Built the tree of harbour with a model: 4 nodes, with 12 of 12 entries filed."
    assert layout(tree) == SORTED


def test_a_job_that_no_one_runs_stands_in_no_ones_way(codex, tree):
    left = tree.build("model", wait=False).job_id
    assert tree.summarise(model=True).done == "Summarised 3 nodes."
    assert {job.id: job.state for job in codex._runtime.jobs.recent()}[left] == "cancelled"
