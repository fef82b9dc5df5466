"""The gamma values of a `RandomState`, for a shape above 1.

Its normal values come in pairs, from the polar method. So here an attempt is a point, and the
uniform values that test its two candidates: it reads two to four, and gives up to two results.
Nearly all read an even number, so chains of attempts from odd and even starts seldom merge, which
kernels/random/attempts.cuh relies on. The true chain is found by a scan instead.
"""

import math

import numpy as np

from ... import _core
from ..._core import ndarray, where
from ..._routines.indexing.masks import flatnonzero
from ..._routines.indexing.take_put import take
from ..._routines.manipulation.joining import stack
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan
from .mt19937 import Mt19937
from .pcg64 import Pcg64

_RUN, _THREADS = 32, 128
_UNIFORMS_PER_VALUE = 2.42  # A little more than the worst shape takes.
_SLACK = 1e-14  # The host's logarithms may be a few roundings away from ours.
# The state is the distance to the next attempt. States 1 to 3 count down; 0 takes the low bits.
_COUNT_DOWN = 0b10_01_00_00
most_uniforms = 1 << 26


def _states(transitions: ndarray) -> ndarray:
    """The state before each transition, from state 0. Their number is a multiple of `_RUN`."""
    runs = transitions.size // _RUN
    before = _core.empty((runs, _RUN), np.uint8)
    wholes = _core.zeros(runs + -runs % _RUN, np.uint8)
    defines, blocks = {"CG_RUN": _RUN, "CG_THREADS": _THREADS}, -(-runs // _THREADS)
    plan = Plan(
        "kernels/random/transitions.cu", "cg_transitions", defines, blocks, _THREADS, runs=runs
    )
    plan.launch(transitions=transitions, before=before, wholes=wholes)
    entries = _states(wholes)[:runs, None] if runs > 1 else _core.zeros((1, 1), np.uint8)
    return (before >> 2 * entries & 3).reshape(-1)


def _normals(first: ndarray, second: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Whether two uniform values make a point in the circle, and its normal values in turn."""
    x, y = 2 * first - 1, 2 * second - 1
    square = x * x + y * y
    scale = uf.sqrt(-2 * uf.log(square) / square)
    return (square < 1) & (square != 0), scale * y, scale * x


def _starts(u: ndarray, spread: float) -> ndarray:
    """Where the attempts start that the sequential sampler makes, and whose points are inside."""
    inside, *normals = _normals(u[:-3], u[1:-2])
    tests = [(1 + spread * x > 0).astype(np.uint8) for x in normals]
    further = where(inside, tests[0] + tests[1], 0)
    return flatnonzero((_states(further + (_COUNT_DOWN + 1)) == 0) & inside)


def _candidate(
    x: ndarray, u: ndarray, mode: float, spread: float
) -> tuple[ndarray, ndarray, ndarray]:
    """Marsaglia and Tsang's value for `x`; whether `u` accepts it; and whether that is in doubt."""
    root = 1 + spread * x
    cube = root * root * root
    squeeze = u - (1 - 0.0331 * (x * x) * (x * x))
    excess = uf.log(u) - (0.5 * x * x + mode * (1 - cube + uf.log(cube)))
    is_tie = (abs(squeeze) <= _SLACK) | (squeeze > 0) & (abs(excess) <= _SLACK * (100 + mode))
    accepted = (root > 0) & ((squeeze < 0) | (excess < 0))
    return mode * cube, accepted, is_tie | (abs(root) <= _SLACK)


def _values(u: ndarray, shape: float, wanted: int) -> tuple[ndarray, int] | None:
    """Fewer than `wanted` values, from whole attempts before any doubt, and their end in `u`."""
    mode = shape - 1 / 3
    spread = 1 / math.sqrt(9 * mode)
    starts = _starts(u, spread)
    first, second, third, fourth = (take(u, starts + k, mode="clip") for k in range(4))
    _, early, late = _normals(first, second)
    one = _candidate(early, third, mode, spread)
    other = _candidate(late, where(1 + spread * early > 0, fourth, third), mode, spread)
    values, accepted = (stack([one[k], other[k]], 1).reshape(-1) for k in range(2))
    certain = where(one[2] | other[2], _core._iota(starts.size), starts.size).min(
        initial=starts.size
    )
    places = flatnonzero(accepted & (_core._iota(accepted.size) < 2 * certain))[:wanted]
    if places.size < 3:
        return None
    # The attempt that gives the last value is left out, since the draw might end in its middle.
    previous, last = (places[-2:] // 2).tolist()
    return take(values, places[: -2 if previous == last else -1], mode="clip"), int(starts[last])


def next_values(words: Pcg64 | Mt19937, shape: float, wanted: int) -> ndarray | None:
    """Draw fewer than `wanted` values; or none, if the host must make one of the next attempts.

    The generator has no spare normal value, before or after. Callers hold its lock.
    """
    count = min(int(wanted * _UNIFORMS_PER_VALUE) // _RUN * _RUN + _RUN, most_uniforms) + 3
    state = words.save()
    try:
        found = _values(words.uniform((count,), count, False), shape, wanted)
    finally:
        words.restore(state)
    if found is None:
        return None
    values, used = found
    words.uniform((used,), used, False)
    return values
