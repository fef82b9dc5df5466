"""Ranges and diagonal matrices. All are formulas of the element's index, so they fuse."""

import math
import operator
import sys
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike, is_exact, placement, working_dtype
from ..._core import asarray, ndarray
from ..manipulation.shapes import moveaxis
from ..math import ufuncs as uf

__all__ = ["arange", "eye", "identity", "linspace"]


def _count(value: Any, name: str) -> int:
    count = operator.index(value)
    if count < 0:
        raise ValueError(f"{name} must not be negative, but is {count}")
    return count


def host_number(value: Any) -> Any:
    """A bound of `arange`. It decides a shape, so the host must know it."""
    if isinstance(value, ndarray):
        if value.ndim:
            raise TypeError(f"arange takes scalars, not an array of shape {value.shape}")
        return value.get()[()]
    return value


def _range_length(start: Any, stop: Any, step: Any, dtype: np.dtype[Any]) -> int:
    span = stop - start
    steps = span / step
    if dtype.kind == "c" and isinstance(steps, complex):
        steps = min(steps.real, steps.imag)
    elif steps == 0 and span != 0:
        # The quotient underflowed: the first step already passes `stop`.
        return int(math.copysign(1, steps) > 0)
    steps = float(steps)
    if not abs(steps) <= sys.maxsize:
        raise ValueError(f"arange cannot count from {start} to {stop} in steps of {step}")
    return max(math.ceil(steps), 0)


def _progression(head: np.ndarray[Any, Any], length: int) -> ndarray:
    """Continue two real values, in NumPy's arithmetic, so that every bit is NumPy's."""
    work = working_dtype(head.dtype)
    first, second = head.astype(work)
    index = _core._iota(length)
    values = asarray(index, work)
    with np.errstate(all="ignore"):
        delta = second - first
        if first != 0 or delta != 1:
            values = values * delta + first
        for position, wanted in enumerate((first, second)):
            if (work.type(position) * delta + first).tobytes() != wanted.tobytes():
                values = _core.where(index == position, wanted, values)
    return asarray(values, head.dtype)


def arange(
    start_or_stop: Any = None,
    /,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike = None,
    *,
    device: Any = None,
    like: ndarray | None = None,
    start: Any = None,
) -> ndarray:
    """Count from `start` up to, but not including, `stop`.

    Parameters
    ----------
    start_or_stop, stop : scalar
        The bounds. A single one is `stop`, and counting starts at 0.
    step : scalar, optional
        The spacing, 1 by default.
    dtype : dtype, optional
        By default int64, or wider if an argument needs it.
    device, like : optional
        The result's device, or an array that is on it.
    start : scalar, optional
        The first bound, by keyword.

    Returns
    -------
    ndarray
        NumPy's values, to the last bit.
    """
    if device is not None or like is not None:
        with placement(device, like):
            return arange(start_or_stop, stop, step, dtype, start=start)
    if start is not None and start_or_stop is not None:
        raise TypeError("arange() got `start` both by position and by name")
    if stop is None:
        if start_or_stop is None:
            raise TypeError("arange() requires stop to be specified")
        stop = start_or_stop
    elif start is None:
        start = start_or_stop
    start = 0 if start is None else host_number(start)
    step = 1 if step is None else host_number(step)
    stop = host_number(stop)
    if dtype is None and type(start) is type(stop) is type(step) is int and step == 1:
        if -(2**62) < start < stop < 2**62:
            index = _core._iota(stop - start)
            return index + start if start else index
    if dtype is None:
        dtype = _core.result_type(np.intp, *(np.asarray(v).dtype for v in (start, stop, step)))
    dtype = _core._dtype(dtype)
    length = _range_length(start, stop, step, dtype)

    head = np.zeros(2, dtype)
    if length > 0:
        head[:] = start
    if length > 1:
        head[1] = start + step
    if dtype.kind == "b":
        if length > 2:
            raise TypeError(f"a range of bools has at most 2 elements, not {length}")
        return asarray(head[:length])
    if dtype.kind == "c":
        result = _core.empty(length, dtype)
        result.real = _progression(head.real, length)
        result.imag = _progression(head.imag, length)
        return result
    return _progression(head, length)


def _endpoints(start: ArrayLike, stop: ArrayLike, device: Any) -> tuple[Any, Any, np.dtype[Any]]:
    """The ends of `linspace` in the dtype of its arithmetic. Host scalars stay on the host."""
    ends = [end if np.isscalar(end) else asarray(end, device=device) for end in (start, stop)]
    dtype = _core.result_type(*ends)
    if is_exact(dtype):
        dtype = np.dtype(np.float64)
    first, last = (asarray(e, dtype) if isinstance(e, ndarray) else dtype.type(e) for e in ends)
    return first, last, dtype


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """Space `num` values evenly from `start` to `stop`.

    Parameters
    ----------
    start, stop : array_like
        The ends, which are broadcast together.
    num : int
        How many values.
    endpoint : bool
        Whether `stop` is the last value, or lies one step beyond it.
    retstep : bool
        Whether to return the spacing too.
    dtype : dtype, optional
        Floating by default. Values are rounded down for an integer dtype.
    axis : int
        Where the new axis goes, if the ends are arrays.
    device : optional
        Of the result. By default that of the ends, or the current one.

    Returns
    -------
    samples : ndarray
    step : scalar or ndarray
        Only with `retstep`. It is a host scalar if both ends are.
    """
    num = _count(num, "the number of samples")
    first, last, work = _endpoints(start, stop, device)
    intervals = num - 1 if endpoint else num
    with np.errstate(all="ignore"):
        span = last - first
        step = span / work.type(intervals) if intervals > 0 else math.nan
    with placement(device, span if isinstance(span, ndarray) else None):
        index = _core._iota(num).reshape((num,) + (1,) * span.ndim)
    position = asarray(index, work)

    # A step that underflows to zero would lose the span, so then the division comes first.
    if intervals <= 0:
        offset = position * span
    elif isinstance(step, ndarray):
        offset = _core.where((step == 0).any(), position / intervals * span, position * step)
    else:
        offset = position / intervals * span if step == 0 else position * step
    samples = offset + first
    if endpoint and num > 1:
        samples = _core.where(index == num - 1, last, samples)

    if axis != 0:
        samples = moveaxis(samples, 0, axis)
    if dtype is not None:
        dtype = _core._dtype(dtype)
        samples = asarray(uf.floor(samples) if dtype.kind in "iu" else samples, dtype)
    return (samples, step) if retstep else samples


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    order: str = "C",
    *,
    device: Any = None,
    like: ndarray | None = None,
) -> ndarray:
    """Make a matrix with ones on one diagonal and zeros elsewhere.

    Parameters
    ----------
    N, M : int
        The numbers of rows and of columns. `M` is `N` by default.
    k : int
        The diagonal: 0 is the main one, and positive ones lie above it.
    dtype : dtype
    order : {'C', 'F'}
    device, like : optional
        The result's device, or an array that is on it.

    Returns
    -------
    ndarray
    """
    rows = _count(N, "the number of rows")
    columns = rows if M is None else _count(M, "the number of columns")
    if order not in ("C", "F", "c", "f", None):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    k = max(-rows, min(operator.index(k), columns))
    with placement(device, like):
        diagonal = _core._iota(rows)[:, None] + k == _core._iota(columns)
    return diagonal.astype(float if dtype is None else dtype, order=order or "C")


def identity(n: int, dtype: DTypeLike = None, *, like: ndarray | None = None) -> ndarray:
    """Make the identity matrix.

    Parameters
    ----------
    n : int
        The number of rows and of columns.
    dtype : dtype, optional
        float64 by default.
    like : ndarray, optional
        An array on the result's device.

    Returns
    -------
    ndarray
    """
    return eye(n, dtype=dtype, like=like)
