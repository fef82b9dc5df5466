"""Checks and layouts that the network operations share."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, Integers, check_out, working_dtype
from .._core import ndarray

# The floating dtypes, by their character codes, with their names in device code.
SUFFIXES = {"e": "f16", "E": "bf16", "f": "f32", "d": "f64"}


def floating(function: str, **given: ArrayLike) -> list[ndarray]:
    """The arguments as device arrays, which must all have one floating dtype."""
    arrays = [_core.asarray(value) for value in given.values()]
    dtype = arrays[0].dtype
    for array in arrays:
        if array.dtype != dtype or dtype.char not in SUFFIXES:
            found = ", ".join(f"{name} is {a.dtype}" for name, a in zip(given, arrays, strict=True))
            raise TypeError(
                f"{function} needs one dtype of float16, bfloat16, float32 or float64, but {found}"
            )
    return arrays


def parameter(name: str, value: ArrayLike, shape: tuple[int, ...], like: ndarray) -> ndarray | None:
    """A weight or a bias, with the dtype of `like`, or float32 beside halves."""
    if value is None:
        return None
    array = _core.asarray(value)
    if array.dtype != like.dtype and not (like.itemsize == 2 and array.dtype == np.float32):
        raise TypeError(f"{name} is {array.dtype}, but the input is {like.dtype}")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape {shape}")
    return array


def per_axis(name: str, value: Integers, rank: int, least: int) -> tuple[int, ...]:
    """An option for each spatial axis, given as one integer or as `rank` of them."""
    given: Any = value
    numbers = tuple(map(operator.index, given if np.iterable(given) else [given] * rank))
    if len(numbers) != rank or min(numbers) < least:
        raise ValueError(
            f"{name} must be one integer or {rank}, each at least {least}, not {value}"
        )
    return numbers


def is_channels_last(x: ndarray) -> bool:
    """Whether the channels of an (N, C, *spatial) array lie closer together than its positions."""
    moving = [abs(s) for n, s in zip(x.shape[2:], x.strides[2:], strict=True) if n > 1]
    return x.shape[1] > 1 and bool(moving) and 0 < abs(x.strides[1]) < min(moving)


@functools.cache
def _channels_second(ndim: int) -> tuple[int, ...]:
    return 0, -1, *range(1, ndim - 1)


def empty_image(shape: Sequence[int], like: ndarray, dtype: Any, channels_last: bool) -> ndarray:
    """A new (N, C, *spatial) array on the device of `like`."""
    if not channels_last:
        return _core.empty_like(like, dtype, "C", False, shape)
    stored = _core.empty_like(like, dtype, "C", False, (shape[0], *shape[2:], shape[1]))
    return stored.transpose(_channels_second(len(shape)))


def packed(a: ndarray, channels_last: bool) -> ndarray:
    """`a` itself if it is aligned and has no gaps in that layout, and else such a copy."""
    stored = a.transpose(0, *range(2, a.ndim), 1) if channels_last else a
    if _core.asarray(stored, None, "C") is stored and _core._whereabouts(a)[0] == 16:
        return a
    copy = stored.copy()
    return copy.transpose(_channels_second(a.ndim)) if channels_last else copy


def laid_out_like(result: ndarray, x: ndarray) -> ndarray:
    """`result`, with channels-last strides if `x` has them."""
    if x.ndim > 2 and is_channels_last(x) and not is_channels_last(result):
        stored = _core.asarray(result.transpose(0, *range(2, x.ndim), 1), None, "C")
        return stored.transpose(0, -1, *range(1, x.ndim - 1))
    return result


def check_grad(grad: ndarray, shape: tuple[int, ...]) -> None:
    """Raise unless `grad` has the shape of the result that it is the gradient for."""
    if grad.shape != shape:
        raise ValueError(f"grad has shape {grad.shape}, but the result has shape {shape}")


def check_result(out: ndarray | None, shape: tuple[int, ...], dtype: Any) -> None:
    """Raise unless `out` is None, or can be written and has exactly this shape and dtype."""
    if out is None:
        return
    check_out(out, shape)
    if out.dtype != dtype:
        raise TypeError(f"out is {out.dtype}, but the result is {dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def pivoted_mean(x: ndarray, axes: tuple[int, ...]) -> ndarray:
    """The mean in the working dtype, keeping `axes`, which are not empty.

    It sums the distances from one element, so the mean of a constant is that constant. Dividing by
    a small deviation would magnify the last bits of a plain mean.
    """
    x = x.astype(working_dtype(x.dtype), copy=False)
    pivot = x[tuple(slice(1 if d in axes else None) for d in range(x.ndim))]
    return pivot + (x - pivot).mean(axes, keepdims=True)


def type_defines(dtype: np.dtype[Any]) -> dict[str, Any]:
    """What kernels/nn/element.cuh needs."""
    return {"CG_STORED": SUFFIXES[dtype.char], "CG_WORKING": "f64" if dtype.char == "d" else "f32"}
