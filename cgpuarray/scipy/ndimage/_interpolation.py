"""Spline interpolation and geometric transforms. These arguments are common:

order : int
    The degree of the spline, from 0 to 5.
mode : str
    One of the filters' modes, or 'grid-constant', 'grid-wrap' or 'grid-mirror'. 'constant' gives
    `cval` for every point outside, where 'grid-constant' interpolates towards it.
prefilter : bool
    If false, the input is taken to be the result of `spline_filter` already.

A NaN reaches about 30 elements to each side for order 3, where in SciPy it spoils the whole array.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..._base.arguments import ArrayLike, integer_tuple, is_exact
from ..._base.warnings import warn
from ..._core import asarray, ndarray
from . import _spline_kernel as splines
from ._arguments import (
    FLOAT64,
    Output,
    PerAxis,
    by_parts,
    finish,
    host_array,
    per_axis,
    real_input,
    result_dtype,
)
from ._spline_kernel import Points

__all__ = [
    "affine_transform",
    "map_coordinates",
    "rotate",
    "shift",
    "spline_filter",
    "spline_filter1d",
    "zoom",
]


def _checked(input: ArrayLike, order: int, mode: str, least_order: int = 0) -> ndarray:
    if not least_order <= operator.index(order) <= 5:
        raise RuntimeError(f"spline order not supported: {order}")
    if not isinstance(mode, str) or mode not in splines.MODES:
        raise RuntimeError(f"boundary mode not supported: {mode!r}")
    return asarray(input)


def _coefficients(
    x: ndarray, order: int, axes: Sequence[int], output: Output, mode: str
) -> ndarray:
    dtype = result_dtype(output, x.dtype, x.shape, x.dtype.kind == "c")
    result = by_parts(lambda y, _, to: splines.prefilter(y, order, axes, mode, to), x, 0.0, dtype)
    return finish(result, output, x)


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> ndarray:
    """Find the coefficients of the spline through each line along `axis`."""
    x = _checked(input, order, mode)
    return _coefficients(
        x, order, [normalize_axis_index(axis, x.ndim)] if order > 1 else [], output, mode
    )


def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> ndarray:
    """Find the coefficients of the spline through an array, for an order of 2 or more."""
    x = _checked(input, order, mode, 2)
    return _coefficients(x, order, range(x.ndim), output, mode)


def _interpolate(
    x: ndarray, points: Points, output: Output, order: int, mode: str, cval: Any, prefilter: bool
) -> ndarray:
    if x.ndim == 0 or not points.shape:
        raise RuntimeError("input and output rank must be > 0")
    dtype = result_dtype(output, x.dtype, points.shape, x.dtype.kind == "c")
    # An axis that stays in place, such as that of colours, needs no taps; but in SciPy a linear
    # weight of zero still passes on a NaN.
    if points.kind == splines.SCALED and (
        prefilter if order > 1 else order == 0 or is_exact(x.dtype)
    ):
        axes = zip(x.shape, points.shape, points.numbers, strict=True)
        stays = [n == m and by == 1 and before == -after for n, m, (before, by, after) in axes]
        points = points._replace(planes=tuple(d for d in range(x.ndim) if stays[d]))
    result = by_parts(
        lambda y, c, to: splines.evaluate(y, points, int(order), mode, c, prefilter, to),
        x,
        cval,
        dtype,
    )
    return finish(result, output)


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Interpolate at points whose coordinates lie along the first axis of `coordinates`."""
    x = _checked(input, order, mode)
    listed = real_input(asarray(coordinates, device=x.device))
    if x.ndim and listed.ndim > 1 and len(listed) != x.ndim:
        raise RuntimeError(
            f"invalid shape for coordinate array: {listed.shape} for {x.ndim} dimensions"
        )
    points = Points(splines.LISTED, listed.shape[1:], listed=listed)
    return _interpolate(x, points, output, order, mode, cval, prefilter)


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: PerAxis = 0.0,
    output_shape: Any = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Give each position of the result the input's value at ``matrix @ position + offset``.

    `matrix` may be a diagonal alone, or hold the offset as one more column, with or without the
    last row of homogeneous coordinates. It is read on the host.
    """
    x, numbers = _checked(input, order, mode), host_array(matrix, FLOAT64)
    rank = x.ndim
    if output_shape is None:
        output_shape = output.shape if isinstance(output, ndarray) else x.shape
    shape = integer_tuple(output_shape)
    if numbers.shape == (rank + 1, rank + 1):
        if numbers[-1].tolist() != [0] * rank + [1]:
            raise ValueError(
                f"the bottom row of a homogeneous matrix must be 0, ..., 0, 1, not {numbers[-1]}"
            )
        numbers = numbers[:-1]
    if numbers.shape == (rank, rank + 1):
        numbers, offset = numbers[:, :-1], numbers[:, -1]
    if numbers.shape != (rank, len(shape)) and (numbers.shape != (rank,) or len(shape) != rank):
        raise RuntimeError(
            f"an affine matrix from {len(shape)} axes to {rank} cannot have shape {numbers.shape}"
        )
    pairs = list(zip(map(float, per_axis(offset, rank)), numbers.tolist(), strict=True))
    if numbers.ndim == 2:
        points = Points(splines.AFFINE, shape, [(move, *row) for move, row in pairs])
    else:
        points = Points(
            splines.SCALED,
            shape,
            [(move / by, by, 0) if by else (0, 0, move) for move, by in pairs],
        )
    return _interpolate(x, points, output, order, mode, cval, prefilter)


def shift(
    input: ArrayLike,
    shift: PerAxis,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Move an array by any distance along each axis."""
    x = _checked(input, order, mode)
    points = Points(splines.SCALED, x.shape, [(-float(by), 1, 0) for by in per_axis(shift, x.ndim)])
    return _interpolate(x, points, output, order, mode, cval, prefilter)


def zoom(
    input: ArrayLike,
    zoom: PerAxis,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> ndarray:
    """Resize an array by a factor for each axis.

    The centres of the first and the last element stay in place, or with `grid_mode` their outer
    edges do.
    """
    x = _checked(input, order, mode)
    factors = per_axis(zoom, x.ndim)
    shape = tuple(int(round(n * factor)) for n, factor in zip(x.shape, factors, strict=True))
    if prefilter and set(factors) == {1}:
        return finish(x.astype(result_dtype(output, x.dtype, shape, x.dtype.kind == "c")), output)
    if grid_mode and mode in ("constant", "wrap"):
        warn(f"It is recommended to use mode = grid-{mode} with grid_mode")
    half, less = (0.5, 0) if grid_mode else (0.0, 1)
    rows = [
        (half, (n - less) / (m - less) if m != less else 1, -half)
        for n, m in zip(x.shape, shape, strict=True)
    ]
    return _interpolate(
        x, Points(splines.SCALED, shape, rows), output, order, mode, cval, prefilter
    )


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """Exact for right angles."""
    quarters = round(degrees / 90)
    rest = math.radians(degrees - 90 * quarters)
    c, s = math.cos(rest), math.sin(rest)
    return [(c, s), (-s, c), (-c, -s), (s, -c)][quarters % 4]


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Turn an array about its centre by `angle` degrees, in the plane of two `axes`.

    With `reshape` the result grows to hold all of the input.
    """
    x = _checked(input, order, mode)
    if x.ndim < 2:
        raise ValueError(f"input array should be at least 2D, not of shape {x.shape}")
    plane = sorted({int(axis) % x.ndim for axis in axes if axis in range(-x.ndim, x.ndim)})
    if len(plane) != 2 or len(axes) != 2:
        raise ValueError(f"axes should be two distinct axes of {x.ndim} dimensions, not {axes}")
    c, s = _cosine_and_sine(float(angle))
    turn, (a, b), shape = [[c, s], [-s, c]], plane, list(x.shape)
    if reshape:
        shape[a], shape[b] = (int(abs(u) * x.shape[a] + abs(v) * x.shape[b] + 0.5) for u, v in turn)
    rows, centre = [[0.0] * (x.ndim + 1) for _ in shape], [(shape[d] - 1) / 2 for d in plane]
    for d, (u, v) in zip(plane, turn, strict=True):
        rows[d][0] = (x.shape[d] - 1) / 2 - (u * centre[0] + v * centre[1])
        rows[d][1 + a], rows[d][1 + b] = u, v
    planes = tuple(d for d in range(x.ndim) if d not in plane)
    points = Points(splines.AFFINE, tuple(shape), rows, planes=planes)
    return _interpolate(x, points, output, order, mode, cval, prefilter)
