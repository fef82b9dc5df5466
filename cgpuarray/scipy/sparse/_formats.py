"""The constructors and the classes of compressed rows, compressed columns and coordinates."""

from typing import Any, Self

import numpy as np

from ... import _core
from ..._base.arguments import DTypeLike
from ..._core import ndarray
from ._arguments import (
    checked_coordinates,
    checked_rows,
    checked_shape,
    grid_of,
    index_vector,
    is_scalar,
    is_scipys,
    value_dtype,
    values_of,
)
from ._indexing import Indexing
from ._kinds import sparray, spmatrix
from ._pattern import INT64, Entries, blank, take
from ._reductions import Extremes
from ._storage import CLASSES, Stored, Values

__all__ = [
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csr_array",
    "csr_matrix",
    "isspmatrix_coo",
    "isspmatrix_csc",
    "isspmatrix_csr",
]


def given_values(given: Any, dtype: Any, copy: bool) -> Values:
    """A constructor's values, which may be the user's own array."""
    array = values_of(given, dtype, copy)
    return Values(array, is_seen=not isinstance(given, np.ndarray | list | tuple))


def _extent(indices: ndarray) -> int:
    if indices.size == 0:
        raise ValueError("cannot infer dimensions from zero sized index arrays; give a shape")
    return max(int(indices.max()) + 1, 0)


class Constructed(Stored):
    """The arguments that every format takes."""

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: DTypeLike = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
    ) -> None:
        may_be_vector = self._is_array and self.format in ("csr", "coo", "dok")
        shape = None if shape is None else checked_shape(shape, may_be_vector)
        if is_scipys(arg1):
            arg1 = self._uploaded(arg1)
        elif isinstance(arg1, tuple) and arg1 and all(map(is_scalar, arg1)):
            arg1 = self._empty(checked_shape(arg1, may_be_vector), dtype)
        elif isinstance(arg1, tuple):
            arg1 = self._of_parts(arg1, shape, dtype, copy)
        elif not isinstance(arg1, Stored):
            arg1 = self._gathered(values_of(arg1, dtype), may_be_vector)
        elif copy:
            arg1 = arg1.copy()
        if arg1 is not self:
            checked_shape(arg1.shape, may_be_vector)
            arg1 = arg1.asformat(self.format)
            self._become(arg1 if dtype is None else arg1.astype(dtype, copy=False))
        if shape is not None and shape != self.shape:
            raise ValueError(f"inconsistent shapes: {shape} was given for one of {self.shape}")
        if maxprint is not None:
            self.maxprint = maxprint

    def _of_parts(self, parts: tuple[Any, ...], shape: Any, dtype: Any, copy: bool) -> Stored:
        """Take the arrays of this format and return self, or return another format to convert."""
        raise NotImplementedError

    def _uploaded(self, x: Any) -> Stored:
        if x.format in ("csr", "csc"):
            parts: Any = x.data, x.indices, x.indptr
        elif x.format == "dia":
            parts = x.data, x.offsets
        else:
            x = x.tocoo()
            parts = x.data, x.coords if x.ndim != 2 else (x.row, x.col)
        return CLASSES[x.format, self._is_array](parts, shape=x.shape)

    def _of_entries(self, entries: Entries, is_vector: bool) -> Stored:
        result = self._blank("coo")
        result._hold(entries.pattern, Values(entries.data), False, is_vector)
        return result

    def _empty(self, shape: tuple[int, ...], dtype: Any) -> Stored:
        like, grid = _core.empty(0, value_dtype(dtype)), grid_of(shape)
        return self._of_entries(Entries.none(grid, like, compressed=False), len(shape) == 1)

    def _gathered(self, dense: ndarray, may_be_vector: bool) -> Stored:
        if not self._is_array and dense.ndim < 2:
            dense = dense.reshape(1, -1)
        checked_shape(dense.shape, may_be_vector)
        is_vector = dense.ndim == 1
        return self._of_entries(Entries.of_dense(dense[None] if is_vector else dense), is_vector)


class _Indexed(Constructed, Indexing, Extremes):
    """What the formats with index arrays share."""

    def _index_vectors(self, given: Any, names: Any) -> list[ndarray]:
        vectors = [index_vector(*pair) for pair in zip(given, names, strict=False)]
        self._wide = self._is_array and any(x.dtype == INT64 for x in vectors)
        return vectors

    def _shown(self, name: str) -> ndarray:
        return self._part(name).astype(self._index_dtype())

    def sum_duplicates(self) -> None:
        """Sort the entries and add up those that repeat, in place."""
        self._replace(self._entries().summed(), self._flipped)

    def eliminate_zeros(self) -> None:
        """Drop the stored zeros, in place."""
        entries = self._entries()
        if (kept := entries.without_zeros()).pattern is not entries.pattern:
            self._replace(kept, self._flipped)

    @property
    def has_canonical_format(self) -> bool:
        """Whether entries are sorted and never repeat. It is found out, so setting it is idle."""
        return self._entries().pattern.order()[1]

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        pass


class _Compressed(_Indexed):
    def _of_parts(self, parts: tuple[Any, ...], shape: Any, dtype: Any, copy: bool) -> Stored:
        if len(parts) == 2:
            return CLASSES["coo", self._is_array](parts, shape, dtype)
        if len(parts) != 3:
            raise ValueError(f"unrecognized {type(self).__name__} constructor input")
        values, flipped = given_values(parts[0], dtype, copy), self.format == "csc"
        indices, indptr = self._index_vectors(parts[1:], ("indices", "indptr"))
        if values.array.shape != indices.shape:
            raise ValueError(
                f"indices and data should be 1-D and of the same size, not of shapes "
                f"{indices.shape} and {values.array.shape}"
            )
        if shape is None:
            grid = indptr.size - 1, _extent(indices)
        else:
            grid = grid_of(shape[::-1] if flipped else shape)
        pattern = checked_rows(grid, indices, indptr)
        if pattern.size < indices.size:
            values.array = values.array[: pattern.size]
        self._hold(pattern, values, flipped, shape is not None and len(shape) == 1)
        return self

    def _parts(self) -> Any:
        return self._entries().data, self._shown("minor"), self._shown("major")

    @property
    def indices(self) -> ndarray:
        """The column of each entry of compressed rows, or the row of each of compressed columns.

        While this array or `indptr` is held, each operation waits to see whether it was written.
        """
        return self._lend("minor")

    @indices.setter
    def indices(self, value: Any) -> None:
        self._lend("minor", value)

    @property
    def indptr(self) -> ndarray:
        """Where each compressed row or column starts, and where the last one ends."""
        return self._lend("major")

    @indptr.setter
    def indptr(self, value: Any) -> None:
        self._lend("major", value)

    @property
    def has_sorted_indices(self) -> bool:
        """Whether the indices are sorted. It is found out, so setting it is idle."""
        return self._entries().pattern.order()[0]

    @has_sorted_indices.setter
    def has_sorted_indices(self, value: bool) -> None:
        pass

    def sort_indices(self) -> None:
        """Sort the indices of each compressed row or column, in place."""
        if not self.has_sorted_indices:
            pattern, places = self._pattern.sorted()
            data = take(self._values.array, places)
            self._replace(Entries(pattern.in_form(True), data), self._flipped)

    def sorted_indices(self) -> Self:
        """A copy with sorted indices."""
        result = self.copy()
        result.sort_indices()
        return result

    def check_format(self, full_check: bool = True) -> None:
        """Raise ValueError if the arrays do not fit each other or the shape."""
        self._entries()

    def prune(self) -> None:
        """Drop what lies past the end of the last compressed row or column."""
        if self._open:
            self._settle()
        if self._values.array.size > self._pattern.size:
            data = self._values.array[: self._pattern.size].copy()
            self._replace(Entries(self._pattern, data), self._flipped)


class _Coordinates(_Indexed):
    format = "coo"

    def _of_parts(self, parts: tuple[Any, ...], shape: Any, dtype: Any, copy: bool) -> Stored:
        if len(parts) != 2 or not np.iterable(parts[1]):
            raise TypeError("invalid input format: expected (data, (row, col))")
        values, given = given_values(parts[0], dtype, copy), list(parts[1])
        coords = self._index_vectors(given, ["coordinates"] * len(given))
        shape = shape or checked_shape([*map(_extent, coords)], self._is_array)
        if len(coords) != len(shape):
            raise ValueError(f"there are {len(coords)} index arrays for the shape {shape}")
        if any(x.shape != values.array.shape for x in coords):
            raise ValueError("all index and data arrays must be 1-D and have the same length")
        rows = coords[0] if len(shape) == 2 else blank(coords[0], coords[0].size)
        pattern = checked_coordinates(grid_of(shape), rows, coords[-1])
        self._hold(pattern, values, False, len(shape) == 1)
        return self

    def _names(self) -> tuple[str, str]:
        return ("minor", "major") if self._flipped else ("major", "minor")

    def _parts(self) -> Any:
        return self._entries().data, tuple(map(self._shown, self._names()[-self.ndim :]))

    @property
    def row(self) -> ndarray:
        """The row of each entry.

        While this array or `col` is held, each operation waits to see whether it was written.
        """
        return self._lend(self._names()[0])

    @row.setter
    def row(self, value: Any) -> None:
        self._need_matrix("set the rows of")
        self._lend(self._names()[0], value)

    @property
    def col(self) -> ndarray:
        """The column of each entry."""
        return self._lend(self._names()[1])

    @col.setter
    def col(self, value: Any) -> None:
        self._lend(self._names()[1], value)

    @property
    def coords(self) -> tuple[ndarray, ...]:
        """An index array for each axis."""
        return tuple(map(self._lend, self._names()[-self.ndim :]))

    @coords.setter
    def coords(self, value: Any) -> None:
        for name, indices in zip(self._names()[-self.ndim :], value, strict=True):
            self._lend(name, indices)

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are known to be sorted by rows, and never to repeat."""
        return self._entries().pattern.known_order == (True, True) and not self._flipped

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        pass

    def sum_duplicates(self) -> None:
        """Sort the entries by rows and add up those that repeat, in place."""
        pattern, data = self._entries()
        self._replace(
            Entries(pattern.swapped() if self._flipped else pattern, data).summed(), False
        )


class csr_array(_Compressed, sparray):
    """A sparse array of compressed rows, which is the fastest format for most work.

    Parameters
    ----------
    arg1
        A dense array; a sparse one, of ours or of SciPy's; a shape; ``(data, (row, col))``, whose
        repeats are added up; or ``(data, indices, indptr)``. Checking indices waits for the device.
    shape : tuple of ints, optional
    dtype : dtype, optional
    copy : bool
        Whether `data` must be copied. Index arrays always are.
    """

    format = "csr"


class csc_array(_Compressed, sparray):
    """A sparse array of compressed columns. It takes the arguments of `csr_array`."""

    format = "csc"


class coo_array(_Coordinates, sparray):
    """A sparse array of coordinates, which may repeat.

    It takes the arguments of `csr_array`, except for ``(data, indices, indptr)``.
    """


class csr_matrix(_Compressed, spmatrix):
    """A sparse matrix of compressed rows. It takes the arguments of `csr_array`."""

    format = "csr"


class csc_matrix(_Compressed, spmatrix):
    """A sparse matrix of compressed columns. It takes the arguments of `csr_array`."""

    format = "csc"


class coo_matrix(_Coordinates, spmatrix):
    """A sparse matrix of coordinates. It takes the arguments of `coo_array`."""


for _class in (csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix):
    CLASSES[_class.format, _class._is_array] = _class


def isspmatrix_csr(x: Any) -> bool:
    """Whether `x` is a `csr_matrix`."""
    return isinstance(x, csr_matrix)


def isspmatrix_csc(x: Any) -> bool:
    """Whether `x` is a `csc_matrix`."""
    return isinstance(x, csc_matrix)


def isspmatrix_coo(x: Any) -> bool:
    """Whether `x` is a `coo_matrix`."""
    return isinstance(x, coo_matrix)
