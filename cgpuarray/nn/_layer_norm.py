"""Layer norm and RMS norm, with their gradients."""

import math

from .. import _core
from .._base.arguments import ArrayLike, working_dtype
from .._core import ndarray
from .._routines.math.ufuncs import sqrt
from . import _rows
from ._support import floating, parameter, pivoted_mean

__all__ = ["layer_norm", "layer_norm_grad", "rms_norm", "rms_norm_grad"]


def _flatten(
    x: ndarray, weight: ArrayLike, bias: ArrayLike, eps: float
) -> tuple[ndarray, ndarray | None, ndarray | None, tuple[int, ...]]:
    """Check the arguments, and merge the axes that the parameters cover. Also give their shape."""
    if x.ndim == 0:
        raise ValueError("x must have at least one dimension")
    if not eps >= 0:
        raise ValueError(f"eps must be at least 0, not {eps}")
    weight, bias = (p if p is None else _core.asarray(p) for p in (weight, bias))
    rank = next((p.ndim for p in (weight, bias) if p is not None), 1)
    shape = x.shape[-max(rank, 1) :]
    weight, bias = parameter("weight", weight, shape, x), parameter("bias", bias, shape, x)
    if weight is not None and bias is not None and weight.dtype != bias.dtype:
        raise TypeError(f"weight is {weight.dtype}, but bias is {bias.dtype}")
    if rank > 1:
        x = x.reshape(*x.shape[:-rank], math.prod(shape))
        weight, bias = (p if p is None else p.ravel() for p in (weight, bias))
    return x, weight, bias, shape


def _statistics(job: int, x: ndarray, eps: float) -> tuple[ndarray | float, ndarray]:
    """Each row's mean and scale, by fused reductions."""
    x = x.astype(working_dtype(x.dtype), copy=False)
    if job == _rows.RMS_NORM:
        return 0.0, 1 / sqrt((x * x).mean(-1, keepdims=True) + eps)
    return pivoted_mean(x, (x.ndim - 1,)), 1 / sqrt(x.var(-1, keepdims=True) + eps)


def _norm(job: int, given: ndarray, weight: ArrayLike, bias: ArrayLike, eps: float) -> ndarray:
    x, weight, bias, _ = _flatten(given, weight, bias, eps)
    if _rows.fits(job, x):
        (y,) = _rows.run(job, x, weight=weight, bias=bias, eps=eps)
    else:
        mean, scale = _statistics(job, x, eps)
        y = (x - mean) * scale
        y = y if weight is None else y * weight
        y = (y if bias is None else y + bias).astype(x.dtype, copy=False)
    return y if x is given else y.reshape(given.shape)


def _norm_grad(
    job: int, given: ndarray, grad: ndarray, weight: ArrayLike, eps: float
) -> list[ndarray]:
    """Return the gradients for `x` and for each of the job's parameters."""
    if grad.shape != given.shape:
        raise ValueError(f"grad has shape {grad.shape}, but x has shape {given.shape}")
    x, weight, _, shape = _flatten(given, weight, None, eps)
    grad, working = grad.reshape(x.shape), working_dtype(x.dtype)
    if _rows.fits(job + _rows.GRADIENT, x):
        grad_x, *sums = _rows.run(job + _rows.GRADIENT, x, grad, weight=weight, eps=eps)
    else:
        mean, scale = _statistics(job, x, eps)
        scaled = grad.astype(working) * (1 if weight is None else weight)
        along = (scaled * ((x - mean) * scale)).mean(-1, keepdims=True)
        centre = scaled.mean(-1, keepdims=True) if job == _rows.LAYER_NORM else 0
        grad_x = ((scaled - centre - (x - mean) * scale * along) * scale).astype(x.dtype)
        rows = tuple(range(x.ndim - 1))
        sums = [((x - mean) * scale * grad).sum(rows)]
        sums += [grad.sum(rows, working)] if job == _rows.LAYER_NORM else []
    dtype = x.dtype if weight is None else weight.dtype
    sums = [total.astype(dtype, copy=False).reshape(shape) for total in sums]
    return [grad_x.reshape(given.shape), *sums]


def layer_norm(
    x: ArrayLike, weight: ArrayLike = None, bias: ArrayLike = None, *, eps: float = 1e-5
) -> ndarray:
    """Return ``(x - mean) / sqrt(var + eps) * weight + bias``, over the last axis.

    Parameters
    ----------
    x : array_like
        Of a floating dtype. Statistics are computed in at least float32.
    weight, bias : array_like, optional
        Of the shape of the last axis; with more dimensions, they choose as many last axes. Their
        dtype is that of `x`, or float32 if `x` holds halves.
    eps : float
        Added to the variance, which is the biased one.
    """
    return _norm(_rows.LAYER_NORM, floating("layer_norm", x=x)[0], weight, bias, eps)


def rms_norm(x: ArrayLike, weight: ArrayLike = None, *, eps: float = 1e-5) -> ndarray:
    """Return ``x / sqrt(mean(x**2) + eps) * weight``. The arguments are those of `layer_norm`."""
    return _norm(_rows.RMS_NORM, floating("rms_norm", x=x)[0], weight, None, eps)


def layer_norm_grad(
    grad: ArrayLike, x: ArrayLike, weight: ArrayLike = None, *, eps: float = 1e-5
) -> tuple[ndarray, ndarray, ndarray]:
    """Return the gradients for `x`, the weight and the bias, given that of `layer_norm`."""
    x, grad = floating("layer_norm_grad", x=x, grad=grad)
    grad_x, grad_weight, grad_bias = _norm_grad(_rows.LAYER_NORM, x, grad, weight, eps)
    return grad_x, grad_weight, grad_bias


def rms_norm_grad(
    grad: ArrayLike, x: ArrayLike, weight: ArrayLike = None, *, eps: float = 1e-5
) -> tuple[ndarray, ndarray]:
    """Return the gradients for `x` and the weight, given that of `rms_norm`."""
    x, grad = floating("rms_norm_grad", x=x, grad=grad)
    grad_x, grad_weight = _norm_grad(_rows.RMS_NORM, x, grad, weight, eps)
    return grad_x, grad_weight
