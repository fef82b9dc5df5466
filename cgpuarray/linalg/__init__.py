"""Linear algebra, as in `numpy.linalg`."""

# ruff: noqa: F403
from numpy.linalg import LinAlgError as LinAlgError

from ._norms import *

__all__ = [name for name in dir() if not name.startswith("_")]
