"""The Euclidean distance transform, by the plan for kernels/filters/distance.cu."""

import functools
import math
from typing import Any

import numpy as np

from ..._base.arguments import ArrayLike, along
from ..._core import asarray, ndarray, where
from ..._routines.indexing.take_put import take_along_axis
from ..._routines.manipulation.joining import stack
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan
from . import _plans
from ._arguments import BOOL, FLOAT64, DType, PerAxis, finish, per_axis, result_dtype
from ._plans import BLOCK, ceil_div, positions

__all__ = ["distance_transform_edt"]

_FAN_BITS = 3


@functools.lru_cache(maxsize=128)
def _plan(shape: tuple[int, ...], axis: int, spacing: float, index: DType) -> list[Plan]:
    n, inner = shape[axis], math.prod(shape[axis + 1 :])
    defines, plans, known = {"cg_index": _plans.type_name(index)}, [], 0
    for bits in reversed(range(0, max(1, (n - 1).bit_length()), _FAN_BITS)):
        gap = known if known and not bits else 1
        places = ceil_div(n, gap << bits)
        threads = math.prod(shape) // n * places
        plan = Plan(
            "kernels/filters/distance.cu",
            "cg_distance",
            defines | {"CG_GAP": gap},
            ceil_div(threads, BLOCK),
            BLOCK,
            threads=threads,
            length=n,
            step=gap << bits,
            known=known,
            inner=_plans.divisor(inner),
            places=_plans.divisor(places),
            spacing=spacing,
        )
        plans.append(plan)
        known = 1 << bits
    return plans


def _scan(inside: ndarray, axis: int, spacing: float, index: DType) -> tuple[ndarray, ndarray]:
    """The nearest zero along an axis, and its squared distance, or else infinity."""
    n, own, back = (
        inside.shape[axis],
        positions(inside, axis, index),
        along(axis, slice(None, None, -1)),
    )
    before = uf.maximum.accumulate(where(inside, -1, own), axis, index)
    after = uf.minimum.accumulate(where(inside, n, own)[back], axis, index)[back]
    nearest = where((before >= 0) & ((own - before <= after - own) | (after == n)), before, after)
    apart = (nearest - own) * spacing
    return nearest, where(nearest == n, math.inf, apart * apart)


def _transform(
    inside: ndarray, spacings: list[float], with_indices: bool
) -> tuple[ndarray, list[ndarray]]:
    index = _plans.index_dtype(inside.size + BLOCK, _plans.narrow_limit(inside))
    # The order of the axes decides between zeros that tie. Otherwise memory's order is faster.
    first, *others = range(inside.ndim)[:: 1 if with_indices else -1]
    nearest, costs = _scan(inside, first, spacings[first], index)
    features = [nearest] if with_indices else []
    for axis in others:
        before = _plans.dense(costs)
        nearest, costs = _plans.fresh(inside, index), _plans.fresh(inside, FLOAT64)
        for plan in _plan(inside.shape, axis, spacings[axis], index):
            plan.launch(costs=before, nearest=nearest, least=costs)
        if with_indices:
            features = [*(take_along_axis(part, nearest, axis) for part in features), nearest]
    # With no zero at all, SciPy measures from just before the first element.
    corner = [-1] + [0] * (inside.ndim - 1)
    offsets = [(positions(inside, d, index) - at) * spacings[d] for d, at in enumerate(corner)]
    none = costs == math.inf
    costs = where(none, functools.reduce(uf.add, (offset * offset for offset in offsets)), costs)
    return uf.sqrt(costs), [
        where(none, at, part) for at, part in zip(corner, features, strict=False)
    ]


def _check_destination(
    given: Any, name: str, wanted: bool, dtype: Any, shape: tuple[int, ...]
) -> None:
    if given is not None and not wanted:
        raise RuntimeError(f"return_{name} must be True if {name} is supplied")
    if given is not None and result_dtype(given, dtype, shape) != dtype:
        raise RuntimeError(f"{name} array must be {np.dtype(dtype)}, not {given.dtype}")


def distance_transform_edt(
    input: ArrayLike,
    sampling: PerAxis = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: ndarray | None = None,
    indices: ndarray | None = None,
) -> Any:
    """Find the exact distance from each element to the nearest one that is zero.

    Parameters
    ----------
    input : array_like
    sampling : float, or one for each axis, optional
        The spacing of the elements.
    return_distances, return_indices : bool
        Whether to find the distances, and the positions of those nearest zeros.
    distances, indices : ndarray, optional
        Where to write them, in place of returning them.

    Returns
    -------
    distances : ndarray of float64
    indices : ndarray of int32
        With one more axis, in front.
    """
    if not return_distances and not return_indices:
        raise RuntimeError("at least one of return_distances/return_indices must be True")
    inside = asarray(input, BOOL, "C")
    inside = inside if inside.ndim else inside.reshape(1)
    spacings = [float(s) for s in per_axis(1 if sampling is None else sampling, inside.ndim)]
    if not all(map(math.isfinite, spacings)):
        raise ValueError(f"sampling must be finite, not {sampling}")
    _check_destination(distances, "distances", return_distances, FLOAT64, inside.shape)
    _check_destination(indices, "indices", return_indices, np.int32, (inside.ndim, *inside.shape))
    if inside.size:
        lengths, features = _transform(inside, spacings, return_indices)
    else:
        lengths, features = inside.astype(FLOAT64), [inside] * inside.ndim
    results = [finish(lengths, distances)] if return_distances else []
    if return_indices:
        results.append(finish(stack(features, dtype=np.int32), indices))
    results = [result for result in results if result is not distances and result is not indices]
    return tuple(results) if len(results) > 1 else results[0] if results else None
