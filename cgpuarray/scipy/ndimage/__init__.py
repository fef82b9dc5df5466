"""Filters, morphology, interpolation and measurements of images, as in `scipy.ndimage`.

Sums are taken in float64 and then cast to the result's dtype, as SciPy does. Filters of about nine
taps or fewer are deferred, and fuse with what reads them. These arguments are common:

output : dtype or ndarray, optional
    The result's dtype, which is the input's by default, or a device array to write it to.
mode : {'reflect', 'constant', 'nearest', 'mirror', 'wrap'}
    What lies beyond the edges. Separable filters also take one for each axis.
cval : scalar
    What lies there if `mode` is 'constant'.
origin : int, or one for each axis
    How far to move the filter towards lower positions.
axes : sequence of int, optional
    The axes to filter along; all by default.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from ._binary import *
from ._components import *
from ._distance import *
from ._fourier import *
from ._grey import *
from ._interpolation import *
from ._linear import *
from ._measurements import *
from ._ranks import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
