"""The work as jobs of a real server."""

import subprocess
import sys
import threading

import pytest

from tests.authoring.scripted import days, recap
from tests.support.played import Played
from tests.support.server import serving
from tests.vault.notes import eventually

BASE = "/api/campaigns/ashvale"


@pytest.fixture
def slow(codex, campaign, model):
    """Its second answer waits to be released."""
    model.connect(codex)
    release = threading.Event()
    model.respond = lambda asked: (len(model.asked) != 2 or release.wait(60)) and recap(asked)
    campaign.configure({"scribe.window": 2})
    Played(campaign, *days(0, 8))
    yield release
    release.set()


def finished(server, job):
    eventually(lambda: server.get(f"/api/jobs/{job['id']}").json()["state"] not in ("queued", "running"))
    return server.get(f"/api/jobs/{job['id']}").json()


def test_a_job_shows_progress_holds_up_no_reply_and_can_be_cancelled(campaign, model, slow, server):
    job = server.post(f"{BASE}/scribe").json()
    eventually(lambda: len(model.asked) == 2)
    shown = server.get(f"/api/jobs/{job['id']}").json()
    assert (shown["task"], shown["done"], shown["total"]) == ("Writing recaps", 1, 4)
    request = {"model": "m", "messages": [{"role": "user", "content": "Another story."}]}
    assert "The river runs on." in server.post("/v1/chat/completions", json=request).text
    assert server.post(f"/api/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    slow.set()
    assert len(server.get(f"{BASE}/scribe/recaps").json()) == 1
    again = finished(server, server.post(f"{BASE}/scribe", json={"chat_id": job["payload"]["chat"]}).json())
    assert (again["result"]["done"], len(model.asked)) == ("Wrote 3 recaps.", 4)


def test_a_job_goes_on_after_a_restart_and_asks_nothing_twice(codex, campaign, model, slow):
    job_id = campaign.authoring.scribe(wait=False).job_id
    runner = codex._runtime.jobs
    runner.start()
    eventually(lambda: len(model.asked) == 2)
    closing = threading.Thread(target=runner.close)
    closing.start()
    eventually(runner._closing.is_set)
    slow.set()
    closing.join()
    assert [job.state for job in codex.jobs()] == ["queued"]
    with serving(codex.location) as server:
        assert finished(server, {"id": job_id})["state"] == "done"
    assert (len(campaign.authoring.recaps()), len(model.asked)) == (4, 4)


def test_each_piece_of_work_has_its_route(codex, campaign, model, server):
    model.connect(codex)
    nothing = {"entries": [], "findings": [], "summary": "Marrow keeps the ferry."}
    model.respond = lambda asked: recap(asked) | nothing
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow", "the"])
    Played(campaign, *days(0, 2))
    kinds = {}
    for route in ("suggestions", "keys", "summaries", "review", "ingest", "check"):
        file = {"content": b"Marrow rows the ferry."} if route in ("ingest", "check") else {}
        job = finished(server, server.post(f"{BASE}/{route}", **file).json())
        kinds[route] = [each["kind"] for each in job["result"]["findings"]]
    expected = {"keys": ["keys"], "summaries": ["summary"], "ingest": ["recap"]}
    assert kinds == {"suggestions": [], "review": [], "check": []} | expected
    assert server.post(f"{BASE}/keys", json={"entry": "No one"}).status_code == 404
    assert server.post(f"{BASE}/ingest", content=b"").status_code == 400


def test_play_through_the_proxy_sets_the_work_going_and_gets_the_story_back(
    codex, campaign, model, provider, server
):
    model.connect(codex)
    model.respond = lambda asked: recap(asked) | {"entries": []}
    campaign.configure({"scribe.enabled": True, "scribe.every": 4})
    messages = []

    def say(text):
        messages.append({"role": "user", "content": text})
        answer = server.post("/v1/chat/completions", json={"model": "m", "messages": messages}).json()
        messages.append(answer["choices"][0]["message"])
        return messages[-1]["content"]

    for text in days(0, 2):
        say(text)
    eventually(lambda: campaign.authoring.recaps())
    say("We land.")
    assert campaign.authoring.recaps()[0].content in provider.last.text
    for command, kind in (
        ("!newlore", "suggestions"),
        ("!ingest", "ingest"),
        ("!scribe the landing", "scribe"),
    ):
        assert say(command).startswith("[Lorestone] ")
        job = server.get("/api/jobs").json()[0]
        assert (job["kind"], finished(server, job)["state"]) == (kind, "done")
    assert (len(provider.received), model.asked[-1].question.endswith("the landing")) == (3, True)


def test_ingest_that_is_killed_goes_on_where_it_was(codex, campaign, model, slow, tmp_path):
    campaign.configure({"scribe.chunk_tokens": 200})
    (path := tmp_path / "book.txt").write_text("\n\n".join(days(0, 40)))
    waiting = model.respond
    model.respond = lambda asked: waiting(asked) | {"entries": []}
    with subprocess.Popen(
        [sys.executable, "-m", "lorestone", "ingest", path, "--codex", codex.location]
    ) as process:
        eventually(lambda: len(model.asked) == 2)
        process.kill()
    slow.set()
    assert {each.kind for each in campaign.authoring.ingest(path).findings} == {"recap"}
    assert len(model.asked) == len({each.text for each in model.asked}) + 1


@pytest.mark.parametrize("informs", [False, True])
def test_a_recap_brings_in_the_lore_that_it_names_if_it_may(
    codex, campaign, model, provider, server, informs
):
    model.connect(codex)
    model.script.append({"recap": "The ferry crossed the river under Widow's Reach."})
    campaign.record("Widow's Reach", "A tower of black salt.", keys=["Widow's Reach"])
    campaign.configure({"scribe.informs_recall": informs})
    chat = Played(campaign, *days(0, 4))
    campaign.authoring.scribe()
    messages = [{"role": turn.role, "content": turn.content} for turn in chat.turns]
    request = {"model": "m", "messages": [*messages, {"role": "user", "content": "We land."}]}
    server.post("/v1/chat/completions", json=request).raise_for_status()
    assert ("black salt" in provider.last.text) == informs
