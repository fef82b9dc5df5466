"""Plans kernels/signal/tiles.cu, which convolves along the last axis or two by small FFTs."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from ..ndimage import _plans
from ..ndimage._arguments import DType, part_dtype
from ..ndimage._plans import BLOCK, ceil_div, divisor

_BITS = 12
_POINTS = 1 << _BITS
_LEAST_KEPT = _POINTS // 8  # Results from a tile. With fewer, the library's larger FFTs are faster.
_FEW_TILES = 512  # They take less time than the launches of those FFTs.

_Ints = tuple[int, ...]


class _Axis(NamedTuple):
    """A cg_axis."""

    tiles: tuple[int, int]
    length: int
    stride: int
    first: int
    results: int
    overlap: int


def _sides(bits: int) -> tuple[int, int]:
    return _POINTS >> bits, 1 << bits


def _tiles(taps: _Ints, results: _Ints, bits: int, parts: int) -> tuple[int, int]:
    """Down and across. Real tiles pair up within a row, so that separate signals never mix."""
    down, across = (
        ceil_div(m, side - k + 1) for m, side, k in zip(results, _sides(bits), taps, strict=True)
    )
    return down, across + across % 2 * (parts == 1)


@functools.lru_cache(maxsize=256)
def column_bits(taps: _Ints, results: _Ints, is_complex: bool) -> int | None:
    """The best shape of tile for weights and results of these shapes, or None if none suits."""
    taps, (*outer, rows, columns) = (1, *taps), (1, *results)
    if math.prod(taps[:-2]) > 1 or taps[-1] == 1:
        return None
    counts = {
        bits: math.prod([*outer, *_tiles(taps[-2:], (rows, columns), bits, 1 + is_complex)])
        for bits in ([_BITS] if taps[-2] == 1 else range(8, 3, -1))
        if all(map(int.__le__, taps[-2:], _sides(bits)))
    }
    most = _FEW_TILES + math.prod(results) // _LEAST_KEPT
    return min(
        (bits for bits in counts if counts[bits] <= most), key=counts.__getitem__, default=None
    )


def _factors(held: int, below: int) -> np.ndarray[Any, Any]:
    """What follows the butterflies of `held` bits, for each value of the bits `below` them."""
    frequencies = np.arange(1 << held).reshape((2,) * held).T.ravel()
    turns = np.outer(frequencies, np.arange(1 << below)).ravel() / (1 << held + below)
    return np.exp(-2j * np.pi * turns)


@functools.lru_cache(maxsize=32)
def _twiddles(bits: int, dtype: DType, device: Any) -> ndarray:
    middle = np.resize(_factors(min(bits - 4, 4), 4), 256)
    return _core.asarray(
        np.r_[middle, _factors(4, 8 if bits > 8 else 8 - bits)], dtype, device=device
    )


@functools.lru_cache(maxsize=256)
def _plan(
    shape: _Ints,
    strides: _Ints,
    taps: _Ints,
    starts: _Ints,
    results: _Ints,
    bits: int,
    dtype: DType,
    limit: int,
) -> Plan:
    """`shape` and `strides` are those of a stack of planes; the others have two axes."""
    pitch, *steps = (stride // dtype.itemsize for stride in strides)
    parts = 1 + (dtype.kind == "c")
    tiles = _tiles(taps, results, bits, parts)
    rows, columns = (
        _Axis(
            divisor(tiles[d]),
            shape[1 + d],
            steps[d],
            starts[d] - taps[d] + 1,
            results[d],
            taps[d] - 1,
        )
        for d in range(2)
    )
    # Offsets are also computed for the points of a tile that lie outside.
    ends = [shape[0], *(n + 3 * side for n, side in zip(shape[1:], _sides(bits), strict=True))]
    reach = max(
        math.prod(ends), sum(n * abs(by) for n, by in zip(ends, (pitch, *steps), strict=True))
    )
    defines = {
        "cg_real": _plans.type_name(part_dtype(dtype)),
        "cg_index": _plans.type_name(_plans.index_dtype(reach, limit)),
        "CG_PARTS": parts,
        "CG_COLUMN_BITS": bits,
    }
    values = {"pitch": pitch, "rows": rows, "columns": columns}
    blocks = shape[0] * math.prod(tiles) * parts // 2
    return Plan("kernels/signal/tiles.cu", "cg_convolve_tiles", defines, blocks, BLOCK, **values)


def _planes(x: ndarray) -> ndarray:
    return _plans.aligned(x.reshape(-1, *(1, *x.shape)[-2:]))


def convolve_in_tiles(
    x: ndarray, weights: ndarray, bits: int, starts: Sequence[int], shape: Sequence[int]
) -> ndarray:
    """`shape` elements from `starts` on of the full convolution. The dtypes are one float."""
    x, weights, limit = _planes(x), _planes(weights), _plans.narrow_limit(x)
    pair = _core.promote_types(x.dtype, np.complex64)
    twiddles, spectrum = _twiddles(bits, pair, x.device), _plans.fresh(x, pair, (_POINTS,))
    plan = _plan(weights.shape, weights.strides, (1, 1), (0, 0), (1, 1), bits, x.dtype, limit)
    plan.launch(x=weights, twiddles=twiddles, spectrum=None, out=spectrum)
    part = (0, *starts)[-2:], (1, *shape)[-2:]
    out = _plans.fresh(x, x.dtype, tuple(shape))
    plan = _plan(x.shape, x.strides, weights.shape[1:], *part, bits, x.dtype, limit)
    plan.launch(x=x, twiddles=twiddles, spectrum=spectrum, out=out)
    return out
