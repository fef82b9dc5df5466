"""The arguments that the functions share, with the errors that SciPy raises for them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, on_host
from ..._base.warnings import warn
from ..._core import asarray, ndarray

DType: TypeAlias = np.dtype[Any]
Output: TypeAlias = Any  # None, a dtype, or a device array.
Modes: TypeAlias = str | Sequence[str]
PerAxis: TypeAlias = Any  # One value, or one for each axis.

BOOL, FLOAT32, FLOAT64 = np.dtype(bool), np.dtype(np.float32), np.dtype(np.float64)

_FILTER_MODES = {name: name for name in ("reflect", "constant", "nearest", "mirror", "wrap")} | {
    "grid-mirror": "reflect",
    "grid-constant": "constant",
    "grid-wrap": "wrap",
}


def filter_mode(mode: Any) -> str:
    """The mode of a filter, by the first of its names."""
    if not isinstance(mode, str) and np.iterable(mode):
        raise RuntimeError("A sequence of modes is not supported by a filter that is not separable")
    if mode not in _FILTER_MODES:
        raise RuntimeError(f"boundary mode not supported: {mode!r}")
    return _FILTER_MODES[mode]


def per_axis(value: PerAxis, count: int) -> tuple[Any, ...]:
    """An option for each of `count` axes, on the host."""
    if value is None or isinstance(value, int | float | str):
        return (value,) * count
    value = on_host(value)
    if not np.iterable(value):
        return (value[()] if isinstance(value, np.ndarray) else value,) * count
    values = tuple(value)
    if len(values) != count:
        raise RuntimeError(
            f"sequence argument must have length equal to input rank, {count}, not {len(values)}"
        )
    return values


def chosen_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """`axes` as distinct axes that are not negative."""
    if axes is None:
        return tuple(range(ndim))
    if not np.iterable(axes) and not np.isscalar(axes):
        raise ValueError("axes must be an integer, iterable of integers, or None")
    listed: Any = axes if np.iterable(axes) else [axes]
    given = [operator.index(axis) for axis in listed]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range")
    found = tuple(axis % ndim for axis in given)
    if len(set(found)) != len(found):
        raise ValueError(f"axes must be unique, but are {given}")
    return found


def lead_of(size: int, origin: Any, flipped: bool = False) -> int:
    """How many taps of a window lie before its own element; or would, if it were `flipped`."""
    lead = size // 2 + operator.index(origin)
    if not 0 <= lead < size:
        raise ValueError(f"Invalid origin {origin}: invalid origin for a filter of {size} taps")
    return size - 1 - lead if flipped else lead


def place_window(
    shape: tuple[int, ...], origin: PerAxis, axes: Any, ndim: int, name: str, flipped: bool = False
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The size and the lead along every axis of a window of `shape` that lies along `axes`."""
    chosen = chosen_axes(axes, ndim)
    if len(shape) != len(chosen) or 0 in shape:
        rank = len(shape) - shape.count(0)
        raise RuntimeError(f"{name}.ndim ({rank}) must match len(axes) ({len(chosen)})")
    origins = per_axis(origin, len(chosen))
    if len(chosen) < ndim:
        # As in SciPy, the origins follow `axes`, but the window's own axes keep their order.
        sizes, moves = (
            dict(zip(sorted(chosen), shape, strict=True)),
            dict(zip(chosen, origins, strict=True)),
        )
        shape = tuple(sizes.get(d, 1) for d in range(ndim))
        origins = tuple(moves.get(d, 0) for d in range(ndim))
    return shape, tuple(lead_of(n, by, flipped) for n, by in zip(shape, origins, strict=True))


def host_array(values: ArrayLike, dtype: Any = None) -> np.ndarray[Any, Any]:
    """A small array that shapes the work, such as a footprint, on the host."""
    return np.asarray(values if isinstance(values, np.ndarray) else on_host(values), dtype)


def real_input(values: ArrayLike) -> ndarray:
    """`values` on the device, if they are real."""
    x = asarray(values)
    if x.dtype.kind == "c":
        raise TypeError(f"Complex type not supported: the input is {x.dtype}")
    return x


def result_dtype(
    output: Output, default: DType, shape: tuple[int, ...], is_complex: bool = False
) -> DType:
    """Check `output`, and give the dtype that it asks for."""
    if output is None:
        return _core.promote_types(default, np.complex64) if is_complex else default
    if isinstance(output, np.ndarray):
        raise TypeError("output must be a dtype or a cgpuarray array, not numpy.ndarray")
    if isinstance(output, ndarray):
        dtype = output.dtype
        if output.shape != shape:
            raise RuntimeError(f"output shape not correct: {output.shape} in place of {shape}")
    elif isinstance(output, str) and np.dtype(output).kind not in "biufcV":
        raise RuntimeError(f"output must have numeric dtype, not {output!r}")
    else:
        dtype = _core._dtype(output)
    if is_complex and dtype.kind != "c":
        if isinstance(output, ndarray | str):
            raise RuntimeError(f"output must have complex dtype, not {dtype}")
        warn("promoting specified output dtype to complex")
        return _core.promote_types(dtype, np.complex64)
    return dtype


def finish(result: ndarray, output: Output, given: ndarray | None = None) -> ndarray:
    """Return `result`, in `output` if that is an array, and never as the input `given` itself."""
    if isinstance(output, ndarray):
        _core.copyto(output, result, "unsafe")
        return output
    return result.copy() if result is given else result


def part_dtype(dtype: DType) -> DType:
    """The dtype of the real part."""
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def join_parts(real: ndarray, imaginary: ndarray, dtype: DType) -> ndarray:
    """The complex array with these parts."""
    joined = _core.empty_like(real, dtype, "C", False)
    joined.real[...] = real
    joined.imag[...] = imaginary
    return joined


def by_parts(
    apply: Callable[[ndarray, Any, DType], ndarray], x: ndarray, cval: Any, dtype: DType
) -> ndarray:
    """``apply(x, cval, dtype)``, which is linear and takes only real numbers, for any `x`."""
    cval = cval if isinstance(cval, float) else on_host(cval)
    if x.dtype.kind != "c":
        if isinstance(cval, complex | np.complexfloating):
            raise ValueError("Cannot provide a complex-valued cval when the input is real.")
        if dtype.kind != "c":
            return apply(x, float(cval), dtype)
        return apply(x, float(cval), part_dtype(dtype)).astype(dtype)
    cval, part = complex(cval), part_dtype(dtype)
    return join_parts(apply(x.real, cval.real, part), apply(x.imag, cval.imag, part), dtype)


def by_products(
    apply: Callable[[ndarray, Any, Any, DType], ndarray],
    x: ndarray,
    weights: Any,
    cval: Any,
    dtype: DType,
) -> ndarray:
    """The same for ``apply(x, weights, cval, dtype)``, whose weights may be complex too."""

    def with_weights(part: Any) -> ndarray:
        return by_parts(lambda y, c, to: apply(y, part, c, to), x, cval, dtype)

    if weights.dtype.kind != "c":
        return with_weights(weights)
    first, second = with_weights(weights.real), with_weights(weights.imag)
    return join_parts(first.real - second.imag, first.imag + second.real, dtype)
