"""The names at the top of `cupyx`."""

import contextlib
import contextvars
import platform
from collections.abc import Iterator
from typing import Any

import numpy as np

import cgpuarray as cg
from cgpuarray import empty_pinned, zeros_pinned

from . import devices, runtime

__all__ = [
    "empty_like_pinned",
    "empty_pinned",
    "errstate",
    "get_runtime_info",
    "geterr",
    "rsqrt",
    "scatter_add",
    "scatter_max",
    "scatter_min",
    "seterr",
    "zeros_like_pinned",
    "zeros_pinned",
]

_ARITHMETIC = "divide", "over", "under", "invalid"
_linalg = contextvars.ContextVar("linalg", default="ignore")


def scatter_add(a: cg.ndarray, slices: Any, value: Any) -> None:
    """Add to the chosen elements, once for each time that one is chosen."""
    cg.add.at(a, slices, value)


def scatter_max(a: cg.ndarray, slices: Any, value: Any) -> None:
    """Raise the chosen elements to the values."""
    cg.maximum.at(a, slices, value)


def scatter_min(a: cg.ndarray, slices: Any, value: Any) -> None:
    """Lower the chosen elements to the values."""
    cg.minimum.at(a, slices, value)


def rsqrt(x: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    """Give 1 / sqrt(x)."""
    return cg.reciprocal(cg.sqrt(x, dtype=dtype), out=out)


def empty_like_pinned(
    a: Any, dtype: Any = None, order: str = "K", subok: None = None, shape: Any = None
) -> np.ndarray[Any, Any]:
    """Return an uninitialized NumPy array in pinned memory, with the shape and dtype of `a`."""
    if subok is not None:
        raise TypeError("a pinned array is never a subclass, so subok cannot be given")
    if order in ("K", "A"):
        order = "F" if a.flags.f_contiguous and not a.flags.c_contiguous else "C"
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return empty_pinned(shape, dtype, order)


def zeros_like_pinned(
    a: Any, dtype: Any = None, order: str = "K", subok: None = None, shape: Any = None
) -> np.ndarray[Any, Any]:
    """The same, filled with zeros."""
    host = empty_like_pinned(a, dtype, order, subok, shape)
    host.fill(0)
    return host


def geterr() -> dict[str, str | None]:
    """Return how errors are handled. CuPy has a setting for linear algebra alone."""
    return dict.fromkeys(_ARITHMETIC) | {"linalg": _linalg.get()}


def seterr(*, linalg: str | None = None, **others: str | None) -> dict[str, str | None]:
    """Choose whether a singular matrix raises or gives NaN, and return the earlier settings."""
    for name, mode in others.items():
        if name not in (*_ARITHMETIC, "fallback_mode"):
            raise TypeError(f"there is no kind of error called {name!r}")
        if mode is not None:
            raise NotImplementedError(f"CuPy has no setting for {name}; use numpy.errstate")
    if linalg not in (None, "ignore", "raise"):
        raise NotImplementedError(f"linalg is 'ignore' or 'raise', not {linalg!r}")
    earlier = geterr()
    _linalg.set(linalg or _linalg.get())
    return earlier


@contextlib.contextmanager
def errstate(**settings: str | None) -> Iterator[None]:
    """The settings of `seterr`, inside a block."""
    earlier = seterr(**settings)
    try:
        yield
    finally:
        seterr(**earlier)


class RuntimeInfo:
    """What stands in for CuPy, and what it runs on. It prints as a table."""

    def __init__(self) -> None:
        device = cg.cuda.Device()
        self.cgpuarray_version = f"{cg.__version__}, standing in for CuPy"
        self.python_version = platform.python_version()
        self.numpy_version = np.__version__
        self.cuda_driver_version = runtime.driverGetVersion()
        self.cuda_runtime_version = devices.get_local_runtime_version()
        self.device = f"{device} ({device.name})"

    def __str__(self) -> str:
        return "\n".join(f"{name.replace('_', ' '):<22}: {x}" for name, x in vars(self).items())


def get_runtime_info(*, full: bool = True) -> RuntimeInfo:
    """Describe the versions and the device in use."""
    return RuntimeInfo()
