import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.proxy.dialects import anthropic, openai
from lorestone.proxy.replies import ReplyReader, is_too_long

OPENAI = (
    ": OPENROUTER PROCESSING\r\n\r\n"
    'data: {"choices":[{"delta":{"reasoning_content":"Hm.","content":null}}]}\r\n\r\n'
    'data:{"choices":[{"index":1,"delta":{"content":"No."}},{"index":0,"delta":{"content":"Zoë "}}]}\r\n\r\n'
    'data: {"choices":[{"delta":{"content":"rows 北."}}]}\n\n'
    'data: {"choices":[],"usage":{}}\n\ndata: [DONE]\n\n'
)
ANTHROPIC = (
    'event: ping\ndata: {"type":"ping"}\n\ndata: {"delta":{"type":"thinking_delta","thinking":"Hm."}}\n\n'
    'data: {"delta":{"type":"text_delta","text":"Zoë rows 北."}}\n\ndata: {"type":"message_stop"}\n\n'
)


@pytest.mark.parametrize(
    ("dialect", "stream"), [(openai, OPENAI), (anthropic, ANTHROPIC)], ids=["openai", "anthropic"]
)
@given(size=st.integers(1, 300))
def test_the_reply_is_the_same_wherever_the_chunks_are_cut(dialect, stream, size):
    reader, data = ReplyReader(dialect.DIALECT), stream.encode()
    for start in range(0, len(data), size):
        reader.feed_stream(data[start : start + size])
    assert (reader.text, reader.ended) == ("Zoë rows 北.", True)


@pytest.mark.parametrize("dialect", [openai, anthropic])
@pytest.mark.parametrize(
    "junk", [b"[1]", b"7", b"\xff", b'{"choices":[3],"delta":3}', b'{"choices":7}', b"{"]
)
def test_an_event_that_makes_no_sense_adds_nothing(dialect, junk):
    reader = ReplyReader(dialect.DIALECT)
    reader.feed_stream(b"data: " + junk + b"\n\n")
    assert (reader.text, reader.ended) == ("", False)


@pytest.mark.parametrize(
    ("status", "start", "too_long"),
    [
        (400, b'{"error":{"code":"context_length_exceeded"}}', True),
        (400, b'{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}', True),
        (
            400,
            b'{"error":{"message":"request (900 tokens) exceeds the available context size (512 tokens)"}}',
            True,
        ),
        (400, b'[{"error":{"message":"The input token count exceeds the maximum number of tokens"}}]', True),
        (200, b'data: {"error":{"message":"maximum context length is 4096 tokens"}}\n\n', True),
        (200, b'data: {"choices":[{"delta":{"content":"My context window is small."}}]}\n\n', False),
        (429, b'{"error":{"message":"Too many tokens a minute"}}', False),
        (400, b'{"error":{"message":"temperature is out of range"}}', False),
    ],
)
def test_a_refusal_for_length_is_told_from_other_answers(status, start, too_long):
    assert is_too_long(status, start) is too_long
