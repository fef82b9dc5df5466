"""Dropout and its gradient."""

from typing import Any

from .. import _core
from .._base.arguments import ArrayLike, working_dtype
from .._core import ndarray
from ._support import check_grad, floating, laid_out_like

__all__ = ["dropout", "dropout_grad"]


def _scale(p: float) -> float:
    if not 0 <= p <= 1:
        raise ValueError(f"the probability of dropping must lie between 0 and 1, not {p}")
    return 0.0 if p == 1 else 1 / (1 - float(p))


def _masked(x: ndarray, mask: ndarray, scale: float) -> ndarray:
    y = x.astype(working_dtype(x.dtype), copy=False) * mask * scale
    return laid_out_like(y.astype(x.dtype, copy=False), x)


def dropout(x: ArrayLike, p: float = 0.5, *, seed: Any = None) -> tuple[ndarray, ndarray]:
    """Zero each element with probability `p`, and scale the others by ``1 / (1 - p)``.

    Parameters
    ----------
    x : array_like
        Of a floating dtype.
    p : float
    seed : int or Generator, optional
        Anything that `cg.random.default_rng` takes. An integer gives the same mask at every call,
        on every device; a generator moves on. The default is the one that `cg.random.seed` sets.

    Returns
    -------
    y, mask : ndarray
        Both are deferred. `mask` is true where an element was kept, and is for `dropout_grad`.
    """
    from ..random._sources import source_for  # Only here, because it is slow to load.

    (x,), scale = floating("dropout", x=x), _scale(p)
    with x.device:
        mask = source_for(seed).draw("uniform32", x.shape) >= float(p)
    return _masked(x, mask, scale), mask


def dropout_grad(grad: ArrayLike, mask: ArrayLike, p: float = 0.5) -> ndarray:
    """Return the gradient for `x`, given the one for `y` of ``y, mask = dropout(x, p)``."""
    (grad,), mask = floating("dropout_grad", grad=grad), _core.asarray(mask)
    if mask.dtype != bool:
        raise TypeError(f"mask must be the bool array that dropout returned, not {mask.dtype}")
    check_grad(grad, mask.shape)
    return _masked(grad, mask, _scale(p))
