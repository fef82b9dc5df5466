"""NumPy's functions run ours when they are given our arrays."""

import functools
import importlib
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from .. import _core
from .._base import dispatch
from .._base.arguments import on_host
from .._core import ndarray

__all__ = ["get_array_module"]

_PACKAGE = __name__.partition(".")[0]
_MIRRORED = ("numpy", "numpy.fft", "numpy.linalg", "numpy.lib.scimath", "numpy.lib.stride_tricks")
_CHANGE_THEIR_FIRST = ("place", "put", "put_along_axis", "putmask")

_core._act_for_callers(__file__)


def get_array_module(*args: Any) -> ModuleType:
    """Return `cgpuarray` if any argument is one of its arrays, and else `numpy`."""
    return importlib.import_module(_PACKAGE) if any(isinstance(a, ndarray) for a in args) else np


def _counterpart(function: Callable[..., Any]) -> Callable[..., Any] | None:
    if isinstance(function, _core._Dispatcher):  # From a subclass, by `super`.
        return function
    if function.__module__ not in _MIRRORED:
        return None
    module = importlib.import_module(_PACKAGE + function.__module__.removeprefix("numpy"))
    ours = getattr(module, function.__name__, None)
    return None if ours is function else ours


@functools.cache
def _written_parameter(ours: Callable[..., Any]) -> tuple[str, int | None]:
    """The name of the parameter that `ours` may write to, and its position if it has one."""
    names = dispatch.positional_names(ours)
    name = names[0] if ours.__name__ in _CHANGE_THEIR_FIRST else "out"
    return name, names.index(name) if name in names else None


def _call(ours: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """Run `ours`. A NumPy array that it is to write to is filled from a copy on the device."""
    name, position = _written_parameter(ours)
    at = position if position is not None and position < len(args) else None
    target = kwargs.get(name) if at is None else args[at]
    if not isinstance(target, np.ndarray):
        return ours(*args, **kwargs)
    stand_in = _core.asarray(target)
    if at is None:
        result = ours(*args, **{**kwargs, name: stand_in})
    else:
        result = ours(*args[:at], stand_in, *args[at + 1 :], **kwargs)
    np.copyto(target, stand_in.get())
    return target if result is stand_in else result


def _is_numeric(x: Any) -> bool:
    """Whether a device can hold `x`. Matplotlib broadcasts its bars against their styles."""
    items = x if isinstance(x, list | tuple) else [x]
    return all(isinstance(i, ndarray) or np.asarray(i).dtype.kind not in "OSUMm" for i in items)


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
    if type(self).__array_function__ is not array_function:  # It must not be asked again.
        return dispatch.settle(ours, args, kwargs)
    if function is np.copyto and isinstance(args[0] if args else kwargs["dst"], np.ndarray):
        return np.copyto(*on_host(args), **on_host(dict(kwargs)))
    if function is np.broadcast_arrays and not all(map(_is_numeric, args)):
        return function(*(np.asarray(x) if isinstance(x, ndarray) else x for x in args), **kwargs)
    if self.device is _core.Device():
        return _call(ours, args, kwargs)
    with self.device:  # For `like=`, which NumPy has taken out of the call.
        return _call(ours, args, kwargs)
