import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone import ConflictError
from lorestone.core.merging import merged, merged_or_ours


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "both"),
    [
        (["rope", "lamp"], ["lamp", "knife"], ["rope", "lamp", "map"], ["lamp", "map", "knife"]),
        (None, ["knife"], ["map"], ["map", "knife"]),
        ("He rows. He is gray.", "He rows. He is grey.", "He sails. He is gray.", "He sails. He is grey."),
        ("He rows.", "He rows. He sings.", "He rows.\nHe limps.", "He rows.\nHe limps. He sings."),
        ("他划船。他老了。", "他划船。他死了。", "他唱歌。他老了。", "他唱歌。他死了。"),
        (10, 8, 10, 8),
    ],
)
def test_changes_to_different_parts_both_hold(base, ours, theirs, both):
    assert merged("It", base, ours, theirs) == both


@pytest.mark.parametrize(
    ("base", "ours", "theirs"), [(10, 8, 7), ("Alive.", "Dead.", "Ill."), ("", "a", "b")]
)
def test_changes_to_one_part_are_refused_unless_one_is_told_to_give_way(base, ours, theirs):
    with pytest.raises(ConflictError, match=f"is now “{theirs}”"):
        merged("It", base, ours, theirs)
    assert merged_or_ours(base, ours, theirs) == ours


@given(st.text("ab .!\n\r。", max_size=30))
def test_a_merge_keeps_every_letter_that_neither_side_touched(middle):
    base = f"One.\nTwo.{middle}Six.\nTen."
    both = merged("It", base, base.replace("One", "1"), base.replace("Ten", "10"))
    assert both == f"1.\nTwo.{middle}Six.\n10."
