"""SciPy's metrics. Each takes the pairs of float64 points, and its own options."""

import math
from collections.abc import Callable
from typing import Any

from ... import _core, linalg
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, where
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import ufuncs as uf
from ..._routines.statistics.averages import cov
from ._pairs import Pairs


def _minkowski(pairs: Pairs, p: float = 2.0) -> ndarray:
    if not p > 0:
        raise ValueError(f"p must be greater than 0, not {p}")
    totals = pairs.gaps(p, root=p == 2)
    return totals if p in (1, 2, math.inf) else totals ** (1 / p)


def _all_points(pairs: Pairs) -> ndarray:
    return pairs.a if pairs.condensed else concatenate([pairs.a, pairs.b])


def _seuclidean(pairs: Pairs, V: ArrayLike = None) -> ndarray:
    variances = _all_points(pairs).var(0, ddof=1) if V is None else asarray(V, float)
    if variances.shape != pairs.a.shape[1:]:
        raise ValueError(f"V must have the shape {pairs.a.shape[1:]}, not {variances.shape}")
    return pairs._replace(weights=1 / variances).gaps(2, root=True)


def _mahalanobis(pairs: Pairs, VI: ArrayLike = None) -> ndarray:
    points, depth = _all_points(pairs), pairs.a.shape[1]
    if VI is None and len(points) <= depth:
        raise ValueError(
            f"the covariance of {len(points)} observations in {depth} dimensions is singular"
        )
    inverse = linalg.inv(cov(points.T).reshape(depth, depth)) if VI is None else asarray(VI, float)
    if inverse.shape != (depth, depth):
        raise ValueError(f"VI must have the shape {(depth, depth)}, not {inverse.shape}")
    # Moved near the origin, so that the differences of the products keep their digits.
    origin = where(uf.isfinite(points[:1]), points[:1], 0).sum(0)
    mapped = pairs.map(lambda x: (x - origin) @ inverse)
    (x, y), (u, v) = pairs.spread(pairs.a, pairs.b), pairs.spread(mapped.a, mapped.b)
    return uf.sqrt(((x - y) * (u - v)).sum(-1))


def _cosine(pairs: Pairs) -> ndarray:
    units = pairs.map(lambda x: x / uf.sqrt(pairs.sizes(x * x))[:, None])
    return 1 - _core.clip(units.products(), -1, 1)


def _total_weight(pairs: Pairs) -> Any:
    return pairs.a.shape[1] if pairs.weights is None else pairs.weights.sum()


def _correlation(pairs: Pairs) -> ndarray:
    return _cosine(pairs.map(lambda x: x - (pairs.sizes(x) / _total_weight(pairs))[:, None]))


def _ratio(top: ndarray, bottom: ndarray) -> ndarray:
    return where(bottom == 0, 0, top / bottom)


def _jensenshannon(pairs: Pairs) -> ndarray:
    def term(p: ndarray, q: ndarray) -> ndarray:
        mean = (p + q) / 2
        both = where(p > 0, p * uf.log(p / mean), 0) + where(q > 0, q * uf.log(q / mean), 0)
        return where((p >= 0) & (q >= 0), both, math.inf)

    shares = pairs.map(lambda x: where(x < 0, math.nan, x / x.sum(1, keepdims=True)))
    return uf.sqrt(uf.maximum(shares.fold(term), 0) / 2)


def _of_counts(formula: Callable[..., ndarray], binary: bool = True) -> Callable[[Pairs], ndarray]:
    """A metric from the weight that is in both points, in one, in the other, and in all."""

    def metric(pairs: Pairs) -> ndarray:
        pairs = pairs.map(lambda x: (x != 0).astype(float)) if binary else pairs
        both = pairs.products()
        first, second = pairs.spread(pairs.sizes(pairs.a), pairs.sizes(pairs.b))
        return formula(both, first - both, second - both, _total_weight(pairs))

    return metric


def _yule(both: ndarray, a: ndarray, b: ndarray, total: Any) -> ndarray:
    return where(a * b == 0, 0, 2 * a * b / (both * (total - both - a - b) + a * b))


METRICS: dict[str, Callable[..., ndarray]] = {
    "braycurtis": lambda pairs: pairs.gaps(1) / pairs._replace(b=-pairs.b).gaps(1),
    "canberra": lambda pairs: pairs.fold(lambda x, y: _ratio(abs(x - y), abs(x) + abs(y))),
    "chebyshev": lambda pairs: pairs.gaps(math.inf),
    "cityblock": lambda pairs: pairs.gaps(1),
    "correlation": _correlation,
    "cosine": _cosine,
    "dice": _of_counts(lambda both, a, b, _: (a + b) / (2 * both + a + b), binary=False),
    "euclidean": lambda pairs: pairs.gaps(2, root=True),
    "hamming": lambda pairs: pairs.fold(lambda x, y: 1.0 * (x != y)) / _total_weight(pairs),
    "jaccard": _of_counts(lambda both, a, b, _: _ratio(a + b, both + a + b)),
    "jensenshannon": _jensenshannon,
    "mahalanobis": _mahalanobis,
    "minkowski": _minkowski,
    "rogerstanimoto": _of_counts(lambda _, a, b, total: 2 * (a + b) / (total + a + b)),
    "russellrao": _of_counts(lambda both, _, __, total: (total - both) / total),
    "seuclidean": _seuclidean,
    "sokalsneath": _of_counts(lambda both, a, b, _: 2 * (a + b) / (both + 2 * (a + b))),
    "sqeuclidean": lambda pairs: pairs.gaps(2),
    "yule": _of_counts(_yule),
}

UNWEIGHTED = ("jensenshannon", "mahalanobis", "seuclidean")

_OTHER_NAMES = {
    "chebyshev": "ch cheb cheby chebychev",
    "cityblock": "c cb cblock",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "e eu euclid",
    "hamming": "h ha hamm matching",
    "jaccard": "j ja jacc",
    "jensenshannon": "js",
    "mahalanobis": "mah mahal",
    "minkowski": "m mi pnorm",
    "seuclidean": "s se",
    "sqeuclidean": "sqe sqeuclid",
}
NAMES = {alias: name for name in METRICS for alias in (name, *_OTHER_NAMES.get(name, "").split())}
