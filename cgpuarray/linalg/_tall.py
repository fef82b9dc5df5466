"""Shrinks a tall, thin problem of least squares to a few rows, by a tree of QR factorizations."""

import functools
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray
from .._runtime.planned_kernel import Plan

MOST_COLUMNS = 16  # Of both sides together. A warp holds its rows in registers.
FEW_ROWS = 64
_WARP, _MOST_HELD = 32, 72
_ROWS_ON_HOST = 64  # For each thread. There a sum across the warp costs far more.


@functools.lru_cache(maxsize=256)
def _plan(
    rows: int, columns: int, columns_of_a: int, strides: tuple[int, ...], on_host: bool
) -> tuple[Plan, int]:
    """Give the launch of one level, and the rows that it leaves."""
    each = _ROWS_ON_HOST if on_host else min(_MOST_HELD // columns, 16)
    blocks = -(-rows // (each * _WARP))
    defines = {"CG_COLUMNS": columns, "CG_ROWS": each}
    values = {"rows": rows, "columns_of_a": columns_of_a, "strides": [s // 8 for s in strides]}
    file = "kernels/linalg/tall_triangles.cu"
    return Plan(file, "cg_tall_triangles", defines, blocks, _WARP, **values), blocks * columns


def _level(a: ndarray, b: ndarray, columns: int) -> ndarray:
    on_host = _core._whereabouts(a)[3]
    plan, rows = _plan(len(a), columns, a.shape[1], a.strides + b.strides, on_host)
    triangles = _core.empty_like(a, None, "C", False, (rows, columns))
    plan.launch(a=a, b=b, triangles=triangles)
    return triangles


def shrunk(a: ndarray, b: ndarray) -> np.ndarray[Any, Any]:
    """The float64 matrices side by side, rotated so that all but a few rows vanish, on the host.

    The result is not finite if an element is not, or if the norm of a column overflows.
    """
    a, b = (x if x.flags.aligned else x.copy() for x in (a, b))
    columns = a.shape[1] + b.shape[1]
    both = _level(a, b, columns)
    while len(both) > FEW_ROWS:
        both = _level(both, both, columns)
    return both.get()
