"""An array seen as a vector in row-major order."""

import operator
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike
from .._core import asarray, ndarray
from .._routines.indexing.take_put import check_target, cycled, flattened, where_it_is

__all__ = ["flatiter"]


class flatiter:  # noqa: N801
    """What ``x.flat`` gives: an iterator over the elements, which can be indexed and assigned."""

    __slots__ = {"base": "The array.", "index": "The position of the next element."}

    def __init__(self, base: ndarray, /) -> None:
        self.base, self.index = asarray(base), 0

    def _coordinates(self, position: int) -> tuple[int, ...]:
        coordinates = []
        for length in self.base.shape[:0:-1]:
            position, last = divmod(position, length or 1)
            coordinates.append(last)
        return (position, *reversed(coordinates))[: self.base.ndim]

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the next element."""
        return self._coordinates(self.index)

    def copy(self) -> ndarray:
        """Return the elements as a new vector."""
        return self.base.flatten()

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self.base.ravel().__array__(dtype, copy)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> "flatiter":
        return self

    def __next__(self) -> ndarray:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self.base[self._coordinates(self.index - 1)]

    def _settle(self, key: Any) -> Any:
        """The key as the coordinates of one element, a slice or an array."""
        if isinstance(key, tuple):
            if len(key) > 1:
                raise IndexError(f"flat is 1-dimensional, but {len(key)} were indexed")
            key = key[0] if key else ...
        if key is ... or isinstance(key, slice):
            return slice(None) if key is ... else key
        if not isinstance(key, int | np.integer) or isinstance(key, bool):
            return where_it_is(key)
        position, size = operator.index(key), self.base.size
        if not -size <= position < size:
            raise IndexError(f"index {position} is out of bounds for size {size}")
        return self._coordinates(position % size)

    def __getitem__(self, key: Any) -> ndarray:
        key = self._settle(key)
        if isinstance(key, tuple):
            return self.base[key]
        flat = self.base.ravel()
        return flat[key].copy() if isinstance(key, slice) else _core._getitem(flat, key, "flat")

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        check_target(self.base, "flat")
        key = self._settle(key)
        if isinstance(key, tuple):
            self.base[key] = value
            return
        values = asarray(value, self.base.dtype)
        if values.size == 0:
            return
        with flattened(self.base) as flat:
            if isinstance(key, slice):
                flat[key] = cycled(values, flat[key].size)
            elif values.size == 1:
                _core._setitem(flat, key, values.reshape(()), "flat")
            else:
                count = int(key.sum()) if key.dtype == bool else key.size
                _core._setitem(
                    flat, key if key.dtype == bool else key.ravel(), cycled(values, count), "flat"
                )


def _comparison(name: str) -> Any:
    return lambda self, other: getattr(self.copy(), name)(other)


for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(flatiter, _name, _comparison(_name))


def _assign(x: ndarray, value: ArrayLike) -> None:
    flatiter(x)[...] = value


PROPERTY: property = property(
    flatiter, _assign, doc="The elements in row-major order; see `flatiter`."
)
