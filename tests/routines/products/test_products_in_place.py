"""The library writes a product straight into the array that it is assigned to."""

import numpy as np
import pytest
from helpers import assert_same, compare, counting

import cgpuarray as cg

SIDE = 80


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def whole(*shape):
    return np.random.default_rng(2).integers(-1, 2, (*shape, SIDE, SIDE)).astype("float64")


def test_each_product_is_one_launch():
    def program(out, b):
        for t in range(1, len(out)):
            out[t] = out[t - 1] @ b.T
        return out

    out, b = cg.asarray(whole(4)), cg.asarray(whole())
    with counting() as moved:
        cg.evaluate(program(out, b))
    assert moved["launches"] == 3
    assert_same(out, program(whole(4), whole()))


def test_a_whole_target_takes_the_memory_of_the_product():
    a, out = cg.asarray(whole()), cg.asarray(whole())
    with counting() as moved:
        cg.evaluate(cg.matmul(a, a, out=out))
    assert moved["launches"] == 1
    assert_same(out, whole() @ whole())


def test_the_product_and_the_old_elements_live_on():
    def scenario(xp, out, b):
        product = b @ b
        out[0] = product
        out[0] += 1
        before = out[1] * 2
        out[1] = b @ b.T
        out[2] = out[2] @ b
        late = out[3] @ b
        out[3] = 0
        return out, product, before, late

    compare(scenario, whole(4), whole())
