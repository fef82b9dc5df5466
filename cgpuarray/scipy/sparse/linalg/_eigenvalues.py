"""A few eigenvalues of a Hermitian operator, and a few singular values of any."""

import operator
from typing import Any

import numpy as np

from .... import _core, linalg
from ...._core import asarray, ndarray
from ...linalg import eigh, lu_factor, lu_solve
from .._construct import eye_array, generator_for
from .._storage import Stored, is_sparse
from ._direct import factorized
from ._gmres import gmres
from ._iteration import solving_dtype, square_operator, vector_of
from ._lanczos import Lanczos, Shifted
from ._operators import (
    LinearOperator,
    Product,
    aslinearoperator,
    conjugate,
    from_function,
    products,
)

__all__ = ["ArpackError", "ArpackNoConvergence", "eigsh", "svds"]


class ArpackError(RuntimeError):
    """A search for eigenvalues failed. The name is SciPy's."""


class ArpackNoConvergence(ArpackError):
    """It ran out of cycles. `eigenvalues` and `eigenvectors` are those that had converged."""

    def __init__(self, msg: str, eigenvalues: Any = None, eigenvectors: Any = None) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


def _inverse(A: LinearOperator, M: LinearOperator | None, sigma: Any, dtype: Any) -> Product:
    """The product with the inverse of ``A - sigma * M``: by factors, or for operators by GMRES."""
    n, a, m = A.shape[0], getattr(A, "A", None), getattr(M, "A", None)
    if isinstance(a, Stored | ndarray) and (M is None or isinstance(m, Stored | ndarray)):
        with a.device:
            m = eye_array(n, dtype=dtype, format="csr") if M is None else m
        matrix = (a - sigma * m if sigma else a).astype(dtype)
        if isinstance(matrix, Stored):
            return factorized(matrix)
        factors = lu_factor(matrix)
        return lambda b: lu_solve(factors, b, check_finite=False)
    shifted = from_function(
        A.shape, lambda x: A @ x - sigma * (x if M is None else M @ x), dtype=dtype
    )

    def solve(b: ndarray) -> ndarray:
        tolerance = 1000 * np.sqrt(n) * np.finfo(dtype).eps
        x, info = gmres(shifted, b, rtol=min(tolerance, 1e-4), restart=60, maxiter=max(n // 6, 10))
        if info:
            raise ValueError("GMRES did not converge on the inverse; give OPinv or Minv")
        return x

    return solve


def _transformed(
    A: LinearOperator, M: Any, sigma: Any, mode: str, Minv: Any, OPinv: Any, dtype: Any
) -> tuple[Product, Product | None, Any]:
    """The operator to iterate, that of its inner product, and the map back to eigenvalues."""
    times, mass = products(A)[0], None if M is None else products(M)[0]
    if sigma is None:
        if OPinv is not None:
            raise ValueError("OPinv should not be specified with sigma = None.")
        if M is None and Minv is not None:
            raise ValueError("Minv should not be specified with M = None.")
        if M is None:
            return times, None, lambda t: t
        undo = _inverse(M, None, 0, dtype) if Minv is None else aslinearoperator(Minv).matvec
        return lambda x: undo(times(x)), mass, lambda t: t
    if Minv is not None:
        raise ValueError("Minv should not be specified when sigma is")
    if mode not in ("normal", "buckling", "cayley"):
        raise ValueError(f"unrecognized mode '{mode}'")
    sigma, weigh = float(sigma), mass or (lambda x: x)
    solve = _inverse(A, M, sigma, dtype) if OPinv is None else aslinearoperator(OPinv).matvec
    if mode == "normal":
        return lambda x: solve(weigh(x)), mass, lambda t: sigma + 1 / t
    if mode == "buckling":
        return lambda x: solve(times(x)), times, lambda t: sigma * t / (t - 1)
    return lambda x: solve(times(x) + sigma * weigh(x)), mass, lambda t: sigma * (t + 1) / (t - 1)


def _start_vector(v0: Any, n: int, dtype: Any, rng: Any, A: LinearOperator) -> ndarray:
    if v0 is not None:
        if not (v0 := vector_of(v0, n, "v0")).any():
            raise ArpackError("the starting vector is zero")
        return asarray(v0, dtype)
    matrix = getattr(A, "A", None)  # A user's subclass may keep anything under this name.
    with (matrix if isinstance(matrix, ndarray | Stored) else _core.empty(0)).device:
        return asarray(generator_for(0 if rng is None else rng, None).uniform(-1, 1, n), dtype)


def _all_eigenvalues(A: Any, M: Any, wants_vectors: bool) -> Any:
    if any(isinstance(x, LinearOperator) or is_sparse(x) for x in (A, M)):
        raise TypeError("k >= N needs dense matrices: use scipy.linalg.eigh, or reduce k")
    _core._warn("k >= N for N * N square matrix. Using scipy.linalg.eigh instead.", RuntimeWarning)
    return eigh(A, M, eigvals_only=not wants_vectors)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """Find `k` solutions of ``A @ x == w * M @ x`` for Hermitian operators, by Lanczos's method.

    Parameters
    ----------
    A, M : sparse matrix, dense matrix or LinearOperator
        `M` is positive definite, or with `sigma` semidefinite. By default it is the identity.
    k : int
    sigma : float, optional
        Find those near this, by iterating with the inverse of ``A - sigma * M``. Then `which`
        speaks of ``1 / (w - sigma)``, or of what the `mode` "buckling" or "cayley" makes of w.
    which : {"LM", "SM", "LA", "SA", "BE"}
        The largest or smallest, in magnitude or algebraically; or some at both ends.
    v0 : array_like, optional
        The first vector. By default it is drawn from `rng`, or else always the same.
    ncv : int, optional
        The vectors in the basis, by default ``max(2 * k + 1, 20)``.
    maxiter : int, optional
        The most restarts.
    tol : float
        The relative residual to reach. 0 means working precision.
    Minv, OPinv : optional
        The inverses of `M` and of ``A - sigma * M``. By default matrices are factored, as by
        `spsolve`, and operators are inverted by `gmres`.

    Returns
    -------
    w, v : ndarray
        The eigenvalues in ascending order, and unless `return_eigenvectors` is false, a column for
        each. Without those, "LM", "SA" and "SM" come in SciPy's order, with the most wanted last.

    Raises
    ------
    ArpackNoConvergence
    """
    given, A = (A, M), square_operator(A)
    M, n, k = None if M is None else aslinearoperator(M), A.shape[0], operator.index(k)
    if M is not None and M.shape != A.shape:
        raise ValueError(f"wrong M dimensions {M.shape}, should be {A.shape}")
    if k <= 0:
        raise ValueError(f"k must be greater than 0, not {k}")
    if k >= n:
        return _all_eigenvalues(*given, return_eigenvectors)
    if which not in ("LM", "SM", "LA", "SA", "BE"):
        raise ValueError(f"which must be one of LM SM LA SA BE, not {which!r}")
    ncv = min(max(2 * k + 1, 20) if ncv is None else operator.index(ncv), n)
    if ncv <= k:
        raise ValueError(f"ncv must be k<ncv<=n, ncv={ncv}")
    if (maxiter := 10 * n if maxiter is None else operator.index(maxiter)) <= 0:
        raise ValueError(f"maxiter must be positive, maxiter={maxiter}")
    dtype = solving_dtype(A.dtype or float)
    dtype = np.result_type(dtype, np.complex64) if M and np.dtype(M.dtype).kind == "c" else dtype
    times, mass, back = _transformed(A, M, sigma, mode, Minv, OPinv, dtype)
    start = _start_vector(v0, n, dtype, rng, A)
    search, is_shifted = (times, mass, start, ncv), sigma is not None and mode == "normal"
    method = Shifted(*search, products(A)[0]) if is_shifted else Lanczos(*search)
    found = method.find(k, which, float(tol), maxiter)
    with np.errstate(divide="ignore"):
        values = back(found.values).astype(np.finfo(dtype).dtype)
    keeps_order = not return_eigenvectors and sigma is None and which in ("LM", "SA", "SM")
    order = np.arange(k)[::-1] if keeps_order else np.argsort(values)
    order = order[found.converged[order]]
    w, v = asarray(values[order], device=start.device), found.vectors[order].T
    if len(order) < k:
        message = f"No convergence ({maxiter} iterations, {len(order)}/{k} eigenvectors converged)"
        raise ArpackNoConvergence(message, w, v)
    return (w, v) if return_eigenvectors else w


def _check_svds(A: LinearOperator, k: Any, ncv: Any, tol: Any, which: Any, solver: Any) -> None:
    if str(solver).lower() not in ("arpack", "lobpcg", "propack"):
        raise ValueError(f"solver must be one of arpack, lobpcg and propack, not {solver!r}")
    if 0 in A.shape:
        raise ValueError("`A` must not be empty.")
    if int(k) != k or not 0 < k < min(A.shape) + (str(solver).lower() == "propack"):
        raise ValueError(f"`k` must be an integer satisfying `0 < k < min(A.shape)`, not {k}")
    if ncv is not None and (int(ncv) != ncv or not k < ncv < min(A.shape)):
        raise ValueError(f"`ncv` must be an integer satisfying `k < ncv < min(A.shape)`, not {ncv}")
    if not 0 <= tol < np.inf:
        raise ValueError(f"`tol` must be a non-negative floating point value, not {tol}")
    if which not in ("LM", "SM"):
        raise ValueError(f"`which` must be in ('LM', 'SM'), not {which!r}")


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: None = None,
    *,
    random_state: Any = None,
) -> Any:
    """Find the `k` largest ("LM") or smallest ("SM") singular values, in ascending order.

    Every `solver` is the method of `eigsh` on the smaller of ``A.H @ A`` and ``A @ A.H``, to which
    `ncv`, `v0` and `maxiter` go.

    Returns
    -------
    u, s, vh : ndarray
        Or only `s`, if `return_singular_vectors` is false. With "u" or "vh" the other is None.
    """
    A = aslinearoperator(asarray(A) if isinstance(A, list | tuple) else A)
    _check_svds(A, k, ncv, tol, which, solver)
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise ValueError("`return_singular_vectors` must be in (True, False, 'u', 'vh')")
    if options is not None:
        raise NotImplementedError(f"svds takes no options, but was given {options!r}")
    if maxiter is not None and (int(maxiter) != maxiter or maxiter <= 0):
        raise ValueError(f"`maxiter` must be a positive integer, not {maxiter}")
    is_tall, n, dtype = A.shape[0] >= A.shape[1], min(A.shape), solving_dtype(A.dtype or float)
    there, back = products(A)[:: 1 if is_tall else -1]
    rng = rng if random_state is None else generator_for(rng, random_state)
    if solver.lower() == "propack" and v0 is not None and A.shape[0] > n:
        v0 = back(_start_vector(v0, A.shape[0], dtype, rng, A))  # PROPACK starts from the left.
    start = _start_vector(v0, n, dtype, rng, A)
    if k == n:
        near = _core.asarray(np.eye(n, dtype=dtype), device=start.device)
    else:
        gram = from_function((n, n), lambda x: back(there(x)), dtype=dtype)
        ncv, maxiter = (None if each is None else int(each) for each in (ncv, maxiter))
        end = "LA" if which == "LM" else "SA"
        near = eigsh(gram, int(k), which=end, v0=start, ncv=ncv, maxiter=maxiter, tol=tol**2)[1]
    image = A.matmat(near) if is_tall else A.rmatmat(near)
    if not return_singular_vectors:
        return linalg.svd(image, compute_uv=False)[::-1]
    far, s, turn = linalg.svd(image, full_matrices=False)
    far, near = far[:, ::-1], near @ conjugate(turn[::-1].T)
    u, v = (far, near) if is_tall else (near, far)
    return (
        None if return_singular_vectors == "vh" else u,
        s[::-1],
        None if return_singular_vectors == "u" else conjugate(v.T),
    )
