"""Products of compressed rows and of diagonals with dense arrays, by kernels/sparse/.

Every sum has a fixed order, so a product repeats bit for bit.
"""

import functools
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import dense_vector
from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from ._pattern import (
    INT32,
    DType,
    Entries,
    Pattern,
    blank,
    fresh,
    index_name,
    iota,
    owners,
    running,
    take,
)

_ITEMS = 4  # The entries that a thread loads for a product with a vector.
_SLACKS = 32, 128  # A row of up to this length stays in one tile. The first needs no warp's sums.
_LONGEST_PIECE = 128  # Of a row, for one thread of a product with a dense matrix.


@functools.cache
def product_dtypes(stored: DType, dense: DType) -> tuple[DType, DType]:
    """The dtype of a product, and that of its sums."""
    result = _core.promote_types(stored, dense)
    if result.itemsize >= 4:
        return result, result
    return result, INT32 if result.kind in "biu" else np.dtype(np.float32)


def number_defines(stored: DType, work: DType) -> dict[str, Any]:
    """What kernels/sparse/number.cuh needs."""
    value, real = (np.finfo(d).dtype if d.kind == "c" else d for d in (stored, work))
    return {
        "cg_stored": f"cg_{value.kind.replace('b', 'u')}{8 * value.itemsize}",
        "cg_real": f"cg_{real.kind.replace('i', 'u')}{8 * real.itemsize}",
        "CG_STORED_PARTS": stored.itemsize // value.itemsize,
        "CG_PARTS": work.itemsize // real.itemsize,
    }


class _VectorProduct:
    """The tiles of one pattern, and the launch for one pair of dtypes."""

    def __init__(self, pattern: Pattern, stored: DType, work: DType, placed: bool) -> None:
        index, self.indptr = {"cg_index": index_name(pattern.dtype)}, pattern.indptr
        slack = _SLACKS[pattern.longest > _SLACKS[0]]
        self.cuts_rows, self.indices = pattern.longest > slack, pattern.indices
        # Where rows are long, a larger tile leaves less of itself to slack and has more to add.
        block = 512 if pattern.size >= 8 * pattern.shape[0] or self.cuts_rows else 256
        self.rows, length = pattern.shape[0], block * _ITEMS - slack
        self.tiles = tiles = -(-(self.rows + pattern.size) // length)
        self.bounds = fresh(self.indptr, 2 * tiles + 2)
        sizes = {"tiles": tiles, "rows": self.rows, "length": length, "slack": slack}
        file, blocks = "kernels/sparse/tiles.cu", tiles // 128 + 1
        cut = Plan(file, "cg_sparse_tiles", index, blocks, 128, **sizes)
        cut.launch(indptr=self.indptr, bounds=self.bounds)
        defines = index | number_defines(stored, work) | {"CG_BLOCK": block, "CG_ITEMS": _ITEMS}
        defines |= {"CG_SLACK": slack, "CG_PLACED": placed}
        file = "kernels/sparse/times_vector.cu"
        self.plan = Plan(file, "cg_sparse_times_vector", defines, tiles, block)

    def __call__(self, values: ndarray, places: ndarray | None, x: ndarray) -> ndarray:
        out = fresh(x, self.rows)
        # Scratch that was kept would hand a late error of one vector on to the next.
        self.plan.launch(
            bounds=self.bounds,
            indptr=self.indptr,
            indices=self.indices,
            places=places,
            values=values,
            x=x,
            out=out,
            parts=fresh(x, 2 * self.tiles) if self.cuts_rows else None,
            arrivals=blank(x, self.tiles, np.uint32) if self.cuts_rows else None,
        )
        return out


def _times_vector(pattern: Pattern, data: ndarray, x: ndarray, places: ndarray | None) -> ndarray:
    key = data.dtype, x.dtype, places is not None
    if (product := pattern.plans.get(key)) is None:
        product = pattern.plans[key] = _VectorProduct(pattern, *key)
    return product(data, places, x)


def _pieces(pattern: Pattern) -> tuple[Pattern, Pattern] | None:
    """If some rows are long: the rows cut into pieces, and a pattern that adds those up."""
    if pattern.longest <= 2 * _LONGEST_PIECE:
        return None
    first = running((pattern.lengths() + (_LONGEST_PIECE - 1)) // _LONGEST_PIECE, pattern.dtype)
    count = int(first[-1])
    row, own = owners(first, count), iota(first, count)
    indptr = _core.full_like(first, pattern.size, shape=count + 1)
    indptr[:-1] = take(pattern.indptr, row) + (own - take(first, row)) * _LONGEST_PIECE
    cut = Pattern((count, pattern.shape[1]), pattern.indices, indptr)
    cut.plans["pieces"] = None
    return cut, Pattern((pattern.shape[0], count), own, first)


@functools.lru_cache(maxsize=128)
def _matrix_plan(index: DType, stored: DType, work: DType, lanes: int, rows: int, k: int) -> Plan:
    defines = number_defines(stored, work) | {"cg_index": index_name(index), "CG_LANES": lanes}
    file, width = "kernels/sparse/times_matrix.cu", k // lanes
    blocks = -(-rows * width // 256)
    return Plan(file, "cg_sparse_times_matrix", defines, blocks, 256, rows=rows, width=width)


def _times_matrix(pattern: Pattern, data: ndarray, x: ndarray) -> ndarray:
    if "pieces" not in pattern.plans:
        pattern.plans["pieces"] = _pieces(pattern)
    if pieces := pattern.plans["pieces"]:
        ones = _core.ones_like(data, shape=pieces[1].size)
        return _times_matrix(pieces[1], ones, _times_matrix(pieces[0], data, x))
    rows, k = pattern.shape[0], x.shape[1]
    lanes = max(1, min(_core._whereabouts(x)[0] // x.itemsize, k & -k))
    out = fresh(x, (rows, k))
    _matrix_plan(pattern.dtype, data.dtype, x.dtype, lanes, rows, k).launch(
        indptr=pattern.indptr, indices=pattern.indices, values=data, x=x, out=out
    )
    return out


def for_kernel(x: ndarray, dtype: DType) -> ndarray:
    """Dense, and aligned as a whole number, which NumPy does not ask of a complex one."""
    x = dense_vector(x, dtype)
    return x.copy() if dtype.kind == "c" and _core._whereabouts(x)[0] < dtype.itemsize else x


def times_dense(entries: Entries, x: ndarray, places: ndarray | None = None) -> ndarray:
    """Compressed rows times a vector or a matrix. With `places`, values are ``data[places]``."""
    pattern, data = entries
    result, work = product_dtypes(data.dtype, x.dtype)
    if pattern.size == 0 or x.size == 0:
        return blank(data, (pattern.shape[0], *x.shape[1:]), result)
    data, x = for_kernel(data, data.dtype), for_kernel(x, work)
    if x.ndim == 1:
        out = _times_vector(pattern, data, x, places)
    elif x.shape[1] == 1:
        out = _times_vector(pattern, data, x, places).reshape(-1, 1)
    else:
        out = _times_matrix(pattern, data if places is None else take(data, places), x)
    return out if result is work else out.astype(result)


@functools.lru_cache(maxsize=128)
def _diagonals_plan(stored: DType, work: DType, turned: bool, **sizes: int) -> Plan:
    defines = number_defines(stored, work) | {"CG_TURNED": turned}
    blocks = -(-sizes["rows"] * sizes["width"] // 256)
    return Plan("kernels/sparse/diagonals.cu", "cg_diagonals_times", defines, blocks, 256, **sizes)


def diagonals_times_dense(
    data: ndarray, offsets: ndarray, rows: int, x: ndarray, turned: bool
) -> ndarray:
    """Diagonals, with their offsets as int64, or their transpose times a vector or a matrix."""
    result, work = product_dtypes(data.dtype, x.dtype)
    shape, (count, pitch) = (rows, *x.shape[1:]), data.shape
    if 0 in (rows, data.size, x.size):
        return blank(data, shape, result)
    out, n = fresh(data, shape, work), len(x)
    sizes = {"rows": rows, "columns": n, "width": x.size // n}
    _diagonals_plan(data.dtype, work, turned, diagonals=count, pitch=pitch, **sizes).launch(
        offsets=offsets, values=for_kernel(data, data.dtype), x=for_kernel(x, work), out=out
    )
    return out if result is work else out.astype(result)
