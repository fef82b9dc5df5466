"""Softmax and its logarithm, with their gradients."""

from collections.abc import Callable

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.arguments import ArrayLike, working_dtype
from .._core import ndarray
from .._routines.math.ufuncs import exp, log
from . import _rows
from ._support import floating

__all__ = ["log_softmax", "log_softmax_grad", "softmax", "softmax_grad"]


def _along(job: int, composed: Callable[..., ndarray], axis: int, *arrays: ndarray) -> ndarray:
    """Use the row kernel where `axis` is the fastest and fits it, and else fused reductions."""
    x = arrays[0]
    axis = normalize_axis_index(axis, x.ndim)
    if arrays[-1].shape != x.shape:
        raise ValueError(f"grad has shape {arrays[-1].shape}, but y has shape {x.shape}")
    if x.size == 0:
        return _core.empty_like(x)
    if abs(x.strides[axis]) == x.itemsize:
        if axis == x.ndim - 1 and _rows.fits(job, x):
            return _rows.run(job, *arrays)[0]
        order = [*range(axis), *range(axis + 1, x.ndim), axis]
        moved = [a.transpose(order) for a in arrays]
        if _rows.fits(job, moved[0]):
            return _rows.run(job, *moved)[0].transpose([order.index(d) for d in range(x.ndim)])
    wide = [a.astype(working_dtype(x.dtype), copy=False) for a in arrays]
    return composed(axis, *wide).astype(x.dtype, copy=False)


def _softmax(axis: int, x: ndarray) -> ndarray:
    most = x.max(axis, keepdims=True)
    return exp(x - most) / exp(x - most).sum(axis, keepdims=True)


def _log_softmax(axis: int, x: ndarray) -> ndarray:
    most = x.max(axis, keepdims=True)
    return x - most - log(exp(x - most).sum(axis, keepdims=True))


def _softmax_grad(axis: int, y: ndarray, grad: ndarray) -> ndarray:
    return y * (grad - (grad * y).sum(axis, keepdims=True))


def _log_softmax_grad(axis: int, y: ndarray, grad: ndarray) -> ndarray:
    return grad - exp(y) * grad.sum(axis, keepdims=True)


def softmax(x: ArrayLike, axis: int = -1) -> ndarray:
    """Return ``exp(x) / exp(x).sum(axis)``, without overflow. Halves are computed in float32."""
    return _along(_rows.SOFTMAX, _softmax, axis, *floating("softmax", x=x))


def log_softmax(x: ArrayLike, axis: int = -1) -> ndarray:
    """Return the logarithm of ``softmax(x, axis)``, without its underflow."""
    return _along(_rows.LOG_SOFTMAX, _log_softmax, axis, *floating("log_softmax", x=x))


def softmax_grad(grad: ArrayLike, y: ArrayLike, axis: int = -1) -> ndarray:
    """Return the gradient for `x`, given the one for ``y = softmax(x, axis)``."""
    arrays = floating("softmax_grad", y=y, grad=grad)
    return _along(_rows.SOFTMAX + _rows.GRADIENT, _softmax_grad, axis, *arrays)


def log_softmax_grad(grad: ArrayLike, y: ArrayLike, axis: int = -1) -> ndarray:
    """Return the gradient for `x`, given the one for ``y = log_softmax(x, axis)``."""
    arrays = floating("log_softmax_grad", y=y, grad=grad)
    return _along(_rows.LOG_SOFTMAX + _rows.GRADIENT, _log_softmax_grad, axis, *arrays)
