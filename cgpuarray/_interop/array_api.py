"""The entry point and the inspection functions of the Array API standard."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from .. import _core
from .._core import Device, ndarray

__array_api_version__ = "2025.12"

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)
_DTYPES = ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16")


def array_namespace(self: ndarray, /, *, api_version: str | None = None) -> ModuleType:
    """Return the module that holds the standard's functions, which is `cgpuarray` itself."""
    if api_version is not None and api_version not in _VERSIONS:
        raise ValueError(
            f"version {api_version!r} of the Array API standard is not supported; "
            f"those from {_VERSIONS[0]} to {_VERSIONS[-1]} are"
        )
    return sys.modules[__name__.partition(".")[0]]


class __array_namespace_info__:
    """What this library can do, in the terms of the Array API standard."""

    __module__ = "cgpuarray"

    def capabilities(self) -> dict[str, Any]:
        """Tell which optional parts of the standard work."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> Device:
        """Give the device on which this thread makes new arrays."""
        return Device()

    def devices(self) -> tuple[Device, ...]:
        """Give every GPU, and then the cpu device."""
        labels = [*(f"cuda:{n}" for n in range(_core.device_count())), "cpu"]
        return tuple(map(Device, labels))

    # Every device has NumPy's dtypes, so of `device` these two only check that it is one.

    def default_dtypes(self, *, device: Any = None) -> dict[str, np.dtype[Any]]:
        """Give the dtypes that functions use when they are given none."""
        _core._requested_device(device, None)
        defaults = {"real floating": float, "complex floating": complex, "integral": int}
        return {kind: np.dtype(t) for kind, t in (defaults | {"indexing": np.intp}).items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        """Give the standard's dtypes by name: all, or those of a `kind` that `isdtype` knows."""
        _core._requested_device(device, None)
        return {t.name: t for t in map(np.dtype, _DTYPES) if kind is None or np.isdtype(t, kind)}
