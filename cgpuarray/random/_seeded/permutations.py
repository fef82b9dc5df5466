"""NumPy's shuffle, in parallel.

From the last place down, it swaps each with a *partner*: that place itself, or one before it.
"""

import numpy as np

from ... import _core
from ..._core import ndarray, where
from ..._routines.indexing.take_put import take
from ..._routines.manipulation.joining import concatenate
from ..._routines.math.cumulative import cumsum
from ..._routines.sorting.sort_search import sort_rows
from .stream import Stream, is_large, is_left_to_numpy

_HOSTS_SHARE = 16  # A round of `_partners` costs as much as so many of the least large draws.
_USUALLY_ACCEPTED = 0.7


def _masked(words: ndarray, limits: ndarray) -> ndarray:
    """As many low bits of each word as its limit has."""
    for shift in (1, 2, 4, 8, 16):
        limits = limits | limits >> shift
    return words & limits


def _partners(stream: Stream, top: int) -> ndarray:
    """Draw the partners of `top` and of the next places down: as many as ``top - 1`` words give.

    A word is rejected if it exceeds the place whose turn it is, which depends on the rejections
    before it. Each pass corrects the places from the last one's decisions, and so settles at
    least one more word. In practice the errors shrink so fast that about twenty settle them all.
    """
    words = stream.integers(0, 2**32 - 1, (top - 1,), np.dtype(np.uint32)).view(np.int32)
    places = top - (_core._iota(top - 1) * _USUALLY_ACCEPTED).astype(np.int32)
    accepted = _masked(words, places) <= places
    while True:
        places = top + accepted.astype(np.int32) - cumsum(accepted, dtype=np.int32)
        partners = _masked(words, places)
        assumed, accepted = accepted, partners <= places
        if not (assumed != accepted).any():
            return partners[accepted]


def _swapped(partners: ndarray, rest: ndarray) -> ndarray:
    """The order that swaps with `partners` leave in the last places, and then `rest` in the first.

    A swap takes from its partner what the swap before it with that partner put there. That is what
    the other's own place held at its turn, which was put there in the same way, and so on.
    """
    partners, places = sort_rows(partners, places=True)
    places = places.astype(np.int32) + rest.size
    # For each place, the last one to be swapped into it; then the start of that chain.
    held = _core._iota(rest.size + places.size).astype(np.int32)
    held[partners[::-1]] = places[::-1]
    while True:
        nearer, held = held, take(held, held, mode="clip")
        if not (nearer != held).any():
            break
    brought = take(held, places[1:], mode="clip")
    taken = concatenate(
        [where(partners[1:] == partners[:-1], brought, partners[:-1]), partners[-1:]]
    )
    order = _core.empty(held.size, np.int64)
    order[places] = taken
    order[: rest.size] = take(held, rest, mode="clip")
    return order


def order(stream: Stream, length: int, name: str) -> ndarray:
    """``permutation(length)``, for the method `name`."""
    parts: list[ndarray] = []
    if not (length < 2**31 and stream.reaches_device()):
        stream.warn_if_large(name, length)
    elif is_large(length // (4 * _HOSTS_SHARE)) and not is_left_to_numpy():
        while is_large(length // _HOSTS_SHARE):
            parts.append(_partners(stream, length - 1))
            length -= parts[-1].size
    rest = _core.asarray(stream.host.permutation(length))
    return _swapped(concatenate(parts)[::-1], rest) if parts else rest
