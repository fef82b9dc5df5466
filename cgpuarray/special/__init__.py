"""Special functions, under SciPy's names where it has them. Most are ufuncs, and all fuse."""

from .. import _core
from .._base import homes as _homes
from .._routines.math.convolve_windows import sinc as sinc
from ._composed import *  # noqa: F403
from ._softmax import *  # noqa: F403

globals().update(_core._special, digamma=_core._special["psi"])
__all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
