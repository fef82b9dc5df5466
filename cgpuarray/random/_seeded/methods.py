"""The methods whose values NumPy derives from standard draws otherwise than `Philox4x32` does.

Each takes a `Stream` and the method's arguments. It gives NotImplemented, before it has drawn
anything, to leave the call to NumPy.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike, check_out, deliver
from ..._core import ndarray
from ..._routines.indexing.take_put import take
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import searchsorted
from .._parameters import (
    NON_NEGATIVE,
    POSITIVE,
    POSSIBLE,
    Size,
    as_shape,
    corners,
    integer_limits,
    real,
    size_for,
)
from .host import can_upload, downloaded, is_on_device, uploaded
from .permutations import order
from .stream import Stream, is_large

_MOST_LIKELY_TRIALS = 100  # The chance of more, at 1/3 for each, is below the spacing of draws.


def _is_for_device(stream: Stream, size: Size) -> bool:
    return is_large(math.prod(as_shape(size))) and stream.reaches_device()


def integers(
    stream: Stream,
    low: ArrayLike,
    high: ArrayLike = None,
    size: Size = None,
    dtype: DTypeLike = np.int64,
    endpoint: bool = False,
) -> Any:
    """Also `randint`. With arrays for bounds, each value takes its own number of words."""
    low, high = (0, low) if high is None else (low, high)
    if type(low) is not int or type(high) is not int:
        low, high = downloaded(low), downloaded(high)
        if not all(
            isinstance(each, int | float | np.integer | np.floating) for each in (low, high)
        ):
            return NotImplemented
        low, high = int(low), int(high)
    shape, dtype, top = as_shape(size), np.dtype(dtype), high if endpoint else high - 1
    least, most = integer_limits(dtype)
    if least <= low <= top <= most and is_large(math.prod(shape)) and stream.reaches_device():
        return stream.integers(low, top - low, shape, dtype)
    return NotImplemented


def _chosen(stream: Stream, population: int, size: Size, p: ArrayLike) -> ndarray:
    if p is None:
        return stream.integers(0, population - 1, as_shape(size), np.dtype(np.int64))
    stream.host.choice(population, 0, p=p)  # Only checks.
    # A sum in another order could move an edge past a draw.
    edges = np.cumsum(np.asarray(p, np.float64))
    return searchsorted(_core.asarray(edges / edges[-1]), stream.draw("uniform64", size), "right")


def _is_sample(stream: Stream, size: Size, population: int) -> bool:
    return _is_for_device(stream, size) and math.prod(as_shape(size)) <= population


def choice(
    stream: Stream,
    a: ArrayLike,
    size: Size = None,
    replace: bool = True,
    p: ArrayLike = None,
    axis: int = 0,
    shuffle: bool = True,
) -> Any:
    """Draws indices, so that `a` stays on the device."""
    a = _core.asarray(a) if is_on_device(a) else np.asarray(a)
    if a.ndim == 0:
        population = operator.index(a) if a.dtype.kind in "iu" else 0
    elif stream.legacy and a.ndim > 1:
        raise ValueError(f"a must be 1-dimensional: got shape {a.shape}")
    else:
        population = a.shape[normalize_axis_index(axis, a.ndim)]
    if not (can_upload(a.dtype) and 0 < population < 2**63):
        return NotImplemented
    if replace and _is_for_device(stream, size):
        indices = _chosen(stream, population, size, downloaded(p))
    elif stream.legacy and not replace and p is None and _is_sample(stream, size, population):
        shape = as_shape(size)
        indices = order(stream, population, "choice")[: math.prod(shape)].reshape(shape).copy()
    else:
        stream.warn_if_large("choice", math.prod(as_shape(size)))
        others = () if stream.legacy else (0, shuffle)
        indices = uploaded(
            stream.host.choice(population, downloaded(size), replace, downloaded(p), *others)
        )
    return take(_core.asarray(a), indices, axis) if a.ndim else indices


def permutation(stream: Stream, x: ArrayLike, axis: int = 0) -> Any:
    """Draws the order apart from `x`, so that both can be on the device."""
    if isinstance(x, int | np.integer) and is_large(int(x)):
        return order(stream, int(x), "permutation")
    if is_on_device(x) or (type(x) is np.ndarray and is_large(x.size) and can_upload(x.dtype)):
        x = _core.asarray(x)
        if x.ndim:
            axis = normalize_axis_index(axis, x.ndim)
            return take(x, order(stream, x.shape[axis], "permutation"), axis)
        x = downloaded(x)
    elif isinstance(x, list | tuple | range):
        x = np.asarray(x)
    stream.warn_if_large("permutation", np.size(x))
    return uploaded(stream.host.permutation(x, *(() if stream.legacy else (axis,))))


def shuffle(stream: Stream, x: Any, axis: int = 0) -> None:
    """As `permutation`. What is on the host already loses nothing by being shuffled there."""
    if not isinstance(x, ndarray):
        stream.host.shuffle(x, *(() if stream.legacy else (axis,)))
        return
    len(x)  # As in NumPy, a 0-d array is a TypeError.
    axis = normalize_axis_index(axis, x.ndim)
    if not x.flags.writeable:
        raise ValueError("array is read-only")
    if x.size:
        x[...] = take(x, order(stream, x.shape[axis], "shuffle"), axis)


def permuted(
    stream: Stream, x: ArrayLike, *, axis: int | None = None, out: ndarray | None = None
) -> Any:
    """NumPy draws the order. With no axis, that depends on the layout of the result."""
    if out is None and not is_on_device(x):
        stream.warn_if_large("permuted", np.size(x))
        return uploaded(stream.host.permuted(x, axis=axis))
    x = _core.asarray(x)
    if out is not None:
        check_out(out, x.shape)
        if not (out.flags.writeable and np.can_cast(x.dtype, out.dtype)):
            _core.copyto(out, x, "safe")  # Raises, before anything is drawn.
    stream.warn_if_large("permuted", x.size)
    is_fortran = (_core.empty_like(x) if out is None else out).flags.f_contiguous
    places = np.arange(x.size).reshape(x.shape).copy("F" if is_fortran else "C")
    result = take(x.reshape(-1), _core.asarray(stream.host.permuted(places, axis=axis)))
    return result if out is None else deliver(result, out, "safe")


def multivariate_normal(
    stream: Stream,
    mean: ArrayLike,
    cov: ArrayLike,
    size: Size = None,
    check_valid: str = "warn",
    tol: float = 1e-8,
    *,
    method: str = "svd",
) -> Any:
    """NumPy factors `cov`, because the values depend on the signs of its singular vectors."""
    mean, cov, shape = np.asarray(downloaded(mean)), np.asarray(downloaded(cov)), as_shape(size)
    if not is_large(math.prod(shape) * mean.size):
        return NotImplemented
    options = {} if stream.legacy else {"method": method}
    stream.host.multivariate_normal(mean, cov, 0, check_valid, tol, **options)  # Only checks.
    cov = cov.astype(np.float64)
    if method == "cholesky":
        root = np.linalg.cholesky(cov).T
    elif method == "eigh":
        values, columns = np.linalg.eigh(cov)
        root = (columns * np.sqrt(abs(values))).T
    else:
        columns, values, rows = np.linalg.svd(cov)
        root = np.sqrt(values)[:, None] * (rows if stream.legacy else columns.T)
    standard = stream.draw("normal64", (math.prod(shape), mean.size))
    return (_core.asarray(mean) + standard @ _core.asarray(root)).reshape(*shape, mean.size)


def _located(
    formula: Callable[[ndarray], ndarray],
) -> Callable[[Stream, ArrayLike, ArrayLike, Size], ndarray]:
    """A distribution by inversion. NumPy would pass over a uniform value of exactly 0."""

    def method(
        stream: Stream, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None
    ) -> ndarray:
        loc, scale = real(loc, "loc"), real(scale, "scale", NON_NEGATIVE)
        u = stream.draw("uniform64", size_for(size, loc, scale))
        return loc + scale * formula(uf.maximum(u, 2.0**-53))

    return method


gumbel = _located(lambda u: -uf.log(-uf.log(1.0 - u)))
laplace = _located(lambda u: uf.copysign(uf.log(uf.minimum(u + u, 2.0 - u - u)), u - 0.5))
logistic = _located(lambda u: uf.log(u / (1.0 - u)))


def geometric(stream: Stream, p: ArrayLike, size: Size = None) -> Any:
    """By a search of the distribution function for a likely success, and else by inversion."""
    p = real(p, "p", POSSIBLE)
    # With a smaller chance, the last bit of a logarithm could change a count.
    if not (isinstance(p, float) and p >= 1e-4 and _is_for_device(stream, size)):
        return NotImplemented
    if p >= 1 / 3:
        edges = np.cumsum(np.cumprod([p] + [1 - p] * _MOST_LIKELY_TRIALS))
        return searchsorted(_core.asarray(edges), stream.draw("uniform64", size)) + 1
    rate = -math.log(1 - p) if stream.legacy else -math.log1p(-p)
    return uf.ceil(stream.draw("exponential64", size) / rate).astype(np.int64)


def pareto(stream: Stream, a: ArrayLike, size: Size = None) -> ndarray:
    """A `RandomState` keeps a formula that rounds more."""
    a = real(a, "a", POSITIVE)
    exponent = stream.draw("exponential64", size_for(size, a)) / a
    return uf.exp(exponent) - 1 if stream.legacy else uf.expm1(exponent)


def power(stream: Stream, a: ArrayLike, size: Size = None) -> ndarray:
    """As `pareto`."""
    a = real(a, "a", POSITIVE)
    exponent = -stream.draw("exponential64", size_for(size, a))
    return uf.power(1 - uf.exp(exponent) if stream.legacy else -uf.expm1(exponent), 1 / a)


def standard_cauchy(stream: Stream, size: Size = None) -> ndarray:
    """The ratio of two normal values."""
    pairs = stream.draw("normal64", 2 * math.prod(as_shape(size)))
    return (pairs[::2] / pairs[1::2]).reshape(as_shape(size))


def triangular(
    stream: Stream, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
) -> ndarray:
    """By inversion."""
    left, mode, right = corners(left, mode, right)
    u, width = stream.draw("uniform64", size_for(size, left, mode, right)), right - left
    rising = left + uf.sqrt(u * ((mode - left) * width))
    falling = right - uf.sqrt((1.0 - u) * ((right - mode) * width))
    return deliver(_core.where(u <= (mode - left) / width, rising, falling), None)


def weibull(stream: Stream, a: ArrayLike, size: Size = None) -> Any:
    """NumPy draws nothing for a shape of 0."""
    a = real(a, "a", NON_NEGATIVE)
    if np.any(a == 0):
        return NotImplemented
    return uf.power(stream.draw("exponential64", size_for(size, a)), 1 / a)


METHODS: dict[str, Callable[..., Any]] = {
    "choice": choice,
    "geometric": geometric,
    "gumbel": gumbel,
    "integers": integers,
    "laplace": laplace,
    "logistic": logistic,
    "multivariate_normal": multivariate_normal,
    "pareto": pareto,
    "permutation": permutation,
    "permuted": permuted,
    "power": power,
    "randint": integers,
    "shuffle": shuffle,
    "standard_cauchy": standard_cauchy,
    "triangular": triangular,
    "weibull": weibull,
}
