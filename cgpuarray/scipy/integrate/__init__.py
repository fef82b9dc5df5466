"""Integrals of samples, as in `scipy.integrate`."""

from ..._base import homes as _homes
from ._samples import cumulative_trapezoid, simpson, trapezoid

__all__ = ["cumulative_trapezoid", "simpson", "trapezoid"]

_homes.publish(__name__)
