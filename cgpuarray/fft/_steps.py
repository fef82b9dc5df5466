"""Breaks a transform into the calls that the core takes, once for each shape."""

import enum
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.arguments import is_exact
from .._core import ndarray
from .._routines.math import ufuncs as uf

Step: TypeAlias = Callable[[ndarray], ndarray]

_MAX_RANK = 3


class Kind(enum.IntEnum):
    """The core's `cg_fft_kind`."""

    FORWARD = 0
    INVERSE = 1
    FROM_REAL = 2
    TO_REAL = 3


def _power(norm: str | None, inverse: bool) -> float:
    """The power of the number of points by which to multiply."""
    if norm == "ortho":
        return -0.5
    if norm not in (None, "backward", "forward"):
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    return -1.0 if (norm == "forward") != inverse else 0.0


def resize(shape: tuple[int, ...], x: ndarray) -> ndarray:
    """`x` cropped, or padded with zeros, at the end of each axis."""
    common = tuple(map(slice, map(min, shape, x.shape)))
    x = x[common]
    if x.shape == shape:
        return x
    padded = _core.zeros_like(x, shape=shape)
    padded[common] = x
    return padded


def _passes(kind: Kind, axes: list[int], lengths: list[int]) -> list[dict[int, int]]:
    """Group the axes into passes, in the order in which they run. Each maps axes to lengths."""
    pairs = list(zip(axes, lengths, strict=True))
    # Only for an axis that is named twice does the order matter: it is NumPy's.
    passes: list[dict[int, int]] = [{}]
    for axis, n in reversed(pairs):
        if axis in passes[-1] or len(passes[-1]) == _MAX_RANK:
            passes.append({})
        passes[-1] = {axis: n, **passes[-1]}
    return passes[::-1] if kind == Kind.TO_REAL else passes


def _one_pass(
    kind: Kind, lengths: dict[int, int], shape: tuple[int, ...], dtype: np.dtype[Any], power: float
) -> Step:
    """Make the step that transforms an array of this `shape` and `dtype`."""
    single = not is_exact(dtype) and dtype.itemsize <= (8 if dtype.kind == "c" else 4)
    axes = tuple(axis for axis, n in lengths.items() if n > 1)
    last = [*lengths.values()][-1]
    scale = math.prod(lengths.values()) ** power

    # The library takes no transform of length 1, which changes nothing but the type.
    if last == 1 and kind == Kind.TO_REAL:
        inverse = _one_pass(Kind.INVERSE, lengths, shape, dtype, power)
        return lambda x: inverse(x).real.copy("K")
    if not axes:
        return lambda x: x.astype(np.complex64 if single else np.complex128)
    if dtype.kind != "c" and kind == Kind.INVERSE:
        forward = _one_pass(Kind.FORWARD, lengths, shape, dtype, power)
        return lambda x: uf.conjugate(forward(x))

    # The spectrum of real numbers is symmetric, so half the work gives all of it.
    whole = dtype.kind != "c" and (kind == Kind.FORWARD or last == 1)
    code = int(Kind.FROM_REAL if whole else kind)
    return functools.partial(_core._fft, code, single, axes, last % 2 == 1, whole, scale)


@functools.lru_cache(maxsize=256)
def plan(
    kind: Kind,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    s: tuple[int | None, ...],
    axes: tuple[int, ...],
    norm: str | None,
) -> tuple[Step, ...]:
    """List the steps of a transform over one axis or more. A length of None is the default."""
    chosen = [normalize_axis_index(axis, len(shape)) for axis in axes]
    lengths = [shape[axis] if n is None else n for axis, n in zip(chosen, s, strict=True)]
    if kind == Kind.TO_REAL and s[-1] is None:
        lengths[-1] = 2 * (lengths[-1] - 1)
    if min(lengths) < 1:
        raise ValueError(f"Invalid number of FFT data points ({min(lengths)}) specified.")
    if kind == Kind.FROM_REAL and dtype.kind == "c":
        raise TypeError(f"a real transform takes real input, not {dtype}")
    inverse = kind in (Kind.INVERSE, Kind.TO_REAL)
    power = _power(norm, inverse)
    pair = _core.result_type(dtype, 1j)
    real = np.finfo(pair).dtype

    steps: list[Step] = []
    passes = _passes(kind, chosen, lengths)
    for lengths_by_axis in passes:
        is_own = lengths_by_axis is passes[-1 if inverse else 0]
        this = kind if is_own else Kind.INVERSE if inverse else Kind.FORWARD
        last = [*lengths_by_axis][-1]
        full = tuple(lengths_by_axis.get(d, n) for d, n in enumerate(shape))
        half = (*full[:last], full[last] // 2 + 1, *full[last + 1 :])
        wanted = half if this == Kind.TO_REAL else full
        if wanted != shape:
            steps.append(functools.partial(resize, wanted))
        steps.append(_one_pass(this, lengths_by_axis, wanted, dtype, power))
        shape = half if this == Kind.FROM_REAL else full
        given, dtype = dtype, pair

    result = real if kind == Kind.TO_REAL else pair
    if kind == Kind.TO_REAL and len(axes) == 1 and given.itemsize == 2 and not is_exact(given):
        result = given
        steps.append(lambda x: x.astype(result))
    if 0 in shape:
        return (lambda x: _core.empty_like(x, result, shape=shape),)
    return tuple(steps)
