"""Convolution through the FFT: at once, or in overlapping blocks if the kernel is small."""

import functools
import math
from collections.abc import Sequence

from ... import _core, fft
from ..._core import ndarray
from ._tile_kernel import column_bits, convolve_in_tiles

_LEAST_FOR_BLOCKS = 1 << 20  # Elements. Below this, the launches that blocks add cost more.
_LEAST_BLOCK = {1: 2048, 2: 128}  # By the number of axes; 32 for more.


@functools.lru_cache(maxsize=256)
def fast_length(least: int) -> int:
    """The shortest length from `least` on that is 1, or even with no prime factor above 7."""
    odd = [1]
    for prime in (3, 5, 7):
        odd = [n * prime**k for n in odd for k in range(int(math.log(least / n, prime)) + 1)]
    return min(n << max(1, ((least - 1) // n).bit_length()) for n in odd) if least > 1 else 1


def _circular(x: ndarray, kernel: ndarray, lengths: list[int], axes: list[int]) -> ndarray:
    forward, inverse = (fft.fftn, fft.ifftn) if x.dtype.kind == "c" else (fft.rfftn, fft.irfftn)
    scale = math.prod(lengths)
    product = forward(x, lengths, axes) * forward(kernel / scale, lengths, axes)
    return inverse(product, lengths, axes, "forward")


def _in_blocks(
    x: ndarray,
    kernel: ndarray,
    lengths: dict[int, int],
    starts: Sequence[int],
    shape: Sequence[int],
) -> ndarray:
    """Overlap-save: each axis is cut into blocks, of which the first taps - 1 results are wrong."""
    padded_shape, into, taken, steps = (
        list(x.shape),
        [slice(None)] * x.ndim,
        [slice(None)] * x.ndim,
        {},
    )
    for d, length in lengths.items():
        overlap = kernel.shape[d] - 1
        steps[d] = length - overlap
        padded_shape[d] = -(-shape[d] // steps[d]) * steps[d] + overlap
        first = starts[d] - overlap
        low, high = max(first, 0), min(first + padded_shape[d], x.shape[d])
        into[d], taken[d] = slice(low - first, high - first), slice(low, high)
    padded = _core.zeros_like(x, None, "C", False, padded_shape)
    padded[tuple(into)] = x[tuple(taken)]

    # Each axis becomes two: its blocks, and the positions in them.
    sizes, strides, kept = [], [], []
    for d, (n, stride) in enumerate(zip(padded.shape, padded.strides, strict=True)):
        length, step = lengths.get(d, n), steps.get(d, n)
        sizes += [(n - length) // step + 1, length]
        strides += [step * stride, stride]
        kept += [slice(None), slice(length - step, None)]
    blocks = _core._as_strided(padded, sizes, strides, 0, False)
    del padded
    kernel = kernel[(None, slice(None)) * kernel.ndim]
    blocks = _circular(blocks, kernel, [*lengths.values()], [2 * d + 1 for d in lengths])[
        tuple(kept)
    ]
    return blocks.reshape(
        [a * b for a, b in zip(blocks.shape[::2], blocks.shape[1::2], strict=True)]
    )


def convolve_by_fft(
    x: ndarray, kernel: ndarray, axes: list[int], starts: Sequence[int], shape: Sequence[int]
) -> ndarray:
    """`shape` elements from `starts` on of the full convolution along `axes`.

    The operands have one floating dtype, and broadcast along the other axes.
    """
    others = (d for d in range(x.ndim) if d not in axes)
    on_gpu = not _core._whereabouts(x)[3]  # On the host, NumPy's transforms are the faster.
    if on_gpu and all(kernel.shape[d] == 1 and x.shape[d] == shape[d] for d in others):
        if bits := column_bits(kernel.shape, tuple(shape), x.dtype.kind == "c"):
            return convolve_in_tiles(x, kernel, bits, starts, shape)
    lengths, blocks = {}, {}
    for d in axes:
        n, taps = x.shape[d], kernel.shape[d]
        # What wraps around must miss the part that is wanted.
        lengths[d] = fast_length(max(starts[d] + shape[d], n + taps - 1 - starts[d]))
        block = max(1 << (6 * taps).bit_length(), _LEAST_BLOCK.get(len(axes), 32))
        blocks[d] = block if 3 * block <= shape[d] else fast_length(shape[d] + taps - 1)
    if x.size >= _LEAST_FOR_BLOCKS and 2 * math.prod(blocks.values()) < math.prod(lengths.values()):
        whole = _in_blocks(x, kernel, blocks, starts, shape)
        starts = [0 if d in axes else start for d, start in enumerate(starts)]
    else:
        whole = _circular(x, kernel, [*lengths.values()], axes)
    return whole[tuple(slice(a, a + n) for a, n in zip(starts, shape, strict=True))].copy()
