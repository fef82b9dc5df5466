"""Gathers, masks and histograms."""

from ..case import Case, Suite
from .core import LONG, SHORT, SQUARE

ROWS = (2**19, 128)


def histogram(bins: int, dtype: str) -> Case:
    """Make the case of equal bins over a given range."""
    # PyTorch's histc puts a few values next to an edge in another bin than NumPy does.
    return Case(
        f"xp.histogram(a, {bins}, (-1.0, 1.0))[0]",
        [LONG],
        dtype,
        torch=f"xp.histc(a, {bins}, -1.0, 1.0).long()",
    )


LARGE = [
    Case("a[b]", [LONG, LONG], bound=LONG[0]),
    Case("a[b]", [(4096,), LONG], bound=4096),
    Case("a[b]", [ROWS, ROWS[:1]], bound=ROWS[0]),
    Case("a[b]", [SQUARE, SQUARE[:1]], bound=SQUARE[0]),
    Case("a[:, b]", [SQUARE, SQUARE[1:]], bound=SQUARE[1]),
    Case("a[b > 0]", [LONG, LONG]),
    *(
        Case("xp.bincount(a)", [LONG], "int64", f"bincount, {bins} bins", bound=bins)
        for bins in (100, 4096, 2**20)
    ),
    Case("xp.bincount(b, a, 100)", [LONG, LONG], "float64", bound=100),
    histogram(64, "float32"),
    histogram(64, "float64"),
]

SMALL = [
    Case("a[b]", [SHORT, SHORT], bound=SHORT[0]),
    Case("a[b > 0]", [SHORT, SHORT]),
    Case("xp.bincount(a)", [SHORT], "int64"),
]

SUITES = [
    Suite("indexing", "Indexing and histograms", LARGE, memory_bound=True),
    Suite("small-indexing", "Indexing small arrays", SMALL),
]
