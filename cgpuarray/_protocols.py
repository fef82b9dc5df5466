"""NumPy's functions run ours when they are given our arrays."""

import importlib
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from . import _core
from ._core import ndarray

__all__ = ["get_array_module"]

_PACKAGE = __name__.partition(".")[0]
_MIRRORED = ("numpy", "numpy.fft", "numpy.linalg", "numpy.lib.scimath", "numpy.lib.stride_tricks")


def get_array_module(*args: Any) -> ModuleType:
    """Return `cgpuarray` if any argument is one of its arrays, and else `numpy`."""
    return importlib.import_module(_PACKAGE) if any(isinstance(a, ndarray) for a in args) else np


def _counterpart(function: Callable[..., Any]) -> Callable[..., Any] | None:
    if function.__module__ not in _MIRRORED:
        return None
    module = importlib.import_module(_PACKAGE + function.__module__.removeprefix("numpy"))
    ours = getattr(module, function.__name__, None)
    return None if ours is function else ours


def _on_host(value: Any) -> Any:
    return value.get() if isinstance(value, ndarray) else value


def array_function(
    self: ndarray,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> Any:
    """Run our function of the same name. With none, NumPy raises, and nothing is copied."""
    ours = _counterpart(function)
    if ours is None or not all(issubclass(kind, ndarray | np.ndarray) for kind in types):
        return NotImplemented
    if function is np.copyto and isinstance(args[0] if args else kwargs["dst"], np.ndarray):
        return np.copyto(*map(_on_host, args), **{k: _on_host(v) for k, v in kwargs.items()})
    if self.device is _core.Device():
        return ours(*args, **kwargs)
    with self.device:  # For `like=`, which NumPy has taken out of the call.
        return ours(*args, **kwargs)
