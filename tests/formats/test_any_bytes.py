"""A small version of the fuzzers, on the same parsers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorestone
from benchmarks.reliability.parsers import survives, targets


@pytest.fixture(scope="module")
def parsers():
    return targets()


def test_the_fuzzers_start_from_inputs_that_are_read(parsers):
    refused = []
    for name, (parse, seeds) in parsers.items():
        for seed in seeds:
            try:
                parse(seed)
            except lorestone.LorestoneError as error:
                refused.append((name, str(error)))
    assert refused == []


@settings(max_examples=600)
@given(st.data())
def test_no_damage_crashes_a_parser(parsers, data):
    parse, seeds = parsers[data.draw(st.sampled_from(list(parsers)))]
    seed = data.draw(st.sampled_from(seeds))
    start, patch = data.draw(st.integers(0, len(seed))), data.draw(st.binary(min_size=1, max_size=4))
    survives(parse, seed[:start] + patch + seed[start + len(patch) :])


def test_an_archive_whose_offsets_point_before_its_start_is_called_damaged(parsers):
    parse, (_, vault) = parsers["archives"]
    with pytest.raises(lorestone.FormatError, match="damaged or encrypted ZIP"):
        parse(vault[:-4] + b"\xff\xff" + vault[-2:])
