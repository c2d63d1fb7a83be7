import numpy as np
import pytest

from lorestone.index.onnx import products


@pytest.mark.parametrize("shape", [(1, 3, 1), (9, 384, 1000), (16, 1536, 70)])
def test_products_are_those_of_floats_to_a_fiftieth_of_their_spread(shape):
    dice = np.random.default_rng(0)
    queries = dice.normal(size=shape[:2]).astype(np.float32)
    columns = dice.integers(-127, 128, shape[1:], np.int8)
    error = products(queries, columns) - queries @ columns
    assert np.abs(error).mean() < 0.02 * 73 * shape[1] ** 0.5


@pytest.mark.parametrize("sign", [1, -1, 0])
def test_the_largest_values_do_not_overflow(sign):
    found = products(np.full((2, 384), sign, np.float32), np.full((384, 40), 127, np.int8))
    assert found == pytest.approx(np.full((2, 40), sign * 127 * 384))
