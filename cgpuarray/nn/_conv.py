"""Convolution, transposed convolution, and their gradients."""

import functools
from typing import Any, Literal, TypedDict, Unpack

from .. import _core
from .._core import ndarray
from .._support import ArrayLike, DTypeLike, Integers, integer_tuple, working_dtype
from . import _library_conv, _native_conv
from ._geometry import Geometry, Shape, of_conv, of_conv_transpose
from ._library_conv import UnavailableError, Wishes
from ._support import check_result, empty_image, floating, is_channels_last, parameter

__all__ = [
    "conv",
    "conv_grad_input",
    "conv_grad_weight",
    "conv_transpose",
    "conv_transpose_grad_input",
    "conv_transpose_grad_weight",
]

_X, _W, _Y = range(3)

# Devices on which cuDNN could not be loaded.
_without_library: set[Any] = set()


class _Options(TypedDict, total=False):
    stride: Integers
    padding: Integers | str
    dilation: Integers
    groups: int
    backend: Literal["auto", "cudnn", "native"]
    autotune: bool
    tf32: bool
    tensor_core: Literal["auto", "always", "never"]


def _work_out(
    x: Shape,
    w: Shape,
    output_padding: Integers | None,
    /,
    *,
    stride: Integers = 1,
    padding: Integers | str = 0,
    dilation: Integers = 1,
    groups: int = 1,
    backend: str = "auto",
    autotune: bool = False,
    tf32: bool = False,
    tensor_core: str = "auto",
    **unknown: Any,
) -> tuple[Geometry, str, Wishes]:
    if unknown:
        raise TypeError(f"convolutions have no option {next(iter(unknown))!r}")
    if backend not in ("auto", "cudnn", "native"):
        raise ValueError(f"backend must be 'auto', 'cudnn' or 'native', not {backend!r}")
    if tensor_core not in ("auto", "always", "never"):
        raise ValueError(f"tensor_core must be 'auto', 'always' or 'never', not {tensor_core!r}")
    if output_padding is None:
        geometry = of_conv(x, w, stride, padding, dilation, groups)
    else:
        geometry = of_conv_transpose(x, w, stride, padding, dilation, groups, output_padding)
    return geometry, backend, Wishes(bool(autotune), bool(tf32), tensor_core, False)


_remembered = functools.lru_cache(maxsize=1024, typed=True)(_work_out)


def _set_up(x: Shape, w: Shape, output_padding: Any, options: Any) -> tuple[Geometry, str, Wishes]:
    """Check a call's shapes and options. `output_padding` is None unless it is transposed."""
    try:
        return _remembered(x, w, output_padding, **options)
    except TypeError:  # Perhaps for a list, which cannot be a key.
        pass
    return _work_out(x, w, output_padding, **options)


def _on_library(
    set_up: tuple[Geometry, str, Wishes], tensors: list[ndarray], written: int, channels_last: bool
) -> bool:
    """Do the job on cuDNN, unless our own kernel is to do it."""
    geometry, backend, wishes = set_up
    result = tensors[written]
    if backend == "native" or geometry.x[0] == 0:
        return False
    if backend == "auto" and _without_library and result.device in _without_library:
        return False
    if tensors[written - 1].itemsize != result.itemsize:
        tensors = [a.astype(result.dtype, copy=False) for a in tensors]
        wishes = wishes._replace(widened=True)
    try:
        done = _library_conv.run(geometry, tensors, written, channels_last, wishes)
    except UnavailableError as error:
        if backend == "cudnn":
            raise RuntimeError(*error.args) from None
        _without_library.add(result.device)
        return False
    if backend == "cudnn" and not done:
        raise NotImplementedError(
            f"cuDNN has no plan for an input {geometry.x} and a weight {geometry.w} with these "
            "options and this workspace; backend='auto' would use our own kernel"
        )
    return done


def _run(
    set_up: tuple[Geometry, str, Wishes],
    tensors: list[Any],
    written: int,
    out: ndarray | None,
    bias: ArrayLike = None,
    dtype: Any = None,
) -> ndarray:
    """`tensors` are the convolution's x, w and y, with None for the one to be `written`."""
    geometry, first, second = set_up[0], tensors[written - 1], tensors[written - 2]
    for given, shape in zip(tensors, geometry, strict=False):
        if given is not None and given.shape != shape:
            raise ValueError(f"grad has shape {given.shape}, but the result has shape {shape}")
    shape = geometry[:3][written]
    dtype = first.dtype if dtype is None else _core._dtype(dtype)
    if dtype != first.dtype and dtype != working_dtype(first.dtype):
        raise TypeError(f"dtype must be {first.dtype}, or float32 for halves, not {dtype}")
    bias = parameter("bias", bias, shape[1:2], first)
    check_result(out, shape, dtype)

    channels_last = is_channels_last(first) or is_channels_last(second)
    result = tensors[written] = empty_image(shape, first, dtype, channels_last)
    if not _on_library(set_up, tensors, written, channels_last):
        _native_conv.JOBS[written](geometry, *tensors)
    if bias is not None:
        result = (result + bias.reshape(-1, *[1] * (len(shape) - 2))).astype(dtype, copy=False)
    if out is None:
        return result
    out[...] = result
    return out


def conv(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike = None,
    *,
    out: ndarray | None = None,
    **options: Unpack[_Options],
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
    out : ndarray, optional
        With the shape and dtype of the result.
    stride, dilation : int or sequence of int, default 1
    padding : int, sequence of int, "same" or "valid", default 0
        Zeros on both sides. "same" needs a stride of 1, and puts an odd zero at the end.
    groups : int, default 1
        The channels and the filters fall into this many groups, which do not meet.
    backend : {"auto", "cudnn", "native"}
        "auto" is cuDNN where it is installed and accepts the shapes, and else our own kernel.
    autotune : bool, default False
        Time cuDNN's plans at the first call with these shapes, in place of trusting its heuristics.
        `cg.deterministic` overrides it.
    tf32 : bool, default False
        Let cuDNN round float32 inputs to TF32, for tensor cores.
    tensor_core : {"auto", "always", "never"}
        Whether cuDNN uses tensor cores for halves. "always" warns if it cannot.

    Returns
    -------
    ndarray
        Of shape ``(N, K, *spatial)``. Its strides are channels-last if those of `x` or `w` are.
    """
    x, w = floating("conv", x=x, w=w)
    return _run(_set_up(x.shape, w.shape, None, options), [x, w, None], _Y, out, bias)


def conv_grad_input(
    grad: ArrayLike,
    w: ArrayLike,
    x_shape: Integers,
    *,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `conv` with these options."""
    grad, w = floating("conv_grad_input", grad=grad, w=w)
    return _run(_set_up(integer_tuple(x_shape), w.shape, None, options), [None, w, grad], _X, out)


def conv_grad_weight(
    grad: ArrayLike,
    x: ArrayLike,
    w_shape: Integers,
    *,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Return the gradient for `w`, given the one for the result of `conv` with these options.

    With halves, ``dtype="float32"`` gives sums that were never rounded to half. The gradient for
    the bias is `grad` summed over all axes but the channels.
    """
    grad, x = floating("conv_grad_weight", grad=grad, x=x)
    set_up = _set_up(x.shape, integer_tuple(w_shape), None, options)
    return _run(set_up, [x, None, grad], _W, out, None, dtype)


def conv_transpose(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike = None,
    *,
    output_padding: Integers = 0,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Apply the transpose of `conv`, with its options, as PyTorch's ``conv_transpose2d`` does.

    `w` has shape ``(C, K / groups, *kernel)``. Several sizes convolve to that of `x`;
    `output_padding` says how far the result's exceeds the least of them.
    """
    x, w = floating("conv_transpose", x=x, w=w)
    return _run(_set_up(x.shape, w.shape, output_padding, options), [None, w, x], _X, out, bias)


def conv_transpose_grad_input(
    grad: ArrayLike,
    w: ArrayLike,
    x_shape: Integers,
    *,
    output_padding: Integers = 0,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `conv_transpose`."""
    grad, w = floating("conv_transpose_grad_input", grad=grad, w=w)
    set_up = _set_up(integer_tuple(x_shape), w.shape, output_padding, options)
    return _run(set_up, [grad, w, None], _Y, out)


def conv_transpose_grad_weight(
    grad: ArrayLike,
    x: ArrayLike,
    w_shape: Integers,
    *,
    output_padding: Integers = 0,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Return the gradient for `w`, given the one for the result of `conv_transpose`.

    `dtype` is as in `conv_grad_weight`.
    """
    grad, x = floating("conv_transpose_grad_weight", grad=grad, x=x)
    set_up = _set_up(x.shape, integer_tuple(w_shape), output_padding, options)
    return _run(set_up, [grad, None, x], _W, out, None, dtype)
