"""Columns joined side by side, and taken apart again."""

import numpy as np
import pytest
from helpers import assert_same, compare, counting, sample

import cgpuarray as cg


def test_stacked_columns_fuse_with_their_operands_and_their_reader():
    def step(xp, y):
        a, b, c = y.T
        return y + xp.stack([10 * (b - a), a * (28 - c) - b, a * b - c], axis=1) / 64

    host = sample((5000, 3))
    y = cg.asarray(host)
    with cg.fusion(True), counting() as moved:
        result = step(cg, y)
        cg.evaluate(result)
    assert moved["launches"] == 1
    assert_same(result, step(np, host), strides=True)


@pytest.mark.parametrize("count", [2, 3, 6, 7])
def test_columns_are_copied_and_cast(count):
    def scenario(xp, a, b):
        joined = xp.dstack([a, b.T, a[::-1], a > 0, b.T, a, a][:count])
        a[0] = b[1] = 5
        return joined, xp.concatenate([a.T[:1], a.T[1:2]], dtype="int8", casting="unsafe")

    compare(scenario, sample((4, 4)), sample((4, 4), "int16"), strides=True)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64"])
@pytest.mark.parametrize("shape", [(100, 5), (20, 30, 12), (3, 41, 7)])
def test_points_are_turned_into_planes(shape, dtype):
    def scenario(xp, a):
        planes = xp.moveaxis(a, -1, 0).copy()
        return planes, a.mT.copy(), xp.add(planes, xp.moveaxis(a, -1, 0), order="C")

    compare(scenario, sample(shape, dtype), strides=True)
