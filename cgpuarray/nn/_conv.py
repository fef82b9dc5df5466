"""Convolution, transposed convolution, and their gradients."""

import functools
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike, Integers, integer_tuple, working_dtype
from .._core import ndarray
from . import _library_conv, _native_conv
from ._conv_backend import seems_faster_natively, time_of
from ._geometry import Geometry, Shape, of_conv, of_conv_transpose
from ._library_conv import PlanningError, Wishes, has_library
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
_MOST_TIMED = 1024

# For each convolution that `autotune` has timed, whether our own kernel won.
_timed: dict[Any, bool] = {}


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


def _on_library(
    set_up: tuple[Geometry, str, Wishes],
    tensors: list[ndarray],
    written: int,
    channels_last: bool,
    call: Any,
) -> bool:
    """Do the job on cuDNN, if it can."""
    geometry, backend, wishes = set_up
    result = tensors[written]
    if tensors[written - 1].itemsize != result.itemsize:
        tensors = [a.astype(result.dtype, copy=False) for a in tensors]
        wishes, call = wishes._replace(widened=True), None
    try:
        done = _library_conv.run(geometry, tensors, written, channels_last, wishes, call)
    except PlanningError as error:
        if backend == "cudnn":
            raise RuntimeError(*error.args) from None
        error.warn()
        return False
    if backend == "cudnn" and not done:
        raise NotImplementedError(
            f"cuDNN has no plan for an input {geometry.x} and a weight {geometry.w} with these "
            "options and this workspace; backend='auto' would use our own kernel"
        )
    return done


def _is_for_library(
    set_up: tuple[Geometry, str, Wishes], tensors: list[ndarray], written: int, channels_last: bool
) -> bool:
    (geometry, backend, wishes), given = set_up, tensors[written - 1]
    if backend != "auto" or geometry.x[0] == 0:
        return backend == "cudnn" and geometry.x[0] > 0
    problem = geometry, written, given.dtype, channels_last, wishes.tf32
    if not wishes.autotune or given.itemsize == 2 or _core._is_deterministic():
        return not seems_faster_natively(*problem) and has_library(given)

    key, work = (problem, given.device), (set_up, tensors, written, channels_last, None)
    if (is_native := _timed.get(key)) is None:
        if not (has_library(given) and _on_library(*work)):
            return False
        with given.device:
            native = time_of(lambda: _native_conv.JOBS[written](geometry, *tensors))
            is_native = native < time_of(lambda: _on_library(*work))
        if len(_timed) >= _MOST_TIMED:
            _timed.clear()
        is_native = _timed.setdefault(key, is_native)
    return not is_native


def _check_ending(result: ndarray, bias: ArrayLike, out: ndarray | None) -> None:
    if bias is not None:
        parameter("bias", bias, result.shape[1:2], result)
    if out is not None:
        check_result(out, result.shape, result.dtype)


class _Job(NamedTuple):
    """How a public function's two arrays stand in ``y = conv(x, w)``."""

    name: str
    arguments: tuple[str, str]
    places: tuple[int, int]
    written: int
    transposed: bool = False


def _compute(
    job: _Job,
    given: Any,
    shape: Any,
    extra: Any,
    dtype: Any,
    options: Any,
    call: Any,
    bias: Any,
    out: Any,
) -> ndarray:
    """`shape` is the result's, for a gradient. `extra` is the output padding, if transposed."""
    first, second = floating(job.name, **dict(zip(job.arguments, given, strict=True)))
    tensors: list[Any] = [None] * 3
    tensors[job.places[0]], tensors[job.places[1]] = first, second
    shapes: list[Any] = [
        a.shape if a is not None else integer_tuple(shape) if "grad" in job.arguments else None
        for a in tensors
    ]
    if job.transposed and extra is None:
        raise TypeError("output_padding must be integers, not None")
    work_out = _remembered if call else _work_out
    set_up = work_out(shapes[_X if extra is None else _Y], shapes[_W], extra, **options)
    geometry = set_up[0]
    for array, wanted in zip(tensors, geometry[:3], strict=True):
        if array is not None and array.shape != wanted:
            raise ValueError(f"grad has shape {array.shape}, but the result has shape {wanted}")
    dtype = first.dtype if dtype is None else _core._dtype(dtype)
    if dtype != first.dtype and dtype != working_dtype(first.dtype):
        raise TypeError(f"dtype must be {first.dtype}, or float32 for halves, not {dtype}")

    channels_last = is_channels_last(first) or is_channels_last(second)
    result = empty_image(geometry[:3][job.written], first, dtype, channels_last)
    _check_ending(result, bias, out)
    tensors[job.written] = result
    work = set_up, tensors, job.written, channels_last
    if not (_is_for_library(*work) and _on_library(*work, call)):
        _native_conv.JOBS[job.written](geometry, *tensors)
    return result


def _run(
    job: _Job,
    given: tuple[ArrayLike, ArrayLike],
    options: Any,
    out: ndarray | None,
    shape: Integers | None = None,
    extra: Integers | None = None,
    bias: ArrayLike = None,
    dtype: DTypeLike = None,
) -> ndarray:
    fingerprint = _core._conv_fingerprint(*given)
    call: Any = fingerprint and (job.name, fingerprint, shape, extra, dtype, *options.items())
    try:
        shortcut = _library_conv.shortcuts.get(call)
    except TypeError:  # A list cannot be part of a key.
        call = shortcut = None
    if shortcut is not None:
        result = empty_image(shortcut[1], given[0], None, shortcut[2])
        if bias is not None or out is not None:
            _check_ending(result, bias, out)
        tensors = [result] * 3
        tensors[job.places[0]], tensors[job.places[1]] = given
        try:
            _core._conv_run(*shortcut[0], *tensors)
        except MemoryError:  # Another engine may need less.
            shortcut = None
    if shortcut is None:
        result = _compute(job, given, shape, extra, dtype, options, call, bias, out)

    if bias is not None:
        result = (result + _core.asarray(bias).reshape(-1, *[1] * (result.ndim - 2))).astype(
            result.dtype, copy=False
        )
    if out is None:
        return result
    _core._guard(out)
    out[...] = result
    return out


_CONV = _Job("conv", ("x", "w"), (_X, _W), _Y)
_GRAD_INPUT = _Job("conv_grad_input", ("grad", "w"), (_Y, _W), _X)
_GRAD_WEIGHT = _Job("conv_grad_weight", ("grad", "x"), (_Y, _X), _W)
_TRANSPOSE = _Job("conv_transpose", ("x", "w"), (_Y, _W), _X, True)
_TRANSPOSE_GRAD_INPUT = _Job("conv_transpose_grad_input", ("grad", "w"), (_X, _W), _Y, True)
_TRANSPOSE_GRAD_WEIGHT = _Job("conv_transpose_grad_weight", ("grad", "x"), (_X, _Y), _W, True)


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
        "auto" is the one that the shapes suggest is faster, and our own kernel without cuDNN.
    autotune : bool, default False
        Time cuDNN's plans, and for "auto" our own kernel, at the first call with these shapes.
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
    return _run(_CONV, (x, w), options, out, bias=bias)


def conv_grad_input(
    grad: ArrayLike,
    w: ArrayLike,
    x_shape: Integers,
    *,
    out: ndarray | None = None,
    **options: Unpack[_Options],
) -> ndarray:
    """Return the gradient for `x`, given the one for the result of `conv` with these options."""
    return _run(_GRAD_INPUT, (grad, w), options, out, x_shape)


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
    return _run(_GRAD_WEIGHT, (grad, x), options, out, w_shape, dtype=dtype)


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
    return _run(_TRANSPOSE, (x, w), options, out, None, output_padding, bias)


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
    return _run(_TRANSPOSE_GRAD_INPUT, (grad, w), options, out, x_shape, output_padding)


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
    return _run(
        _TRANSPOSE_GRAD_WEIGHT, (grad, x), options, out, w_shape, output_padding, dtype=dtype
    )
