"""llama.cpp's real server, with a model of 135 million weights and a context of 2,048 tokens."""

from contextlib import suppress

import httpx

import lorestone
from tests.support.played import Played


def test_the_converted_model_makes_sense(llama_server):
    asked = {"prompt": "The capital of France is", "max_tokens": 2, "temperature": 0}
    answer = httpx.post(f"{llama_server}/completions", json=asked, trust_env=False, timeout=60).json()
    assert "Paris" in answer["choices"][0]["text"]


def test_memory_keeps_nothing_that_a_tiny_model_makes_up(llama_server, codex, campaign):
    told = [
        "Marrow keeps the ferry at Ashvale.",
        "Ren owes Marrow twelve crowns.",
        "The abbey has burnt down.",
    ]
    by_hand = campaign.record("Marrow", "An old man of few words.", keys=["Marrow"])
    codex.connect("small", provider="openai", url=llama_server, model="small")
    campaign.configure({"memory.enabled": True, "memory.every": 3, "memory.temperature": 0})
    Played(campaign, *told)
    for _ in range(3):
        with suppress(lorestone.UnavailableError):
            campaign.memory.catch_up()
    assert codex.usage()["memory"].failures == 0 and campaign.authoring.story_so_far()
    assert by_hand in campaign.entries()
    sources = [each for entry in campaign.entries() for each in entry.extras.get("sources", {}).values()]
    assert all(each["quote"] in told for each in sources)
