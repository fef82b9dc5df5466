"""Matrices of distances, square and condensed."""

import math
from collections.abc import Callable
from typing import Any

from ... import _core
from ..._base.arguments import ArrayLike, check_out
from ..._core import asarray, ndarray
from ..._routines.creation.ranges import arange
from ..._routines.indexing.take_put import select_along
from ..._routines.math import ufuncs as uf
from ._metrics import METRICS, NAMES, UNWEIGHTED
from ._pairs import Pairs, upper_pairs

__all__ = ["cdist", "pdist", "squareform"]


def _points(name: str, given: ArrayLike) -> ndarray:
    x = asarray(given)
    if x.ndim != 2:
        raise ValueError(f"{name} must be a 2-dimensional array, but has the shape {x.shape}")
    return x


def _doubles(x: ndarray) -> ndarray:
    if x.dtype.kind == "c":
        raise ValueError(f"Unsupported dtype {x.dtype}: the points must be real")
    return asarray(x, float).view()


def _by_function(pairs: Pairs, metric: Callable[..., Any], options: dict[str, Any]) -> ndarray:
    """Call `metric` once for each pair of rows, which keep their dtype."""
    m, n, others, end = len(pairs.a), len(pairs.b), list(pairs.b), 0
    shape = m * (m - 1) // 2 if pairs.condensed else (m, n)
    result = _core.empty_like(pairs.a, float, "C", shape=shape)
    for i, u in enumerate(pairs.a):
        row = [metric(u, v, **options) for v in others[(i + 1) * pairs.condensed :]]
        start, end = end, end + len(row)
        result.reshape(-1)[start:end] = asarray(row, float, device=u.device).reshape(len(row))
    return result


def _by_name(pairs: Pairs, metric: Any, options: dict[str, Any]) -> ndarray:
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a string or a function, not {metric!r}")
    pairs = pairs.map(_doubles)
    name = NAMES.get(metric.lower())
    if name is None:
        raise ValueError(f"Unknown Distance Metric: {metric}")
    if name not in UNWEIGHTED and (weights := options.pop("w", None)) is not None:
        weights = asarray(weights, float)
        if weights.shape != pairs.a.shape[1:]:
            raise ValueError(f"w must have the shape {pairs.a.shape[1:]}, not {weights.shape}")
        if (weights < 0).any():
            raise ValueError("Input weights should be all non-negative")
        pairs = pairs._replace(weights=weights)
    return asarray(METRICS[name](pairs, **options), order="C")


def _measure(pairs: Pairs, metric: Any, out: ndarray | None, options: dict[str, Any]) -> ndarray:
    if callable(metric) and getattr(metric, "__module__", None) == "scipy.spatial.distance":
        metric = metric.__name__
    result = (_by_function if callable(metric) else _by_name)(pairs, metric, options)
    if out is None:
        return result
    check_out(out, result.shape)
    if out.dtype != result.dtype or not out.flags.c_contiguous:
        raise ValueError("out must be a C-contiguous array of float64")
    out[...] = result
    return out


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    out: ndarray | None = None,
    **kwargs: Any,
) -> ndarray:
    """Give the distance from each row of `XA` to each row of `XB`.

    `metric` is any of SciPy's or its name, and `kwargs` are its options: `w`, `p`, `V` or `VI`.
    Any other function is called for each pair of rows, as device arrays, which is far slower.
    """
    a, b = _points("XA", XA), _points("XB", XB)
    if a.shape[1] != b.shape[1]:
        raise ValueError(
            f"XA and XB must have the same number of columns, not {a.shape[1]} and {b.shape[1]}"
        )
    return _measure(Pairs(a, b), metric, out, kwargs)


def pdist(
    X: ArrayLike,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    out: ndarray | None = None,
    **kwargs: Any,
) -> ndarray:
    """Give the distance from each row of `X` to each later row, as a vector. See `cdist`."""
    x = _points("X", X)
    return _measure(Pairs(x, x, condensed=True), metric, out, kwargs)


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> ndarray:
    """Turn the vector that `pdist` gives into a symmetric matrix, or the reverse.

    `force` may be "tovector" or "tomatrix", to refuse the other direction. With `checks`, a matrix
    must be symmetric with zeros on its diagonal; finding that out waits for the device.
    """
    x = asarray(X).view()
    if x.ndim not in (1, 2):
        raise ValueError(f"X must have one or two dimensions, but has {x.ndim}")
    if force.lower() == ("tovector" if x.ndim == 1 else "tomatrix"):
        raise ValueError(f"Forcing {force!r}, but X has the shape {x.shape}")
    if x.ndim == 2:
        if x.shape[0] != x.shape[1]:
            raise ValueError(f"The matrix argument must be square, but has the shape {x.shape}")
        if checks and (x != x.T).any() | x.diagonal().any():
            raise ValueError(
                "Distance matrix 'X' must be symmetric, and its diagonal must be zero."
            )
        return _core._getitem(x, upper_pairs(len(x)), "take", True)
    n = (1 + math.isqrt(1 + 8 * len(x))) // 2
    if n * (n - 1) // 2 != len(x):
        raise ValueError(f"Incompatible vector size: {len(x)} is not n * (n - 1) / 2 for any n")
    if n == 1:
        return _core.zeros_like(x, shape=(1, 1))
    rows, columns = arange(n)[:, None], arange(n)
    low, high = uf.minimum(rows, columns), uf.maximum(rows, columns)
    places = uf.maximum(low * n - ((low + 1) * (low + 2) >> 1) + high, 0)
    return _core.where(rows == columns, _core.zeros((), x.dtype), select_along(x, places, 0))
