"""Elementwise operations, reductions and matrix products."""

from ..case import Case, Shape, Suite

LONG = (2**26,)
SQUARE = (8192, 8192)
TALL = (2**24, 4)
WIDE = (4, 2**24)
SHORT = (1000,)

FORMULA = "(a * b + 0.5) * (a - b) + xp.sqrt(xp.abs(a)) * 0.25 - b * 2"


def formula(shape: Shape) -> Case:
    """Make the case of ten operations that fusion turns into one."""
    return Case(FORMULA, [shape] * 2, name="10-operation formula")


def reduction(method: str, shape: Shape, axis: int, dtype: str = "float32") -> Case:
    """Make the case of one reduction along one axis."""
    arguments = [str(axis)] if len(shape) > 1 else []
    torch_method = {"min": "amin", "max": "amax"}.get(method, method)
    torch_arguments = [*arguments, "correction=0"] if method == "var" else arguments
    return Case(
        f"a.{method}({', '.join(arguments)})",
        [shape],
        dtype,
        torch=f"a.{torch_method}({', '.join(torch_arguments)})",
        accumulates=method in ("sum", "var"),
    )


BANDWIDTH = [
    formula(LONG),
    *(Case("a + b", [LONG] * 2, dtype) for dtype in ("uint8", "float16", "float32", "float64")),
    *(Case("a[1:] - b[:-1]", [LONG] * 2, dtype) for dtype in ("float32", "uint8")),
    Case("a + b.T", [SQUARE] * 2),
    Case("a + b", [SQUARE, (8192,)]),
    Case("a + b", [SQUARE, (8192, 1)]),
    *(
        reduction(method, shape, axis)
        for method in ("sum", "var", "argmax")
        for shape in (LONG, SQUARE, TALL, WIDE)
        for axis in range(len(shape))
    ),
    reduction("min", LONG, 0),
    reduction("max", SQUARE, 0),
    reduction("max", SQUARE, 1),
    reduction("sum", LONG, 0, "float64"),
    reduction("sum", LONG, 0, "float16"),
    Case("a @ b", [SQUARE, (8192,)], accumulates=True),
    Case("a.T @ b", [SQUARE, (8192,)], accumulates=True),
    Case("a @ b", [(2**20, 64), (64,)], accumulates=True),
    Case("a.T @ b", [(2**20, 64), (2**20,)], accumulates=True),
]

MATMUL = [
    Case("a @ b", [(4096, 4096)] * 2, dtype, accumulates=True)
    for dtype in ("float16", "float32", "float64")
]

SMALL = [
    Case("a[1:-1]", [SHORT]),
    Case("a + b", [SHORT] * 2),
    Case("xp.where(a > 0, a, b)", [SHORT] * 2),
    Case("a.sum()", [SHORT], accumulates=True),
    Case("float(a.sum())", [SHORT], accumulates=True),
    Case("a @ b", [(32, 32)] * 2, accumulates=True),
    Case("xp.concatenate([a, b])", [SHORT] * 2),
    formula((10_000,)),
]

SUITES = [
    Suite("bandwidth", "Large operations", BANDWIDTH, memory_bound=True),
    Suite("matmul", "Matrix products", MATMUL),
    Suite("small-ops", "Small operations", SMALL),
]
