"""A chat of 100 turns against the real Ollama, at a context of 2,048 tokens, with no setting touched.

Ollama says what it made of each request, after any cuts of its own. The model is too small to judge.
"""

import json

import httpx

from tests.support.programs import CONTEXT, lorestone_serve, ollama

API = "/api/campaigns/harkwell"
SYSTEM = "You narrate a quiet mystery in a mountain town. Never speak for Ren."
SECRET = "I hide the brass key under the third flagstone of the chapel porch."
QUESTION = "Where did I hide the brass key?"
ERRANDS = (
    "I ask a carter what he knows of {}. He scratches his neck while his mule steams in the rain.",
    "Over bread and cheese I turn the talk to {}, and watch the faces for any sign of unease.",
    "In my notebook I write down all that I have heard of {}, and cross out what can only be gossip.",
)


def streamed(server, messages):
    asked = {"model": "small", "messages": messages, "max_tokens": 12, "stream": True, "seed": 1}
    lines = server.post("/c/harkwell/v1/chat/completions", json=asked).raise_for_status().text.splitlines()
    events = [json.loads(line[5:]) for line in lines if line.startswith("data: {")]
    return "".join(each["choices"][0]["delta"].get("content", "") for each in events)


def as_rendered(url, body):
    asked = {"model": "small", "messages": body["messages"], "_debug_render_only": True}
    answer = httpx.post(f"{url}/chat/completions", json=asked, trust_env=False, timeout=600).json()
    return answer["_debug_info"]["rendered_template"]


def test_a_long_chat_keeps_its_system_prompt_and_its_lore_and_recalls_its_third_turn(tmp_path):
    with ollama(tmp_path) as url, lorestone_serve(url) as server:
        entries = server.get(f"{API}/entries", params={"limit": 100}).json()
        open_ = [each for each in entries["entries"] if each["enabled"] and each["visibility"] == "public"]
        constants = [each for each in open_ if each["rules"]["constant"]]
        plain = next(each["rules"] for each in open_ if each["title"] == "The Basket")
        topics = [each for each in open_ if each["rules"] == plain and each["keys"]]
        assert constants
        assert len(topics) > 10
        messages, starts, counts = [{"role": "system", "content": SYSTEM}], set(), [0]
        for turn in range(1, 101):
            topic = topics[turn % len(topics)]
            errand = f"Day {turn}. " + ERRANDS[turn % len(ERRANDS)].format(topic["keys"][0])
            messages.append({"role": "user", "content": {3: SECRET, 100: QUESTION}.get(turn, errand)})
            reply = streamed(server, messages)
            wire = server.get(f"{API}/wire", params={"limit": 1}).json()[0]
            prompt = as_rendered(url, sent := json.loads(wire["request"]))
            assert all(each["content"] in prompt for each in sent["messages"]), f"Ollama cut turn {turn}."
            assert prompt.startswith(f"<|im_start|>system\n{SYSTEM}")
            assert all(each["content"] in prompt for each in constants), turn
            assert turn in (3, 100) or f"<{topic['title']}>" in prompt, (turn, topic["title"])
            starts.add(sent["messages"][1]["content"][-200:] if turn > 1 else messages[1]["content"][-200:])
            usage = [line for line in wire["response"].splitlines() if '"prompt_tokens"' in line]
            counts += [json.loads(line[5:])["usage"]["prompt_tokens"] for line in usage]
            messages.append({"role": "assistant", "content": reply})

        assert SECRET in prompt.rpartition("<|im_start|>user")[2]
        assert "flagstone" not in as_rendered(url, {"messages": messages[:-1]})
        assert max(counts) + 12 <= CONTEXT
        assert len(server.get(f"{API}/chats").json()) == 1
        print(f"\n{prompt}{reply}\n\n{len(starts) - 1} cuts. The longest prompt had {max(counts)} tokens.")
