from hypothesis import given
from hypothesis import strategies as st

from lorestone.authoring import names, quotes, story_lines
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tokens import pieces as pieces_of

PROSE = st.lists(
    st.text(max_size=20) | st.sampled_from([". ", "\n", "河水", "Marrow ", "İ"]), max_size=60
).map("".join)


@given(PROSE, st.integers(8, 60))
def test_pieces_fit_and_lose_nothing(text, tokens):
    pieces = list(pieces_of(text, tokens))
    assert "".join(pieces) == text
    assert max(map(estimate_tokens, pieces)) <= tokens


@given(st.lists(PROSE, max_size=8), st.integers(8, 60), st.integers(0, 4))
def test_chunks_keep_every_line_in_order(texts, tokens, most):
    runs = list(story_lines.chunks([story_lines.StoryLine(text) for text in texts], tokens, most))
    assert "".join(line.text for run in runs for line in run) == "".join(texts)
    assert all(0 < len(run) <= (most or len(run)) for run in runs)


@given(PROSE, PROSE, st.integers(0, 50))
def test_a_quote_is_always_the_sources_own_words(source, other, start):
    for quote in (source[start:], other):
        assert (quotes.verbatim(quote, source) or "") in source


@given(st.lists(PROSE, max_size=5))
def test_a_recurring_name_is_placed_in_a_text_that_there_is(texts):
    for found in names.recurring(texts, 1):
        assert found.name.strip()
        assert all(0 <= number < len(texts) for number, _ in found.sentences)
