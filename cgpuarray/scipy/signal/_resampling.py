"""Changes of the sampling rate, with the plan for kernels/signal/polyphase.cu."""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core, fft
from ..._base.arguments import ArrayLike, along, is_exact
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate
from ..._routines.manipulation.padding import pad
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.statistics.quantiles import median
from ..._runtime.planned_kernel import Plan
from ..ndimage import _plans
from ..ndimage._arguments import FLOAT32, FLOAT64, DType, by_products
from ..ndimage._plans import BLOCK, Table, ceil_div, divisor
from ._design import designed, scipy_signal
from ._filtering import filtfilt, lfilter, sosfilt, sosfiltfilt

__all__ = ["decimate", "resample", "resample_poly", "upfirdn"]

_RUN = 4
_PADDINGS = ("constant", "symmetric", "reflect", "edge", "wrap")
_MODES = (*_PADDINGS, "antisymmetric", "antireflect", "smooth", "line")
_BACKGROUNDS: dict[str, Any] = {
    "maximum": _core.max,
    "mean": _core.mean,
    "median": median,
    "minimum": _core.min,
}


@functools.lru_cache(maxsize=128)
def _plan(
    shape: tuple[int, ...],
    axis: int,
    dtype: DType,
    taps: int,
    up: int,
    down: int,
    offset: int,
    results: int,
    limit: int,
) -> Plan:
    outer, n, inner = math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
    # A whole number of phases, and enough that a warp writes a run of memory.
    period = up // math.gcd(up, down)
    spacing = ceil_div(min(ceil_div(BLOCK, inner), ceil_div(results, _RUN)), period) * period
    groups = ceil_div(results, spacing * _RUN)
    threads, end = outer * groups * spacing * inner, groups * spacing * _RUN
    index = _plans.index_dtype(
        max(outer * inner * max(n, end), end * down + offset + taps + up), limit
    )
    defines = {"cg_real": _plans.type_name(dtype), "cg_index": _plans.type_name(index)}
    return Plan(
        "kernels/signal/polyphase.cu",
        "cg_resample",
        defines,
        ceil_div(threads, BLOCK),
        BLOCK,
        threads=threads,
        length=n,
        results=results,
        tap_count=taps,
        down=down,
        offset=offset,
        advance=spacing * down // up,
        up=divisor(up),
        inner=divisor(inner),
        spacing=divisor(spacing),
        groups=divisor(groups),
    )


def _continued(x: ndarray, axis: int, count: int, mode: str, cval: Any) -> ndarray:
    """`x` with `count` more samples at each end."""
    n, widths = x.shape[axis], [(count * (d == axis),) * 2 for d in range(x.ndim)]
    if mode in _PADDINGS:
        return pad(x, widths, mode, **({"constant_values": cval} if mode == "constant" else {}))
    if mode == "antireflect":
        return pad(x, widths, "reflect", reflect_type="odd")
    position = arange(-count, n + count, device=x.device).reshape(
        (-1,) + (1,) * (x.ndim - 1 - axis)
    )
    if mode == "antisymmetric":
        even = pad(x, widths, "symmetric")
        return where(position // n % 2 == 0, even, -even)
    first, second, before, last = (
        x[along(axis, slice(i, i + 1))] for i in (0, min(1, n - 1), max(n - 2, 0), n - 1)
    )
    slopes = (
        (second - first, last - before)
        if mode == "smooth"
        else [(last - first) / max(n - 1, 1)] * 2
    )
    beyond = (position - position.clip(0, n - 1)).astype(x.real.dtype)
    return pad(x, widths, "edge") + where(
        beyond < 0, beyond * slopes[0], where(beyond > 0, beyond * slopes[1], 0)
    )


def _polyphase(
    taps: ndarray,
    x: ndarray,
    up: int,
    down: int,
    axis: int,
    offset: int,
    results: int,
    mode: str,
    cval: Any,
) -> ndarray:
    """Every `down`-th sample from `offset` on, of `x` spread out by `up` and then filtered."""
    if mode not in _MODES:
        raise ValueError(f"Unknown mode {mode!r}: it must be one of {', '.join(_MODES)}")
    dtype = _core.result_type(taps.dtype, x.dtype, FLOAT32)
    shape = (*x.shape[:axis], results, *x.shape[axis + 1 :])
    if x.size == 0 or results == 0:
        return _core.zeros_like(x, dtype, "C", False, shape)
    if mode != "constant" or cval != 0:
        margin = ceil_div(taps.size, up)
        x, offset = _continued(asarray(x, dtype), axis, margin, mode, cval), offset + margin * up

    def apply(x: ndarray, taps: ndarray, _: float, dtype: DType) -> ndarray:
        plan = _plan(
            x.shape, axis, dtype, taps.size, up, down, offset, results, _plans.narrow_limit(x)
        )
        out = _plans.fresh(x, dtype, shape)
        plan.launch(x=_plans.dense(x, dtype), taps=_plans.dense(taps, dtype), out=out)
        return out

    return by_products(apply, x, taps, 0.0, dtype)


def _taps(h: ArrayLike, x: ndarray) -> ndarray:
    taps = asarray(h, device=x.device)
    if taps.ndim != 1 or taps.size == 0:
        raise ValueError(f"the filter must be 1-D with non-zero length, but has shape {taps.shape}")
    return taps


def _rates(up: Any, down: Any) -> tuple[int, int]:
    if up != int(up) or down != int(down) or up < 1 or down < 1:
        raise ValueError(f"up and down must be integers >= 1, not {up} and {down}")
    return int(up), int(down)


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: Any = 0,
) -> ndarray:
    """Put ``up - 1`` zeros after each sample, convolve with `h`, and keep every `down`-th result.

    `mode` says how the signal goes on: as in `pad`, or "antisymmetric", "antireflect", "smooth" or
    "line".
    """
    x, (up, down) = asarray(x), _rates(up, down)
    taps, axis = _taps(h, x), normalize_axis_index(axis, x.ndim)
    results = max(ceil_div((x.shape[axis] - 1) * up + taps.size, down), 0)
    return _polyphase(taps, x, up, down, axis, 0, results, mode.lower(), cval)


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Any = None,
) -> ndarray:
    """Change the rate by ``up / down``, through a low-pass filter that shifts no phase.

    `window` is what `firwin` designs the filter with, or its taps. `padtype` is a mode of
    `upfirdn`, or "mean", "median", "minimum" or "maximum".
    """
    x, (up, down) = asarray(x), _rates(up, down)
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval has no effect when padtype is {padtype!r}")
    common, axis = math.gcd(up, down), normalize_axis_index(axis, x.ndim)
    up, down = up // common, down // common
    if up == down == 1:
        return x.copy()
    if isinstance(window, list | np.ndarray | ndarray):
        taps = _taps(window, x) * up
    else:
        design = designed("firwin", 20 * max(up, down) + 1, 1 / max(up, down), window=window)
        real = FLOAT64 if is_exact(x.dtype) else _plans.storable(x.real.dtype)
        taps = Table.of(design.astype(real) * up, real).beside(x)
    where_to = up, down, axis, (taps.size - 1) // 2, ceil_div(x.shape[axis] * up, down)
    if padtype not in _BACKGROUNDS:
        return _polyphase(taps, x, *where_to, padtype, 0 if cval is None else cval)
    background = _BACKGROUNDS[padtype](x, axis=axis, keepdims=True)
    return _polyphase(taps, x - background, *where_to, "constant", 0) + background


def decimate(
    x: ArrayLike,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> ndarray:
    """Keep every `q`-th sample, after a low-pass filter of order `n`.

    `ftype` is "iir" for Chebyshev's, "fir" for one with Hamming's window, or a `dlti` of SciPy's.
    """
    x, q = asarray(x), operator.index(q)
    axis, n = normalize_axis_index(axis, x.ndim), None if n is None else operator.index(n)
    real = FLOAT64 if is_exact(x.dtype) or x.itemsize == 2 else x.real.dtype
    taps = sos = None
    if ftype == "fir":
        taps = designed("firwin", (20 * q if n is None else n) + 1, 1 / q, window="hamming").astype(
            real
        )
    elif ftype == "iir":
        sos = designed("cheby1", 8 if n is None else n, 0.05, 0.8 / q, output="sos").astype(real)
    elif not isinstance(ftype, scipy_signal().dlti):
        raise ValueError(f"invalid ftype: {ftype!r}")
    elif (ratio := ftype.to_tf()).den.size == 1:
        taps = ratio.num / ratio.den
    elif not (np.iscomplexobj(ratio.num) or np.iscomplexobj(ratio.den)):
        roots = ftype.to_zpk()
        sos = scipy_signal().zpk2sos(roots.zeros, roots.poles, roots.gain).astype(real)
    if taps is not None:
        offset, results = (len(taps) - 1) // 2 if zero_phase else 0, ceil_div(x.shape[axis], q)
        return _polyphase(
            Table.of(taps, taps.dtype).beside(x), x, 1, q, axis, offset, results, "constant", 0
        )
    if sos is not None:
        y = sosfiltfilt(sos, x, axis) if zero_phase else sosfilt(sos, x, axis)
    else:
        y = (filtfilt if zero_phase else lfilter)(ratio.num, ratio.den, x, axis)
    return y[along(axis, slice(None, None, q))]


def _spectral_window(window: Any, x: ndarray) -> ndarray:
    n = x.shape[-1]
    if callable(window):
        window = window(fft.fftfreq(n, device=x.device))
    elif not hasattr(window, "shape"):
        window = np.fft.fftshift(designed("get_window", window, n))
    gains = asarray(window, device=x.device)
    if gains.shape != (n,):
        raise ValueError(f"window.shape={gains.shape} must be ({n},): a gain for each frequency")
    return gains


def resample(
    x: ArrayLike,
    num: int,
    t: ArrayLike = None,
    axis: int = 0,
    window: Any = None,
    domain: str = "time",
) -> Any:
    """Resample a periodic signal to `num` samples, by cropping or padding its spectrum.

    `window` weighs the spectrum: a name, an array, or a function of the frequencies. With the
    `domain` "freq", `x` is that spectrum. With the times `t`, the new ones are returned too.
    """
    if domain not in ("time", "freq"):
        raise ValueError(f"Parameter domain={domain!r} not in ('time', 'freq')")
    x, num = moveaxis(asarray(x), axis, -1), operator.index(num)
    n, is_real = x.shape[-1], domain == "time" and x.dtype.kind != "c"
    if num < 1:
        raise ValueError(f"num must be positive, not {num}")
    spectrum = fft.rfft(x) if is_real else fft.fft(x) if domain == "time" else x
    if window is not None:
        gains = _spectral_window(window, x)
        if is_real:
            gains = (gains + concatenate([gains[:1], gains[:0:-1]]))[: n // 2 + 1] / 2
        spectrum = (
            (spectrum * gains).astype(spectrum.dtype, copy=False) if is_real else spectrum * gains
        )
    shared = min(n, num)
    # With an even number in common, the highest frequency is split in two, or two are joined.
    edge, is_split = shared // 2, shared % 2 == 0 and num != n
    if is_real:
        spectrum = spectrum[..., : edge + 1] * (num / n)
        if is_split:
            spectrum[..., edge] *= 2 if num < n else 0.5
        y = fft.irfft(spectrum, num)
    else:
        spectrum = spectrum * (num / n)
        resized = _core.zeros_like(spectrum, shape=(*x.shape[:-1], num))
        resized[..., : edge + 1] = spectrum[..., : edge + 1]
        resized[..., num - (shared - 1) // 2 :] = spectrum[..., n - (shared - 1) // 2 :]
        if is_split and num < n:
            resized[..., edge] += spectrum[..., -edge]
        elif is_split:
            resized[..., edge] = resized[..., -edge] = spectrum[..., edge] / 2
        y = fft.ifft(resized)
    y = moveaxis(y, -1, axis)
    if t is None:
        return y
    times = asarray(t[:2], device=x.device)
    return y, times[0] + (times[1] - times[0]) * (n / num) * arange(num, device=x.device)
