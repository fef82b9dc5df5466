"""Results in NumPy's order in memory, where ours would have another.

A program can tell by `ravel("K")`, or by whether `reshape` gives a view. NumPy's order follows from
how it computes, so it is shown the same call on miniatures of the operands. Where their sizes
matter too, a rule here says what it does.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import ndarray
from ..._routines.manipulation.memory_layout import may_share_memory

# Ours agree with NumPy's if their operands are in C order.
_BY_MINIATURES = "around cross einsum median round select sort take_along_axis unravel_index"
_MOST_CONCATENATED = 2 * 512 * 512  # By NumPy's `block`, counting each depth of its lists.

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


# Each of these takes NumPy's function, our result and the arguments. None leaves the result alone.


def _by_miniatures(function: Any, result: ndarray, /, *args: Any, **kwargs: Any) -> Any:
    if _is_usual(args):
        return None
    made = function(*_miniature(args), **{name: _miniature(x) for name, x in kwargs.items()})
    return _order(made[0] if type(made) is tuple else made)


def _c_or_fortran(function: Any, result: ndarray, a: Any, /, *args: Any, **kwargs: Any) -> Any:
    is_fortran = a.flags.f_contiguous and not a.flags.c_contiguous
    return list(range(result.ndim))[:: -1 if is_fortran else 1]


def _of_getitem(function: Any, result: ndarray, /, a: Any, key: Any) -> Any:
    parts = key if type(key) is tuple else (key,)
    if (_is_usual((a, key)) and not _follows_slice(parts)) or may_share_memory(a, result):
        return None
    return _order(_miniature(a)[tuple(map(_miniature_key, parts))])


def _of_block(function: Any, result: ndarray, /, arrays: Any) -> Any:
    depth, first = 0, arrays
    while type(first) is list:
        depth, first = depth + 1, first[0]
    is_concatenated = depth * result.size <= _MOST_CONCATENATED
    return _by_miniatures(function, result, arrays) if is_concatenated else None


def _of_delete(function: Any, result: ndarray, /, arr: Any, obj: Any, axis: int) -> Any:
    """NumPy indexes with a mask, unless it deletes a slice or at one index."""
    key = obj if isinstance(obj, _ARRAYS) else np.asarray(obj)
    if type(obj) is slice or (key.size == 1 and key.dtype.kind in "iu"):
        return _c_or_fortran(function, result, arr)
    mask = np.ones(min(arr.shape[axis], _LONGEST), bool)
    return _order(_miniature(arr)[(slice(None),) * (axis % arr.ndim) + (mask,)])


def _of_reduceat(function: Any, result: ndarray, a: Any, indices: Any, /, **kwargs: Any) -> Any:
    starts = np.zeros(min(len(indices), _LONGEST), int)
    return _by_miniatures(function, result, a, starts, axis=kwargs.get("axis", 0))


RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(_BY_MINIATURES.split(), _by_miniatures),
    "block": _of_block,
    "delete": _of_delete,
    "getitem": _of_getitem,
    "packbits": _c_or_fortran,
    "reduceat": _of_reduceat,
}


def like_numpys(function: Callable[..., Any], twin: Callable[..., Any]) -> Callable[..., Any]:
    """A `twin` whose new results have the order of those of NumPy's `function`."""
    rule = RULES[function.__name__]

    def ordered(*args: Any, **kwargs: Any) -> Any:
        result = twin(*args, **kwargs)
        first = result[0] if type(result) is tuple and result else result
        if type(first) is not ndarray or first.ndim < 2:
            return result
        order = rule(function, first, *args, **kwargs)
        if order is None or _has_order(first, order):
            return result
        for given in (*args, *kwargs.values()):
            for x in given if type(given) is tuple else (given,):  # As `out` is for a ufunc.
                if type(x) is ndarray and may_share_memory(x, first):
                    return result
        if result is first:
            return _in_order(result, order)
        return tuple(_in_order(x, order) for x in result)

    return ordered
