"""A chat that has outgrown the context of llama.cpp's real server. Its model is too small to judge."""

import json

import httpx

from tests.support.playing import API
from tests.support.programs import CONTEXT
from tests.support.server import serving

SECRET = "I hide the brass key under the third flagstone."


def test_a_chat_that_llama_cpp_refuses_goes_through_with_its_lore(codex, campaign, llama_server):
    campaign.record("The law", "No iron crosses the river.", rules={"constant": True})
    days = (f"On day {n} the ferry crosses the river twice, and the rain never stops." for n in range(200))
    story = ["We set out.", "The road is long.", SECRET, *days, "Night falls.", "Where is the brass key?"]
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(story)]
    # The reply's share of the context is what the small model is spared reading.
    asked = {"messages": [{"role": "system", "content": "Narrate."}, *turns], "max_tokens": 1000, "stop": " "}
    assert httpx.post(f"{llama_server}/chat/completions", json=asked, trust_env=False).status_code == 400

    with serving(codex.location, llama_server) as server:
        answer = server.post("/v1", json=asked, timeout=300).raise_for_status().json()
        [wire], [record] = server.get(f"{API}/wire").json(), server.get(f"{API}/traces").json()
    system, *_, last = json.loads(wire["request"])["messages"]
    assert system["content"].startswith("Narrate.\n\n<The law>")
    assert SECRET in last["content"]
    assert CONTEXT / 4 < answer["usage"]["prompt_tokens"] <= CONTEXT - 1000
    assert [record["trace"]["left_out"][name] for name in ("context", "source")] == [CONTEXT, "llama.cpp"]
