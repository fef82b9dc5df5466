"""Fourier, cosine and sine transforms, as in `scipy.fft`.

The module is also a backend for `scipy.fft.set_backend`. No transform overwrites its input,
whatever `overwrite_x` says, and `workers` changes nothing.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from ...fft import fftshift as fftshift
from ...fft import ifftshift as ifftshift
from ._backend import __ua_convert__ as __ua_convert__
from ._backend import __ua_domain__ as __ua_domain__
from ._backend import __ua_function__ as __ua_function__
from ._cosine import *
from ._fourier import *
from ._lengths import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
