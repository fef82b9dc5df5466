"""Batch norm, for inference and for training, composed of fused reductions and expressions."""

import math

from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._base.arguments import (
    ArrayLike,
    Integers,
    deliver,
    integer_tuple,
    reduced_shape,
    working_dtype,
)
from .._core import ndarray
from .._routines.indexing.take_put import check_target
from .._routines.math.ufuncs import sqrt
from ._support import check_grad, check_result, floating, laid_out_like, parameter, pivoted_mean

__all__ = ["batch_norm", "batch_norm_grad", "batch_norm_training", "batch_norm_training_grad"]


class _Batch:
    """An input, and the axes over which its statistics are taken."""

    def __init__(self, x: ndarray, axis: Integers | None, out: ndarray | None) -> None:
        if x.ndim < 2:
            raise ValueError(f"x must have shape (N, C, *spatial), not {x.shape}")
        check_result(out, x.shape, x.dtype)
        given = (0, *range(2, x.ndim)) if axis is None else integer_tuple(axis)
        self.x, self.out, self.working = x, out, working_dtype(x.dtype)
        self.axes = normalize_axis_tuple(given, x.ndim)
        self.count = math.prod(x.shape[d] for d in self.axes)
        self.shape = reduced_shape(x.shape, self.axes, False)
        self._spread = reduced_shape(x.shape, self.axes, True)

    def spread(self, name: str, value: ArrayLike) -> ndarray:
        """A parameter or a statistic, checked and ready to broadcast against the input."""
        array = parameter(name, value, self.shape, self.x)
        if array is None:
            raise TypeError(f"{name} must be an array of shape {self.shape}, not None")
        return array.astype(self.working, copy=False).reshape(self._spread)

    def gain(self, inv_std: ndarray, weight: ArrayLike) -> ndarray:
        return inv_std if weight is None else inv_std * self.spread("weight", weight)

    def finish(self, result: ndarray) -> ndarray:
        return deliver(laid_out_like(result.astype(self.x.dtype, copy=False), self.x), self.out)

    def normalized(
        self, mean: ndarray, inv_std: ndarray, weight: ArrayLike, bias: ArrayLike
    ) -> ndarray:
        y = (self.x - mean) * self.gain(inv_std, weight)
        return self.finish(y if bias is None else y + self.spread("bias", bias))

    def sums(self, grad: ndarray, mean: ndarray, inv_std: ndarray) -> tuple[ndarray, ndarray]:
        """The gradients for the weight and the bias, ready to broadcast."""
        check_grad(grad, self.x.shape)
        along = ((self.x - mean) * grad).sum(self.axes, keepdims=True) * inv_std
        return along, grad.sum(self.axes, self.working, keepdims=True)

    def gradients(
        self, grad_x: ndarray, sums: tuple[ndarray, ndarray], weight: ArrayLike
    ) -> tuple[ndarray, ndarray, ndarray]:
        dtype = self.working if weight is None else _core.asarray(weight).dtype
        grad_weight, grad_bias = (s.reshape(self.shape).astype(dtype, copy=False) for s in sums)
        return self.finish(grad_x), grad_weight, grad_bias


def _inverse_std(var: ndarray, eps: float) -> ndarray:
    if not eps >= 0:
        raise ValueError(f"eps must be at least 0, not {eps}")
    return 1 / sqrt(var + float(eps))


def batch_norm(
    x: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    weight: ArrayLike = None,
    bias: ArrayLike = None,
    *,
    eps: float = 1e-5,
    axis: Integers | None = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return ``(x - mean) / sqrt(var + eps) * weight + bias`` with given statistics, for inference.

    Parameters
    ----------
    x : array_like
        Of shape ``(N, C, *spatial)`` or ``(N, C)``, and a floating dtype.
    mean, var, weight, bias : array_like
        Of the shape of `x` without `axis`. Their dtype is that of `x`, or float32 if `x` holds
        halves. `weight` and `bias` are optional.
    eps : float
    axis : int or sequence of int, optional
        The axes that share their statistics: by default all but the channels. ``(0,)`` gives each
        activation its own.
    out : ndarray, optional
        With the shape and dtype of `x`.

    Returns
    -------
    ndarray
        Like `x`. It is deferred, so it fuses with the activation that follows.
    """
    batch = _Batch(floating("batch_norm", x=x)[0], axis, out)
    inv_std = _inverse_std(batch.spread("var", var), eps)
    return batch.normalized(batch.spread("mean", mean), inv_std, weight, bias)


def batch_norm_grad(
    grad: ArrayLike,
    x: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    weight: ArrayLike = None,
    *,
    eps: float = 1e-5,
    axis: Integers | None = None,
    out: ndarray | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Return the gradients for `x`, the weight and the bias, given that of `batch_norm`.

    `out` receives the one for `x`.
    """
    grad, x = floating("batch_norm_grad", grad=grad, x=x)
    batch = _Batch(x, axis, out)
    inv_std = _inverse_std(batch.spread("var", var), eps)
    sums = batch.sums(grad, batch.spread("mean", mean), inv_std)
    return batch.gradients(grad * batch.gain(inv_std, weight), sums, weight)


def batch_norm_training(
    x: ArrayLike,
    running_mean: ndarray | None = None,
    running_var: ndarray | None = None,
    weight: ArrayLike = None,
    bias: ArrayLike = None,
    *,
    momentum: float = 0.1,
    eps: float = 1e-5,
    axis: Integers | None = None,
    out: ndarray | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Apply `batch_norm` with the batch's own mean and biased variance.

    Parameters
    ----------
    x, weight, bias, eps, axis, out
        As in `batch_norm`.
    running_mean, running_var : ndarray, optional
        Updated in place, the second with the unbiased variance. An empty batch leaves them alone.
    momentum : float
        The share of this batch in the running statistics.

    Returns
    -------
    y, mean, inv_std : ndarray
        The last two are for `batch_norm_training_grad`, and float32 if `x` holds halves. `inv_std`
        is ``1 / sqrt(var + eps)``.
    """
    (x,) = floating("batch_norm_training", x=x)
    batch = _Batch(x, axis, out)
    if batch.count == 1:
        raise ValueError(
            f"training needs more than one value for each statistic, but x has shape {x.shape} "
            f"and the axes are {batch.axes}"
        )
    if not 0 <= momentum <= 1:
        raise ValueError(f"momentum must lie between 0 and 1, not {momentum}")
    olds = []
    for name, running in (("running_mean", running_mean), ("running_var", running_var)):
        if running is not None:
            check_target(running, f"batch_norm_training ({name})")
        olds.append(None if running is None else batch.spread(name, running))

    if batch.count:
        wide = x.astype(batch.working, copy=False)  # Two reductions of one dtype share a pass.
        mean, var = pivoted_mean(wide, batch.axes), wide.var(batch.axes, keepdims=True)
        del wide
    else:
        mean = x.sum(batch.axes, batch.working, keepdims=True)
        var = mean + 1
    inv_std = _inverse_std(var, eps)
    y = batch.normalized(mean, inv_std, weight, bias)

    share = float(momentum)
    news = ((mean, share), (var, share * batch.count / (batch.count - 1)))
    for running, old, (new, factor) in zip((running_mean, running_var), olds, news, strict=True):
        if running is not None and old is not None and batch.count:
            running[...] = (old * (1 - share) + new * factor).reshape(batch.shape)
    return y, mean.reshape(batch.shape), inv_std.reshape(batch.shape)


def batch_norm_training_grad(
    grad: ArrayLike,
    x: ArrayLike,
    mean: ArrayLike,
    inv_std: ArrayLike,
    weight: ArrayLike = None,
    *,
    axis: Integers | None = None,
    out: ndarray | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Return the gradients for `x`, the weight and the bias, given that of `batch_norm_training`.

    `mean` and `inv_std` are what that returned. `out` receives the gradient for `x`.
    """
    grad, x = floating("batch_norm_training_grad", grad=grad, x=x)
    batch = _Batch(x, axis, out)
    mean, inv_std = batch.spread("mean", mean), batch.spread("inv_std", inv_std)
    along, total = sums = batch.sums(grad, mean, inv_std)
    each = 1 / max(batch.count, 1)
    centred = grad - total * each - (x - mean) * (inv_std * along * each)
    return batch.gradients(centred * batch.gain(inv_std, weight), sums, weight)
