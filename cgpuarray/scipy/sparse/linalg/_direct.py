"""Direct solvers: substitution, and cyclic reduction of a band.

A band is cut into square blocks, so that each row of blocks has three. Each level of the reduction
eliminates every other row at once, with dense products. It pivots only inside blocks, so solutions
are refined and checked, and one that fails is found by the slower, stable `solve_banded`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .... import _core, linalg
from ...._core import asarray, ndarray, where
from ...._routines.math import ufuncs as uf
from ...._runtime.planned_kernel import Plan
from ...linalg._banded import solve_rows
from .._arguments import is_scipys
from .._formats import csr_array
from .._pattern import INT64, DType, Entries, Pattern, blank, fresh, index_name, iota, take
from .._products import number_defines, times_dense
from .._storage import Stored
from ._iteration import solving_dtype

__all__ = ["MatrixRankWarning", "factorized", "spsolve", "spsolve_triangular"]

_LEAST_BLOCK, _MOST_DENSE, _MOST_REFINEMENTS = 8, 512, 8


class MatrixRankWarning(UserWarning):
    """A matrix is exactly singular."""


def _square_rows(A: Any, b: Any = None) -> tuple[Entries, Any]:
    """Canonical compressed rows, and the dense right sides that fit them."""
    A = csr_array(A)
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"matrix must be square (has shape {A.shape})")
    return A._canonical(False), b if b is None else _sides(b, A.shape[0])


def _sides(b: Any, n: int) -> ndarray:
    b = csr_array(b).toarray() if isinstance(b, Stored) or is_scipys(b) else asarray(b)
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


def _narrowing(pattern: Pattern) -> ndarray:
    """SciPy's reverse Cuthill-McKee order, which is sequential and needs only the pattern."""
    try:
        import scipy.sparse.csgraph
    except ModuleNotFoundError as error:
        error.add_note("Ordering a wide sparse matrix needs SciPy: pip install 'cgpuarray[scipy]'")
        raise
    parts = np.ones(pattern.size, np.int8), pattern.indices.get(), pattern.indptr.get()
    order = scipy.sparse.csgraph.reverse_cuthill_mckee(scipy.sparse.csr_array(parts, pattern.shape))
    return asarray(order.astype(INT64), device=pattern.indices.device)


class _Level(NamedTuple):
    """For the even rows of blocks: their inverses, and those times the blocks on either side.
    For the odd rows, the blocks on either side."""

    inverse: ndarray
    before: ndarray
    after: ndarray
    left: ndarray
    right: ndarray


def _levels(left: ndarray, middle: ndarray, right: ndarray) -> list[_Level]:
    levels = []
    while len(middle):
        inverse = linalg.inv(middle[::2])
        before, after = inverse @ left[::2], inverse @ right[::2]
        odd, inner = len(middle) // 2, len(inverse) - 1  # The last odd row may have none after it.
        left, middle, right = left[1::2].copy(), middle[1::2], right[1::2][:inner].copy()
        _core.evaluate(left, right)
        levels.append(_Level(inverse, before, after, left, right))
        middle, beyond = middle - left @ after[:odd], _core.zeros_like(middle)
        middle[:inner] -= right @ before[1:]
        beyond[:inner] = -(right @ after[1:])
        left, right = -(left @ before[:odd]), beyond
    return levels


def _reduced(levels: list[_Level], b: ndarray) -> ndarray:
    inverse, before, after, left, right = levels[0]
    even = inverse @ b[::2]
    if len(levels) == 1:
        return even
    odd, inner = b[1::2] - left @ even[: len(left)], len(right)
    odd[:inner] -= right @ even[1:]
    x = fresh(b, b.shape)
    x[1::2] = odd = _reduced(levels[1:], odd)
    even[: len(odd)] -= after[: len(odd)] @ odd
    even[1:] -= before[1:] @ odd[:inner]
    x[::2] = even
    return x


class _Factors:
    """Solves for columns, in double precision. Raises LinAlgError for a singular matrix."""

    def __init__(self, entries: Entries, reorders: bool) -> None:
        pattern, data = entries
        self.dtype, self.n = np.promote_types(data.dtype, float), pattern.shape[0]
        i, j, self.order = pattern.rows(), pattern.indices, None
        self.reach = _reach(i, j)
        # A grid in the plane, numbered row by row, is as narrow as it gets.
        if reorders and self.n > _MOST_DENSE and self.reach**2 > 2 * self.n:
            order, place = _narrowing(pattern), fresh(i, self.n)
            place[order] = iota(i, self.n)
            if (reach := _reach(new_i := take(place, i), new_j := take(place, j))) < self.reach:
                i, j, self.order, self.reach = new_i, new_j, order, reach
        self.i, self.j = i.astype(INT64), j.astype(INT64)
        self.entries = Entries(pattern, data.astype(self.dtype))
        self.scale = times_dense(
            Entries(pattern, abs(self.entries.data)), blank(i, self.n, float) + 1
        )
        is_dense = self.n <= max(_MOST_DENSE, 3 * self.reach)
        self.size = self.n if is_dense else max(self.reach, _LEAST_BLOCK)
        try:
            self.levels = _levels(*self._blocks())
        except linalg.LinAlgError:
            if is_dense:
                raise
            self.levels = []

    def _blocks(self) -> ndarray:
        """The three diagonals of blocks. The identity fills up the last row of them."""
        i, j, size, data = self.i, self.j, self.size, self.entries.data
        count = -(-self.n // size)
        blocks, spare = (
            blank(data, (3, count * size, size)),
            iota(i, count * size - self.n) + self.n,
        )
        blocks[j // size - i // size + 1, i, j % size] = data
        blocks[1, spare, spare % size] = 1
        return blocks.reshape(3, count, size, size)

    def _roughly(self, b: ndarray) -> ndarray:
        """Solve with the levels if there are any, and else with the stable method."""
        b = b if self.order is None else take(b, self.order)
        if self.levels:
            padded = blank(b, (-(-self.n // self.size) * self.size, b.shape[1]))
            padded[: self.n] = b
            x = _reduced(self.levels, padded.reshape(-1, self.size, b.shape[1]))
            x = x.reshape(padded.shape)[: self.n]
        else:
            reach = max(self.reach, 1)
            rows = blank(b, (self.n, 2 * reach + 1))
            rows[self.i, self.j - self.i + reach] = self.entries.data
            dense = self.size == self.n
            x = linalg.solve(self._blocks()[1, 0], b) if dense else solve_rows(rows, reach, b)
        if self.order is None:
            return x
        placed = fresh(x, x.shape)
        placed[self.order] = x
        return placed

    def _refined(self, b: ndarray) -> ndarray:
        x, last, eps = self._roughly(b), math.inf, np.finfo(float).eps
        for _ in range(_MOST_REFINEMENTS):
            r = b - times_dense(self.entries, x)
            bound = self.scale[:, None] * abs(x).max(0) + abs(b)
            error = float((abs(r) / where(bound == 0, 1, bound)).max())
            if error <= 2 * eps or not error < last / 2:
                break
            x, last = x + self._roughly(r), error
        if error <= 100 * eps or not self.levels or not uf.isfinite(b).all():
            return x
        self.levels = []
        return self._refined(b)

    def solve(self, b: ndarray) -> ndarray:
        """The solution for a vector or for columns."""
        if b.size == 0:
            return b.copy()
        if b.dtype.kind == "c" and self.dtype.kind != "c":
            return self.solve(b.real) + 1j * self.solve(b.imag)
        return self._refined(asarray(b, self.dtype).reshape(self.n, -1)).reshape(b.shape)


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solve ``A @ x == b``. `x` is sparse if `b` is a sparse matrix of several columns.

    The matrix is solved as a band, in about ``64 * n * w`` bytes, where w is the greatest distance
    of an entry from the diagonal. SciPy first orders a wide one, on the host and from its pattern
    alone, unless `permc_spec` is "NATURAL". If the band stays too wide, use an iterative solver.

    A singular matrix gives a MatrixRankWarning and NaNs.
    """
    if permc_spec not in (None, "NATURAL", "MMD_ATA", "MMD_AT_PLUS_A", "COLAMD"):
        raise ValueError(f"invalid value for permc_spec: {permc_spec!r}")
    entries, sides = _square_rows(A, b)
    dtype = np.result_type(np.float32, entries.data.dtype, sides.dtype)
    sides = sides[:, 0] if sides.shape[1:] == (1,) else sides
    try:
        x = _Factors(entries, permc_spec != "NATURAL").solve(sides) if sides.size else sides
    except linalg.LinAlgError:
        _core._warn("Matrix is exactly singular", MatrixRankWarning)
        x = _core.full_like(sides, np.nan, dtype)
    x = x.astype(dtype)
    if x.ndim == 1 or not (isinstance(b, Stored) or is_scipys(b)):
        return x
    like = A if isinstance(A, Stored) else csr_array((0, 0))
    return like._of_dense(x).asformat("csr" if like.format == "csr" else "csc")


def factorized(A: Any) -> Callable[[Any], ndarray]:
    """Factor a matrix as `spsolve` does, and give the function that solves for any right sides."""
    entries, _ = _square_rows(A)
    n, dtype = entries.pattern.shape[0], solving_dtype(entries.data.dtype)
    try:
        factors = _Factors(entries, True)
        if not factors.levels:
            factors.solve(blank(entries.data, n))
    except linalg.LinAlgError:
        raise RuntimeError("Factor is exactly singular") from None

    def solve(b: Any) -> ndarray:
        b = _sides(b, n)
        return factors.solve(b).astype(np.result_type(dtype, b.dtype), copy=False)

    return solve
