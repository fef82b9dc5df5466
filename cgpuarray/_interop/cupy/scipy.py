"""The top of `cupyx.scipy`, whose modules are those of `cgpuarray.scipy`."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np

from . import arrays

__all__ = ["get_array_module"]


def get_array_module(*args: Any) -> ModuleType:
    """Return `cupyx.scipy` if any argument is on a device, and otherwise `scipy`."""
    importlib.import_module("cupy")
    on_host = arrays.get_array_module(*args) is np
    return importlib.import_module("scipy" if on_host else "cupyx.scipy")
