"""Plans kernels/filters/interpolate.cu, and the prefilter that makes a spline's coefficients."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._core import ndarray
from ..._routines.manipulation.padding import pad
from ..._runtime.planned_kernel import Plan
from . import _line_kernel as lines
from . import _plans
from ._arguments import FLOAT64, DType
from ._plans import BLOCK, ceil_div

LISTED, AFFINE, SCALED = range(3)

# Each mode's number in the kernel, how it extends the coefficients, and how the prefilter's input.
MODES = {
    "reflect": (0, "reflect", "reflect"),
    "grid-mirror": (0, "reflect", "reflect"),
    "mirror": (1, "mirror", "mirror"),
    "wrap": (2, "mirror", "mirror"),
    "grid-wrap": (3, "wrap", "wrap"),
    "constant": (4, "mirror", "mirror"),
    "nearest": (5, "nearest", "reflect"),
    "grid-constant": (6, "constant", "mirror"),
}

# The B-spline of each order at 0, 1 and 2, times a common factor.
_SAMPLES = {2: (6, 1), 3: (4, 1), 4: (230, 76, 1), 5: (66, 26, 1)}
_MARGIN = 12  # SciPy pads by this much for the modes that no prefilter has.
_MOST_UNROLLED_TAPS = 64
_MOST_AXES = 10


class Points(NamedTuple):
    """Where to evaluate a spline: a shift and a row of numbers for each axis, or a list."""

    kind: int
    shape: tuple[int, ...]
    numbers: Sequence[Sequence[float]] = ()
    listed: ndarray | None = None
    planes: tuple[int, ...] = ()  # Axes that are not interpolated.


@functools.lru_cache(maxsize=256)
def prefilter_pass(order: int, axis: int, mode: str) -> lines.Pass:
    """The filter that undoes the sampling of a B-spline, as partial fractions."""
    samples = np.array(_SAMPLES[order], FLOAT64)
    # In terms of s = z + 1 / z, the transfer function is a polynomial of degree 1 or 2.
    polynomial = np.array([1, samples[1], samples[0] - 2]) if order > 3 else samples[::-1]
    sums = np.roots(polynomial)
    poles = 2 / (sums - np.sqrt(sums**2 - 4))
    residues = np.polyval(polynomial, 2) / np.polyval(np.polyder(polynomial), sums)
    lead = math.ceil(-56 / math.log2(abs(poles).max()))
    table = _plans.Table.of([poles, residues / (poles - 1 / poles)], FLOAT64)
    return lines.Pass(lines.SPLINE, axis, 2 * lead + 1, lead, MODES[mode][2], table)


def prefilter(x: ndarray, order: int, axes: Iterable[int], mode: str, dtype: DType) -> ndarray:
    """The coefficients along `axes` of the spline through a real array. May be `x` itself."""
    for axis in axes:
        if x.shape[axis] > 1 and x.size:
            x = lines.run(x, prefilter_pass(order, axis, mode), 0.0, dtype)
    return x.astype(dtype, copy=False)


@functools.lru_cache(maxsize=256)
def _plan(
    kind: int,
    shape: tuple[int, ...],
    results: tuple[int, ...],
    planes: tuple[int, ...],
    order: int,
    mode: str,
    dtypes: tuple[DType, DType, DType],
    limit: int,
) -> Plan:
    if max(len(shape), len(results)) > _MOST_AXES:
        raise ValueError(f"interpolation takes up to {_MOST_AXES} dimensions, not {len(shape)}")
    count, steps = math.prod(results), list(results)
    each = [1 if d in planes else order + 1 for d in range(len(shape))]
    taps = math.prod(each)
    run = 4 if taps <= (16 if kind == SCALED else 8) else 2 if taps <= 16 else 1
    patch = 0
    if len(results) > 1 and results[-1] >= 32 and results[-2] >= 8 * run:
        patch = 8 if kind == AFFINE else 32
        steps[-2:] = ceil_div(results[-2], 8 * run), ceil_div(results[-1], 32)
    code, extension, _ = MODES[mode]
    index = _plans.index_dtype(max(count + BLOCK * run, math.prod(shape), 2 * max(shape)), limit)
    defines = _plans.element_defines(*dtypes[:2], FLOAT64, index) | {
        "cg_listed": _plans.type_name(dtypes[2]),
        "CG_POINTS": kind,
        "CG_NUMBERS": (numbers := 1 + len(results) if kind == AFFINE else 3),
        "CG_ORDER": order,
        "CG_MODE": code,
        "CG_RANK": len(shape),
        "CG_OUT_RANK": len(results),
        "CG_PLANES": sum(1 << d for d in planes),
        "CG_RUN": run,
        "CG_PATCH": patch,
        "CG_ROWS": taps // each[-1],
        "CG_UNROLLED": taps <= _MOST_UNROLLED_TAPS,
        "CG_FAR": any(
            _plans.is_far(extension, n, 7) for d, n in enumerate(shape) if d not in planes
        ),
    }
    blocks = math.prod(steps) if patch else ceil_div(count, BLOCK * run)
    return Plan(
        "kernels/filters/interpolate.cu",
        "cg_interpolate",
        defines,
        blocks,
        BLOCK,
        count=count,
        lengths=results,
        steps=list(map(_plans.divisor, steps)),
        borders=[_plans.border(extension, n) for n in shape],
        ends=shape,
        map=[0] * (2 + len(shape) * numbers),
    )


def _coefficients(
    x: ndarray, order: int, mode: str, cval: float, planes: tuple[int, ...]
) -> tuple[ndarray, int]:
    margin = _MARGIN if mode in ("nearest", "grid-constant") else 0
    if margin:
        widths = [(0, 0) if d in planes else (margin, margin) for d in range(x.ndim)]
        constant: dict[str, Any] = {"constant_values": _plans.cast_number(cval, x.dtype)}
        x = pad(x, widths, "edge") if mode == "nearest" else pad(x, widths, **constant)
    return prefilter(x, order, [d for d in range(x.ndim) if d not in planes], mode, FLOAT64), margin


def evaluate(
    x: ndarray, points: Points, order: int, mode: str, cval: float, filters: bool, dtype: DType
) -> ndarray:
    """Evaluate the spline through a real array, which unless it `filters` is its coefficients."""
    if x.size == 0 or 0 in points.shape:
        return _core.full_like(x, _plans.cast_number(cval, dtype), dtype, "C", False, points.shape)
    margin = 0
    if filters and order > 1:
        x, margin = _coefficients(x, order, mode, cval, points.planes)
    x, stored = _plans.dense(x), _plans.storable(dtype)
    listed = None if points.listed is None else _plans.dense(points.listed)
    out = _plans.fresh(x, stored, points.shape)
    plan = _plan(
        points.kind,
        x.shape,
        (out.size,) if points.kind == LISTED else points.shape,
        points.planes,
        order,
        mode,
        (x.dtype, stored, FLOAT64 if listed is None else listed.dtype),
        _plans.narrow_limit(x),
    )
    rows = points.numbers or [(0, 0, 0)] * x.ndim
    plan.ending_in(cval, margin, *itertools.chain(*rows)).launch(x=x, listed=listed, out=out)
    return out if stored is dtype else out.astype(dtype)
