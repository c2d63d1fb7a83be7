import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import lorestone
from lorestone.connections import asking, saved
from lorestone.core.connection import Prompt, Usage
from lorestone.llm.pacing import Breaker
from tests.support.models import DIALECTS, FAILURES, KEY, MODEL, Says
from tests.support.provider import Raw, as_json

PROMPT = Prompt(instructions="Be brief.", reference="An outline.", question="Who rows?")


def ask(codex, feature="tree", **options):
    return asking.asker_for(codex._runtime, feature).ask(PROMPT, **options)


def used(codex, feature="tree"):
    codex._runtime.state(asking._Session).storer.submit(int).result()
    return saved.usage(codex._runtime)[feature]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_question_is_asked_answered_and_counted(codex, model, dialect):
    model.connect(codex, dialect)
    model.script.extend(["<think>Hmm.</think> Marrow.", Says("Mar", cut_off=True)])
    assert [(each.text, each.cut_off) for each in (ask(codex), ask(codex))] == [
        ("Marrow.", False),
        ("Mar", True),
    ]
    asked = model.asked[0]
    assert (asked.dialect, asked.key, asked.model, asked.text) == (dialect, KEY, MODEL, PROMPT.text)
    assert (used(codex), used(codex, "scribe")) == (
        Usage(calls=2, input_tokens=200, output_tokens=20),
        Usage(),
    )


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("timeout", "didn't answer in time"),
        ("429", r"answered 429 \(Slow down\)"),
        ("500", r"answered 500 \(Something broke\)"),
        ("garbage", "didn't answer as"),
        ("dropped", "broke off"),
    ],
)
def test_a_failure_is_named(codex, model, dialect, failure, said):
    model.connect(codex, dialect)
    codex.configure({"tree.timeout": 0.1 if failure == "timeout" else 30})
    model.script.append(FAILURES[failure])
    with pytest.raises(lorestone.UnavailableError, match=said):
        ask(codex)
    assert used(codex) == Usage(calls=1, failures=1)


def test_a_feature_inherits_until_it_sets_its_own(codex, model):
    model.connect(codex, "openai", "first")
    model.connect(codex, "anthropic", "second")
    own = {"connection": "Second", "model": "bigger", "temperature": 0, "max_tokens": 99}
    codex.configure({"models.temperature": 0.7} | {f"scribe.{name}": value for name, value in own.items()})
    ask(codex), ask(codex, "scribe")
    assert [(a.dialect, a.model, a.body["temperature"], a.body["max_tokens"]) for a in model.asked] == [
        ("openai", MODEL, 0.7, 4096),
        ("anthropic", "bigger", 0, 99),
    ]
    assert model.asked[1].body["system"][-1]["cache_control"] == {"type": "ephemeral", "ttl": "5m"}


def test_it_works_inside_a_running_loop_and_from_threads_at_once(codex, model):
    model.connect(codex)
    together = threading.Barrier(4, timeout=20)
    model.respond = lambda _asked: str(together.wait())

    async def in_a_loop():
        return ask(codex).text

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(lambda _: asyncio.run(in_a_loop()), range(4))) == ["0", "1", "2", "3"]


def test_calls_queue_behind_the_gap_and_their_wait_is_not_their_timeout(codex, model, monkeypatch):
    model.connect(codex)
    codex.configure({"models.gap": 1000, "models.timeout": 30})
    waits = []
    monkeypatch.setattr("lorestone.llm.pacing.time.sleep", waits.append)
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda _: ask(codex).text, range(16))) == ["Yes."] * 16
    assert sorted(round(wait / 1000) for wait in waits) == list(range(16))
    with pytest.raises(lorestone.UnavailableError, match="No time was left"):
        ask(codex, deadline=time.monotonic() + 60)


def test_two_failures_stop_one_features_calls(codex, model):
    model.connect(codex)
    model.script.extend([FAILURES["500"]] * 2)
    for said in ("answered 500", "answered 500", "failed 2 times in a row"):
        with pytest.raises(lorestone.UnavailableError, match=said):
            ask(codex)
    assert len(model.asked) == used(codex).calls == 2
    assert ask(codex, "scribe").text == "Yes."


def test_the_breaker_closes_by_itself_and_a_look_does_not_use_up_the_trial():
    breaker = Breaker()
    breaker.failed(0)
    assert breaker.admit(1)
    breaker.failed(1)
    assert (breaker.admit(30), breaker.wait(30), breaker.wait(31), breaker.wait(31)) == (False, 1, 0, 0)
    assert (breaker.admit(31), breaker.admit(32)) == (True, False)
    breaker.succeeded()
    assert (breaker.admit(33), breaker.admit(33)) == (True, True)


def test_a_reasoning_models_refusals_and_a_short_wait_are_met(codex, model):
    model.connect(codex)
    model.script.extend(
        [
            as_json({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400),
            as_json({"error": {"message": "'temperature' does not support 0.2"}}, 400),
            Raw([b"{}"], 429, {"Retry-After": "0"}),
        ]
    )
    assert ask(codex).text == "Yes."
    assert model.asked[-1].body.keys() == {"model", "messages", "max_completion_tokens", "stream"}


@pytest.mark.parametrize("status", [200, 400, 401])
def test_an_error_that_quotes_the_key_is_not_repeated(codex, model, status):
    model.connect(codex)
    model.script.append(as_json([{"error": {"message": f"Bad key {KEY}"}}], status))
    with pytest.raises(lorestone.UnavailableError, match=f"answered {status}") as refusal:
        ask(codex)
    assert KEY not in str(refusal.value)


def test_with_no_connection_it_says_so(codex):
    with pytest.raises(lorestone.NotFoundError, match="No model is connected"):
        ask(codex)
