"""Gives each labelled region a slot, and reduces values into those slots."""

import math
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, is_exact
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.indexing.ufunc_at import update_slots
from ..._routines.manipulation.shapes import broadcast_arrays
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import searchsorted, sort
from ..._routines.statistics.bin_edges import tally
from ._arguments import FLOAT64

_FEW = 1 << 16  # So many slots cost next to nothing, and so does downloading so many labels.


def _bounds(index: Any) -> tuple[int, int]:
    if isinstance(index, ndarray):
        index = index.get() if index.size <= _FEW else asarray([index.min(), index.max()]).get()
    return int(index.min()), int(index.max())


class Regions:
    """The regions that `labels` and `index` choose among `values`.

    Attributes
    ----------
    values : ndarray
        The input, broadcast against the labels.
    chosen : ndarray or None
        If there is one region, where it lies; None for everywhere.
    slots, count, picks
        If `index` lists regions: each element's slot, which is out of range for other regions; the
        number of slots; and the slot of each listed region.
    """

    def __init__(self, input: ArrayLike, labels: ArrayLike, index: Any) -> None:
        self.values, self.chosen, self.single = asarray(input), None, True
        if labels is None:
            return
        marks = asarray(labels, device=self.values.device)
        if marks.shape != self.values.shape:
            self.values, marks = broadcast_arrays(self.values, marks)
        if index is not None and not isinstance(index, ndarray):
            index = asarray(index) if _core._holds_device_array(index) else np.asarray(index)
        if index is None or index.ndim == 0:
            self.chosen = marks > 0 if index is None else marks == index
            return
        self.single = False
        wanted = asarray(index, device=marks.device)
        if is_exact(marks.dtype) and is_exact(index.dtype) and index.size:
            low, high = _bounds(index)
            if high - low < max(_FEW, marks.size) and max(-low, high) < 2**62:
                self.slots, self.count = marks.astype(np.int64) - low, high - low + 1
                self.picks = wanted.astype(np.int64) - low
                return
        known = sort(wanted.reshape(-1)) if index.size else _core.zeros_like(marks, shape=(1,))
        places = searchsorted(known, marks).clip(0, known.size - 1)
        self.slots, self.count = where(known[places] == marks, places, -1), known.size
        self.picks = searchsorted(known, wanted)

    def pick(self, totals: ndarray) -> ndarray:
        """From a result for each slot, the one for each listed region."""
        return _core._getitem(totals, self.picks, "take", True)

    def spread(self, totals: ndarray) -> ndarray:
        """From a result for each slot, the one for each element that has a slot."""
        return _core._getitem(totals, self.slots.clip(0, self.count - 1), "take", True)

    def members(self) -> ndarray:
        """The values of a single region, as a vector."""
        return self.values.reshape(-1) if self.chosen is None else self.values[self.chosen]

    def sizes(self) -> Any:
        """The number of elements in a single region, or in each slot."""
        if self.single:
            return np.int64(self.values.size) if self.chosen is None else self.chosen.sum()
        return tally(self.slots, None, self.count)

    def sums(self, values: ndarray) -> ndarray:
        """The sum in a single region, or the float64 sum in each slot."""
        if self.single:
            return (values if self.chosen is None else where(self.chosen, values, False)).sum()
        return tally(
            self.slots, values.astype(_core.promote_types(values.dtype, FLOAT64)), self.count
        )

    def result(self, totals: ndarray) -> ndarray:
        """What `sums` and the like gave, in the form that SciPy returns."""
        return totals if self.single else self.pick(totals)

    def positions(self) -> ndarray:
        """Each element's flat position."""
        return arange(self.values.size, device=self.values.device).reshape(self.values.shape)

    def fold(self, values: ndarray, least: bool) -> ndarray:
        """The least or greatest in each slot, in 32 bits or more. NaN counts as the greatest."""
        if values.itemsize < 4:
            values = values.astype(np.int32 if is_exact(values.dtype) else np.float32)
        start: float
        if is_exact(values.dtype):
            limits = np.iinfo(values.dtype)
            start, update = (limits.max, uf.minimum) if least else (limits.min, uf.maximum)
        else:
            start, update = (math.nan, uf.fmin) if least else (-math.inf, uf.maximum)
        totals = _core.full_like(values, start, shape=(self.count,))
        update_slots(update, totals, self.slots, values)
        return totals
