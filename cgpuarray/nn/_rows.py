"""Plans kernels/nn/rows.cu, which holds whole rows on the chip."""

import functools
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import working_dtype
from .._core import ndarray
from .._runtime.planned_kernel import Plan
from ._support import SUFFIXES, type_defines

SOFTMAX, LOG_SOFTMAX, LAYER_NORM, RMS_NORM, GRADIENT = range(5)

_MOST_THREADS = 1024
_PREFETCHED_BYTES = 1 << 16  # For each multiprocessor. More would leave the cache before its turn.
_MOST_BYTES = 128  # Of working values for one thread, which has 64 registers in the largest block.
_SUMMING_THREADS = 512  # For each multiprocessor, which has registers for more only in float32.
_SUMS = {LAYER_NORM + GRADIENT: 2, RMS_NORM + GRADIENT: 1}


def _held(job: int, dtype: np.dtype[Any]) -> int:
    """The most elements of a row that one thread can hold."""
    return _MOST_BYTES // max(4, dtype.itemsize) // (2 if job >= GRADIENT else 1)


def fits(job: int, x: ndarray) -> bool:
    """Whether the kernel can take the last axis of `x`."""
    return x.size > 0 and x.shape[-1] <= _MOST_THREADS * _held(job, x.dtype)


@functools.lru_cache(maxsize=256)
def _plan(
    job: int,
    dtype: np.dtype[Any],
    parameters: np.dtype[Any],
    rows: int,
    length: int,
    eps: float,
    processors: int,
    on_host: bool,
) -> tuple[Plan, int]:
    """Give the launch, and its number of teams."""
    lanes = 16 // dtype.itemsize
    while length % lanes:
        lanes //= 2
    # A GPU wants 64 bytes in flight for each thread. On the host, every thread costs.
    each = _held(job, dtype)
    if not on_host:
        each = min(each, 64 // dtype.itemsize // (2 if job >= GRADIENT else 1))
    vectors = length // lanes
    team = 1 << ((length - 1) // each).bit_length()
    team = min(max(team, 1 if on_host else min(8, 1 << (vectors - 1).bit_length())), _MOST_THREADS)
    block = max(team, 128)
    defines = {
        **type_defines(dtype),
        "CG_PARAMETER": SUFFIXES[parameters.char],
        "CG_JOB": job,
        "CG_TEAM": team,
        "CG_BLOCK": block,
        "CG_LANES": lanes,
        "CG_CHUNKS": 1 << ((vectors - 1) // team).bit_length(),
    }
    ahead = processors * _PREFETCHED_BYTES // (length * dtype.itemsize) * (team == _MOST_THREADS)
    blocks = -(-rows * team // block)
    if job in _SUMS:
        threads = _MOST_THREADS if dtype.char == "f" and not on_host else _SUMMING_THREADS
        blocks = min(blocks, processors * max(1, threads // block))
        ahead = blocks * block // team
    values = {"rows": rows, "length": length, "ahead": ahead, "eps": eps}
    launch = Plan("kernels/nn/rows.cu", "cg_rows", defines, blocks, block, **values)
    return launch, blocks * block // team


def _packed(x: ndarray | None) -> ndarray | None:
    """`x` in C order and aligned, so that the order of its sums depends on its shape alone."""
    if x is None:
        return None
    x = _core.asarray(x, None, "C")
    return x if _core._whereabouts(x)[0] == 16 else x.copy()


def run(
    job: int,
    x: ndarray,
    grad: ndarray | None = None,
    *,
    weight: ndarray | None = None,
    bias: ndarray | None = None,
    eps: float = 0.0,
) -> tuple[ndarray, ...]:
    """Do `job` along the last axis of `x`, which `fits`. `weight` and `bias` share a dtype.

    After the result of a norm's gradient come those for its parameters.
    """
    length = x.shape[-1]
    parameters = next((p.dtype for p in (weight, bias) if p is not None), x.dtype)
    _, processors, _, on_host = _core._whereabouts(x)
    plan, teams = _plan(
        job, x.dtype, parameters, x.size // length, length, eps, processors, on_host
    )
    out = _core.empty_like(x, None, "C", False)
    sums = None
    if job in _SUMS:
        sums = _core.empty_like(x, working_dtype(x.dtype), "C", False, (teams, _SUMS[job], length))
    plan.launch(
        x=_packed(x),
        grad=_packed(grad),
        weight=_packed(weight),
        bias=_packed(bias),
        out=out,
        sums=sums,
    )
    return (out,) if sums is None else (out, *sums.sum(0).astype(parameters, copy=False))
