"""Special functions, under SciPy's names where it has them. Most are ufuncs, and all fuse."""

from .. import _core
from .._base import homes as _homes
from .._routines.math.convolve_windows import sinc as sinc
from . import _composed, _softmax
from ._composed import *
from ._softmax import *

globals().update(_core._special, digamma=_core._special["psi"])
__all__ = [name for name in _core._special if not name.startswith("_")]
__all__ += ["digamma", "sinc", *_composed.__all__, *_softmax.__all__]

_homes.publish(__name__)
