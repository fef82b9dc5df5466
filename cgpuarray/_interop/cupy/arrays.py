"""The names at the top of `cupy` that we lack, or that take other arguments there."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.exceptions import AxisError, ComplexWarning, RankWarning

import cgpuarray as cg

from . import members
from .devices import is_available
from .extras import get_runtime_info
from .memory import get_default_memory_pool
from .pinned import get_default_pinned_memory_pool

__all__ = [
    "AxisError",
    "ComplexWarning",
    "RankWarning",
    "__version__",
    "argmax",
    "argmin",
    "array",
    "asanyarray",
    "asarray",
    "asfarray",
    "cfloat",
    "clear_memo",
    "complex_",
    "cumproduct",
    "float_",
    "fromDlpack",
    "fuse",
    "get_array_module",
    "get_default_memory_pool",
    "get_default_pinned_memory_pool",
    "in1d",
    "is_available",
    "memoize",
    "nanargmax",
    "nanargmin",
    "percentile",
    "product",
    "quantile",
    "reshape",
    "round_",
    "row_stack",
    "show_config",
    "singlecomplex",
    "trapz",
    "unravel_index",
]
__version__ = "14.0.0"  # The release whose interface this is, for programs that compare.

members.attach()

_Function = Callable[..., Any]
_memos: list[dict[Any, Any]] = []


def _uploading(function: _Function) -> _Function:
    """An upload has read a pageable array by the time it returns, so only pinned ones can wait."""

    @functools.wraps(function)
    def upload(*args: Any, blocking: bool = False, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if blocking:
            cg.cuda.get_current_stream(result.device).synchronize()
        return result

    return upload


def renaming(function: _Function, **ours: str) -> _Function:
    """`function`, which also takes the keywords of `ours` for those that they map to."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{ours.get(name, name): value for name, value in kwargs.items()})

    return call


def _with_index_dtype(function: _Function) -> _Function:
    def find(
        a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        index = function(a, axis=axis, out=out, keepdims=keepdims)
        return index if dtype is None or out is not None else index.astype(dtype)

    find.__name__, find.__doc__ = function.__name__, function.__doc__
    return find


array = _uploading(renaming(cg.array, obj="object"))
asarray, asanyarray = _uploading(cg.asarray), _uploading(cg.asanyarray)
argmax, argmin = _with_index_dtype(cg.argmax), _with_index_dtype(cg.argmin)
nanargmax, nanargmin = _with_index_dtype(cg.nanargmax), _with_index_dtype(cg.nanargmin)
percentile = renaming(cg.percentile, interpolation="method")
quantile = renaming(cg.quantile, interpolation="method")
reshape = renaming(cg.reshape, newshape="shape")
unravel_index = renaming(cg.unravel_index, dims="shape")

# What NumPy 2 dropped, and CuPy keeps.
float_, complex_, cfloat, singlecomplex = np.float64, np.complex128, np.complex128, np.complex64
product, cumproduct, round_, row_stack = cg.prod, cg.cumprod, cg.round, cg.vstack
fromDlpack, trapz = cg.from_dlpack, cg.trapezoid


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    """Tell of each element of the flattened `ar1` whether it is in `ar2`."""
    return cg.isin(cg.ravel(ar1), ar2, assume_unique, invert)


def asfarray(a: Any, dtype: Any = np.float64) -> Any:
    """Convert to `dtype` if that is inexact, and otherwise to float64."""
    return cg.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def get_array_module(*args: Any) -> ModuleType:
    """Return `cupy` if any argument is on a device, and otherwise `numpy`."""
    on_device = any(type(x).__module__.startswith("cgpuarray.scipy.sparse") for x in args)
    return sys.modules["cupy"] if on_device or cg.get_array_module(*args) is cg else np


def fuse(function: _Function | None = None, /, *, kernel_name: str | None = None) -> Any:
    """Decorate a function as CuPy does to fuse it. Here it fuses anyway, with its callers too."""
    if function is None:
        return fuse

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if not any(isinstance(x, np.ndarray) for x in args) or get_array_module(*args) is not np:
            return result
        # Given NumPy's arrays alone, CuPy computes with NumPy.
        if isinstance(result, tuple):
            return tuple(map(_on_host, result))
        return _on_host(result)

    fused.clear_cache = lambda: None  # type: ignore[attr-defined]  # No trace is kept.
    return fused


def _on_host(x: Any) -> Any:
    return x.get()[()] if isinstance(x, cg.ndarray) else x


def memoize(for_each_device: bool = False) -> Callable[[_Function], _Function]:
    """Make a decorator that remembers a function's results, until `clear_memo`."""

    def decorate(function: _Function) -> _Function:
        _memos.append(memo := {})

        @functools.wraps(function)
        def remembering(*args: Any, **kwargs: Any) -> Any:
            key = for_each_device and cg.cuda.Device(), args, frozenset(kwargs.items())
            if key not in memo:
                memo[key] = function(*args, **kwargs)
            return memo[key]

        return remembering

    return decorate


def clear_memo() -> None:
    """Forget the results of every function that `memoize` decorated."""
    for memo in _memos:
        memo.clear()


def show_config(*, _full: bool = False) -> None:
    """Print what stands in for CuPy, and what it runs on."""
    print(get_runtime_info())
