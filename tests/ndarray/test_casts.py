"""astype between every pair of dtypes."""

import numpy as np
import pytest
from helpers import INTEGERS
from values import ALL_DTYPES, BFLOAT16, assert_values, is_exact, on_device, operands, widen

import cgpuarray as cg

HALVES = ["float16", "bfloat16"]

pytestmark = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")


def cast(x, dtype):
    (got,) = on_device(lambda a: a.astype(np.dtype(dtype)), x)
    assert got.dtype == dtype
    return got


def to_bfloat16(x):
    """Round a double once. The cast of ml_dtypes goes through float32, and so rounds twice."""
    unit = np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 8, -133))
    return (np.rint(x / unit) * unit).astype(BFLOAT16)


@pytest.mark.parametrize("target", ALL_DTYPES)
@pytest.mark.parametrize("source", ALL_DTYPES)
def test_every_pair(source, target):
    (x,) = operands(source)
    wide, where = widen(x), True
    want = to_bfloat16(wide.real.astype(float)) if target == "bfloat16" else wide.astype(target)
    if target in INTEGERS and not is_exact(source):
        # What NumPy gives for NaN and beyond the range depends on the platform.
        info = np.iinfo(target)
        where = (np.trunc(wide.real) >= info.min) & (wide.real < float(info.max + 1))
    assert_values(cast(x, target), want, [x], where=where)


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize(
    ("target", "want"),
    [
        ("int8", [0, 0, 0, -1, 44, 0]),
        ("uint8", [0, 0, 0, 255, 44, 0]),
        ("int32", [-(2**31)] * 3 + [-1, 300, -(2**31)]),
        ("uint32", [0, 0, 0, 2**32 - 1, 300, 512]),
        ("int64", [-(2**63)] * 3 + [-1, 300, 2**32 + 512]),
        ("uint64", [2**63, 0, 2**63, 2**64 - 1, 300, 2**32 + 512]),
    ],
)
def test_floats_out_of_range_are_the_same_on_every_device(source, target, want):
    values = [np.nan, np.inf, -np.inf, -1.5, 300.5, 2.0**32 + 512]
    assert cast(np.array(values, source), target).tolist() == want
    assert [cg.full(1, np.dtype(source).type(x), target).item() for x in values[3:5]] == want[3:5]


@pytest.mark.parametrize("dtype", HALVES)
def test_every_half_widens_exactly(dtype):
    x = np.arange(2**16, dtype="u2").view(dtype)
    assert_values(cast(x, "float32"), x.astype("float32"), [x])


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize("dtype", HALVES)
def test_halves_round_once_around_every_tie(source, dtype):
    bits = np.arange(np.array(np.inf, dtype).view("u2"), dtype="u2")
    low = widen(bits.view(dtype))
    ties = (low + np.diff(low, append=2 * low[-1] - low[-2]) / 2).astype(source)
    x = np.concatenate([np.nextafter(ties, -1), ties, np.nextafter(ties, np.inf)])
    want = np.concatenate([bits, bits + bits % 2, bits + 1])
    np.testing.assert_array_equal(cast(x, dtype).view("u2"), want)
    np.testing.assert_array_equal(cast(-x, dtype).view("u2"), want | 0x8000)


@pytest.mark.parametrize("source", ["int32", "uint32", "int64", "uint64"])
def test_integers_round_once_to_bfloat16(source):
    power = 2 ** (8 * np.dtype(source).itemsize - 2)
    tie, above = power + power // 256, power + power // 128
    x = np.array([tie - 1, tie, tie + 1], source)
    assert widen(cast(x, "bfloat16")).tolist() == [power, power, above]
    if x.dtype.kind == "i":
        assert widen(cast(-x, "bfloat16")).tolist() == [-power, -power, -above]


@pytest.mark.parametrize(("dtype", "unit"), [("float16", 2.0**-10), ("bfloat16", 2.0**-7)])
def test_python_floats_round_once_too(dtype, unit):
    zero = cg.asarray(np.zeros(1, dtype))
    assert widen(cg.asnumpy(zero + (1 + unit / 2 + 2.0**-40))).tolist() == [1 + unit]


def test_large_integers_round_once_to_float32():
    x = np.array([2**62 + 2**38 + 1], "int64")
    assert cast(x, "float32").tolist() == [2.0**62 + 2.0**39]
