"""Linear filters. Their common arguments are described in the package's docstring."""

import functools
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.polynomial import hermite_e

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ..._routines.math import ufuncs as uf
from . import _deferred, _plans
from . import _footprint_kernel as footprints
from . import _line_kernel as lines
from ._arguments import (
    FLOAT64,
    DType,
    Modes,
    Output,
    PerAxis,
    by_products,
    chosen_axes,
    filter_mode,
    finish,
    lead_of,
    per_axis,
    place_window,
    result_dtype,
)
from ._footprint_kernel import Footprint
from ._separable import filter_separably, run_passes

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "generic_gradient_magnitude",
    "generic_laplace",
    "laplace",
    "prewitt",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
]


def _weights(given: ArrayLike, convolving: bool) -> Any:
    """The weights to correlate with, wherever they are."""
    weights: Any = asarray(given) if _core._holds_device_array(given) else np.asarray(given)
    if convolving:
        return weights[(slice(None, None, -1),) * weights.ndim] if weights.ndim else weights
    return weights.conj() if weights.dtype.kind == "c" else weights


def _filter(
    apply: Callable[..., ndarray], x: ndarray, weights: Any, output: Output, cval: Any
) -> ndarray:
    dtype = result_dtype(output, x.dtype, x.shape, "c" in (x.dtype.kind, weights.dtype.kind))
    if x.size == 0:
        return finish(_plans.fresh(x, dtype), output)
    return finish(by_products(apply, x, weights, cval, dtype), output)


def _along_axis(
    input: ArrayLike,
    given: ArrayLike,
    axis: int,
    output: Output,
    mode: str,
    cval: Any,
    origin: int,
    convolving: bool,
) -> ndarray:
    x, weights = asarray(input), _weights(given, convolving)
    if weights.ndim != 1 or weights.size == 0:
        raise RuntimeError(f"no filter weights given: they have shape {weights.shape}")
    axis, mode = normalize_axis_index(axis, x.ndim), filter_mode(mode)
    lead = lead_of(weights.size, origin, convolving)

    def apply(x: ndarray, weights: Any, cval: float, dtype: DType) -> ndarray:
        if isinstance(weights, ndarray):
            step = lines.Pass(
                lines.WEIGH, axis, weights.size, lead, mode, None, lines.UNKNOWN_SYMMETRY
            )
            return lines.run(x, step, cval, dtype, weights)
        return run_passes(
            x, (lines.weighing(weights.astype(FLOAT64), axis, lead, mode),), cval, dtype
        )

    return _filter(apply, x, weights, output, cval)


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ndarray:
    """Correlate each line along `axis` with a vector of weights."""
    return _along_axis(input, weights, axis, output, mode, cval, origin, False)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ndarray:
    """Convolve each line along `axis` with a vector of weights."""
    return _along_axis(input, weights, axis, output, mode, cval, origin, True)


def _over_box(
    input: ArrayLike,
    given: ArrayLike,
    output: Output,
    mode: str,
    cval: Any,
    origin: PerAxis,
    axes: Any,
    convolving: bool,
) -> ndarray:
    x, weights = asarray(input), _weights(given, convolving)
    box = Footprint(*place_window(weights.shape, origin, axes, x.ndim, "weights", convolving))
    mode = filter_mode(mode)

    def apply(x: ndarray, weights: Any, cval: float, dtype: DType) -> ndarray:
        footprint, weights = box, weights.astype(FLOAT64, copy=False).reshape(-1)
        if isinstance(weights, np.ndarray):
            used = abs(weights) > 2.0**-52
            if not used.any():
                return _core.zeros_like(x, dtype, "C", False)
            # The kernel is much faster on a whole box, and passes over its zeros.
            if np.count_nonzero(used) <= max(_deferred.MOST_TAPS, used.size // 4):
                footprint, weights = box._replace(mask=used.tobytes()), weights[used]
        if x.ndim and _deferred.fits(x, footprint):
            taps = _deferred.neighbours(x, footprint, mode, np.float64(cval))
            each = weights.tolist() if isinstance(weights, np.ndarray) else list(weights[:, None])
            return _deferred.weighted_sum(taps, each, dtype)
        if isinstance(weights, np.ndarray):
            weights = _plans.Table.of(weights, FLOAT64).beside(x)
        return footprints.run(
            x, footprints.WEIGH, footprint, mode, cval, FLOAT64, dtype, weights=weights
        )

    return _filter(apply, x, weights, output, cval)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Correlate with weights that have a dimension for each of the `axes`."""
    return _over_box(input, weights, output, mode, cval, origin, axes, False)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Convolve with weights that have a dimension for each of the `axes`."""
    return _over_box(input, weights, output, mode, cval, origin, axes, True)


@functools.lru_cache(maxsize=256, typed=True)
def _gaussian(
    axis: int, sigma: float, order: int, mode: str, truncate: float, radius: Any
) -> lines.Pass:
    if radius is None:
        radius = int(truncate * sigma + 0.5)
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"Radius must be a nonnegative integer, not {radius!r}")
    if operator.index(order) < 0:
        raise ValueError(f"order must be non-negative, not {order}")
    reach = int(radius)
    offsets = np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 / (sigma * sigma) * offsets**2)
    weights /= weights.sum()
    if order:
        # A derivative of the bell is the bell times a Hermite polynomial.
        powers = np.arange(order + 1)
        terms = hermite_e.herme2poly([0] * order + [1]) * (1 / (sigma * sigma)) ** (
            (order + powers) // 2
        )
        weights *= offsets[:, None].astype(FLOAT64) ** powers @ terms
    return lines.weighing(weights, axis, reach, filter_mode(mode))


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> ndarray:
    """Smooth along one axis with a Gaussian, or with its derivative of some `order`.

    The weights reach `radius` elements to each side, or else `truncate` standard deviations.
    """
    x = asarray(input)
    step = _gaussian(
        normalize_axis_index(axis, x.ndim), float(sigma), order, mode, float(truncate), radius
    )
    return filter_separably(x, (step,), output, cval)


def gaussian_filter(
    input: ArrayLike,
    sigma: PerAxis,
    order: PerAxis = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: PerAxis = None,
    axes: Any = None,
) -> ndarray:
    """Apply `gaussian_filter1d` along each axis whose `sigma` is not zero."""
    x = asarray(input)
    axes = chosen_axes(axes, x.ndim)
    options = [per_axis(option, len(axes)) for option in (sigma, order, mode, radius)]
    steps = tuple(
        _gaussian(axis, float(sigma), order, mode, float(truncate), radius)
        for axis, sigma, order, mode, radius in zip(axes, *options, strict=True)
        if sigma > 1e-15
    )
    return filter_separably(x, steps, output, cval)


def _mean(axis: int, size: int, origin: int, mode: str) -> lines.Pass:
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    return lines.Pass(lines.MEAN, axis, size, lead_of(size, origin), filter_mode(mode))


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ndarray:
    """Average `size` neighbours along one axis.

    A NaN or an infinity affects only the windows that hold it, where in SciPy it spoils the rest
    of its line.
    """
    x = asarray(input)
    step = _mean(normalize_axis_index(axis, x.ndim), operator.index(size), origin, mode)
    return filter_separably(x, (step,), output, cval)


def uniform_filter(
    input: ArrayLike,
    size: PerAxis = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Average over a box, by `uniform_filter1d` along each axis."""
    x = asarray(input)
    axes = chosen_axes(axes, x.ndim)
    options = [per_axis(option, len(axes)) for option in (size, origin, mode)]
    steps = tuple(
        _mean(axis, int(size), origin, mode)
        for axis, size, origin, mode in zip(axes, *options, strict=True)
        if size > 1
    )
    return filter_separably(x, steps, output, cval)


@functools.lru_cache(maxsize=256)
def _three_taps(weights: tuple[int, int, int], axis: int, mode: str) -> lines.Pass:
    return lines.weighing(np.array(weights, FLOAT64), axis, 1, filter_mode(mode))


def _edges(
    input: ArrayLike, axis: int, output: Output, mode: Modes, cval: Any, middle: int
) -> ndarray:
    x = asarray(input)
    axis, modes = normalize_axis_index(axis, x.ndim), per_axis(mode, x.ndim)
    across = [_three_taps((1, middle, 1), d, modes[d]) for d in range(x.ndim) if d != axis]
    return filter_separably(x, (_three_taps((-1, 0, 1), axis, modes[axis]), *across), output, cval)


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
) -> ndarray:
    """Take differences along `axis`, and add three neighbours along each other axis."""
    return _edges(input, axis, output, mode, cval, 1)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
) -> ndarray:
    """Take differences along `axis`, and smooth with the weights 1, 2, 1 along each other axis."""
    return _edges(input, axis, output, mode, cval, 2)


def _sum_over_axes(
    input: ArrayLike,
    term: Callable[[ndarray, int, DType, str], ndarray],
    output: Output,
    mode: Modes,
    axes: Any,
    as_length: bool,
) -> ndarray:
    """Add a term for each axis; or take the length of the vector that they make."""
    x = asarray(input)
    dtype, axes = result_dtype(output, x.dtype, x.shape), chosen_axes(axes, x.ndim)
    if not axes:
        return finish(x.astype(dtype), output)
    modes = per_axis(mode, len(axes))
    terms = (term(x, axis, dtype, mode) for axis, mode in zip(axes, modes, strict=True))
    total = functools.reduce(uf.add, (t * t for t in terms) if as_length else terms)
    return finish(uf.sqrt(total).astype(dtype, copy=False) if as_length else total, output, x)


def _users_term(
    function: Callable[..., Any],
    cval: Any,
    arguments: Sequence[Any],
    keywords: dict[str, Any] | None,
) -> Callable[[ndarray, int, DType, str], ndarray]:
    def term(x: ndarray, axis: int, dtype: DType, mode: str) -> ndarray:
        # The function may fill in the output that it is given, or return its result, or both.
        out = _core.zeros_like(x, dtype, "C", False)
        result = function(x, axis, out, mode, cval, *arguments, **keywords or {})
        return out if result is None else asarray(result, dtype)

    return term


def generic_laplace(
    input: ArrayLike,
    derivative2: Callable[..., Any],
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> ndarray:
    """Add up ``derivative2(input, axis, output, mode, cval, ...)`` over the axes."""
    term = _users_term(derivative2, cval, extra_arguments, extra_keywords)
    return _sum_over_axes(input, term, output, mode, axes, False)


def generic_gradient_magnitude(
    input: ArrayLike,
    derivative: Callable[..., Any],
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the length of the vector of ``derivative(input, axis, output, mode, cval, ...)``."""
    term = _users_term(derivative, cval, extra_arguments, extra_keywords)
    return _sum_over_axes(input, term, output, mode, axes, True)


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
) -> ndarray:
    """Add up the second differences along the axes."""

    def term(x: ndarray, axis: int, dtype: DType, mode: str) -> ndarray:
        return filter_separably(x, (_three_taps((1, -2, 1), axis, mode),), dtype, cval)

    return _sum_over_axes(input, term, output, mode, axes, False)


def _gaussian_derivatives(
    input: ArrayLike,
    sigma: PerAxis,
    order: int,
    output: Output,
    mode: Modes,
    cval: Any,
    axes: Any,
    options: dict[str, Any],
) -> ndarray:
    def term(x: ndarray, axis: int, dtype: DType, mode: str) -> ndarray:
        # SciPy's gradient smooths along every axis, and its Laplacian only along `axes`.
        smoothed = axes if order == 2 else None
        orders = [order * (d == axis) for d in chosen_axes(smoothed, x.ndim)]
        return gaussian_filter(x, sigma, orders, dtype, mode, cval, axes=smoothed, **options)

    return _sum_over_axes(input, term, output, mode, axes, order == 1)


def gaussian_laplace(
    input: ArrayLike,
    sigma: PerAxis,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> ndarray:
    """Add up the second derivatives of the smoothed input. `kwargs` go to `gaussian_filter`."""
    return _gaussian_derivatives(input, sigma, 2, output, mode, cval, axes, kwargs)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: PerAxis,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> ndarray:
    """Take the length of the smoothed input's gradient. `kwargs` go to `gaussian_filter`."""
    return _gaussian_derivatives(input, sigma, 1, output, mode, cval, axes, kwargs)
