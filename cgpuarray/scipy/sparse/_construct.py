"""Builds sparse arrays and matrices from diagonals, blocks, products, files and random draws."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _core
from ... import random as _random
from ..._base.arguments import ArrayLike, DTypeLike, on_host
from ..._core import asarray, ndarray
from ..._routines.manipulation.joining import concatenate
from .._host import scipys
from ._arguments import checked_shape, is_scalar, is_scipys, value_dtype, values_of
from ._diagonals import dia_array, dia_matrix
from ._formats import coo_array, coo_matrix
from ._kinds import sparray, spmatrix
from ._pattern import INT64, Entries, Pattern, blank, iota, stacked, take
from ._storage import CLASSES, is_sparse

__all__ = [
    "block_array",
    "block_diag",
    "bmat",
    "diags",
    "diags_array",
    "eye",
    "eye_array",
    "find",
    "hstack",
    "identity",
    "kron",
    "kronsum",
    "load_npz",
    "rand",
    "random",
    "random_array",
    "save_npz",
    "spdiags",
    "tril",
    "triu",
    "vstack",
]

_FLOATS: Any = object()  # The default of `diags`, under which integers become floats.


def _is_array(x: Any) -> bool:
    return isinstance(x, sparray) or is_scipys(x) and type(x).__name__.endswith("array")


def as_sparse(x: Any, is_array: bool | None = None) -> Any:
    """`x` on the device with two axes, as a sparse array or matrix; by default as it is."""
    is_array = _is_array(x) if is_array is None else is_array
    if is_sparse(x):
        format = x.format if x.format in ("csr", "csc", "dia") else "coo"
        x = x.reshape(1, x.shape[0]) if x.ndim == 1 else x
        return CLASSES[format, is_array](x)
    return CLASSES["coo", is_array](coo_matrix(values_of(x)))


def _diags(cls: Any, diagonals: Any, offsets: Any, shape: Any, dtype: Any) -> Any:
    if is_scalar(offsets):
        if len(diagonals) and not is_scalar(diagonals[0]):
            raise ValueError("Different number of diagonals and offsets.")
        diagonals = [diagonals]
    lines = [asarray(line) for line in diagonals]
    lines = [line if line.ndim else line.reshape(1) for line in lines]
    offsets = np.atleast_1d(on_host(offsets)).tolist()
    if len(lines) != len(offsets):
        raise ValueError("Different number of diagonals and offsets.")
    m, n = checked_shape([len(lines[0]) + abs(offsets[0])] * 2 if shape is None else shape, False)
    if dtype is _FLOATS:
        dtypes = [line.dtype if line.dtype.kind in "fc" else float for line in lines]
        dtype = np.result_type(np.float32, *dtypes) if lines else float
    elif dtype is None:
        dtype = _core.result_type(*lines)
    width = max([0, *(min(m + k, n - k) + max(0, k) for k in offsets)])
    data = _core.zeros((len(lines), width), value_dtype(dtype), like=lines[0] if lines else None)
    for row, line, k in zip(data, lines, map(int, offsets), strict=True):
        length = min(m + k, n - k, m, n)
        if length < 0:
            raise ValueError(f"Offset {k} is out of bounds for the shape {(m, n)}")
        if line.ndim != 1 or line.size < length and line.size != 1:
            raise ValueError(
                f"Diagonal length {line.shape} at offset {k} does not agree with the shape {(m, n)}"
            )
        row[max(k, 0) : max(k, 0) + length] = line[:length]
    return cls((data, offsets), shape=(m, n))


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: DTypeLike = _FLOATS,
) -> Any:
    """Make a sparse array from its diagonals.

    Parameters
    ----------
    diagonals : sequence of array_like
        One for each offset, or just one if `offsets` is a number. One number fills a diagonal.
    offsets : int or sequence of ints
        Those above the main diagonal are positive.
    shape : tuple of ints, optional
        By default, the square that the first diagonal fits.
    format : str, optional
        By default "dia".
    dtype : dtype, optional
        By default, integers become float64. None keeps them.
    """
    return _diags(dia_array, diagonals, offsets, shape, dtype).asformat(format)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: DTypeLike = _FLOATS,
) -> Any:
    """Make a sparse matrix from its diagonals, as `diags_array` makes an array."""
    return _diags(dia_matrix, diagonals, offsets, shape, dtype).asformat(format)


def spdiags(
    data: ArrayLike, diags: Any, m: Any = None, n: int | None = None, format: str | None = None
) -> Any:
    """Make a sparse matrix whose element (i, j) is ``data[d, j]`` if j - i is ``diags[d]``."""
    data = asarray(data)
    shape = (data.shape[-1],) * 2 if m is None and n is None else m if n is None else (m, n)
    return dia_matrix((data, diags), shape=shape).asformat(format)


def _eye(cls: Any, m: int, n: int | None, k: int, dtype: Any, format: str | None) -> Any:
    m, n = checked_shape((int(m), int(m if n is None else n)), False)
    if not -m <= k <= n:
        raise ValueError(f"Offset {k} is out of bounds for the shape {(m, n)}")
    ones = _core.ones((1, max(0, min(m + k, n))), value_dtype(dtype))
    result = cls((ones, [k]), shape=(m, n))
    if (m, k) != (n, 0) or format not in ("csr", "csc", "coo"):
        return result.asformat(format)
    own = iota(ones, n + 1, INT64)
    entries = Entries(Pattern((n, n), own[:-1], own, canonical=True), ones[0])
    return result._made(entries.in_form(format != "coo"), format == "csc")


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = float, format: str | None = None
) -> Any:
    """Make a sparse array with ones on diagonal `k`. The format is "dia" by default."""
    return _eye(dia_array, m, n, k, dtype, format)


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: DTypeLike = float, format: str | None = None
) -> Any:
    """Make a sparse matrix with ones on diagonal `k`. The format is "dia" by default."""
    return _eye(dia_matrix, m, n, k, dtype, format)


def identity(n: int, dtype: DTypeLike = "d", format: str | None = None) -> Any:
    """Make a sparse identity matrix. The format is "dia" by default."""
    return _eye(dia_matrix, n, n, 0, dtype, format)


def _kron_rows(a: Entries, b: Entries) -> Entries:
    """The Kronecker product of canonical compressed rows, which needs no sort."""
    (left, _), (right, _) = a, b
    (m, n), (p, q) = left.shape, right.shape
    starts = left.indptr[:-1, None].astype(INT64) * right.size
    starts = starts + left.lengths()[:, None].astype(INT64) * right.indptr[:-1]
    count = left.size * right.size
    indptr = concatenate([starts.ravel(), _core.full_like(starts, count, shape=1)])
    shape = m * p, n * q
    row = Pattern(shape, blank(starts, count), indptr).rows()
    i, k, within = row // max(p, 1), row % max(p, 1), iota(indptr, count) - take(indptr, row)
    outer, inner = divmod(within, take(right.lengths(), k))
    from_a, from_b = take(left.indptr, i) + outer, take(right.indptr, k) + inner
    indices = take(left.indices, from_a).astype(INT64) * q + take(right.indices, from_b)
    data = take(a.data, from_a) * take(b.data, from_b)
    return Entries(Pattern(shape, indices, indptr, canonical=True), data)


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product: an array if either operand is one. The format is "coo" by default."""
    is_array = _is_array(A) or _is_array(B)
    a, b = as_sparse(A, is_array), as_sparse(B, is_array)
    if format not in ("csr", "csc"):  # Coordinates need nothing for each row, of which may be many.
        (i, j, left), (down, across, right), (p, q) = a._triplets(), b._triplets(), b.shape
        i, j = i.astype(INT64)[:, None] * p + down, j.astype(INT64)[:, None] * q + across
        pattern = Pattern((a.shape[0] * p, a.shape[1] * q), j.ravel(), rows=i.ravel())
        entries = Entries(pattern, (left[:, None] * right).ravel())
        return a._joined(b, entries, False, False).asformat(format)
    by_columns = format == "csc"
    product = _kron_rows(a._canonical(by_columns), b._canonical(by_columns))
    return a._joined(b, product, by_columns, False)


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """``kron(eye(len(B)), A) + kron(B, eye(len(A)))``, for square operands."""
    is_array = _is_array(A) or _is_array(B)
    a, b = as_sparse(A, is_array), as_sparse(B, is_array)
    for name, x in (("A", a), ("B", b)):
        if x.shape[0] != x.shape[1]:
            raise ValueError(f"{name} is not square: its shape is {x.shape}")
    dtype = np.promote_types(a.dtype, b.dtype)
    with a.device:
        for_a, for_b = (identity(x.shape[0], dtype, "csr") for x in (a, b))
    return (kron(for_b, a, "csr") + kron(b, for_a, "csr")).asformat(format)


def _placed(blocks: Sequence[tuple[Any, int, int]], shape: tuple[int, int]) -> Any:
    """Coordinates from blocks, each with the row and the column at which it starts."""
    parts = [(block._triplets(), row, column) for block, row, column in blocks]
    dtype = INT64 if max(shape) >= 2**31 else np.int32
    i = concatenate([asarray(each[0], dtype) + row for each, row, _ in parts])
    j = concatenate([asarray(each[1], dtype) + column for each, _, column in parts])
    result = blocks[0][0]._of_triplets(shape, i, j, concatenate([each[2] for each, *_ in parts]))
    result._wide = any(block._wide for block, *_ in blocks)
    return result


def _common_lengths(lines: Any, axis: int) -> list[int]:
    """Where each row or column of blocks starts, and the last one ends."""
    ends = [0]
    for number, line in enumerate(lines):
        lengths = {block.shape[axis] for block in line if block is not None}
        if len(lengths) > 1:
            name = ("row", "column")[axis]
            raise ValueError(
                f"{name} {number} of the blocks has incompatible {name} dimensions: "
                f"{sorted(lengths)}"
            )
        ends.append(ends[-1] + sum(lengths))
    return ends


def _block(blocks: Any, format: str | None, dtype: Any, is_array: bool | None) -> Any:
    if not all(isinstance(row, Sequence | np.ndarray) for row in blocks):
        raise ValueError("blocks must be 2-D")
    grid = [list(row) for row in blocks]
    if len({len(row) for row in grid}) != 1:
        raise ValueError("blocks must be 2-D, with the same number in each row")
    if is_array is None:
        is_array = any(_is_array(x) for row in grid for x in row)
    grid = [[x if x is None else as_sparse(x, is_array) for x in row] for row in grid]
    rows, columns = _common_lengths(grid, 0), _common_lengths(zip(*grid, strict=True), 1)
    placed = [
        (x, row, column)
        for line, row in zip(grid, rows, strict=False)
        for x, column in zip(line, columns, strict=False)
        if x is not None
    ]
    if not placed:
        return CLASSES["coo", is_array]((0, 0), dtype=dtype).asformat(format)
    formats = {getattr(x, "format", None) for row in grid for x in row}
    shared = formats.pop() if formats in ({"csr"}, {"csc"}) else None
    if shared and len(columns if shared == "csr" else rows) == 2:
        entries = stacked([x._entries() for x, *_ in placed])
        result = placed[0][0]._made(entries, shared == "csc")
        result._wide = any(x._wide for x, *_ in placed)
    else:
        result = _placed(placed, (rows[-1], columns[-1]))
    if dtype is not None:
        result = result._with_data(values_of(result._values.array, dtype))
    return result.asformat(format or shared)


def block_array(blocks: Any, *, format: str | None = None, dtype: DTypeLike = None) -> Any:
    """Make a sparse array from rows of sparse or dense blocks, where None stands for zeros.

    By default the format is that of the blocks if all are "csr" or all "csc", and otherwise "coo".
    """
    return _block(blocks, format, dtype, True)


def bmat(blocks: Any, format: str | None = None, dtype: DTypeLike = None) -> Any:
    """Like `block_array`, but the result is a matrix unless some block is a sparse array."""
    return _block(blocks, format, dtype, None)


def hstack(blocks: Any, format: str | None = None, dtype: DTypeLike = None) -> Any:
    """Put blocks side by side, as `bmat` would."""
    return _block([list(blocks)], format, dtype, None)


def vstack(blocks: Any, format: str | None = None, dtype: DTypeLike = None) -> Any:
    """Put blocks one below another, as `bmat` would."""
    return _block([[block] for block in blocks], format, dtype, None)


def block_diag(mats: Any, format: str | None = None, dtype: DTypeLike = None) -> Any:
    """Put blocks along the diagonal. The result is an array if any is; by default "coo"."""
    mats = list(mats)
    if not mats:
        raise ValueError("block_diag needs at least one block")
    is_array = any(map(_is_array, mats))
    blocks = [as_sparse(x, is_array) for x in mats]
    rows, columns = ([0, *itertools.accumulate(x.shape[d] for x in blocks)] for d in (0, 1))
    result = _placed([*zip(blocks, rows, columns, strict=False)], (rows[-1], columns[-1]))
    return result._with_data(values_of(result._values.array, dtype)).asformat(format)


def _triangle(x: Any, keeps: Callable[[Any, int], ndarray], k: int, format: str | None) -> Any:
    matrix = as_sparse(x)
    entries, flipped = matrix._entries(), matrix._flipped
    above = entries.pattern.indices - entries.pattern.rows()
    kept = entries.kept(keeps(-above if flipped else above, operator.index(k)))
    return matrix._made(kept, flipped).asformat(format or "coo")


def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The elements on and below diagonal `k`. The format is "coo" by default."""
    return _triangle(A, operator.le, k, format)


def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The elements on and above diagonal `k`. The format is "coo" by default."""
    return _triangle(A, operator.ge, k, format)


def find(A: Any) -> tuple[ndarray, ndarray, ndarray]:
    """The rows, columns and values of the elements that are not zero, in C order."""
    matrix = coo_array(as_sparse(A, True), copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix.row, matrix.col, matrix.data


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Write a sparse array or matrix to a file in SciPy's format."""
    host = matrix if is_scipys(matrix) else matrix.get()
    scipys("sparse", "Saving a sparse matrix").save_npz(file, host, compressed)


def load_npz(file: Any) -> Any:
    """Read what `save_npz` or SciPy wrote. Blocks come as coordinates."""
    found = scipys("sparse", "Loading a sparse matrix").load_npz(file)
    return CLASSES["coo" if found.format == "bsr" else found.format, _is_array(found)](found)


def generator_for(rng: Any, random_state: Any) -> Any:
    """What SciPy's two arguments ask for. With neither, the module `random` itself."""
    if rng is not None and random_state is not None:
        raise TypeError("give rng or random_state, but not both")
    if rng is None and isinstance(random_state, int | np.integer):
        return _random.RandomState(random_state)
    given = random_state if rng is None else rng
    if given is None or given is np.random or given is _random:
        return _random
    if isinstance(given, np.random.RandomState | _random.RandomState):
        return given
    return _random.default_rng(given)


def _draw(generator: Any, dtype: np.dtype[Any], count: int) -> Any:
    if dtype.kind in "iu":
        integers = getattr(generator, "integers", None) or generator.randint
        return integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype=dtype)
    real = generator.uniform(size=count)
    return real + 1j * generator.uniform(size=count) if dtype.kind == "c" else real


def _scattered(
    cls: Any, shape: Any, density: float, dtype: Any, generator: Any, sampler: Any
) -> Any:
    shape, dtype = checked_shape(shape, cls is coo_array), value_dtype(dtype)
    if not 0 <= density <= 1:
        raise ValueError(f"density expected to be 0 <= density <= 1, not {density}")
    if (size := math.prod(shape)) >= 2**63:
        raise ValueError(f"a random array must have under 2**63 elements, not the shape {shape}")
    count = round(density * size)
    places = asarray(generator.choice(size, count, replace=False) if count else [], INT64)
    data = values_of(_draw(generator, dtype, count) if sampler is None else sampler(count), dtype)
    coords = (places,) if len(shape) == 1 else divmod(places, max(shape[0], 1))[::-1]
    result = cls((data, coords), shape=shape)
    result._wide = False
    return result


def random_array(
    shape: Any,
    *,
    density: float = 0.01,
    format: str = "coo",
    dtype: DTypeLike = None,
    rng: Any = None,
    data_sampler: Callable[..., ArrayLike] | None = None,
    random_state: Any = None,
) -> Any:
    """Make a sparse array with random values at random places. A seed gives SciPy's.

    Parameters
    ----------
    shape : tuple of ints
    density : float
        The share of the elements that are stored.
    format : str
    dtype : dtype, optional
    rng, random_state : optional
        A generator, or a seed: for `default_rng`, and for `RandomState`.
    data_sampler : callable, optional
        Gives the values for ``size=count``. By default floats are uniform in [0, 1).
    """
    sampler = data_sampler and (lambda count: data_sampler(size=count))
    generator = generator_for(rng, random_state)
    return _scattered(coo_array, shape, density, dtype, generator, sampler).asformat(format)


def random(
    m: int,
    n: int,
    density: float = 0.01,
    format: str = "coo",
    dtype: DTypeLike = None,
    rng: Any = None,
    data_rvs: Callable[[int], ArrayLike] | None = None,
    *,
    random_state: Any = None,
) -> spmatrix:
    """Like `random_array`, but make a matrix. `data_rvs` takes the count of values."""
    shape, generator = (int(m), int(m if n is None else n)), generator_for(rng, random_state)
    return _scattered(coo_matrix, shape, density, dtype, generator, data_rvs).asformat(format)


def rand(
    m: int,
    n: int,
    density: float = 0.01,
    format: str = "coo",
    dtype: DTypeLike = None,
    rng: Any = None,
    *,
    random_state: Any = None,
) -> spmatrix:
    """The same as `random`, with uniform values."""
    return random(m, n, density, format, dtype, rng, random_state=random_state)
