"""`cupy.cuda.memory`: pointers, pools and allocators.

There is one pool on each device, so every `MemoryPool` shows its counts. Choosing an allocator
tells that pool what kind of memory to take, whether to keep it for reuse, and under what limit.
"""

import contextlib
import ctypes
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import _core
from ..._core import Device, ndarray
from ..._runtime import memory_pointer, memory_pool
from . import driver
from .facade import Facade

__all__ = [
    "BaseMemory",
    "ManagedMemory",
    "Memory",
    "MemoryAsyncPool",
    "MemoryPointer",
    "MemoryPool",
    "OutOfMemoryError",
    "UnownedMemory",
    "alloc",
    "get_allocator",
    "malloc_async",
    "malloc_managed",
    "set_allocator",
    "using_allocator",
]

OutOfMemoryError = MemoryError
_Pointer = memory_pointer.MemoryPointer
_Allocator = Callable[[int], _Pointer]


class BaseMemory:
    """A stretch of device memory."""

    def __init__(self, array: ndarray) -> None:
        self._bytes = array
        self.size, self.device = array.size, array.device
        self.device_id = array.device.id

    @property
    def ptr(self) -> int:
        """Its address."""
        return _Pointer(self._bytes).ptr

    def __int__(self) -> int:
        return self.ptr


class Memory(BaseMemory):
    """New memory on this thread's device."""

    def __init__(self, size: int) -> None:
        super().__init__(_allocate(size, managed=False))


class ManagedMemory(BaseMemory):
    """New memory that the driver pages between the host and the GPU."""

    def __init__(self, size: int) -> None:
        super().__init__(_allocate(size, managed=True))


class UnownedMemory(BaseMemory):
    """Another library's memory, which `owner` keeps alive. On a GPU, `size` may be 0 if unknown."""

    def __init__(self, ptr: int, size: int, owner: Any, device_id: int = -1) -> None:
        device = Device(None if device_id < 0 else device_id)
        if ptr and driver.is_gpu(device):
            device = Device(_core._locate(ptr)) if device_id < 0 else device
            size = size or driver.bytes_from(device, ptr)
        array = _core._import_address(owner, device, ptr, size, None, np.uint8, False, None)
        super().__init__(array)


class MemoryPointer(metaclass=Facade):
    """A place in a `BaseMemory`."""

    ours = _Pointer

    def __new__(cls, mem: BaseMemory, offset: int) -> Any:
        if not 0 <= offset <= mem.size:
            raise ValueError(f"the offset {offset} is outside a memory of {mem.size} bytes")
        return _Pointer(mem._bytes[offset:])


def _span(pointer: Any, size: int) -> ndarray:
    rest = memory_pointer.buffer(pointer)
    if not 0 <= size <= rest.size:
        raise ValueError(f"{size} bytes do not fit the {rest.size} that follow the pointer")
    return rest[:size]  # type: ignore[no-any-return]


def _host_span(address: Any, size: int) -> np.ndarray[Any, Any]:
    start = address.value if isinstance(address, ctypes.c_void_p) else operator.index(address)
    if not start:
        raise ValueError("the host's address is null")
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(start))


def _on(stream: Any) -> Any:
    return contextlib.nullcontext() if stream is None else stream


class PointerMembers:
    """What CuPy's pointer has beyond ours."""

    @property
    def mem(self: Any) -> BaseMemory:
        whole = self._array.base if isinstance(self._array.base, ndarray) else self._array
        return BaseMemory(_core._bytes_from(whole))

    def __add__(self: Any, offset: int) -> Any:
        mem = self.mem
        return MemoryPointer(mem, self.ptr - mem.ptr + offset)

    def __sub__(self: Any, offset: int) -> Any:
        return self + -offset

    def copy_from_device(self, src: Any, size: int, stream: Any = None) -> None:
        with _on(stream):
            _span(self, size)[...] = _span(src, size).to_device(_span(self, size).device)

    def copy_from_host(self, mem: Any, size: int, stream: Any = None) -> None:
        _span(self, size).set(_host_span(mem, size), stream)

    def copy_from(self: Any, mem: Any, size: int, stream: Any = None) -> None:
        copy = self.copy_from_device if isinstance(mem, _Pointer) else self.copy_from_host
        copy(mem, size, stream)

    def copy_to_host(self, mem: Any, size: int, stream: Any = None) -> None:
        _span(self, size).get(stream, out=_host_span(mem, size))

    def memset(self, value: int, size: int, stream: Any = None) -> None:
        with _on(stream):
            _span(self, size).fill(value & 0xFF)

    copy_from_device_async, copy_from_host_async = copy_from_device, copy_from_host
    copy_from_async, copy_to_host_async, memset_async = copy_from, copy_to_host, memset


def _allocate(size: int, managed: bool) -> ndarray:
    _core._flush()  # Pending arrays take the kind of memory that was chosen when they were made.
    was_managed, keeps = _core._pool_mode()
    _core._set_pool_mode(managed, keeps)
    try:
        array = _core.empty(operator.index(size), np.uint8)
        _Pointer(array).ptr  # noqa: B018  # Gives it its memory, for good.
    finally:
        _core._set_pool_mode(was_managed, keeps)
    return array


def _malloc(size: int) -> _Pointer:
    """Allocate device memory."""
    return _Pointer(_allocate(size, managed=False))


def malloc_async(size: int) -> _Pointer:
    """Allocate device memory in the order of the current stream, as the pool always does."""
    return _malloc(size)


def malloc_managed(size: int) -> _Pointer:
    """Allocate memory that the driver pages between the host and the GPU, which it may outgrow."""
    return _Pointer(_allocate(size, managed=True))


def _mode_of(allocator: Any) -> tuple[bool, bool]:
    """Whether an allocator's memory is managed, and whether it is kept for reuse."""
    pool = getattr(allocator, "__self__", None)
    if isinstance(pool, MemoryPool):
        return _mode_of(pool._allocator)[0], True
    if allocator not in (_malloc, malloc_async, malloc_managed):
        raise NotImplementedError(
            f"cgpuarray cannot take its memory from {allocator!r}: it allocates while it plans a "
            "kernel, where no Python code may run; use a MemoryPool, malloc_managed or None"
        )
    return allocator is malloc_managed, allocator is malloc_async


class MemoryPool(memory_pool.MemoryPool):
    """The pool of this thread's device. Its limit applies while `malloc` is the allocator."""

    def __init__(self, allocator: _Allocator | None = None) -> None:
        self._allocator = allocator or _malloc
        _mode_of(self._allocator)
        self._limits: dict[Device, int] = {}  # While another allocator is in use.

    def _is_in_use(self) -> bool:
        return _allocator == self.malloc

    def malloc(self, size: int) -> _Pointer:
        """Allocate from the pool."""
        if not self._is_in_use() and size > (limit := self.get_limit()) > 0:
            raise MemoryError(f"{size} bytes are beyond the pool's limit of {limit}")
        return self._allocator(size)

    def used_bytes(self) -> int:
        """Return the bytes that arrays are using, once the pending ones are stored."""
        _core._flush()
        return super().used_bytes()

    def total_bytes(self) -> int:
        """Return the bytes taken from the device, once the pending arrays are stored."""
        _core._flush()
        return super().total_bytes()

    def n_free_blocks(self) -> int:
        """Return the number of blocks that are kept for reuse."""
        return _core._free_blocks()[0]

    def set_limit(self, size: Any = None, fraction: float | None = None) -> None:
        """Limit `total_bytes`, by a number of bytes or a share of the device's memory."""
        limit = memory_pool.limit_of(size, fraction)
        if self._is_in_use():
            _limited.add(Device())
            _core._set_pool_limit(limit)
        else:
            self._limits[Device()] = limit

    def get_limit(self) -> int:
        """Return the limit in bytes, or 0 for none."""
        return super().get_limit() if self._is_in_use() else self._limits.get(Device(), 0)


class MemoryAsyncPool(MemoryPool):
    """The same pool, which reuses memory in the order of each stream."""

    def __init__(self, pool_handles: Any = "current") -> None:
        if pool_handles not in ("current", "default"):
            raise NotImplementedError("cgpuarray uses its own pool, and none of the driver's")
        super().__init__(malloc_async)


_default_pool = MemoryPool()
_allocator: _Allocator = _default_pool.malloc
_limited: set[Device] = set()  # The devices on which the allocator in use has set a limit.


def get_default_memory_pool() -> MemoryPool:
    """Return the pool whose `malloc` is the allocator at first."""
    return _default_pool


def get_allocator() -> _Allocator:
    """Return the allocator in use."""
    return _allocator


def set_allocator(allocator: _Allocator | None = None) -> None:
    """Choose where arrays get their memory: a pool's `malloc`, `malloc_managed`, or None.

    With None, memory goes back to the driver as soon as no array is using it.
    """
    global _allocator
    allocator = allocator or _malloc
    mode = _mode_of(allocator)
    _core._flush()
    old, new = (getattr(getattr(f, "__self__", f), "_limits", {}) for f in (_allocator, allocator))
    for device in {*_limited, *new}:
        with device:
            old[device] = _core._pool_counts()[2]
            _core._set_pool_limit(new.get(device, 0))
        _limited.add(device)
    _core._set_pool_mode(*mode)
    _allocator = allocator


@contextlib.contextmanager
def using_allocator(allocator: _Allocator | None = None) -> Iterator[None]:
    """Use an allocator inside a block. Other threads use it meanwhile too."""
    previous = _allocator
    set_allocator(allocator)
    try:
        yield
    finally:
        set_allocator(previous)


def alloc(size: int) -> _Pointer:
    """Allocate by the allocator in use."""
    return _allocator(size)
