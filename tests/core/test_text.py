from hypothesis import given
from hypothesis import strategies as st

from lorestone.core.text import counted, listed, well_formed


@given(st.text(), st.characters(categories=["Cs"]), st.text())
def test_only_the_half_of_an_emoji_is_replaced(before, half, after):
    assert well_formed(before + half + after) == f"{before}\ufffd{after}"


def test_things_are_counted_and_listed():
    assert [counted(1, "entry"), counted(0, "entry"), counted(2, "node")] == [
        "1 entry",
        "0 entries",
        "2 nodes",
    ]
    assert [listed("", 2), listed("ab", 2), listed("abcd", 2)] == ["", "a, b", "a, b and 2 more"]
