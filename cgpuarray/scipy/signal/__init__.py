"""Convolution, filtering, resampling, spectra and peaks, as in `scipy.signal`.

Signals stay on the device. The coefficients of a recursive filter are read on the host. Windows and
filters are designed there by SciPy, whose functions for that are offered here as they are:
`butter`, `firwin`, `get_window`, `windows` and the like. They give NumPy arrays, which every
function takes.
"""

# ruff: noqa: F403
import typing as _typing

from ..._base import homes as _homes
from . import _design
from ._convolution import *
from ._filtering import *
from ._peaks import *
from ._resampling import *
from ._smoothing import *
from ._spectra import *
from ._transforms import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)


def __getattr__(name: str) -> _typing.Any:
    if name not in _design.NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_design.scipy_signal(), name)
