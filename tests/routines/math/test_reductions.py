"""Reductions: dtypes, axes, layouts, keywords, special values and accuracy."""

import warnings

import numpy as np
import pytest
from helpers import (
    DTYPES,
    LAYOUTS,
    assert_same,
    compare,
    compare_errors,
    counting,
    sample,
    tolerance,
)

import cgpuarray as cg

REDUCTIONS = ["sum", "prod", "min", "max", "any", "all", "mean", "var", "std", "argmin", "argmax"]


def agree(scenario, *inputs, **closeness):
    """`compare`, as closely as the dtype of the result allows, and deaf to NumPy's warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        want = scenario(np, *(np.array(a) for a in inputs))
    error = tolerance(want.dtype)
    got = scenario(cg, *(cg.array(a) for a in inputs))
    assert_same(got, want, rtol=error, atol=error, **closeness)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_each_dtype(name, dtype):
    agree(lambda xp, x: getattr(xp, name)(x, axis=1), sample((5, 7), dtype))


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 1), (2, 0), (1, 2), (0, 1, 2), ()], ids=str)
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("name", ["sum", "var"])
def test_axes(name, keepdims, axis):
    agree(lambda xp, x: getattr(x, name)(axis, keepdims=keepdims), sample((4, 5, 6), "float64"))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_layouts(name, layout, axis):
    a = sample((37, 70), "int32")
    compare(lambda xp: getattr(LAYOUTS[layout](xp, a), name)(axis))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_result_keeps_the_order_of_the_operand(axis):
    compare(lambda xp, x: x.T.sum(axis), sample((4, 5, 6), "int32"), strides=True)


@pytest.mark.parametrize(
    "shape", [(3_000_000,), (70_000, 3), (3, 70_000), (300, 1000), (40, 50, 60), (1, 33), (1025, 1)]
)
@pytest.mark.parametrize("name", ["sum", "var", "min", "argmax"])
def test_long_short_few_and_many_rows(name, shape):
    # Whole numbers make every float32 sum exact, and give argmax ties to break.
    a = sample(shape, "int8").astype("float32")
    x, exact = cg.asarray(a), a.astype("float64")
    for axis in [None, *range(a.ndim)]:
        want = getattr(exact, name)(axis)
        want = want if name == "argmax" else want.astype("float32")
        assert_same(getattr(x, name)(axis), want, rtol=1e-5 if name == "var" else 0)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_empty_and_zero_dimensional(name):
    def reduce(axis):
        return lambda xp, x: getattr(xp, name)(x, axis)

    agree(reduce(None), np.float32(3))
    agree(reduce(1), sample((0, 4)))
    for axis in (0, None):
        check = compare_errors if name in ("min", "max", "argmin", "argmax") else agree
        check(reduce(axis), sample((0, 4)))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_nan_and_infinity(name):
    nan, inf = np.nan, np.inf
    rows = [[1, nan, 2, nan], [nan, inf, 0, 1], [1, 2, 3, inf], [inf, 1, -inf, 1], [-inf] * 4]
    agree(lambda xp, x: getattr(x, name)(1), np.float32([*rows, [inf] * 4, [0, -0.0, 0, 0]]))


@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_first_of_equals_wins_in_c_order(name):
    a = np.zeros((300, 500), "float32", order="F")
    a[7, 400] = a[250, 2] = 1
    a[9, 499] = a[299, 0] = -1
    compare(lambda xp, x: (getattr(x, name)(), getattr(x, name)(keepdims=True)), a)
    a[100, 300] = a[200, 1] = np.nan
    compare(lambda xp, x: getattr(x, name)(), a)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: x.sum(dtype="float64"),
        lambda xp, x: (x * 60).astype("int8").sum(1, dtype="int8"),
        lambda xp, x: x.sum(1, dtype="int32"),
        lambda xp, x: x.astype("int32").mean(1, dtype="float32"),
        lambda xp, x: x.var(1, dtype="float64"),
        lambda xp, x: x.var(1, ddof=1),
        lambda xp, x: x.var(1, ddof=9),
        lambda xp, x: xp.std(x, 1, correction=1.5),
        lambda xp, x: x.sum(1, out=x[:, 0]),
        lambda xp, x: x.mean(out=xp.zeros((), "float32")),
        lambda xp, x: x.argmin(1, out=xp.zeros((5, 1), "int64"), keepdims=True),
        lambda xp, x: x.sum(1, initial=10),
        lambda xp, x: x.astype("int32").sum(1, initial=1.5),
        lambda xp, x: x.prod(1, initial=2, where=x > 0),
        lambda xp, x: x.sum(1, where=x > 0, keepdims=True),
        lambda xp, x: (x / (x > 0)).sum(where=x > 0),
        lambda xp, x: (x > 1).sum(0, where=[True, False] * 3),
        lambda xp, x: x.sum(where=False),
        lambda xp, x: xp.amax(x, 1, initial=1.5),
        lambda xp, x: xp.amin(x, 1, initial=np.inf, where=x > 1),
        lambda xp, x: x[:0].max(0, initial=-3),
        lambda xp, x: (x > -1).all(1, where=x < 0),
        lambda xp, x: x.any(1, where=x > 1.5),
        lambda xp, x: x.mean(1, where=x > 1),
        lambda xp, x: x.astype("int8").mean(where=x > 0),
        lambda xp, x: x.astype("float16").mean(1, where=x > 0, keepdims=True),
        lambda xp, x: x.var(1, where=x > 0, ddof=1),
        lambda xp, x: x.view("complex64").std(1, where=[True, False, True]),
        lambda xp, x: x.std(1, mean=x.mean(1, keepdims=True)),
        lambda xp, x: xp.var(x, mean=0.5, correction=1),
        lambda xp, x: xp.sum([[1, 2], [3, 4]], 1),
    ],
)
def test_keywords(call):
    agree(call, sample((5, 6)))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("add", "uint8"),
        ("multiply", "float64"),
        ("fmax", "float32"),
        ("logical_and", "float32"),
        ("logical_xor", "int32"),
        ("bitwise_and", "uint8"),
        ("bitwise_xor", "int32"),
        ("gcd", "int32"),
        ("hypot", "float64"),
        ("logaddexp", "float64"),
        ("subtract", "int32"),
        ("divide", "float64"),
        ("equal", "bool"),
    ],
)
def test_ufunc_reduce(name, dtype):
    a, mask = sample((6, 9), dtype), sample((6, 9), bool, seed=1)
    agree(lambda xp, x: getattr(xp, name).reduce(x), a)
    agree(lambda xp, x, m: getattr(xp, name).reduce(x, 1, initial=1, where=m), a, mask)


@pytest.mark.parametrize("shape", [(5000,), (3, 2000), (2000, 3)])
def test_reduction_that_cannot_be_reordered_goes_left_to_right(shape):
    compare(lambda xp, x: xp.subtract.reduce(x, -1), sample(shape))
    compare(lambda xp, x: xp.subtract.reduce(x, -1, initial=5), sample(shape))


def test_long_float32_sums_do_not_drift():
    a = np.full((2_000_000, 2), 0.1, "float32")
    x = cg.asarray(a)
    for axis in (None, 0):
        assert_same(x.sum(axis), a.sum(axis, "float64").astype("float32"), rtol=2e-5)
        assert_same(x.mean(axis), a.mean(axis, "float64").astype("float32"), rtol=2e-5)


@pytest.mark.parametrize(
    ("dtype", "centre", "rtol"), [("float32", 1e4, 1e-3), ("float64", 1e9, 1e-6)]
)
def test_variance_around_a_large_mean(dtype, centre, rtol):
    a = (centre + sample((400_000, 3), "float64")).astype(dtype)
    deviations = a.astype("float64") - centre
    for axis in (None, 0):
        assert_same(cg.asarray(a).var(axis), deviations.var(axis).astype(dtype), rtol=rtol)


@pytest.mark.parametrize("dtype", ["float16", cg.bfloat16])
def test_halves_accumulate_in_float32(dtype):
    a = (sample((80_000, 2)) + 3).astype(dtype)
    x, exact = cg.asarray(a), a.astype("float64")
    rtol = 2 * float(cg.finfo(dtype).eps)
    assert_same(x[:9000].sum(), exact[:9000].sum().astype(dtype), rtol=rtol)
    assert_same(x.mean(0), exact.mean(0).astype(dtype), rtol=rtol)
    assert_same(x.var(), exact.var().astype(dtype), rtol=rtol)


def test_pending_operand_is_computed_inside_the_reduction():
    a, b = sample((300, 20), "int32"), sample(20, "int32")
    x, y = cg.asarray(a), cg.asarray(b)
    with counting() as moved:
        got = (x * y).sum(1)
        cg.evaluate(got)
    assert moved["launches"] == 1
    assert_same(got, (a * b).sum(1))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: x.sum(2),
        lambda xp, x: x.mean(-3),
        lambda xp, x: x.sum((0, 0)),
        lambda xp, x: x.sum(1.0),
        lambda xp, x: x.sum([0]),
        lambda xp, x: x.argmax((0, 1)),
        lambda xp, x: x.sum(0, out=x[:, 0]),
        lambda xp, x: x.sum(0, out=x[:1]),
        lambda xp, x: x.max(dtype="float32"),
        lambda xp, x: x.max(where=x > 0),
        lambda xp, x: x.sum(where=x),
        lambda xp, x: x.sum(where=[True, False]),
        lambda xp, x: x.sum(initial=[1, 2]),
        lambda xp, x: xp.var(x, ddof=1, correction=1),
        lambda xp, x: xp.subtract.reduce(x, (0, 1)),
        lambda xp, x: xp.subtract.reduce(x, None, initial=0),
        lambda xp, x: xp.subtract.reduce(x[:0]),
        lambda xp, x: xp.negative.reduce(x),
        lambda xp, x: xp.bitwise_or.reduce(x),
        lambda xp, x: xp.less.reduce(x),
    ],
)
def test_errors(mistake):
    compare_errors(mistake, sample((4, 3)))


@pytest.mark.parametrize("name", ["subtract", "left_shift", "maximum", "logical_xor"])
def test_any_fold_is_taken_in_a_dtype_that_holds_that_of_out(name):
    compare(
        lambda xp, x: getattr(xp, name).reduce(x, out=xp.zeros((), "int64")),
        np.array([-126, 7], "int8"),
    )
