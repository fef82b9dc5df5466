"""The address of an array, for raw kernels and foreign code."""

from typing import Any

from .. import _core
from .._core import Device, ndarray


class MemoryPointer:
    """The place in memory where an array starts, as `ndarray.data` gives it.

    It keeps the memory alive. It can be passed to a `RawKernel`, and to `ndarray` as `buffer`.
    """

    __slots__ = ("_array",)

    def __init__(self, array: ndarray) -> None:
        self._array = array

    @property
    def ptr(self) -> int:
        """The address of the first element, ready in the order of the current stream.

        It is 0 for an empty array. From now on the array stays there, and reads of it run at once.
        """
        return _core._export_address(self._array, None)[0]

    @property
    def device(self) -> Device:
        """The device that the memory belongs to."""
        return self._array.device

    @property
    def device_id(self) -> int:
        """That device's `id`."""
        return self.device.id

    def __int__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<MemoryPointer on {self.device}>"


def buffer(memory: Any) -> Any:
    """The `buffer` of `ndarray`, with a pointer replaced by the bytes from there on."""
    if isinstance(memory, MemoryPointer):
        return _core._bytes_from(_core.asarray(memory._array))
    return memory
