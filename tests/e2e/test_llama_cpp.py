"""llama.cpp's real server, with a model of 135 million weights and a context of 2,048 tokens."""

import httpx


def test_the_converted_model_makes_sense(llama_server):
    asked = {"prompt": "The capital of France is", "max_tokens": 2, "temperature": 0}
    answer = httpx.post(f"{llama_server}/completions", json=asked, trust_env=False, timeout=60).json()
    assert "Paris" in answer["choices"][0]["text"]
