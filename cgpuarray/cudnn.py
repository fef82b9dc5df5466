"""The functions and constants of ``cupy.cudnn``, on top of `cgpuarray.nn`, for existing code."""

from ._base import homes as _homes
from ._interop.cupy_cudnn import *  # noqa: F403
from ._interop.cupy_cudnn import __all__ as __all__
from ._interop.cupy_cudnn import _missing

globals()["__getattr__"] = _missing

_homes.publish(__name__)
