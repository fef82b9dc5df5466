"""Sums, means, counts and extremes of sparse arrays and matrices."""

import math
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import DTypeLike, deliver
from ..._core import asarray, ndarray, ufunc, where
from ..._routines.indexing.ufunc_at import update_slots
from ..._routines.math import ufuncs as uf
from ._arguments import axis_of
from ._pattern import INT64, Entries, blank, iota, take
from ._products import times_dense
from ._storage import Stored


def _by_row(fold: ufunc, entries: Entries, items: ndarray) -> ndarray:
    """`fold` over the items of each compressed row, with zero for an empty one."""
    pattern = entries.pattern
    result = blank(items, pattern.shape[0])
    filled = _core._compact(pattern.lengths() > 0)
    if filled.size:
        starts = take(pattern.indptr, filled).astype(INT64)
        result[filled] = _core._reduceat(fold, items, 0, items.dtype, starts)
    return result


class Sums(Stored):
    """Along an axis, a sparse matrix gives a dense array with two axes."""

    def _along(self, axis: int, result: ndarray) -> ndarray:
        return result if self._is_array else result[None] if axis == 0 else result[:, None]

    def _deliver(self, result: ndarray, out: Any) -> ndarray:
        """The `out` of a matrix has two axes, even for one number."""
        if out is None or self._is_array or result.ndim:
            return deliver(result, out, "unsafe")
        return deliver(result.reshape(1, 1), out, "unsafe")[0, 0]

    def _totals(self, axis: int, entries: Entries) -> ndarray:
        """The sums of entries that lie as ours do."""
        (pattern, data), over_minor = entries, (axis == 1) != self._flipped
        if over_minor and pattern.is_compressed:
            return times_dense(entries, _core.ones_like(data, shape=pattern.shape[1]))
        totals = blank(data, pattern.shape[not over_minor])
        if data.size:
            slots = pattern.rows() if over_minor else pattern.indices
            update_slots(uf.add, totals, slots.astype(INT64), data)
        return totals

    def sum(self, axis: Any = None, dtype: DTypeLike = None, out: Any = None) -> ndarray:
        """Add the elements: all of them, or along an axis.

        Along the axis that is not compressed, floats are added in no fixed order, except under
        `deterministic`.
        """
        axis, (pattern, data) = axis_of(axis, self.ndim), self._entries()
        if dtype is not None and not _core.can_cast(self.dtype, dtype, "same_kind"):
            pattern, data = self._entries().summed()
        if axis is None:
            return self._deliver(data.sum(dtype=dtype), out)
        if dtype is None:
            dtype = {"b": INT64, "i": INT64, "u": np.uint64}.get(self.dtype.kind, self.dtype)
        totals = self._totals(axis, Entries(pattern, asarray(data, dtype)))
        return self._deliver(self._along(axis, totals), out)

    def mean(self, axis: Any = None, dtype: DTypeLike = None, out: Any = None) -> ndarray:
        """Average the elements, zeros included: all of them, or along an axis."""
        chosen = axis_of(axis, self.ndim)
        count = math.prod(self.shape) if chosen is None else self.shape[chosen]
        work = self.dtype if self.dtype.kind in "fc" else np.dtype(np.float64)
        mean = self.sum(axis, work if dtype is None else np.promote_types(work, dtype))
        return self._deliver(asarray(mean / float(count), dtype), out)

    def _count(self, axis: int, entries: Entries, counted: ndarray) -> ndarray:
        counts = self._totals(axis, Entries(entries.pattern, counted.astype(INT64)))
        is_major = self.format in ("csr", "csc") and (axis == 1) != self._flipped
        return counts.astype(self._index_dtype()) if is_major else counts

    def count_nonzero(self, axis: Any = None) -> Any:
        """Count the elements that are not zero: all of them, or along an axis."""
        axis, entries = axis_of(axis, self.ndim), self._entries().summed()
        counted = entries.data != 0
        return int(counted.sum()) if axis is None else self._count(axis, entries, counted)


class Extremes(Sums):
    """With `explicit`, these pass over the zeros that are not stored.

    With no axis, a place then counts only the stored values, as in SciPy.
    """

    def _lines(self, axis: Any, out: Any) -> tuple[int | None, Entries]:
        if out is not None:
            raise ValueError("Sparse arrays do not support an 'out' parameter.")
        axis = axis_of(axis, self.ndim)
        if (math.prod(self.shape) if axis is None else self.shape[axis]) == 0:
            raise ValueError("zero-size array to reduction operation")
        return axis, self._canonical(self._flipped if axis is None else axis == 0)

    def _extreme(self, fold: ufunc, axis: Any, out: Any, explicit: bool) -> Any:
        axis, entries = self._lines(axis, out)
        (pattern, data), zero = entries, self.dtype.type(0)
        if axis is None:
            if data.size == 0:
                return _core._as_scalar(blank(data, ()))
            best = fold.reduce(data)
            return best if explicit or data.size == math.prod(self.shape) else fold(best, zero)
        best = _by_row(fold, entries, data)
        if not explicit:
            best = where(pattern.lengths() < pattern.shape[1], fold(best, zero), best)
        return self._of_dense(self._along(axis, best))

    def max(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The greatest element, or as coordinates the greatest along an axis."""
        return self._extreme(uf.maximum, axis, out, explicit)

    def min(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The least element, or as coordinates the least along an axis."""
        return self._extreme(uf.minimum, axis, out, explicit)

    def nanmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Like `max`, but passing over NaNs."""
        return self._extreme(uf.fmax, axis, out, explicit)

    def nanmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Like `min`, but passing over NaNs."""
        return self._extreme(uf.fmin, axis, out, explicit)

    def _place(self, fold: ufunc, axis: Any, out: Any, explicit: bool) -> ndarray:
        axis, entries = self._lines(axis, out)
        if axis is None and explicit:
            if (data := self._canonical(False).data).size == 0:
                raise ValueError("with explicit=True, there must be a stored value")
            return data.argmax() if fold is uf.maximum else data.argmin()
        if axis is None:
            i, j, data = self._triplets()
            size, flat = math.prod(self.shape), i.astype(INT64) * self.shape[-1] + j
            entries = self._of_triplets((1, size), blank(i, i.size), flat, data)._canonical(False)
        pattern, data = entries
        rows, columns, n = pattern.rows(), pattern.indices.astype(INT64), pattern.shape[1]
        best, lengths = _by_row(fold, entries, data), pattern.lengths()
        is_best = (data == take(best, rows)) | (data != data)
        place = _by_row(uf.minimum, entries, where(is_best, columns, n))
        if not explicit:
            # The first column that is not stored is the count of entries that follow no gap.
            packed = columns == iota(columns, data.size) - take(pattern.indptr, rows)
            gap, zero = _by_row(uf.add, entries, packed.astype(INT64)), self.dtype.type(0)
            at_zero = where(best == zero, uf.minimum(place, gap), gap)
            place = where((lengths < n) & (fold(best, zero) == zero), at_zero, place)
        return place[0] if axis is None else self._along(axis, place)

    def argmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> ndarray:
        """The place of the first greatest element: in C order, or along an axis."""
        return self._place(uf.maximum, axis, out, explicit)

    def argmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> ndarray:
        """The place of the first least element: in C order, or along an axis."""
        return self._place(uf.minimum, axis, out, explicit)
