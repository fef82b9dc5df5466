"""Which of the two back ends is the faster for a convolution.

Either computes a product of an m by k matrix and a k by n one, for each group. Each one's time is
estimated from those sizes, so the choice is the same on every run. The constants are microseconds
and exponents, fitted to timings on an H200, of shapes drawn at random from common layers.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from .. import _core
from . import _window_product
from ._geometry import Geometry

_PROCESSORS = 132
_CALL, _SUM_OF_PARTS = 45, 32  # The host's time for a product of ours, and for a split one.

# For each item size and place of the result: the exponent of each factor in `_library_time`.
_EXPONENTS = {
    (4, 0): (-0.45, 0.06, 0.45, 0.01, 0.32, 0.79, 0.22, 0.33, -0.02, 0.39, -0.01),
    (4, 1): (-0.35, 0.73, 0.15, 0.45, 0.00, 0.24, 0.15, 0.12, -0.07, -0.01, 2.06),
    (4, 2): (-0.77, 0.68, 0.29, -0.28, 0.00, 0.72, 0.71, 0.56, -0.02, 0.40, -0.03),
    (8, 0): (0.44, -0.04, 0.36, 0.06, 0.34, 0.47, 0.06, 0.06, 0.46, 0.02, 0.48),
    (8, 1): (-0.34, 0.23, 0.52, 1.00, 0.00, 0.73, 0.14, 0.31, 0.19, -0.03, 0.48),
    (8, 2): (0.15, -0.20, 1.14, 0.07, 0.00, -0.12, 0.71, 0.29, 0.02, 0.23, -0.42),
}


def _padded(count: int, tile: int) -> int:
    return -(-count // tile) * tile


def _product(geometry: Geometry, written: int) -> tuple[int, int, int, int]:
    """m, n and k, and the number of such products: the input's gradient has one for each phase."""
    taps, channels = math.prod(geometry.w[2:]), geometry.w[1]
    filters, positions = geometry.w[0] // geometry.groups, geometry.y[0] * math.prod(geometry.y[2:])
    phases = math.prod(geometry.stride)
    return [
        (channels, positions, -(-filters * taps // phases), phases),
        (filters, channels * taps, positions, 1),
        (filters, positions, channels * taps, 1),
    ][written]


def _native_time(geometry: Geometry, written: int, dtype: np.dtype[np.floating]) -> float:
    m, n, k, phases = _product(geometry, written)
    tile_m, tile_n = _window_product.tile(m, n, dtype)
    splits = _window_product.count_splits(m, n, k, geometry.groups, dtype, _PROCESSORS)
    blocks = _padded(m, tile_m) // tile_m * _padded(n, tile_n) // tile_n * geometry.groups * splits
    # The busiest processor decides. A tile pays for its arithmetic, and for gathering its windows.
    gathered = _padded(blocks, _PROCESSORS) * tile_n * _padded(k, 16) / splits
    device = gathered * (4e-8 * tile_m + 2.5e-6) * (3 if dtype.itemsize == 8 else 1)
    device *= 1.15 if phases > 1 else 1  # Each phase stores every other element.
    device *= 1.1 if splits > 1 else 1  # The parts are stored, and then summed.
    return phases * max(device, _CALL + _SUM_OF_PARTS * (splits > 1))


def _special_kernels(geometry: Geometry, written: int) -> float:
    """The factor for float32 shapes that cuDNN does not treat as the plain product."""
    is_winograd = geometry.w[2:] == (3, 3) and geometry.stride == geometry.dilation == (1, 1)
    if written == 2:
        return 1.35 if geometry.w[1] % 4 else 1  # It loads channels four at a time.
    if not is_winograd or geometry.groups > 1 or min(geometry.w[:2]) < 32:
        return 1
    return 0.45 if written == 1 or min(geometry.x[2:]) >= 28 else 1


def _library_time(geometry: Geometry, written: int, itemsize: int, channels_last: bool) -> float:
    (m, n, k, phases), groups = _product(geometry, written), geometry.groups
    filters, tiles = geometry.w[0] // groups, _padded(m, 64) * _padded(n, 64) / 4096 * groups
    factors = [
        math.e,
        _padded(m, 32) / m,  # The idle parts of its tiles, narrow and wide.
        _padded(m, 128) / m,
        _padded(n, 128) / n,
        _padded(filters, 32) / filters,
        1 + 64 / k,  # Starting and storing a short sum.
        1 + 2 * _PROCESSORS / tiles,  # Too few tiles to fill the device.
        groups,
        math.prod(geometry.w[2:]),
        math.exp(channels_last),
        math.exp(len(geometry.x) == 5),
    ]
    slowness: float = math.prod(map(pow, factors, _EXPONENTS[itemsize, written]))
    slowness *= _special_kernels(geometry, written) if itemsize == 4 else 1
    return 1e-7 * m * n * k * groups * phases * slowness


@functools.lru_cache(maxsize=1024)
def seems_faster_natively(
    geometry: Geometry, written: int, dtype: np.dtype[np.floating], channels_last: bool, tf32: bool
) -> bool:
    """Whether our own kernel is likely to fill that one of x, w and y sooner than cuDNN."""
    thinnest = min(geometry.w[1], geometry.w[0] // geometry.groups)
    has_tensor_cores = dtype.itemsize == 2 or (tf32 and dtype.itemsize == 4 and thinnest >= 8)
    is_depthwise = geometry.groups > 1 and geometry.w[1] == 1  # cuDNN has kernels for these.
    if has_tensor_cores or is_depthwise:
        return False
    library = _library_time(geometry, written, dtype.itemsize, channels_last)
    return _native_time(geometry, written, dtype) < library


def time_of(run: Callable[[], object]) -> float:
    """The milliseconds that three calls take on the current stream, after one to warm up."""
    start, end = _core.Event(), _core.Event()
    run()
    start.record()
    for _ in range(3):
        run()
    end.record()
    end.synchronize()
    return _core.get_elapsed_time(start, end)
