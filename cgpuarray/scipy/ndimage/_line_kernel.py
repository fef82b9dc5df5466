"""Plans kernels/filters/line.cu, which filters along one axis."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from . import _plans
from ._arguments import FLOAT64, DType
from ._plans import BLOCK, Table, ceil_div, divisor

WEIGH, MEAN, LEAST, GREATEST, SPLINE = range(5)
UNKNOWN_SYMMETRY = 2

_RUN, _BATCH = 9, 4
_MOST_CHANNELS = 8
_ROOMS = 2816, 5888  # The smaller lets a multiprocessor hold twice as many blocks.
_MOST_TAPS = 2**30


class Pass(NamedTuple):
    """A filter along one axis, whose window for result i starts at ``i - lead``."""

    job: int
    axis: int
    taps: int
    lead: int
    mode: str
    weights: Table | None = None  # Or, for a spline, its poles and then their gains.
    symmetry: int = 0


def weighing(weights: np.ndarray[Any, Any], axis: int, lead: int, mode: str) -> Pass:
    """The pass with these float64 weights, which are paired if SciPy would pair them."""
    symmetry, half = 0, len(weights) // 2
    if len(weights) % 2:
        left, right = weights[:half], weights[:half:-1]
        with np.errstate(all="ignore"):
            fits = [sign for sign in (1, -1) if not (abs(left - sign * right) > 2.0**-52).any()]
        symmetry = fits[0] if fits else 0
    return Pass(WEIGH, axis, len(weights), lead, mode, Table.of(weights, FLOAT64), symmetry)


def _tiling(outer: int, inner: int, runs: int, taps: int) -> tuple[int, int, int, int]:
    """The room of a tile, its lines and runs, and the tiles along a line. All 0 if none fits."""
    if inner <= _MOST_CHANNELS:
        tiles = ceil_div(runs, BLOCK // inner)
        each = ceil_div(runs, tiles)
        loaded = (each * _RUN + taps - 1) * inner
        for room in _ROOMS:
            if loaded <= room:
                return room, min(outer, BLOCK // (each * inner), room // loaded), each, tiles
    return 0, 0, 0, 0


@functools.lru_cache(maxsize=512)
def _plan(
    step: Pass,
    shape: tuple[int, ...],
    source: DType,
    result: DType,
    cval: float,
    results: int,
    limit: int,
) -> Plan:
    if step.taps > _MOST_TAPS:
        raise ValueError(f"a filter may have up to {_MOST_TAPS} taps, not {step.taps}")
    outer, n = math.prod(shape[: step.axis]), shape[step.axis]
    inner, runs = math.prod(shape[step.axis + 1 :]), ceil_div(results, _RUN)
    room, width, each, tiles = _tiling(outer, inner, runs, step.taps)
    if room:
        lines, blocks, runs = outer, tiles * ceil_div(outer, width), tiles * each
    else:
        lines = outer * inner
        width = min(max(32, BLOCK >> (runs - 1).bit_length()), 1 << (lines - 1).bit_length())
        each, tiles = BLOCK // width, ceil_div(lines, width)
        blocks = tiles * ceil_div(runs, each)
    end = runs * _RUN + step.taps + _BATCH
    work = _plans.comparing_dtype(source, cval) if step.job in (LEAST, GREATEST) else FLOAT64
    index = _plans.index_dtype(max(outer * inner * max(n, results), 2 * max(n, end)), limit)
    poles = np.zeros((2, 2))
    if step.weights and step.job == SPLINE:
        poles[:, : len(step.weights.values()) // 2] = step.weights.values().reshape(2, -1)
    defines = _plans.element_defines(source, result, work, index) | {
        "CG_JOB": step.job,
        "CG_SYMMETRY": step.symmetry,
        "CG_POLES": np.count_nonzero(poles[0]),
        "CG_ROOM": room,
        "CG_CHANNELS": inner if room else 0,
        "CG_FAR": _plans.is_far(step.mode, n, max(step.lead + _BATCH, end - step.lead - n)),
    }
    return Plan(
        "kernels/filters/line.cu",
        "cg_filter_line",
        defines,
        blocks,
        BLOCK,
        border=_plans.border(step.mode, n),
        taps=step.taps,
        lead=step.lead,
        results=results,
        lines=lines,
        inner=divisor(inner),
        width=divisor(width),
        runs=divisor(each),
        tiles=divisor(tiles),
        loaded=divisor((each * _RUN + step.taps - 1) * inner),
        stored=divisor(each * _RUN * inner),
        constant=_plans.word(cval, work),
        poles=poles[0].tolist(),
        gains=poles[1].tolist(),
    )


def run(
    x: ndarray,
    step: Pass,
    cval: float,
    dtype: DType,
    weights: ndarray | None = None,
    results: int | None = None,
) -> ndarray:
    """Filter a real array that is not empty. `weights` on the device replace those of `step`."""
    x, stored = _plans.dense(x), _plans.storable(dtype)
    shape = x.shape
    if results is not None:
        shape = (*shape[: step.axis], results, *shape[step.axis + 1 :])
    cval = cval if step.mode == "constant" else 0.0
    plan = _plan(step, x.shape, x.dtype, stored, cval, shape[step.axis], _plans.narrow_limit(x))
    if weights is not None:
        weights = _plans.dense(weights, FLOAT64)
    elif step.weights and step.job == WEIGH:
        weights = step.weights.beside(x)
    out = _plans.fresh(x, stored, shape)
    plan.launch(x=x, weights=weights, out=out)
    return out if stored is dtype else out.astype(dtype)
