"""Scans and products group their items, and keep what a loop in order would give a program."""

import numpy as np
import pytest
from helpers import assert_same, compare

import cgpuarray as cg

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# With one to three levels of totals between tiles, and scans that start inside a tile.
SHAPES = [((5001,), 0), ((2_200_001,), 0), ((7, 30_011), 1), ((150_003, 3), 0), ((20_000, 33), 0)]


def sparse_weights(shape, dtype):
    """Half are zero, in runs both short and long, and the rest span many magnitudes."""
    rng = np.random.default_rng(0)
    present = (rng.random(shape) < 0.5) & (
        np.arange(np.prod(shape)).reshape(shape) // 9000 % 5 != 3
    )
    return (rng.random(shape) ** 8 * present).astype(dtype)


@pytest.mark.parametrize(("shape", "axis"), SHAPES, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_running_sum_never_falls_and_is_flat_over_zeros(shape, axis, dtype):
    w = sparse_weights(shape, dtype)
    totals = cg.asarray(w).cumsum(axis).get()
    steps = np.diff(totals, axis=axis, prepend=0)
    assert steps.min() == 0
    assert not steps[w == 0].any()
    np.testing.assert_allclose(totals, w.cumsum(axis, np.longdouble), rtol=40 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("shape", "axis"), SHAPES, ids=str)
def test_running_product_never_rises_and_is_flat_over_ones(shape, axis):
    p = 1 - sparse_weights(shape, np.float64) / 1000
    survival = cg.asarray(p).cumprod(axis).get()
    steps = np.diff(survival, axis=axis, prepend=1)
    assert steps.max() == 0
    assert not steps[p == 1].any()
    np.testing.assert_allclose(survival, p.cumprod(axis), rtol=1e-11)


def test_samples_of_no_weight_are_never_picked():
    w = np.r_[1, sparse_weights((5000,), np.float64), np.zeros(3000)]
    totals = cg.asarray(w).cumsum()
    assert w[cg.searchsorted(totals, totals).get()].all()
    compare(lambda xp, w: xp.digitize(xp.asarray([1.5, 70.0]), w.cumsum()), w)
    compare(lambda xp, w: xp.quantile(xp.arange(w.size), 1.0, method="inverted_cdf", weights=w), w)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_groups_of_factors_stay_in_range(dtype):
    large = 2.0 ** (np.finfo(dtype).maxexp - 8)
    rising = np.arange(40_000)
    alternating = np.tile([large, 1 / large], 20_000)
    swinging = np.tile([1 / large, large, large, 1 / large], 10_000)
    for factors in (rising, alternating, swinging, np.r_[1, 1, swinging[:-4], 1, 1]):
        a = factors.astype(dtype)
        compare(lambda xp, a: a.prod(), a)
        compare(lambda xp, a: a.cumprod(), a)
        compare(lambda xp, a: xp.multiply.reduceat(a, [0, 39_996]), a)
    compare(lambda xp, a: a.prod(0), np.repeat(alternating, 3).reshape(-1, 3).astype(dtype))


def test_an_initial_factor_keeps_a_product_in_range():
    a = np.full((2, 600), 4.0)
    compare(lambda xp, a: a.prod(initial=0), a)
    compare(lambda xp, a: a.prod(1, initial=2.0**-1000), a)
    compare(lambda xp, a: a.prod((), initial=3), a)


@pytest.mark.parametrize(
    "factors",
    [
        [2.0] * 1100,
        [-0.5] * 1101,
        [0.5] * 1074,
        [5e-324, 2.0**1000, 3],
        [0, np.inf],
        [-np.inf, 2],
        [np.nan, 0],
        [-0.0, 7],
    ],
    ids=lambda factors: str(factors[0]),
)
def test_products_at_the_ends_of_the_range(factors):
    a = np.array(factors)
    for name in ("prod", "cumprod"):
        got, want = getattr(cg.asarray(a), name)(), getattr(a, name)()
        assert_same(got, want)
        assert np.array_equal(np.signbit(got.get()) & (want == 0), np.signbit(want) & (want == 0))
