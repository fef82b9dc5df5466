"""`cupy.linalg`, in which a matrix that cannot be factored raises only if `cupyx.errstate` asks."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import cgpuarray as cg

from .extras import geterr

__all__ = ["cholesky", "inv", "solve"]


def _or_nan(function: Callable[..., Any], *stacks: Any) -> Any:
    """Halve a stack until the bad matrices stand alone. The result has the last's shape."""
    try:
        return function(*stacks)
    except np.linalg.LinAlgError:
        count = len(stacks[0])
    if count == 1:
        return cg.full_like(stacks[-1], np.nan)
    halves = np.s_[: count // 2], np.s_[count // 2 :]
    return cg.concatenate([_or_nan(function, *(x[half] for x in stacks)) for half in halves])


def _lenient(function: Callable[..., Any], *operands: Any) -> Any:
    try:
        return function(*operands)
    except np.linalg.LinAlgError:
        matrices = [cg.asarray(x) for x in operands]
        shape = matrices[0].shape
        if geterr()["linalg"] == "raise" or len(shape) < 2 or shape[-1] != shape[-2]:
            raise
    is_vector = matrices[-1].ndim == 1
    matrices = [x[:, None] if x.ndim == 1 else x for x in matrices]
    dtype = cg.result_type(*(x.dtype if x.dtype.kind in "fc" else float for x in matrices))
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in matrices))
    wide = [cg.broadcast_to(x.astype(dtype), batch + x.shape[-2:]) for x in matrices]
    result = _or_nan(function, *(x.reshape(-1, *x.shape[-2:]) for x in wide))
    return result.reshape(wide[-1].shape[: -1 if is_vector else None])


def cholesky(a: Any, *, upper: bool = False) -> Any:
    """Factor each positive definite matrix; any other gives NaN."""
    return _lenient(functools.partial(cg.linalg.cholesky, upper=upper), a)


def inv(a: Any) -> Any:
    """Invert each matrix; a singular one gives NaN."""
    return _lenient(cg.linalg.inv, a)


def solve(a: Any, b: Any) -> Any:
    """Solve each system; a singular one gives NaN."""
    return _lenient(cg.linalg.solve, a, b)
