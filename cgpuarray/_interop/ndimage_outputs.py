"""Parts of `scipy.ndimage` ignore an output that is no NumPy array, so ours is made to raise.

They ask `isinstance`, in which an object has no say. It is replaced in those two modules, which
also reaches the functions that a program has imported by name already.
"""

from typing import Any

import numpy as np
from scipy.ndimage import _measurements, _morphology

from .._core import ndarray


def _is_instance(x: Any, kinds: Any) -> bool:
    if kinds is np.ndarray and isinstance(x, ndarray):
        raise TypeError(
            "scipy.ndimage cannot write to a device array; use the array that it returns, or call "
            "cgpuarray.scipy.ndimage"
        )
    return isinstance(x, kinds)


for _module in (_measurements, _morphology):
    vars(_module)["isinstance"] = _is_instance
