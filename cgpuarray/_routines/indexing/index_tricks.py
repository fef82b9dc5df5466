"""Objects that are indexed to make ranges, grids and rows, and iterators over indices."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy import index_exp, ndindex, s_

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ..creation.grids import dense_grid, open_grid
from ..creation.ranges import arange, host_number, linspace
from ..manipulation.joining import concatenate
from ..manipulation.rearranging import with_rank
from ..manipulation.shapes import broadcast_arrays, moveaxis

__all__ = ["broadcast", "c_", "index_exp", "mgrid", "ndenumerate", "ndindex", "ogrid", "r_", "s_"]


def _bounds(span: slice) -> tuple[Any, Any, Any, bool]:
    """Start, stop and step, and whether the step was imaginary and so is a number of points."""
    start = 0 if span.start is None else host_number(span.start)
    step = 1 if span.step is None else host_number(span.step)
    counted = np.iscomplexobj(step)
    return start, host_number(span.stop), abs(step) if counted else step, counted


def _axis(start: Any, stop: Any, step: Any, counted: bool, dtype: np.dtype[Any]) -> ndarray:
    length = int(step) if counted else math.ceil((stop - start) / step)
    if counted:
        step = (stop - start) / float(length - 1) if length != 1 else 1
    return asarray(arange(length, dtype=dtype) * step + start, dtype)


class _Grid:
    """Indexed with slices, gives their coordinates: `mgrid` stacked, `ogrid` as an open grid.

    An imaginary step, as in ``0:1:5j``, is a number of points, with the stop included.
    """

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __reduce__(self) -> str:
        return "ogrid" if self.sparse else "mgrid"

    def __getitem__(self, key: Any) -> Any:
        spans = [_bounds(span) for span in ([key] if isinstance(key, slice) else key)]
        if isinstance(key, slice) and not spans[0][3]:
            return arange(*spans[0][:3])
        dtype = _core.result_type(0, *(number for span in spans for number in span[:3]))
        vectors = [_axis(*span, dtype) for span in spans]
        if isinstance(key, slice):
            return vectors[0]
        return tuple(open_grid(vectors)) if self.sparse else dense_grid(vectors, dtype)


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)


def _piece(item: Any) -> Any:
    """An array, or a Python number, which promotes weakly."""
    if isinstance(item, str):
        raise ValueError(f"special directives must be the first entry, unlike {item!r}")
    if isinstance(item, slice):
        start, stop, step, counted = _bounds(item)
        return linspace(start, stop, int(step)) if counted else arange(start, stop, step)
    return item if type(item) in (int, float, complex) else asarray(item)


def _widened(x: ndarray, rank: int, first: int) -> ndarray:
    """`x` with `rank` dimensions, its own starting at `first` (or ending there, if negative)."""
    added = rank - x.ndim
    if added <= 0:
        return x
    first = first + added + 1 if first < 0 else min(first, added)
    return moveaxis(with_rank(x, rank), range(added, rank), range(first, first + x.ndim))


class _Joiner:
    """Indexed with arrays, numbers and slices, joins them: `r_` as rows, `c_` as columns.

    A first entry such as ``"0,2,-1"`` gives the axis, the least rank, and where the axes of an
    array of lower rank go.
    """

    def __init__(self, axis: int, rank: int, first: int) -> None:
        self._defaults = (axis, rank, first)

    def __reduce__(self) -> str:
        return "r_" if self._defaults[0] == 0 else "c_"

    def _settings(self, directive: str) -> tuple[int, ...]:
        if directive in ("r", "c"):
            raise NotImplementedError(f"the directive {directive!r} asks for a numpy.matrix")
        try:
            given = tuple(map(int, directive.split(",")))
        except ValueError:
            raise ValueError(f"unknown special directive {directive!r}") from None
        return (given + self._defaults[len(given) :])[:3]

    def __getitem__(self, key: Any) -> ndarray:
        items = list(key) if isinstance(key, tuple) else [key]
        directed = items and isinstance(items[0], str)
        axis, rank, first = self._settings(items.pop(0)) if directed else self._defaults
        pieces = [_piece(item) for item in items]
        dtype = _core.result_type(*pieces) if pieces else None
        return concatenate([_widened(asarray(p, dtype), rank, first) for p in pieces], axis)


r_ = _Joiner(0, 1, -1)
c_ = _Joiner(-1, 2, 0)


class ndenumerate:
    """Iterate over the indices of `arr` in C order, each with its element.

    The elements stay on the device, as those of ``arr[index]`` do.
    """

    def __init__(self, arr: ArrayLike) -> None:
        x = asarray(arr)
        self._pairs = ((index, x[index]) for index in ndindex(x.shape))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[tuple[int, ...], ndarray]:
        return next(self._pairs)


class broadcast:
    """The common shape of some arrays, and an iterator over their matching elements.

    Attributes
    ----------
    shape : tuple of int
    ndim, nd, size : int
        Of that shape.
    numiter : int
        The number of arrays.
    index : int
        How many tuples of elements have been given.
    """

    def __init__(self, *arrays: ArrayLike) -> None:
        members = (x for a in arrays for x in (a._arrays if isinstance(a, broadcast) else [a]))
        self._arrays: tuple[ndarray, ...] = broadcast_arrays(*members)
        self.shape = self._arrays[0].shape if self._arrays else ()
        self.ndim = self.nd = len(self.shape)
        self.size = math.prod(self.shape)
        self.numiter = len(self._arrays)
        self._iters = tuple(x.flat for x in self._arrays)
        self.index = 0

    @property
    def iters(self) -> tuple[Iterator[ndarray], ...]:
        """The flat iterator over each array, in the common shape. They move with this object."""
        return self._iters

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._iters = tuple(x.flat for x in self._arrays)
        for each in self._iters:
            each.index = self.index

    def reset(self) -> None:
        """Start the iteration again."""
        self.index = 0
        for each in self._iters:
            each.index = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[ndarray, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple(map(next, self._iters))
