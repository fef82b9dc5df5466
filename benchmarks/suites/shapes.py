"""Padding, tiling, triangles, grids and comparisons."""

from ..case import Case, Suite

SQUARE = (8192, 8192)
SMALL = (64, 64)


def pad(shape: tuple[int, int], mode: str, torch_mode: str) -> Case:
    """Make the case of a margin of one element around a matrix."""
    torch = f"xp.nn.functional.pad(a[None], (1, 1, 1, 1), {torch_mode!r})[0]"
    return Case(f"xp.pad(a, 1, {mode!r})", [shape], torch=torch)


CASES = [
    *(
        pad(shape, *modes)
        for shape in (SQUARE, SMALL)
        for modes in (("constant", "constant"), ("edge", "replicate"), ("wrap", "circular"))
    ),
    Case("xp.tile(a, (4, 4))", [(2048, 2048)]),
    Case("xp.triu(a)", [SQUARE]),
    Case("xp.diag(a)", [(8192,)]),
    Case("xp.hstack([a, b])", [(8192, 4096)] * 2),
    Case("xp.hypot(*xp.meshgrid(a, b, indexing='ij'))", [(8192,)] * 2),
    Case("xp.isclose(a, b)", [SQUARE] * 2),
    Case("xp.nan_to_num(a)", [SQUARE]),
]

SUITES = [Suite("shapes", "Shapes and comparisons", CASES)]
