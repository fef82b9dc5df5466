"""Sharing memory with other libraries, by DLPack and the CUDA Array Interface."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._core import Device, ndarray
from .._ndarray.flat import flatiter
from .._routines.math.poly1d import poly1d

__all__ = ["from_dlpack"]

_CPU, _CUDA, _PINNED, _MANAGED = 1, 2, 3, 13  # DLPack's types of device.
_VERSION = (1, 0)
_LEGACY_STREAM, _NO_ORDER = 1, -1


class _CopyNeededError(BufferError, ValueError):
    """The Array API standard gives this error both classes, in different places."""


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> ndarray:
    """Make an array that shares the memory of another library's.

    Parameters
    ----------
    x : object
        Anything with ``__dlpack__``, or a DLPack capsule.
    device : Device, str or int, optional
        Where the result lives. By default that is where `x` does: host memory gives an array on
        the ``cpu`` device, whichever device is current.
    copy : bool, optional
        True always copies, and False never. By default only a change of device copies.

    Returns
    -------
    ndarray
        Ordered after the work that the producer has queued. It is read-only if `x` says so.
    """
    copy = _parse_copy(copy)
    target = None if device is None else Device(device)
    if isinstance(x, ndarray) and not _core._is_scalar(x):
        shared = x.view(ndarray)
    elif type(x).__name__ == "PyCapsule":
        shared = _core._import_dlpack(x, False)
    else:
        shared = _core._import_dlpack(_capsule_of(x, target, copy), True)
    if target is None or target is shared.device:
        return shared.copy("K") if copy else shared
    if copy is False:
        raise _CopyNeededError(f"moving an array from {shared.device} to {target} takes a copy")
    return shared.to_device(target)


def _parse_copy(copy: Any) -> bool | None:
    if isinstance(copy, str):
        raise ValueError(f"copy must be True, False or None, not {copy!r}")
    return None if copy is None else bool(copy)


def _capsule_of(x: Any, target: Device | None, copy: bool | None) -> Any:
    """Ask a producer for its tensor, ready in the order of this thread's stream."""
    export = x.__dlpack__
    kind, number = x.__dlpack_device__()
    older: dict[str, Any] = {}
    newer: dict[str, Any] = {"max_version": _VERSION}
    if kind in (_CUDA, _MANAGED):
        older["stream"] = _core._stream_number(f"cuda:{number}")
    elif kind not in (_CPU, _PINNED):
        if target is None:
            raise BufferError(
                f"the array is on a DLPack device of type {int(kind)}, which is neither the host "
                "nor a CUDA GPU; pass device= to copy it"
            )
        newer["dl_device"] = (_CPU, 0)
    if copy is False:
        newer["copy"] = False
    try:
        return export(**older, **newer)
    except TypeError:  # The producer is older than these keywords.
        return export(**older)
    except BufferError:
        if not copy:
            raise
    return export(**older, **newer, copy=True)


def to_dlpack(
    self: ndarray,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """Export the array as a DLPack capsule.

    Parameters
    ----------
    stream : int, optional
        The consumer's stream, which is made to wait for the array. None and 1 are the default
        stream, 2 is the per-thread one, and -1 asks for no ordering.
    max_version : tuple of int, optional
        The newest DLPack that the consumer knows. From 1.0 on, the capsule is versioned.
    dl_device : tuple of int, optional
        The device to export to, as `__dlpack_device__` gives it; ``(1, 0)`` is the host.
    copy : bool, optional
        True always copies, and False never. By default a copy is made for another device, for a
        misaligned array, and for one that stands for a scalar.
    """
    copy = _parse_copy(copy)
    versioned = max_version is not None and _pair(max_version, "max_version")[0] >= _VERSION[0]
    target = self.device if dl_device is None else _device_of(*_pair(dl_device, "dl_device"))
    consumer = _consumer_stream(stream, target)

    x = self
    if target is not self.device:
        if copy is False:
            raise BufferError(f"exporting an array on {self.device} to {target} takes a copy")
        x = _core.asarray(self).to_device(target)
    *_, writeable, _, aligned = _core._flags(x)
    # Some consumers ignore the read-only flag, and could change a scalar.
    if (copy and x is self) or (copy is None and (not aligned or _core._is_scalar(x))):
        x = _core.array(x)
        # A write to a copy that was not asked for would be lost.
        x.setflags(write=bool(copy or aligned or not versioned))
    elif not aligned:
        raise BufferError("exporting a misaligned array by DLPack takes a copy")
    elif not writeable and not versioned:
        raise BufferError(
            "a read-only array cannot be exported to a consumer older than DLPack 1.0, which has "
            "no such flag; export a copy"
        )
    return _core._export_dlpack(x, versioned, x is not self, consumer)


def _pair(value: Any, name: str) -> tuple[int, int]:
    if not isinstance(value, tuple) or len(value) != 2:
        raise TypeError(f"{name} must be None or a tuple of two integers, not {value!r}")
    return operator.index(value[0]), operator.index(value[1])


def _device_of(kind: int, number: int) -> Device:
    if kind != _CUDA and (kind, number) != (_CPU, 0):
        raise BufferError(f"cannot export to the DLPack device {(kind, number)}")
    try:
        return Device("cpu" if kind == _CPU else f"cuda:{number}")
    except (RuntimeError, ValueError) as error:
        raise BufferError(f"cannot export to cuda:{number}: {error}") from None


def _is_host(device: Device) -> bool:
    return str(device) == "cpu"


def _consumer_stream(stream: int | None, device: Device) -> int | None:
    """The stream that must wait for an export, if one must."""
    if stream is None:
        return None if _is_host(device) else _LEGACY_STREAM
    if operator.index(stream) == _NO_ORDER:
        return None
    if _is_host(device):
        raise ValueError(f"stream must be None for an array on the host, not {stream}")
    return stream


def cuda_array_interface(self: ndarray) -> dict[str, Any]:
    """The array's memory, as version 3 of the CUDA Array Interface describes it."""
    if _is_host(self.device):
        raise AttributeError("an array on the cpu device has no __cuda_array_interface__")
    contiguous, _, writeable, _, _ = _core._flags(self)
    # PyTorch ignores "stream", so the default one, which it is likely to be on, waits too.
    address, stream = _core._export_address(self, _LEGACY_STREAM)
    return {
        "shape": self.shape,
        "typestr": self.dtype.str,
        "descr": [("", self.dtype.str)],
        "data": (address, not writeable),
        "strides": None if contiguous else self.strides,
        "stream": stream,
        "version": 3,
    }


def foreign(x: Any) -> ndarray | None:
    """Share the memory of `x` if it is another library's array on a GPU."""
    if isinstance(x, type):
        return None
    if isinstance(x, flatiter):  # Or NumPy would read it, through the host.
        return x.base.ravel()
    if isinstance(x, poly1d):
        return x.coeffs
    if hasattr(type(x), "tocsr") and hasattr(type(x), "toarray"):  # NumPy would make it an object.
        raise TypeError(
            f"a dense array is needed, but this is a sparse {type(x).__name__}; "
            "use its own methods, or call .toarray() first"
        )
    # DLPack comes first: it knows bfloat16, and PyTorch's interface names no stream.
    if hasattr(x, "__dlpack__") and hasattr(x, "__dlpack_device__"):
        if _dlpack_kind(x) in (_CUDA, _MANAGED):
            return from_dlpack(x)
    interface = getattr(x, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(x, interface)


def _dlpack_kind(x: Any) -> int | None:
    try:
        return int(x.__dlpack_device__()[0])
    except (BufferError, TypeError):  # Some host containers refuse DLPack for some contents.
        return None


def _from_interface(owner: Any, interface: Any) -> ndarray:
    name = f"the __cuda_array_interface__ of {type(owner).__name__}"
    if not isinstance(interface, Mapping):
        raise TypeError(f"{name} must be a dict, not {type(interface).__name__}")
    if missing := [key for key in ("shape", "typestr", "data") if key not in interface]:
        raise ValueError(f"{name} lacks {', '.join(map(repr, missing))}")
    if interface.get("version", 0) not in range(4):
        raise ValueError(f"{name} has version {interface['version']!r}; the newest known is 3")
    if interface.get("mask") is not None:
        raise NotImplementedError(f"{name} has a mask, and masked arrays are not supported")
    data, stream = interface["data"], interface.get("stream")
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise TypeError(f"'data' in {name} must be (address, read_only), not {data!r}")
    if stream == 0:
        raise ValueError(f"{name} has the ambiguous stream 0; the default stream is 1")
    dtype = _interface_dtype(owner, interface["typestr"], name)
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    if 0 in shape:
        address, device, stream = 0, Device(), None
    elif address := operator.index(data[0]):
        device = Device(f"cuda:{_core._locate(address)}")
    else:
        raise ValueError(f"{name} has the shape {shape} but a null address")
    return _core._import_address(owner, device, address, shape, strides, dtype, data[1], stream)


def _interface_dtype(owner: Any, typestr: str, name: str) -> np.dtype[Any]:
    if not isinstance(typestr, str):
        raise TypeError(f"'typestr' in {name} must be a string, not {typestr!r}")
    # Two opaque bytes are how bfloat16 is written, but only the owner can say that they mean it.
    if typestr[1:] == "V2" and str(getattr(owner, "dtype", "")).endswith("bfloat16"):
        return _core._dtype("bfloat16")
    if not np.dtype(typestr).isnative:
        raise TypeError(f"{name} has the byte order of {typestr!r}, which no GPU uses")
    return _core._dtype(typestr)
