"""Linear algebra, as in `numpy.linalg`."""

# ruff: noqa: F403
from numpy.linalg import LinAlgError as LinAlgError

from ._eigen import *
from ._norms import *
from ._products import *
from ._rank import *
from ._singular import *
from ._solving import *
from ._triangular import *

__all__ = [name for name in dir() if not name.startswith("_")]
