"""Linear algebra, as in `numpy.linalg`."""

# ruff: noqa: F403
import typing as _typing

from numpy import linalg as _numpys
from numpy.linalg import LinAlgError as LinAlgError

from .._base import dispatch as _dispatch
from .._base import homes as _homes
from ._eigen import *
from ._eigen import EighResult as EighResult
from ._eigen import EigResult as EigResult
from ._norms import *
from ._precision import *
from ._products import *
from ._rank import *
from ._singular import *
from ._singular import SVDResult as SVDResult
from ._solving import *
from ._solving import SlogdetResult as SlogdetResult
from ._triangular import *
from ._triangular import QRResult as QRResult

_dispatch.install(globals(), _numpys)

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
