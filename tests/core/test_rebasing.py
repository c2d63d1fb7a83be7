import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.core.rebasing import rebased


@pytest.mark.parametrize(
    ("base", "edited", "current", "expected"),
    [
        ("a\nb", "a\nb\nc", "a", "a\nc"),
        ("a", "a\nc", "a\nb", "a\nb\nc"),
        ("a\nb", "x\nb", "a", "x"),
        ("a\nb", "b", "a\nb\nc", "b\nc"),
        ("a", "a\nb", "a\nb", "a\nb"),
        ("a\nb", "a\nx", "a", "a\nx"),
        (
            "Keeps teh old ferry.",
            "Keeps the old ferry.",
            "Keeps teh old ferry. He is rich.",
            "Keeps the old ferry. He is rich.",
        ),
        ("Keeps the old ferry.", "Keeps the new ferry.", "Keeps the red ferry.", "Keeps the new ferry."),
        ("渡し守は川にいる。", "渡し守は海にいる。", "老いた渡し守は川にいる。", "老いた渡し守は海にいる。"),
    ],
)
def test_only_the_edit_is_carried_over(base, edited, current, expected):
    assert rebased(base, edited, current) == expected


LINES = st.lists(st.sampled_from(["a", "b", "c", "d", ""]), max_size=6).map("\n".join)


@given(LINES, LINES, LINES)
def test_a_new_line_is_never_lost_and_an_unchanged_text_takes_the_edit_whole(base, edited, current):
    new = set(edited.split()) - set(base.split())
    assert new <= set(rebased(base, edited, current).split())
    assert rebased(base, edited, base) == edited
    assert rebased(base, base, current) == current
