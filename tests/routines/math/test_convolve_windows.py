"""Convolution, windows, differences, interpolation and bits."""

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, sample, tolerance

import cgpuarray as cg

MODES = ["full", "same", "valid"]


@pytest.mark.parametrize(
    ("n", "m"),
    [(1, 1), (5, 1), (9, 4), (4, 9), (5, 8), (6, 6), (5000, 15), (3000, 700), (2100, 2101)],
)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_every_length_and_mode(name, n, m):
    def scenario(xp, a, v):
        return [getattr(xp, name)(a, v, mode) for mode in MODES]

    compare(scenario, sample(n, "int64"), sample(m, "int64", seed=1))


@pytest.mark.parametrize("dtype", sorted({*DTYPES} - {"int16", "uint16", "uint32", "int64"}))
def test_correlate_in_every_kind_of_dtype(dtype):
    def scenario(xp, a, v):
        return xp.correlate(a, v, "full"), xp.correlate(v, a, "same")

    error = tolerance(dtype)
    compare(scenario, sample(300, dtype), sample(20, dtype, 1), rtol=error, atol=10 * error)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_convolve_in_every_layout(layout):
    def scenario(xp):
        return xp.convolve(*(LAYOUTS[layout](xp, sample(n, "float64")) for n in (40, 7)))

    assert_same(scenario(cg), scenario(np), atol=1e-13)


def test_an_infinite_tap_reaches_only_its_own_results():
    compare(lambda xp, a: xp.convolve(a, [1, np.inf, 2, 3]), np.arange(1.0, 40))


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
@pytest.mark.parametrize("length", [-1, 0, 1, 2, 9, 50])
def test_windows(name, length):
    extra = [8.6] * (name == "kaiser")
    compare(lambda xp: getattr(xp, name)(length, *extra), rtol=1e-13, atol=1e-15)


EDGES = [np.nan, -np.inf, np.inf, -1, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 9]

CALLS = {
    "mixed convolve": lambda xp, a: (xp.convolve(a[0], [1, 2]), xp.convolve(2, [1, 2], 1)),
    "i0": lambda xp, a: (xp.i0(a * 30), xp.i0([0, 3]), xp.i0(2.0)),
    "sinc": lambda xp, a: (xp.sinc(a), xp.sinc([0, 1, 2]), xp.sinc(0), xp.sinc(a[0] * 1j)),
    "diff": lambda xp, a: (xp.diff(a), xp.diff(a, 3, 0), xp.diff(a, 0), xp.diff(a, 9)),
    "diff of bools": lambda xp, a: (xp.diff(a > 0), xp.diff(xp.asarray([1, 0], "uint8"))),
    "diff with ends": lambda xp, a: xp.diff(a, axis=0, prepend=0, append=a[:2]),
    "ediff1d": lambda xp, a: (xp.ediff1d(a.T), xp.ediff1d(a, [1, 2], 3), xp.ediff1d([], 1)),
    "gradient": lambda xp, a: (*xp.gradient(a), *xp.gradient(a, 2.0, 0.5, edge_order=2)),
    "gradient of ints": lambda xp, a: xp.gradient(xp.asarray([1, 0, 200], "uint8"), 2),
    "gradient of two": lambda xp, a: xp.gradient(a[:2], [0, 3], axis=0),
    "uneven gradient": lambda xp, a: xp.gradient(a, [0, 1, 3, 7, 8], xp.arange(6) ** 2),
    "uneven edges": lambda xp, a: xp.gradient(a, [0, 1, 3, 7, 8], axis=0, edge_order=2),
    "even coordinates": lambda xp, a: xp.gradient([1, np.nan, 3, 4], xp.arange(4)),
    "trapezoid": lambda xp, a: (xp.trapezoid(a), xp.trapezoid(a, dx=3, axis=0), xp.trapezoid([])),
    "trapezoid at": lambda xp, a: (xp.trapezoid(a, a[:, 0], axis=0), xp.trapezoid(a, a * a)),
    "unwrap": lambda xp, a: (xp.unwrap(a * 9), xp.unwrap(a * 9, 7, 0), xp.unwrap(a[:1], axis=0)),
    "unwrap ints": lambda xp, a: [xp.unwrap([0, 2, 0, 9, -1, 1], period=p) for p in (4, 5, 4.0)],
    "interp": lambda xp, a: xp.interp(a, [-1, 0, 0.5, 1.5], a[0, :4]),
    "interp edges": lambda xp, a: xp.interp(
        EDGES, [0, 1, 1, 2, 3], [1, 2, 5, np.inf, np.inf], 7, 8
    ),
    "interp one": lambda xp, a: (xp.interp(EDGES, [1], [2], 0), xp.interp(1, [0, 2], [0, 1])),
    "interp empty": lambda xp, a: xp.interp([], [0, 2], [0, 1]),
    "interp complex": lambda xp, a: xp.interp(a, [-1, 1], [1j, 2], right=3j),
    "interp period": lambda xp, a: xp.interp(a * 9, [5, -1, 2], [1, 2, 4], period=-7),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    compare(CALLS[call], sample((5, 6), "float64"), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_narrow_floats_keep_their_dtype(dtype):
    def scenario(xp, a):
        return xp.gradient(a, 0.5), xp.trapezoid(a), xp.unwrap(a), xp.sinc(a), xp.i0(a)

    compare(scenario, sample(9, dtype), rtol=tolerance(dtype), atol=tolerance(dtype))


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_bits(axis, bitorder):
    def scenario(xp, a):
        packed = xp.packbits(a, axis, bitorder)
        return packed, *(xp.unpackbits(packed, axis, n, bitorder) for n in (None, -3, 0, 300))

    compare(scenario, sample((16, 11), "int16") % 3 * 256)


def test_bits_of_scalars_and_empty_arrays():
    def scenario(xp, a):
        return (
            xp.packbits(True),
            xp.packbits(a[:0], 1),
            xp.unpackbits(a[0, 0]),
            xp.unpackbits(a[:0]),
        )

    compare(scenario, sample((2, 9), "uint8"))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.convolve(a, a),
        lambda xp, a: xp.convolve(a[0], []),
        lambda xp, a: xp.convolve(a[0], a[1], "middle"),
        lambda xp, a: xp.correlate(a[0], a[1], None),
        lambda xp, a: xp.correlate(a[0], 2),
        lambda xp, a: xp.i0(a * 1j),
        lambda xp, a: xp.diff(a, -1),
        lambda xp, a: xp.diff(a[0, 0]),
        lambda xp, a: xp.diff(a, axis=2),
        lambda xp, a: xp.diff(a, prepend=[1, 2]),
        lambda xp, a: xp.ediff1d([1, 2], 0.5),
        lambda xp, a: xp.gradient(a, 1, 2, 3),
        lambda xp, a: xp.gradient(a, [0, 1], 1),
        lambda xp, a: xp.gradient(a[:2], edge_order=2),
        lambda xp, a: xp.gradient(a, edge_order=3),
        lambda xp, a: xp.gradient(a, axis=(0, 0)),
        lambda xp, a: xp.trapezoid(a, axis=2),
        lambda xp, a: xp.interp(a, [], []),
        lambda xp, a: xp.interp(a, [1, 2], [1]),
        lambda xp, a: xp.interp(a, [1], [1], period=0),
        lambda xp, a: xp.interp(a * 1j, [1], [1]),
        lambda xp, a: xp.packbits(a),
        lambda xp, a: xp.packbits(a > 0, bitorder="middle"),
        lambda xp, a: xp.unpackbits(a > 0),
        lambda xp, a: xp.unpackbits(xp.zeros(1, "uint8"), count=-9),
    ],
)
def test_errors(call):
    compare_errors(call, sample((3, 4)))
