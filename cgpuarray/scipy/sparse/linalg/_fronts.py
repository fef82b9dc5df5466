"""Multifrontal elimination along the tree of a nested dissection.

Each node has a dense *front*: its own unknowns, and those higher up that its subtree touches. The
fronts of a level are padded to one size, and are eliminated as a stack. Pivots are chosen only
among a node's own unknowns, so a solution must be checked.
"""

from typing import NamedTuple

from .... import _core, linalg
from ...._core import ndarray, where
from ...._routines.sorting.sets import unique
from .._pattern import INT64, blank, iota, take
from ._ordering import dissect

_LEAF = 64  # The most unknowns in a node at the bottom.


class _Level(NamedTuple):
    """Each front is a row of the arrays. The unknown n pads them."""

    size: int  # How many places are for a node's own unknowns, which come first.
    unknowns: ndarray
    sources: ndarray  # For each child, each unknown's place in its Schur complement, or -1.
    entries: ndarray  # Which of the matrix's belong to this level, and their flat places in it.
    places: ndarray


def _joined(*vectors: ndarray) -> ndarray:
    return _core._concatenate(vectors, 0, None)


def _level(
    n: int, depth: int, level: ndarray, node: ndarray, i: ndarray, j: ndarray, below: _Level | None
) -> _Level:
    """The fronts at `depth`, given the level and the node of each unknown."""
    count, own = 1 << depth, _core._compact(level == depth)
    entries = _core._compact(take(level, i).clip(take(level, j)) == depth)
    i, j = take(i, entries), take(j, entries)
    home = take(node, where(take(level, i) == depth, i, j))
    handed = blank(i, (2 * count, 0)) if below is None else below.unknowns[:, below.size :]
    filled = _core._compact((handed < n).ravel())
    child, source = divmod(filled, max(handed.shape[1], 1))
    fronts = _joined(home, home, child >> 1, take(node, own))
    wanted = _joined(i, j, take(handed.ravel(), filled), own)
    # A front has two runs of keys: for its own unknowns, and for the others.
    keys, found = unique(
        (2 * fronts + (take(level, wanted) < depth)) * n + wanted, return_inverse=True
    )
    starts = _core._search(keys, iota(keys, 2 * count + 1) * n, False)
    size, rest = (starts[1:] - starts[:-1]).reshape(count, 2).max(0).clip(1).tolist()
    run, width = keys // n, size + rest
    slots = iota(keys, keys.size) - take(starts, run) + (run & 1) * size
    unknowns = _core.full_like(keys, n, shape=(count, width))
    unknowns[run >> 1, slots] = keys % n
    slots, sources, e = (
        take(slots, found),
        _core.full_like(keys, -1, shape=(2, count, width)),
        i.size,
    )
    sources[child & 1, child >> 1, slots[2 * e : 2 * e + child.size]] = source
    return _Level(
        size, unknowns, sources, entries, (home * width + slots[:e]) * width + slots[e : 2 * e]
    )


def _analysed(n: int, i: ndarray, j: ndarray, depth: int, searches: bool) -> list[_Level]:
    """The levels from the bottom up; or one dense front, if a level would be larger than that."""
    level, node = dissect(n, i, j, depth, searches) if depth else [blank(i, n, INT64)] * 2
    levels: list[_Level] = []
    for step in range(depth, -1, -1):
        levels.append(_level(n, step, level, node, i, j, levels[-1] if levels else None))
        if step and levels[-1].unknowns.shape[1] ** 2 << step > n * n:
            return _analysed(n, i, j, 0, False)
    return levels


def _from_children(sources: ndarray, below: ndarray, square: bool) -> ndarray:
    """Add up what the two children of each front hand on: Schur complements, or right sides."""
    parts, parents = [], iota(sources, sources.shape[1])[:, None]
    for side, source in enumerate(sources):
        key, present = (2 * parents + side, source.clip(0)), source[..., None] >= 0
        if square:
            key = key[0][..., None], key[1][..., None], key[1][:, None]  # type: ignore[assignment]
            present = present & (source[:, None] >= 0)
        parts.append(where(present, take(below, key), 0))
    return parts[0] + parts[1]


class Fronts:
    """The factors of a matrix, from triplets that do not repeat, with int64 coordinates.

    Raises LinAlgError if the block of some node's own unknowns is singular.
    """

    def __init__(self, n: int, i: ndarray, j: ndarray, data: ndarray, searches: bool) -> None:
        self._steps, complement = [], None
        for size, unknowns, sources, entries, places in _analysed(
            n, i, j, ((n - 1) // _LEAF).bit_length(), searches
        ):
            shape = *unknowns.shape, unknowns.shape[1]
            front = (
                blank(data, shape)
                if complement is None
                else _from_children(sources, complement, True)
            )
            front = _core.asarray(front, order="C")
            front.reshape(-1)[places] += take(data, entries)
            front.reshape(len(front), -1)[:, :: shape[1] + 1][:, :size] += unknowns[:, :size] == n
            inverse, lower = linalg.inv(front[:, :size, :size]), front[:, size:, :size].copy()
            upper = inverse @ front[:, :size, size:]
            complement = front[:, size:, size:] - lower @ upper
            _core.evaluate(lower, upper, complement)
            del front
            self._steps.append(
                (unknowns[:, :size], unknowns[:, size:], sources, inverse, lower, upper)
            )

    def solve(self, b: ndarray) -> ndarray:
        """The solution for columns."""
        x, handed, partial = _joined(b, blank(b, (1, b.shape[1]))), None, []
        for own, _, sources, inverse, lower, _ in self._steps:
            if handed is None:
                partial.append(inverse @ take(x, own))
                handed = -(lower @ partial[-1])
            else:
                sums, size = _from_children(sources, handed, False), own.shape[1]
                partial.append(inverse @ (take(x, own) + sums[:, :size]))
                handed = sums[:, size:] - lower @ partial[-1]
        for own, others, _, _, _, upper in reversed(self._steps):
            x[own] = partial.pop() - upper @ take(x, others)
        return x[:-1]
