"""Linear algebra, as in `numpy.linalg`."""

from numpy.linalg import LinAlgError as LinAlgError

from ._norms import *

__all__ = sorted(name for name in globals() if not name.startswith("_"))
