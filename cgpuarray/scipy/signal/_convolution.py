"""Convolution and correlation. `mode` says which part of the result to keep:

'full'
    All, where the operands overlap at all.
'same'
    The middle, with the shape of the first operand.
'valid'
    Where one lies wholly inside the other.
"""

import functools
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ... import _core
from ..._base.arguments import ArrayLike, is_exact, on_host
from ..._core import asarray, ndarray
from ..._routines.creation.ranges import arange
from ..._routines.math import convolve_windows
from ..._routines.math import ufuncs as uf
from ..fft._arguments import integers
from ..ndimage import _deferred, _plans
from ..ndimage import _footprint_kernel as footprints
from ..ndimage import _line_kernel as lines
from ..ndimage._arguments import FLOAT32, FLOAT64, DType, by_products
from ..ndimage._footprint_kernel import Footprint
from ._fft_convolution import convolve_by_fft
from ._tile_kernel import column_bits

__all__ = [
    "choose_conv_method",
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "correlation_lags",
    "fftconvolve",
    "oaconvolve",
]

_BOUNDARIES = {
    "fill": "constant",
    "pad": "constant",
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}
_MOST_SHORT_SUM = 1024  # Terms that one thread adds in less time than the FFT's launches take.
_MOST_ROUNDED = 2**44  # Up to this, the FFT's errors stay well below one half.


class _Part(NamedTuple):
    """The part of a full convolution that is wanted."""

    starts: tuple[int, ...]
    shape: tuple[int, ...]


@functools.lru_cache(maxsize=256)
def _part(
    first: tuple[int, ...], second: tuple[int, ...], mode: str, axes: tuple[int, ...] | None = None
) -> _Part:
    if len(first) != len(second):
        raise ValueError(
            f"in1 and in2 should have the same dimensionality, but have shapes {first} and {second}"
        )
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"Acceptable mode flags are 'valid', 'same', or 'full', not {mode!r}")
    pairs = [
        (n, m, axes is None or d in axes)
        for d, (n, m) in enumerate(zip(first, second, strict=True))
    ]
    if any(n != m and 1 not in (n, m) for n, m, slides in pairs if not slides):
        raise ValueError(f"incompatible shapes for in1 and in2: {first} and {second}")
    if mode == "valid" and len({n > m for n, m, slides in pairs if slides and n != m}) > 1:
        raise ValueError(
            "For 'valid' mode, one must be at least as large as the other in every dimension"
        )
    full = tuple(n + m - 1 if slides else max(n, m) for n, m, slides in pairs)
    valid = tuple(abs(n - m) + 1 if slides else max(n, m) for n, m, slides in pairs)
    shape = {"full": full, "same": first, "valid": valid}[mode]
    return _Part(tuple((whole - n) // 2 for whole, n in zip(full, shape, strict=True)), shape)


def _operands(in1: ArrayLike, in2: ArrayLike) -> tuple[ndarray, ndarray]:
    """Both on the device of the one that is on a device already."""
    device = next((x.device for x in (in1, in2) if isinstance(x, ndarray)), None)
    first, second = (x if isinstance(x, ndarray) else asarray(x, device=device) for x in (in1, in2))
    return first, second


def _flipped(x: ndarray) -> ndarray:
    return x[(slice(None, None, -1),) * x.ndim] if x.ndim else x


def _direct(
    x: ndarray, kernel: ndarray, part: _Part, dtype: DType, mode: str = "constant", fill: Any = 0
) -> ndarray:
    """Convolve term by term, with `mode` and `fill` saying what lies around `x`."""
    leads = tuple(n - 1 - start for n, start in zip(kernel.shape, part.starts, strict=True))
    long_axes = [d for d, n in enumerate(kernel.shape) if n > 1]
    # The taps are listed in the order in which the kernel lies in memory.
    backward = not (long_axes and all(kernel.strides[d] < 0 for d in long_axes))
    box, kernel = (
        Footprint(kernel.shape, leads, None, backward),
        kernel if backward else _flipped(kernel),
    )
    if is_exact(dtype):
        work = np.dtype(f"u{max(4, dtype.itemsize)}")
        x, kernel = asarray(x, dtype), asarray(kernel, dtype)
        return footprints.run(
            x, footprints.WEIGH_ALL, box, mode, fill, work, dtype, weights=kernel, shape=part.shape
        )

    def apply(x: ndarray, weights: ndarray, fill: float, dtype: DType) -> ndarray:
        work = FLOAT32 if dtype.itemsize <= 4 and weights.size <= _MOST_SHORT_SUM else FLOAT64
        if part.shape == x.shape and _deferred.fits(x, box):
            taps = _deferred.neighbours(x, box, mode, work.type(fill))
            terms = map(functools.partial(uf.multiply, dtype=work), taps, weights.reshape(-1, 1))
            return functools.reduce(uf.add, terms).astype(dtype, copy=False)
        axis = long_axes[0] if len(long_axes) == 1 else None
        if axis is not None and all(
            n == part.shape[d] and not leads[d] for d, n in enumerate(x.shape) if d != axis
        ):
            step = lines.Pass(lines.WEIGH, axis, weights.size, leads[axis], mode)
            return lines.run(
                x, step, fill, dtype, _flipped(weights) if backward else weights, part.shape[axis]
            )
        return footprints.run(
            x, footprints.WEIGH_ALL, box, mode, fill, work, dtype, weights=weights, shape=part.shape
        )

    return by_products(apply, x, kernel, fill, dtype)


def _is_direct_faster(
    x: ndarray, kernel: ndarray, part: _Part, dtype: DType, in_tiles: bool = False
) -> bool:
    """Both costs are counted in terms of the direct sum. An FFT `in_tiles` has few launches."""
    taps, parts = min(x.size, kernel.size), 4 if dtype.kind == "c" else 1
    terms, size = (
        math.prod(part.shape) * taps * parts,
        max(x.size, kernel.size, math.prod(part.shape)),
    )
    if _core._whereabouts(x)[3]:
        return terms <= 24 * size + 100_000
    along_one = max(kernel.shape) == kernel.size
    launches = 2e8 if taps <= _MOST_SHORT_SUM and not in_tiles else 0
    return terms <= (40 if along_one else 16) * max(4, dtype.itemsize) * size + launches


def _floating(dtype: DType) -> DType:
    return FLOAT64 if is_exact(dtype) else _plans.storable(dtype)


def _by_fft(x: ndarray, kernel: ndarray, part: _Part, dtype: DType, axes: Sequence[int]) -> ndarray:
    x, kernel = asarray(x, dtype), asarray(kernel, dtype)
    if axes := [d for d in axes if x.shape[d] > 1 and kernel.shape[d] > 1]:
        return convolve_by_fft(x, kernel, axes, *part)
    return (x * kernel)[tuple(slice(a, a + n) for a, n in zip(*part, strict=True))]


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Any = None) -> ndarray:
    """Convolve in floating point along `axes`, or all; the operands broadcast along the others.

    It takes the fastest way: one FFT, overlapping blocks if one operand is much the smaller, or for
    very few terms their direct sum.
    """
    x, kernel = _operands(in1, in2)
    if x.ndim == kernel.ndim == 0:
        return x * kernel
    if x.ndim == kernel.ndim and not (x.size and kernel.size):
        return _plans.fresh(x, FLOAT64, (0,))
    if axes is not None and not (axes := normalize_axis_tuple(integers("axes", axes), x.ndim)):
        raise ValueError("when provided, axes cannot be empty")
    chosen = range(min(x.ndim, kernel.ndim))
    axes = tuple(
        d for d in chosen if (axes is None or d in axes) and x.shape[d] > 1 < kernel.shape[d]
    )
    part = _part(x.shape, kernel.shape, mode, axes)
    if not axes:
        return _by_fft(x, kernel, part, _core.promote_types(x.dtype, kernel.dtype), axes)
    dtype = _core.promote_types(_floating(x.dtype), _floating(kernel.dtype))
    if kernel.size > x.size:
        x, kernel = kernel, x
    slides = all(kernel.shape[d] == 1 for d in chosen if d not in axes)
    in_tiles = column_bits(kernel.shape, part.shape, dtype.kind == "c") is not None
    if slides and _is_direct_faster(x, kernel, part, dtype, in_tiles):
        return _direct(x, kernel, part, dtype)
    return _by_fft(x, kernel, part, dtype, axes)


def oaconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Any = None) -> ndarray:
    """Convolve as `fftconvolve` does, which works in blocks wherever that pays."""
    return fftconvolve(in1, in2, mode, axes)


def choose_conv_method(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", measure: bool = False
) -> Any:
    """Say whether "direct" or "fft" is the faster on this device; "direct" if it alone is exact.

    For vectors it is also "direct" wherever SciPy's is, which is up to some hundreds of taps.
    With `measure`, both are timed, and their seconds are returned too. Large arrays of integers are
    inspected, which waits for the device.
    """
    x, kernel = _operands(in1, in2)
    if measure:
        times = {
            method: min(_seconds(x, kernel, mode, method) for _ in range(3))
            for method in ("fft", "direct")
        }
        return min(times, key=times.__getitem__), times
    dtype = _core.promote_types(x.dtype, kernel.dtype)
    part = _part(x.shape, kernel.shape, mode)
    if dtype.kind == "b" or x.ndim == 0 or _is_direct_faster(x, kernel, part, dtype):
        return "direct"
    # Where SciPy sums vectors directly, programs count on exact zeros, and on NaNs that stay local.
    length = x.size + kernel.size
    if x.ndim == 1 and x.size * kernel.size <= 36 * length * math.log(length) + 5e6:
        return "direct"
    if is_exact(x.dtype) or is_exact(kernel.dtype):
        bound = abs(x.astype(FLOAT64)).max() * abs(kernel.astype(FLOAT64)).max()
        if float(bound) * min(x.size, kernel.size) > _MOST_ROUNDED:
            return "direct"
    return "fft"


def _seconds(x: ndarray, kernel: ndarray, mode: str, method: str) -> float:
    _core.synchronize()
    start = time.perf_counter()
    _core.evaluate(convolve(x, kernel, mode, method))
    _core.synchronize()
    return time.perf_counter() - start


def _of_nothing(x: ndarray, kernel: ndarray, part: _Part, dtype: DType, is_zero: Any) -> ndarray:
    if not is_zero:
        raise ValueError(
            f"cannot convolve an empty array: the shapes are {x.shape} and {kernel.shape}"
        )
    return _core.zeros_like(x, dtype, "C", False, [max(n, 0) for n in part.shape])


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """Convolve two arrays, by the `method` "direct" or "fft", or as `choose_conv_method` says."""
    x, kernel = _operands(in1, in2)
    part, dtype = _part(x.shape, kernel.shape, mode), _core.promote_types(x.dtype, kernel.dtype)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"Acceptable method flags are 'auto', 'direct', or 'fft', not {method!r}")
    if x.ndim == 0:
        return x * kernel
    if not (x.size and kernel.size):
        return _of_nothing(x, kernel, part, dtype, x.ndim > 1)
    method = choose_conv_method(x, kernel, mode) if method == "auto" else method
    if kernel.size > x.size:
        x, kernel = kernel, x
    if method == "fft":
        result = _by_fft(x, kernel, part, _floating(dtype), range(x.ndim))
        return (uf.rint(result) if is_exact(dtype) else result).astype(dtype, copy=False)
    if x.ndim > 1:
        return _direct(x, kernel, part, dtype)
    if mode == "same" and part.shape != x.shape:
        return convolve_windows.convolve(x, kernel)[part.starts[0] :][: part.shape[0]]
    return convolve_windows.convolve(x, kernel, mode)


def _reflected(kernel: ndarray) -> ndarray:
    return _flipped(kernel.conj() if kernel.dtype.kind == "c" else kernel)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """Cross-correlate: `convolve` with the second operand reversed and conjugated."""
    x, kernel = _operands(in1, in2)
    return convolve(x, _reflected(kernel), mode, method)


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> ndarray:
    """Give the lag of each element that `correlate` returns for vectors of these lengths."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"Mode {mode} is invalid")
    (start,), (count,) = _part((in1_len,), (in2_len,), mode)
    if mode == "same":
        start = (in1_len + in2_len - 1) // 2 - in1_len // 2
    return arange(count) + (start + 1 - in2_len)


def _in_plane(
    in1: ArrayLike, in2: ArrayLike, mode: str, boundary: str, fillvalue: Any, correlating: bool
) -> ndarray:
    x, kernel = _operands(in1, in2)
    if not x.ndim == kernel.ndim == 2:
        raise ValueError(
            f"inputs must both be 2-D arrays, but have shapes {x.shape} and {kernel.shape}"
        )
    if boundary not in _BOUNDARIES:
        raise ValueError(
            f"Acceptable boundary flags are {', '.join(_BOUNDARIES)}, not {boundary!r}"
        )
    part, dtype = _part(x.shape, kernel.shape, mode), _core.promote_types(x.dtype, kernel.dtype)
    fill = np.asarray(on_host(fillvalue) if _BOUNDARIES[boundary] == "constant" else 0)
    if fill.size != 1:
        raise ValueError("`fillvalue` must be scalar or an array with one element")
    if fill.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError(f"could not cast `fillvalue` directly to the output type, {dtype}")
    if not (x.size and kernel.size):
        return _of_nothing(x, kernel, part, dtype, 0 in part.shape or fill == 0)
    if correlating:
        kernel = _reflected(kernel)
        if mode == "same":
            part = part._replace(starts=tuple(n // 2 for n in kernel.shape))
    if mode == "valid" and kernel.size > x.size:
        x, kernel = kernel, x
    constant = _plans.cast_number(fill.item(), dtype).item()
    if dtype.kind == "c":
        x = asarray(x, dtype)
    return _direct(x, kernel, part, dtype, _BOUNDARIES[boundary], constant)


def convolve2d(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> ndarray:
    """Convolve two matrices term by term.

    Around the first lies `fillvalue`, or with a `boundary` of "wrap" or "symm" its own elements.
    """
    return _in_plane(in1, in2, mode, boundary, fillvalue, False)


def correlate2d(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> ndarray:
    """Cross-correlate two matrices term by term. See `convolve2d`."""
    return _in_plane(in1, in2, mode, boundary, fillvalue, True)
