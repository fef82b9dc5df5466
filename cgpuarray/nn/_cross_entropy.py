"""The cross-entropy loss and its gradient, composed of fused reductions."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.arguments import ArrayLike, along, is_exact, reduced_shape, working_dtype
from .._core import ndarray, where
from .._routines.indexing.take_put import select_along, take_along_axis, where_it_is
from .._routines.math.ufuncs import exp, log
from ._support import check_grad, floating, laid_out_like, parameter

__all__ = ["cross_entropy", "cross_entropy_grad"]


class _Loss:
    """Each loss is ``-sum(q * log_softmax(logits))``, where q is `hard` at `labels` plus `soft`.

    Either part may be None. All arrays keep the class axis, so that they broadcast.
    """

    labels: Any = None
    hard: Any = None
    soft: Any = None

    def __init__(
        self,
        logits: ndarray,
        target: ArrayLike,
        weight: ArrayLike,
        axis: int | None,
        ignore_index: int,
        reduction: str,
        smoothing: float,
    ) -> None:
        if reduction not in ("mean", "sum", "none"):
            raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
        if not 0 <= smoothing <= 1:
            raise ValueError(f"label_smoothing must lie between 0 and 1, not {smoothing}")
        self.axis = normalize_axis_index(
            int(logits.ndim > 1) if axis is None else axis, logits.ndim
        )
        self.classes = logits.shape[self.axis]
        if self.classes == 0:
            raise ValueError(f"the logits {logits.shape} have no classes along axis {self.axis}")
        self.logits, self.working = logits, working_dtype(logits.dtype)
        self.shape = reduced_shape(logits.shape, [self.axis], False)
        self.kept = reduced_shape(logits.shape, [self.axis], True)
        weights = parameter("weight", weight, (self.classes,), logits)
        weights = None if weights is None else weights.astype(self.working, copy=False).view()

        target = where_it_is(target)
        exact = is_exact(target.dtype)
        wanted = self.shape if exact else logits.shape
        if target.shape != wanted:
            raise ValueError(
                f"target is {target.dtype} of shape {target.shape}, but for logits {logits.shape} "
                f"it must be integer labels {self.shape} or probabilities {logits.shape}"
            )
        with logits.device:
            if exact:
                self._from_labels(target, weights, ignore_index, float(smoothing))
            else:
                self._from_probabilities(target, weights, float(smoothing))
        self.most = logits.max(self.axis, keepdims=True).astype(self.working, copy=False)
        self.total = self.over_classes(exp(logits - self.most))

    def _from_labels(self, target: Any, weights: Any, ignored: int, smoothing: float) -> None:
        target = target.astype("uint64" if target.dtype == "uint64" else "int64", copy=False)
        counts = target != ignored
        labels = _core._in_range((target * counts)[None], self.classes, self.axis, "cross_entropy")
        self.labels = _core.asarray(labels, "int64").reshape(self.kept)
        self.counts = _core.asarray(counts).reshape(self.kept)
        share = self.counts.astype(self.working)
        self.share = share if weights is None else share * select_along(weights, self.labels, 0)
        self.hard = self.share * (1 - smoothing)
        if smoothing:
            soft = share * (smoothing / self.classes)
            soft = soft if weights is None else soft * self.by_class(weights)
            self.soft = _core.broadcast_to(soft, self.logits.shape)

    def _from_probabilities(self, target: Any, weights: Any, smoothing: float) -> None:
        soft: Any = parameter("target", target, self.logits.shape, self.logits)
        soft = soft.astype(self.working, copy=False) * (1 - smoothing) + smoothing / self.classes
        self.soft = soft if weights is None else soft * self.by_class(weights)

    def by_class(self, vector: ndarray) -> ndarray:
        return vector[(..., *[None] * (self.logits.ndim - 1 - self.axis))]

    def over_classes(self, x: ndarray) -> ndarray:
        return x.sum(self.axis, keepdims=True)

    def weighted(self, q: ndarray, logits: ndarray) -> ndarray:
        """``-q * log_softmax`` of these logits. An impossible class of no weight adds nothing."""
        surprise = log(self.total) - (logits - self.most)
        return where((q == 0) & (surprise == math.inf), 0, q * surprise)

    def divisor(self) -> ndarray | int:
        """What the sum of the losses is divided by, for their mean."""
        return self.total.size if self.labels is None else self.share.sum()

    def unless_ignored(self, x: ndarray) -> ndarray:
        """Zero where the label is ignored, whatever the logits hold there."""
        return x if self.labels is None else where(self.counts, x, 0)


def cross_entropy(
    logits: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike = None,
    *,
    axis: int | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> ndarray:
    """Return the cross-entropy between ``softmax(logits)`` and a target, as PyTorch's does.

    Parameters
    ----------
    logits : array_like
        Of shape ``(N, C, *spatial)``, ``(N, C)`` or ``(C,)``, and a floating dtype.
    target : array_like
        Integer labels, of that shape without the classes; or probabilities, of that shape. A label
        outside ``range(C)`` raises ValueError: when the result is read, if it lives on the device.
    weight : array_like, optional
        One for each class. With labels, the mean is divided by the sum of their weights.
    axis : int, optional
        Where the classes are, if not on axis 1.
    ignore_index : int
        A label that adds nothing to the loss, and does not count in the mean.
    reduction : {"mean", "sum", "none"}
    label_smoothing : float
        The share of the target that is spread evenly over the classes.

    Returns
    -------
    ndarray
        With the dtype of `logits`. Halves are computed in float32.
    """
    (x,) = floating("cross_entropy", logits=logits)
    loss = _Loss(x, target, weight, axis, ignore_index, reduction, label_smoothing)
    losses: Any = 0
    if loss.labels is not None:
        chosen = take_along_axis(x, loss.labels, loss.axis)
        losses = loss.weighted(loss.hard, chosen)
    if loss.soft is not None:
        losses = losses + loss.over_classes(loss.weighted(loss.soft, x))
    losses = loss.unless_ignored(losses)
    if reduction == "none":
        return losses[along(loss.axis, 0)].astype(x.dtype, copy=False)
    result = losses.sum() / loss.divisor() if reduction == "mean" else losses.sum()
    return result.astype(x.dtype, copy=False)


def cross_entropy_grad(
    grad: ArrayLike,
    logits: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike = None,
    *,
    axis: int | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> ndarray:
    """Return the gradient for `logits`, given the one for the result of `cross_entropy`.

    `grad` is a number (1, or the scale of the loss), or an array with the shape of that result.
    """
    (x,) = floating("cross_entropy_grad", logits=logits)
    loss = _Loss(x, target, weight, axis, ignore_index, reduction, label_smoothing)
    with x.device:
        grad = _core.asarray(grad, loss.working)
        classes = loss.by_class(_core._iota(loss.classes))
    if grad.ndim:
        check_grad(grad, loss.shape if reduction == "none" else ())
        grad = grad.reshape(loss.kept)
    q: Any = 0
    mass: Any = 0
    if loss.labels is not None:
        q, mass = where(classes == loss.labels, loss.hard, 0), loss.hard
    if loss.soft is not None:
        q, mass = q + loss.soft, mass + loss.over_classes(loss.soft)
    factor = grad / loss.divisor() if reduction == "mean" else grad
    result = loss.unless_ignored((exp(x - loss.most) * (mass / loss.total) - q) * factor)
    return laid_out_like(result.astype(x.dtype, copy=False), x)
