"""The reductions and scans that leave out NaNs."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample, tolerance

import cgpuarray as cg

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

MOMENTS = ["nanmean", "nanvar", "nanstd"]
OTHERS = ["nansum", "nanprod", "nanmin", "nanmax", "nanargmin", "nanargmax"]


def gappy(shape, dtype="float32"):
    a = sample(shape, dtype)
    if a.dtype.kind in "fc":
        a[np.random.default_rng(7).random(shape) < 0.2] = np.nan
    return a


@pytest.mark.parametrize("name", [*MOMENTS, *OTHERS, "nancumsum", "nancumprod"])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_every_function(name, dtype):
    error = tolerance(dtype) or 1e-12
    compare(lambda xp, a: getattr(xp, name)(a, 1), gappy((5, 23), dtype), rtol=error, atol=error)


@pytest.mark.parametrize("name", ["nanmean", "nanstd"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((300_000,), None), ((70_000, 4), 0), ((900, 3), 1), ((9, 50, 7), (0, 2))]
)
def test_moments_of_every_shape_around_a_large_mean(name, shape, axis):
    a = gappy(shape) + 5000
    want = getattr(np, name)(a.astype("float64"), axis).astype("float32")
    assert_same(getattr(cg, name)(a, axis), want, rtol=2e-5)


@pytest.mark.parametrize("layout", ["transposed", "reversed", "misaligned"])
def test_layouts(layout):
    def scenario(xp):
        a = LAYOUTS[layout](xp, gappy((13, 29)))
        return xp.nanvar(a, 0), xp.nanargmax(a)

    assert_same(scenario(cg), scenario(np), rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, cg.bfloat16])
def test_halves_accumulate_in_float32(dtype):
    a = (gappy(90_000) + 3).astype(dtype)
    for name in ("nanmean", "nanvar"):
        want = getattr(np, name)(a.astype("float64")).astype(dtype)
        assert_same(getattr(cg, name)(a), want, rtol=tolerance(dtype))


@pytest.mark.parametrize("name", [*MOMENTS, "nansum", "nanmax"])
def test_one_launch(name):
    x = cg.asarray(gappy((40, 50)))
    with counting() as moved:
        cg.evaluate(getattr(cg, name)(x * 2, 0))
    assert moved["launches"] == 1


CALLS = {
    "nothing left": lambda xp, a: [getattr(xp, f)(a, 1) for f in (*MOMENTS, *OTHERS[:4])],
    "too few": lambda xp, a: (xp.nanvar(a, 1, ddof=2), xp.nanstd(a, 1, correction=1)),
    "too few complex": lambda xp, a: xp.nanvar(a * 1j, 1, ddof=2),
    "infinity": lambda xp, a: (xp.nanmean(1 / (a - 1), 1), xp.nanvar(1 / (a - 1), 1)),
    "empty": lambda xp, a: (xp.nanmean(a[:0], 0), xp.nanstd(a[:0], 1), xp.nansum(a[:0])),
    "scalar": lambda xp, a: (xp.nanmean(2.0), xp.nanstd(a[0, 0]), xp.nanmax([1, np.nan])),
    "keepdims": lambda xp, a: (xp.nanmean(a, keepdims=True), xp.nanargmin(a, keepdims=True)),
    "dtype": lambda xp, a: (xp.nanmean(a, 0, "float32"), xp.nansum(a, 0, "float32")),
    "out": lambda xp, a: (xp.nanstd(a, 0, out=xp.zeros(3)), xp.nanmin(a, 0, xp.zeros(3))),
    "where": lambda xp, a: [f(a, 0, where=a < 6) for f in (xp.nanmean, xp.nanvar, xp.nansum)],
    "initial": lambda xp, a: (xp.nanmax(a, 1, initial=3, where=a < 6), xp.nanprod(a, initial=2)),
    "mean": lambda xp, a: xp.nanstd(a, 1, ddof=1, mean=xp.nanmean(a, 1, keepdims=True)),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    a = np.array([[1, 2, 4], [np.nan] * 3, [np.nan, 5, np.nan], [7, np.nan, 3]])
    compare(CALLS[call], a, rtol=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.nanargmax(a, 1),
        lambda xp, a: xp.nanargmin(a[:0]),
        lambda xp, a: xp.nanmin(a[:0]),
        lambda xp, a: xp.nanmean(a, 2),
        lambda xp, a: xp.nanmean(a, dtype=int),
        lambda xp, a: xp.nanvar(a, 0, out=xp.zeros(2, int)),
        lambda xp, a: xp.nanmean(a, 0, out=xp.zeros(3)),
        lambda xp, a: xp.nanvar(a, ddof=1, correction=1),
    ],
)
def test_errors(call):
    compare_errors(call, np.array([[1, np.nan], [np.nan, np.nan]]))
