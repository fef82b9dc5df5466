"""The real roots of all the pieces of a piecewise polynomial at once.

Between two roots of its derivative a polynomial is monotone, so bisection finds its one root there.
"""

import math

from ... import _core
from ..._core import ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import sort

_SIGN = -(2**63)
_FARTHEST = 1e60  # How far an end piece is followed.
_NEAR = 1e-12  # Roots closer than this, relative to their piece, are one.


def _value(c: list[ndarray], t: ndarray) -> ndarray:
    total = c[0] + 0 * t
    for term in c[1:]:
        total = total * t + term
    return total


def _ranked(bits: ndarray) -> ndarray:
    """Between the bits of doubles and integers of the same order, in either direction."""
    return where(bits < 0, _SIGN - bits, bits)


def _bisect(c: list[ndarray], low: ndarray, high: ndarray) -> ndarray:
    """Halving the count of doubles in a bracket closes any in 64 steps."""
    rising = _value(c, high) > _value(c, low)
    left, right = _ranked(low.view("int64")), _ranked(high.view("int64"))
    for _ in range(64):
        middle = (left >> 1) + (right >> 1) + (left & right & 1)
        value = _value(c, _ranked(middle).view(float))
        short = where(rising, value < 0, value > 0)
        left, right = where(short, middle, left), where(short, right, middle)
        _core.evaluate(left, right)
    return _ranked(right).view(float)


def _roots(c: list[ndarray], low: ndarray, high: ndarray) -> ndarray:
    """A row for each piece, ascending but for NaN where there is no root."""
    if len(c) == 1:
        return low[:, :0]
    turns = _roots([term * (len(c) - 1 - j) for j, term in enumerate(c[:-1])], low, high)
    edges = sort(concatenate([low, where(turns == turns, turns, high), high], 1))
    values = _value(c, edges)
    # Rounding may hide a root at a turning point or at an end.
    noise = _value([abs(term) for term in c], abs(edges)) * (len(c) * 2.0**-52)
    signs = where(abs(values) <= noise, 0, uf.sign(values))
    before, after = signs[:, :-1], signs[:, 1:]
    inside = where(before * after < 0, _bisect(c, edges[:, :-1], edges[:, 1:]), math.nan)
    return where(before == 0, edges[:, :-1], where(after == 0, edges[:, 1:], inside))


def real_roots(c: ndarray, x: ndarray, y: float, jumps: bool, extrapolate: bool) -> ndarray:
    """What `PPoly.solve` gives for values with no axes."""
    terms = [*c[:-1, :, None], c[-1, :, None] - y]
    start, width, piece = x[:-1, None], (x[1:] - x[:-1])[:, None], arange(len(x) - 1)[:, None]
    far = uf.copysign(_FARTHEST ** min(1, 4 / len(c)), x[-1] - x[0])
    first = where((piece == 0) & extrapolate, -far, 0)
    last = where((piece == len(x) - 2) & extrapolate, far, width)
    roots = _roots(terms, uf.minimum(first, last), uf.maximum(first, last))
    roots = where(far > 0, roots, roots[:, ::-1])
    flat = (concatenate(terms, 1) == 0).all(1, keepdims=True)
    arrives = concatenate([0 * width[:1], _value(terms, width)[:-1]])
    jump = (arrives * terms[-1] < 0) & jumps

    places = concatenate([start, start + roots, math.nan * start], 1)
    kept = concatenate([jump | flat, (roots == roots) & ~flat, flat], 1) & (width != 0)
    slack = _core.broadcast_to(_NEAR * abs(width), places.shape)
    places, slack = places[kept], slack[kept]
    repeats = abs(places[1:] - places[:-1]) <= slack[1:]
    return concatenate([places[:1], places[1:][~repeats]])
