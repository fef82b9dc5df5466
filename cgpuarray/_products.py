"""Products composed from `matmul`."""

import math

from . import _core
from ._core import asarray, ndarray
from ._shapes import moveaxis
from ._support import ArrayLike, check_out, deliver

__all__ = ["dot"]


def _contract(a: ndarray, b: ndarray) -> ndarray:
    axis = max(b.ndim - 2, 0)
    length = a.shape[-1]
    if length != b.shape[axis]:
        raise ValueError(
            f"shapes {a.shape} and {b.shape} not aligned: "
            f"{length} (dim {a.ndim - 1}) != {b.shape[axis]} (dim {axis})"
        )
    if a.ndim == 1 or b.ndim <= 2:
        return _core.matmul(a, b)
    b = moveaxis(b, axis, 0)
    rows, columns = a.shape[:-1], b.shape[1:]
    product = a.reshape(math.prod(rows), length) @ b.reshape(length, math.prod(columns))
    return product.reshape(rows + columns)


def dot(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Sum products over the last axis of `a` and the second to last, or only, axis of `b`.

    Parameters
    ----------
    a, b : array_like
        If either is a scalar, this is plain multiplication.
    out : ndarray, optional
        C-contiguous, with exactly the result's shape and dtype.

    Returns
    -------
    ndarray
        With the other axes of `a`, then the other axes of `b`.
    """
    a, b = asarray(a), asarray(b)
    result = _contract(a, b) if a.ndim and b.ndim else a * b
    if out is not None:
        check_out(out, result.shape)
        if out.dtype != result.dtype or not out.flags.c_contiguous:
            raise ValueError(
                f"out must be a C-contiguous array of {result.dtype}, "
                f"but has dtype {out.dtype} and strides {out.strides}"
            )
    return deliver(result, out)
