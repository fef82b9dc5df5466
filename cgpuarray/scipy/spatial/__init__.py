"""Distances between points, as in `scipy.spatial`."""

from . import distance as distance

__all__ = ["distance"]
