"""Convolutions and their gradients on our own kernel. Each job takes x, w and y."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import working_dtype
from .._core import ndarray
from .._runtime.planned_kernel import Plan
from . import _window_product
from ._geometry import Geometry, Shape
from ._support import is_channels_last
from ._window_product import Axis, Product


class _Operand(NamedTuple):
    """An array of shape (groups, m or batch, channels, *spatial), or the same with no groups."""

    shape: Shape
    strides: Shape  # In elements.
    aligned: bool


class _Window(NamedTuple):
    """Tap t of result position p reads the image at ``origin + p * stride + t * dilation``."""

    origin: Shape
    stride: Shape
    dilation: Shape


def _describe(a: ndarray) -> _Operand:
    size = a.itemsize
    return _Operand(a.shape, tuple([s // size for s in a.strides]), _core._whereabouts(a)[0] == 16)


def _in_whole_items(a: ndarray) -> ndarray:
    whole = _core._whereabouts(a)[0] >= a.itemsize and not math.gcd(*a.strides) % a.itemsize
    return a if whole else a.copy("K")


@functools.lru_cache(maxsize=1024)
def _plan(
    image: _Operand,
    filters: _Operand,
    result: _Operand,
    window: _Window,
    for_filters: bool,
    channels_last: bool,
    *settings: Any,
) -> Plan:
    """`filters` is (groups, m, channels, *taps). The image and the result have no group axis."""
    groups, m, channels, *taps = filters.shape
    positions = [Axis(image.shape[0], image.strides[0], result.strides[0])]
    weights = [Axis(channels, image.strides[1], filters.strides[2])]
    for d, (origin, stride, dilation) in enumerate(zip(*window, strict=True)):
        count, along, reach = result.shape[2 + d], image.strides[2 + d], (taps[d] - 1) * dilation
        last = origin + (count - 1) * stride + max(reach, 0)
        moves = d if origin + min(reach, 0) < 0 or last >= image.shape[2 + d] else None
        positions.append(Axis(count, along * stride, result.strides[2 + d], moves, stride))
        weights.append(Axis(taps[d], along * dilation, filters.strides[3 + d], moves, dilation))

    sides = [
        (filters.strides[1], filters.strides[0], weights, filters.aligned),
        (result.strides[1], result.strides[1] * m, positions, result.aligned),
    ]
    a, c = sides[::-1] if for_filters else sides
    product = Product(
        m=(m, a[0], c[0]),
        groups=(groups, a[1], image.strides[1] * channels, c[1]),
        n=c[2],
        k=a[2],
        origin_in_b=sum(o * s for o, s in zip(window.origin, image.strides[2:], strict=True)),
        origin=window.origin,
        image=image.shape[2:],
        b_along_k=(channels_last and channels > 1) != for_filters,
    )
    dtype, stored, *rest = settings
    return _window_product.plan(product, dtype, stored, (a[3], image.aligned, c[3]), *rest)


def _multiply(
    image: ndarray, filters: ndarray, result: ndarray, window: _Window, for_filters: bool
) -> None:
    """Fill `result` from the other two, or with `for_filters`, `filters` from the other two."""
    groups, m = filters.shape[:2]
    counts = [result.size // (groups * m), filters.size // (groups * m)]
    source, target = (result, filters) if for_filters else (filters, result)
    n, k = counts[::-1] if for_filters else counts
    if n == 0 or k == 0:
        target[...] = 0
        return
    image, source = _in_whole_items(image), _in_whole_items(source)
    _, processors, wide_threshold, _ = _core._whereabouts(image)
    splits = _window_product.count_splits(m, n, k, groups, image.dtype, processors)
    written = target
    if splits > 1:
        order = np.argsort([-abs(s) for s in target.strides], kind="stable").tolist()
        shape = (splits, *(target.shape[d] for d in order))
        parts = _core.empty_like(target, working_dtype(image.dtype), "C", False, shape)
        parts = parts.transpose(0, *(1 + order.index(d) for d in range(target.ndim)))
        written = parts[0]
    operands = (image, written, source) if for_filters else (image, source, written)
    plan = _plan(
        *map(_describe, operands),
        window,
        for_filters,
        is_channels_last(image),
        image.dtype,
        written.dtype,
        splits,
        target.size if splits > 1 else 0,
        wide_threshold,
    )
    plan.launch(a=source, b=image, c=written)
    if splits > 1:
        target[...] = parts.sum(0)


def _grouped(w: ndarray, groups: int) -> ndarray:
    return w.reshape(groups, w.shape[0] // groups, *w.shape[1:])


def _window(geometry: Geometry) -> _Window:
    return _Window(tuple([-p for p in geometry.before]), geometry.stride, geometry.dilation)


def _forward(geometry: Geometry, x: ndarray, w: ndarray, y: ndarray) -> None:
    """Compute the convolution."""
    _multiply(x, _grouped(w, geometry.groups), y, _window(geometry), False)


def _grad_weight(geometry: Geometry, x: ndarray, grad_w: ndarray, grad: ndarray) -> None:
    """Compute the gradient for the weight."""
    _multiply(x, _grouped(grad_w, geometry.groups), grad, _window(geometry), True)


def _phases(
    size: int, taps: int, stride: int, dilation: int, before: int
) -> list[tuple[slice, slice, int, int]]:
    """For each residue of x's positions: those, the taps that meet them, an origin, a dilation."""
    period = stride // math.gcd(stride, dilation)
    phases = []
    for residue in range(min(stride, size)):
        meeting = (
            t for t in range(min(taps, period)) if (residue + before - t * dilation) % stride == 0
        )
        first = next(meeting, taps)
        origin = (residue + before - first * dilation) // stride
        positions, used = slice(residue, None, stride), slice(first, None, period)
        phases.append((positions, used, origin, -dilation * period // stride))
    return phases


def _grad_input(geometry: Geometry, grad_x: ndarray, w: ndarray, grad: ndarray) -> None:
    """Compute the gradient for the input.

    Positions of x that are equal modulo the stride meet the same taps, so each such class is a
    convolution of `grad` with stride 1, and no work is spent on taps that miss.
    """
    filters = _grouped(w, geometry.groups).swapaxes(1, 2)
    options = (geometry.x[2:], geometry.w[2:], geometry.stride, geometry.dilation, geometry.before)
    for phase in itertools.product(*map(_phases, *options)):
        positions, taps, origin, dilation = zip(*phase, strict=True)
        window = _Window(origin, (1,) * len(phase), dilation)
        _multiply(grad, filters[(..., *taps)], grad_x[(..., *positions)], window, False)


# By the place of the array that each fills.
JOBS = (_grad_input, _grad_weight, _forward)
