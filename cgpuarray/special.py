"""Special functions, under SciPy's names where it has them. Each is a ufunc, and fuses."""

from . import _core

globals().update(_core._special)
__all__ = list(_core._special)
