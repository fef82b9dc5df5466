"""The copies that `np.asarray(x)` gives, where NumPy's own array would have been shared.

A write to one could never reach the device, so it is read-only.
"""

import functools
import sys
import weakref
from types import FrameType
from typing import Any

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

# By the id of a copy: a reference that removes the entry, and the array that was copied.
_origins: dict[int, tuple[weakref.ref[HostArray], weakref.ref[ndarray]]] = {}


@functools.lru_cache(256)
def _is_library(module: str | None) -> bool:
    """Whether code in `module` may get something other than a read-only copy."""
    return str(module).startswith((*_OWNERS, "scipy._", "numpy."))


def _is_owner(caller: FrameType | None) -> bool:
    """Whether the module that asks for a copy, through any helpers of SciPy's, owns it."""
    while caller and (name := str(caller.f_globals.get("__name__"))).startswith("scipy._"):
        caller = caller.f_back
    return caller is not None and name.startswith(_OWNERS)


def stand_in(host: HostArray, x: ndarray) -> HostArray:
    """Make `host`, a new copy of `x`, into what `x.__array__` gives in place of a view."""
    caller = sys._getframe().f_back
    whole = x if x.base is None else x.base
    if caller is not None and _is_library(caller.f_globals.get("__name__")):
        if _is_owner(caller):
            return host
        if caller.f_code is as_strided.__code__ and x.size:
            # Its caller has reckoned with our strides, and may reach any part of the memory.
            offset = _core._location(x)[1] - _core._location(whole)[1]
            host = _core._bytes_from(whole).get()
            host.setflags(write=False)
            return np.ndarray(x.shape, x.dtype, host, offset, x.strides)
    key = id(host)
    _origins[key] = weakref.ref(host, functools.partial(_origins.pop, key)), weakref.ref(whole)
    host.setflags(write=False)
    return host.view()  # A view's flag cannot be turned back on.


def origin(a: Any) -> ndarray | None:
    """The device array for whose memory `a` stands in, if it does."""
    while isinstance(a, np.ndarray):
        if id(a) in _origins:
            return _origins[id(a)][1]()
        a = a.base
    return None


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
