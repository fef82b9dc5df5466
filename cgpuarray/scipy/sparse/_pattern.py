"""Where a matrix's entries lie, and the ways to sort, merge and thin them.

A pattern never changes, and no user sees its arrays. So matrices share it, kernels trust it, and
what is derived from it can be kept. "Rows" are its major axis, which a matrix may show as columns.
"""

import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ... import _core
from ..._base.arguments import dense_vector
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.indexing.ufunc_at import update_slots
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, int]

INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)


def take(x: ndarray, places: Any) -> ndarray:
    """``x[places]``, for places that are known to lie inside."""
    return _core._getitem(x, places, "take", True)


def blank(like: ndarray, shape: Any, dtype: Any = None) -> ndarray:
    """Zeros on the device of `like`."""
    return _core.zeros_like(like, dtype, "C", False, shape)


def fresh(like: ndarray, shape: Any, dtype: Any = None) -> ndarray:
    """An array to be filled, on the device of `like`."""
    return _core.empty_like(like, dtype, "C", False, shape)


def iota(like: ndarray, count: int, dtype: Any = None) -> ndarray:
    """The numbers below `count`, on the device of `like` and by default of its dtype."""
    return arange(count, dtype=dtype or like.dtype, device=like.device)


def running(counts: ndarray, dtype: Any) -> ndarray:
    """Zero, and then the running sums of `counts`."""
    sums = fresh(counts, counts.size + 1, dtype)
    sums[:1] = 0
    counts.cumsum(dtype=dtype, out=sums[1:])
    return sums


def owners(indptr: ndarray, count: int) -> ndarray:
    """For each of `count` entries, the segment of `indptr` that holds it."""
    marks = blank(indptr, count)
    if count and indptr.size > 2:
        update_slots(uf.add, marks, indptr[1:-1].astype(INT64), 1)
    return marks.cumsum(dtype=marks.dtype)


def index_name(dtype: DType) -> str:
    """The type of an index in device code."""
    return f"cg_i{8 * dtype.itemsize}"


class Pattern:
    """The column of each entry, with either `indptr` or the row of each. All must be in range."""

    def __init__(
        self,
        shape: Shape,
        indices: ndarray,
        indptr: ndarray | None = None,
        rows: ndarray | None = None,
        canonical: bool = False,
    ) -> None:
        self.shape, self.size = shape, indices.size
        # Kernels count a little past the last entry.
        is_wide = max(*shape, self.size) + 4096 >= _core._whereabouts(indices)[2]
        self.dtype: DType = INT64 if is_wide else INT32
        self.indices = asarray(indices, self.dtype, "C")
        self.is_compressed = indptr is not None
        self._major = asarray(rows if indptr is None else indptr, self.dtype, "C")
        self.known_order = (True, True) if canonical or self.size < 2 else None
        self.plans: dict[Any, Any] = {}  # What products have worked out.

    @property
    def indptr(self) -> ndarray:
        """Where each row starts, and the last one ends. Rows must be in order."""
        if self.is_compressed:
            return self._major
        starts = _core._search(self._major, iota(self._major, self.shape[0] + 1), False)
        return starts.astype(self.dtype)

    def rows(self) -> ndarray:
        """The row of each entry."""
        return owners(self._major, self.size) if self.is_compressed else self._major

    def lengths(self) -> ndarray:
        """How many entries each compressed row has."""
        return self._major[1:] - self._major[:-1]

    @functools.cached_property
    def longest(self) -> int:
        """The most entries in a compressed row. Waits once."""
        return int(self.lengths().max()) if self.size else 0

    def order(self) -> tuple[bool, bool]:
        """Whether the entries are sorted, and whether they also never repeat. Waits once."""
        if self.known_order is None:
            rows, columns = self.rows(), self.indices
            step = where(rows[1:] == rows[:-1], columns[1:] - columns[:-1], rows[1:] - rows[:-1])
            least = int(step.min())
            self.known_order = least >= 0, least > 0
        return self.known_order

    def in_form(self, compressed: bool, shape: Shape | None = None) -> "Pattern":
        """The same entries with `indptr`, or with rows; perhaps in a shape with more columns."""
        if compressed == self.is_compressed and shape is None:
            return self
        indptr, rows = (self.indptr, None) if compressed else (None, self.rows())
        other = Pattern(shape or self.shape, self.indices, indptr, rows)
        other.known_order = self.known_order
        return other

    def swapped(self) -> "Pattern":
        """The transpose, as coordinates in the same order."""
        return Pattern(self.shape[::-1], self.rows(), rows=self.indices)

    def grouped(self, by_columns: bool) -> tuple["Pattern", ndarray]:
        """Compressed rows of this or its transpose, by a stable sort; and the old places."""
        source = self.swapped() if by_columns else self
        rows, places = _core._sort(source.rows(), False, True, True)
        result = Pattern(source.shape, take(source.indices, places), rows=rows).in_form(True)
        if by_columns and self.known_order == (True, True):
            result.known_order = self.known_order
        return result, places

    def sorted(self) -> tuple["Pattern", ndarray]:
        """The coordinates in order, by a stable sort; and each entry's old place."""
        shift, rows = max(self.shape[1] - 1, 0).bit_length(), self.rows()
        bits = shift + self.shape[0].bit_length()
        if bits > 64:
            first = _core._sort(self.indices, False, False, True)[1]
            rows, second = _core._sort(take(rows, first), False, True, True)
            places = take(first, second)
            return Pattern(self.shape, take(self.indices, places), rows=rows), places
        dtype = np.uint32 if bits <= 32 else np.uint64
        keys = rows.astype(dtype) << shift | self.indices.astype(dtype)
        keys, places = _core._sort(keys, False, True, True)
        return Pattern(self.shape, keys & (1 << shift) - 1, rows=keys >> shift), places

    def locate(self, rows: ndarray, columns: ndarray) -> ndarray:
        """Where sorted compressed rows hold each element; or ``~place``, for where it would go."""
        places = fresh(self.indices, rows.size)
        if rows.size:
            _locating(self.dtype, rows.size).launch(
                indptr=self._major,
                indices=self.indices,
                rows=dense_vector(rows, self.dtype),
                columns=dense_vector(columns, self.dtype),
                places=places,
            )
        return places


@functools.lru_cache(maxsize=64)
def _locating(index: DType, count: int) -> Plan:
    defines, blocks = {"cg_index": index_name(index)}, -(-count // 256)
    return Plan("kernels/sparse/locate.cu", "cg_sparse_locate", defines, blocks, 256, count=count)


class Entries(NamedTuple):
    """A pattern, and a value for each of its entries."""

    pattern: Pattern
    data: ndarray

    @classmethod
    def none(cls, shape: Shape, like: ndarray, compressed: bool = True) -> "Entries":
        """No entries, with the dtype and device of `like`."""
        empty = blank(like, 0, INT32)
        indptr = blank(empty, shape[0] + 1) if compressed else None
        return cls(Pattern(shape, empty, indptr, empty), blank(like, 0))

    @classmethod
    def of_dense(cls, x: ndarray) -> "Entries":
        """The coordinates of a matrix's elements that are not zero."""
        (m, n), flat = x.shape, x.ravel()
        places = _core._compact(flat != 0)
        pattern = Pattern((m, n), places % max(n, 1), rows=places // max(n, 1), canonical=True)
        return cls(pattern, take(flat, places))

    def in_form(self, compressed: bool) -> "Entries":
        """With `indptr` or with rows. Rows must be in order, to be compressed."""
        return Entries(self.pattern.in_form(compressed), self.data)

    def turned(self) -> "Entries":
        """The transpose, as compressed rows. Repeats stay."""
        pattern, places = self.pattern.grouped(True)
        return Entries(pattern, take(self.data, places))

    def summed(self) -> "Entries":
        """Sorted, and with repeats added up, in the same form. Unless they were, it is a copy."""
        old = self.pattern
        if old.order() == (True, True):
            return self
        pattern, places = (old, None) if old.order()[0] else old.sorted()
        rows, columns = pattern.rows(), pattern.indices
        data = self.data if places is None else take(self.data, places)
        differs = fresh(rows, old.size, bool)
        differs[:1] = True
        differs[1:] = (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
        starts = _core._compact(differs)
        if starts.size < old.size:
            rows, columns = take(rows, starts), take(columns, starts)
            data = _core._reduceat(uf.add, data, 0, data.dtype, starts)
        pattern = Pattern(old.shape, columns, rows=rows, canonical=True)
        return Entries(pattern.in_form(old.is_compressed), data)

    def kept(self, mask: ndarray) -> "Entries":
        """Those where `mask` holds. The data are a copy."""
        old, places = self.pattern, _core._compact(mask)
        if places.size == old.size:
            return Entries(old, self.data.copy())
        if old.is_compressed:
            indptr, rows = _core._search(places, old.indptr.astype(INT64), False), None
        else:
            indptr, rows = None, take(old.rows(), places)
        pattern = Pattern(old.shape, take(old.indices, places), indptr, rows)
        if old.known_order == (True, True):
            pattern.known_order = old.known_order
        return Entries(pattern, take(self.data, places))

    def without_zeros(self) -> "Entries":
        """Those that are not zero."""
        return self.kept(self.data != 0)

    def at(self, places: ndarray) -> ndarray:
        """The values at what `Pattern.locate` gave, with zero for those not found."""
        if self.data.size == 0:
            return blank(self.data, places.shape)
        return where(places < 0, self.data.dtype.type(0), take(self.data, uf.maximum(places, 0)))

    def of_range(self, start: int, stop: int) -> "Entries":
        """Some neighbouring compressed rows. The data are a view."""
        old, data = self
        if stop - start == old.shape[0]:
            return self
        indptr = old.indptr[start : stop + 1]
        first, last = indptr[:: max(stop - start, 1)].tolist() if stop > start else (0, 0)
        shape, canonical = (stop - start, old.shape[1]), old.known_order == (True, True)
        pattern = Pattern(
            shape, old.indices[first:last].copy(), indptr - indptr[0], None, canonical
        )
        return Entries(pattern, data[first:last])

    def of_rows(self, chosen: ndarray) -> tuple["Entries", ndarray]:
        """The compressed rows that are `chosen`, and which of those each entry belongs to."""
        old = self.pattern
        indptr = running(take(old.lengths(), chosen), INT64)
        count = int(indptr[-1])
        owner = owners(indptr.astype(INT32) if max(count, chosen.size) < 2**31 else indptr, count)
        places = take(take(old.indptr, chosen) - indptr[:-1], owner) + iota(indptr, count)
        canonical = old.known_order == (True, True)
        shape = chosen.size, old.shape[1]
        pattern = Pattern(shape, take(old.indices, places), indptr, canonical=canonical)
        return Entries(pattern, take(self.data, places)), owner


def stacked(parts: list[Entries]) -> Entries:
    """Compressed rows of one width, one below another."""
    ends = np.cumsum([0] + [part.pattern.size for part in parts]).tolist()
    indptr = [blank(parts[0].data, 1, INT64)]
    indptr += [p.indptr[1:].astype(INT64) + end for (p, _), end in zip(parts, ends, strict=False)]
    shape = sum(p.shape[0] for p, _ in parts), parts[0].pattern.shape[1]
    canonical = all(p.known_order == (True, True) for p, _ in parts)
    indices = concatenate([p.indices for p, _ in parts])
    pattern = Pattern(shape, indices, concatenate(indptr), canonical=canonical)
    return Entries(pattern, concatenate([data for _, data in parts]))


def union(a: Pattern, b: Pattern) -> tuple[Pattern, ndarray, ndarray]:
    """Merge canonical compressed rows. Also gives each entry's place in `a` and in `b`, or -1."""
    in_a, in_b = a.locate(b.rows(), b.indices), b.locate(a.rows(), a.indices)
    dtype = INT64 if a.size + b.size >= 2**31 else np.promote_types(a.dtype, b.dtype)
    added = running(in_a < 0, dtype)  # How many of those before each entry of b are new.
    count = a.size + int(added[-1])
    own_a, own_b = iota(added, a.size), iota(added, b.size)
    from_a, from_b = (_core.full_like(added, -1, shape=count) for _ in range(2))
    from_a[own_a + take(added, uf.maximum(in_b, ~in_b))] = own_a
    from_b[uf.maximum(in_a, ~in_a) + added[:-1]] = own_b
    indices = uf.maximum(Entries(a, a.indices).at(from_a), Entries(b, b.indices).at(from_b))
    indptr = a.indptr + take(added, b.indptr)
    return Pattern(a.shape, indices, indptr, canonical=True), from_a, from_b
