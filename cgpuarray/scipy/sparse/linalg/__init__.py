"""Solvers, eigenvalues and norms of sparse matrices and operators, as in `scipy.sparse.linalg`.

An iterative solver runs several steps between its waits for the device, so it may apply an operator
a few times past the step that it returns. With a callback, it waits at each step.
"""

# ruff: noqa: F403
import typing as _typing

from ...._base import homes as _homes
from ._direct import *
from ._eigenvalues import *
from ._functions import *
from ._gmres import *
from ._least_squares import *
from ._lobpcg import *
from ._norm import *
from ._operators import *
from ._short_recurrences import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
