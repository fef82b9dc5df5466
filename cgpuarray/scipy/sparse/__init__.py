"""Sparse arrays and matrices, as in `scipy.sparse`: compressed rows and columns, coordinates and
diagonals; and for setting elements one at a time, lists and dictionaries on the host.

A constructor takes one of SciPy's, and `get` gives one. An operation waits for the device if the
number of its result's entries depends on the data; so does a matrix's first product with a dense
array, but no later one.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from . import linalg as linalg
from ._arguments import SparseEfficiencyWarning as SparseEfficiencyWarning
from ._arguments import SparseWarning as SparseWarning
from ._assembly import *
from ._construct import *
from ._diagonals import *
from ._formats import *
from ._kinds import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
