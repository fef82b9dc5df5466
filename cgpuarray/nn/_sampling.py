"""The spatial transformer: affine grids, and sampling images at a grid's points."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import _core
from .._base.arguments import ArrayLike, Integers, integer_tuple, working_dtype
from .._core import ndarray, where
from .._routines.indexing.take_put import select_along
from .._routines.indexing.ufunc_at import update_slots
from .._routines.manipulation.joining import stack
from .._routines.math.ufuncs import add, floor, rint
from ._support import check_grad, floating, is_channels_last, packed

__all__ = ["affine_grid", "affine_grid_grad", "grid_sample", "grid_sample_grad"]


def _ramps(like: ndarray, sizes: tuple[int, ...], align_corners: bool) -> list[ndarray]:
    """Each pixel's x, y and perhaps z in [-1, 1], to broadcast against (N, *sizes, rank)."""
    ramps = []
    for back, n in enumerate(reversed(sizes)):
        with like.device:
            twice = (2 * _core._iota(n) - (n - 1)).astype(working_dtype(like.dtype))
        ramps.append((twice / max(n - 1 if align_corners else n, 1)).reshape(n, *[1] * (back + 1)))
    return ramps


def affine_grid(theta: ArrayLike, size: Integers, *, align_corners: bool = False) -> ndarray:
    """Return the points at which `grid_sample` applies affine maps, as PyTorch's does.

    Parameters
    ----------
    theta : array_like
        Of shape ``(N, 2, 3)`` or ``(N, 3, 4)``. Each matrix takes ``(x, y, 1)`` or ``(x, y, z, 1)``
        in the result to a point in the input.
    size : sequence of int
        The shape of the result, ``(N, C, H, W)`` or ``(N, C, D, H, W)``.
    align_corners : bool
        As in `grid_sample`.

    Returns
    -------
    ndarray
        Of shape ``(N, H, W, 2)`` or ``(N, D, H, W, 3)``.
    """
    (theta,), size = floating("affine_grid", theta=theta), integer_tuple(size)
    rank = len(size) - 2
    if rank not in (2, 3) or min(size) < 0 or theta.shape != (size[0], rank, rank + 1):
        raise ValueError(
            "theta must be (N, 2, 3) for a size (N, C, H, W), or (N, 3, 4) for (N, C, D, H, W), "
            f"but it is {theta.shape} and the size is {size}"
        )
    columns = theta.reshape(size[0], *[1] * rank, rank, rank + 1)
    grid = columns[..., rank]
    for d, ramp in enumerate(_ramps(theta, size[2:], align_corners)):
        grid = grid + columns[..., d] * ramp
    return grid.astype(theta.dtype, "C", copy=False)


def affine_grid_grad(grad: ArrayLike, *, align_corners: bool = False) -> ndarray:
    """Return the gradient for `theta`, given the one for the result of `affine_grid`."""
    (grad,) = floating("affine_grid_grad", grad=grad)
    if grad.ndim not in (4, 5) or grad.shape[-1] != grad.ndim - 2:
        raise ValueError(f"grad must have shape (N, H, W, 2) or (N, D, H, W, 3), not {grad.shape}")
    axes, ramps = tuple(range(1, grad.ndim - 1)), _ramps(grad, grad.shape[1:-1], align_corners)
    columns = [(grad * ramp).sum(axes) for ramp in ramps]
    columns.append(grad.sum(axes, working_dtype(grad.dtype)))
    return stack(columns, -1).astype(grad.dtype, copy=False)


class _Neighbour(NamedTuple):
    """For each point, one of the pixels beside it along one axis."""

    offset: ndarray
    inside: ndarray
    weight: ndarray
    slope: Any  # Of the weight, against the grid's coordinate.


def _in_pixels(at: ndarray, n: int, padding_mode: str, align_corners: bool) -> tuple[ndarray, Any]:
    """Coordinates in pixels along an axis of `n`, and their slope against those given."""
    span = n - 1 if align_corners else n
    at = (at * span + (n - 1)) * 0.5
    slope: Any = span / 2
    if padding_mode == "zeros":
        return at.clip(-2, n + 1), slope
    if padding_mode == "reflection" and span:
        edge = 0.0 if align_corners else -0.5
        phase = (at - edge) % (2 * span)
        at = where(phase > span, 2 * span - phase, phase) + edge
        slope = (1 - 2 * (phase > span).astype(at.dtype)) * slope
    return at.clip(0, n - 1), ((at > 0) & (at < n - 1)).astype(at.dtype) * slope


def _neighbours(at: ndarray, slope: Any, n: int, stride: int, mode: str) -> list[_Neighbour]:
    def pixel(place: ndarray, weight: ndarray, slope: Any) -> _Neighbour:
        inside = (place >= 0) & (place < n)
        return _Neighbour(where(inside, place, 0).astype("int64") * stride, inside, weight, slope)

    if mode == "nearest":
        return [pixel(rint(at), at * 0 + 1, 0.0)]  # A NaN reaches the result through the weight.
    below = floor(at)
    return [pixel(below, below + 1 - at, -slope), pixel(below + 1, at - below, slope)]


def _product(factors: Any) -> ndarray:
    return functools.reduce(operator.mul, factors)


class _Sampler:
    """Works on arrays of shape (N, C, points), or (N, points, C) for channels-last."""

    def __init__(
        self, x: ndarray, grid: ndarray, mode: str, padding_mode: str, align_corners: bool
    ) -> None:
        if mode not in ("bilinear", "nearest"):
            raise ValueError(f"mode must be 'bilinear' or 'nearest', not {mode!r}")
        if padding_mode not in ("zeros", "border", "reflection"):
            raise ValueError(
                f"padding_mode must be 'zeros', 'border' or 'reflection', not {padding_mode!r}"
            )
        if not 4 <= x.ndim == grid.ndim <= 5 or (len(grid), grid.shape[-1]) != (len(x), x.ndim - 2):
            raise ValueError(
                "the grid must be (N, *, *, 2) for an input (N, C, H, W), or (N, *, *, *, 3) for "
                f"(N, C, D, H, W), but it is {grid.shape} and the input is {x.shape}"
            )
        count, channels, *sizes = x.shape
        if 0 in sizes:
            raise ValueError(f"the input {x.shape} has no pixels to sample")
        self.last, self.working = is_channels_last(x), working_dtype(x.dtype)
        self.shape = (count, channels, *grid.shape[1:-1])
        self.pixels = self.flattened(packed(x, self.last)).reshape(-1)
        points, area = math.prod(self.shape[2:]), math.prod(sizes)
        with x.device:
            starts = _core._iota(count)[:, None, None] * (channels * area)
            channel = _core._iota(channels)
        self.starts = starts + (channel if self.last else channel[:, None] * area)

        shape = (count, points, 1) if self.last else (count, 1, points)
        stride, self.axes = channels if self.last else 1, []
        for d, n in enumerate(reversed(sizes)):
            # float32 cannot number the pixels of a longer axis.
            at = grid[..., d].astype(self.working if n < 2**24 else "float64").reshape(shape)
            at, slope = _in_pixels(at, n, padding_mode, align_corners)
            self.axes.append(_neighbours(at, slope, n, stride, mode))
            stride *= n

    def flattened(self, image: ndarray) -> ndarray:
        flat = image.reshape(*image.shape[:2], math.prod(image.shape[2:]))
        return flat.transpose(0, 2, 1) if self.last else flat

    def restored(self, flat: ndarray, shape: tuple[int, ...], dtype: Any) -> ndarray:
        flat = flat.astype(dtype, "C", copy=False)
        if not self.last:
            return flat.reshape(shape)
        stored = flat.reshape(shape[0], *shape[2:], shape[1])
        return stored.transpose(0, -1, *range(1, len(shape) - 1))

    def corners(self) -> Iterator[tuple[tuple[_Neighbour, ...], ndarray, ndarray]]:
        """Each choice of neighbours, with its pixel's place in `pixels` and whether it has one."""
        for corner in itertools.product(*self.axes):
            offset = functools.reduce(operator.add, (each.offset for each in corner))
            yield corner, self.starts + offset, _product(each.inside for each in corner)

    def values(self, places: ndarray, inside: ndarray) -> ndarray:
        return where(inside, select_along(self.pixels, places, 0), 0)


def grid_sample(
    x: ArrayLike,
    grid: ArrayLike,
    *,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> ndarray:
    """Interpolate images or volumes at the points of a grid, as PyTorch's does.

    Parameters
    ----------
    x : array_like
        Of shape ``(N, C, H, W)`` or ``(N, C, D, H, W)``, and a floating dtype.
    grid : array_like
        Of shape ``(N, *spatial, 2)`` or ``(N, *spatial, 3)``, and the same dtype. A point is
        ``(x, y)`` or ``(x, y, z)``, where x runs along W, from -1 to 1. A NaN gives NaN.
    mode : {"bilinear", "nearest"}
    padding_mode : {"zeros", "border", "reflection"}
        What lies outside `x`.
    align_corners : bool
        Whether -1 and 1 are the centres of the outermost pixels, as in cuDNN, or their outer edges.

    Returns
    -------
    ndarray
        Of shape ``(N, C, *spatial)``. Its strides are channels-last if those of `x` are.
    """
    x, grid = floating("grid_sample", x=x, grid=grid)
    sampler = _Sampler(x, grid, mode, padding_mode, align_corners)
    total: Any = 0
    for corner, places, inside in sampler.corners():
        total = total + sampler.values(places, inside) * _product(each.weight for each in corner)
    return sampler.restored(total, sampler.shape, x.dtype)


def grid_sample_grad(
    grad: ArrayLike,
    x: ArrayLike,
    grid: ArrayLike,
    *,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> tuple[ndarray, ndarray]:
    """Return the gradients for `x` and `grid`, given the one for the result of `grid_sample`.

    The first is summed in no fixed order, except under `cg.deterministic`.
    """
    grad, x, grid = floating("grid_sample_grad", grad=grad, x=x, grid=grid)
    sampler = _Sampler(x, grid, mode, padding_mode, align_corners)
    check_grad(grad, sampler.shape)
    grad = sampler.flattened(grad)
    with x.device:
        grad_x = _core.zeros(x.size, sampler.working)
    by_axis: list[Any] = [0] * len(sampler.axes)
    for corner, places, inside in sampler.corners():
        weights = [each.weight for each in corner]
        shares = (grad * _product(weights)).astype(sampler.working, copy=False)
        update_slots(add, grad_x, where(inside, places, -1), shares)
        pull = (grad.astype(sampler.working, copy=False) * sampler.values(places, inside)).sum(
            2 if sampler.last else 1, keepdims=True
        )
        for d, each in enumerate(corner):
            by_axis[d] = by_axis[d] + pull * _product([*weights[:d], *weights[d + 1 :], each.slope])
    grad_grid = stack([g.astype(x.dtype, copy=False) for g in by_axis], -1).reshape(grid.shape)
    return sampler.restored(grad_x, x.shape, x.dtype), grad_grid
