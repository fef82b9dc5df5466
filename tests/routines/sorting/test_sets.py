"""Distinct elements and set operations."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample
from values import BFLOAT16

import cgpuarray as cg

DTYPES = ["bool", "int8", "uint64", "float16", "float64", "complex64"]
WITH_NANS = [2.0, np.nan, -0.0, 0.0, np.inf, -np.nan, 2.0, -1.0]


def repeating(shape, dtype, seed=0):
    return np.random.default_rng(seed).choice(sample(40, dtype), shape)


@pytest.mark.parametrize("shape", [(), (0, 2), (5, 6), (6000,)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_unique(dtype, shape):
    a = repeating(shape, dtype)
    compare(lambda xp, a: (xp.unique(a), xp.unique(a, True, True, True)), a)


def test_unique_bfloat16():
    a = np.array(WITH_NANS, BFLOAT16)
    assert_same(cg.unique(a), np.unique(a.astype("float32")).astype(BFLOAT16))


def test_any_nonzero_byte_is_the_same_truth():
    x = cg.asarray(np.tile(np.uint8([0, 7, 1, 255]), 2000)).view(bool)
    assert_same(cg.unique_counts(x).counts, np.array([2000, 6000]))


@pytest.mark.parametrize("equal_nan", [False, True])
@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_unique_with_nans(dtype, equal_nan):
    a = np.array(WITH_NANS, dtype)
    compare(lambda xp, a: xp.unique(a, True, False, True, equal_nan=equal_nan), a)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", [(40, 2, 2), (3, 30), (3, 0), (9, 1)])
def test_unique_slices(shape, axis):
    compare(lambda xp, a: xp.unique(a, True, True, True, axis), sample(shape, "int8") // 50)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    a = repeating((5, 6), "float64")
    compare(lambda xp: xp.unique(LAYOUTS[layout](xp, a), True, True))
    compare(lambda xp: xp.isin(LAYOUTS[layout](xp, a), LAYOUTS[layout](xp, a[:2])))


@pytest.mark.parametrize("name", ["unique_all", "unique_counts", "unique_inverse"])
def test_named_results(name):
    a = np.reshape([2.0, np.nan, 0.5, 2.0], (2, 2))
    got, want = getattr(cg, name)(a), getattr(np, name)(a)
    assert got._fields == want._fields
    assert_same(tuple(got), tuple(want))


@pytest.mark.parametrize("name", ["union1d", "intersect1d", "setxor1d", "setdiff1d", "isin"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (repeating((5, 6), "int8"), repeating(25, "int8", 1)),
        (repeating(30, "complex64"), repeating((2, 9), "complex64", 1)),
        (WITH_NANS, [np.nan, 0.0, 5.0]),
        ([1, 2, 3], [2.0, 2.5]),
        ([], [1.0]),
        ([1.0], []),
        ([], []),
    ],
)
def test_set_functions(name, a, b):
    compare(lambda xp, a, b: getattr(xp, name)(a, b), a, b)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp: xp.sort(xp.unique_values(WITH_NANS)),
        lambda xp: xp.sort(xp.unique([3, 1, 3], sorted=False)),
        lambda xp: xp.unique([3, 1, 3], return_inverse=True, axis=-1),
        lambda xp: xp.unique([[np.nan, 1], [0, 2], [np.nan, 1], [-0.0, 2]], axis=0),
        lambda xp: xp.intersect1d([[4, 1], [1, 9]], [9, 9, 0, 1], return_indices=True),
        lambda xp: xp.intersect1d([4, 1, 9], [9, 0, 1], True, True),
        lambda xp: xp.setxor1d([4, 1, 9], [9, 0], True),
        lambda xp: xp.setdiff1d([4, 1, 9], [9, 0], True),
        lambda xp: xp.isin([1, 2], [], invert=True),
        lambda xp: xp.isin(2, [2, 3], kind="table"),
        lambda xp: xp.isin([1, 2], 2, invert=True),
        lambda xp: xp.isin(np.uint8([44, 3]), [300, 3]),
        lambda xp: xp.isin([-1, 2**62 + 1, 2**62], np.uint64([2**64 - 1, 2**62])),
    ],
)
def test_small_cases(scenario):
    compare(scenario)


def test_isin_does_not_wait():
    x = cg.asarray(sample(100, "int8"))
    with counting() as moved:
        cg.evaluate(cg.isin(x, x[:9]))
    assert moved["bytes_downloaded"] == 0


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.unique(a, axis=2),
        lambda xp, a: xp.isin(a, a, kind="hash"),
        lambda xp, a: xp.isin(a, a, kind="table"),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((3, 4)))


def test_unique_of_a_long_array():
    a = (np.arange(2**22) % 251).astype("uint8")
    for got, want in zip(
        *(xp.unique(xp.asarray(a), return_counts=True) for xp in (cg, np)), strict=True
    ):
        np.testing.assert_array_equal(got.get(), want, strict=True)
