"""The stored form of arrays and of other objects, and the version of that form.

Pickles name public paths only: the loaders here by `cgpuarray.pickling`. An array is stored as a
NumPy array, and any other object as its attributes. A change to either that an earlier release
would misread raises FORMAT, and adds a folder of samples to tests/data.
"""

import pickle
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray

FORMAT = 2


def _check(version: int) -> None:
    if version > FORMAT:
        raise pickle.UnpicklingError(
            f"this pickle has cgpuarray's format {version}, but this release reads only up to "
            f"format {FORMAT}; upgrade cgpuarray to open it"
        )


def load_array(
    host: np.ndarray[Any, Any], subclass: type[ndarray] | None = None, version: int = 1
) -> ndarray:
    """Put a stored array on the current device."""
    _check(version)
    array = _core.asarray(host)
    return array if subclass is None else array.view(subclass)


def load_scalar(host: np.ndarray[Any, Any], version: int = 1) -> ndarray:
    """The same for a 0-d array that stands for a scalar."""
    _check(version)
    return _core._as_scalar(_core.asarray(host))


def load_object(cls: type[Any], version: int) -> Any:
    """Make a blank object, before `pickle` reads its state."""
    _check(version)
    return object.__new__(cls)


def reduce(self: ndarray) -> tuple[Any, ...]:
    """Describe the array for `pickle`. Its device is left out, so that it opens on any."""
    if _core._is_scalar(self):
        return load_scalar, (self.get(), FORMAT)
    if type(self) is ndarray:
        return load_array, (self.get(), None, FORMAT)
    return load_array, (self.get(), type(self), FORMAT), self.__getstate__()


class Versioned:
    """Puts the version in an object's pickle. One that holds an array has it there already."""

    def __reduce__(self) -> tuple[Any, ...]:
        return load_object, (type(self), FORMAT), self.__getstate__()
