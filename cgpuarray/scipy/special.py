"""`scipy.special` on the device. These are the functions of `cgpuarray.special`."""

from .. import special as _special
from ..special import *

__all__ = [name for name in _special.__all__ if not name.startswith("gelu")]
