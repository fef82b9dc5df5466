"""Spectra of overlapping segments. Single precision stays single. These arguments are common:

fs : float
    The sampling rate.
window : str, tuple or array_like
    What `get_window` takes, or the window itself.
nperseg, noverlap, nfft : int, optional
    The samples in a segment, those that two share, and the length to which each is padded.
detrend : {'constant', 'linear'}, function or False
    What to remove from each segment.
return_onesided : bool
    Whether to give only the frequencies from 0 up, if the signal is real.
scaling : {'density', 'spectrum'}
    Power for each unit of frequency, or that of a sinusoid.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core, fft
from ..._base.arguments import ArrayLike, along, squared_magnitude
from ..._base.warnings import warn
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.padding import pad
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math.differences import unwrap
from ..._routines.math.logic import angle
from ..._routines.statistics.quantiles import median
from ..ndimage._arguments import FLOAT64, DType, host_array, join_parts, part_dtype
from ..ndimage._plans import Table, ceil_div, fresh
from . import _smoothing
from ._design import designed
from ._filtering import extended

__all__ = ["coherence", "csd", "istft", "periodogram", "spectrogram", "stft", "welch"]


class _Segments(NamedTuple):
    """How a signal is cut up and transformed."""

    window: Any  # On the host, if it was given by name.
    hop: int
    nfft: int


def _is_named(window: Any) -> bool:
    return isinstance(window, str | tuple)


def _window(window: Any, nperseg: int | None) -> Any:
    if _is_named(window):
        # Periodic is the default, and older versions of SciPy do not know the suffix.
        name, *parameters = (window,) if isinstance(window, str) else window
        name = name.removesuffix("_periodic") if isinstance(name, str) else name
        return designed("get_window", (name, *parameters) if parameters else name, nperseg)
    values = window if isinstance(window, ndarray) else np.asarray(window)
    if values.ndim != 1:
        raise ValueError(f"window must be 1-D, but has shape {values.shape}")
    if nperseg not in (None, len(values)):
        raise ValueError(
            f"nperseg={nperseg} is different from the length of the window, {len(values)}"
        )
    return values


def _segments(
    window: Any, nperseg: Any, noverlap: Any, nfft: Any, length: int | None, share: int = 2
) -> _Segments:
    """By default, segments overlap by one `share` of their length."""
    nperseg = int(nperseg) if nperseg is not None else 256 if _is_named(window) else None
    if nperseg is not None and nperseg < 1:
        raise ValueError(f"nperseg must be a positive integer, not {nperseg}")
    if length is not None and _is_named(window) and nperseg > length:
        message = f"nperseg = {nperseg} is greater than the input length, using nperseg = {length}"
        warn(message)
        nperseg = length
    values = _window(window, nperseg)
    nperseg = len(values)
    if length is not None and nperseg > length:
        raise ValueError(f"window is longer than input signal: {nperseg} samples against {length}")
    nfft = nperseg if nfft is None else int(nfft)
    if nfft < nperseg:
        raise ValueError(f"nfft must be greater than or equal to nperseg, {nperseg}, not {nfft}")
    noverlap = nperseg // share if noverlap is None else int(noverlap)
    if noverlap >= nperseg:
        raise ValueError(f"noverlap must be less than nperseg, {nperseg}, not {noverlap}")
    return _Segments(values, nperseg - noverlap, nfft)


def _beside(values: Any, x: ndarray, dtype: DType) -> ndarray:
    """A window on the device of `x`, in the precision of `dtype`."""
    dtype = (
        _core.promote_types(dtype, np.complex64) if values.dtype.kind == "c" else part_dtype(dtype)
    )
    return (
        asarray(values, dtype) if isinstance(values, ndarray) else Table.of(values, dtype).beside(x)
    )


def _norm(window: Any, scaling: str, fs: float) -> Any:
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"scaling must be 'density' or 'spectrum', not {scaling!r}")
    return (fs * (abs(window) ** 2).sum()) ** 0.5 if scaling == "density" else window.sum()


def _zero_padded(x: ndarray, before: int, after: int) -> ndarray:
    return pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)]) if before or after else x


def _transform(
    x: ndarray, plan: _Segments, detrend: Any, onesided: bool, norm: Any, dtype: DType, axis: int
) -> ndarray:
    """The spectra of the segments along the last axis, which was `axis`, as complex `dtype`."""
    size, x = len(plan.window), asarray(x, dtype if x.dtype.kind == "c" else part_dtype(dtype))
    shape = (*x.shape[:-1], (x.shape[-1] - size) // plan.hop + 1, size)
    frames = _core._as_strided(
        x, shape, (*x.strides[:-1], plan.hop * x.strides[-1], x.strides[-1]), 0, False
    )
    if callable(detrend):
        frames = asarray(moveaxis(detrend(moveaxis(frames, -1, axis)), axis, -1), x.dtype)
    elif detrend:
        frames = _smoothing.detrend(frames, type=detrend)
    frames = frames * _beside(plan.window / norm, x, dtype)
    return fft.rfft(frames.real, plan.nfft) if onesided else fft.fft(frames, plan.nfft)


def _frequencies(x: ndarray, nfft: int, fs: float, onesided: bool) -> ndarray:
    return (fft.rfftfreq if onesided else fft.fftfreq)(nfft, 1 / fs, device=x.device)


def _with_negatives(power: ndarray, nfft: int) -> ndarray:
    """One-sided power along the last axis, with that of the negative frequencies added."""
    k = arange(power.shape[-1], device=power.device)
    return where((k > 0) & (2 * k < nfft), 2 * power, power)


def _complex_dtype(*arrays: ndarray) -> DType:
    return _core.result_type(*(x.dtype for x in arrays), np.complex64)


def _average(power: ndarray, average: str) -> ndarray:
    """Over the segments, which lie along the last axis but one."""
    if average not in ("mean", "median"):
        raise ValueError(f"Parameter average={average!r} must be 'median' or 'mean'")
    if average == "mean":
        return power.mean(axis=-2)
    if power.dtype.kind == "c":
        return join_parts(_average(power.real, average), _average(power.imag, average), power.dtype)
    # The expected median of so many exponential variates of mean 1.
    odd = (power.shape[-2] - 1) | 1
    return median(power, axis=-2) / float((1 / np.arange(odd // 2 + 1, odd + 1)).sum())


def _cross_spectra(
    given: Sequence[ArrayLike],
    pairs: list[tuple[int, int]],
    fs: float,
    window: Any,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: Any,
    onesided: bool,
    scaling: str,
    axis: int,
    average: str,
) -> tuple[ndarray, list[ndarray]]:
    """The frequencies, and the `csd` of some pairs of the signals. Each is transformed once."""
    signals = [moveaxis(asarray(s), int(axis), -1) for s in given]
    first, lengths = signals[0], [s.shape[-1] for s in signals]
    try:
        outer = np.broadcast_shapes(*(s.shape[:-1] for s in signals))
    except ValueError:
        raise ValueError("x and y cannot be broadcast together.") from None
    if not all(s.size for s in signals):
        empty = moveaxis(fresh(first, FLOAT64, (*outer, min(lengths))), -1, int(axis))
        return empty, [empty.copy() for _ in pairs]
    plan, dtype = _segments(window, nperseg, noverlap, nfft, max(lengths)), _complex_dtype(*signals)
    onesided = onesided and all(s.dtype.kind != "c" for s in signals)
    norm = _norm(plan.window, scaling, fs)
    spectra = [
        _transform(_zero_padded(s, 0, max(lengths) - n), plan, detrend, onesided, norm, dtype, -1)
        for s, n in zip(signals, lengths, strict=True)
    ]

    def estimate(a: ndarray, b: ndarray) -> ndarray:
        power = _average(squared_magnitude(a) if a is b else a.conj() * b, average)
        return moveaxis(_with_negatives(power, plan.nfft) if onesided else power, -1, int(axis))

    powers = [estimate(spectra[i], spectra[j]) for i, j in pairs]
    return _frequencies(first, plan.nfft, fs, onesided), powers


def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ndarray, ndarray]:
    """Estimate the cross spectrum by the `average`, "mean" or "median", over segments.

    Returns the frequencies and the spectrum. The shorter signal is padded with zeros.
    """
    options = fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    frequencies, (power,) = _cross_spectra((x,) if y is x else (x, y), [(0, -1)], *options)
    return frequencies, power


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ndarray, ndarray]:
    """Estimate the power spectrum, as the `csd` of a signal with itself."""
    return csd(
        x, x, fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    )


def periodogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[ndarray, ndarray]:
    """Estimate the power spectrum from one segment: the signal, cropped or padded to `nfft`."""
    x = asarray(x)
    x = x[along(normalize_axis_index(axis, x.ndim), slice(nfft))]
    if window is None or (isinstance(window, str) and window == "boxcar"):
        window = _core.ones_like(x, FLOAT64, shape=x.shape[axis])  # Too long to upload.
    return welch(x, fs, window, x.shape[axis], 0, nfft, detrend, return_onesided, scaling, axis)


def coherence(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> tuple[ndarray, ndarray]:
    """Estimate the squared coherence of two signals. Returns the frequencies too."""
    x, y = asarray(x), asarray(y)
    onesided = "c" not in (x.dtype.kind, y.dtype.kind)
    options = fs, window, nperseg, noverlap, nfft, detrend, onesided, "density", axis, "mean"
    frequencies, (xx, yy, xy) = _cross_spectra((x, y), [(0, 0), (1, 1), (0, 1)], *options)
    if x.shape[axis] != y.shape[axis]:  # Only for the cross spectrum is the shorter one padded.
        (frequencies, xx), (_, yy) = welch(x, *options), welch(y, *options)
    return frequencies, squared_magnitude(xy) / xx / yy


def _over_time(
    x: ndarray,
    plan: _Segments,
    fs: float,
    detrend: Any,
    onesided: bool,
    scaling: str,
    axis: int,
    start: float,
    as_power: bool = False,
) -> tuple[ndarray, ndarray, ndarray]:
    """Of a signal whose last axis was `axis`, and whose first segment is centred at `start`."""
    if onesided and x.dtype.kind == "c":
        warn("Input data is complex, switching to return_onesided=False")
        onesided = False
    spectra = _transform(
        x, plan, detrend, onesided, _norm(plan.window, scaling, fs), _complex_dtype(x), axis
    )
    times = (arange(spectra.shape[-2], device=x.device) * plan.hop + start) / float(fs)
    if as_power:
        spectra = squared_magnitude(spectra)
        spectra = _with_negatives(spectra, plan.nfft) if onesided else spectra
    return _frequencies(x, plan.nfft, fs, onesided), times, moveaxis(spectra, -1, axis - (axis < 0))


def _three_empty(x: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    return x.real.astype(FLOAT64), x.real.astype(FLOAT64), x.real.astype(FLOAT64)


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[ndarray, ndarray, ndarray]:
    """Give the frequencies, the times, and each segment's spectrum, with time as the last axis.

    `mode` is "psd", "complex", "magnitude", "angle", or "phase" for the unwrapped angle.
    """
    if mode not in ("psd", "complex", "magnitude", "angle", "phase"):
        raise ValueError(f"unknown value for mode: {mode!r}")
    x, axis = asarray(x), int(axis)
    if x.size == 0:
        return _three_empty(x)
    plan = _segments(window, nperseg, noverlap, nfft, x.shape[axis], 8)
    frequencies, times, spectra = _over_time(
        moveaxis(x, axis, -1),
        plan,
        fs,
        detrend,
        return_onesided,
        scaling,
        axis,
        len(plan.window) / 2,
        mode == "psd",
    )
    if mode == "magnitude":
        spectra = abs(spectra)
    elif mode in ("angle", "phase"):
        spectra = (
            angle(spectra) if mode == "angle" else unwrap(angle(spectra), axis=axis - (axis < 0))
        )
    return frequencies, times, spectra


def _amplitude_scaling(scaling: str) -> str:
    if scaling not in ("spectrum", "psd"):
        raise ValueError(f"Parameter scaling={scaling!r} not in ['spectrum', 'psd']")
    return "density" if scaling == "psd" else scaling


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[ndarray, ndarray, ndarray]:
    """Give the frequencies, the times, and the short-time Fourier transform.

    `boundary` extends the signal by half a segment at each end: "zeros", "even", "odd", "constant"
    or None. If `padded`, zeros then fill the last segment. `scaling` is "spectrum" or "psd".
    """
    if boundary not in ("zeros", "even", "odd", "constant", None):
        raise ValueError(f"Unknown boundary option {boundary!r}")
    x, axis, scaling = asarray(x), int(axis), _amplitude_scaling(scaling)
    if x.size == 0:
        return _three_empty(x)
    x = moveaxis(x, axis, -1)
    plan = _segments(window, nperseg, noverlap, nfft, x.shape[-1])
    size = len(plan.window)
    zeros = size // 2 if boundary == "zeros" else 0
    if boundary not in ("zeros", None):
        x = extended(x, x.ndim - 1, size // 2, boundary)
    fill = (size - x.shape[-1] - 2 * zeros) % plan.hop % size if padded else 0
    start = size / 2 if boundary is None else 0.0
    return _over_time(
        _zero_padded(x, zeros, zeros + fill),
        plan,
        fs,
        detrend,
        return_onesided,
        scaling,
        axis,
        start,
    )


def _overlap_add(frames: ndarray, hop: int) -> ndarray:
    """Add up the rows of the last two axes, each `hop` further along."""
    *outer, count, size = frames.shape
    layers = ceil_div(size, hop)
    # With zeros around the frames, a sheared view lines up the pieces that fall on each hop.
    padded = pad(frames, [(0, 0)] * len(outer) + [(layers - 1,) * 2, (0, layers * hop - size)])
    *strides, row, step = padded.strides
    shape = (*outer, count + layers - 1, layers, hop)
    pieces = _core._as_strided(
        padded, shape, (*strides, row, hop * step - row, step), (layers - 1) * row, False
    )
    return pieces.sum(axis=-2).reshape(*outer, (count + layers - 1) * hop)[
        ..., : size + (count - 1) * hop
    ]


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[ndarray, ndarray]:
    """Invert `stft`, and give the times and the signal. `boundary` says whether it was extended."""
    spectra = asarray(Zxx)
    if spectra.ndim < 2:
        raise ValueError(f"Input stft must be at least 2d, but has shape {spectra.shape}")
    time_axis, freq_axis = (
        normalize_axis_index(int(d), spectra.ndim) for d in (time_axis, freq_axis)
    )
    if time_axis == freq_axis:
        raise ValueError("Must specify differing time and frequency axes")
    spectra = moveaxis(spectra, (time_axis, freq_axis), (-2, -1))
    usual = 2 * (spectra.shape[-1] - 1) if input_onesided else spectra.shape[-1]
    nperseg = usual if nperseg is None else int(nperseg)
    if nfft is None:
        nfft = nperseg if input_onesided and nperseg == usual + 1 else usual
    window = window if _is_named(window) else host_array(window)
    taper, hop, nfft = _segments(window, nperseg, noverlap, nfft, None)
    frames = (fft.irfft if input_onesided else fft.ifft)(spectra, nfft)[..., :nperseg]
    gain = _norm(taper, _amplitude_scaling(scaling), fs)
    kept = slice(nperseg // 2, -(nperseg // 2) or None) if boundary else slice(None)
    x = _overlap_add(frames * _beside(taper * gain, frames, frames.dtype), hop)[..., kept]
    count, squares = frames.shape[-2], abs(taper) ** 2
    weight = _overlap_add(
        _core.broadcast_to(_beside(squares, frames, frames.dtype), (count, nperseg)), hop
    )[kept]
    if _has_gaps(squares, hop, count, kept):
        warn("NOLA condition failed, STFT may not be invertible.")
    x = moveaxis(x / where(weight > 1e-10, weight, 1), -1, time_axis - (freq_axis < time_axis))
    return arange(len(x), device=x.device) / float(fs), x


def _has_gaps(squares: np.ndarray[Any, Any], hop: int, count: int, kept: slice) -> bool:
    """Whether the windows leave a sample with no weight. A few of them show all that many do."""
    count = min(count, 2 * ceil_div(len(squares), hop) + 1)
    weight = np.zeros(len(squares) + (count - 1) * hop)
    for start in range(0, count * hop, hop):
        weight[start : start + len(squares)] += squares
    return not (weight[kept] > 1e-10).all()
