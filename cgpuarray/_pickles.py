"""The stored form of an array: a NumPy array, and a function here that puts it on a device.

Pickles name this module and its two loaders, so every release must keep them as they are.
"""

from typing import Any

import numpy as np

from . import _core
from ._core import ndarray


def load_array(host: np.ndarray[Any, Any], subclass: type[ndarray] | None = None) -> ndarray:
    """Put a stored array on the current device."""
    array = _core.asarray(host)
    return array if subclass is None else array.view(subclass)


def load_scalar(host: np.ndarray[Any, Any]) -> ndarray:
    """The same for a 0-d array that stands for a scalar."""
    return _core._as_scalar(_core.asarray(host))


def reduce(self: ndarray) -> tuple[Any, ...]:
    """Describe the array for `pickle`. Its device is left out, so that it opens on any."""
    if _core._is_scalar(self):
        return load_scalar, (self.get(),)
    if type(self) is ndarray:
        return load_array, (self.get(),)
    return load_array, (self.get(), type(self)), self.__getstate__()
