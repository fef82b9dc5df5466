"""Orders of elimination, for the graph that has an edge for each entry of a square matrix.

Breadth-first searches are sequential, and are left to SciPy on the host. They see only the pattern.
"""

from typing import Any

import numpy as np

from .... import _core
from ...._core import asarray, ndarray, where
from ...._routines.indexing.ufunc_at import update_slots
from ...._routines.math import ufuncs as uf
from ..._host import scipys
from .._pattern import INT64, Pattern, blank, fresh, iota, take

Host = np.ndarray[Any, Any]


def _scipy_sparse() -> Any:
    return scipys("sparse", "Ordering a sparse matrix")


def _host_graph(n: int, i: ndarray, j: ndarray) -> Any:
    """Each edge in both directions."""
    ends = _core._concatenate([i, j], 0, None), _core._concatenate([j, i], 0, None)
    rows = Pattern((n, n), ends[1], rows=ends[0]).grouped(False)[0]
    parts = np.ones(rows.size), rows.indices.get(), rows.indptr.get()
    graph = _scipy_sparse().csr_array(parts, (n, n))
    graph.sum_duplicates()  # SciPy 1.17's connected_components may never return on repeated edges.
    return graph


def narrow_places(n: int, i: ndarray, j: ndarray) -> ndarray:
    """Each vertex's place in the reverse Cuthill-McKee order, which makes a narrow band."""
    order = _scipy_sparse().csgraph.reverse_cuthill_mckee(_host_graph(n, i, j), True)
    return asarray(np.argsort(order), device=i.device)


def _sweeps(graph: Any) -> Host:
    """Each vertex's rank in searches from several far corners of its component, a row for each."""
    sparse, n = _scipy_sparse(), graph.shape[0]
    count, labels = sparse.csgraph.connected_components(graph, connection="strong")
    own, sizes = np.arange(n), np.bincount(labels)
    # One more vertex leads to a start in each component.
    indices = np.r_[graph.indices, np.zeros(count, graph.indices.dtype)]
    indptr = np.r_[graph.indptr, [len(indices)]].astype(indices.dtype)
    rooted = sparse.csr_array((np.ones(len(indices)), indices, indptr), (n + 1, n + 1))

    def ranks_from(scores: Host) -> Host:
        best, ranks = np.zeros(count, INT64), np.empty(n, INT64)
        np.maximum.at(best, labels, scores * n + own)
        rooted.indices[-count:] = best % n
        order = sparse.csgraph.breadth_first_order(rooted, n, return_predecessors=False)[1:]
        ranks[order[np.argsort(labels[order], kind="stable")] if count > 1 else order] = own
        return ranks

    along = ranks_from(ranks_from(own))
    # The other starts lie at the rim of the layers halfway along, so that they cut across those.
    halfway = abs(along - (sizes.cumsum() - sizes / 2)[labels]) < sizes[labels] / 40
    first = ranks_from(halfway * ranks_from(halfway * own))
    second = ranks_from(halfway * first)
    return np.stack([along, first, second, ranks_from(halfway * np.minimum(first, second))])


def dissect(n: int, i: ndarray, j: ndarray, depth: int, searches: bool) -> tuple[ndarray, ndarray]:
    """Nested dissection: each vertex's level in a binary tree, and its node's number in the level.

    No edge joins two nodes unless one is above the other. Each part is halved in whichever order
    cuts the fewest edges: that of the numbers, or with `searches` one of the sweeps.
    """
    own, degrees = iota(i, n, INT64), blank(i, n, INT64)
    for ends in (i, j):
        update_slots(uf.add, degrees, ends, 1)
    # A vertex that is joined to much of the graph belongs at the root, and would mislead a search.
    level = where(degrees > 200 + 40 * i.size // n, 0, depth)
    live = _core._compact((i != j) & (take(level, i) == depth) & (take(level, j) == depth))
    i, j, ranks, part = take(i, live), take(j, live), own[None], blank(own, n)
    if searches and i.size:
        sweeps = asarray(_sweeps(_host_graph(n, i, j)), device=i.device)
        ranks = _core._concatenate([ranks, sweeps], 0, None)
    choices = iota(own, len(ranks))[:, None]
    for step in range(depth):
        halves, cuts = fresh(own, ranks.shape), blank(own, len(ranks) << step)
        halves[choices, _core._sort(part * n + ranks, False, False, True)[1]] = (
            own << step + 1
        ) // n
        is_live = (take(level, i) == depth) & (take(level, j) == depth)
        is_cut = is_live & (take(halves, (choices, i)) != take(halves, (choices, j)))
        update_slots(uf.add, cuts, where(is_cut, (choices << step) + take(part, i), -1), 1)
        part = take(halves, (take(cuts.reshape(len(ranks), -1).argmin(0), part), own))
        left, right = take(part, i), take(part, j)
        separator = where(is_live & (left != right), where(left > right, i, j), -1)
        update_slots(uf.minimum, level, separator, step)
    return level, part >> depth - level
