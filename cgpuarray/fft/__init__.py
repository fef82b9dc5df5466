"""Discrete Fourier transforms, as in `numpy.fft`.

float32 and complex64 are transformed in single precision, and so are halves; everything else in
double. No transform overwrites its input. These arguments are common to them:

n, s : int, or a sequence of one for each axis, optional
    The length of the signal, to which the input is cropped or padded with zeros. In `s`, -1 is
    the input's own length.
axis, axes : int, or a sequence of int
    What to transform over.
norm : {None, 'backward', 'ortho', 'forward'}
    Which direction is divided by the number of points: the inverse by default, or the forward one,
    or both by its root.
out : ndarray, optional
    Destination with the result's shape.
"""

# ruff: noqa: F403
import typing as _typing

from numpy import fft as _numpys

from .._base import dispatch as _dispatch
from .._base import homes as _homes
from . import _host as _host
from ._frequencies import *
from ._transforms import *

_dispatch.install(globals(), _numpys)

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
