"""Cosine and sine transforms.

Types 2, 3 and 4 take one Fourier transform of the same length, of the even samples followed by the
odd ones in reverse (Makhoul's method). The steps around it are gathers and products, which fuse
with their neighbours. For types 2 and 3, two adjacent axes share one such transform and its steps.
A short axis is multiplied by the transform's matrix instead.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _core, fft
from ..._base.arguments import ArrayLike, Integers, along
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange, eye
from ..._routines.indexing.take_put import select_along
from ..._routines.manipulation.rearranging import flip
from ..._routines.math import ufuncs as uf
from ...fft._steps import resize
from ._arguments import Lengths, check_norm, many_axes, named, one_axis, signal

__all__ = ["dct", "dctn", "dst", "dstn", "idct", "idctn", "idst", "idstn"]

_MOST_BY_MATRIX = 128  # Up to here the product takes less time than the passes that it saves.
_MOST_CACHED = 1 << 14  # Longer tables are computed where they are read.
_ROOT_TWO = math.sqrt(2)


class _Line(NamedTuple):
    """The transform of one axis."""

    sine: bool
    type: int
    n: int
    scale: float
    orthogonal: bool
    whole: bool = False  # Whether it is the first of two axes, whose spectrum is not halved.


def _alternating(k: ndarray, flips: bool) -> Any:
    return 1 - 2 * (k & 1) if flips else 1


def _folded(k: ndarray, n: int) -> ndarray:
    """The even numbers below `n`, and then the odd ones in reverse."""
    return where(2 * k < n, 2 * k, 2 * (n - k) - 1)


def _tables_1(line: _Line) -> list[ndarray]:
    """Indices and weights that extend the samples to a period, and weights for the result."""
    n, k = line.n, arange(line.n)
    if line.sine:
        j = arange(2 * n + 2)
        source = _core.clip(uf.minimum(j - 1, 2 * n + 1 - j), 0, n - 1)
        return [source, uf.sign(n + 1.0 - j) * (j > 0), _core.full(n, -line.scale)]
    end, j = _ROOT_TWO if line.orthogonal else 1.0, arange(2 * n - 2)
    weights = where(j % (n - 1) == 0, end, 1.0)
    return [uf.minimum(j, 2 * n - 2 - j), weights, line.scale / where(k % (n - 1) == 0, end, 1.0)]


def _type_1(x: ndarray, axis: int, line: _Line, tables: list[ndarray]) -> ndarray:
    source, before, after = tables
    spectrum = fft.rfft(select_along(x, source, axis) * before, axis=axis)
    return (spectrum.imag[along(axis, slice(1, -1))] if line.sine else spectrum.real) * after


def _tables_2(line: _Line) -> list[ndarray]:
    """The sine transform is the cosine one of samples with alternating signs, in reverse."""
    n, k = line.n, arange(line.n)
    source = _folded(k, n)
    k = n - 1 - k if line.sine else k
    angle = k * (math.pi / (2 * n))
    size = 2 * line.scale / where(k == 0, _ROOT_TWO if line.orthogonal else 1.0, 1.0)
    if line.whole:
        tables = [source, k, -k % n, size / 2 * uf.exp(-1j * angle)]
    else:
        tables = [source, uf.minimum(k, n - k), size * uf.cos(angle)]
        tables.append(where(2 * k > n, -size, size) * uf.sin(angle))
    return [*tables, 1.0 * _alternating(source, True)] if line.sine else tables


def _type_2(x: ndarray, axis: int, line: _Line, tables: list[ndarray]) -> ndarray:
    source, frequency, cosine, sine, *signs = tables
    x = select_along(x, source, axis)
    spectrum = fft.rfft(x * signs[0] if signs else x, axis=axis)
    real, imag = (select_along(part, frequency, axis) for part in (spectrum.real, spectrum.imag))
    return real * cosine + imag * sine


def _in_plane(x: ndarray, axis: int, rows: ndarray, columns: ndarray) -> ndarray:
    return _core._getitem(x, (*[slice(None)] * axis, rows[:, None], columns), "take", True)


def _plane_2(x: ndarray, axis: int, down: list[ndarray], across: list[ndarray]) -> ndarray:
    """Along the first axis the samples are complex, so both halves of their spectrum count."""
    (rows, near, far, turn, *flips), (columns, frequency, cosine, sine, *signs) = down, across
    x = _in_plane(x, axis, rows, columns)
    spectrum = fft.rfft2(x * (flips[0] * signs[0]) if signs else x, axes=(axis, axis + 1))
    a, b = (_in_plane(spectrum, axis, side, frequency) for side in (near, far))
    mixed = a * turn + b * turn.conj()
    return mixed.real * cosine + mixed.imag * sine


def _tables_3(line: _Line) -> list[ndarray]:
    """The sine transform is the cosine one of the samples in reverse, with alternating signs."""
    n, k, j = line.n, arange(line.n if line.whole else line.n // 2 + 1), arange(line.n)
    turn = line.scale * uf.exp(1j * (k * (math.pi / (2 * n))))
    near = turn * where(k == 0, _ROOT_TWO if line.orthogonal else 1.0, 1.0)
    unfolded = where(j & 1, n - 1 - (j >> 1), j >> 1)
    tables = [(n - k) % n, near, where(k == 0, 0, -1j * turn), unfolded]
    return [*tables, 1.0 * _alternating(j, True)] if line.sine else tables


def _type_3(x: ndarray, axis: int, line: _Line, tables: list[ndarray]) -> ndarray:
    opposite, near, far, unfolded, *signs = tables
    x = x[along(axis, slice(None, None, -1))] if line.sine else x
    spectrum = x[along(axis, slice(len(near)))] * near + select_along(x, opposite, axis) * far
    y = select_along(fft.irfft(spectrum, line.n, axis, "forward"), unfolded, axis)
    return y * signs[0] if signs else y


def _plane_3(x: ndarray, axis: int, down: list[ndarray], across: list[ndarray]) -> ndarray:
    (rows, upper, lower, first, *flips), (columns, near, far, second, *signs) = down, across
    lengths, axes = x.shape[axis : axis + 2], (axis, axis + 1)
    x = flip(x, axes) if signs else x
    half = along(axis + 1, slice(len(near)))
    own = x[half] * near + select_along(x, columns, axis + 1) * far
    opposite = select_along(x[half], rows, axis) * near + _in_plane(x, axis, rows, columns) * far
    y = fft.irfft2(own * upper + opposite * lower, lengths, axes, "forward")
    y = _in_plane(y, axis, first, second)
    return y * (flips[0] * signs[0]) if signs else y


def _tables_4(line: _Line) -> list[ndarray]:
    """The sine transform is related to the cosine one as for type 3."""
    n, k = line.n, arange(line.n)
    source = _folded(k, n)
    before = _alternating(source, True) * uf.exp(-1j * (k * (math.pi / n)))
    angle, size = (2 * k + 1) * (math.pi / (4 * n)), 2 * line.scale * _alternating(k, line.sine)
    source = n - 1 - source if line.sine else source
    return [source, before, size * uf.cos(angle), size * uf.sin(angle)]


def _type_4(x: ndarray, axis: int, line: _Line, tables: list[ndarray]) -> ndarray:
    source, before, cosine, sine = tables
    spectrum = fft.fft(select_along(x, source, axis) * before, axis=axis)
    return spectrum.real * cosine + spectrum.imag * sine


_TYPES = {
    1: (_tables_1, _type_1),
    2: (_tables_2, _type_2),
    3: (_tables_3, _type_3),
    4: (_tables_4, _type_4),
}
_PLANES = {2: _plane_2, 3: _plane_3}


def _tables(line: _Line, dtype: np.dtype[Any], device: Any, trailing: int) -> list[ndarray]:
    """Indices as vectors, and weights in the precision of `dtype` with `trailing` more axes."""
    dtypes, key = {"f": dtype, "c": np.promote_types(dtype, "F")}, (..., *[None] * trailing)
    with device:
        tables = _TYPES[line.type][0](line)
    return [t if t.dtype.kind == "i" else asarray(t, dtypes[t.dtype.kind])[key] for t in tables]


@functools.lru_cache(maxsize=32)
def _stored_tables(*key: Any) -> list[ndarray]:
    tables = _tables(*key)
    _core.evaluate(*tables)
    return tables


@functools.lru_cache(maxsize=32)
def _matrix(line: _Line, dtype: np.dtype[Any], device: Any) -> ndarray:
    """Each row is the transform of a unit vector."""
    with device:
        units = eye(line.n)
    matrix = _TYPES[line.type][1](units, 1, line, _tables(line, units.dtype, device, 0))
    matrix = asarray(matrix, dtype, "C")
    _core.evaluate(matrix)
    return matrix


def _tables_for(x: ndarray, axis: int, line: _Line) -> list[ndarray]:
    make = _stored_tables if line.n <= _MOST_CACHED else _tables
    return make(line, x.dtype, x.device, x.ndim - 1 - axis)


def _along_axis(x: ndarray, axis: int, line: _Line) -> ndarray:
    if line.n > _MOST_BY_MATRIX:
        return _TYPES[line.type][1](x, axis, line, _tables_for(x, axis, line))
    matrix, trailing = _matrix(line, x.dtype, x.device), math.prod(x.shape[axis + 1 :])
    if trailing == 1:
        return (x.reshape(-1, line.n) @ matrix).reshape(x.shape)
    return (matrix.T @ x.reshape(-1, line.n, trailing)).reshape(x.shape)


def _transform(
    sine: bool,
    inverse: bool,
    x: ndarray,
    type: int,
    s: Lengths,
    axes: tuple[int, ...],
    norm: str | None,
    orthogonalize: bool | None,
) -> ndarray:
    check_norm(norm)
    name = "DST" if sine else "DCT"
    if type not in _TYPES:
        raise ValueError(f"invalid {name} type {type!r}; it must be 1, 2, 3 or 4")
    if not axes:
        return x
    if x.dtype.kind == "c":
        options = type, s, axes, norm, orthogonalize
        real, imag = (_transform(sine, inverse, part, *options) for part in (x.real, x.imag))
        return real + 1j * imag
    shape = list(x.shape)
    for axis, n in zip(axes, s, strict=True):
        shape[axis] = n or shape[axis]
    x = resize(tuple(shape), asarray(x, None if x.dtype.kind == "f" else float))
    type = 5 - type if inverse and type in (2, 3) else type
    power = -0.5 if norm == "ortho" else -1.0 if (norm == "forward") != inverse else 0.0
    orthogonal = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    lines = {}
    for axis in sorted(axes) if x.size else ():
        n = shape[axis]
        period = 2 * (n if type > 1 else n + 1 if sine else n - 1)
        if period == 0:
            raise ValueError("a DCT of type 1 needs at least 2 points")
        lines[axis] = _Line(sine, type, n, period**power, orthogonal)
    while lines:
        axis, line = lines.popitem()
        if type in _PLANES and axis - 1 in lines and min(shape[axis - 1], line.n) > _MOST_BY_MATRIX:
            down = _tables_for(x, axis - 1, lines.pop(axis - 1)._replace(whole=True))
            x = _PLANES[type](x, axis - 1, down, _tables_for(x, axis, line))
        else:
            x = _along_axis(x, axis, line)
    return x if x.size else x.copy()


def _family(name: str, summary: str) -> tuple[Callable[..., ndarray], ...]:
    """The functions for one axis, and for any number."""
    sine, inverse = name.endswith("st"), name.startswith("i")

    def one(
        x: ArrayLike,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> ndarray:
        x = signal(x, workers)
        return _transform(sine, inverse, x, type, *one_axis(x, n, axis), norm, orthogonalize)

    def several(
        x: ArrayLike,
        type: int = 2,
        s: Integers | None = None,
        axes: Integers | None = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> ndarray:
        x = signal(x, workers)
        return _transform(sine, inverse, x, type, *many_axes(x, s, axes), norm, orthogonalize)

    return (
        named(name, f"{summary}, of type 1 to 4, along one axis.", one),
        named(f"{name}n", f"{summary}, of type 1 to 4, over several axes.", several),
    )


dct, dctn = _family("dct", "Compute the discrete cosine transform")
idct, idctn = _family("idct", "Invert the discrete cosine transform")
dst, dstn = _family("dst", "Compute the discrete sine transform")
idst, idstn = _family("idst", "Invert the discrete sine transform")
