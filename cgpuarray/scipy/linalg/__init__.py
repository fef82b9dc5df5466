"""Linear algebra, as in `scipy.linalg`.

Functions take stacks of matrices in the leading axes, and never overwrite their arguments. Those
that raise for what the data hold wait for the device; ``check_finite=False`` spares one wait.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from ...linalg import LinAlgError as LinAlgError
from ._banded import *
from ._exponential import *
from ._factoring import *
from ._solving import *
from ._special_matrices import *
from ._spectra import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
