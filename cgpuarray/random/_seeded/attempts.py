"""Launches the kernels of kernels/random/attempts.cuh."""

import math
import struct

import numpy as np

from ... import _core
from ..._core import ndarray
from . import ziggurat
from .mt19937 import Mt19937
from .pcg64 import Pcg64
from .samplers import Sampler
from .workspace import Workspace

_THREADS, _TILE = 256, 2048
_MARKS_PER_TILE = _THREADS + 4  # With its summary.
_HALVES_AHEAD = 128  # What the last attempts of a tile may read beyond it.
_UINT32 = np.dtype(np.uint32)
_COUNT = "kernels/random/attempts_count.cu", "cg_attempts_count"
_WRITE = "kernels/random/attempts_write.cu", "cg_attempts_write"
# A cg_attempts_plan, after its arrays. Each draw has its own, and a `Plan` takes too long to make.
_PLAN = struct.Struct("QqQIIII32s128s")


class Attempts:
    """Those that give the generator's next `wanted` results, or fewer. Callers hold its lock.

    Attributes
    ----------
    made, end : int
        The results that are certain, and the positions that they take, at most about `reach`.
    is_stuck : bool
        Whether the attempt after those must be made on the host.
    """

    def __init__(
        self, words: Pcg64 | Mt19937, sampler: Sampler, wanted: int, reach: int, space: Workspace
    ) -> None:
        self._words, self._sampler, self._space = words, sampler, space
        positions = min(int((wanted + 4 * math.sqrt(wanted)) * sampler.positions), reach)
        advance, self._bits = _TILE - sampler.warm_up, sampler.stride * sampler.unit_bits
        self._tiles = tiles = max(-((sampler.warm_up - positions) // advance), 1)
        positions = tiles * advance + sampler.warm_up
        halves = positions * self._bits // 32 + _HALVES_AHEAD
        nbytes = 4 * tiles * _MARKS_PER_TILE + words.stores * halves
        self._start: tuple[int, int, bytes]
        space.wait_for(nbytes, self._count, wanted, halves)
        self.made, self.end, self._used = space.report.tolist()
        self.is_stuck = self.made < wanted and self.end < positions

    def _plan(
        self, blocks: int, offset: int, period: int, wanted: int
    ) -> tuple[str, int, int, bytes]:
        numbers = offset, period, self._tiles, wanted, *self._start, self._sampler.parameters
        defines = self._words.defines + self._sampler.defines
        return defines, blocks, _THREADS, _PLAN.pack(self._space.report_at, *numbers)

    def _count(self, wanted: int, halves: int) -> None:
        space, narrow = self._space, self._sampler.unit_bits < 64
        tables = ziggurat.tables(space.device, narrow) if self._sampler.has_tables else None
        opened = self._words.open(halves, narrow, space)
        raw, self._start = opened[0], opened[1:]
        marks = _core.empty(self._tiles * _MARKS_PER_TILE, _UINT32)
        self._arrays = raw, tables, marks
        plan = _COUNT + self._plan(self._tiles, 0, 0, wanted)
        _core._launch(plan, (raw, tables), (marks, space.ticket))

    def store(self, out: ndarray, offset: int, period: int = 0) -> ndarray:
        """Put the results in `out` from `offset`, and report the end of each `period` of them."""
        _core._launch(
            _WRITE + self._plan(self._used, offset, period, self.made), self._arrays, (out,)
        )
        return out

    def move_on(self, end: int, report: int = 0) -> None:
        """Set the generator to the position `end`, for which there is that `report`."""
        half = self._start[0] + (end * self._bits + 31) // 32
        narrow = self._sampler.unit_bits < 64
        self._words.close(self._arrays[0], half, narrow, self._space, report)
