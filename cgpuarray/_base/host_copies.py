"""The copies that `np.asarray(x)` gives, where NumPy's own array would have been shared.

A write to one could never reach the device, so it is read-only.
"""

import sys
from types import FrameType
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .. import _core
from .._core import ndarray

HostArray = np.ndarray[Any, Any]

# These change what they are given, or what a callback returns, only as their own: as a container's
# data or as scratch space. None of them returns a result by writing to it.
_OWNERS = (
    "pandas.",
    "scipy.fft.",
    "scipy.integrate.",
    "scipy.optimize.",
    "scipy.signal.",
    "scipy.sparse.",
)


def _is_owner(caller: FrameType | None) -> bool:
    """Whether the module that asks for a copy, through any helpers of SciPy's, owns it."""
    while caller and (name := str(caller.f_globals.get("__name__"))).startswith("scipy._"):
        caller = caller.f_back
    return caller is not None and name.startswith(_OWNERS)


def stand_in(host: HostArray, x: ndarray) -> HostArray | Literal[False] | None:
    """What NumPy, SciPy or pandas gets for `host`, a new copy of `x`.

    None is the usual thing, and False says that the calling module never gets another.
    """
    caller = sys._getframe(1)
    if not caller.f_globals["__name__"].startswith(("numpy.", "scipy._", *_OWNERS)):
        return False
    if _is_owner(caller):
        return host
    if caller.f_code is not as_strided.__code__ or not x.size:
        return None
    # Its caller has reckoned with our strides, and may reach any part of the memory.
    whole = x if x.base is None else x.base
    offset = _core._location(x)[1] - _core._location(whole)[1]
    host = _core._bytes_from(whole).get()
    host.flags.writeable = False
    return np.ndarray(x.shape, x.dtype, host, offset, x.strides)


def array_interface(x: ndarray) -> dict[str, Any]:
    """The `__array_interface__` of a read-only copy, which the description keeps alive."""
    host = x.get(order="C")
    host.flags.writeable = False
    # With strides, Pillow asks for `tobytes` and not for a buffer, which must be contiguous.
    strides = None if x.flags.c_contiguous else host.strides
    return host.__array_interface__ | {"data": host, "strides": strides}


def to_numpy(self: ndarray) -> HostArray:
    """Copy the array to the host, as `get` does. Matplotlib looks for this name."""
    return self.get()
