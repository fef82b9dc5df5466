"""Interpolation, as in `scipy.interpolate`.

Making an interpolator checks its data, and so waits for the device. Calling it does not, unless it
is to raise for a point out of bounds.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from ._bspline import *
from ._cubic import *
from ._grid import *
from ._interp1d import *
from ._piecewise import *
from ._radial import *
from ._spline_fit import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
