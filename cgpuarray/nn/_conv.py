"""Convolution, transposed convolution, and their gradients."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._core import ndarray
from .._support import ArrayLike, DTypeLike, Integers, integer_tuple, working_dtype
from . import _native_conv
from ._geometry import Geometry, Shape, of_conv, of_conv_transpose
from ._support import check_result, empty_image, floating, is_channels_last, parameter

__all__ = [
    "conv",
    "conv_grad_input",
    "conv_grad_weight",
    "conv_transpose",
    "conv_transpose_grad_input",
    "conv_transpose_grad_weight",
]


def _run(
    job: Callable[[Geometry, ndarray, ndarray, ndarray], None],
    geometry: Geometry,
    image: ndarray,
    other: ndarray,
    shape: Shape,
    out: ndarray | None,
    bias: ArrayLike = None,
    dtype: Any = None,
) -> ndarray:
    dtype = image.dtype if dtype is None else _core._dtype(dtype)
    if dtype not in (image.dtype, working_dtype(image.dtype)):
        raise TypeError(
            f"dtype must be that of the inputs, {image.dtype}, or float32 for halves, not {dtype}"
        )
    bias = parameter("bias", bias, shape[1:2], image)
    check_result(out, shape, dtype)
    result = empty_image(shape, image, dtype, is_channels_last(image) or is_channels_last(other))
    job(geometry, image, other, result)
    if bias is not None:
        result = (result + bias.reshape(-1, *[1] * (len(shape) - 2))).astype(dtype, copy=False)
    if out is None:
        return result
    out[...] = result
    return out


def _check_grad(grad: ndarray, shape: Shape) -> None:
    if grad.shape != shape:
        raise ValueError(f"grad has shape {grad.shape}, but the result has shape {shape}")


def conv(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike = None,
    *,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    out: ndarray | None = None,
) -> ndarray:
    """Correlate a batch of signals, images or volumes with filters, as PyTorch's ``conv2d`` does.

    Parameters
    ----------
    x : array_like
        Of shape ``(N, C, *spatial)``, with 1, 2 or 3 spatial dimensions and a floating dtype.
    w : array_like
        Of shape ``(K, C / groups, *kernel)`` and the same dtype.
    bias : array_like, optional
        Of shape ``(K,)``. Adding it is deferred, so it fuses with what follows.
    stride, dilation : int or sequence of int
    padding : int, sequence of int, "same" or "valid"
        Zeros on both sides. "same" needs a stride of 1, and puts an odd zero at the end.
    groups : int
        The channels and the filters fall into this many groups, which do not meet.
    out : ndarray, optional
        With the shape and dtype of the result.

    Returns
    -------
    ndarray
        Of shape ``(N, K, *spatial)``. Its strides are channels-last if those of `x` or `w` are.
    """
    x, w = floating("conv", x=x, w=w)
    geometry = of_conv(x.shape, w.shape, stride, padding, dilation, groups)
    return _run(_native_conv.forward, geometry, x, w, geometry.y, out, bias)


def conv_grad_input(
    grad: ArrayLike,
    w: ArrayLike,
    x_shape: Integers,
    *,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `conv` with these options."""
    grad, w = floating("conv_grad_input", grad=grad, w=w)
    geometry = of_conv(integer_tuple(x_shape), w.shape, stride, padding, dilation, groups)
    _check_grad(grad, geometry.y)
    return _run(_native_conv.grad_input, geometry, grad, w, geometry.x, out)


def conv_grad_weight(
    grad: ArrayLike,
    x: ArrayLike,
    w_shape: Integers,
    *,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `w`, given the one for the result of `conv` with these options.

    With halves, ``dtype="float32"`` gives sums that were never rounded to half. The gradient for
    the bias is `grad` summed over all axes but the channels.
    """
    grad, x = floating("conv_grad_weight", grad=grad, x=x)
    geometry = of_conv(x.shape, integer_tuple(w_shape), stride, padding, dilation, groups)
    _check_grad(grad, geometry.y)
    return _run(_native_conv.grad_weight, geometry, x, grad, geometry.w, out, None, dtype)


def conv_transpose(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike = None,
    *,
    output_padding: Integers = 0,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    out: ndarray | None = None,
) -> ndarray:
    """Apply the transpose of `conv`, as PyTorch's ``conv_transpose2d`` does.

    `w` has shape ``(C, K / groups, *kernel)``. Several sizes convolve to that of `x`;
    `output_padding` says how far the result's exceeds the least of them.
    """
    x, w = floating("conv_transpose", x=x, w=w)
    geometry = of_conv_transpose(
        x.shape, w.shape, stride, padding, dilation, groups, output_padding
    )
    return _run(_native_conv.grad_input, geometry, x, w, geometry.x, out, bias)


def conv_transpose_grad_input(
    grad: ArrayLike,
    w: ArrayLike,
    x_shape: Integers,
    *,
    output_padding: Integers = 0,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `conv_transpose`."""
    grad, w = floating("conv_transpose_grad_input", grad=grad, w=w)
    shape = integer_tuple(x_shape)
    geometry = of_conv_transpose(shape, w.shape, stride, padding, dilation, groups, output_padding)
    _check_grad(grad, geometry.x)
    return _run(_native_conv.forward, geometry, grad, w, shape, out)


def conv_transpose_grad_weight(
    grad: ArrayLike,
    x: ArrayLike,
    w_shape: Integers,
    *,
    output_padding: Integers = 0,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the gradient for `w`, given the one for the result of `conv_transpose`.

    `dtype` is as in `conv_grad_weight`.
    """
    grad, x = floating("conv_transpose_grad_weight", grad=grad, x=x)
    shape = integer_tuple(w_shape)
    geometry = of_conv_transpose(x.shape, shape, stride, padding, dilation, groups, output_padding)
    _check_grad(grad, geometry.x)
    return _run(_native_conv.grad_weight, geometry, grad, x, shape, out, None, dtype)
