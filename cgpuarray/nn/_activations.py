"""Activations and their gradients. All are deferred expressions, computed in at least float32."""

import math
from collections.abc import Callable

from .. import special
from .._base.arguments import ArrayLike, working_dtype
from .._core import ndarray, where
from .._routines.math import ufuncs
from .._routines.math.ufuncs import exp, expm1, maximum
from ._support import check_grad, floating

__all__ = [
    "clipped_relu",
    "clipped_relu_grad",
    "elu",
    "elu_grad",
    "gelu",
    "gelu_grad",
    "relu",
    "relu_grad",
    "sigmoid",
    "sigmoid_grad",
    "silu",
    "silu_grad",
    "tanh",
    "tanh_grad",
]

# Beyond this every slope is exactly 0 or 1. Clipping to it keeps infinity from meeting zero.
_FLAT = 800.0

_Formula = Callable[[ndarray], ndarray]


def _apply(name: str, formula: _Formula, x: ArrayLike) -> ndarray:
    (x,) = floating(name, x=x)
    return formula(x.astype(working_dtype(x.dtype), copy=False)).astype(x.dtype, copy=False)


def _pair(name: str, grad: ArrayLike, x: ArrayLike) -> list[ndarray]:
    arrays = floating(name, grad=grad, x=x)
    check_grad(arrays[0], arrays[1].shape)
    return arrays


def _chain(name: str, slope: _Formula, grad: ArrayLike, x: ArrayLike) -> ndarray:
    grad, x = _pair(name, grad, x)
    return (grad * slope(x.astype(working_dtype(x.dtype), copy=False))).astype(x.dtype, copy=False)


def _ceiling(ceiling: float) -> float:
    if not ceiling >= 0:
        raise ValueError(f"ceiling must be at least 0, not {ceiling}")
    return float(ceiling)


def _is_exact(approximate: str) -> bool:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate must be 'none' or 'tanh', not {approximate!r}")
    return approximate == "none"


def _sigmoid_slope(x: ndarray) -> ndarray:
    odds = exp(-abs(x))
    return odds / ((1 + odds) * (1 + odds))


def _silu(x: ndarray) -> ndarray:
    return maximum(x, -_FLAT) * special.expit(x)


def _silu_slope(x: ndarray) -> ndarray:
    gate = special.expit(x)
    return gate * (1 + x.clip(-_FLAT, _FLAT) * (1 - gate))


def _gelu_slope(x: ndarray) -> ndarray:
    x = x.clip(-_FLAT, _FLAT)
    return special.ndtr(x) + x * exp(x * x * -0.5) * (1 / math.sqrt(2 * math.pi))


def _gelu_tanh_slope(x: ndarray) -> ndarray:
    x = x.clip(-_FLAT, _FLAT)
    linear, cubic = x * (2 * math.sqrt(2 / math.pi)), x * x * 0.044715
    gate = special.expit(linear * (1 + cubic))
    return gate * (1 + (1 - gate) * linear * (1 + 3 * cubic))


def relu(x: ArrayLike) -> ndarray:
    """Return ``maximum(x, 0)``."""
    return maximum(floating("relu", x=x)[0], 0)


def relu_grad(grad: ArrayLike, x: ArrayLike) -> ndarray:
    """Return the gradient for `x`, given the one for ``relu(x)``, which may stand in for `x`."""
    grad, x = _pair("relu_grad", grad, x)
    return where(x <= 0, 0, grad)


def clipped_relu(x: ArrayLike, ceiling: float = 6.0) -> ndarray:
    """Return ``clip(x, 0, ceiling)``."""
    return floating("clipped_relu", x=x)[0].clip(0, _ceiling(ceiling))


def clipped_relu_grad(grad: ArrayLike, x: ArrayLike, ceiling: float = 6.0) -> ndarray:
    """Return the gradient for `x`, given the one for ``clipped_relu(x, ceiling)``."""
    grad, x = _pair("clipped_relu_grad", grad, x)
    return where((x <= 0) | (x >= _ceiling(ceiling)), 0, grad)


def elu(x: ArrayLike, alpha: float = 1.0) -> ndarray:
    """Return `x` where it is positive, and ``alpha * expm1(x)`` elsewhere."""
    return _apply("elu", lambda x: where(x > 0, x, expm1(x) * float(alpha)), x)


def elu_grad(grad: ArrayLike, x: ArrayLike, alpha: float = 1.0) -> ndarray:
    """Return the gradient for `x`, given the one for ``elu(x, alpha)``."""
    return _chain("elu_grad", lambda x: where(x > 0, 1, exp(x) * float(alpha)), grad, x)


def sigmoid(x: ArrayLike) -> ndarray:
    """Return ``1 / (1 + exp(-x))``, without overflow."""
    return _apply("sigmoid", special.expit, x)


def sigmoid_grad(grad: ArrayLike, x: ArrayLike) -> ndarray:
    """Return the gradient for `x`, given the one for ``sigmoid(x)``."""
    return _chain("sigmoid_grad", _sigmoid_slope, grad, x)


def tanh(x: ArrayLike) -> ndarray:
    """Return the hyperbolic tangent."""
    return ufuncs.tanh(floating("tanh", x=x)[0])


def tanh_grad(grad: ArrayLike, x: ArrayLike) -> ndarray:
    """Return the gradient for `x`, given the one for ``tanh(x)``."""
    return _chain("tanh_grad", lambda x: 4 * _sigmoid_slope(2 * x), grad, x)


def silu(x: ArrayLike) -> ndarray:
    """Return ``x * sigmoid(x)``."""
    return _apply("silu", _silu, x)


def silu_grad(grad: ArrayLike, x: ArrayLike) -> ndarray:
    """Return the gradient for `x`, given the one for ``silu(x)``."""
    return _chain("silu_grad", _silu_slope, grad, x)


def gelu(x: ArrayLike, approximate: str = "none") -> ndarray:
    """Return `x` times the normal distribution function of `x`, or its "tanh" approximation."""
    return (special.gelu if _is_exact(approximate) else special.gelu_tanh)(*floating("gelu", x=x))


def gelu_grad(grad: ArrayLike, x: ArrayLike, approximate: str = "none") -> ndarray:
    """Return the gradient for `x`, given the one for ``gelu(x, approximate)``."""
    return _chain("gelu_grad", _gelu_slope if _is_exact(approximate) else _gelu_tanh_slope, grad, x)
