"""cumsum and its kin, and ufunc.accumulate and outer."""

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

# Shapes and axes that reach each kernel, with tiles whole and ragged, and one to three levels of
# totals between them.
SHAPES = [
    ((1,), 0),
    ((33,), 0),
    ((8192,), 0),
    ((8193,), 0),
    ((2_200_001,), 0),
    ((3, 20_011), 1),
    ((5, 8192), 1),
    ((700, 64), 1),
    ((9001, 3), 1),
    ((811, 37), 1),
    ((70_001, 2), 0),
    ((150_003, 3), 0),
    ((3, 5000, 7), 1),
    ((300, 70, 5), 1),
    ((20_000, 33), 0),
    ((7, 515, 17), 1),
    ((5, 1000), 0),
    ((4, 30, 9), 1),
]


def whole_numbers(shape, dtype):
    """Their sums are exact, in whatever order they are taken."""
    return np.random.default_rng(1).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize(("shape", "axis"), SHAPES, ids=str)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_every_shape(shape, axis, dtype):
    compare(lambda xp, a: a.cumsum(axis), whole_numbers(shape, dtype), strides=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    a = whole_numbers((2, 9001), dtype)
    compare(lambda xp, a: xp.cumsum(a), a)
    compare(lambda xp, a: xp.cumsum(a.reshape(-1, 2), 0), a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout):
    a = whole_numbers((130, 140), "float32")
    for axis in (None, 0, 1):
        got, want = (LAYOUTS[layout](xp, a).cumsum(axis) for xp in (cg, np))
        assert_same(got, want, strides=layout != "broadcast")


@pytest.mark.parametrize("dtype", [np.float16, cg.bfloat16])
def test_halves_accumulate_in_float32(dtype):
    assert_same(cg.ones(9000, dtype).cumsum(), np.arange(1, 9001, dtype="float32").astype(dtype))


def test_a_long_float32_sum_does_not_drift():
    a = np.full(1_000_000, 0.3, "float32")
    assert_same(cg.cumsum(a), a.cumsum(dtype="float64").astype("float32"), rtol=1e-6)


def test_negative_zero_and_nan():
    got = cg.cumsum([-0.0, -0.0, 0.0, np.inf, -np.inf, 1]).get()
    np.testing.assert_array_equal(got, [0, 0, 0, np.inf, np.nan, np.nan])
    assert np.signbit(got[:3]).tolist() == [True, True, False]


def test_a_pending_operand_is_computed_inside_and_rounds_alike():
    x, y = cg.asarray(sample(50_001)[1:]), cg.asarray(sample(50_001, seed=1))[1:]
    stored = x * y + 1
    cg.evaluate(stored)
    with counting() as moved:
        fused = (x * y + 1).cumsum()
        cg.evaluate(fused)
    assert moved["launches"] == 1
    assert_same(fused, stored.cumsum().get())


@pytest.mark.parametrize(("shape", "axis"), [((20_000,), 0), ((900, 20), 0), ((9, 200), 0)])
def test_a_named_operand_is_stored_on_the_way(shape, axis):
    def scenario(xp, a):
        named = a // 2 + 1
        return named.cumsum(axis) + 0, named

    compare(scenario, whole_numbers(shape, "float32"))


def test_a_later_write_does_not_reach_the_result():
    def scenario(xp, a):
        before = a.cumsum()
        a[::2] = 7
        xp.cumsum(a[::-1], out=a)
        return before, a

    compare(scenario, whole_numbers(100, "int64"))


def test_more_elements_than_32_bits_count():
    if cg._core._device_label() == "cpu":
        pytest.skip("needs a GPU")
    size = 2**32 + 70_001
    mask = cg.zeros(size, bool)
    places = [3, 2**31, 2**32 - 1, 2**32 + 5, size - 1]
    for place in places:
        mask[place] = True
    counts = mask.cumsum(dtype="uint8")
    assert int(counts.sum()) == sum(size - place for place in places)
    assert cg.flatnonzero(mask).tolist() == places
    assert cg.compress(mask, counts).tolist() == [1, 2, 3, 4, 5]
    assert cg.add.reduceat(mask, [0, 2**32]).tolist() == [3, 2]


def test_wide_indices():
    previous = cg._core._set_wide_threshold(0)
    try:
        for shape, axis in (((3, 9001), 1), ((9001, 3), 0), ((3, 9001), 0)):
            compare(lambda xp, a: a.cumsum(axis), whole_numbers(shape, "float32"))  # noqa: B023
    finally:
        cg._core._set_wide_threshold(previous)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("maximum", "float32"),
        ("minimum", "int8"),
        ("fmax", "float64"),
        ("multiply", "int32"),
        ("bitwise_xor", "uint16"),
        ("logical_and", "int32"),
        ("gcd", "int64"),
        ("hypot", "float64"),
        ("logaddexp", "float64"),
        ("subtract", "float32"),
        ("divide", "int32"),
        ("remainder", "int16"),
        ("arctan2", "float64"),
        ("not_equal", "bool"),
    ],
)
def test_accumulate(name, dtype):
    a = sample((3, 9000), dtype)
    if name in ("maximum", "fmax"):
        a[1, 5000] = np.nan
    with np.errstate(all="ignore"):
        compare(lambda xp, a: getattr(xp, name).accumulate(a, 1), a, rtol=1e-11, atol=1e-300)


def test_accumulate_reports_a_negative_power():
    with pytest.raises(ValueError, match="negative"):
        cg.power.accumulate(cg.asarray([2, 3, -1])).get()


CALLS = {
    "cumprod": lambda xp, a: (xp.cumprod(a, 1), a.cumprod()),
    "dtype": lambda xp, a: (xp.cumsum(a * 20, dtype="int8"), a.cumsum(0, "float32")),
    "scalar": lambda xp, a: (xp.cumsum(3), xp.cumsum(a[0, 0], 0), xp.cumulative_sum(3)),
    "list": lambda xp, a: xp.cumsum([[1, 2], [3, 4]], -1),
    "empty": lambda xp, a: (a[:0].cumsum(), a[:0].cumsum(1), xp.maximum.accumulate(a[:0])),
    "one item": lambda xp, a: (a[:1].cumsum(0), a[:, :1].cumsum(1), a[:, :1].cumsum(0)),
    "out": lambda xp, a: xp.cumsum(a * 0.5, 1, out=xp.zeros((3, 4), int, "F")),
    "wider out": lambda xp, a: xp.subtract.accumulate(a * 2700, out=xp.zeros((3, 4))),
    "out tuple": lambda xp, a: xp.add.accumulate(a, out=(xp.zeros((3, 4)),)),
    "axis forms": lambda xp, a: (xp.add.accumulate(a, (1,)), xp.add.accumulate(a[0], None)),
    "initial": lambda xp, a: xp.cumulative_sum(a, axis=-1, include_initial=True),
    "initial of none": lambda xp, a: xp.cumulative_prod(a[0, :0], include_initial=True),
    "initial out": lambda xp, a: xp.cumulative_prod(a[0], out=xp.zeros(5), include_initial=True),
    "from numpy": lambda xp, a: np.add.accumulate(a, axis=1),
    "outer": lambda xp, a: (xp.subtract.outer(a, a[0]), xp.add.outer(a, 1), xp.add.outer(1, 2)),
    "outer pair": lambda xp, a: xp.divmod.outer(a[0], [2, 3]),
    "outer keywords": lambda xp, a: xp.add.outer(a[0], a[1], dtype="float32"),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    compare(CALLS[call], np.arange(1, 13, dtype="int16").reshape(3, 4))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: a.cumsum(2),
        lambda xp, a: a.cumsum(1.0),
        lambda xp, a: a.cumsum(out=xp.zeros(5)),
        lambda xp, a: a.cumsum(out=[0] * 12),
        lambda xp, a: xp.cumulative_sum(a),
        lambda xp, a: xp.add.accumulate(a, None),
        lambda xp, a: xp.add.accumulate(a, (0, 1)),
        lambda xp, a: xp.add.accumulate(a[0, 0]),
        lambda xp, a: xp.sin.accumulate(a),
        lambda xp, a: xp.divmod.accumulate(a),
        lambda xp, a: xp.equal.accumulate(a),
        lambda xp, a: xp.bitwise_or.accumulate(a),
        lambda xp, a: xp.sin.outer(a, a),
    ],
)
def test_errors(call):
    compare_errors(call, sample((3, 4)))
