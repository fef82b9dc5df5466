"""Distances between points, as in `scipy.spatial.distance`.

Results are float64. Distances come from the differences of coordinates, so they keep their digits
far from the origin. With up to four coordinates they fuse with what reads them.
"""

from ..._base import homes as _homes
from ._distance import cdist, pdist, squareform

__all__ = ["cdist", "pdist", "squareform"]

_homes.publish(__name__)
