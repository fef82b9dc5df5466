"""What functions and ufuncs share when an argument has a say: asking it, and wrapping for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray


def is_subclass(x: Any) -> bool:
    """Whether `x` is a device array of a class that a program defined."""
    return isinstance(x, ndarray) and _core._has_say(x)


def is_tensor(x: Any) -> bool:
    """Whether `x` is another tensor library's array, which holds nothing but its elements."""
    exports = hasattr(type(x), "__dlpack__") or hasattr(type(x), "__cuda_array_interface__")
    return exports and not issubclass(type(x), ndarray | np.ndarray)


def overriders(operands: Iterable[Any], protocol: str) -> list[Any]:
    """One operand of each type with its own `protocol`: subclasses first, then left to right."""
    defaults = getattr(ndarray, protocol), getattr(np.ndarray, protocol)
    found: list[Any] = []
    for x in operands:
        if getattr(type(x), protocol, defaults[0]) in defaults or is_tensor(x):
            continue
        if type(x) not in map(type, found):
            before = (i for i, other in enumerate(found) if isinstance(x, type(other)))
            found.insert(next(before, len(found)), x)
    return found


def ask(found: list[Any], ours: Any, numpys: Any, call: Callable[[Any, Any], Any]) -> Any:
    """The first answer of ``call(overrider, function)``, or NotImplemented.

    An overrider knows a function by identity. It has the one of the library that it was written
    for, which is likelier to be this one if it is a subclass of our array.
    """
    for x in found:
        for function in (ours, numpys) if isinstance(x, ndarray) else (numpys, ours):
            if function is not None and (answer := call(x, function)) is not NotImplemented:
                return answer
    return NotImplemented


def foremost(operands: Iterable[Any]) -> Any:
    """The operand whose subclass a result takes, or None."""

    def priority(x: ndarray) -> float:
        # Our own priority is meant for other libraries. Among subclasses it counts as NumPy's.
        return 0.0 if x.__array_priority__ is ndarray.__array_priority__ else x.__array_priority__

    return max(filter(is_subclass, operands), key=priority, default=None)


def wrapped(result: ndarray, model: ndarray, context: Any = None) -> Any:
    """`result` as the `__array_wrap__` of `model` makes it."""
    array, is_scalar = _core.asanyarray(result), _core._is_scalar(result)
    try:
        return model.__array_wrap__(array, context, is_scalar)
    except TypeError:  # NumPy still takes the signature from before version 2.
        return model.__array_wrap__(array, context)


def map_results(function: Callable[[Any], Any], result: Any) -> Any:
    """Apply `function` to a result, or to each in a list or a tuple, named or not."""
    if type(result) in (list, tuple):
        return type(result)(map_results(function, each) for each in result)
    if isinstance(result, tuple) and hasattr(result, "_make"):
        return result._make(map_results(function, each) for each in result)
    return function(result)


def call_on_host(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    written: Iterable[Any] = (),
) -> Any:
    """Call NumPy with copies of our arrays, for an operand that exists only on the host.

    The arrays in `written` are filled from their copies, and plain results go to the device.
    """
    copies: dict[int, Any] = {}

    def download(x: Any) -> Any:
        if not isinstance(x, ndarray):
            return x
        if id(x) not in copies:
            copies[id(x)] = x.get()[()] if _core._is_scalar(x) else x.get()
        return copies[id(x)]

    def upload(x: Any) -> Any:
        if id(x) in outs:
            return outs[id(x)]
        is_plain = type(x) is np.ndarray and x.dtype.kind in "biufc" and x.dtype.char not in "gG"
        return _core.asarray(x) if is_plain else x

    keywords = {name: map_results(download, value) for name, value in kwargs.items()}
    result = function(*map_results(download, list(args)), **keywords)
    outs = {id(download(x)): x for x in written if x is not None}
    for x in outs.values():
        if isinstance(x, ndarray):
            x.set(download(x))
    return map_results(upload, result)
