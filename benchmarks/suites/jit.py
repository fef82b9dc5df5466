"""Expressions that JAX, too, compiles as a whole."""

from ..case import Case, Suite
from ..libraries import Jax
from .core import LONG, SQUARE, formula

STENCIL = "a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2] - 4 * a[1:-1, 1:-1]"

CASES = [
    formula(LONG),
    Case(STENCIL, [SQUARE], name="5-point stencil"),
    Case("xp.exp(-abs(a - b)).sum()", [LONG] * 2, accumulates=True),
    Case("((a - b) ** 2).sum(1)", [SQUARE] * 2, accumulates=True),
]

SUITES = [Suite("jit", "Formulas beside jax.jit", CASES, peers=[Jax])]
