"""The pool of device memory, and pinned host memory."""

import operator
from typing import Any, SupportsIndex

import numpy as np

from .. import _core
from .._base.arguments import DTypeLike, Integers

__all__ = ["empty_pinned", "get_default_memory_pool", "zeros_pinned"]


def limit_of(size: SupportsIndex | None, fraction: float | None) -> int:
    """The bytes that the arguments of `set_limit` stand for."""
    if fraction is not None:
        if size is not None:
            raise ValueError("give either size or fraction, not both")
        if not 0 <= fraction <= 1:
            raise ValueError(f"fraction must be from 0 to 1, not {fraction}")
        size = int(fraction * _core.Device().mem_info[1])
    limit = 0 if size is None else operator.index(size)
    if limit < 0:
        raise ValueError(f"a memory limit cannot be negative, as {limit} is")
    return limit


class MemoryPool:
    """The memory that cgpuarray holds on a device. Every method acts on the current device.

    An array whose value is still deferred takes no memory yet.
    """

    __slots__ = ()

    def used_bytes(self) -> int:
        """Return the bytes that arrays are using, in multiples of 256."""
        return _core._pool_counts()[0]

    def total_bytes(self) -> int:
        """Return the bytes taken from the device: those in use, and those kept for reuse."""
        return _core._pool_counts()[1]

    def free_bytes(self) -> int:
        """Return the bytes that are kept for reuse."""
        used, total, _ = _core._pool_counts()
        return total - used

    def free_all_blocks(self, stream: Any = None) -> None:
        """Give the device back the memory that is kept for reuse.

        Parameters
        ----------
        stream : Stream, optional
            Only this stream's. By default every stream's, and the host memory that is kept for
            later downloads and pinned arrays too.
        """
        _core._free_cached(stream)

    def set_limit(self, size: SupportsIndex | None = None, fraction: float | None = None) -> None:
        """Limit `total_bytes`. An allocation beyond the limit raises MemoryError.

        Parameters
        ----------
        size : int, optional
            The limit in bytes. With 0, or with neither argument, there is no limit.
        fraction : float, optional
            The limit as a share of the device's memory, from 0 to 1.
        """
        _core._set_pool_limit(limit_of(size, fraction))

    def get_limit(self) -> int:
        """Return the limit in bytes, or 0 for none. ``CGPUARRAY_MEMORY_LIMIT`` sets it at first."""
        return _core._pool_counts()[2]


_POOL = MemoryPool()


def get_default_memory_pool() -> MemoryPool:
    """Return the pool from which all device arrays take their memory."""
    return _POOL


def empty_pinned(
    shape: Integers, dtype: DTypeLike = float, order: str = "C"
) -> np.ndarray[Any, Any]:
    """Return an uninitialized NumPy array in pinned memory, which a GPU copies directly.

    Parameters
    ----------
    shape, dtype, order
        As for `numpy.empty`. The dtype is one that device arrays can have.

    Notes
    -----
    ``x.get(out=pinned, blocking=False)`` does not wait. Pinned memory cannot be paged out, and a
    forked child must not touch it.
    """
    return _core._empty_pinned(shape, dtype, order)


def zeros_pinned(
    shape: Integers, dtype: DTypeLike = float, order: str = "C"
) -> np.ndarray[Any, Any]:
    """Return a NumPy array of zeros in pinned memory; see `empty_pinned`."""
    host = empty_pinned(shape, dtype, order)
    host.fill(0)
    return host
