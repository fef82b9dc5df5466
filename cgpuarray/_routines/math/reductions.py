"""Reductions with `where=`, `initial=` or `mean=`, composed from those without."""

from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import (
    ArrayLike,
    DTypeLike,
    is_exact,
    reduced_shape,
    squared_magnitude,
    working_dtype,
)
from ..._core import asarray, ndarray
from ..creation.ranges import arange
from . import ufuncs as uf

__all__ = ["amax", "amin"]

amax = _core.max
amin = _core.min

# These have no identity, but meeting `initial` many times changes nothing.
_IDEMPOTENT = (uf.maximum, uf.minimum, uf.fmax, uf.fmin)


def mask_for(where: ArrayLike, shape: tuple[int, ...]) -> ndarray:
    """The argument `where=` of a reduction, broadcast to `shape`."""
    if isinstance(where, ndarray | np.ndarray) and where.dtype != bool:
        raise TypeError(f"`where` must hold bools, not {where.dtype}")
    return _core.broadcast_to(asarray(where, bool), shape)


def _start(initial: Any, dtype: np.dtype[Any]) -> Any:
    """`initial` in the reduction's dtype. A host scalar stays one, and so needs no upload."""
    value = (asarray if isinstance(initial, ndarray) else np.asarray)(initial, dtype)
    if value.ndim:
        raise ValueError(f"`initial` must be a scalar, but has shape {value.shape}")
    return value[()]


def _fold_in_order(
    ufunc: _core.ufunc, x: ndarray, axes: tuple[int, ...], start: Any, mask: ndarray | None
) -> ndarray:
    """Fold from `start` along at most one axis, which is kept."""
    total = _core.full(reduced_shape(x.shape, axes, True), start, x.dtype)
    if not axes:
        return ufunc(total, x, out=total, where=True if mask is None else mask)
    (axis,) = axes
    if mask is None:
        return ufunc.reduce(
            _core._concatenate([total, x], axis, None), axis, x.dtype, keepdims=True
        )
    # No value can stand in for a skipped element, so each step is its own launch.
    for i in range(x.shape[axis]):
        step = (slice(None),) * axis + (slice(i, i + 1),)
        ufunc(total, x[step], out=total, where=mask[step])
    return total


def _is_first(x: ndarray, axes: tuple[int, ...]) -> Any:
    """A mask, which broadcasts to `x`, of the first element in each reduction over `axes`."""
    places = (
        arange(x.shape[d], device=x.device).reshape(-1, *[1] * (x.ndim - 1 - d)) for d in axes
    )
    return sum(places) == 0


def fold(
    ufunc: _core.ufunc,
    x: ndarray,
    axes: tuple[int, ...],
    dtype: DTypeLike,
    keepdims: bool,
    initial: Any,
    where: ArrayLike,
) -> ndarray:
    """`ufunc.reduce` with `initial=` or `where=`; each is None if absent."""
    # An empty stand-in draws the dtype and the errors from the core, without a launch.
    several = (1, 2) if len(axes) > 1 else 1
    dtype = ufunc.reduce(_core.empty((0, 1, 1), x.dtype), several, dtype).dtype
    shape = reduced_shape(x.shape, axes, keepdims)
    mask = None if where is None else mask_for(where, x.shape)
    start = None if initial is None else _start(initial, dtype)
    x = asarray(x, dtype)

    if ufunc.identity is not None:
        neutral = np.asarray(ufunc.identity).astype(dtype)[()]
    elif start is None:
        raise ValueError(
            f"reduction operation '{ufunc.__name__}' does not have an identity, "
            "so to use a where mask one has to specify 'initial'"
        )
    elif ufunc in _IDEMPOTENT:
        neutral = start
    else:
        return _fold_in_order(ufunc, x, axes, start, mask).reshape(shape)

    if x.size == 0:
        return _core.full(shape, neutral if start is None else start, dtype)
    if mask is not None:
        x = _core.where(mask, x, neutral)
    if ufunc is uf.multiply and start is not None and not is_exact(dtype):
        # The other factors alone may be out of range, so it joins the first.
        x, start = ufunc(start, x, out=x.copy("K"), where=_is_first(x, axes)), None
    total = ufunc.reduce(x, axes, dtype, keepdims=keepdims)
    return total if start is None else ufunc(start, total)


def moment(
    name: str,
    x: ndarray,
    axes: tuple[int, ...],
    dtype: DTypeLike,
    keepdims: bool,
    ddof: float,
    where: ArrayLike,
    mean: ArrayLike,
) -> ndarray:
    """`mean`, `var` or `std` with `where=` or `mean=`; each is None if absent."""
    mask = None if where is None else mask_for(where, x.shape)
    if dtype is None and is_exact(x.dtype):
        dtype = np.dtype(np.float64)
    count: Any
    if mask is None:
        count = np.prod([x.shape[d] for d in axes], dtype=np.int64)
    else:
        count = mask.sum(axes, keepdims=True)

    def average(terms: ndarray, divisor: Any) -> ndarray:
        work = working_dtype(terms.dtype if dtype is None else dtype)
        if mask is not None:
            terms = _core.where(mask, terms, terms.dtype.type(0))
        return asarray(terms.sum(axes, work, keepdims=True) / divisor, work)

    if name == "mean":
        result, natural = average(x, count), x.dtype
    else:
        if mean is None:
            mean, natural = average(x, count), x.dtype
        else:
            mean = mean if np.isscalar(mean) else asarray(mean)
            natural = _core.result_type(x, mean)
        squares = squared_magnitude(asarray(x, working_dtype(x.dtype)) - mean)
        freedom = count - ddof
        result = average(squares, max(freedom, 0) if mask is None else uf.maximum(freedom, 0))
        if name == "std":
            result = uf.sqrt(result)
        natural = np.empty(0, natural).real.dtype
    result = asarray(result, natural if dtype is None else dtype)
    return result if keepdims else result.squeeze(axes)
