"""The formats for setting elements one at a time: lists of lists, and dictionaries of keys.

That work is sequential, so SciPy's class of the same name holds the entries on the host. All other
work uploads them, each time, and gives its result on the device.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..._base.arguments import DTypeLike, on_host
from ..._core import asarray, ndarray
from ._arguments import checked_shape, is_scalar, is_scipys, value_dtype
from ._arithmetic import Arithmetic
from ._formats import Constructed
from ._kinds import sparray, spmatrix
from ._pattern import DType, Entries
from ._storage import CLASSES, Stored, Values

__all__ = ["dok_array", "dok_matrix", "isspmatrix_dok", "isspmatrix_lil", "lil_array", "lil_matrix"]


def _lowered(x: Any) -> Any:
    """A key or a value, as SciPy takes it."""
    if isinstance(x, Stored):
        return x._host if isinstance(x, _Assembled) else x.get()
    return tuple(map(_lowered, x)) if type(x) is tuple else on_host(x)


def _by_scipy(name: str) -> Callable[..., Any]:
    def method(self: "_Assembled", *args: Any, **options: Any) -> Any:
        found = getattr(self._host, name)(*map(_lowered, args), **on_host(options))
        return self._raised(found)

    method.__name__, method.__doc__ = name, f"SciPy's `{name}`, on the host."
    return method


class _Assembled(Constructed, Arithmetic):
    _host: Any

    def _keep(self, host: Any, device: Any) -> Self:
        self._host, self._device = self._scipys_class()(host), device
        return self

    def _raised(self, found: Any) -> Any:
        """One of ours for what SciPy gave. A single element stays on the host."""
        if found is self._host:
            return self
        if isinstance(found, np.ndarray):
            return asarray(np.asarray(found), device=self._device)
        if not is_scipys(found):
            return found
        value_dtype(found.dtype)
        if found.format == self.format:
            return self._blank(self.format)._keep(found, self._device)
        with self._device:
            return self._uploaded(found)

    def _of_parts(self, parts: tuple[Any, ...], shape: Any, dtype: Any, copy: bool) -> Stored:
        return CLASSES["coo", self._is_array](parts, shape, dtype)

    def _parts(self) -> Any:
        return self.tocoo()._parts()

    def _become(self, other: Any) -> None:
        self._keep(other._host, other._device)

    def _entries(self) -> Entries:
        with self._device:
            return self._uploaded(self._host.tocsr())._entries()

    @property
    def _values(self) -> Values:  # type: ignore[override]
        return Values(self._entries().data, is_seen=True)

    def _values_for(self, data: ndarray, share: bool) -> Values:
        return Values(data)

    def _transposed(self, copy: bool) -> Any:
        return self._raised(self._host.transpose(copy=True))

    @property
    def _shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(map(int, self._host.shape))

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._host.dtype

    @property
    def device(self) -> Any:
        """The device to which the entries are uploaded."""
        return self._device

    @property
    def nnz(self) -> int:
        """How many values are stored."""
        return self._host.nnz

    def get(self, stream: Any = None) -> Any:
        """Make a copy, as SciPy's class of the same name."""
        return self._host.copy()

    def astype(self, dtype: DTypeLike, casting: str = "unsafe", copy: bool = True) -> Self:
        """Cast the values."""
        return self._raised(self._host.astype(value_dtype(dtype), casting, copy))

    def resize(self, *shape: Any) -> None:
        """Change the shape in place, and drop the entries that lie outside it."""
        self._host.resize(checked_shape(shape[0] if len(shape) == 1 else shape, self._is_array))

    def multiply(self, other: Any) -> Any:
        """Multiply element by element. A scalar keeps the format."""
        if is_scalar(other):
            return self._raised(self._host * on_host(other))
        return super().multiply(other)

    def __truediv__(self, other: Any) -> Any:
        if is_scalar(other):
            return self._raised(self._host / on_host(other))
        return super().__truediv__(other)

    def __iter__(self) -> Any:
        return map(self._raised, self._host)


class _Lists(_Assembled):
    format = "lil"

    @property
    def rows(self) -> Any:
        """For each row, the sorted list of its columns. It may be changed in place."""
        return self._host.rows

    @rows.setter
    def rows(self, value: Any) -> None:
        self._host.rows = value

    @property
    def data(self) -> Any:
        """For each row, the list of its values. It may be changed in place."""
        return self._host.data

    @data.setter
    def data(self, values: Any) -> None:
        self._host.data = values


class _Keys(_Assembled):
    format = "dok"

    @property  # type: ignore[misc]
    def data(self) -> Any:
        """There is none. Use `values`, or convert to another format."""
        raise AttributeError(f"a {type(self).__name__} has no data; use values() or tocsr()")

    def __add__(self, other: Any) -> Any:
        if isinstance(other, _Keys) or is_scalar(other):
            return self._raised(self._host + _lowered(other))
        return super().__add__(other)

    __radd__ = __add__

    @classmethod
    def fromkeys(cls, iterable: Any, value: Any = 1, /) -> Self:
        """Make the least one that has `value` at each of some coordinates."""
        return cls(cls((1, 1))._host.fromkeys(map(_lowered, iterable), on_host(value)))

    def get(self, key: Any = None, default: Any = 0.0, *, stream: Any = None) -> Any:  # type: ignore[override]
        """The value that is stored at `key`, or `default`. With no key, a copy as SciPy's class."""
        return super().get() if key is None else self._host.get(on_host(key), default)


_SHARED = "__getitem__ __setitem__ __imul__ __itruediv__ __neg__ copy setdiag"
_OF_LISTS = "__iadd__ __isub__ getrow getrowview reshape"
_OF_KEYS = """__contains__ __delitem__ __ior__ __len__ __or__ __reversed__ __ror__ clear items keys
pop popitem setdefault update values"""

for _class, _names in ((_Assembled, _SHARED), (_Lists, _OF_LISTS), (_Keys, _OF_KEYS)):
    for _name in _names.split():
        setattr(_class, _name, _by_scipy(_name))


class lil_array(_Lists, sparray):
    """A sparse array of a list for each row. It takes the arguments of `coo_array`.

    Its entries lie on the host, where setting one is cheap. Call `tocsr` when they are all set.
    """


class lil_matrix(_Lists, spmatrix):
    """A sparse matrix of a list for each row. See `lil_array`."""


class dok_array(_Keys, sparray):
    """A sparse array that is a dictionary by coordinates. See `lil_array`."""


class dok_matrix(_Keys, spmatrix):
    """A sparse matrix that is a dictionary by coordinates. See `lil_array`."""


for _class in (lil_array, lil_matrix, dok_array, dok_matrix):
    CLASSES[_class.format, _class._is_array] = _class


def isspmatrix_lil(x: Any) -> bool:
    """Whether `x` is a `lil_matrix`."""
    return isinstance(x, lil_matrix)


def isspmatrix_dok(x: Any) -> bool:
    """Whether `x` is a `dok_matrix`."""
    return isinstance(x, dok_matrix)
