"""Plans kernels/signal/recursive.cu and feedback.cu, which run recursive filters."""

import decimal
import functools
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from ..ndimage import _plans
from ..ndimage._arguments import FLOAT64, DType, join_parts, part_dtype
from ..ndimage._plans import BLOCK, Table, ceil_div

MOST_STATES = 16  # Real numbers, for one launch.

_ONLY, _FIRST, _SECOND = range(3)
_WARP_BITS, _BLOCK_BITS = 5, 8
_THREADS = 1 << 17  # Enough to fill a GPU. More would only lengthen the scan.
_MOST_GROWTH = 1e100


def _transition(sections: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """The matrix of Decimals by which one sample of silence changes the state's real numbers."""
    parts, (count, _, taps) = 1 + (sections.dtype.kind == "c"), sections.shape
    size = count * (taps - 1) * parts

    def times(factor: Any, forms: Any) -> Any:
        product = forms * decimal.Decimal(float(factor.real))
        if parts == 2:
            product += np.array([-forms[1], forms[0]]) * decimal.Decimal(float(factor.imag))
        return product

    # Each number is a row of its coefficients for the old state.
    delays = (np.eye(size, dtype=int).astype(object) * decimal.Decimal(1)).reshape(
        count, -1, parts, size
    )
    x, rows = delays[0, 0] * 0, []
    for (b, minus_a), own in zip(sections, delays, strict=True):
        y = own[0] + times(b[0], x)
        rows += [
            (own[k] if k < taps - 1 else 0) + times(b[k], x) + times(minus_a[k], y)
            for k in range(1, taps)
        ]
        x = y
    return np.concatenate(rows)


@functools.lru_cache(maxsize=128)
def _powers(sections: Table, taps: int, levels: int) -> Table | None:
    """The transition matrix to the powers 1, 2, 4, ..., with each entry as two doubles.

    None for a filter so unstable that they would overflow.
    """
    values, found = sections.values().reshape(-1, 2, taps), []
    if not np.isfinite(values).all():
        return None
    # Squaring cancels as many digits as the filter's transients grow by, twice over.
    with decimal.localcontext(decimal.Context(prec=80)):
        matrix = _transition(values)
        for _ in range(levels):
            high = matrix.astype(FLOAT64)
            if abs(high).max() > _MOST_GROWTH:
                return None
            low = matrix - np.frompyfunc(decimal.Decimal, 1, 1)(high)
            found.append(np.stack([high, low.astype(FLOAT64)], axis=-1))
            matrix = matrix @ matrix if high.any() else matrix
    return Table.of(found, FLOAT64)


@functools.lru_cache(maxsize=256)
def _plan(
    sections: Table, taps: int, dtype: DType, shape: tuple[int, ...], strides: tuple[int, ...]
) -> tuple[list[Plan], Table | None, int]:
    """The launches, the powers that they need, and their threads."""
    (count, length), parts = shape, 1 + (dtype.kind == "c")
    stages = len(sections.values()) // (2 * taps)
    states = stages * (taps - 1) * parts
    # A chunk must be long enough to be worth its share of the scan.
    chunk = max(32, 16 * states, ceil_div(length, min(BLOCK**2, max(1, _THREADS // count))))
    if length <= 128 * BLOCK:
        chunk = max(chunk, ceil_div(length, BLOCK))
    chunk_bits, levels = (chunk - 1).bit_length(), (length - 1).bit_length()
    if levels - chunk_bits < _WARP_BITS:  # A line has one thread, or whole warps.
        is_shared = levels >= 2 * _WARP_BITS and count < _THREADS // 4
        chunk_bits = levels - _WARP_BITS * is_shared
    powers = _powers(sections, taps, levels) if levels > chunk_bits else None
    if powers is None:
        chunk_bits = max(levels, 5)
    team_bits = min(max(levels - chunk_bits, 0), _BLOCK_BITS)
    each = ceil_div(length, BLOCK << chunk_bits)
    defines = {
        "cg_real": _plans.type_name(part_dtype(dtype)),
        "CG_PARTS": parts,
        "CG_SECTIONS": stages,
        "CG_ORDER": taps - 1,
        "CG_NUMBERS": stages * 2 * taps * parts,
    }
    blocks = ceil_div(count, BLOCK >> team_bits) * each
    plans = [
        Plan(
            "kernels/signal/recursive.cu",
            "cg_filter_recursively",
            defines,
            blocks,
            BLOCK,
            stage=stage,
            lines=count,
            length=length,
            pitch=strides[0] // dtype.itemsize,
            step=strides[1] // dtype.itemsize,
            chunk_bits=chunk_bits,
            team_bits=team_bits,
            apart=(strides[1] << chunk_bits if team_bits else strides[0]) // dtype.itemsize,
            out_apart=1 << chunk_bits if team_bits else length,
            blocks=each,
            filter=sections.values().view(FLOAT64).tolist(),
        )
        for stage in ((_ONLY,) if each == 1 else (_FIRST, _SECOND))
    ]
    return plans, powers, blocks * BLOCK


def cascade(
    sections: np.ndarray[Any, Any], x: ndarray, initial: ndarray | None
) -> tuple[ndarray, ndarray | None]:
    """Filter the rows of a floating matrix that is not empty, in double precision.

    `sections` holds b and -a for each, with a[0] == 1, and is complex only if `x` is. `initial` is
    None, or has a row of delays for each row of `x`, and then the final delays are returned too.
    """
    if x.dtype.kind == "c" and sections.dtype.kind != "c":
        real, real_end = cascade(sections, x.real, None if initial is None else initial.real)
        imag, imag_end = cascade(sections, x.imag, None if initial is None else initial.imag)
        if real_end is None or imag_end is None:
            return join_parts(real, imag, x.dtype), None
        return join_parts(real, imag, x.dtype), join_parts(real_end, imag_end, np.dtype(complex))
    x = x.copy() if abs(x.strides[1]) > 2 * x.itemsize else _plans.aligned(x)
    table = Table.of(sections, complex if x.dtype.kind == "c" else FLOAT64)
    plans, powers, threads = _plan(table, sections.shape[-1], x.dtype, x.shape, x.strides)
    out, final, ends = _plans.fresh(x, x.dtype), None, None
    if initial is not None:
        initial = _plans.dense(initial, table.dtype)
        final = _plans.fresh(initial, table.dtype)
    if len(plans) > 1:
        ends = _plans.fresh(x, table.dtype, (threads, len(sections), sections.shape[-1] - 1))
    matrices = powers.beside(x) if powers else None
    for plan in plans:
        plan.launch(x=x, powers=matrices, initial=initial, out=out, final=final, ends=ends)
    return out, final


def feed_back(a: np.ndarray[Any, Any], x: ndarray) -> ndarray:
    """Filter the rows of a matrix by 1 / a, from rest, for an `a` of any length with a[0] == 1."""
    lags, wide = np.flatnonzero(a[1:]) + 1, _core.promote_types(x.dtype, FLOAT64)
    y = x.astype(wide, "C")
    if lags.size:
        defines = {"CG_PARTS": 1 + (wide.kind == "c")}
        threads, values = (
            min(BLOCK, 32 * ceil_div(int(lags[0]), 32)),
            {"length": x.shape[1], "taps": lags.size},
        )
        plan = Plan(
            "kernels/signal/feedback.cu", "cg_feed_back", defines, len(x), threads, **values
        )
        plan.launch(
            lags=Table.of(lags, np.int64).beside(x), gains=Table.of(-a[lags], wide).beside(x), y=y
        )
    return y.astype(x.dtype, copy=False)
