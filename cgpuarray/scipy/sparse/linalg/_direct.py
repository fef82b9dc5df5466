"""Direct solvers: substitution, and elimination with iterative refinement."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .... import _core, linalg
from ...._core import asarray, ndarray, where
from ...._routines.manipulation.joining import concatenate
from ...._routines.math import ufuncs as uf
from ...._runtime.planned_kernel import Plan
from ...linalg import lu_solve
from ...linalg._banded import solve_rows
from ...linalg._factoring import packed_lu
from .._formats import csr_array
from .._pattern import INT64, DType, Entries, blank, index_name, iota, take
from .._products import number_defines, times_dense
from .._storage import Stored, is_sparse
from ._fronts import Fronts
from ._iteration import solving_dtype
from ._operators import Product, conjugate
from ._ordering import narrow_places

__all__ = ["MatrixRankWarning", "SuperLU", "factorized", "splu", "spsolve", "spsolve_triangular"]

_MOST_DENSE, _MOST_REFINEMENTS, _NUDGE = 512, 20, 1e-7
_NARROW = 32  # A band of up to this half width needs no better order than its own.


class MatrixRankWarning(UserWarning):
    """A matrix is exactly singular."""


def _square_rows(A: Any, b: Any = None) -> tuple[Entries, Any]:
    """Canonical compressed rows, and the dense right sides that fit them."""
    A = csr_array(A)
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"matrix must be square (has shape {A.shape})")
    return A._canonical(False), b if b is None else _sides(b, A.shape[0])


def _sides(b: Any, n: int) -> ndarray:
    b = csr_array(b).toarray() if is_sparse(b) else asarray(b)
    if b.ndim not in (1, 2) or len(b) != n:
        raise ValueError(f"matrix - rhs dimension mismatch: b has shape {b.shape}, for {n} rows")
    return b


@functools.lru_cache(maxsize=32)
def _substitution(index: DType, dtype: DType, **sizes: int) -> Plan:
    defines = number_defines(dtype, dtype) | {"cg_index": index_name(index)}
    blocks = -(-sizes["rows"] * sizes["width"] // 128)
    return Plan(
        "kernels/sparse/triangular.cu", "cg_sparse_substitute", defines, blocks, 128, **sizes
    )


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> ndarray:
    """Solve ``A @ x == b`` with the lower or the upper triangle of `A`. Nothing is overwritten.

    Unless the diagonal is taken to be ones, a zero on it raises LinAlgError, which waits.
    """
    (pattern, data), b = _square_rows(A, b)
    dtype, n = np.result_type(np.float32, data.dtype, b.dtype), len(b)
    data, x = asarray(data, dtype), b.astype(dtype, order="C")
    if x.size == 0:
        return x
    if unit_diagonal:
        values = -data
    else:
        own = iota(pattern.indices, n)
        diagonal = Entries(pattern, data).at(pattern.locate(own, own))
        if not diagonal.all():
            raise linalg.LinAlgError("A is singular: zero entry on diagonal.")
        values = -data / take(diagonal, pattern.rows())
        x /= diagonal if x.ndim == 1 else diagonal[:, None]
    _substitution(pattern.dtype, dtype, rows=n, width=x.size // n, lower=bool(lower)).launch(
        indptr=pattern.indptr,
        indices=pattern.indices,
        values=values,
        x=x,
        ready=blank(x, x.size + 1, np.uint32),
    )
    return x


def _reach(i: ndarray, j: ndarray) -> int:
    return int(abs(i - j).max()) if i.size else 0


class _Factors:
    """Solves in double precision, by the first of its methods that leaves only rounding.

    Raises LinAlgError if even the last, which is slow but stable, finds the matrix singular.
    """

    def __init__(self, entries: Entries, reorders: bool) -> None:
        pattern, data = entries
        self.dtype, self.n = np.promote_types(data.dtype, float), pattern.shape[0]
        self.entries = Entries(pattern, data.astype(self.dtype))
        self.i, self.j = pattern.rows().astype(INT64), pattern.indices.astype(INT64)
        sizes = Entries(pattern, abs(self.entries.data))
        self.scale = times_dense(sizes, _core.ones_like(sizes.data, shape=self.n))
        # Rounding could hide an unknown or an equation that is in no entry, as a stray node gives.
        used = blank(data, self.n + 1, bool)
        used[where(sizes.data == 0, self.n, self.j)] = True
        if not (used[:-1] & (self.scale != 0)).all():
            raise linalg.LinAlgError("a row or a column is all zeros")
        self.reorders = reorders and self.n > _MOST_DENSE and _reach(self.i, self.j) > _NARROW
        self.is_last = self.n <= _MOST_DENSE
        self.roughly = self._stably() if self.is_last else self._by_fronts(sizes)

    def _by_fronts(self, sizes: Entries) -> Product:
        # A front's own block may be singular where the diagonal has zeros, as constraints give. So
        # those get a small part of what elimination would put there, and refinement takes it out.
        pattern, own = sizes.pattern, iota(self.i, self.n)
        places = pattern.locate(own, own)
        weights = 1 / where(self.scale > 0, self.scale, math.inf)
        fill = times_dense(Entries(pattern, sizes.data**2), weights) * -_NUDGE
        diagonal, off = self.entries.at(places), _core._compact(self.i != self.j)
        diagonal = where(diagonal == 0, fill, diagonal)
        pairs = (self.i, own), (self.j, own), (self.entries.data, diagonal)
        i, j, data = (concatenate([take(whole, off), more]) for whole, more in pairs)
        try:
            return Fronts(self.n, i, j, data, self.reorders).solve
        except linalg.LinAlgError:
            self.is_last = True
            return self._stably()

    def _stably(self) -> Product:
        """With pivots from whole columns, or as a band by orthogonal transformations."""
        n, i, j, data = self.n, self.i, self.j, self.entries.data
        places = narrow_places(n, i, j) if self.reorders else iota(i, n)
        i, j = take(places, i), take(places, j)
        reach, order = max(_reach(i, j), 1), _core._sort(places, False, False, True)[1]
        if n <= max(_MOST_DENSE, 16 * reach):
            matrix = blank(data, (n, n))
            matrix[i, j] = data
            factors = packed_lu(matrix, self.dtype)
            if not factors[0].diagonal().all():
                raise linalg.LinAlgError("a pivot is zero")
            return lambda b: take(lu_solve(factors, take(b, order), check_finite=False), places)
        rows = blank(data, (n, 2 * reach + 1))
        rows[i, j - i + reach] = data
        return lambda b: take(solve_rows(rows, reach, take(b, order)), places)

    def _refined(self, b: ndarray) -> ndarray:
        x, last, eps = self.roughly(b), math.inf, np.finfo(float).eps
        for _ in range(_MOST_REFINEMENTS):
            r = b - times_dense(self.entries, x)
            bound = self.scale[:, None] * abs(x).max(0) + abs(b)
            error = float((abs(r) / where(bound == 0, 1, bound)).max())
            if error <= 2 * eps or not error < last / 2:
                break
            x, last = x + self.roughly(r), error
        if error <= 100 * eps or self.is_last or not uf.isfinite(b).all():
            return x
        self.is_last, self.roughly = True, self._stably()
        return self._refined(b)

    def solve(self, b: ndarray) -> ndarray:
        """The solution for a vector or for columns."""
        if b.size == 0:
            return b.copy()
        if b.dtype.kind == "c" and self.dtype.kind != "c":
            return self.solve(b.real) + 1j * self.solve(b.imag)
        return self._refined(asarray(b, self.dtype).reshape(self.n, -1)).reshape(b.shape)


def _may_reorder(permc_spec: str | None) -> bool:
    if permc_spec not in (None, "NATURAL", "MMD_ATA", "MMD_AT_PLUS_A", "COLAMD"):
        raise ValueError(f"invalid value for permc_spec: {permc_spec!r}")
    return permc_spec != "NATURAL"


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solve ``A @ x == b``. `x` is sparse if `b` is a sparse matrix of several columns.

    It eliminates by nested dissection, which suits meshes, and refines the solution. SciPy searches
    the pattern on the host for that order, unless the band is narrow or `permc_spec` is "NATURAL".
    A matrix that needs pivots from far away is solved as a band, in far more time and memory.

    A singular matrix gives a MatrixRankWarning and NaNs.
    """
    (entries, sides), reorders = _square_rows(A, b), _may_reorder(permc_spec)
    dtype = np.result_type(np.float32, entries.data.dtype, sides.dtype)
    sides = sides[:, 0] if sides.shape[1:] == (1,) else sides
    try:
        x = _Factors(entries, reorders).solve(sides) if sides.size else sides
    except linalg.LinAlgError:
        _core._warn("Matrix is exactly singular", MatrixRankWarning)
        x = _core.full_like(sides, np.nan, dtype)
    x = x.astype(dtype)
    if x.ndim == 1 or not is_sparse(b):
        return x
    like = A if isinstance(A, Stored) else csr_array((0, 0))
    return like._of_dense(x).asformat("csr" if like.format == "csr" else "csc")


class SuperLU:
    """The factors that `splu` gives. The name is SciPy's, but they are not two triangles."""

    def __init__(self, entries: Entries, reorders: bool) -> None:
        self.shape, self._dtype = entries.pattern.shape, solving_dtype(entries.data.dtype)
        self._reorders = reorders
        self._factors = self._factored(entries)

    def _factored(self, entries: Entries) -> _Factors:
        try:
            factors = _Factors(entries, self._reorders)
            if factors.is_last:
                factors.solve(blank(entries.data, factors.n))
        except linalg.LinAlgError:
            raise RuntimeError("Factor is exactly singular") from None
        return factors

    @functools.cached_property
    def _of_transpose(self) -> _Factors:
        return self._factored(self._factors.entries.turned())

    def solve(self, rhs: Any, trans: str = "N") -> ndarray:
        """Solve for a vector or for columns: with the matrix, its transpose "T" or its adjoint "H".

        The first solve with either of those factors the transpose.
        """
        if trans not in ("N", "T", "H"):
            raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
        b = _sides(rhs, self.shape[0])
        factors = self._factors if trans == "N" else self._of_transpose
        x = conjugate(factors.solve(conjugate(b))) if trans == "H" else factors.solve(b)
        return x.astype(np.result_type(self._dtype, b.dtype), copy=False)

    def __getattr__(self, name: str) -> Any:
        if name in ("L", "U", "nnz", "perm_c", "perm_r"):
            raise AttributeError(f"{name} is not supported: the factors serve only to solve")
        return object.__getattribute__(self, name)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Factor a matrix as `spsolve` does, to solve with it many times.

    The arguments after `permc_spec` tune SciPy's method, and change nothing here. A singular matrix
    raises RuntimeError.
    """
    return SuperLU(_square_rows(A)[0], _may_reorder(permc_spec))


def factorized(A: Any) -> Callable[[Any], ndarray]:
    """Factor a matrix by `splu`, and give the function that solves for any right sides."""
    return splu(A).solve
