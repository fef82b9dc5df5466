"""Scans, masks, and reductions that leave out NaNs."""

from dataclasses import replace

from ..case import Case, Shape, Suite
from .core import LONG, SQUARE, TALL, WIDE


def cumsum(shape: Shape, axis: int, dtype: str = "float32") -> Case:
    """Make the case of one running sum along one axis."""
    return Case(f"a.cumsum({axis})", [shape], dtype, accumulates=dtype != "int64")


SCANS = [
    *(cumsum(LONG, 0, dtype) for dtype in ("float32", "float64", "int64")),
    *(cumsum(shape, axis) for shape in (SQUARE, WIDE) for axis in (0, 1)),
    # PyTorch gives each column to one thread, which would take seconds for every call.
    replace(cumsum(TALL, 0), torch=""),
    cumsum(TALL, 1),
    Case("(a * b).cumsum(0)", [LONG] * 2, accumulates=True),
    Case("xp.nonzero(a > 0)[0]", [LONG], torch="xp.nonzero(a > 0)[:, 0]"),
    Case("xp.extract(b > 0, a)", [LONG] * 2, torch="xp.masked_select(a, b > 0)"),
    *(Case(f"xp.nanmean(a, {axis})", [SQUARE], accumulates=True) for axis in (0, 1)),
]

SUITES = [Suite("scans", "Scans and masks", SCANS, memory_bound=True)]
