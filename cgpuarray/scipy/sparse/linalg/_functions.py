"""The inverse and the exponential of a sparse matrix."""

import math
import operator
from typing import Any

import numpy as np

from .... import _core
from ...._core import asarray, ndarray
from ...._routines.manipulation.joining import stack
from ... import linalg
from .._construct import as_sparse, eye_array
from .._formats import csr_array
from .._storage import Stored, is_sparse
from ._direct import spsolve
from ._iteration import square_operator

__all__ = ["expm", "expm_multiply", "inv"]

# The norm of one step. A longer one needs fewer products in all, but its terms cancel more digits.
_LONGEST_STEP = 6.0


def inv(A: Any) -> Any:
    """Invert a sparse matrix by `spsolve`. On the way the inverse is dense."""
    if not is_sparse(A):
        raise TypeError(f"Input must be a sparse array, not {type(A).__name__}")
    A = as_sparse(A)
    with A.device:
        x = spsolve(A, eye_array(A.shape[0], dtype=A.dtype))
    return x if isinstance(x, Stored) else A._compress_like(A._of_dense(x.reshape(A.shape)))


def expm(A: Any) -> Any:
    """The exponential of a sparse matrix, by way of its dense form. See also `expm_multiply`."""
    if not is_sparse(A):
        return linalg.expm(A)
    A = as_sparse(A)
    return A._of_dense(linalg.expm(A.toarray())).asformat("csr" if A.format == "csr" else "csc")


class _Flow:
    """Multiplies by ``expm(t * a)``, in steps that each add up a Taylor series."""

    def __init__(self, a: Any, trace: Any, dtype: np.dtype[Any]) -> None:
        n, self._eps = a.shape[0], float(np.finfo(dtype).eps)
        # The mean eigenvalue is a factor of its own, and what is left has a smaller norm.
        self._mean = np.dtype(dtype).type(asarray(a.trace() if trace is None else trace).item() / n)
        with a.device:
            identity = eye_array(n, dtype=dtype, format="csr")
        self._a = a.astype(dtype) - (identity if is_sparse(a) else identity.toarray()) * self._mean
        self._norm = float(abs(self._a).sum(0).max())
        if not math.isfinite(self._norm):
            raise ValueError("the matrix must not contain infs or NaNs")

    def __call__(self, x: ndarray, t: float) -> ndarray:
        steps = max(math.ceil(abs(t) * self._norm / _LONGEST_STEP), 1)
        size, degree, neglected = abs(t) * self._norm / steps, 0, 1.0
        while (neglected := neglected * size / (degree + 1)) > self._eps / 2:
            degree += 1
        for _ in range(steps):
            total = x
            for k in range(degree, 0, -1):
                total = x + (self._a @ total) * (t / steps / k)
            x = total * np.exp(self._mean * (t / steps))
        return x


def expm_multiply(
    A: Any,
    B: Any,
    start: float | None = None,
    stop: float | None = None,
    num: int | None = None,
    endpoint: bool | None = None,
    traceA: Any = None,
) -> Any:
    """Compute ``expm(A) @ B`` by products with `A`, which is a sparse or a dense matrix.

    With `start` and `stop` it stacks ``expm(t * A) @ B`` for the times that `linspace` gives. It
    takes about seven products for each unit of the 1-norm of `A`, and waits for none of them.
    """
    if (a := getattr(square_operator(A), "A", None)) is None:
        raise NotImplementedError("expm_multiply needs a matrix, and not only a LinearOperator")
    a, x = csr_array(a) if is_sparse(a) else a, as_sparse(B).toarray() if is_sparse(B) else B
    x = asarray(x, device=a.device)
    if x.ndim not in (1, 2) or len(x) != a.shape[0]:
        raise ValueError(f"shapes of matrices A {a.shape} and B {x.shape} are incompatible")
    dtype = _core.result_type(a.dtype, x.dtype, 1.0)
    flow, x = _Flow(a, traceA, dtype) if x.size else lambda x, t: x, x.astype(dtype)
    if all(option is None for option in (start, stop, num, endpoint)):
        return as_sparse(B)._of_dense(flow(x, 1.0)).tocsc() if is_sparse(B) else flow(x, 1.0)
    num = 50 if num is None else operator.index(num)
    if start is None or stop is None or num < 2:
        raise ValueError("give start and stop, and at least two time points")
    step = (float(stop) - float(start)) / (num - (endpoint is None or bool(endpoint)))
    states = [flow(x, float(start))]
    for _ in range(num - 1):
        states.append(flow(states[-1], step))
    return stack(states)
