"""Fourier transforms, factorizations and contractions."""

from ..case import Case, Shape, Suite


def transform(name: str, shape: Shape, dtype: str = "float32") -> Case:
    """Make the case of one transform of real input."""
    return Case(f"xp.fft.{name}(a)", [shape], dtype)


def solve(shape: Shape) -> Case:
    """Make the case of well-conditioned systems, each with one right side."""
    n = shape[-1]
    return Case(
        f"xp.linalg.solve(a + {n} * xp.eye(a.shape[-1]), b)",
        [shape, (*shape[:-1], 1)],
        "float64",
        name="xp.linalg.solve(a, b)",
        torch=f"xp.linalg.solve(a + {n} * xp.eye(a.shape[-1], device=a.device), b)",
    )


FFT = [
    transform("rfft", (2**26,)),
    transform("rfft", (2**16, 1024)),
    transform("rfft2", (8192, 8192)),
    transform("fft2", (4096, 4096), "float64"),
    Case("xp.fft.irfft2(xp.fft.rfft2(a))", [(4096, 4096)]),
    Case("xp.fft.irfft2(xp.fft.rfft2(a))", [(100, 100)], "float64"),
]

# Vectors are unique only up to their signs, so the values are what is checked.
LINALG = [
    solve((4096, 4096)),
    solve((2**16, 16, 16)),
    *(
        Case("xp.linalg.eigh(a)[0]", [shape], "float64", numpy="xp.linalg.eigvalsh(a)")
        for shape in ((2048, 2048), (4096, 8, 8))
    ),
    *(
        Case("xp.linalg.svd(a)[1]", [shape], "float64", numpy="xp.linalg.svdvals(a)")
        for shape in ((1024, 1024), (4096, 8, 8))
    ),
    Case("xp.einsum('ij,ij->i', a, b)", [(8192, 8192)] * 2, accumulates=True),
    Case(
        "xp.einsum('bij,bkj->bik', a, b)", [(256, 256, 256)] * 2, numpy="a @ b.mT", accumulates=True
    ),
]

SUITES = [
    Suite("fft", "Fourier transforms", FFT),
    Suite("linalg", "Linear algebra", LINALG),
]
