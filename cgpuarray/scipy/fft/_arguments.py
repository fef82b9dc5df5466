"""SciPy's rules for the arguments of a transform."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from numpy.lib.array_utils import normalize_axis_index

from ..._base.arguments import ArrayLike, integer_tuple
from ..._core import asarray, ndarray

_Function = TypeVar("_Function", bound=Callable[..., Any])

# A length for each axis; None where it was not given.
Lengths = tuple[int | None, ...]


def named(name: str, doc: str, function: _Function) -> _Function:
    """Give one of a family of functions its own name and docstring."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def signal(x: ArrayLike, workers: int | None, plan: Any = None) -> ndarray:
    """`x` on the device, with halves widened."""
    if plan is not None:
        raise NotImplementedError("a precomputed plan is not supported; plans are cached")
    if workers is not None and operator.index(workers) == 0:
        raise ValueError("workers must not be zero")
    x = asarray(x)
    return x.astype("float32") if x.itemsize == 2 and x.dtype.kind not in "iu" else x


def one_axis(x: ndarray, n: int | None, axis: int) -> tuple[Lengths, tuple[int, ...]]:
    """The length and the axis of a transform, in the form that `many_axes` gives."""
    n = None if n is None else operator.index(n)
    axis = normalize_axis_index(axis, x.ndim)
    if (length := x.shape[axis] if n is None else n) < 1:
        raise ValueError(f"invalid number of data points ({length}) specified")
    return (n,), (axis,)


def integers(name: str, given: Any) -> tuple[int, ...]:
    """One integer or several, as a tuple. Anything else raises ValueError."""
    try:
        return integer_tuple(given)
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def many_axes(x: ndarray, s: Any, axes: Any) -> tuple[Lengths, tuple[int, ...]]:
    """The lengths and the non-negative axes of a transform."""
    s = None if s is None else integers("shape", s)
    return _resolve(x.shape, s, None if axes is None else integers("axes", axes))


@functools.lru_cache(maxsize=256)
def _resolve(
    shape: tuple[int, ...], s: tuple[int, ...] | None, axes: tuple[int, ...] | None
) -> tuple[Lengths, tuple[int, ...]]:
    ndim = len(shape)
    if axes is None:
        if s is not None and len(s) > ndim:
            raise ValueError("shape requires more axes than are present")
        axes = tuple(range(0 if s is None else ndim - len(s), ndim))
    else:
        if not all(-ndim <= axis < ndim for axis in axes):
            raise ValueError("axes exceeds dimensionality of input")
        axes = tuple(axis % ndim for axis in axes)
        if len(set(axes)) != len(axes):
            raise ValueError("all axes must be unique")
    if s is not None and len(s) != len(axes):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    lengths = [shape[a] if s is None or s[k] == -1 else s[k] for k, a in enumerate(axes)]
    if min(lengths, default=1) < 1:
        raise ValueError(f"invalid number of data points ({lengths}) specified")
    return (None,) * len(axes) if s is None else tuple(lengths), axes


def check_norm(norm: str | None) -> None:
    """Raise unless `norm` is one of the three, or None."""
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
