"""Awkward values of every dtype, and comparisons that count units in the last place."""

import itertools

import ml_dtypes
import numpy as np
from helpers import COMPLEXES, INTEGERS

import cgpuarray as cg

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
ALL_FLOATS = ["float16", "bfloat16", "float32", "float64"]
ALL_DTYPES = ["bool", *INTEGERS, *ALL_FLOATS, *COMPLEXES]


def is_exact(dtype):
    return np.dtype(dtype).kind in "biu"


def special(dtype):
    """The ends of the range, zeros, ties, poles, branch points and values that are no numbers."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        some = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 6, bits - 1, bits, bits + 1, high - 1, high]
        return np.array([value for value in some if value >= low], dtype)
    info = ml_dtypes.finfo(dtype)
    edges = [info.smallest_subnormal, info.smallest_normal, info.eps, info.max, np.inf]
    sizes = np.array([*map(float, edges), 0, 0.5, 1, 2, 3, float(np.log(float(info.max))) + 0.25])
    if dtype.kind == "c":
        parts = [*sizes, *-sizes, np.nan]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    sizes = np.append(sizes, [0.1, 1.5, 2.5, 1 - float(info.epsneg), 1 + float(info.eps), 1000])
    return np.array([*sizes, *-sizes, np.nan]).astype(dtype)


def scattered(dtype, seed, count=1500):
    """Seeded values: half of them modest, and half over many orders of magnitude."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    if dtype.kind in "iu":
        anywhere = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)
        return anywhere >> rng.integers(0, 8 * dtype.itemsize, count).astype(dtype)
    scales = np.where(rng.random((2, count)) < 0.5, 1, 2 ** rng.uniform(-20, 12, (2, count)))
    re, im = rng.standard_normal((2, count)) * scales
    return (re + 1j * im if dtype.kind == "c" else re).astype(dtype)


def operands(*dtypes):
    """An array for each dtype: all combinations of their special values, then scattered ones."""
    grids = np.meshgrid(*map(special, dtypes))
    return [
        np.concatenate([grid.ravel(), scattered(dtype, seed)])
        for seed, (grid, dtype) in enumerate(zip(grids, dtypes, strict=True))
    ]


def widen(a):
    """The same values in double precision. Bools and integers stay as they are."""
    return a if is_exact(a.dtype) else a.astype(complex if a.dtype.kind == "c" else float)


def on_device(function, *inputs):
    """The results of `function` on the device, as a tuple of host arrays."""
    results = function(*map(cg.asarray, inputs))
    return tuple(map(cg.asnumpy, results if isinstance(results, tuple) else (results,)))


def _parts(a):
    a = widen(a)
    return np.stack([a.real, a.imag] if a.dtype.kind == "c" else [a])


def assert_values(got, want, inputs, ulps=0, where=True, signs=True, floor=0):
    """`got` is within `ulps` of `want`, which may be more precise, in the elements `where`.

    Units are those of the larger part of a complex number, or of `floor` if that is more. In the
    elements `signs`, zeros and infinities must also have the right sign.
    """
    assert got.shape == want.shape
    if is_exact(got.dtype):
        right = got == want
    else:
        info = ml_dtypes.finfo(got.dtype)
        have, exact, rounded = _parts(got), _parts(want), _parts(want.astype(got.dtype))
        size = np.maximum(np.where(np.isfinite(exact), abs(exact), 0).max(0), floor)
        unit = np.maximum(size * float(info.eps), float(info.smallest_subnormal))
        near = (abs(have - exact) <= ulps * unit) & np.isfinite(exact)
        alike = (abs(have) == abs(rounded)) & ((rounded == 0) | np.isinf(rounded))
        flipped = alike & (np.signbit(have) != np.signbit(rounded)) & signs
        same = (have == rounded) | (np.isnan(have) & np.isnan(rounded))
        right = ((near | alike | same) & ~flipped).all(0)
    wrong = np.flatnonzero(~right & where)
    shown = wrong[:: 1 + wrong.size // 8]
    cases = [f"{[a[i].item() for a in inputs]}: {got[i]}, not {want[i]}" for i in shown]
    assert not wrong.size, "\n".join([f"{wrong.size} wrong", *cases])
