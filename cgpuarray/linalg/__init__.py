"""Linear algebra, as in `numpy.linalg`."""

# ruff: noqa: F403
import typing as _typing

from numpy.linalg import LinAlgError as LinAlgError

from ._eigen import *
from ._norms import *
from ._products import *
from ._rank import *
from ._singular import *
from ._solving import *
from ._triangular import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]
