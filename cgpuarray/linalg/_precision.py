"""The precision in which matrices are factored."""

import contextlib
import contextvars
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

__all__ = ["single_precision"]

_single = contextvars.ContextVar(
    "single_precision", default=os.environ.get("CGPUARRAY_LINALG_SINGLE") == "1"
)
_DOUBLES = {"f": np.dtype(float), "c": np.dtype(complex)}


@contextlib.contextmanager
def single_precision(enabled: bool = True) -> Iterator[None]:
    """Factor float32 and complex64 matrices in single precision inside a ``with`` block.

    By default they are factored in double precision and the results are rounded, as in NumPy.
    Single precision takes half the memory, and is many times faster on a card with few
    double-precision units, but its error is about 1e-7 times the condition number.

    Notes
    -----
    The setting belongs to the calling thread. ``CGPUARRAY_LINALG_SINGLE=1`` in the environment
    turns it on from the start. `lstsq`, `pinv`, `matrix_rank` and `cond` always use double.
    """
    token = _single.set(bool(enabled))
    try:
        yield
    finally:
        _single.reset(token)


def factoring_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which to work for results of `dtype`."""
    return dtype if _single.get() else _DOUBLES[dtype.kind]
