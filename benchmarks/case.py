"""The rows that describe single operations. Every module in suites/ lists some in `SUITES`."""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass

from .libraries import CuPy, Library, PyTorch

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """One expression in `xp` and the arrays a, b, c, ..., which have the given shapes.

    Floats are uniform in [-1, 1), integers in [0, 100), and bools are true half the time.
    """

    expression: str
    shapes: Sequence[Shape]
    dtype: str = "float32"
    name: str | None = None  # For an expression too long to show.
    torch: str | None = None  # PyTorch's spelling, where it differs; "" leaves it out.
    numpy: str | None = None  # A quicker way to the reference.
    bound: int | None = None  # If given, the last array holds int64 indices below it.
    accumulates: bool = False  # Long sums need their reference computed in float64.
    random: bool = False  # Draws can agree with the reference only in mean and spread.

    @property
    def label(self) -> str:
        """The expression or its name."""
        return self.name or self.expression


@dataclass(frozen=True)
class Suite:
    """A table of cases."""

    name: str
    title: str
    cases: Sequence[Case]
    memory_bound: bool = False  # Whether to show the share of copy bandwidth.
    peers: Sequence[type[Library]] = (CuPy, PyTorch)


def all_suites() -> dict[str, Suite]:
    """Collect the suites of every module in suites/, by name."""
    package = importlib.import_module(f"{__package__}.suites")
    names = [f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(package.__path__)]
    return {suite.name: suite for name in names for suite in importlib.import_module(name).SUITES}
