"""Connected components, by the plan for kernels/filters/components.cu."""

import functools
import math
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import ndarray, where
from ..._runtime.planned_kernel import Plan
from . import _plans
from ._arguments import BOOL, DType, Output, finish, host_array, real_input, result_dtype
from ._footprint_kernel import Footprint
from ._plans import BLOCK, Table

__all__ = ["label"]


@functools.lru_cache(maxsize=32)
def connectivity_mask(rank: int, connectivity: float) -> np.ndarray[Any, Any]:
    """The neighbours that differ from the centre along at most `connectivity` axes. Read-only."""
    mask = np.asarray(abs(np.indices((3,) * rank) - 1).sum(axis=0) <= connectivity)
    mask.flags.writeable = False
    return mask


@functools.lru_cache(maxsize=128)
def _plan(shape: tuple[int, ...], footprint: Footprint, limit: int) -> tuple[list[Plan], Table]:
    shifts = [row for row in footprint.shifts().tolist() if row < [0] * len(shape)]
    rows = np.array([row for row in shifts if any(row[:-1])], np.int64).reshape(-1, len(shape))
    count = math.prod(shape)
    index = _plans.index_dtype(count, limit)
    defines = {
        "cg_index": _plans.type_name(index),
        "CG_RANK": len(shape),
        "CG_RUNS": len(rows) < len(shifts),
    }
    values = {"count": count, "neighbours": len(rows), "axes": list(map(_plans.divisor, shape))}
    file, blocks = "kernels/filters/components.cu", _plans.ceil_div(count, BLOCK)
    stages = [
        Plan(file, "cg_components", defines | {"CG_STAGE": stage}, blocks, BLOCK, **values)
        for stage in range(3)
    ]
    return stages, _plans.tap_table(rows, shape, index)


def _roots(
    mask: ndarray, footprint: Footprint, seeds: ndarray | None = None, marks: ndarray | None = None
) -> ndarray:
    """The flat position of the first element of each one's component; -1 in the background."""
    mask = _plans.dense(mask, BOOL)
    stages, table = _plan(mask.shape, footprint, _plans.narrow_limit(mask))
    parents, links = _plans.fresh(mask, table.dtype), table.beside(mask)
    for stage in stages:
        stage.launch(mask=mask, table=links, seeds=seeds, parents=parents, marks=marks)
    return parents


def _at_roots(values: ndarray, roots: ndarray, background: Any) -> ndarray:
    return where(roots < 0, background, _core._getitem(values, roots.clip(0), "take", True))


def reached(mask: ndarray, footprint: Footprint, seeds: ndarray) -> ndarray:
    """The components of `mask` that hold a seed. The footprint is symmetric, and at most 3 wide."""
    marks = _core.zeros_like(mask, BOOL, "C", False, (mask.size,))
    return _at_roots(marks, _roots(mask, footprint, _plans.dense(seeds, BOOL), marks), False)


def _most_labels(dtype: DType) -> int:
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).max)
    return 1 if dtype.kind == "b" else 2 ** (8 if dtype.char == "E" else np.finfo(dtype).nmant + 1)


def label(input: ArrayLike, structure: ArrayLike = None, output: Output = None) -> Any:
    """Number the connected regions that are not zero, in the order of their first elements.

    Parameters
    ----------
    input : array_like
    structure : array_like, optional
        Which neighbours are connected: symmetric, and 3 long along each axis. By default, those
        that share a face.
    output : dtype or ndarray, optional
        The dtype of the labels, which is int32 by default, or an array to write them to.

    Returns
    -------
    labels : ndarray
        Left out if `output` is an array.
    count : int
        How many regions there are. Finding that waits for the device.
    """
    x = real_input(input)
    links = connectivity_mask(x.ndim, 1) if structure is None else host_array(structure, bool)
    if links.ndim != x.ndim:
        raise RuntimeError(
            f"structure and input must have equal rank, not {links.ndim} and {x.ndim}"
        )
    if links.shape != (3,) * x.ndim:
        raise ValueError(f"structure dimensions must be equal to 3, not {links.shape}")
    if (used := links.tobytes()) != used[::-1]:
        raise ValueError("the structure must be symmetric about its centre")
    if isinstance(output, ndarray) and output.shape != x.shape:
        raise ValueError(f"output shape not correct: {output.shape} in place of {x.shape}")
    dtype = result_dtype(output, _plans.index_dtype(x.size, 2**31 - 2), x.shape)
    if x.ndim == 0 or x.size == 0:
        labels = (x != 0).copy()
        count = int(labels.any())
    else:
        roots = _roots(x, Footprint(links.shape, (1,) * x.ndim, used))
        flat = roots.reshape(-1)
        numbers = (flat == _plans.positions(flat, 0, roots.dtype)).cumsum(dtype=roots.dtype)
        labels, count = _at_roots(numbers, roots, 0), int(numbers[-1])
    if count > _most_labels(dtype):
        raise RuntimeError(
            f"insufficient bit-depth in requested output type: {dtype} for {count} labels"
        )
    labels = finish(labels.astype(dtype, copy=False), output)
    return count if labels is output else (labels, count)
