"""Sorting, searching and quantiles."""

from ..case import Case, Shape, Suite
from .core import LONG, SQUARE

MEDIUM = (2**24,)  # For what takes NumPy many seconds at the full length.
QUARTILES = "[0.25, 0.5, 0.75]"


def sort(shape: Shape, dtype: str = "float32") -> Case:
    """Make the case of sorting along the last axis."""
    return Case("xp.sort(a)", [shape], dtype, torch="a.sort().values")


ORDER = [
    *(sort(LONG, dtype) for dtype in ("float32", "float64", "int64")),
    Case("xp.argsort(a, kind='stable')", [MEDIUM], torch="a.argsort(stable=True)"),
    *(sort((2**26 // length, length)) for length in (16, 128, 1024, 4096)),
    sort(SQUARE),
    # Odd lengths, since PyTorch does not average the middle two.
    Case("xp.median(a)", [(2**26 - 1,)], torch="a.median()"),
    Case("xp.median(a, 1)", [(8192, 8191)], torch="a.median(1).values"),
    Case(
        f"xp.quantile(a, {QUARTILES})",
        [MEDIUM],
        "float64",
        torch=f"a.quantile(a.new_tensor({QUARTILES}))",
    ),
    Case(
        "xp.searchsorted(xp.sort(a), b)", [(4096,), MEDIUM], torch="xp.searchsorted(a.msort(), b)"
    ),
    Case("xp.unique(a)", [LONG], "int32", numpy="xp.flatnonzero(xp.bincount(a)).astype(a.dtype)"),
]

SUITES = [Suite("order", "Sorting and selection", ORDER)]
