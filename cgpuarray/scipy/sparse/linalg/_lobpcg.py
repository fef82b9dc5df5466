"""Knyazev's locally optimal block preconditioned conjugate gradients, for extreme eigenvalues.

Each step searches the span of the block, of its last move and of its residuals. The move is kept
orthonormal to the block (Hetmaniuk and Lehoucq, 2006). The host solves the small projected problem.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .... import _core, linalg
from ...._core import asarray, ndarray
from ...._routines.creation.ranges import eye
from ...._routines.manipulation.joining import concatenate
from ...linalg import eigh
from .._arguments import is_scipys
from ._iteration import solving_dtype
from ._operators import Product, aslinearoperator, conjugate

__all__ = ["lobpcg"]

Host = np.ndarray[Any, Any]


def _block_product(A: Any, n: int, dtype: Any, name: str) -> Product | None:
    if A is None:
        return None
    product = A if callable(A) and not is_scipys(A) else aslinearoperator(A).matmat
    if getattr(A, "shape", (n, n)) != (n, n):
        raise ValueError(f"The shape {A.shape} of the {name} does not fit {n} rows")

    def checked(x: ndarray) -> ndarray:
        if (y := asarray(product(x))).shape != x.shape:
            raise ValueError(f"The shape {x.shape} was changed to {y.shape} by the {name}")
        return y.astype(dtype, casting="same_kind", copy=False)

    return checked


class _Space(NamedTuple):
    """Columns, and their products with A and with B. Without a B, the last is the first."""

    x: ndarray
    ax: ndarray
    bx: ndarray

    @classmethod
    def of(cls, x: ndarray, times: Any, mass: Product | None) -> "_Space":
        return cls(x, times(x).copy(), mass(x).copy() if mass else x)

    def mapped(self, function: Callable[..., ndarray], *others: "_Space") -> "_Space":
        x, ax, bx = zip(self, *others, strict=True)
        new = function(*x)
        return _Space(new, function(*ax), new if self.bx is self.x else function(*bx))

    def combined(self, coefficients: Host) -> "_Space":
        c = asarray(np.ascontiguousarray(coefficients, self.x.dtype), device=self.x.device)
        return self.mapped(lambda part: part @ c)

    def ritz(self, largest: bool) -> tuple[Host, Host, Host]:
        """The Ritz values in the order wanted, their vectors' coefficients, and the Gram matrix."""
        left, eps = conjugate(self.x.T), np.finfo(self.x.dtype).eps
        both = concatenate([left @ self.ax, left @ self.bx]).get()
        projected, gram = np.split(both.astype(np.result_type(both, float)), 2)
        if not np.isfinite(both).all():
            raise ValueError("an operator gave an infinity or a NaN")
        lengths = np.sqrt(np.maximum(gram.diagonal().real, 0))
        scale = 1 / np.where(lengths > 0, lengths, np.inf)
        weights, directions = np.linalg.eigh(gram * scale * scale[:, None])
        distinct = weights > 50 * eps * weights[-1]
        basis = scale[:, None] * directions[:, distinct] / np.sqrt(weights[distinct])
        projected = basis.conj().T @ projected @ basis
        values, vectors = np.linalg.eigh((projected + projected.conj().T) / 2)
        order = slice(None, None, -1 if largest else 1)
        return values[order], basis @ vectors[:, order], gram


def _constraint(Y: Any, n: int, dtype: Any, mass: Product | None) -> Product:
    """The projection on what is orthogonal to the columns of `Y`."""
    if Y is None:
        return lambda x: x
    if (Y := asarray(Y, dtype)).ndim != 2 or len(Y) != n:
        raise ValueError(f"Y must be a matrix of {n} rows, but has shape {Y.shape}")
    weighed = conjugate((mass(Y) if mass else Y).T)
    try:
        linalg.cholesky(gram := weighed @ Y)
    except linalg.LinAlgError:
        raise ValueError("Linearly dependent constraints") from None
    dual = linalg.solve(gram, weighed)
    return lambda x: x - Y @ (dual @ x)


def _densely(times: Any, mass: Product | None, X: ndarray, largest: bool) -> tuple[Any, Any]:
    n, k = X.shape
    message = f"The problem size {n} is too small for a block of {k}. Using a dense eigensolver."
    _core._warn(message, UserWarning)
    identity = eye(n, dtype=X.dtype, device=X.device)
    values, vectors = eigh(times(identity), mass and mass(identity))
    wanted = slice(None, -k - 1, -1) if largest else slice(k)
    return values[wanted], vectors[:, wanted]


def _residuals(space: _Space, values: Host) -> tuple[ndarray, Host]:
    k, real = len(values), np.finfo(space.x.dtype).dtype
    r = space.ax[:, :k] - space.bx[:, :k] * asarray(values.astype(real), device=space.x.device)
    return r, np.sqrt((conjugate(r) * r).real.sum(0).get())


def lobpcg(
    A: Any,
    X: Any,
    B: Any = None,
    M: Any = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """Find the largest or smallest solutions of ``A @ x == w * B @ x``, for Hermitian operators.

    Parameters
    ----------
    A, B, M : sparse matrix, dense matrix, LinearOperator or function of a matrix
        `B` is positive definite, and `M` is a preconditioner.
    X : array_like
        A first guess, with a column for each solution. It sets the precision.
    Y : array_like, optional
        Columns to which the solutions must be orthogonal.
    tol : float, optional
        For the norm of each residual. By default ``n * sqrt(eps)``.
    maxiter : int, optional
        By default 20. If those do not do, it warns and returns the best that it found.
    largest : bool
    verbosityLevel : int
        Above 0, each step is printed.
    retLambdaHistory, retResidualNormsHistory : bool
        Whether to return also a list with the values, or the residuals, of each step.
    restartControl : int
        The products are made afresh if the residuals grow by ``2**restartControl``.

    Returns
    -------
    w, v : ndarray
        The eigenvalues, the most extreme first, and a column for each.
    """
    if (X := asarray(X)).ndim != 2:
        raise ValueError(f"expected rank-2 array for argument X, not the shape {X.shape}")
    dtype, (n, k) = solving_dtype(X.dtype), X.shape
    if any(np.dtype(getattr(each, "dtype", float)).kind == "c" for each in (A, B, M, Y)):
        dtype = np.result_type(dtype, np.complex64)
    named = {"primary matrix": A, "secondary matrix": B, "preconditioner": M}
    times, mass, guide = (_block_product(each, n, dtype, name) for name, each in named.items())
    X, constrained = asarray(X, dtype), _constraint(Y, n, dtype, mass)
    if n - (0 if Y is None else np.shape(Y)[1]) < 5 * k:
        if Y is not None:
            raise NotImplementedError("The dense eigensolver does not support constraints.")
        return _densely(times, mass, X, largest)
    tol = n * np.sqrt(np.finfo(dtype).eps) if tol is None or tol <= 0 else tol
    space, history = _Space.of(constrained(X), times, mass), []
    values, vectors, _ = space.ritz(largest)
    if len(values) < k:
        raise ValueError("Linearly dependent initial approximations")
    space, best, least = space.combined(vectors), X, np.inf
    for steps_left in range(20 if maxiter is None else max(maxiter, -1), -2, -1):
        r, errors = _residuals(space, values[:k])
        history.append((values[:k], errors))
        if verbosityLevel:
            print(f"step {len(history) - 1}: values {values[:k]}, residuals {errors}")
        if errors.mean() < least or errors.max() <= tol:
            best, least = space.x[:, :k], errors.mean()
        if steps_left < 0 or errors.max() <= tol:
            break
        if errors.mean() > 2**restartControl * least:
            space = _Space.of(space.x[:, :k].copy(), times, mass)
        active = np.flatnonzero(errors > tol)
        w = r if len(active) == k else r[:, active]
        w = constrained(guide(w) if guide else w)
        w = w - space.x @ (conjugate(space.bx.T) @ w)
        space = space.mapped(lambda a, b: concatenate([a, b], 1), _Space.of(w, times, mass))
        values, vectors, gram = space.ritz(largest)
        # Among the other Ritz vectors, the move spans the parts of the old block's active columns.
        parts = vectors[:, k:].conj().T @ gram[:, active]
        space = space.combined(np.hstack([vectors[:, :k], vectors[:, k:] @ np.linalg.qr(parts)[0]]))
    # The products have drifted from their columns, so the result is judged by new ones.
    space = _Space.of(constrained(best.copy()), times, mass)
    values, vectors, _ = space.ritz(largest)
    space = space.combined(vectors)
    history.append((values, errors := _residuals(space, values)[1]))
    if errors.max() > tol:
        message = f"Exited with accuracies {errors}, not reaching the requested tolerance {tol}."
        _core._warn(message, UserWarning)
    table = asarray(np.array(history, np.finfo(dtype).dtype), device=X.device)
    asked = retLambdaHistory, retResidualNormsHistory
    return table[-1, 0].copy(), space.x, *(list(table[:, c]) for c in (0, 1) if asked[c])
