"""The product of two sparse matrices. Each element adds its terms in a fixed order."""

import itertools

from ... import _core
from ..._core import asarray, ndarray, where
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan
from ._pattern import (
    INT64,
    Entries,
    Pattern,
    blank,
    fresh,
    index_name,
    iota,
    owners,
    running,
    stacked,
    take,
)
from ._products import for_kernel, number_defines, product_dtypes

_MOST_TERMS = 2**26  # That are in memory at a time.
_LONGEST_MERGED = 16  # A term searches once for each entry of its row; past this, a sort is faster.


def _sorted_product(a: Entries, b: Entries) -> Entries:
    """List every term of the product, sort them, and add those that meet."""
    (chosen, values), owner = b.of_rows(a.pattern.indices)
    shape = a.pattern.shape[0], chosen.shape[1]
    terms = Pattern(shape, chosen.indices, rows=take(a.pattern.rows(), owner))
    return Entries(terms, take(a.data, owner) * values).summed().in_form(True)


def _merged_product(a: Entries, b: Entries, before: ndarray, terms: int) -> Entries:
    """`before` counts the terms before each entry of `a`.

    A row first gets a place for each of its terms. Those left over hold zeros, and are dropped.
    """
    (left, _), (right, _) = a, b
    shape, (result, work) = (
        (left.shape[0], right.shape[1]),
        product_dtypes(a.data.dtype, b.data.dtype),
    )
    if terms == 0:
        return Entries.none(shape, blank(a.data, 0, result))
    index = INT64 if INT64 in (left.dtype, right.dtype) or terms >= 2**31 else left.dtype
    before, indices, sums = (
        asarray(before, index),
        fresh(before, terms, index),
        blank(before, terms, work),
    )
    indptr = take(before, left.indptr)
    defines = number_defines(work, work) | {"cg_index": index_name(index)}
    file, sizes = "kernels/sparse/times_sparse.cu", {"terms": terms, "longest": _LONGEST_MERGED}
    Plan(file, "cg_sparse_times_sparse", defines, -(-terms // 256), 256, **sizes).launch(
        owners=owners(before, terms),
        rows=asarray(left.rows(), index),
        before=before,
        starts=asarray(take(right.indptr, left.indices), index),
        a_indptr=asarray(left.indptr, index),
        b_indices=asarray(right.indices, index),
        a_values=for_kernel(a.data, work),
        b_values=for_kernel(b.data, work),
        indices=indices,
        sums=sums,
    )
    if left.longest > _LONGEST_MERGED:
        long = _core._compact(left.lengths() > _LONGEST_MERGED)
        pattern, data = _sorted_product(a.of_rows(long)[0], b)
        shifts = take(indptr, long) - pattern.indptr[:-1]
        places = take(shifts, pattern.rows()) + iota(indptr, pattern.size)
        indices[places], sums[places] = pattern.indices, data
    spread = Pattern(shape, indices, indptr, canonical=True)
    return Entries(spread, asarray(sums, result)).without_zeros()


def scaled(a: Entries, scales: ndarray, of_rows: bool) -> Entries:
    """The product with a diagonal matrix, whose zeros are no entries: they clear a NaN too."""
    factors = take(scales, a.pattern.rows() if of_rows else a.pattern.indices)
    return Entries(a.pattern, where(factors == 0, False, a.data * factors)).without_zeros()


def times_sparse(a: Entries, b: Entries) -> Entries:
    """The product of compressed rows, canonical and without zeros."""
    b, rows = b.summed(), a.pattern.shape[0]
    before = running(take(b.pattern.lengths(), a.pattern.indices), INT64)
    if (terms := int(before[-1])) <= _MOST_TERMS:
        return _merged_product(a, b, before, terms)
    wanted = iota(before, -(-terms // _MOST_TERMS)) * _MOST_TERMS
    cuts = uf.minimum(_core._search(take(before, a.pattern.indptr), wanted, False), rows)
    parts = []
    for start, stop in itertools.pairwise(sorted({*cuts.tolist(), rows})):
        part, first = a.of_range(start, stop), int(a.pattern.indptr[start])
        own = before[first : first + part.pattern.size + 1] - before[first]
        parts.append(_merged_product(part, b, own, int(own[-1])))
    return stacked(parts)
