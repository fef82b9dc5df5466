"""Integrals of samples, as in `scipy.integrate`."""

import numpy as _numpy

from ..._base import dispatch as _dispatch
from ..._base import homes as _homes
from ._samples import cumulative_trapezoid, simpson, trapezoid

__all__ = ["cumulative_trapezoid", "simpson", "trapezoid"]

_homes.publish(__name__)
# SciPy's `trapezoid` respects a mask, as NumPy's does.
_dispatch.install(globals(), _numpy)
