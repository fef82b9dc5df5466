"""Small filters as elementwise work on shifted reads, which fuses with what reads the result.

Each gives the bits that the kernel for larger filters would.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray, where
from ..._routines.math import ufuncs as uf
from . import _line_kernel as lines
from . import _plans
from ._arguments import FLOAT64, DType
from ._footprint_kernel import Footprint

# Beyond this, a kernel that reuses its loads wins back the pass that it costs.
MOST_TAPS = 9


@functools.lru_cache(maxsize=256)
def _plan(
    footprint: Footprint, modes: tuple[str, ...], shape: tuple[int, ...]
) -> tuple[bytes, bytes, list[list[int]], int | None]:
    """What `_core._neighbours` takes, the shifts, and which of them is no shift at all."""
    shifts = footprint.shifts()
    moving = shifts.any(axis=1)
    extensions = [
        _plans.extension("nearest" if mode == "constant" else mode, n)[:3]
        for mode, n in zip(modes, shape, strict=True)
    ]
    own = None if moving.all() else int(moving.argmin())
    return np.array(extensions, np.int64).tobytes(), shifts[moving].tobytes(), shifts.tolist(), own


def _read(x: ndarray, footprint: Footprint, modes: tuple[str, ...]) -> tuple[list[ndarray], Any]:
    """`x` at each tap, and their shifts. The nearest element stands in for a constant."""
    extensions, packed, shifts, own = _plan(footprint, modes, x.shape)
    # It must be stored to be read at several places, and its steps should not count as ours.
    if _core._is_pending(x):
        _core.evaluate(x)
    taps = _core._neighbours(x, extensions, packed)
    if own is not None:
        taps.insert(own, x)
    return taps, shifts


def inside(x: ndarray, axis: int, shift: int) -> ndarray:
    """Where a shift along one axis stays inside `x`."""
    n = x.shape[axis]
    position = _plans.positions(x, axis, np.int32 if n < 2**31 else np.int64)
    return position >= -shift if shift < 0 else position < n - shift


def _to_dtype(total: ndarray, dtype: DType) -> ndarray:
    if dtype.kind == "b" and total.dtype.kind == "f":
        total = total.astype(np.uint8)
    elif dtype.char in "eE":
        total = total.astype(np.float32, copy=False)
    return total.astype(dtype, copy=False)


def fits(x: ndarray, footprint: Footprint) -> bool:
    """Whether a filter is small enough to be deferred, and shorter than every axis it shifts."""
    return footprint.count_taps() <= MOST_TAPS and all(map(int.__le__, footprint.sizes, x.shape))


def neighbours(x: ndarray, footprint: Footprint, mode: str, constant: Any) -> list[ndarray]:
    """`x` at each tap of a footprint that `fits`. `constant` is a NumPy scalar."""
    x = _plans.dense(x)
    taps, shifts = _read(x, footprint, (mode,) * x.ndim)
    if mode == "constant":
        within = functools.cache(functools.partial(inside, x))
        for k, row in enumerate(shifts):
            if masks := [within(d, shift) for d, shift in enumerate(row) if shift]:
                taps[k] = where(functools.reduce(uf.logical_and, masks), taps[k], constant)
    return taps


def weighted_sum(taps: list[ndarray], weights: Sequence[Any], dtype: DType) -> ndarray:
    """The sum of the products in float64, but for those whose weights are negligible."""
    total: Any = np.float64(0)
    for tap, weight in zip(taps, weights, strict=True):
        total = _core._add_weighted(total, tap, weight)
    return _to_dtype(total, dtype)


def extreme(taps: list[ndarray], least: bool, dtype: DType) -> ndarray:
    """The least or the greatest of the taps."""
    found = functools.reduce(uf.fmin if least else uf.fmax, taps)
    return _to_dtype(found if len(taps) > 1 else found.copy(), dtype)


@functools.lru_cache(maxsize=128)
def reaches(footprint: Footprint) -> list[tuple[int, int]]:
    """Each axis along which some tap is shifted, with the furthest shift to that side."""
    ends = enumerate(
        zip(footprint.shifts().min(0).tolist(), footprint.shifts().max(0).tolist(), strict=True)
    )
    return [(d, by) for d, (low, high) in ends for by in (min(low, 0), max(high, 0)) if by]


def clear_of_edges(x: ndarray, footprint: Footprint) -> ndarray:
    """Where every tap lies inside `x`, to broadcast against it."""
    masks = [inside(x, d, by) for d, by in reaches(footprint)]
    return functools.reduce(uf.logical_and, masks) if masks else _core.ones_like(x, bool)


@functools.lru_cache(maxsize=128)
def _is_solid(footprint: Footprint) -> bool:
    """Whether each tap is still one after a step towards the centre along any axis."""
    taps = footprint.shifts()
    moved = taps[:, None] - np.sign(taps)[:, None] * np.eye(taps.shape[1], dtype=int)
    return bool((moved[:, :, None] == taps).all(-1).any(-1).all())


def erode_or_dilate(x: ndarray, footprint: Footprint, erodes: bool, border: bool) -> ndarray:
    """Whether all or any of the taps are true, in an array of bools that the footprint `fits`."""
    if border != erodes:
        found = extreme(neighbours(x, footprint, "nearest", None), erodes, x.dtype)
        return where(clear_of_edges(x, footprint), found, border)
    # The border changes nothing, and nor does the nearest element, if that is a tap anyway.
    mode = "nearest" if _is_solid(footprint) else "constant"
    return extreme(neighbours(x, footprint, mode, np.bool_(border)), erodes, x.dtype)


def _weigh(taps: list[ndarray], weights: list[float], symmetry: int) -> ndarray:
    first = len(taps) // 2 if symmetry else len(taps) - 1
    total = uf.multiply(taps[first], np.float64(weights[first]))
    for k, weight in enumerate(weights[:first]):
        term = taps[k]
        if symmetry:
            term = (uf.add if symmetry > 0 else uf.subtract)(term, taps[-1 - k], dtype=FLOAT64)
        if weight == 1:
            total = total + term
        elif weight == -1:
            total = total - term
        else:
            total = total + term * np.float64(weight)
    return total


def _combine(taps: list[ndarray], step: lines.Pass, dtype: DType) -> ndarray:
    if step.weights:
        return _to_dtype(_weigh(taps, step.weights.values().tolist(), step.symmetry), dtype)
    if step.job == lines.MEAN:
        return _to_dtype(
            functools.reduce(uf.add, taps[1:], taps[0].astype(FLOAT64)) / step.taps, dtype
        )
    return extreme(taps, step.job == lines.LEAST, dtype)


@functools.lru_cache(maxsize=256)
def _box(
    steps: tuple[lines.Pass, ...], shape: tuple[int, ...]
) -> tuple[Footprint, tuple[str, ...], list[int]] | None:
    """The box that the passes span, its modes, and its taps with the first pass's axis fastest."""
    sizes, leads, modes = [1] * len(shape), [0] * len(shape), ["nearest"] * len(shape)
    for step in steps:
        if step.taps > shape[step.axis] or step.job == lines.SPLINE:
            return None
        sizes[step.axis], leads[step.axis], modes[step.axis] = step.taps, step.lead, step.mode
    if math.prod(sizes) > MOST_TAPS or max(sizes) > 5:
        return None
    axes = [step.axis for step in reversed(steps)]
    order = np.moveaxis(np.arange(math.prod(sizes)).reshape(sizes), axes, range(len(axes)))
    return Footprint(tuple(sizes), tuple(leads)), tuple(modes), order.ravel().tolist()


def separable(
    x: ndarray, steps: tuple[lines.Pass, ...], cval: float, dtype: DType
) -> ndarray | None:
    """Passes along distinct axes, each rounded to `dtype`; or None if they are too large."""
    if (box := _box(steps, x.shape)) is None:
        return None
    x = _plans.dense(x)
    found, _ = _read(x, *box[:2])
    taps = [found[k] for k in box[2]]
    for step in steps:
        if step.mode == "constant":
            compares = step.job in (lines.LEAST, lines.GREATEST) and _plans.holds(
                taps[0].dtype, cval
            )
            constant = _plans.cast_number(cval, taps[0].dtype) if compares else np.float64(cval)
            masks = [
                inside(x, step.axis, k - step.lead) if k != step.lead else None
                for k in range(step.taps)
            ]
            taps = [
                tap if mask is None else where(mask, tap, constant)
                for tap, mask in zip(taps, itertools.cycle(masks))
            ]
        taps = [
            _combine(taps[k : k + step.taps], step, dtype) for k in range(0, len(taps), step.taps)
        ]
    return taps[0]
