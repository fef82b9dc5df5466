"""The format of diagonals, in which element (i, j) is ``data[d, j]`` if j - i is ``offsets[d]``."""

import functools
from typing import Any, Self

import numpy as np

from ... import _core
from ..._base.arguments import on_host
from ..._core import asarray, ndarray, where
from ..._routines.sorting.sets import unique
from ._arguments import warn_of_cost
from ._arithmetic import Arithmetic, Binary
from ._formats import Constructed, given_values
from ._kinds import sparray, spmatrix
from ._pattern import INT32, INT64, Entries, Pattern, Shape, blank, iota, take
from ._products import diagonals_times_dense
from ._storage import CLASSES, Stored, Values

__all__ = ["dia_array", "dia_matrix", "isspmatrix_dia"]

Offsets = tuple[int, ...]


@functools.lru_cache(maxsize=64)
def _uploaded(offsets: Offsets, device: Any) -> ndarray:
    return asarray(np.array(offsets, INT64), device=device)


def _checked_offsets(given: Any) -> Offsets:
    array = np.atleast_1d(on_host(given))
    if array.ndim != 1:
        raise ValueError(f"offsets array must have rank 1, but has shape {array.shape}")
    offsets = tuple(map(int, array.tolist()))
    if len(set(offsets)) != len(offsets):
        raise ValueError(f"offset array contains duplicate values: {offsets}")
    return offsets


def _lookup(data: ndarray, diagonal: Any, column: ndarray, inside: Any = True) -> ndarray:
    """``data[diagonal, column]``, and zero for columns outside it or not `inside`."""
    inside = (column >= 0) & (column < data.shape[1]) & inside
    if data.size == 0:
        return blank(data, inside.shape)
    return where(inside, take(data, (diagonal, where(inside, column, 0))), data.dtype.type(0))


class _Diagonals(Constructed, Arithmetic):
    format = "dia"
    _offsets: Offsets

    def _keep(self, values: Values, offsets: Offsets, shape: tuple[int, ...]) -> Self:
        self._values, self._offsets, self._shape = values, offsets, shape
        return self

    def _like(self, data: ndarray, offsets: Offsets, shape: tuple[int, ...]) -> Any:
        return self._blank("dia")._keep(self._values_for(data, False), offsets, shape)

    def _of_parts(self, parts: tuple[Any, ...], shape: Any, dtype: Any, copy: bool) -> Stored:
        if len(parts) != 2:
            raise ValueError(f"unrecognized form for {type(self).__name__} constructor")
        if shape is None:
            raise ValueError("expected a shape argument")
        values = given_values(parts[0], dtype, copy)
        if values.array.ndim < 2:
            values.array = values.array.reshape(1, -1)
        self._keep(values, _checked_offsets(parts[1]), shape)._table()
        return self

    def _fill_from(self, i: ndarray, j: ndarray, values: ndarray, shape: Shape) -> Self:
        """Take triplets that do not repeat."""
        offsets, diagonal = unique(j.astype(INT64) - i, return_inverse=True)
        if offsets.size > 100:
            warn_of_cost(f"Constructing a DIA matrix with {offsets.size} diagonals is inefficient")
        data = blank(values, (offsets.size, int(j.max()) + 1 if j.size else 0))
        data[diagonal, j] = values
        return self._keep(Values(data), tuple(offsets.tolist()), shape)

    def _become(self, other: Any) -> None:
        self._keep(other._values, other._offsets, other._shape)

    def _table(self) -> tuple[ndarray, ndarray]:
        """The data, and the offsets as int64 beside them."""
        data = self._values.array
        if data.ndim != 2 or len(data) != len(self._offsets):
            raise ValueError(
                f"data array must have rank 2 and a row for each of the {len(self._offsets)} "
                f"offsets, but has shape {data.shape}"
            )
        return data, _uploaded(self._offsets, data.device)

    def _entries(self) -> Entries:
        (data, _), (m, n), count = self._table(), self._grid, len(self._offsets)
        if data.size == 0 or m == 0:
            return Entries.none((m, n), data)
        order = _uploaded(tuple(np.argsort(self._offsets).tolist()), data.device)
        offsets = _uploaded(tuple(sorted(self._offsets)), data.device)
        column = iota(offsets, m)[:, None] + offsets
        values = _lookup(data, order, column, column < n).ravel()
        places = _core._compact(values != 0)
        indptr = _core._search(places, iota(places, m + 1) * count, False)
        columns = places // count + take(offsets, places % count)
        return Entries(Pattern((m, n), columns, indptr, canonical=True), take(values, places))

    def _with_data(self, data: ndarray) -> Any:
        return self._like(data, self._offsets, self._shape)

    def _without_repeats(self) -> Self:
        return self

    def _scales(self) -> ndarray | None:
        is_diagonal = self._offsets == (0,) and self._shape[0] == self._shape[1]
        return self.diagonal() if is_diagonal else None

    def _parts(self) -> Any:
        return self._table()[0], self.offsets

    def _remark(self) -> str:
        return f" ({len(self._offsets)} diagonals)"

    @property
    def offsets(self) -> ndarray:
        """Which diagonal each row of `data` is. It can be replaced, but not written to."""
        fits = max(map(abs, (*self._offsets, *self._shape))) < 2**31
        offsets = _uploaded(self._offsets, self.device).astype(INT32 if fits else INT64)
        offsets.setflags(write=False)
        return offsets

    @offsets.setter
    def offsets(self, value: Any) -> None:
        self._offsets = _checked_offsets(value)

    @property
    def nnz(self) -> int:
        """How many values are stored inside the matrix, zeros included."""
        (m, n), width = self._shape, self._table()[0].shape[1]
        return sum(max(min(m + k, n, width) - max(k, 0), 0) for k in self._offsets)

    def _transposed(self, copy: bool) -> Any:
        (data, offsets), (m, n) = self._table(), self._shape
        column = iota(offsets, m) + offsets[:, None]
        data = _lookup(data, iota(offsets, offsets.size)[:, None], column, column < n)
        return self._like(data, tuple(-k for k in self._offsets), (n, m))

    def _apply(self, x: ndarray, transposed: bool = False) -> ndarray:
        return diagonals_times_dense(*self._table(), self._shape[transposed], x, transposed)

    def _on(self, offsets: Offsets) -> ndarray:
        """The given diagonals, as wide as the matrix, and zero outside it."""
        data, (m, n) = self._table()[0], self._shape
        places = {k: d for d, k in enumerate(self._offsets)}
        source = _uploaded(tuple(places.get(k, -1) for k in offsets), data.device)[:, None]
        column = iota(source, n)
        row = column - _uploaded(offsets, data.device)[:, None]
        return _lookup(data, source.clip(0), column, (source >= 0) & (row >= 0) & (row < m))

    def _combined(self, other: Stored, function: Binary) -> Any:
        if isinstance(other, _Diagonals):
            self._require_shape(other)
            offsets = tuple(sorted({*self._offsets, *other._offsets}))
            return self._like(function(self._on(offsets), other._on(offsets)), offsets, self._shape)
        return super()._combined(other, function)

    def _times_dense_elements(self, other: ndarray) -> Any:
        if self._broadcast_shape(other) != self._shape or 0 in self._shape:
            return super()._times_dense_elements(other)
        (data, offsets), (m, n) = self._table(), self._shape
        column = iota(offsets, data.shape[1])
        place = (column - offsets[:, None]).clip(0, m - 1), column.clip(0, n - 1)
        return self._with_data(data * take(_core.broadcast_to(other, (m, n)), place))

    def _matrix_product(self, other: Stored) -> Any:
        if not isinstance(other, _Diagonals):
            return super()._matrix_product(other)
        shape = self._shape[0], other._shape[1]
        inner, width = (min(x._table()[0].shape[1], x._shape[1]) for x in (self, other))
        meeting = {
            (a, b)
            for a in self._offsets
            for b in other._offsets
            if max(0, b, a + b) < min(width, inner + b, shape[0] + a + b)
        }
        offsets = tuple(sorted({a + b for a, b in meeting}))
        left, right = self._on(self._offsets), other._on(other._offsets)
        data = blank(left, (len(offsets), width), np.promote_types(left.dtype, right.dtype))
        places = {k: d for d, k in enumerate(offsets)}
        for b, factors in zip(other._offsets, right, strict=True):
            start, stop = max(b, 0), min(width, inner + b)
            pairs = [(d, places[a + b]) for d, a in enumerate(self._offsets) if (a, b) in meeting]
            if pairs:
                source, target = (_uploaded(x, data.device) for x in zip(*pairs, strict=True))
                data[target, start:stop] += left[source, start - b : stop - b] * factors[start:stop]
        return self._like(data, offsets, shape)

    def diagonal(self, k: int = 0) -> ndarray:
        """The elements ``a[i, i + k]``, as a dense vector."""
        data, columns = self._table()[0], self._diagonal_places(k)[1]
        if k not in self._offsets:
            return blank(data, columns.size)
        return _lookup(data, self._offsets.index(k), columns)

    def _set_diagonal(self, k: int, i: ndarray, j: ndarray, values: ndarray) -> None:
        old, stop = self._table()[0], max(k, 0) + values.size
        if k not in self._offsets or old.shape[1] < stop:
            self._offsets += (k,) * (k not in self._offsets)
            data = blank(old, (len(self._offsets), max(stop, old.shape[1])))
            data[: len(old), : old.shape[1]] = old
            self._values = Values(data)
        self._values.to_write()[self._offsets.index(k), max(k, 0) : stop] = values


class dia_array(_Diagonals, sparray):
    """A sparse array of diagonals.

    Parameters
    ----------
    arg1
        A dense array; a sparse one, of ours or of SciPy's; a shape; or ``(data, offsets)``, where
        element (i, j) is ``data[d, j]`` if j - i is ``offsets[d]``.
    shape : tuple of ints, optional
    dtype : dtype, optional
    copy : bool
        Whether `data` must be copied.
    """


class dia_matrix(_Diagonals, spmatrix):
    """A sparse matrix of diagonals. It takes the arguments of `dia_array`."""


CLASSES["dia", True], CLASSES["dia", False] = dia_array, dia_matrix


def isspmatrix_dia(x: Any) -> bool:
    """Whether `x` is a `dia_matrix`."""
    return isinstance(x, dia_matrix)
