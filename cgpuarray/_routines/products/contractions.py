"""Sums of products over labelled axes: the engine of `einsum` and `tensordot`."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ... import _core
from ..._base.arguments import working_dtype
from ..._core import asarray, ndarray
from ..math import ufuncs as uf

Labels: TypeAlias = tuple[Hashable, ...]

# So many products cost less than a launch, however they are computed.
SMALL = 2**16
# A stack of matrix products, each with no more multiplications than this, is bound by memory.
_TINY_PRODUCT = 256


class Term(NamedTuple):
    """An array with a distinct label for each axis. Equal labels stand for equal lengths."""

    array: ndarray
    labels: Labels


def aligned(term: Term, labels: Labels) -> ndarray:
    """View a term with an axis for each of `labels`, which has length 1 if the term lacks it."""
    if term.labels == labels:
        return term.array
    array = term.array.transpose([term.labels.index(x) for x in labels if x in term.labels])
    if array.ndim == len(labels):
        return array
    return array[tuple(slice(None) if x in term.labels else None for x in labels)]


def multiply_and_sum(terms: Sequence[Term], kept: Labels, dtype: np.dtype[Any]) -> Term:
    """Contract in one fused kernel, which stores no product. Halves give float32."""
    wide = working_dtype(dtype)
    widest = max(terms, key=lambda term: term.array.size)
    labels = tuple(dict.fromkeys(x for term in (widest, *terms) for x in term.labels))
    summed = tuple(d for d, x in enumerate(labels) if x not in kept)
    labels = labels if summed else kept
    product = asarray(aligned(terms[0], labels), wide)
    for term in terms[1:]:
        product = uf.multiply(product, aligned(term, labels), dtype=wide)
    if summed:
        product = product.sum(summed, wide)
    return Term(product, tuple(x for x in labels if x in kept))


def _without_own_labels(term: Term, needed: Labels, dtype: np.dtype[Any]) -> Term:
    kept = tuple(x for x in term.labels if x in needed)
    return term if kept == term.labels else multiply_and_sum([term], kept, dtype)


def contract(a: Term, b: Term, kept: Labels, dtype: np.dtype[Any], is_last: bool = True) -> Term:
    """Sum the products of two terms of `dtype` over the labels that are not `kept`.

    The result's labels may be in any order. Halves give float32, unless it `is_last`: then they
    may come rounded already.
    """
    a = _without_own_labels(a, kept + b.labels, dtype)
    b = _without_own_labels(b, kept + a.labels, dtype)
    lengths = dict(zip(a.labels + b.labels, a.array.shape + b.array.shape, strict=True))
    free = [x for x in kept if (x in a.labels) != (x in b.labels)]
    if free and free[0] in b.labels:  # So that the product is laid out as `kept` is.
        a, b = b, a
    stack = tuple(x for x in kept if x not in free)
    rows = tuple(x for x in free if x in a.labels)
    columns = tuple(x for x in free if x in b.labels)
    larger = a if a.array.size >= b.array.size else b
    inner = tuple(x for x in larger.labels if x not in kept)
    m, n, k = (math.prod(lengths[x] for x in group) for group in (rows, columns, inner))
    if min(m, n, k) <= 1 or m * n * k <= _TINY_PRODUCT:
        return multiply_and_sum([a, b], kept, dtype)

    depth = tuple(lengths[x] for x in stack)
    left = aligned(a, stack + rows + inner).reshape(*depth, m, k)
    right = aligned(b, stack + inner + columns).reshape(*depth, k, n)
    product = _core.matmul(left, right, dtype=None if is_last else working_dtype(dtype))
    labels = stack + rows + columns
    return Term(product.reshape([lengths[x] for x in labels]), labels)
