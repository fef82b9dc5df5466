"""ufunc.reduceat."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, sample

import cgpuarray as cg


def starts(length, count):
    return np.sort(np.random.default_rng(3).integers(0, length, count))


@pytest.mark.parametrize(
    ("shape", "axis", "indices"),
    [
        ((1,), 0, [0]),
        ((1000,), 0, starts(1000, 700)),
        ((50_000,), 0, starts(50_000, 300)),
        ((50_000,), 0, [*range(500), 20_000, 20_001, 5, 49_999]),
        ((400_000,), 0, [0, 3, 3, 250_000]),
        ((200_000, 2), 0, [7, 5]),
        ((3000, 20), 0, [0, 1, 1000]),
        ((6, 500, 3), 1, [400, 0, 10, 499]),
        ((300, 40), -1, [0, 10, 39]),
    ],
)
def test_every_shape(shape, axis, indices):
    a = sample(shape, "int16")
    compare(lambda xp, a, i: xp.add.reduceat(a, i, axis), a, np.array(indices))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("add", "float32"),
        ("add", "bool"),
        ("multiply", "complex128"),
        ("maximum", "float16"),
        ("logical_or", "int32"),
        ("gcd", "int64"),
        ("subtract", "float64"),
    ],
)
def test_ufuncs(name, dtype):
    indices = starts(3000, 100).tolist()
    close = {"rtol": 1e-5, "atol": 1e-5} if name in ("add", "multiply") else {}
    compare(lambda xp, a: getattr(xp, name).reduceat(a, indices), sample(3000, dtype), **close)


def test_halves_accumulate_in_float32():
    got = cg.add.reduceat(cg.ones(60_000, "float16"), [0])
    assert_same(got, np.array([60_000], "float16"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout):
    def scenario(xp):
        a = LAYOUTS[layout](xp, sample((13, 29), "int64"))
        return xp.add.reduceat(a, LAYOUTS[layout](xp, np.array([2, 5, 5, 28])), 1)

    assert_same(scenario(cg), scenario(np))


def test_wide_indices():
    previous = cg._core._set_wide_threshold(0)
    try:
        compare(lambda xp, a: xp.add.reduceat(a, [0, 9, 4], 1), sample((2, 99_000), "int64"))
    finally:
        cg._core._set_wide_threshold(previous)


def test_keywords_and_empty_operands():
    def scenario(xp, a):
        return (
            xp.add.reduceat(a * 2, [0, 2], dtype="int8"),
            xp.add.reduceat(a, (0, 2), 1, out=xp.zeros((3, 2))),
            xp.add.reduceat(a, []),
            xp.add.reduceat(a[:0], [1], 1),
        )

    compare(scenario, sample((3, 4), "int64"))


@pytest.mark.parametrize("index", [-1, 12, 2**40])
def test_an_index_on_the_device_raises_at_the_next_wait(index):
    x, indices = cg.arange(12), cg.asarray([0, index, 3])
    cg.add.reduceat(x, indices)
    with pytest.raises(IndexError, match=f"{index}.*reduceat"):
        cg.synchronize()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.add.reduceat(a, [3]),
        lambda xp, a: xp.add.reduceat(a, [-1]),
        lambda xp, a: xp.add.reduceat(a[:0], xp.asarray([0])),
        lambda xp, a: xp.add.reduceat(a, [[0]]),
        lambda xp, a: xp.add.reduceat(a, 0),
        lambda xp, a: xp.add.reduceat(a, xp.zeros(1)),
        lambda xp, a: xp.add.reduceat(a, [0], 2),
        lambda xp, a: xp.add.reduceat(a, [0], None),
        lambda xp, a: xp.add.reduceat(a[0, 0], [0]),
        lambda xp, a: xp.negative.reduceat(a, [0]),
    ],
)
def test_errors(call):
    compare_errors(call, sample((3, 4)))
