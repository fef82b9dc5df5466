"""How arrays lie in memory: overlap, required layouts and the order of bytes."""

import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike
from ..._core import ndarray

__all__ = ["may_share_memory", "require", "shares_memory"]


def _outline(x: ndarray, place: int) -> np.ndarray[Any, Any]:
    """A NumPy array with the geometry of `x`, at an address that must never be read."""
    interface = {
        "version": 3,
        "data": (place + 1, True),  # NumPy takes 0 for no address.
        "typestr": f"|V{x.itemsize}",
        "shape": x.shape,
        "strides": x.strides,
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=interface))


def _overlap(solve: Callable[..., bool], a: ArrayLike, b: ArrayLike, max_work: Any) -> bool:
    if not isinstance(a, ndarray) and not isinstance(b, ndarray):
        return solve(a, b, max_work)
    if not isinstance(a, ndarray) or not isinstance(b, ndarray):
        return False
    (space, first), (other, second) = _core._location(a), _core._location(b)
    if space != other or _core._is_scalar(a):
        return False
    # The outlines have no names, so that no traceback can print them.
    return solve(_outline(a, first), _outline(b, second), max_work)


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = -1) -> bool:
    """Tell whether a write to one array could change the other. Nothing is evaluated.

    `max_work` limits NumPy's search, which then may raise `TooHardError`; -1 is no limit.
    """
    return _overlap(np.shares_memory, a, b, max_work)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = 0) -> bool:
    """Tell whether two arrays might overlap, by default from their bounds alone.

    The read-only copy that ``np.asarray(x)`` gives counts as the memory of `x`, so that a library
    which asks before it writes makes a copy of its own.
    """
    if isinstance(a, ndarray) != isinstance(b, ndarray):
        host, x = (b, a) if isinstance(a, ndarray) else (a, b)
        return _overlap(np.may_share_memory, _core._origin(host), x, max_work)
    return _overlap(np.may_share_memory, a, b, max_work)


_REQUIREMENTS = {
    "ALIGNED": "A",
    "CONTIGUOUS": "C",
    "C_CONTIGUOUS": "C",
    "ENSUREARRAY": "E",
    "FORTRAN": "F",
    "F_CONTIGUOUS": "F",
    "OWNDATA": "O",
    "WRITEABLE": "W",
} | {letter: letter for letter in "ACEFOW"}


def require(
    a: ArrayLike,
    dtype: DTypeLike = None,
    requirements: Iterable[str] | None = None,
    *,
    like: ndarray | None = None,
) -> ndarray:
    """Return `a` as an array that meets some requirements, copying only if it must.

    Parameters
    ----------
    a : array_like
    dtype : dtype, optional
    requirements : str or sequence of str, optional
        'C' or 'F' for the order, 'A' aligned, 'W' writeable, 'O' owning its data, 'E' of no
        subclass; or the long names of those flags.
    like : ndarray, optional
        An array on the result's device.

    Returns
    -------
    ndarray
    """
    wanted = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = min(wanted & {"C", "F"}, default="A")
    x = _core.array(a, dtype, copy=None, order=order, subok="E" not in wanted, like=like)
    return x if all(x.flags[flag] for flag in wanted - {"E"}) else x.copy(order)


def _bytes_of(x: ndarray) -> ndarray:
    """A view with two more axes: the real and imaginary parts, and the bytes of each."""
    parts = 2 if x.dtype.kind == "c" else 1
    return x[..., None].view(np.uint8).reshape(*x.shape, parts, x.itemsize // parts)


def byteswap(self: ndarray, /, inplace: bool = False) -> ndarray:
    """Reverse the bytes of each element, or of each part of a complex one."""
    result = self if inplace else _core.empty_like(self, order="A")
    if inplace and not self.flags.writeable:
        raise ValueError("array to be byte-swapped is read-only")
    _bytes_of(result)[...] = _bytes_of(self)[..., ::-1]
    return _core._as_scalar(result) if _core._is_scalar(self) else result
