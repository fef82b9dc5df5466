"""Plans kernels/nn/window_product.cu. Strides here count elements."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.planned_kernel import Plan
from ._support import SUFFIXES, type_defines

_THREADS = 256
_DEPTH = 16  # Values of k in a tile.
_LEAST_SPAN, _MOST_SPAN = 8 * _DEPTH, 8192  # The second keeps float32 sums accurate.
_MOST_PARTIAL_RESULTS = 1 << 26


class Axis(NamedTuple):
    """One of the loops that make up n or k."""

    length: int
    b: int
    other: int  # Its stride in a (for k) or in c (for n).
    moves: int | None = None  # The axis of the image along which it can reach the padding.
    step: int = 0


class Product(NamedTuple):
    """``c[m, n] = sum(a[m, k] * b[n + k] for k)``, once for each group."""

    m: tuple[int, int, int]  # The count, and the strides in a and c.
    groups: tuple[int, int, int, int]  # The count, and the strides in a, b and c.
    n: Sequence[Axis]
    k: Sequence[Axis]
    origin_in_b: int
    origin: Sequence[int]
    image: Sequence[int]
    b_along_k: bool


def tile(m: int, n: int, dtype: np.dtype[Any]) -> tuple[int, int]:
    """The rows and columns of the result that one block computes."""
    if dtype.itemsize == 8:  # Larger tiles would not fit the registers or the shared memory.
        return (16 if m <= 16 else 64), 64
    return (16 if m <= 16 else 64 if m <= 64 or 0 < m % 128 <= 64 else 128), (
        64 if n <= 64 else 128
    )


def count_splits(m: int, n: int, k: int, groups: int, dtype: np.dtype[Any], processors: int) -> int:
    """Into how many parts to cut the sum, so that the device is full."""
    tile_m, tile_n = tile(m, n, dtype)
    tiles = -(-m // tile_m) * -(-n // tile_n) * groups
    resident = processors * (2 if tile_m == 128 else 3)
    wanted = max(min(resident // tiles, k // _LEAST_SPAN), k // _MOST_SPAN)
    return max(1, min(wanted, _MOST_PARTIAL_RESULTS // (m * n * groups)))


def _merged(axes: Sequence[Axis]) -> list[Axis]:
    """The loops from the fastest in b, with those that continue each other joined."""
    merged: list[Axis] = []
    for axis in sorted((a for a in reversed(axes) if a.length > 1), key=lambda a: abs(a.b)):
        last = merged[-1] if merged else None
        if (
            last
            and last.moves is axis.moves is None
            and (axis.b, axis.other) == (last.b * last.length, last.other * last.length)
        ):
            merged[-1] = last._replace(length=last.length * axis.length)
        else:
            merged.append(axis)
    return merged + [Axis(1, 0, 0)] * (4 - len(merged))


def _width(aligned: bool, length: int, stride: int, others: Sequence[int]) -> int:
    """4 if a loop goes through dense memory in whole, aligned vectors; else 1."""
    return 4 if aligned and stride == 1 and all(n % 4 == 0 for n in (length, *others)) else 1


def _space(axes: Sequence[Axis], count: int, checked: Sequence[int]) -> list[int]:
    words = [count]
    for axis in axes:
        steps = [axis.step if axis.moves == d else 0 for d in checked]
        words += [axis.length, axis.b, axis.other, *steps, *[0] * (3 - len(steps))]
    return words


def plan(
    product: Product,
    dtype: np.dtype[Any],
    result: np.dtype[Any],
    aligned: tuple[bool, bool, bool],
    splits: int,
    split_in_c: int,
    wide_threshold: int,
) -> Plan:
    """Plan the launch. `aligned` says whether a, b and c start at multiples of 16 bytes."""
    (m, m_in_a, m_in_c), (groups, group_in_a, group_in_b, group_in_c) = product.m, product.groups
    n_count, k_count = (math.prod(a.length for a in axes) for axes in (product.n, product.k))
    n, k = _merged(product.n), _merged(product.k)
    tile_m, tile_n = tile(m, n_count, dtype)

    a_along_k = m == 1 or 0 < abs(k[0].other) < abs(m_in_a)
    a_loops = [(m, m_in_a), *((axis.length, axis.other) for axis in k)]
    a_length, a_stride = a_loops.pop(a_along_k)
    b_loops = k + n if product.b_along_k else n + k
    b_others = [group_in_b * (groups > 1), product.origin_in_b, *(axis.b for axis in b_loops[1:])]
    c_along_m = m > 1 and (n_count == 1 or abs(m_in_c) < abs(n[0].other))
    c_loops = [(m, m_in_c), *((axis.length, axis.other) for axis in n)]
    c_length, c_stride = c_loops.pop(not c_along_m)
    a_others = [group_in_a * (groups > 1), *(s for length, s in a_loops if length > 1)]
    c_others = [group_in_c * (groups > 1), split_in_c, *(s for length, s in c_loops if length > 1)]

    checked = sorted({axis.moves for axis in (*product.n, *product.k) if axis.moves is not None})
    origin = [product.origin[d] for d in checked] + [0] * (3 - len(checked))
    image = [product.image[d] for d in checked] + [1] * (3 - len(checked))
    reach = sum(a.length * (abs(a.b) + abs(a.other) + abs(a.step)) for a in n + k)
    most = max(n_count, k_count, reach + m * (abs(m_in_a) + abs(m_in_c)), *image, -min(origin))
    # A quarter of the range is left for the mark of a position outside the image.
    wide = most >= wide_threshold // 4
    defines = {
        **type_defines(dtype),
        "CG_RESULT": SUFFIXES[result.char],
        "cg_index": "cg_i64" if wide else "cg_i32",
        "cg_unsigned": "cg_u64" if wide else "cg_u32",
        "CG_RANK": max(1, len(checked)),
        "CG_M": tile_m,
        "CG_N": tile_n,
        "CG_A_ALONG_K": a_along_k,
        "CG_B_ALONG_K": product.b_along_k,
        "CG_C_ALONG_M": c_along_m,
        "CG_A_WIDTH": _width(aligned[0], a_length, a_stride, a_others),
        "CG_B_WIDTH": _width(
            aligned[1] and b_loops[0].moves is None, b_loops[0].length, b_loops[0].b, b_others
        ),
        "CG_C_WIDTH": _width(
            aligned[2] and not (c_along_m and tile_m == 16), c_length, c_stride, c_others
        ),
    }
    return Plan(
        "kernels/nn/window_product.cu",
        "cg_window_product",
        defines,
        -(-m // tile_m) * -(-n_count // tile_n) * groups * splits,
        _THREADS,
        m=m,
        m_in_a=m_in_a,
        m_in_c=m_in_c,
        groups=groups,
        group_in_a=group_in_a,
        group_in_b=group_in_b,
        group_in_c=group_in_c,
        span=-(-k_count // (splits * _DEPTH)) * _DEPTH,
        split_in_c=split_in_c,
        origin_in_b=product.origin_in_b,
        origin=origin,
        image=image,
        n=_space(n, n_count, checked),
        k=_space(k, k_count, checked),
    )
