"""Banded systems, by cyclic reduction with orthogonal transformations.

With its unknowns in groups of w, the width of the band less one, each group of w equations links
two neighbouring groups. Two such groups of equations share one of unknowns, and a QR factorization
eliminates it. Each level does that for all pairs at once, and so halves the system, until a dense
solve ends it. That is stable for any regular matrix, and the work is linear in its length.
"""

from typing import Any

import numpy as np

from ... import _core, linalg
from ..._base.arguments import ArrayLike, integer_tuple
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import ufuncs as uf
from ...linalg._precision import factoring_dtype
from ...linalg._stacks import adjoint, blank, count, row_major
from ...linalg._substitution import substitute
from ...linalg._triangular import householder
from ._arguments import require_finite, stack, system

__all__ = ["solve_banded"]

# The unknowns that a dense solve takes less time for than one more level: alone, and in a stack.
_MOST_DENSE, _MOST_DENSE_STACKED = 256, 32


def _gather(a: ndarray, rows: ndarray, columns: ndarray) -> ndarray:
    """Elements of each matrix, and zeros for indices outside it."""
    m, n = a.shape[-2:]
    inside = _core.clip(rows, 0, m - 1), _core.clip(columns, 0, n - 1)
    found = _core._getitem(a.view(), (..., *inside), "take", True)
    return where((inside[0] == rows) & (inside[1] == columns), found, 0)


def _dense(left: ndarray, right: ndarray, b: ndarray, below: int) -> ndarray:
    """The groups of unknowns, of which the first `below` and as many as fill the last are zero."""
    *outer, groups, w, k = b.shape
    offset = arange(groups + 1)[:, None] - arange(groups)[:, None, None, None]
    matrix = where(offset == 0, left[..., None, :], where(offset == 1, right[..., None, :], 0))
    matrix = matrix.reshape(*outer, groups * w, -1)[..., below : below + groups * w]
    x = linalg.solve(matrix, b.reshape(*outer, groups * w, k))
    padded = concatenate([blank(x, x.dtype, below, k), x, blank(x, x.dtype, w - below, k)], -2)
    return padded.reshape(*outer, groups + 1, w, k)


def _reduce(
    left: ndarray, right: ndarray, b: ndarray, below: int, levels: int, regular: Any = True
) -> ndarray:
    """Solve ``left[j] @ z[j] + right[j] @ z[j + 1] == b[j]`` for the groups z.

    Whether the levels above were `regular` is read at the bottom, so that they share one wait.
    """
    if levels == 0:
        if not regular:
            raise linalg.LinAlgError("singular matrix")
        return _dense(left, right, b, below)
    *outer, groups, w, k = b.shape
    shared = concatenate([right[..., ::2, :, :], left[..., 1::2, :, :]], -2)
    r, _, q = householder(shared, b.dtype, 2 * w)
    turn = adjoint(q)
    left, right = turn[..., :w] @ left[..., ::2, :, :], turn[..., w:] @ right[..., 1::2, :, :]
    b = turn @ b.reshape(*outer, groups // 2, 2 * w, k)
    regular = ((r.diagonal(0, -2, -1) != 0) & regular).all()
    z = _reduce(left[..., w:, :], right[..., w:, :], b[..., w:, :], below, levels - 1, regular)
    known = left[..., :w, :] @ z[..., :-1, :, :] + right[..., :w, :] @ z[..., 1:, :, :]
    whole = _core.empty_like(z, order="C", shape=(*outer, groups + 1, w, k))
    whole[..., ::2, :, :] = z
    whole[..., 1::2, :, :] = substitute(r[..., :w, :], b[..., :w, :] - known, False)
    return whole


def solve_rows(rows: ndarray, below: int, b: ndarray) -> ndarray:
    """Solve a system whose element ``(i, i - below + d)`` is ``rows[..., i, d]``.

    `rows` has at least two columns, and zeros outside the matrix. `b` is columns of the same dtype
    and stack, and is not empty.
    """
    *outer, n, k = b.shape
    w = rows.shape[-1] - 1
    most = max(2, (_MOST_DENSE if count(b) <= 16 else _MOST_DENSE_STACKED) // w)
    levels = (-(-n // (w * most)) - 1).bit_length()
    groups = -(-n // (w << levels)) << levels
    if levels:  # Unlike pivoting, a rotation would drown a row that is far smaller than the next.
        largest = abs(rows).max(-1, keepdims=True)
        scale = where(largest >= np.finfo(b.dtype).tiny, uf.frexp(largest)[0] / largest, 1)
        rows, b = rows * scale, b * scale
    # The rows that fill the last groups are those of the identity.
    row, column = arange(groups * w).reshape(groups, w, 1), arange(2 * w) - arange(w)[:, None]
    blocks = where((row >= n) & (column == below), 1, _gather(rows, row, column))
    b = concatenate([b, blank(b, b.dtype, groups * w - n, k)], -2).reshape(*outer, groups, w, k)
    z = _reduce(blocks[..., :w], blocks[..., w:], b, below, levels)
    return z.reshape(*outer, -1, k)[..., below : below + n, :]


def solve_banded(
    l_and_u: tuple[int, int],
    ab: ArrayLike,
    b: ArrayLike,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve ``a @ x == b``, where `a` has l diagonals below the main one and u above it.

    ``a[i, j]`` is ``ab[u + i - j, j]``. An exactly singular step raises LinAlgError.
    """
    (below, above), ab = integer_tuple(l_and_u), stack(ab)
    n = ab.shape[-1]
    if min(below, above) < 0 or below + above + 1 != ab.shape[-2]:
        raise ValueError(f"ab must have l + u + 1 rows for {l_and_u}, but has {ab.shape[-2]}")
    ab, b, key = system(ab, b, n, widens=True)
    require_finite(check_finite, ab, b)
    if b.size == 0:
        return b[key].copy()
    dtype, below = factoring_dtype(b.dtype), min(below, n - 1)
    offset = arange(-below, max(min(above, n - 1), 1 - below) + 1)
    rows = _gather(asarray(ab, dtype), above - offset, arange(n)[:, None] + offset)
    return row_major(solve_rows(rows, below, asarray(b, dtype))[key], b.dtype)
