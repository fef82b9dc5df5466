"""Matrices of a few rows, which our own kernel factors, one to a thread."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .. import _core
from .._core import ndarray
from ._precision import factoring_dtype
from ._stacks import raise_if_any


def is_small(a: ndarray) -> bool:
    """Whether the kernel takes these square matrices."""
    return a.shape[-1] <= _core._SMALL_ROWS and a.size > 0


def factor_small(routine: str, dtype: np.dtype[Any], *stacks: ndarray) -> tuple[ndarray, ndarray]:
    """Give a routine's result in `dtype`, and for slogdet the logarithms."""
    parts, failed = _core._factor_small(routine, dtype, factoring_dtype(dtype), *stacks)
    if failed:
        message = "Matrix is not positive definite" if "cholesky" in routine else "Singular matrix"
        if stacks[0].ndim > 2:
            raise_if_any(parts[1], message)
        raise LinAlgError(message)
    return parts
