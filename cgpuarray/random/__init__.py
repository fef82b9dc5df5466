"""Random numbers, as in `numpy.random`.

A draw is a function of a key and of its position in that key's stream, so it is deferred like any
other elementwise operation, and computed inside the kernel that uses it. The streams are not
NumPy's.

>>> import cgpuarray as cg
>>> rng = cg.random.default_rng(0)
>>> x, y = rng.random((2, 1_000_000))
>>> round(4 * float((x * x + y * y < 1).mean()), 1)
3.1
"""

# ruff: noqa: F403
import typing as _typing

from numpy.random import SeedSequence as SeedSequence

from .._base import homes as _homes
from ._bit_generators import *
from ._generator import *
from ._global_state import *
from ._legacy import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
