"""Launches the kernels of kernels/random/attempts.cuh."""

import struct
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray
from . import ziggurat
from .mt19937 import Mt19937
from .pcg64 import Pcg64
from .samplers import Sampler
from .workspace import workspace

_THREADS, _TILE = 256, 2048
_MARKS_PER_TILE = _THREADS + 4  # With its summary.
_HALVES_AHEAD = 128  # What the last attempts of a tile may read beyond it.
_UINT32 = np.dtype(np.uint32)
_COUNT = "kernels/random/attempts_count.cu", "cg_attempts_count"
_WRITE = "kernels/random/attempts_write.cu", "cg_attempts_write"
# A cg_attempts_plan, after its arrays. Each draw has its own, and a `Plan` takes too long to make.
_PLAN = struct.Struct("QqIIII32s128s")


def run(
    words: Pcg64 | Mt19937, sampler: Sampler, positions: int, wanted: int, out: ndarray, offset: int
) -> tuple[int, int, bool]:
    """Attempt about `positions`, and store up to `wanted` results in `out` from `offset`.

    Moves the generator past them. Gives their number, the positions that they took, and whether
    the next attempt must be made on the host.
    """
    defines, unit_bits, stride, warm_up, _, parameters, has_tables, _ = sampler
    advance, bits, narrow = _TILE - warm_up, stride * unit_bits, unit_bits < 64
    tiles = max(-((warm_up - positions) // advance), 1)
    positions = tiles * advance + warm_up
    space, defines = workspace(), words.defines + defines
    halves = positions * bits // 32 + _HALVES_AHEAD

    def count() -> tuple[Any, ...]:
        tables = ziggurat.tables(space.device, narrow) if has_tables else None
        raw, *start = words.open(halves, narrow, space)
        marks = _core.empty(tiles * _MARKS_PER_TILE, _UINT32)
        plan = _PLAN.pack(space.report_at, offset, tiles, wanted, *start, parameters)
        launch = *_COUNT, defines, tiles, _THREADS, plan
        _core._launch(launch, (raw, tables), (marks, space.ticket))
        return (raw, tables, marks), start, plan

    arrays, start, plan = space.wait_for(4 * tiles * _MARKS_PER_TILE + words.stores * halves, count)
    made, end, used = space.report.tolist()
    if made < wanted:
        plan = _PLAN.pack(space.report_at, offset, tiles, made, *start, parameters)
    _core._launch((*_WRITE, defines, used, _THREADS, plan), arrays, (out,))
    if end:
        words.close(arrays[0], start[0] + (end * bits + 31) // 32, narrow, space)
    return made, end, made < wanted and end < positions
