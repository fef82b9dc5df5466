"""Plans kernels/filters/footprint.cu, which filters over any list of taps."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from . import _plans
from ._arguments import DType
from ._plans import BLOCK, Table, ceil_div, divisor

WEIGH, WEIGH_ALL, LEAST, GREATEST, SORT, BISECT = range(6)

_MOST_STACKED = 32
_MOST_AXES = 24  # Those of more would not fit among the kernel's parameters.
_LEAST_FOR_RUNS = 1 << 18  # Fewer results do not fill a GPU even with a thread each.
_MOST_SORTED_BYTES = 512  # For one thread, in registers.


class Footprint(NamedTuple):
    """The taps in a box of `sizes`, of which `leads` lie before the result's own position."""

    sizes: tuple[int, ...]
    leads: tuple[int, ...]
    mask: bytes | None = None  # A bool for each position of the box, unless all are taps.
    backward: bool = False  # Whether to list the taps from the last.

    def count_taps(self) -> int:
        """How many taps there are."""
        return math.prod(self.sizes) - (self.mask.count(0) if self.mask else 0)

    def shifts(self) -> np.ndarray[Any, Any]:
        """A row for each tap, in C order."""
        taps = np.frombuffer(self.mask, bool) if self.mask else np.ones(self.sizes, bool)
        shifts = np.argwhere(taps.reshape(self.sizes)) - np.array(self.leads, np.int64)
        return shifts[::-1] if self.backward else shifts


def _merge_exchanges(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort."""
    for run in (1 << k for k in range((count - 1).bit_length())):
        for apart in (run >> k for k in range(run.bit_length())):
            for start in range(apart % run, count - apart, 2 * apart):
                for i in range(start, min(start + apart, count - apart)):
                    if i // (2 * run) == (i + apart) // (2 * run):
                        yield i, i + apart


def _selection_network(count: int, rank: int) -> str:
    """The exchanges of a sorting network that can affect one rank."""
    needed, kept = {rank}, []
    for pair in reversed(list(_merge_exchanges(count))):
        if not needed.isdisjoint(pair):
            needed.update(pair)
            kept.append(f"X{pair}")
    return " ".join(reversed(kept))


def _merged_axes(
    shape: tuple[int, ...], results: tuple[int, ...], footprint: Footprint
) -> tuple[tuple[int, ...], tuple[int, ...], np.ndarray[Any, Any]]:
    """The shapes and the shifts, with neighbouring axes merged where nothing shifts along them."""
    shifts = footprint.shifts().reshape(-1, len(shape)) if shape else np.zeros((1, 0), np.int64)
    axes = [[1, 1, np.zeros(len(shifts), np.int64)]]
    for n, m, column in zip(shape, results, shifts.T, strict=True):
        last: list[Any] = axes[-1]
        if (
            last[0] == last[1]
            and not last[2].any()
            and (last[0] == 1 or n == m and not column.any())
        ):
            axes[-1] = [last[0] * n, last[1] * m, column]
        else:
            axes.append([n, m, column])
    shape, results, columns = zip(*axes, strict=True)
    return shape, results, np.stack(columns, axis=1)


def _runs(
    job: int,
    footprint: Footprint,
    shifts: np.ndarray[Any, Any],
    results: tuple[int, ...],
    result: DType,
) -> tuple[int, int, int]:
    """The axis along which a thread makes several results, how many, and the taps of a stack."""
    axes = [d for d, m in enumerate(results[:-1]) if m >= 8]
    if not axes or job == BISECT or math.prod(results) < _LEAST_FOR_RUNS:
        return 0, 1, 1
    along = max(axes, key=lambda d: min(np.ptp(shifts[:, d]), _MOST_STACKED))
    stack = int(np.ptp(shifts[:, along])) + 1
    is_box = len(shifts) == math.prod(footprint.sizes) and stack <= _MOST_STACKED
    if job == SORT:
        return (along, 4, stack) if is_box and len(shifts) <= 27 else (0, 1, 1)
    # A sum that is truncated to an integer shows its last bit, and must keep SciPy's order.
    if is_box and (job == WEIGH_ALL or (job == WEIGH and result.kind == "f")):
        return along, 8, stack
    return along, 4, 1


@functools.lru_cache(maxsize=256)
def _plan(
    job: int,
    footprint: Footprint,
    mode: str,
    cval: Any,
    shapes: tuple[tuple[int, ...], tuple[int, ...]],
    dtypes: tuple[DType, DType, DType, DType],
    rank: int,
    raised: bool,
    limit: int,
) -> tuple[Plan, Table]:
    shape, results, shifts = _merged_axes(*shapes, footprint)
    if len(shape) > _MOST_AXES:
        raise ValueError(f"a filter takes up to {_MOST_AXES} dimensions, not {len(shape)}")
    taps, work = len(shifts), dtypes[2]
    if job == SORT and taps * work.itemsize > _MOST_SORTED_BYTES:
        job = BISECT
    along, run, stack = _runs(job, footprint, shifts, results, dtypes[1])
    threads, axes, far = 1, [], False
    for d, (n, m, column) in enumerate(zip(shape, results, shifts.T, strict=True)):
        each = run if d == along else 1
        before, after = -int(column.min()), int(column.max()) + each - 1
        threads *= ceil_div(m, each)
        axes.append((divisor(ceil_div(m, each)), _plans.border(mode, n), before, n - after))
        far |= _plans.is_far(mode, n, max(before, m + after - n))
    reach = max(math.prod(shape), math.prod(results), shifts.size + 2 * taps)
    index = _plans.index_dtype(max(reach, 2 * max(*shape, *results, *footprint.sizes)), limit)
    defines = _plans.element_defines(*dtypes[:3], index) | {
        "cg_weight": _plans.type_name(dtypes[3]),
        "CG_JOB": job,
        "CG_RANK": len(shape),
        "CG_RUN": run,
        "CG_STACK": stack,
        "CG_ALONG": along,
        "CG_FAR": far,
        "CG_RAISED": raised,
        "cg_key": f"cg_u{8 * work.itemsize}",
    }
    if job == SORT:
        defines |= {
            "CG_TAPS": taps,
            "CG_CHOSEN": rank,
            "CG_NETWORK(X)": _selection_network(taps, rank),
        }
    firsts, step = np.arange(taps), 0
    if stack > 1:
        rows = shifts[:, along] - shifts[:, along].min()
        firsts = np.flatnonzero(rows == 0)
        step = int(np.argmax(rows == 1) - firsts[0])
    plan = Plan(
        "kernels/filters/footprint.cu",
        "cg_filter_footprint",
        defines,
        ceil_div(threads, BLOCK),
        BLOCK,
        threads=threads,
        taps=len(firsts),
        weight_step=step,
        rank=rank,
        constant=_plans.word(cval, work),
        in_step=math.prod(shape[along + 1 :]),
        out_step=math.prod(results[along + 1 :]),
        results=results[along],
        axes=axes,
    )
    return plan, _plans.tap_table(shifts[firsts], shape, index, firsts)


def run(
    x: ndarray,
    job: int,
    footprint: Footprint,
    mode: str,
    cval: Any,
    work: DType,
    dtype: DType,
    *,
    weights: ndarray | None = None,
    rank: int = 0,
    shape: tuple[int, ...] | None = None,
) -> ndarray:
    """Filter a real array that is not empty, computing in `work`.

    `weights` has one element for each tap. The result has the shape of `x`, unless one is given.
    """
    x, stored = _plans.dense(x), _plans.storable(dtype)
    shape = x.shape if shape is None else shape
    weights = None if weights is None else _plans.dense(weights)
    plan, table = _plan(
        job,
        footprint,
        mode,
        cval if mode == "constant" else 0,
        (x.shape, shape),
        (x.dtype, stored, work, work if weights is None else weights.dtype),
        rank,
        job > WEIGH_ALL and weights is not None,
        _plans.narrow_limit(x),
    )
    out = _plans.fresh(x, stored, shape)
    plan.launch(x=x, table=table.beside(x), weights=weights, out=out)
    return out if stored is dtype else out.astype(dtype)
