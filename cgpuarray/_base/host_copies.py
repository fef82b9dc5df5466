"""The copies that `np.asarray(x)` gives, where NumPy's own array would have been shared.

A write to one could never reach the device, so it is read-only.
"""

import sys
import weakref
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .. import _core
from .._core import ndarray

HostArray = np.ndarray[Any, Any]

# Containers that keep what they are given as their own, and later change it in place.
_OWNERS = ("pandas.", "scipy.sparse.")

# By the id of a copy: a reference that removes the entry, and the array that was copied.
_origins: dict[int, tuple[weakref.ref[HostArray], weakref.ref[ndarray]]] = {}


def stand_in(host: HostArray, x: ndarray) -> HostArray:
    """Make `host`, a new copy of `x`, into what `x.__array__` gives in place of a view."""
    caller = sys._getframe().f_back
    if caller is not None and str(caller.f_globals.get("__name__")).startswith(_OWNERS):
        return host
    whole = x if x.base is None else x.base
    if caller is not None and caller.f_code is as_strided.__code__ and x.size:
        # Its caller has reckoned with our strides, and may reach any part of the memory.
        offset = _core._location(x)[1] - _core._location(whole)[1]
        host = _core._bytes_from(whole).get()
        host.flags.writeable = False
        return np.ndarray(x.shape, x.dtype, host, offset, x.strides)
    key = id(host)
    _origins[key] = weakref.ref(host, lambda _, pop=_origins.pop: pop(key)), weakref.ref(whole)  # type: ignore[misc]
    host.flags.writeable = False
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
