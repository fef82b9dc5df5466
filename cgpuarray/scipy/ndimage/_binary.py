"""Binary morphology. Any element that is not zero counts as true. These arguments are common:

structure : array_like, optional
    Which neighbours count. By default, those that share a face.
iterations : int
    How often to repeat each step. Below 1, until nothing changes, which waits for the device.
mask : array_like, optional
    Where elements may change.
border_value : int
    What lies beyond the edges.
brute_force : bool
    Makes no difference here.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, where
from . import _deferred
from . import _line_kernel as lines
from ._arguments import (
    BOOL,
    Output,
    PerAxis,
    chosen_axes,
    finish,
    host_array,
    per_axis,
    place_window,
    real_input,
    result_dtype,
)
from ._components import connectivity_mask, reached
from ._footprint_kernel import Footprint
from ._ranks import over_footprint
from ._separable import run_passes

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_fill_holes",
    "binary_hit_or_miss",
    "binary_opening",
    "binary_propagation",
    "generate_binary_structure",
    "iterate_structure",
]

_STEPS_PER_WAIT = 8
_MOST_AT_ONCE = 27  # Taps. A larger box is faster as one pass along each axis.


def generate_binary_structure(rank: int, connectivity: int) -> ndarray:
    """Mark the neighbours that differ from the centre along at most `connectivity` axes."""
    return asarray(connectivity_mask(max(operator.index(rank), 0), max(connectivity, 1)))


def iterate_structure(structure: ArrayLike, iterations: int, origin: PerAxis = None) -> Any:
    """Dilate a structure by itself, so that one step with it does the work of `iterations`.

    If an `origin` is given, the result's is returned too.
    """
    start = asarray(structure)
    if iterations < 2:
        return start.copy()
    more = iterations - 1
    grown = _core.zeros_like(start, BOOL, "C", False, [n + more * (n - 1) for n in start.shape])
    grown[tuple(slice(more * (n // 2), more * (n // 2) + n) for n in start.shape)] = start
    grown = binary_dilation(grown, start, more)
    if origin is None:
        return grown
    return grown, [iterations * move for move in per_axis(origin, start.ndim)]


class _Step(NamedTuple):
    """One erosion or dilation."""

    erodes: bool
    footprint: Footprint
    border: bool

    def __call__(self, x: ndarray) -> ndarray:
        sizes, leads, used, _ = self.footprint
        count = self.footprint.count_taps()
        if count == 0:
            return _core.full_like(x, self.erodes)
        if x.ndim and _deferred.fits(x, self.footprint):
            return _deferred.erode_or_dilate(x, self.footprint, self.erodes, self.border)
        if count <= _MOST_AT_ONCE or (used and 0 in used):
            return over_footprint(x, self.erodes, self.footprint, "constant", self.border, BOOL)
        job = lines.LEAST if self.erodes else lines.GREATEST
        steps = (lines.Pass(job, d, n, leads[d], "constant") for d, n in enumerate(sizes) if n > 1)
        return run_passes(x, tuple(steps), float(self.border), BOOL)

    def follows_components(self) -> bool:
        """Whether repeating it spreads a value through connected regions, and nothing else."""
        sizes, leads, used, _ = self.footprint
        near = all(pair in ((1, 0), (3, 1)) for pair in zip(sizes, leads, strict=True))
        return near and used is not None and used == used[::-1] and used[len(used) // 2] != 0


def _step(
    x: ndarray,
    erodes: bool,
    structure: ArrayLike,
    border: Any,
    origin: PerAxis,
    axes: Any,
    flipped: bool | None = None,
) -> _Step:
    rank, flipped = len(chosen_axes(axes, x.ndim)), not erodes if flipped is None else flipped
    links = connectivity_mask(rank, 1) if structure is None else host_array(structure, bool)
    if links.size == 0:
        raise RuntimeError("structure must not be empty")
    box = place_window(links.shape, origin, axes, x.ndim, "structure", flipped)
    return _Step(erodes, Footprint(*box, links.tobytes()[:: -1 if flipped else 1]), bool(border))


def _settle(x: ndarray, step: _Step, mask: ndarray | None) -> ndarray:
    """Repeat a step until nothing changes."""
    if x.ndim and step.follows_components():
        if step.erodes:
            return ~_settle(~x, _Step(False, step.footprint, not step.border), mask)
        return x | reached(~x if mask is None else mask & ~x, step.footprint, step(x))
    earlier, waits = x, 0
    while True:
        before = _repeat(x, step, _STEPS_PER_WAIT - 1, mask)
        x = _repeat(before, step, 1, mask)
        if not (x != before).any():
            return x
        if not (x != earlier).any():
            raise RuntimeError("the iterations never settle: the structure leaves out its centre")
        waits += 1
        if waits.bit_count() == 1:
            earlier = x


def _repeat(x: ndarray, step: _Step, iterations: int, mask: ndarray | None) -> ndarray:
    if x.size == 0:
        return x.copy()
    if iterations < 1:
        return _settle(x, step, mask)
    for _ in range(iterations):
        x = step(x) if mask is None else where(mask, step(x), x)
    return x


def _bools(values: ArrayLike) -> ndarray:
    return asarray(real_input(values), BOOL)


def _deliver(result: ndarray, output: Output) -> ndarray:
    if isinstance(output, ndarray | np.ndarray):
        if result_dtype(output, BOOL, result.shape).kind == "c":
            raise TypeError("Complex output type not supported")
    return finish(result, output)


def _in_turn(
    erosions: tuple[bool, ...],
    input: ArrayLike,
    structure: ArrayLike,
    iterations: int,
    mask: ArrayLike,
    output: Output,
    border: Any,
    origin: PerAxis,
    axes: Any,
) -> ndarray:
    """Erode for each true one of `erosions`, and dilate for each false one."""
    x, iterations = _bools(input), operator.index(iterations)
    if mask is not None and (mask := _bools(mask)).shape != x.shape:
        raise RuntimeError(f"mask and input must have equal sizes, not {mask.shape} and {x.shape}")
    structure = None if structure is None else host_array(structure, bool)
    for erodes in erosions:
        x = _repeat(x, _step(x, erodes, structure, border, origin, axes), iterations, mask)
    return _deliver(x, output)


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ndarray:
    """Keep the elements at which the whole structure lies on true ones."""
    return _in_turn((True,), input, structure, iterations, mask, output, border_value, origin, axes)


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ndarray:
    """Set all that the structure covers when it is laid on a true element."""
    return _in_turn(
        (False,), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ndarray:
    """Erode and then dilate, which removes what is thinner than the structure."""
    return _in_turn(
        (True, False), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ndarray:
    """Dilate and then erode, which fills gaps that are thinner than the structure."""
    return _in_turn(
        (False, True), input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike = None,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Dilate within `mask` until nothing changes.

    With a symmetric structure of at most 3 along each axis, that takes a few passes and no wait.
    """
    return _in_turn((False,), input, structure, -1, mask, output, border_value, origin, axes)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike = None,
    output: Output = None,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Set the false regions that do not reach the edges. See `binary_propagation`."""
    background = ~_bools(input)
    step = _step(background, False, structure, True, origin, axes)
    if background.ndim and background.size and step.follows_components():
        seeds = _core.broadcast_to(
            ~_deferred.clear_of_edges(background, step.footprint), background.shape
        )
        return _deliver(~reached(background, step.footprint, seeds), output)
    return _deliver(~_repeat(_core.zeros_like(background), step, -1, background), output)


def binary_hit_or_miss(
    input: ArrayLike,
    structure1: ArrayLike = None,
    structure2: ArrayLike = None,
    output: Output = None,
    origin1: PerAxis = 0,
    origin2: PerAxis = None,
    *,
    axes: Any = None,
) -> ndarray:
    """Mark where `structure1` lies on true elements, and `structure2` on false ones.

    By default `structure2` is the complement of `structure1`.
    """
    x = _bools(input)
    rank = len(chosen_axes(axes, x.ndim))
    hits = connectivity_mask(rank, 1) if structure1 is None else host_array(structure1, bool)
    misses = ~hits if structure2 is None else structure2
    found = _step(x, True, hits, False, origin1, axes)
    spoiled = _step(x, False, misses, False, origin1 if origin2 is None else origin2, axes, False)
    return _deliver(_repeat(x, found, 1, None) & ~_repeat(x, spoiled, 1, None), output)
