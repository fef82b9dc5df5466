"""Distributions of vectors."""

import math
from collections.abc import Callable

import numpy as np

from .. import _core, linalg
from .._base.arguments import ArrayLike
from .._base.warnings import warn
from .._core import _RandomSource, asarray, ndarray
from .._routines.manipulation.joining import concatenate, stack
from .._routines.math import ufuncs as uf
from ._discrete import MOST_IN_URN, urn_draw
from ._parameters import (
    PROBABILITY,
    Parameter,
    Shape,
    Size,
    as_array,
    as_shape,
    converted,
    count,
    fitted,
    refuse,
)

_SUM_SLACK = 1e-12  # How far NumPy lets probabilities add up to over 1.


def _shared_out(
    total: Parameter,
    weights: ndarray,
    shape: Shape,
    split: Callable[[ndarray, ndarray, ndarray, Shape], ndarray],
) -> ndarray:
    """Divide `total` among the last axis of `weights` by halving, in log2(length) steps.

    ``split(counts, left, right, shape)`` draws the share of the left weights.
    """
    length = weights.shape[-1]
    padding = (1 << (length - 1).bit_length()) - length
    weights = concatenate([weights, _core.zeros((*weights.shape[:-1], padding), weights.dtype)], -1)
    levels = []
    while weights.shape[-1] > 1:
        left, right = weights[..., ::2], weights[..., 1::2]
        levels.append((left, right))
        weights = left + right
    counts = _core.full(shape, total, np.int64)[..., None]
    for left, right in reversed(levels):
        share = split(counts, left, right, counts.shape)
        counts = stack([share, counts - share], -1).reshape(*shape, 2 * left.shape[-1])
    return counts[..., :length].copy()


def multinomial(source: _RandomSource, n: ArrayLike, pvals: ArrayLike, size: Size) -> ndarray:
    """See `Generator.multinomial`."""
    n, given = count(n, "n"), converted(pvals, "pvals", np.float64)
    if given.ndim == 0 or given.shape[-1] == 0:
        raise ValueError(
            "pvals must have at least 1 dimension and the last dimension of pvals must be "
            f"greater than 0: got shape {given.shape}"
        )
    refuse(PROBABILITY.excludes(given), PROBABILITY.complaint.format("pvals"), given)
    others = given[..., :-1].sum(-1, keepdims=True)
    refuse(others > 1 + _SUM_SLACK, "sum(pvals[:-1]) > 1.0", others)
    weights = concatenate([asarray(given)[..., :-1], uf.maximum(1 - asarray(others), 0)], -1)
    shape = as_shape(fitted(size, getattr(n, "shape", ()), given.shape[:-1]))

    def split(counts: ndarray, left: ndarray, right: ndarray, shape: Shape) -> ndarray:
        return source.draw("binomial", shape, counts, left / (left + right))

    return _shared_out(n, weights, shape, split)


def multivariate_hypergeometric(
    source: _RandomSource, colors: ArrayLike, nsample: int, size: Size, method: str
) -> ndarray:
    """See `Generator.multivariate_hypergeometric`."""
    if method not in ("count", "marginals"):
        raise ValueError(f'method must be "count" or "marginals", not {method!r}')
    if not hasattr(nsample, "__index__") or (nsample := int(nsample)) < 0:
        raise ValueError(f"nsample must be a nonnegative integer, not {nsample!r}")
    given = as_array(colors)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise ValueError(
            "colors must be a one-dimensional sequence of integers: got shape "
            f"{given.shape} and dtype {given.dtype}"
        )
    refuse(given < 0, "colors must be nonnegative", given)
    total = given.sum(dtype=np.float64)
    most = MOST_IN_URN if method == "marginals" else 2**53 - 1
    refuse(total > most, f"with method {method!r}, sum(colors) must be below {most + 1}", total)
    refuse(total < nsample, "nsample > sum(colors)", nsample, total)
    if given.size == 0:
        return _core.empty((*as_shape(size), 0), np.int64)

    def split(counts: ndarray, left: ndarray, right: ndarray, shape: Shape) -> ndarray:
        return urn_draw(source, left, right, counts, shape)

    return _shared_out(nsample, asarray(given, np.int64), as_shape(size), split)


def dirichlet(source: _RandomSource, alpha: ArrayLike, size: Size, zeros: bool) -> ndarray:
    """See `Generator.dirichlet`. `zeros` says whether `alpha` may hold some."""
    given = converted(alpha, "alpha", np.float64)
    if given.ndim != 1:
        raise ValueError(f"alpha must be one-dimensional: got shape {given.shape}")
    refuse(given < 0 if zeros else given <= 0, "alpha < 0" if zeros else "alpha <= 0", given)
    alpha, shape = abs(asarray(given)), (*as_shape(size), given.size)
    if given.size == 0:
        return _core.empty(shape)
    # Logarithms of gamma variates, since with small shapes the variates themselves all underflow.
    logs = uf.log(source.draw("gamma", shape, alpha + 1))
    logs = logs - source.draw("exponential64", shape) / alpha
    peak = logs.max(-1, keepdims=True)
    weights = uf.exp(logs - peak)
    return _core.where(peak == -math.inf, 0, weights / weights.sum(-1, keepdims=True))


def _covariance_root(cov: ndarray, check_valid: str, tol: float, method: str) -> ndarray:
    """A matrix R with R.T @ R == cov, which does not depend on the signs of eigenvectors."""
    if method == "cholesky":
        return linalg.cholesky(cov).T
    if method == "svd":
        _, values, rows = linalg.svd(cov)
        error = abs((rows.T * values) @ rows - cov)
        invalid = ~(error <= tol + tol * abs(cov))
    else:
        values, columns = linalg.eigh(cov)
        rows, invalid = columns.T, values < -tol
    if check_valid != "ignore" and invalid.any():
        complaint = "covariance is not symmetric positive-semidefinite."
        if check_valid == "raise":
            raise ValueError(complaint)
        warn(complaint, RuntimeWarning)
    return (rows.T * uf.sqrt(abs(values))) @ rows


def multivariate_normal(
    source: _RandomSource,
    mean: ArrayLike,
    cov: ArrayLike,
    size: Size,
    check_valid: str,
    tol: float,
    method: str,
) -> ndarray:
    """See `Generator.multivariate_normal`."""
    if method not in ("eigh", "svd", "cholesky"):
        raise ValueError(f"method must be one of 'eigh', 'svd' and 'cholesky', not {method!r}")
    if check_valid not in ("warn", "raise", "ignore"):
        raise ValueError(f"check_valid must be 'warn', 'raise' or 'ignore', not {check_valid!r}")
    mean = asarray(converted(mean, "mean", np.float64))
    cov = asarray(converted(cov, "cov", np.float64))
    if mean.ndim != 1:
        raise ValueError(f"mean must be 1 dimensional: got shape {mean.shape}")
    if cov.ndim != 2 or cov.shape[0] != cov.shape[1]:
        raise ValueError(f"cov must be 2 dimensional and square: got shape {cov.shape}")
    if len(mean) != len(cov):
        raise ValueError(f"mean and cov must have same length: got {len(mean)} and {len(cov)}")
    shape, root = as_shape(size), _covariance_root(cov, check_valid, tol, method)
    standard = source.draw("normal64", (math.prod(shape), mean.size))
    return (mean + standard @ root).reshape(*shape, mean.size)
