"""Max and average pooling with their gradients, and the plan of kernels/nn/pool.cu."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, Integers, deliver, integer_tuple
from .._core import ndarray
from .._runtime.planned_kernel import Plan
from ._geometry import Shape
from ._support import (
    check_grad,
    check_result,
    empty_image,
    floating,
    is_channels_last,
    packed,
    per_axis,
    type_defines,
)

__all__ = ["avg_pool", "avg_pool_grad", "max_pool", "max_pool_grad"]

_MAX, _AVERAGE, _WINNERS, _MAX_GRADIENT, _AVERAGE_GRADIENT = range(5)
_THREADS = 256
_MOST_UNROLLED = 27  # Taps.
_MOST_IN_CELL = 9
_MOST_REACH = 2**31 - 1


class _Windows(NamedTuple):
    x: Shape
    y: Shape
    taps: Shape
    stride: Shape
    dilation: Shape
    padding: Shape
    counts_padding: bool


def _windows(
    x: Shape,
    kernel: Integers,
    stride: Integers | None,
    padding: Integers,
    dilation: Integers,
    ceil_mode: bool,
    counts_padding: bool = False,
) -> _Windows:
    if not 3 <= len(x) <= 5:
        raise ValueError(f"the input must have 3, 4 or 5 dimensions, but its shape is {x}")
    if min(x[:2]) < 0 or min(x[2:]) < 1:
        raise ValueError(f"only the batch and the channels may be empty, but the shape is {x}")
    rank = len(x) - 2
    taps = per_axis("kernel", kernel, rank, 1)
    strides = taps if stride is None else per_axis("stride", stride, rank, 1)
    pads, dilations = per_axis("padding", padding, rank, 0), per_axis("dilation", dilation, rank, 1)
    sizes = []
    for n, k, s, d, p in zip(x[2:], taps, strides, dilations, pads, strict=True):
        reach = d * (k - 1) + 1
        if p > k // 2:
            raise ValueError(f"padding {pads} must be at most half the kernel {taps}")
        if reach > n + 2 * p:
            raise ValueError(
                f"the kernel {taps} with dilation {dilations} spans more than the input {x} "
                f"with padding {pads}"
            )
        if max(s, d) > _MOST_REACH:
            raise ValueError(f"stride {strides} and dilation {dilations} must be less than 2**31")
        steps, left = divmod(n + 2 * p - reach, s)
        sizes.append(steps + 1 + bool(ceil_mode and left and (steps + 1) * s < n + p))
    return _Windows(x, (*x[:2], *sizes), taps, strides, dilations, pads, bool(counts_padding))


def _tap_dtype(windows: _Windows) -> np.dtype[Any]:
    return np.min_scalar_type(math.prod(windows.taps) - 1)


@functools.lru_cache(maxsize=256)
def _plan(
    job: int, windows: _Windows, dtype: np.dtype[Any], channels_last: bool, wide_threshold: int
) -> Plan:
    x, y, taps, stride, dilation, padding, counts_padding = windows
    lanes = math.gcd(16 // dtype.itemsize, x[1] if channels_last else x[0] * x[1])
    unrolled = (
        math.prod(d * (k - 1) + 1 for k, d in zip(taps, dilation, strict=True)) <= _MOST_UNROLLED
    )
    cell, cells = (1,) * len(taps), x[2:] if job >= _MAX_GRADIENT else y[2:]
    if job >= _MAX_GRADIENT and unrolled and math.prod(stride) <= _MOST_IN_CELL:
        cell = stride
        sides = zip(cells, padding, cell, strict=True)
        cells = tuple(-(-(n + p) // c) if c > 1 else n for n, p, c in sides)
    threads = x[0] * x[1] // lanes * math.prod(cells)
    spans = (k * d + s for k, s, d in zip(taps, stride, dilation, strict=True))
    most = max(math.prod(x), math.prod(y), math.prod(taps), threads, *spans)
    wide = most >= wide_threshold // 4  # Positions in the padding lie further out than any size.
    ones, zeros = (1,) * (5 - len(x)), (0,) * (5 - len(x))
    each_axis = list(zip(ones + taps, ones + stride, ones + dilation, ones + cell, strict=True))
    defines = {
        **type_defines(dtype),
        "CG_JOB": job,
        "CG_RANK": len(taps),
        "CG_CHANNELS_LAST": channels_last,
        "CG_LANES": lanes,
        "CG_CELL": math.prod(cell),
        "cg_index": "cg_i64" if wide else "cg_i32",
        "cg_unsigned": "cg_u64" if wide else "cg_u32",
        "cg_tap": f"cg_u{8 * _tap_dtype(windows).itemsize}",
    }
    if unrolled:
        defines["CG_WINDOWS"] = str(tuple(each_axis)).replace("(", "{").replace(")", "}")
    return Plan(
        "kernels/nn/pool.cu",
        "cg_pool",
        defines,
        -(-threads // _THREADS),
        _THREADS,
        threads=threads,
        channels=x[1],
        x=ones + x[2:],
        y=ones + y[2:],
        cells=ones + cells,
        padding=zeros + padding,
        counted=zeros + padding if counts_padding else (0, 0, 0),
        windows=each_axis,
    )


def _run(
    job: int, windows: _Windows, source: ndarray, channels_last: bool, winners: Any = None
) -> ndarray:
    shape = windows.x if job >= _MAX_GRADIENT else windows.y
    dtype = _tap_dtype(windows) if job == _WINNERS else source.dtype
    result = empty_image(shape, source, dtype, channels_last)
    if result.size:
        plan = _plan(job, windows, source.dtype, channels_last, _core._whereabouts(source)[2])
        to, found = (None, result) if job == _WINNERS else (result, None)
        plan.launch(
            source=packed(source, channels_last), known_winners=winners, to=to, winners=found
        )
    return result


def _pool(job: int, windows: _Windows, x: ndarray, out: ndarray | None) -> ndarray:
    check_result(out, windows.y, x.dtype)
    if windows.taps == x.shape[2:] and not any(windows.padding):
        # A reduction shares a window among threads, of which there would be too few.
        reduce = x.max if job == _MAX else x.mean
        return deliver(reduce(tuple(range(2, x.ndim)), keepdims=True), out)
    return deliver(_run(job, windows, x, is_channels_last(x)), out)


def max_pool(
    x: ArrayLike,
    kernel: Integers,
    *,
    stride: Integers | None = None,
    padding: Integers = 0,
    dilation: Integers = 1,
    ceil_mode: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """Take the maximum of each window, as PyTorch's ``max_pool2d`` does. NaN propagates.

    Parameters
    ----------
    x : array_like
        Of shape ``(N, C, *spatial)``, with 1, 2 or 3 spatial dimensions and a floating dtype.
    kernel : int or sequence of int
        The size of a window.
    stride : int or sequence of int, default `kernel`
    padding : int or sequence of int, default 0
        On both sides, and at most half the kernel. It is never the maximum.
    dilation : int or sequence of int, default 1
    ceil_mode : bool, default False
        Keep a last window that overhangs the padded input, if it starts inside `x`.
    out : ndarray, optional
        With the shape and dtype of the result.

    Returns
    -------
    ndarray
        Of shape ``(N, C, *pooled)``. Its strides are channels-last if those of `x` are.
    """
    (x,) = floating("max_pool", x=x)
    return _pool(_MAX, _windows(x.shape, kernel, stride, padding, dilation, ceil_mode), x, out)


def max_pool_grad(
    grad: ArrayLike,
    x: ArrayLike,
    kernel: Integers,
    *,
    stride: Integers | None = None,
    padding: Integers = 0,
    dilation: Integers = 1,
    ceil_mode: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `max_pool` with these options.

    A window's gradient goes to the first of its greatest elements, or to its last NaN.
    """
    grad, x = floating("max_pool_grad", grad=grad, x=x)
    windows = _windows(x.shape, kernel, stride, padding, dilation, ceil_mode)
    check_grad(grad, windows.y)
    check_result(out, x.shape, x.dtype)
    channels_last = is_channels_last(x)
    winners = _run(_WINNERS, windows, x, channels_last)
    return deliver(_run(_MAX_GRADIENT, windows, grad, channels_last, winners), out)


def avg_pool(
    x: ArrayLike,
    kernel: Integers,
    *,
    stride: Integers | None = None,
    padding: Integers = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    out: ndarray | None = None,
) -> ndarray:
    """Take the mean of each window, as PyTorch's ``avg_pool2d`` does.

    The padding counts as zeros, or not at all if `count_include_pad` is false. The other arguments
    are those of `max_pool`. Halves are summed in float32.
    """
    (x,) = floating("avg_pool", x=x)
    windows = _windows(x.shape, kernel, stride, padding, 1, ceil_mode, count_include_pad)
    return _pool(_AVERAGE, windows, x, out)


def avg_pool_grad(
    grad: ArrayLike,
    x_shape: Integers,
    kernel: Integers,
    *,
    stride: Integers | None = None,
    padding: Integers = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `avg_pool` with its options."""
    (grad,), shape = floating("avg_pool_grad", grad=grad), integer_tuple(x_shape)
    windows = _windows(shape, kernel, stride, padding, 1, ceil_mode, count_include_pad)
    check_grad(grad, windows.y)
    check_result(out, shape, grad.dtype)
    channels_last = is_channels_last(grad) or (out is not None and is_channels_last(out))
    return deliver(_run(_AVERAGE_GRADIENT, windows, grad, channels_last), out)
