"""Recursive filters, as a scan that is parallel along each signal too.

They compute in double precision. Their coefficients are read on the host, which waits for the
device if they lie there.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core, linalg
from ..._base.arguments import ArrayLike, along, is_exact
from ..._core import asarray, ndarray
from ..._routines.manipulation.joining import concatenate
from ..._routines.manipulation.shapes import moveaxis
from ..ndimage import _line_kernel as lines
from ..ndimage import _plans
from ..ndimage._arguments import FLOAT64, DType, by_products, host_array
from ._recursive_kernel import MOST_STATES, cascade, feed_back

__all__ = ["filtfilt", "lfilter", "lfilter_zi", "sosfilt", "sosfilt_zi", "sosfiltfilt"]

_Host: TypeAlias = np.ndarray[Any, Any]

_SECTIONS_AT_ONCE = 4  # More would spend longer on the scan than another pass takes.


def _floating(*dtypes: DType) -> DType:
    dtype = _core.result_type(*dtypes)
    return FLOAT64 if is_exact(dtype) else _plans.storable(dtype)


def _signal(x: ArrayLike, axis: int) -> tuple[ndarray, int]:
    x = asarray(x)
    if x.ndim == 0:
        raise ValueError("x must be at least 1-D")
    return x, normalize_axis_index(axis, x.ndim)


def _rows(x: ndarray, axis: int, dtype: DType) -> ndarray:
    moved = x if axis == x.ndim - 1 else moveaxis(x, axis, -1)
    return asarray(moved, dtype).reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def _from_rows(rows: ndarray, like: ndarray, axis: int) -> ndarray:
    result = rows.reshape(*like.shape[:axis], *like.shape[axis + 1 :], rows.shape[1])
    return result if axis == like.ndim - 1 else moveaxis(result, -1, axis)


def _polynomials(b: ArrayLike, a: ArrayLike) -> tuple[_Host, _Host]:
    found = {"b": np.atleast_1d(host_array(b)), "a": np.atleast_1d(host_array(a))}
    for name, p in found.items():
        if p.ndim != 1 or p.size == 0:
            raise ValueError(
                f"Parameter {name} is not a non-empty 1d array, since it has shape {p.shape}"
            )
    if found["a"][0] == 0:
        raise ValueError("First coefficient of parameter `a` must be non-zero")
    return found["b"], found["a"]


def _normalized(b: _Host, a: _Host) -> _Host:
    """Both as rows of one length, in double precision, with a[0] == 1."""
    both = np.zeros((2, max(len(b), len(a))), np.result_type(b, a, FLOAT64))
    both[0, : len(b)], both[1, : len(a)] = b, a
    return both / both[1, 0]


def _convolve_rows(taps: _Host, x: ndarray, results: int) -> ndarray:
    """The first `results` of each row's full convolution."""

    def apply(x: ndarray, weights: _Host, cval: float, dtype: DType) -> ndarray:
        step = lines.weighing(weights[::-1], 1, len(weights) - 1, "constant")
        return lines.run(x, step, cval, dtype, results=results)

    return by_products(apply, x, taps, 0.0, x.dtype)


def _long_filter(
    b: _Host, a: _Host, x: ndarray, initial: ndarray | None
) -> tuple[ndarray, ndarray | None]:
    """The numerator as a convolution, and then the denominator."""
    n, order, poles = x.shape[1], len(b) - 1, int(np.flatnonzero(a)[-1])
    b, a = b[: 1 + max(np.flatnonzero(b), default=0)], a[: poles + 1]
    driven = _convolve_rows(b, x, n if initial is None else n + order)
    if initial is not None:
        driven[:, :order] += initial
    if poles == 0:
        y = driven[:, :n]
    elif poles * (1 + (a.dtype.kind == "c")) <= MOST_STATES:
        y = cascade(np.array([[np.arange(len(a)) == 0, -a]]), driven[:, :n], None)[0]
    else:
        y = feed_back(a, driven[:, :n])
    if initial is None or poles == 0:
        return y, None if initial is None else driven[:, n:].copy()
    last = y[:, -poles:]
    return y, driven[:, n:] - _convolve_rows(a, last, last.shape[1] + order)[:, last.shape[1] :]


def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike = None) -> Any:
    """Filter along an axis by the ratio of the polynomials `b` and `a`.

    If `zi` gives the initial delays, which lie along that axis, the final ones are returned too.
    With more than 16 poles, or 8 complex ones, a signal is gone through in order, which is slow.
    """
    (b, a), (x, axis) = _polynomials(b, a), _signal(x, axis)
    both, initial = _normalized(b, a), None
    order, dtypes = both.shape[1] - 1, [b.dtype, a.dtype, x.dtype]
    if zi is not None:
        zi, shape = asarray(zi, device=x.device), (*x.shape[:axis], order, *x.shape[axis + 1 :])
        if (
            zi.ndim != x.ndim
            or zi.shape[axis] != order
            or any(n not in (1, m) for n, m in zip(zi.shape, shape, strict=True))
        ):
            raise ValueError(
                f"Unexpected shape for parameter zi: expected {shape}, found {zi.shape}"
            )
        dtypes.append(zi.dtype)
        initial = _rows(_core.broadcast_to(zi, shape), axis, _floating(*dtypes))
    rows = _rows(x, axis, _floating(*dtypes))
    if x.size == 0:
        y, final = rows.copy(), None if initial is None else initial.copy()
    elif len(a) > 1 and order * (1 + (both.dtype.kind == "c")) <= MOST_STATES:
        y, final = cascade((both * [[1], [-1]])[None], rows, initial)
    else:
        y, final = _long_filter(both[0], both[1], rows, initial)
    if final is None:
        return _from_rows(y, x, axis)
    return _from_rows(y, x, axis), _from_rows(final.astype(y.dtype, copy=False), x, axis)


def _sections(sos: ArrayLike) -> _Host:
    sections = np.atleast_2d(host_array(sos))
    if sections.ndim != 2 or sections.shape[1] != 6 or len(sections) == 0:
        raise ValueError(f"sos array must be shape (n_sections, 6), not {sections.shape}")
    if sections[:, 3].tolist() != [1] * len(sections):
        raise ValueError("sos[:, 3] should be all ones")
    return sections


def sosfilt(sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike = None) -> Any:
    """Filter along an axis by a cascade of second-order sections.

    If `zi` gives two initial delays along that axis for each section, the final ones are returned
    too.
    """
    (x, axis), sos = _signal(x, axis), _sections(sos)
    if zi is not None:
        zi, shape = (
            asarray(zi, device=x.device),
            (len(sos), *x.shape[:axis], 2, *x.shape[axis + 1 :]),
        )
        if zi.shape != shape:
            raise ValueError(
                f"Invalid zi shape: with axis={axis} it must be {shape}, not {zi.shape}"
            )
    dtype = _floating(sos.dtype, x.dtype, *([] if zi is None else [zi.dtype]))
    y = _rows(x, axis, dtype)
    finals: list[Any] = []
    if x.size == 0:
        return x.astype(dtype) if zi is None else (x.astype(dtype), zi.astype(dtype))
    delays = None if zi is None else moveaxis(asarray(zi, dtype), (0, axis + 1), (-2, -1))
    sections = sos.reshape(-1, 2, 3) * [[1.0], [-1.0]]
    for start in range(0, len(sos), _SECTIONS_AT_ONCE):
        some = slice(start, start + _SECTIONS_AT_ONCE)
        y, final = cascade(sections[some], y, None if delays is None else delays[..., some, :])
        finals.append(final)
    if zi is None:
        return _from_rows(y, x, axis)
    state = (concatenate(finals, -2) if len(finals) > 1 else finals[0]).astype(dtype, copy=False)
    return _from_rows(y, x, axis), moveaxis(state, (-2, -1), (0, axis + 1))


def _steady_state(b: _Host, a: _Host) -> tuple[_Host, Any]:
    """The delays and the output, once an input of 1 has lasted for ever."""
    b, a = _normalized(b, a)
    if a.sum() == 0:
        raise ValueError("Filter not stable due to sum(a) == 0, i.e., having a pole at z = 1")
    gain = b.sum() / a.sum()
    return (b - gain * a)[:0:-1].cumsum()[::-1], gain


def _steady_sections(sos: _Host) -> _Host:
    states, gains = zip(*(_steady_state(row[:3], row[3:]) for row in sos), strict=True)
    return (np.cumprod([1, *gains[:-1]])[:, None] * states).astype(_floating(sos.dtype))


def lfilter_zi(b: ArrayLike, a: ArrayLike) -> ndarray:
    """Find the delays with which `lfilter` answers a constant 1 with no transient."""
    b, a = _polynomials(b, a)
    return asarray(_steady_state(b, a)[0], _floating(b.dtype, a.dtype))


def sosfilt_zi(sos: ArrayLike) -> ndarray:
    """Find the delays with which `sosfilt` answers a constant 1 with no transient."""
    sections = host_array(sos)
    if sections.ndim != 2 or sections.shape[1] != 6:
        raise ValueError(f"sos must be shape (n_sections, 6), not {sections.shape}")
    return asarray(_steady_sections(sections))


def extended(x: ndarray, axis: int, count: int, kind: str) -> ndarray:
    """`x` with `count` more samples at each end: "even" or "odd" reflections, or "constant"."""
    if kind != "constant" and count >= x.shape[axis]:
        raise ValueError(f"cannot reflect {count} samples of a signal that has {x.shape[axis]}")
    ends = x[along(axis, slice(1))], x[along(axis, slice(-1, None))]
    margins = [x[along(axis, slice(count, 0, -1))], x[along(axis, slice(-2, -count - 2, -1))]]
    if kind == "odd":
        margins = [2 * end - margin for end, margin in zip(ends, margins, strict=True)]
    elif kind == "constant":
        margins = [
            _core.broadcast_to(end, (*x.shape[:axis], count, *x.shape[axis + 1 :])) for end in ends
        ]
    return concatenate([margins[0], x, margins[1]], axis)


def _both_ways(
    run: Callable[[ndarray, ndarray], ndarray],
    steady: _Host,
    x: ndarray,
    axis: int,
    padtype: str | None,
    padlen: int,
) -> ndarray:
    """`run` filters a signal from some delays, which start in their `steady` state."""
    if padtype not in ("even", "odd", "constant", None):
        raise ValueError(f"padtype must be 'even', 'odd', 'constant', or None, not {padtype!r}")
    margin = 0 if padtype is None else max(padlen, 0)
    if x.shape[axis] <= margin:
        raise ValueError(
            f"The length of the input vector x must be greater than padlen, which is {margin}."
        )
    y = extended(x, axis, margin, padtype) if padtype and margin else x
    shape = (*steady.shape[:-1], *(steady.shape[-1] if d == axis else 1 for d in range(x.ndim)))
    delays = _plans.Table.of(steady, steady.dtype).beside(x).reshape(shape)
    for _ in range(2):
        y = run(y, delays * y[along(axis, slice(1))])[along(axis, slice(None, None, -1))]
    return y[along(axis, slice(margin, margin + x.shape[axis]))]


def _gustafsson(b: _Host, a: _Host, x: ndarray, irlen: int | None) -> ndarray:
    """Along the last axis, from the delays with which both orders of the passes agree best."""

    def forward(x: ndarray) -> ndarray:
        return lfilter(b, a, x)

    def backward(x: ndarray) -> ndarray:
        return lfilter(b, a, x[..., ::-1])[..., ::-1]

    order, n, y = max(len(b), len(a)) - 1, x.shape[-1], backward(forward(x))
    if order == 0:
        return y
    gap = (forward(backward(x)) - y).reshape(-1, n)
    m = n if irlen is None or n <= 2 * irlen else irlen
    free = lfilter(b, a, _core.zeros_like(x, FLOAT64, shape=(order, m)), zi=np.eye(order))[0]
    twice = backward(free)
    # A row for each delay of each pass: what it does to the gap, and to the result.
    effects = [[twice - free, (free - twice)[:, ::-1]], [twice, free[:, ::-1]]]
    if m < n:
        zeros = _core.zeros_like(free)
        effects = [[concatenate([p, zeros], 1), concatenate([zeros, q], 1)] for p, q in effects]
        gap = concatenate([gap[:, :m], gap[:, -m:]], 1)
    on_gap, on_result = map(concatenate, effects)
    change = linalg.lstsq(on_gap.T, gap.T, rcond=2.0**-52)[0].T @ on_result
    change = change.reshape(*x.shape[:-1], -1)
    y[..., :m] += change[..., :m]
    if m < n:
        y[..., -m:] += change[..., m:]
    return y


def filtfilt(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> ndarray:
    """Apply `lfilter` forwards and then backwards, which shifts no phase.

    The signal is extended by `padlen` samples in the way of `padtype`. With the `method` "gust" it
    is not, and the initial delays are fitted, over `irlen` samples at each end or else over all.
    """
    (b, a), (x, axis) = _polynomials(b, a), _signal(x, axis)
    if method == "gust":
        return moveaxis(_gustafsson(b, a, moveaxis(x, axis, -1), irlen), -1, axis)
    if method != "pad":
        raise ValueError(f"method must be 'pad' or 'gust', not {method!r}")
    steady = _steady_state(b, a)[0].astype(_floating(b.dtype, a.dtype))
    padlen = 3 * max(len(a), len(b)) if padlen is None else padlen
    return _both_ways(lambda y, zi: lfilter(b, a, y, axis, zi)[0], steady, x, axis, padtype, padlen)


def sosfiltfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
) -> ndarray:
    """Apply `sosfilt` forwards and then backwards. See `filtfilt`."""
    sos, (x, axis) = _sections(sos), _signal(x, axis)
    if padlen is None:
        padlen = 3 * (2 * len(sos) + 1 - int((sos[:, [2, 5]] == 0).sum(axis=0).min()))
    return _both_ways(
        lambda y, zi: sosfilt(sos, y, axis, zi)[0], _steady_sections(sos), x, axis, padtype, padlen
    )
