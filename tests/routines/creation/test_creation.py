"""New arrays: filled, counted and spaced."""

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg


@pytest.mark.parametrize("dtype", [*DTYPES, None, int, cg.bfloat16])
def test_filled(dtype):
    compare(lambda xp: (xp.zeros(5, dtype), xp.ones((2, 3), dtype), xp.full([4], 7, dtype)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "shape", [(), 0, (3, 0), (2, 3, 4), np.int32(3), np.array([2, 2])], ids=str
)
def test_shape_and_order(shape, order):
    def scenario(xp):
        blank = xp.empty(shape, order=order)
        blank.fill(2)
        return blank, xp.zeros(shape, order=order), xp.full(shape, 1.5, order=order)

    compare(scenario, strides=True)


@pytest.mark.parametrize("value", [True, 3, 2.5, 1j, np.float16(3), [1, 2, 3]], ids=repr)
def test_full_takes_the_dtype_of_its_value(value):
    compare(lambda xp: xp.full((2, 3), value))


def test_full_takes_a_snapshot_of_a_device_value():
    def scenario(xp, row):
        filled = xp.full((2, 3), row)
        row[0] = 9
        return filled

    compare(scenario, sample(3))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "keywords", [{}, {"order": "C"}, {"order": "A"}, {"dtype": "int8"}, {"shape": (2, 7)}], ids=str
)
def test_like(layout, keywords):
    def scenario(xp):
        x = LAYOUTS[layout](xp, sample((3, 4)))
        blank = xp.empty_like(x, **keywords)
        blank[...] = 4
        filled = xp.zeros_like(x, **keywords), xp.ones_like(x, **keywords)
        return blank, filled, xp.full_like(x, 2.5, **keywords)

    compare(scenario, strides=True)


@pytest.mark.parametrize(
    ("args", "dtype"),
    [
        ((5,), None),
        ((-3,), None),
        ((2, 1000, 7), None),
        ((10, -10, -3), None),
        ((2**60, 2**60 + 5), None),
        ((4.0,), None),
        ((1, 1.3, 0.1), None),
        ((-0.0, 3), None),
        ((0, 1, np.inf), None),
        ((np.float32(0.1), np.float32(3), np.float32(0.3)), None),
        ((np.int8(1), np.int8(9)), None),
        ((0.1, 1000, 0.37), "float32"),
        ((1e-9, -5, -0.7), "float32"),
        ((0.1, 300, 0.3), "float16"),
        ((-3, 3, 0.5), "int32"),
        ((300,), "uint8"),
        ((9, 0, -2), "uint8"),
        ((2,), "bool"),
        ((1, 4, 0.5), "complex64"),
        ((1j, 4 + 9j, 1 + 1j), None),
    ],
    ids=str,
)
def test_arange_is_exact(args, dtype):
    compare(lambda xp: xp.arange(*args, dtype=dtype))


def test_arange_with_keywords_and_device_bounds():
    compare(lambda xp, n: (xp.arange(stop=4), xp.arange(1, step=2, stop=n)), np.int64(9))


@pytest.mark.parametrize(
    ("args", "keywords"),
    [
        ((0, 1), {}),
        ((-0.3, 7.1, 1001), {}),
        ((5, -5, 7), {"endpoint": False}),
        ((2, 3, 1), {}),
        ((2, 3, 0), {}),
        ((2, 2, 4), {}),
        ((0, 1e-323, 9), {}),
        ((0.1, 0.9, 77), {"dtype": "float32"}),
        ((np.float32(0.1), 0.9, 77), {}),
        ((-5, 5, 8), {"dtype": "int32"}),
        ((1j, 4, 5), {}),
        (([0, 1, 2], 7.3, 6), {}),
        (([0, 1], [[1], [5], [9]], 4), {"axis": -1}),
    ],
    ids=str,
)
def test_linspace_is_exact(args, keywords):
    compare(lambda xp: xp.linspace(*args, **keywords))


def test_linspace_step_and_device_ends():
    assert cg.linspace(0, 1, 8, retstep=True)[1] == np.linspace(0, 1, 8, retstep=True)[1]
    assert np.isnan(cg.linspace(0, 1, 1, retstep=True)[1])
    compare(lambda xp, x: xp.linspace(x.min(), x.max(), 9, retstep=True), sample(20))


@pytest.mark.parametrize(
    "args", [(3,), (0,), (1,), (2, 5), (4, 3, 1), (4, 3, -2), (3, 3, 2**70), (3, 4, 0, "int8", "F")]
)
def test_eye(args):
    compare(lambda xp: xp.eye(*args), strides=True)


def test_identity():
    compare(lambda xp: (xp.identity(3), xp.identity(2, bool)))


def test_generated_arrays_fuse_and_move_no_bytes():
    def formula(xp):
        return xp.linspace(0, 1, 500) * xp.arange(500) + xp.ones(500)

    with counting() as moved:
        got = formula(cg)
        cg.evaluate(got)
    assert (moved["launches"], moved["bytes_uploaded"]) == (1, 0)
    assert_same(got, formula(np))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp: xp.zeros(-1),
        lambda xp: xp.zeros(2.0),
        lambda xp: xp.zeros((2**40, 2**40)),
        lambda xp: xp.zeros(2, "nonsense"),
        lambda xp: xp.ones(2, order="Z"),
        lambda xp: xp.full(2, [1, 2, 3]),
        lambda xp: xp.full(2, 300, "uint8"),
        lambda xp: xp.array([[1], [2, 3]]),
        lambda xp: xp.array([-1], "uint8"),
        lambda xp: xp.arange(),
        lambda xp: xp.arange(0, 5, 0),
        lambda xp: xp.arange(np.nan),
        lambda xp: xp.arange(np.inf),
        lambda xp: xp.arange(3, dtype=bool),
        lambda xp: xp.arange(-1, 3, dtype="uint8"),
        lambda xp: xp.linspace(0, 1, -1),
        lambda xp: xp.linspace(0, 1, 2.5),
        lambda xp: xp.linspace([0, 1], [1, 2, 3]),
        lambda xp: xp.eye(-1),
        lambda xp: xp.eye(2.0),
        lambda xp: xp.eye(2, order="K"),
    ],
)
def test_errors(mistake):
    compare_errors(mistake)
