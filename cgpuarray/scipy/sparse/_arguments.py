"""SciPy's rules for the dtypes, shapes, scalars and index arrays of sparse matrices."""

import operator
import sys
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import integer_tuple
from ..._core import asarray, ndarray
from ._pattern import INT32, INT64, DType, Pattern, Shape


class SparseWarning(Warning):
    """The base class of warnings about sparse matrices."""


class SparseEfficiencyWarning(SparseWarning):
    """An operation is slow in this format, or makes a result that is hardly sparse."""


def warn_of_cost(message: str) -> None:
    """Issue a SparseEfficiencyWarning at the user's line."""
    _core._warn(message, SparseEfficiencyWarning)


def is_scipys(x: Any) -> bool:
    """Whether `x` is one of SciPy's sparse arrays or matrices."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and module.issparse(x)


def is_scalar(x: Any) -> bool:
    """Whether `x` is a number, or an array of either library with no axes."""
    if isinstance(x, ndarray | np.ndarray | np.generic):
        return x.ndim == 0 and x.dtype.kind in "biufc"
    return isinstance(x, int | float | complex)


def is_dense(x: Any) -> bool:
    """Whether `x` is an array or a sequence of numbers, to which an operator does not yield."""
    return isinstance(x, ndarray | np.ndarray | list | tuple)


def value_dtype(dtype: Any) -> DType:
    """`dtype`, which must be one that sparse matrices hold."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biufc" or dtype.char in "egG":
        raise ValueError(
            f"sparse matrices do not support dtype {dtype}; they hold bools, integers, and real "
            "or complex floats of single or double precision"
        )
    return dtype.newbyteorder("=")


def values_of(x: Any, dtype: Any = None, copy: bool = False) -> ndarray:
    """`x` on the device, in a dtype that sparse matrices hold."""
    if not isinstance(x, ndarray) and not _core._holds_device_array(x):
        is_foreign = hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray)
        # With no dtype, a list's ints beyond int64 would pass through floats.
        exact = np.uint64 if dtype is not None and np.dtype(dtype) == np.uint64 else None
        x = x if is_foreign else np.asarray(x, exact)
    if dtype is not None or isinstance(x, np.ndarray):
        dtype = value_dtype(x.dtype if dtype is None else dtype)
    x = asarray(x, dtype, copy=copy or None)
    value_dtype(x.dtype)
    return x


def widened(x: ndarray) -> ndarray:
    """`x`, but in float32 if it has half precision, which a ufunc gives for small integers."""
    return x.astype(np.float32) if x.itemsize == 2 and x.dtype.kind not in "iu" else x


def checked_shape(shape: Any, allow_vector: bool) -> tuple[int, ...]:
    """`shape` as a tuple of one or two lengths."""
    lengths = tuple(map(operator.index, shape)) if np.iterable(shape) else integer_tuple(shape)
    if len(lengths) != 2 and not (allow_vector and len(lengths) == 1):
        ranks = "1 or 2" if allow_vector else "2"
        raise ValueError(f"the shape must have length {ranks}, but is {lengths}")
    if min(lengths) < 0:
        raise ValueError(f"'shape' elements cannot be negative, as in {lengths}")
    return lengths


def grid_of(shape: tuple[int, ...]) -> Shape:
    """The rows and columns in which a shape is stored: a vector is one row."""
    return (1, *shape)[-2], shape[-1]


def index_vector(x: Any, name: str) -> ndarray:
    """A copy of `x` as a vector of int32, or of int64 if its dtype needs that."""
    x = asarray(x)
    if x.ndim != 1:
        raise ValueError(f"{name} must be 1-D, but has shape {x.shape}")
    if x.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be integers, not {x.dtype}")
    return x.astype(INT32 if _core.can_cast(x.dtype, INT32) else INT64)


def _outside(x: ndarray, length: int) -> ndarray:
    return (x < 0) | (x >= length)


def _complain(x: ndarray, length: int, name: str) -> None:
    if x.size and (least := int(x.min())) < 0:
        raise ValueError(f"negative {name}: {least}")
    if x.size and (greatest := int(x.max())) >= length:
        raise ValueError(f"{name} {greatest} exceeds matrix dimension {length}")


def checked_coordinates(shape: Shape, rows: ndarray, columns: ndarray) -> Pattern:
    """The pattern of index vectors that nobody else holds. Checking them waits."""
    if rows.size != columns.size:
        raise ValueError(
            f"all index and data arrays must have the same length, not {rows.size} and "
            f"{columns.size}"
        )
    if rows.size and (_outside(rows, shape[0]) | _outside(columns, shape[1])).any():
        _complain(rows, shape[0], "row index")
        _complain(columns, shape[1], "column index")
    return Pattern(shape, columns, rows=rows)


def checked_rows(shape: Shape, indices: ndarray, indptr: ndarray) -> Pattern:
    """The same for compressed rows. Indices past the last row are dropped."""
    if indptr.size != shape[0] + 1:
        raise ValueError(f"index pointer size {indptr.size} should be {shape[0] + 1}")
    falls, stray = (indptr[1:] < indptr[:-1]).any(), _outside(indices, shape[1]).any()
    first, last, falls, stray = asarray([indptr[0], indptr[-1], falls, stray]).tolist()
    if first != 0:
        raise ValueError(f"index pointer should start with 0, not {first}")
    if falls:
        raise ValueError("indptr must be a non-decreasing sequence")
    if last > indices.size:
        raise ValueError(f"indptr ends at {last}, but there are only {indices.size} indices")
    if stray:
        _complain(indices[:last], shape[1], "index")
    return Pattern(shape, indices[:last], indptr)


def axis_of(axis: Any, ndim: int) -> int | None:
    """The one axis that a reduction takes, counted in a matrix of which a vector is one row."""
    if axis is None:
        return None
    axes = axis if isinstance(axis, tuple) else (axis,)
    if not all(isinstance(each, int | np.integer) for each in axes):
        raise TypeError(f"axis must be an integer or a tuple of integers, not {axis!r}")
    if not all(-ndim <= each < ndim for each in axes):
        raise ValueError(f"axis out of range: {axis}, for {ndim} dimensions")
    if len({each % ndim for each in axes}) != len(axes) or not axes:
        raise ValueError(f"axis must name different axes, and at least one, but is {axis}")
    return None if len(axes) == ndim else int(axes[0]) % ndim
