"""A provider that fails, as the official clients meet it. Each must raise its own error, and not hang."""

import socket
from itertools import pairwise

import anthropic
import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.proxy.dialects.openai import DIALECT
from lorestone.proxy.replies import StreamCheck
from lorestone.server import guard
from tests.support.playing import by_official_client, calling
from tests.support.provider import DROP, HOLD, Raw, as_json

FAULTS = {
    "stalls at once": (lambda good: Raw([HOLD]), "gone silent"),
    "stalls midway": (lambda good: Raw([good, HOLD]), "gone silent"),
    "drops": (lambda good: Raw([good, DROP]), "broke off"),
    "drops inside a chunk": (lambda good: Raw([good, b'data: {"cho', DROP]), "broke off"),
    "ends early": (lambda good: Raw([good]), "before the end|not JSON"),
    "sends a broken chunk": (
        lambda good: Raw([good, b'data: {"a": \xff\n\n', HOLD][: 3 if b"data:" in good else 2]),
        "not JSON",
    ),
    "answers 429": (lambda good: as_json({"error": {"message": "Slow down"}}, 429), "Slow down"),
}


@pytest.mark.parametrize("tools", [False, True], ids=["relayed", "with tools"])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_client_gets_an_error_in_its_own_dialect(any_chat, provider, campaign, fault, tools):
    campaign.configure({"tools.enabled": tools, "proxy.provider_timeout": 0.3 if "stalls" in fault else 60})
    spoil, cause = FAULTS[fault]
    chunks = calling(text="The river runs on.")({"stream": any_chat.stream}, any_chat.anthropic).chunks
    provider.script.append(spoil(b"".join(chunks[:3]) if any_chat.stream else chunks[0][:30]))
    any_chat.history.append("We row.")
    with pytest.raises(anthropic.APIStatusError if any_chat.anthropic else openai.APIError, match=cause):
        by_official_client(any_chat)
    campaign.configure({"proxy.provider_timeout": None})
    assert any_chat.ask() == "The river runs on."


@given(st.lists(st.integers(0, 900), max_size=8), st.sampled_from([b"\n", b"\r\n"]))
def test_a_sound_stream_passes_unchanged_wherever_it_is_cut(cuts, ending):
    stream = b"".join(calling(text="Ö rain")({"stream": True}, False).chunks).strip().replace(b"\n", ending)
    check, edges = StreamCheck(DIALECT), [0, *sorted(cuts), None]
    passed = [check.feed(stream[start:end]) for start, end in pairwise(edges)]
    assert (b"".join(passed) + check.end(), check.fault) == (stream, "")


@pytest.mark.parametrize(
    ("path", "size"),
    [("/v1/chat/completions", 65 << 20), ("/api/campaigns/ashvale/import?name=x", 513 << 20)],
)
def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(server, path, size):
    with socket.create_connection((server.base_url.host, server.base_url.port), timeout=30) as raw:
        raw.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode())
        assert raw.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/api/campaigns/ashvale/entries"])
def test_a_body_of_no_stated_length_is_refused_at_the_limit(server, monkeypatch, path):
    monkeypatch.setattr(guard, "MOST_OF_JSON", 1 << 20)
    answer = server.post(path, content=iter([b" " * (1 << 20), b"{}"]))
    assert answer.status_code == 413 and "over 1 MB" in answer.text
