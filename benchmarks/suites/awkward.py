"""Large operations on shapes, strides and dtypes that are far from a flat run of floats."""

from ..case import Case, Suite
from .core import LONG, SQUARE, reduction
from .order import sort
from .scans import cumsum

POINTS = (2**24, 3)
CUBE = (400, 400, 400)
ODD = (8191, 8191)
IMAGE = (4096, 4096, 3)

ELEMENTWISE = [
    *(Case("a + b", [LONG] * 2, dtype) for dtype in ("int16", "int64")),
    Case("a > b", [LONG] * 2),
    Case("a // (b + 1)", [LONG] * 2, "int32"),
    Case("xp.exp(a)", [LONG], "float16"),
    Case("a**3", [LONG], "float64"),
    Case("xp.sin(a)", [LONG], "float64"),
    Case("a.astype('float16')", [LONG], torch="a.half()"),
    Case("a[1:] - b[:-1]", [LONG] * 2, "float16"),
    Case("a[::2] + b[1::2]", [LONG] * 2),
    Case("a[::-1] + b", [LONG] * 2, torch="a.flip(0) + b"),
    Case("a[1:-1, 1:-1] * 2", [ODD]),
    Case("a + b", [POINTS, (3,)]),
    Case("a * b", [POINTS, (2**24, 1)]),
    Case("a + b", [IMAGE, (3,)], "uint8"),
    Case("a[..., 0] + a[..., 2]", [IMAGE], "uint8"),
    Case("a + b", [ODD, (8191,)], "float16"),
    Case("a - b", [(8192, 1), (1, 8192)]),
    Case("a - b", [(4096, 1, 3), (1, 4096, 3)]),
    *(Case("a + b.T", [SQUARE] * 2, dtype) for dtype in ("uint8", "float16", "float64")),
    *(Case("a.T.copy()", [shape], torch="a.T.contiguous()") for shape in (POINTS, (2**22, 12))),
    Case("a.T.copy()", [POINTS[::-1]], torch="a.T.contiguous()"),
    Case("a.transpose(2, 0, 1).copy()", [IMAGE], "uint8", torch="a.permute(2, 0, 1).contiguous()"),
    Case("a.transpose(2, 1, 0) + b", [CUBE] * 2, torch="a.permute(2, 1, 0) + b"),
    Case("xp.concatenate([a, b], 1)", [POINTS, (2**24, 1)]),
]

REDUCTIONS = [
    *(reduction("sum", POINTS, axis) for axis in (0, 1)),
    *(reduction("sum", CUBE, axis) for axis in (0, 1, 2)),
    *(reduction("sum", ODD, axis) for axis in (0, 1)),
    *(reduction("sum", (2**26 // length, length), 1) for length in (10, 33, 100)),
    *(reduction("sum", (2**26 // length, length), 0) for length in (33, 100)),
    reduction("sum", (2**20, 8, 8), 1),
    reduction("sum", (2**21, 10, 3), 1),
    Case("a.sum((0, 2))", [CUBE], accumulates=True),
    Case("a.sum((0, 2, 3))", [(256, 64, 63, 63)], accumulates=True),
    Case("a.T.sum(0)", [SQUARE], accumulates=True),
    Case("a[:, ::2].sum(1)", [SQUARE], accumulates=True),
    Case("a.sum()", [LONG], "int8"),
    Case("a.max()", [LONG], "uint8"),
    Case("a.sum(0)", [SQUARE], "int32"),
    Case("(a > 0).sum(1)", [SQUARE]),
    Case("(a > 2).any()", [LONG]),
    Case("a.max((0, 1))", [IMAGE], "uint8", torch="a.amax((0, 1))"),
    reduction("max", ODD, 1, "float16"),
    reduction("argmax", (2**26 // 10, 10), 1),
    reduction("argmax", CUBE, 1, "float64"),
    reduction("var", POINTS, 0, "float64"),
    *(cumsum(CUBE, axis) for axis in (1, 2)),
    cumsum((2**26 // 33, 33), 1),
    cumsum((2**16, 1000), 0),
    cumsum(ODD, 1, "float64"),
    Case("a.cumsum(0)", [LONG], "int8"),
]

OTHERS = [
    Case("xp.sort(a, 0)", [(4096, 4096)], torch="a.sort(0).values"),
    sort((2**22, 3)),
    sort((64, 2**18)),
    sort((2**24,), "float16"),
    sort((2**24,), "uint8"),
    Case("xp.argsort(a, kind='stable')", [(2**16, 100)], torch="a.argsort(stable=True)"),
    Case("xp.partition(a, 10)[:, 10]", [(4096, 4096)], torch="a.kthvalue(11).values"),
    Case("xp.partition(a, 1000)[1000]", [(2**24,)], torch="a.topk(1001, largest=False)[0][-1]"),
    Case("xp.median(a, 0)", [(101, 2**18)], torch="a.median(0).values"),
    Case("a[b > 0.98]", [LONG] * 2),
    Case("a[b > 0]", [POINTS, POINTS[:1]]),
    Case("xp.argwhere(a > 0.9)", [SQUARE]),
    Case("a @ b", [(2**22, 3), (3, 3)], accumulates=True),
    Case("a @ b", [(2**20, 16), (16, 16)], accumulates=True),
    Case("a.T @ b", [(2**22, 8), (2**22, 8)], accumulates=True),
    Case("a @ b", [SQUARE, (8192, 4)], accumulates=True),
    Case("a @ b", [(2**20, 3, 3)] * 2, accumulates=True),
    Case("a @ b", [(2**14, 32, 32)] * 2, accumulates=True),
    Case("a @ b", [(4096, 1, 256), (256, 256)], accumulates=True),
    Case("a @ b", [SQUARE, (8192,)], "float16", accumulates=True),
    Case("a @ b", [LONG] * 2, "float64", accumulates=True),
]

SUITES = [
    Suite("layouts", "Awkward layouts", ELEMENTWISE, memory_bound=True),
    Suite("axes", "Reductions and scans of awkward shapes", REDUCTIONS, memory_bound=True),
    Suite("awkward", "Sorts, masks and products of awkward shapes", OTHERS),
]
