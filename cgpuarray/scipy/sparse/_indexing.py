"""Reading and writing the elements of sparse arrays and matrices by key."""

import operator
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from ... import _core
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ._arguments import is_scipys, warn_of_cost
from ._pattern import INT64, Entries, Pattern, blank, iota, take, union
from ._storage import CLASSES, Stored

# What a key selects along one axis. Nothing in it is negative or out of range.
Selection: TypeAlias = int | range | ndarray


def _key_part(part: Any) -> Any:
    """None, Ellipsis, a slice, an int, a sparse mask, or an array where it was given."""
    if part is None or part is Ellipsis or isinstance(part, slice | Stored):
        return part
    if is_scipys(part):
        return CLASSES["coo", True](part)
    try:
        if not isinstance(part, bool | np.bool_) and np.ndim(part) == 0:
            return operator.index(part)
        array = asarray(part) if _core._holds_device_array(part) else np.asarray(part)
    except (TypeError, ValueError):
        raise IndexError(f"invalid index: {part!r}") from None
    if array.size == 0 and array.dtype.kind == "f":
        return array.astype(INT64)
    if array.dtype.kind not in "biu" or not 0 < array.ndim <= 2:
        raise IndexError(
            f"an index must be 1-D or 2-D integers or bools, not {array.dtype} of "
            f"shape {array.shape}"
        )
    return asarray(array) if array.dtype.kind == "b" else array


def _axes_of(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    return part.ndim if isinstance(part, Stored | ndarray) and part.dtype.kind == "b" else 1


def _in_range(part: Any, length: int) -> Selection:
    if isinstance(part, slice):
        return range(*part.indices(length))
    if isinstance(part, Stored):
        raise IndexError("a sparse index must hold bools")
    if isinstance(part, int):
        ends = [part]
    else:  # Indices on the host are checked there, with no wait.
        together = asarray if isinstance(part, ndarray) else np.asarray
        ends = together([part.min(), part.max()]).tolist() if part.size else []
    for end in ends:
        if not -length <= end < length:
            raise IndexError(f"index ({end}) out of range for an axis of length {length}")
    if isinstance(part, int):
        return part % length
    part = asarray(part, INT64)
    return where(part < 0, part + length, part)


def _parsed(key: Any, shape: tuple[int, ...]) -> tuple[list[Selection], tuple[int, ...]]:
    """What `key` selects along each axis, and the shape that NumPy would give the result."""
    parts = [*map(_key_part, key if isinstance(key, tuple) else (key,))]
    ellipses = [place for place, part in enumerate(parts) if part is Ellipsis]
    missing = len(shape) - sum(map(_axes_of, parts))
    if len(ellipses) > 1:
        raise IndexError("an index can only have a single ellipsis")
    if missing < 0:
        raise IndexError(f"too many indices for a sparse array of shape {shape}")
    at = ellipses[0] if ellipses else len(parts)
    parts[at : at + 1] = [slice(None)] * missing
    chosen: list[Selection] = []
    pieces: list[tuple[int, ...]] = []
    array_at = None
    for part in parts:
        if part is None:
            pieces.append((1,))
            continue
        rest = shape[len(chosen) :]
        if isinstance(part, Stored | ndarray) and part.dtype.kind == "b":
            if part.shape != rest[: part.ndim]:
                raise IndexError(f"bool index has shape {part.shape}, not {rest[: part.ndim]}")
            mask = part.tocsr()._without_repeats() if isinstance(part, Stored) else part
            chosen += mask.nonzero()
        else:
            chosen.append(_in_range(part, rest[0]))
        if isinstance(last := chosen[-1], range):
            pieces.append((len(last),))
        elif isinstance(last, ndarray) and array_at is None:
            array_at = len(pieces)
    if array_at is not None:
        shapes = [each.shape for each in chosen if isinstance(each, ndarray)]
        try:
            pieces.insert(array_at, np.broadcast_shapes(*shapes))
        except ValueError:
            raise IndexError(f"shape mismatch: indices of shapes {shapes} do not fit") from None
    result = tuple(length for piece in pieces for length in piece)
    if len(result) > 2:
        raise IndexError(f"the result would have shape {result}, but sparse arrays have 2 axes")
    return [0] * (2 - len(shape)) + chosen, result


def _listed(chosen: Selection, like: ndarray) -> ndarray:
    if isinstance(chosen, ndarray):
        return chosen
    span = range(chosen, chosen + 1) if isinstance(chosen, int) else chosen
    return arange(span.start, span.stop, span.step, dtype=INT64, device=like.device)


def _line(chosen: Selection) -> range | ndarray:
    if isinstance(chosen, int):
        return range(chosen, chosen + 1)
    return chosen if isinstance(chosen, range) else chosen.ravel()


def _of_columns(entries: Entries, chosen: range | ndarray) -> Entries:
    """Some columns of compressed rows."""
    (old, data), count = entries, len(chosen)
    shape = old.shape[0], count
    if isinstance(chosen, range):
        if chosen == range(old.shape[1]):
            return entries
        start, step = (chosen.start, chosen.step if count > 1 else 1) if count else (0, 1)
        along = old.indices - start
        kept, data = entries.kept(
            (along % step == 0) & (along // step >= 0) & (along // step < count)
        )
        canonical = kept.known_order == (True, True) and step > 0
        return Entries(
            Pattern(shape, (kept.indices - start) // step, kept.indptr, None, canonical), data
        )
    wanted = Pattern((old.shape[1], count), iota(chosen, count), rows=chosen).grouped(False)[0]
    (new, _), owner = Entries(wanted, wanted.indices).of_rows(old.indices)
    return Entries(Pattern(shape, new.indices, take(new.indptr, old.indptr)), take(data, owner))


def _is_outer(rows: Selection, columns: Selection) -> bool:
    """Whether the key takes every pair of a row and a column."""
    if not (isinstance(rows, ndarray) and isinstance(columns, ndarray)):
        return True
    return rows.shape[1:] == (1,) and columns.shape[:-1] in ((), (1,))


class Indexing(Stored):
    """Integers, slices, index arrays and masks work as they do in NumPy, up to two axes."""

    def _parse(self, key: Any) -> tuple[list[Selection], tuple[int, ...]]:
        if self.format == "coo" and not self._is_array:
            raise TypeError("a coo_matrix cannot be indexed; call tocsr() first")
        with self.device:
            return _parsed(key, self.shape)

    def _block(self, rows: Selection, columns: Selection) -> Any:
        major, minor = map(_line, (columns, rows) if self._flipped else (rows, columns))
        entries = self._compressed(self._flipped)
        if isinstance(major, range) and major.step == 1:
            entries = entries.of_range(major.start, major.start + len(major))
        else:
            entries = entries.of_rows(_listed(major, entries.data))[0]
        pattern, data = _of_columns(entries, minor)
        return self._made(Entries(pattern, data.copy()), self._flipped, False)

    def _pairs(self, rows: Selection, columns: Selection) -> tuple[ndarray, ndarray]:
        """The coordinates of each selected element, in C order."""
        i, j = (_listed(each, self._values.array) for each in (rows, columns))
        if isinstance(rows, range) or isinstance(columns, range):
            i, j = i.reshape(-1, 1), j.ravel()
        shape = np.broadcast_shapes(i.shape, j.shape)
        return _core.broadcast_to(i, shape).ravel(), _core.broadcast_to(j, shape).ravel()

    def __getitem__(self, key: Any) -> Any:
        (rows, columns), shape = self._parse(key)
        if isinstance(rows, int) and isinstance(columns, int):
            element = self._elements(*self._pairs(rows, columns))
            if not shape:
                return _core._as_scalar(element.reshape(()))
            return self._of_dense(element.reshape(shape if self._is_array else (1, 1)))
        if _is_outer(rows, columns):
            result = self._block(rows, columns)
        else:
            dense = self._elements(*self._pairs(rows, columns)).reshape(shape)
            if len(shape) == 1 and self.format != "coo":
                return dense if self._is_array else dense[None]
            result = self._of_dense(dense)
        if len(shape) == 2 or self._is_array:
            result = result.reshape(shape)
        return result.asformat(self.format if result.ndim == self.ndim else "coo")

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return iter(self.toarray())
        rows = self.tocsr()
        return (rows[i].tocsr() for i in range(self.shape[0]))

    def _assign(self, i: ndarray, j: ndarray, values: ndarray, warns: bool) -> None:
        """Set elements that lie inside. Of repeats, the last counts."""
        if values.size == 0:
            return
        flipped, compressed = self._flipped, self.format != "coo"
        self._replace(self._entries().summed(), flipped)
        old, (major, minor) = self._entries().in_form(True), (j, i) if flipped else (i, j)
        places = old.pattern.locate(major, minor)
        if (places < 0).any():
            if warns and compressed:
                warn_of_cost(
                    f"changing the sparsity structure of a {type(self).__name__} copies it"
                )
            added = Entries(Pattern(old.pattern.shape, minor, rows=major), blank(i, i.size, bool))
            pattern, from_old, _ = union(old.pattern, added.summed().pattern.in_form(True))
            self._replace(Entries(pattern, old.at(from_old)).in_form(compressed), flipped)
            places = pattern.locate(major, minor)
        self._values.to_write()[places] = values

    def _set_diagonal(self, k: int, i: ndarray, j: ndarray, values: ndarray) -> None:
        self._assign(i, j, values.copy(), warns=False)

    def _assign_sparse(self, rows: Selection, columns: Selection, value: Any) -> None:
        """Clear a block, and store only the entries of `value` in it."""
        down, across = (_listed(_line(each), self._values.array) for each in (rows, columns))
        new_i, new_j, new = value._spread((down.size, across.size))._triplets(summed=True)
        new = new.astype(self.dtype)
        self._replace(self._entries().summed(), self._flipped)
        i, j, data = self._triplets()
        in_rows, in_columns = (blank(data, length, bool) for length in self._grid)
        in_rows[down], in_columns[across] = True, True
        _core.copyto(self._values.to_write(), 0, "unsafe", take(in_rows, i) & take(in_columns, j))
        self._assign(take(down, new_i), take(across, new_j), new, warns=True)

    def __setitem__(self, key: Any, value: Any) -> None:
        (rows, columns), shape = self._parse(key)
        value = CLASSES["coo", True](value) if is_scipys(value) else value
        if isinstance(value, Stored):
            if shape and _is_outer(rows, columns):
                grid = len(_line(rows)), len(_line(columns))
                value = value.reshape(grid) if value.shape == shape else value
                if any(n not in (1, wanted) for n, wanted in zip(value._grid, grid, strict=True)):
                    raise ValueError(f"shape mismatch in assignment: {value.shape} to {shape}")
                return self._assign_sparse(rows, columns, value)
            value = value.toarray()
        values = asarray(np.asarray(value) if isinstance(value, np.ndarray) else value, self.dtype)
        if values.squeeze().shape == tuple(n for n in shape if n != 1):
            values = values.reshape(shape)
        values = _core.broadcast_to(values, shape).flatten()
        self._assign(*self._pairs(rows, columns), values, warns=True)
