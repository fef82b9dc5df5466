"""Running sums and products, and the methods of a ufunc that go beyond `reduce`."""

from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike, deliver, dense_vector
from ..._core import asarray, ndarray, ufunc
from . import ufuncs as uf

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum"]


def _one_axis(method: str, axis: Any, ndim: int) -> Any:
    """NumPy lets None or a tuple stand for an axis, if they come to just one."""
    if ndim == 0 or not (axis is None or isinstance(axis, tuple)):
        return axis
    axes = range(ndim) if axis is None else axis
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes, but got axis={axis}")
    return axes[0]


def _one_out(out: Any) -> Any:
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError(f"the 'out' tuple must have exactly one entry, not {len(out)}")
        return out[0]
    return None if out is ... else out


def _dtype_for(op: ufunc, x: ndarray, dtype: DTypeLike, out: Any) -> DTypeLike:
    """As in NumPy, the dtype defaults to the one in which `op` would combine `out` with `x`."""
    if dtype is None and isinstance(out, ndarray) and (op.nin, op.nout) == (2, 1):
        return op(_core.empty(0, out.dtype), _core.empty(0, x.dtype)).dtype
    return dtype


def accumulate(
    self: ufunc,
    array: ArrayLike,
    /,
    axis: Any = 0,
    dtype: DTypeLike = None,
    out: Any = None,
) -> ndarray:
    """Combine the elements along an axis with this ufunc, keeping every partial result.

    Parameters
    ----------
    array : array_like
    axis : int
    dtype : dtype, optional
        The dtype of the results. Halves are combined in float32, and rounded as they are stored.
    out : ndarray, optional
        Destination with the shape of `array`.

    Returns
    -------
    ndarray

    Notes
    -----
    A ufunc that cannot be regrouped, such as `subtract`, gives each line to a single thread.
    """
    x, out = asarray(array), _one_out(out)
    axis = _one_axis("accumulate", axis, x.ndim)
    return deliver(_core._accumulate(self, x, axis, _dtype_for(self, x, dtype, out)), out, "unsafe")


def _starts(op: ufunc, indices: ArrayLike, x: ndarray, axis: Any) -> ndarray:
    """The indices of `reduceat` on the device. Those from the host are checked now."""
    if isinstance(indices, list | tuple | range) and all(map(np.isscalar, indices)):
        indices = np.array(indices, "int64")
    starts = indices if isinstance(indices, np.ndarray) else asarray(indices)
    if starts.ndim != 1:
        raise ValueError(f"indices must be a vector, but have shape {starts.shape}")
    if not _core.can_cast(starts.dtype, "int64"):
        raise TypeError(f"indices of dtype {starts.dtype} cannot be cast safely to int64")
    if isinstance(starts, np.ndarray) and x.ndim:
        length = x.shape[normalize_axis_index(axis, x.ndim)]
        if (outside := starts[(starts < 0) | (starts >= length)]).size:
            raise IndexError(
                f"index {outside[0]} out-of-bounds in {op.__name__}.reduceat [0, {length})"
            )
    elif x.ndim and x.shape[axis]:
        starts = _core._in_range(
            starts.astype("int64", copy=False), x.shape[axis], axis % x.ndim, "reduceat"
        )
    return dense_vector(starts, "int64")


def reduceat(
    self: ufunc,
    array: ArrayLike,
    /,
    indices: ArrayLike,
    axis: Any = 0,
    dtype: DTypeLike = None,
    out: Any = None,
) -> ndarray:
    """Combine the elements in each of several segments of an axis with this ufunc.

    Parameters
    ----------
    array : array_like
    indices : array_like of int
        Where each segment starts. It runs up to the next index, or the last one to the end. If the
        next index is no greater, the segment is a single element.
    axis, dtype, out
        As for `accumulate`.

    Returns
    -------
    ndarray
        With one element for each index along `axis`.
    """
    x, out = asarray(array), _one_out(out)
    axis = _one_axis("reduceat", axis, x.ndim)
    starts, dtype = _starts(self, indices, x, axis), _dtype_for(self, x, dtype, out)
    result = _core._reduceat(self, x, axis, dtype, starts)
    if self in (uf.add, uf.subtract, uf.multiply):
        result = _core._trap(result, "reduceat", x)
    if self is uf.power and result.dtype.kind == "i":
        # The two agree unless a segment has a negative number after its first, which is its base.
        added, taken = (
            _core._reduceat(op, x < 0, axis, "int64", starts) for op in (uf.add, uf.subtract)
        )
        result = _core._check(result, added != taken, None)
    return deliver(result, out, "unsafe")


def outer(self: ufunc, A: ArrayLike, B: ArrayLike, /, **kwargs: Any) -> Any:
    """Apply this ufunc to every pair of an element of `A` and one of `B`.

    Parameters
    ----------
    A, B : array_like
    **kwargs
        Those of the ufunc itself.

    Returns
    -------
    ndarray
        Of shape ``A.shape + B.shape``. It is deferred, like any elementwise result.
    """
    if self.nin != 2:
        raise ValueError(f"outer product only supported for binary functions, not {self.__name__}")
    left, right = asarray(A), asarray(B)
    return self(left[(..., *[None] * right.ndim)], right, **kwargs)


def _running(op: ufunc, a: ArrayLike, axis: Any, dtype: DTypeLike, out: ndarray | None) -> ndarray:
    x = asarray(a)
    if axis is None or x.ndim == 0:
        x, axis = x.ravel(), 0 if axis is None else axis
    if out is None:
        return _core._accumulate(op, x, axis, dtype)
    return deliver(_core._accumulate(op, x, axis, _dtype_for(op, x, dtype, out)), out, "unsafe")


def cumsum(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Compute the running sums along an axis.

    Parameters
    ----------
    a : array_like
    axis : int, optional
        By default the elements are taken in row-major order, and the result is flat.
    dtype : dtype, optional
        The dtype of the sums. Bools and narrow integers default to 64 bits.
    out : ndarray, optional
        Destination with the result's shape.

    Returns
    -------
    ndarray

    Notes
    -----
    Floats are added in groups, so the last bits differ from NumPy's, but not from run to run.
    """
    return _running(uf.add, a, axis, dtype, out)


def cumprod(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Compute the running products along an axis. The parameters are those of `cumsum`."""
    return _running(uf.multiply, a, axis, dtype, out)


def _cumulative(
    op: ufunc, a: ArrayLike, axis: Any, dtype: DTypeLike, out: Any, include_initial: bool
) -> ndarray:
    x = asarray(a)
    if axis is None and x.ndim > 1:
        raise ValueError(f"`axis` is required for an array of {x.ndim} dimensions")
    if not include_initial:
        return _running(op, x, axis, dtype, out)
    rest = _running(op, x, axis, _dtype_for(op, x, dtype, out), None)
    axis = normalize_axis_index(0 if axis is None else axis, rest.ndim)
    first = _core.full((*rest.shape[:axis], 1, *rest.shape[axis + 1 :]), op.identity, rest.dtype)
    return deliver(_core._concatenate([first, rest], axis, None), out, "unsafe")


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Compute the running sums along an axis, as the Array API spells it.

    Parameters
    ----------
    x : array_like
    axis : int, optional
        Required if `x` has more than one dimension.
    dtype, out
        As for `cumsum`.
    include_initial : bool
        Whether each line starts with a zero, and so is longer by one.

    Returns
    -------
    ndarray
    """
    return _cumulative(uf.add, x, axis, dtype, out, include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Compute the running products, starting from one. See `cumulative_sum`."""
    return _cumulative(uf.multiply, x, axis, dtype, out, include_initial)
