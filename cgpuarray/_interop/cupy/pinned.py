"""`cupy.cuda.pinned_memory`. Every `PinnedMemoryPool` is the one cache of pinned blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core

__all__ = [
    "PinnedMemory",
    "PinnedMemoryPointer",
    "PinnedMemoryPool",
    "alloc_pinned_memory",
    "set_pinned_memory_allocator",
]


class PinnedMemory:
    """New pinned memory. It is portable and mapped, whatever the flags ask."""

    def __init__(self, size: int, flags: int = 0) -> None:
        self._bytes = _core._empty_pinned(size, np.uint8, "C")
        self.size, self.ptr = size, self._bytes.ctypes.data

    def __int__(self) -> int:
        return self.ptr


class PinnedMemoryPointer(np.ndarray[Any, Any]):
    """The bytes of a `PinnedMemory` from an offset on, as a buffer for `numpy.frombuffer`."""

    mem: PinnedMemory
    ptr: int

    def __new__(cls, mem: PinnedMemory, offset: int) -> "PinnedMemoryPointer":
        self = mem._bytes[offset:].view(cls)
        self.mem, self.ptr = mem, mem.ptr + offset
        return self

    def __int__(self) -> int:
        return self.ptr

    def size(self) -> int:  # type: ignore[override]
        """Return the number of bytes."""
        return len(self)


def _malloc(size: int) -> PinnedMemoryPointer:
    return PinnedMemoryPointer(PinnedMemory(size), 0)


class PinnedMemoryPool:
    """The pinned blocks that are kept for reuse."""

    def __init__(self, allocator: Callable[[int], Any] = _malloc) -> None:
        self._allocator = allocator

    def malloc(self, size: int) -> Any:
        """Allocate from the pool."""
        return self._allocator(size)

    def n_free_blocks(self) -> int:
        """Return the number of blocks that are kept for reuse."""
        return _core._free_blocks()[1]

    def free_all_blocks(self) -> None:
        """Give those blocks back to the system."""
        _core._free_cached_pinned()


_default_pool = PinnedMemoryPool()
_allocator: Callable[[int], Any] = _default_pool.malloc


def get_default_pinned_memory_pool() -> PinnedMemoryPool:
    """Return the pool whose `malloc` is the allocator at first."""
    return _default_pool


def set_pinned_memory_allocator(allocator: Callable[[int], Any] | None = None) -> None:
    """Choose the function that `alloc_pinned_memory` calls."""
    global _allocator
    _allocator = allocator or _malloc


def alloc_pinned_memory(size: int) -> Any:
    """Allocate pinned memory, which a GPU copies directly."""
    return _allocator(size)
