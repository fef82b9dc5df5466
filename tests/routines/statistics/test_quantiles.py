"""Medians and quantiles, through sorted short rows and through selection in long ones."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample, tolerance
from values import ALL_DTYPES, scattered, widen

import cgpuarray as cg

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

METHODS = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
LEVELS = [0, 1e-9, 0.1, 0.125, 0.25, 1 / 3, 0.5, 0.7, 0.99, 1]
# Sorted on chip, selected by one block, and selected by several.
LENGTHS = [40, 6000, 70_001]


def with_nans(shape, dtype="float64"):
    """Rows with no NaN, one NaN, many of both signs, and nothing else."""
    a = sample(shape, dtype)
    a[1, 3], a[2, ::3], a[2, 1::7], a[3] = np.nan, np.nan, -np.nan, np.nan
    return a


@pytest.mark.parametrize("length", [1, 2, 20, 21, 5000])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_same_bits(method, length):
    a = sample((2, length), "float64")
    for levels in (np.array(LEVELS), np.array(LEVELS, "float32")):
        compare(lambda xp, a, q: xp.quantile(a, q, 1, method=method), a, levels)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_every_dtype(dtype, length):
    a = scattered(dtype, 1, length)
    middle = np.median(widen(a)).astype(float if a.dtype.kind in "biu" else dtype)
    assert_same(cg.median(a), middle, rtol=tolerance(dtype))
    if a.dtype.kind != "c":
        want = np.quantile(widen(a), LEVELS, method="nearest").astype(dtype)
        assert_same(cg.quantile(a, LEVELS, method="nearest"), want)


@pytest.mark.parametrize("length", [6000, 200_000])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: np.full(n, 2.5),
        lambda n: np.arange(n) % 3 - 1.0,
        lambda n: np.arange(n),
        lambda n: 1 + sample(n, "float64") * 1e-12,
        lambda n: np.where(np.arange(n) % 2, -0.0, sample(n)),
        lambda n: np.where(np.arange(n) % 9, sample(n), np.inf),
    ],
)
def test_selection_among_ties_and_close_values(make, length):
    compare(lambda xp, a: (xp.quantile(a, LEVELS), xp.median(a)), make(length))


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("count", [16, 17, 64, 65])
def test_many_levels(count, length):
    levels = np.random.default_rng(0).uniform(0, 100, count)
    compare(lambda xp, a: xp.percentile(a, levels, 1), sample((2, length)))


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("prefix", ["", "nan"])
def test_nans(prefix, length):
    def scenario(xp, a):
        return (
            getattr(xp, prefix + "median")(a, 1),
            getattr(xp, prefix + "quantile")(a, LEVELS, 1),
            getattr(xp, prefix + "percentile")(a, 30, 1, method="higher"),
        )

    compare(scenario, with_nans((4, length)))


def test_complex_medians_with_nans():
    a = with_nans((4, 12), "complex128")
    compare(lambda xp, a: (xp.isnan(xp.median(a, 1)), xp.nanmedian(a[:3], 1)), a)
    assert cg.isnan(cg.nanmedian(a[3]))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0), (0, 1, 2), ()])
def test_axes(axis, keepdims):
    def scenario(xp, a):
        return (
            xp.median(a, axis, keepdims=keepdims),
            xp.quantile(a, 0.3, axis, keepdims=keepdims),
            xp.percentile(a, [[10, 20, 90], [5, 50, 100]], axis, keepdims=keepdims),
        )

    compare(scenario, sample((4, 5, 6), "float64"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    a = sample((3, 5000))
    compare(lambda xp: tuple(xp.median(LAYOUTS[layout](xp, a), axis) for axis in (0, 1)))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float32"])
@pytest.mark.parametrize("q", [0.3, 1, np.float32(0.8), np.float64(0.3), [0.3], [0, 1]], ids=repr)
def test_result_dtype(dtype, q):
    compare(lambda xp, a: xp.quantile(a, q), sample(30, dtype))


def test_interpolation_between_integers_does_not_wrap():
    assert_same(cg.quantile(np.int8([-100, 100]), 0.25), np.float64(-50))


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
@pytest.mark.parametrize("q", [0.4, LEVELS])
def test_weights(name, q):
    def scenario(xp, a, w):
        function = getattr(xp, name)
        return (
            function(a, q, 1, method="inverted_cdf", weights=w),
            function(a[:3], q, method="inverted_cdf", weights=w[:3], keepdims=True),
            function(a[0], q, method="inverted_cdf", weights=w[0]),
        )

    compare(scenario, with_nans((4, 50)), sample((4, 50), "uint8") // 10)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.quantile(a, LEVELS, 0, method="inverted_cdf", weights=[1, 0, 2.5]),
        lambda xp, a: xp.percentile(a, 40, (1, 0), method="inverted_cdf", weights=abs(a.T)),
        lambda xp, a: xp.median(a, 0, out=xp.zeros(8)[::-2]),
        lambda xp, a: xp.quantile(a, [0.5, 1], 1, out=xp.zeros((2, 3, 1)), keepdims=True),
        lambda xp, a: xp.nanmedian(a, overwrite_input=True),
        lambda xp, a: xp.quantile(a, xp.array(0.25)),
        lambda xp, a: xp.quantile(a, [xp.array(0.25), 0.5]),
        lambda xp, a: xp.quantile(a, []),
        lambda xp, a: xp.quantile(a[:0], [0.5], 1),
        lambda xp, a: xp.median(a[:0], 0),
        lambda xp, a: xp.nanquantile(a[:0], 0.5, 0),
        lambda xp, a: xp.median(3),
        lambda xp, a: xp.median([1e308, 1.5e308, np.inf]),
        lambda xp, a: xp.median(np.float16([60000, 50000])),
    ],
)
def test_small_cases(scenario):
    compare(scenario, sample((3, 4), "float64"))


def test_selection_neither_sorts_nor_waits():
    x, levels = cg.asarray(sample(10_000, "float64")), cg.asarray(LEVELS)
    cg.quantile(x, levels).get()  # The levels are checked once.
    with counting() as moved:
        cg.evaluate(cg.quantile(x, levels))
    assert (moved["launches"], moved["bytes_downloaded"]) == (2, 0)


@pytest.mark.parametrize("options", [{}, {"method": "inverted_cdf", "weights": [1, 1]}])
@pytest.mark.parametrize("level", [-0.5, 1.5, np.nan])
def test_a_level_on_the_device_is_checked_by_the_next_wait(level, options):
    def use():
        cg.quantile([1.0, 2.0], cg.array([0.5, level]), **options)
        cg.synchronize()

    with pytest.raises(ValueError, match=f"must be in the range.*{level}"):
        use()


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.quantile(a, 1.01),
        lambda xp, a: xp.quantile(a, [0.5, np.nan]),
        lambda xp, a: xp.nanpercentile(a, -1),
        lambda xp, a: xp.quantile(a, 0.5j),
        lambda xp, a: xp.quantile(a, [[[0.5]]]),
        lambda xp, a: xp.quantile(a * 1j, 0.5),
        lambda xp, a: xp.quantile(a > 0, 0.5),
        lambda xp, a: xp.quantile(a[:0], 0.5),
        lambda xp, a: xp.quantile(a, 0.5, method="best"),
        lambda xp, a: xp.quantile(a, 0.5, 0, out=xp.zeros(3)),
        lambda xp, a: xp.median(a, 2),
        lambda xp, a: xp.median(a, (0, 0)),
        lambda xp, a: xp.quantile(a, 0.5, weights=abs(a)),
        lambda xp, a: xp.quantile(a, 0.5, method="inverted_cdf", weights=a),
        lambda xp, a: xp.quantile(a, 0.5, method="inverted_cdf", weights=a * 0),
        lambda xp, a: xp.quantile(a, 0.5, method="inverted_cdf", weights=[1, 2, 3]),
        lambda xp, a: xp.quantile(a, 0.5, 1, method="inverted_cdf", weights=[1, 2, 3]),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((3, 4)))
