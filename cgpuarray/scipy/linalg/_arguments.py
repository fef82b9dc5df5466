"""SciPy's rules for the matrices and right sides that its routines take."""

import functools
from typing import Any

import numpy as np

from ... import _core
from ..._base import warnings
from ..._base.arguments import ArrayLike, is_exact
from ..._core import asarray, ndarray
from ..._routines.manipulation.rearranging import with_rank
from ..._routines.math import ufuncs as uf


def lapack_dtype(*arrays: ndarray) -> np.dtype[Any]:
    """The least of LAPACK's four dtypes that holds the values of all the arrays."""
    return functools.reduce(_core.promote_types, (a.dtype for a in arrays), np.dtype("float32"))


def stack(a: ArrayLike, square: bool = False) -> ndarray:
    """`a` as a stack of matrices. A number is a matrix of one element."""
    if not isinstance(a, ndarray) and hasattr(a, "tocsr"):
        raise ValueError("a dense matrix is needed; call toarray(), or use sparse.linalg")
    a = asarray(a)
    a = a.reshape(1, 1) if a.ndim < 2 and a.size == 1 else a
    if a.ndim < 2:
        raise np.linalg.LinAlgError(f"expected a matrix, but the shape is {a.shape}")
    if square and a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError(f"expected a square matrix, but the shape is {a.shape}")
    return a


def system(
    a: ndarray, b: ArrayLike, rows: int, widens: bool = False
) -> tuple[ndarray, ndarray, Any]:
    """`a` and the columns of `b`, with one dtype and stack; and the key that undoes the columns.

    If it `widens`, integers of any size on both sides give float64.
    """
    b = asarray(b)
    columns, key = (with_rank(b, 1)[:, None], (..., 0)) if b.ndim < 2 else (b, ...)
    if columns.shape[-2] != rows:
        raise ValueError(f"incompatible shapes: a is {a.shape}, and b is {b.shape}")
    dtype = float if widens and is_exact(a.dtype) and is_exact(b.dtype) else lapack_dtype(a, b)
    a, columns = asarray(a, dtype), asarray(columns, dtype)
    if a.shape[:-2] != columns.shape[:-2]:
        shape = np.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
        a, columns = (_core.broadcast_to(x, shape + x.shape[-2:]) for x in (a, columns))
    return a, columns, key


def all_finite(*arrays: ndarray, diagonal: ndarray | None = None) -> bool:
    """Whether no array holds an infinity or a NaN, and no `diagonal` of the first a zero."""
    sound: Any = True if diagonal is None or not diagonal.size else diagonal[..., None] != 0
    for a in arrays:  # Each answer joins the next pass, which saves a launch.
        sound = (uf.isfinite(a) & sound).all() if a.size else sound
    return bool(sound)


def require_finite(wanted: bool, *arrays: ndarray) -> None:
    """Wait for the device and raise as `check_finite` does, if that is `wanted`."""
    if wanted and not all_finite(*arrays):
        raise ValueError("array must not contain infs or NaNs")


def warn(message: str) -> None:
    """Issue SciPy's LinAlgWarning, which its users filter by; without SciPy, its base class."""
    try:
        from scipy.linalg import LinAlgWarning as category  # noqa: N813
    except ImportError:
        category = RuntimeWarning
    warnings.warn(message, category)
