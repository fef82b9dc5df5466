"""The functions and constants of ``cupy.cudnn``, on top of `cgpuarray.nn`, for existing code."""

from ._cudnn import *  # noqa: F403
from ._cudnn import __all__ as __all__
from ._cudnn import _missing

globals()["__getattr__"] = _missing
