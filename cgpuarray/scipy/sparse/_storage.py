"""What every sparse format holds, and conversions among the formats."""

import math
import sys
from types import GenericAlias
from typing import Any, ClassVar, Self

from ... import _core
from ..._base.arguments import DTypeLike, check_out, integer_tuple
from ..._core import ndarray
from ..._routines.math import ufuncs as uf
from .._host import scipys
from ._arguments import (
    checked_coordinates,
    checked_rows,
    checked_shape,
    grid_of,
    index_vector,
    is_scipys,
    value_dtype,
    values_of,
)
from ._pattern import INT32, INT64, DType, Entries, Pattern, Shape, blank, iota, take

_FORMAT_NAMES = {
    "coo": "COOrdinate",
    "csc": "Compressed Sparse Column",
    "csr": "Compressed Sparse Row",
    "dia": "DIAgonal",
    "dok": "Dictionary Of Keys",
    "lil": "List of Lists",
}

# By format, and whether it is an array rather than a matrix.
CLASSES: dict[tuple[str, bool], Any] = {}


class Values:
    """An array of values, which matrices may share.

    Until a user has seen the array, copies of it in the order of a regrouped pattern are kept.
    """

    __slots__ = ("array", "is_seen", "regrouped")

    def __init__(self, array: ndarray, is_seen: bool = False) -> None:
        self.array, self.is_seen = array, is_seen
        self.regrouped: dict[Pattern, ndarray] = {}

    def to_write(self) -> ndarray:
        """The array, for a change in place."""
        self.regrouped.clear()
        return self.array


class Stored:
    """The state of a sparse array or matrix. A vector is stored as one row.

    A user who asks for an index array gets a *loan*, which is a copy. Before the pattern is next
    used, it is compared with the loans that could have been written, and made again if they were.
    """

    format: ClassVar[str]
    _is_array: ClassVar[bool]
    __array_priority__ = 10.1
    __hash__ = None  # type: ignore[assignment]
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    maxprint = 50

    _shape: tuple[int, ...]
    _values: Values
    _pattern: Pattern
    _flipped = False  # Whether the pattern's rows are the matrix's columns.
    _wide = False  # Whether indices are shown as int64, even if they would fit int32.
    _loans: dict[str, ndarray]
    _open: tuple[str, ...] = ()  # The loans that may have been written.

    def _hold(self, pattern: Pattern, values: Values, flipped: bool, is_vector: bool) -> None:
        self._pattern, self._values, self._flipped = pattern, values, flipped
        self._shape = pattern.shape[1:] if is_vector else pattern.shape[:: -1 if flipped else 1]
        self._loans, self._open = {}, ()

    def _blank(self, format: str) -> Any:
        result = object.__new__(CLASSES[format, self._is_array])
        result._wide = self._wide
        return result

    def _values_for(self, data: ndarray, share: bool) -> Values:
        if data is not self._values.array:
            return Values(data)
        return self._values if share else Values(data.copy())

    def _made(
        self, entries: Entries, flipped: bool, is_vector: bool | None = None, share: bool = False
    ) -> Any:
        """One of this kind, in the format that suits `entries`. It copies our own data."""
        pattern, data = entries
        result = self._blank("coo" if not pattern.is_compressed else "csc" if flipped else "csr")
        is_vector = self.ndim == 1 if is_vector is None else is_vector
        result._hold(pattern, self._values_for(data, share), flipped, is_vector)
        return result

    def _replace(self, entries: Entries, flipped: bool) -> None:
        pattern, data = entries
        if pattern is not self._pattern or data is not self._values.array:
            self._hold(pattern, self._values_for(data, True), flipped, self.ndim == 1)

    def _part(self, name: str) -> ndarray:
        """The pattern's "minor" or "major" index array."""
        pattern = self._pattern
        if name == "minor":
            return pattern.indices
        return pattern.indptr if pattern.is_compressed else pattern.rows()

    def _index_dtype(self) -> DType:
        return INT64 if self._wide or max(*self._shape, self._values.array.size) >= 2**31 else INT32

    def _lend(self, name: str, replacement: Any = None) -> ndarray:
        if replacement is not None:
            self._loans[name] = _core.asarray(replacement)
            self._wide |= self._is_array and self._loans[name].dtype == INT64
        elif name not in self._loans:
            self._loans[name] = self._part(name).astype(self._index_dtype())
        self._open = tuple({*self._open, name})
        return self._loans[name]

    def _settle(self) -> None:
        """Take in what was written to the loans. This waits for the device."""
        pairs = [(self._loans[name], self._part(name)) for name in self._open]
        if any(a.shape != b.shape or (a != b).any() for a, b in pairs):
            major, minor = (
                index_vector(self._loans.get(name, self._part(name)), "an index array")
                for name in ("major", "minor")
            )
            if self._pattern.is_compressed:
                self._pattern = checked_rows(self._pattern.shape, minor, major)
            else:
                self._pattern = checked_coordinates(self._pattern.shape, major, minor)
        del pairs
        # Like `ndarray.resize`, this knows from the count that no name or view is left.
        self._open = tuple(name for name in self._open if sys.getrefcount(self._loans[name]) > 2)

    def _entries(self) -> Entries:
        """The entries as they are stored, with `_flipped` to tell how they lie."""
        if self._open:
            self._settle()
        pattern, data = self._pattern, self._values.array
        if data.shape != (pattern.size,):
            raise ValueError(f"there are {pattern.size} indices, but data has shape {data.shape}")
        return Entries(pattern, data)

    def _compressed(self, by_columns: bool) -> Entries:
        """Compressed rows or columns. Only coordinates have their repeats added up."""
        entries, turns = self._entries(), by_columns != self._flipped
        pattern = entries.pattern
        if turns and (pattern.is_compressed or pattern.known_order == (True, True)):
            return entries.turned()
        if pattern.is_compressed:
            return entries
        return Entries(pattern.swapped() if turns else pattern, entries.data).summed().in_form(True)

    def _canonical(self, by_columns: bool) -> Entries:
        return self._compressed(by_columns).summed()

    def _triplets(self, summed: bool = False) -> tuple[ndarray, ndarray, ndarray]:
        """The row, column and value of each entry."""
        pattern, data = self._entries().summed() if summed else self._entries()
        major, minor = pattern.rows(), pattern.indices
        return (minor, major, data) if self._flipped else (major, minor, data)

    def _of_triplets(
        self, shape: tuple[int, ...], i: ndarray, j: ndarray, data: ndarray, *, share: bool = False
    ) -> Any:
        pattern = Pattern(grid_of(shape), j, rows=i)
        return self._made(Entries(pattern, data), False, len(shape) == 1, share)

    def _of_dense(self, x: ndarray) -> Any:
        matrix = x[None] if x.ndim == 1 else x
        return self._made(Entries.of_dense(matrix), False, x.ndim == 1)

    def _with_data(self, data: ndarray) -> Any:
        """The same format and pattern, with other values."""
        return self._made(Entries(self._entries().pattern, data), self._flipped)

    def _scales(self) -> ndarray | None:
        """The diagonal of a square matrix whose format shows that it has nothing else."""
        return None

    @property
    def _grid(self) -> Shape:
        return grid_of(self._shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes: 2, or for a sparse array perhaps 1."""
        return len(self._shape)

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._values.array.dtype

    @property
    def device(self) -> Any:
        """The device that holds the values."""
        return self._values.array.device

    @property
    def data(self) -> ndarray:
        """The stored values, which may be changed in place."""
        self._values.is_seen = True
        return self._values.to_write()

    @data.setter
    def data(self, values: Any) -> None:
        self._values = Values(values_of(values), is_seen=True)

    @property
    def nnz(self) -> int:
        """How many values are stored, zeros and repeats included."""
        return self._entries().pattern.size

    @property
    def size(self) -> int:
        """The same as `nnz`."""
        return self.nnz

    def __len__(self) -> int:
        raise TypeError("sparse array length is ambiguous; use nnz or shape[0]")

    def __bool__(self) -> bool:
        if self._grid != (1, 1):
            raise ValueError("The truth value of an array with more than one element is ambiguous.")
        return bool(self.toarray())

    def __repr__(self) -> str:
        kind = "array" if self._is_array else "matrix"
        return (
            f"<{_FORMAT_NAMES[self.format]} sparse {kind} of dtype '{self.dtype}'\n"
            f"\twith {self.nnz} stored elements{self._remark()} and shape {self.shape}>"
        )

    def _remark(self) -> str:
        return ""

    def __str__(self) -> str:
        parts, half = self._triplets(), self.maxprint // 2
        count = parts[2].size

        def lines(start: int, stop: int) -> list[str]:
            i, j, values = (part[start:stop].get() for part in parts)
            places = zip(*(i.tolist(), j.tolist())[-self.ndim :], strict=True)
            return [f"  {place}\t{value}" for place, value in zip(places, values, strict=True)]

        if count > self.maxprint:
            body = [*lines(0, half), "  :\t:", *lines(count - self.maxprint + half, count)]
        else:
            body = lines(0, count)
        return "\n".join([repr(self), *["  Coords\tValues"] * (count > 0), *body])

    def _parts(self) -> Any:
        """What the constructor takes, to make the same again."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._parts(), self.shape)

    def __copy__(self) -> Self:
        return type(self)(self)  # type: ignore[call-arg]

    def get(self, stream: Any = None) -> Any:
        """Copy this to the host, as SciPy's class of the same name."""

        def download(part: Any) -> Any:
            return tuple(map(download, part)) if isinstance(part, tuple) else part.get(stream)

        return self._scipys_class()(download(self._parts()), shape=self.shape)

    def _scipys_class(self) -> Any:
        name = CLASSES[self.format, self._is_array].__name__
        return getattr(scipys("sparse", "A sparse matrix on the host"), name)

    def copy(self) -> Self:
        """Make a copy that shares no values."""
        return self._with_data(self._values.array)

    def astype(self, dtype: DTypeLike, casting: str = "unsafe", copy: bool = True) -> Self:
        """Cast the values. If the dtype changes, repeats are added up first."""
        if value_dtype(dtype) == self.dtype:
            return self.copy() if copy else self
        summed = self._without_repeats()
        return summed._with_data(summed._values.array.astype(dtype, casting=casting))

    def _without_repeats(self) -> Self:
        return self._made(self._entries().summed(), self._flipped, share=True)

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """Convert to a format such as "csr", or to "array" or "dense". None keeps the format."""
        if format is None or format == self.format:
            return self.copy() if copy else self
        if format in ("array", "dense"):
            return self.toarray()
        if format not in _FORMAT_NAMES:
            known = format == "bsr"
            raise (NotImplementedError if known else ValueError)(
                f"Format {format} is {'not supported' if known else 'unknown'}; the formats are "
                f"{', '.join(_FORMAT_NAMES)}"
            )
        return getattr(self, f"to{format}")(copy=copy)

    def _need_matrix(self, action: str) -> None:
        if self.ndim != 2:
            raise ValueError(f"cannot {action} a 1-D sparse array")

    def tocsr(self, copy: bool = False) -> Any:
        """Convert to compressed rows. The repeats of coordinates are added up."""
        if self.format == "csr" and not copy:
            return self
        return self._made(self._compressed(False), False)

    def tocsc(self, copy: bool = False) -> Any:
        """Convert to compressed columns. The repeats of coordinates are added up."""
        if self.format == "csc" and not copy:
            return self
        self._need_matrix("compress the columns of")
        return self._made(self._compressed(True), True)

    def tocoo(self, copy: bool = False) -> Any:
        """Convert to coordinates."""
        if self.format == "coo" and not copy:
            return self
        return self._made(self._entries().in_form(False), self._flipped, share=not copy)

    def todia(self, copy: bool = False) -> Any:
        """Convert to diagonals."""
        if self.format == "dia":
            return self.copy() if copy else self
        self._need_matrix("take the diagonals of")
        return self._blank("dia")._fill_from(*self._triplets(summed=True), self._grid)

    def _assembled(self, format: str, copy: bool) -> Any:
        if self.format == format:
            return self.copy() if copy else self
        return self._blank(format)._keep(self.get(), self.device)

    def tolil(self, copy: bool = False) -> Any:
        """Convert to lists, which lie on the host."""
        self._need_matrix("list the rows of")
        return self._assembled("lil", copy)

    def todok(self, copy: bool = False) -> Any:
        """Convert to a dictionary, which lies on the host."""
        return self._assembled("dok", copy)

    def toarray(self, order: str | None = None, out: ndarray | None = None) -> ndarray:
        """Make the dense array on the device, in "C" or "F" order; or write it to `out`."""
        if out is not None and order is not None:
            raise ValueError("order cannot be specified if out is not None")
        if order not in (None, *"CFcf"):
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        (m, n), (i, j, data) = self._grid, self._triplets(summed=True)
        by_columns = order.upper() == "F" if order else self.format == "csc"
        flat = blank(data, m * n)
        flat[j.astype(INT64) * m + i if by_columns else i.astype(INT64) * n + j] = data
        dense = flat.reshape(self.shape, order="F" if by_columns else "C")
        if out is None:
            return dense
        check_out(out, self.shape)
        if out.dtype != self.dtype:
            raise ValueError(f"out has dtype {out.dtype}, but the values have {self.dtype}")
        out[...] = dense
        return out

    def todense(self, order: str | None = None, out: ndarray | None = None) -> ndarray:
        """The same as `toarray`."""
        return self.toarray(order, out)

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """Exchange rows and columns. Compressed rows become columns, over the same values."""
        if axes is not None and (axes := integer_tuple(axes)) != tuple(range(self.ndim))[::-1]:
            if self.format != "coo" or axes != tuple(range(self.ndim)):
                raise ValueError(f"axes can only exchange the dimensions, but is {axes}")
            return self.copy() if copy else self
        if self.ndim == 1:
            return self.copy() if copy else self
        return self._transposed(copy)

    def _transposed(self, copy: bool) -> Any:
        return self._made(self._entries(), not self._flipped, share=not copy)

    @property
    def T(self) -> Any:
        """The transpose."""
        return self.transpose()

    @property
    def mT(self) -> Any:
        """The transpose of a matrix."""
        self._need_matrix("take the matrix transpose of")
        return self.transpose()

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        """Give the elements another shape, as coordinates over the same values unless `copy`."""
        lengths, (m, n) = list(integer_tuple(shape[0] if len(shape) == 1 else shape)), self._grid
        if unknown := [axis for axis, length in enumerate(lengths) if length < 0]:
            if len(unknown) > 1:
                raise ValueError("can only specify one unknown dimension")
            lengths[unknown[0]] = m * n // max(math.prod(x for x in lengths if x >= 0), 1)
        new = checked_shape(lengths, self._is_array)
        if math.prod(new) != m * n:
            raise ValueError(f"cannot reshape array of size {m * n} into shape {shape}")
        if new == self.shape:
            return self.copy() if copy else self
        if order not in ("C", "F"):
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        (i, j, data), (rows, columns) = self._triplets(), (max(x, 1) for x in grid_of(new))
        if order == "C":
            i, j = divmod(i.astype(INT64) * n + j, columns)
        else:
            j, i = divmod(j.astype(INT64) * m + i, rows)
        return self._of_triplets(new, i, j, data, share=not copy)

    def resize(self, *shape: Any) -> None:
        """Change the shape in place, and drop the entries that lie outside it."""
        new = checked_shape(shape[0] if len(shape) == 1 else shape, self._is_array)
        source = self
        if len(new) != self.ndim:
            source = self.reshape(-1)
            source.resize(math.prod(new))
            source = source.reshape(new)
        (i, j, data), (m, n) = source._triplets(), grid_of(new)
        inside = _core._compact((i < m) & (j < n))
        kept = self._of_triplets(new, take(i, inside), take(j, inside), take(data, inside))
        self._become(kept.asformat(self.format))

    def _become(self, other: "Stored") -> None:
        """Share the state of another of this format."""
        self._hold(other._entries().pattern, other._values, other._flipped, other.ndim == 1)
        self._wide = other._wide

    def nonzero(self) -> tuple[ndarray, ...]:
        """The coordinates of the stored values that are not zero."""
        i, j, data = self._triplets()
        places = _core._compact(data != 0)
        return tuple(take(x, places).astype(self._index_dtype()) for x in (i, j)[-self.ndim :])

    def _diagonal_places(self, k: int) -> tuple[ndarray, ndarray]:
        m, n = self._grid
        own = iota(self._values.array, max(0, min(m + min(k, 0), n - max(k, 0))), INT64)
        return (own - min(k, 0), own + max(k, 0)) if own.size else (own, own)

    def _elements(self, i: ndarray, j: ndarray) -> ndarray:
        """The values at vectors of coordinates that lie inside."""
        entries = self._canonical(self._flipped)
        return entries.at(entries.pattern.locate(*((j, i) if self._flipped else (i, j))))

    def diagonal(self, k: int = 0) -> ndarray:
        """The elements ``a[i, i + k]``, as a dense vector."""
        self._need_matrix("take a diagonal of")
        return self._elements(*self._diagonal_places(k))

    def trace(self, offset: int = 0) -> ndarray:
        """The sum along a diagonal."""
        return self.diagonal(offset).sum()

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Set the elements ``a[i, i + k]`` to a number, or as many as a vector has."""
        self._need_matrix("set a diagonal of")
        (m, n), values = self._grid, _core.asarray(values, self.dtype)
        if (k > 0 and k >= n) or (k < 0 and -k >= m):
            raise ValueError(f"k exceeds array dimensions: it is {k}, and they are {self.shape}")
        i, j = self._diagonal_places(k)
        count = min(i.size, len(values)) if values.ndim else i.size
        values = _core.broadcast_to(values[:count] if values.ndim else values, count)
        self._set_diagonal(k, i[:count], j[:count], values)

    def _set_diagonal(self, k: int, i: ndarray, j: ndarray, values: ndarray) -> None:
        raise NotImplementedError

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        if self.dtype.kind != "c":
            return self.copy() if copy else self
        return self._with_data(uf.conjugate(self._values.array))

    def conj(self, copy: bool = True) -> Self:
        """The same as `conjugate`."""
        return self.conjugate(copy)

    @property
    def real(self) -> Self:
        """The real part."""
        return self._with_data(self._values.array.real.copy())

    @property
    def imag(self) -> Self:
        """The imaginary part."""
        return self._with_data(self._values.array.imag.copy())


def is_sparse(x: Any) -> bool:
    """Whether `x` is a sparse array or matrix, of ours or of SciPy's."""
    return isinstance(x, Stored) or is_scipys(x)
