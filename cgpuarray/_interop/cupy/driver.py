"""Questions for NVIDIA's driver that only CuPy's names ask, and so the core does not."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from typing import Any

from ... import _core


class CUDARuntimeError(RuntimeError):
    """A call to CUDA failed. `status` is its code."""

    def __init__(self, status: int, message: str = "") -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return f"{self.args[1] or 'a call to CUDA failed'} (status {self.status})"


def is_gpu(device: _core.Device) -> bool:
    return str(device) != "cpu"


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *args: Any) -> None:
    """The core has started the driver. Its handle for a GPU is the GPU's number."""
    if status := getattr(_library(), name)(*args):
        raise CUDARuntimeError(status, f"{name} failed")


def ask(name: str, *args: Any) -> int:
    """Call a function whose first parameter receives an integer."""
    answer = ctypes.c_int()
    call(name, ctypes.byref(answer), *args)
    return answer.value


@contextlib.contextmanager
def context_of(device: _core.Device) -> Iterator[None]:
    context = ctypes.c_void_p()
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device.id)
    call("cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        call("cuCtxPopCurrent_v2", ctypes.byref(context))
        call("cuDevicePrimaryCtxRelease_v2", device.id)


def bytes_from(device: _core.Device, address: int) -> int:
    """How far the allocation that holds an address reaches beyond it."""
    start, size = ctypes.c_uint64(), ctypes.c_size_t()
    with context_of(device):
        pointers = ctypes.byref(start), ctypes.byref(size)
        call("cuMemGetAddressRange_v2", *pointers, ctypes.c_uint64(address))
    return start.value + size.value - address
