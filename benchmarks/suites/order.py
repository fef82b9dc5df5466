"""Sorting, searching and quantiles."""

from ..case import Case, Shape, Suite
from .core import LONG, SQUARE

QUARTILES = "[0.25, 0.5, 0.75]"


def sort(shape: Shape, dtype: str = "float32") -> Case:
    """Make the case of sorting along the last axis."""
    return Case("xp.sort(a)", [shape], dtype, torch="a.sort().values")


ORDER = [
    *(sort(LONG, dtype) for dtype in ("float32", "float64", "int64")),
    Case("xp.argsort(a, kind='stable')", [LONG], torch="a.argsort(stable=True)"),
    *(sort((2**26 // length, length)) for length in (16, 128, 1024, 4096)),
    sort(SQUARE),
    Case("xp.median(a)", [LONG], torch="a.median()"),
    Case("xp.median(a, 1)", [SQUARE], torch="a.median(1).values"),
    Case(
        f"xp.quantile(a, {QUARTILES})",
        [(2**24,)],
        "float64",
        torch=f"a.quantile(a.new_tensor({QUARTILES}))",
    ),
    Case("xp.searchsorted(xp.sort(a), b)", [(4096,), LONG], torch="xp.searchsorted(a.msort(), b)"),
    Case("xp.unique(a)", [LONG], "int32"),
]

SUITES = [Suite("order", "Sorting and selection", ORDER)]
