"""Results in NumPy's order in memory, where ours would have another.

A program can tell by `ravel("K")`, or by whether `reshape` gives a view. NumPy's order follows from
how it computes, so it is shown the same call on miniatures of the operands.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import ndarray
from ..._routines.manipulation.memory_layout import may_share_memory

# Ours agree with NumPy's if their operands are in C order.
NAMES = frozenset("around cross einsum getitem median round select sort take_along_axis".split())

_ARRAYS = (ndarray, np.ndarray)
_LONGEST = 3  # Of a miniature's axes; `cross` needs that many.


def _order(x: Any) -> list[int]:
    """The axes from the slowest."""
    steps = [-abs(step) for step in x.strides]
    return sorted(range(len(steps)), key=steps.__getitem__)


def _has_order(x: Any, order: Any) -> bool:
    steps = [abs(x.strides[axis]) for axis in order if x.shape[axis] > 1]
    return all(map(operator.ge, steps, steps[1:]))


def _in_order(x: Any, order: list[int]) -> Any:
    return x.transpose(order).copy().transpose(sorted(order, key=order.__getitem__))


def _is_usual(value: Any) -> bool:
    if isinstance(value, _ARRAYS):
        return value.ndim < 2 or value.flags.c_contiguous or _has_order(value, range(value.ndim))
    return type(value) not in (list, tuple) or all(map(_is_usual, value))


def _miniature(value: Any) -> Any:
    """Its masks select all, and its indices are zero."""
    if type(value) in (list, tuple):
        return type(value)(map(_miniature, value))
    if not isinstance(value, _ARRAYS):
        return value
    shape = [min(length, _LONGEST) for length in value.shape]
    return _in_order(np.full(shape, value.dtype.kind == "b", value.dtype), _order(value))


def _miniature_key(part: Any) -> Any:
    if type(part) is slice:
        return slice(None)
    if part is None or part is ...:
        return part
    return _miniature(part if isinstance(part, _ARRAYS) else np.asarray(part))


def _follows_slice(key: Any) -> bool:
    """Whether an array in the key does. NumPy then makes the result with that axis first."""
    is_basic = [part is None or part is ... or type(part) is slice for part in key]
    return is_basic != sorted(is_basic)


def like_numpys(function: Callable[..., Any], twin: Callable[..., Any]) -> Callable[..., Any]:
    """A `twin` whose new results have the order of those of NumPy's `function`."""

    def ordered(*args: Any, **kwargs: Any) -> Any:
        result = twin(*args, **kwargs)
        if type(result) is not ndarray or result.ndim < 2:
            return result
        has_key = function is operator.getitem and type(args[1]) is tuple
        if _is_usual(args) and not (has_key and _follows_slice(args[1])):
            return result
        for given in (*args, *kwargs.values()):
            if type(given) is ndarray and may_share_memory(given, result):
                return result
        if function is operator.getitem:
            key = tuple(map(_miniature_key, args[1] if has_key else args[1:]))
            order = _order(_miniature(args[0])[key])
        else:
            options = {name: _miniature(value) for name, value in kwargs.items()}
            order = _order(function(*_miniature(args), **options))
        return result if _has_order(result, order) else _in_order(result, order)

    return ordered
