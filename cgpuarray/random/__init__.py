"""Random numbers, as in `numpy.random`.

A seed gives NumPy's numbers and NumPy's states, and large draws run on the device. With no seed,
`default_rng` uses `Philox4x32`, whose draws from every distribution are computed inside the kernel
that uses them.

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
