"""Permutations of given data, and samples from it."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.arguments import ArrayLike, check_out, deliver
from .._base.dtypes import finfo
from .._base.warnings import warn
from .._core import _RandomSource, asarray, asnumpy, ndarray
from .._routines.indexing.take_put import take, take_along_axis
from .._routines.math import ufuncs as uf
from .._routines.math.cumulative import cumsum
from .._routines.sorting.sets import unique
from .._routines.sorting.sort_search import argsort, searchsorted, sort
from ._parameters import Size, as_array, as_shape, converted, refuse
from ._seeded.host import can_upload

_FULLY_SORTED = 1 << 16  # Up to this population, a whole permutation costs next to nothing.


def _order(source: _RandomSource, shape: Size, axis: int = -1) -> ndarray:
    """Indices that permute each line along `axis`. Keys of 64 bits all but never tie."""
    return argsort(source.draw("bits64", shape), axis)


def permutation(source: _RandomSource, x: ArrayLike, axis: int) -> ndarray:
    """See `Generator.permutation`."""
    if not isinstance(x, int | np.integer):
        x = as_array(x)
        if x.ndim and not can_upload(x.dtype):
            return x.take(asnumpy(_order(source, x.shape[axis])), axis)
        x = asarray(x)
        if x.ndim or x.dtype.kind not in "iu":
            axis = normalize_axis_index(axis, x.ndim)
            return take(x, _order(source, x.shape[axis]), axis)
    return _order(source, max(operator.index(x), 0))


def permuted(source: _RandomSource, x: ArrayLike, axis: int | None, out: ndarray | None) -> ndarray:
    """See `Generator.permuted`."""
    x = asarray(x)
    if out is not None:
        check_out(out, x.shape)
    if axis is None:
        result = permutation(source, x.reshape(-1), 0).reshape(x.shape)
    else:
        axis = normalize_axis_index(axis, x.ndim)
        result = take_along_axis(x, _order(source, x.shape, axis), axis)
    return result if out is None else deliver(result, out, "safe")


def shuffle(source: _RandomSource, x: Any, axis: int) -> None:
    """See `Generator.shuffle`."""
    length = len(x)
    if isinstance(x, ndarray | np.ndarray):
        axis = normalize_axis_index(axis, x.ndim)
        if not x.flags.writeable:
            raise ValueError("array is read-only")
        order = _order(source, x.shape[axis])
        if isinstance(x, ndarray):
            x[...] = take(x, order, axis)
        else:
            x[...] = x.take(asnumpy(order), axis)
        return
    if axis != 0:
        raise NotImplementedError("Axis argument is only supported on ndarray objects")
    if not isinstance(x, Sequence):
        warn(f"shuffling a {type(x).__name__!r}, which is not a Sequence, may duplicate its items")
    for place, item in enumerate([x[i] for i in _order(source, length).tolist()]):
        x[place] = item


def _probabilities(p: ArrayLike, population: int, distinct: int) -> ndarray:
    """Check that `p` sums to 1 as closely as its dtype allows, with `distinct` items possible."""
    given = as_array(p)
    narrow = given.dtype.kind not in "biu" and given.dtype.itemsize < 8
    slack = math.sqrt(finfo(given.dtype if narrow else np.float64).eps)
    given = converted(given, "p", np.float64)
    if given.ndim != 1:
        raise ValueError(f"p must be 1-dimensional: got shape {given.shape}")
    if given.size != population:
        raise ValueError(f"a and p must have same size: got {population} and {given.size}")
    total = float(given.sum())
    refuse(math.isnan(total), "Probabilities contain NaN", total)
    refuse(given < 0, "Probabilities are not non-negative", given)
    refuse(abs(total - 1) > slack, "Probabilities do not sum to 1", total)
    if distinct:
        possible = (given > 0).sum()
        refuse(possible < distinct, "Fewer non-zero entries in p than size", possible, distinct)
    return asarray(given)


def _distinct(source: _RandomSource, population: int, wanted: int) -> ndarray:
    """Different numbers below `population`, in time and memory proportional to `wanted`."""
    if population <= max(_FULLY_SORTED, 4 * wanted):
        return _order(source, population)[:wanted].copy()
    while True:
        # Repeats take under a seventh of these draws, so a second turn is very rare.
        drawn = source.draw("bounded", wanted + wanted // 4 + 32, population - 1)
        _, firsts = unique(drawn, return_index=True)
        if firsts.size >= wanted:
            return take(drawn, sort(firsts)[:wanted])


def _chosen(
    source: _RandomSource, population: int, size: Size, replace: bool, p: ArrayLike
) -> ndarray:
    shape = as_shape(size)
    wanted = math.prod(shape)
    if population <= 0 and wanted:
        raise ValueError(f"cannot take samples from a population of {population}")
    if not replace and wanted > max(population, 0):
        raise ValueError(
            "Cannot take a larger sample than population when replace is False: "
            f"got {wanted} from {population}"
        )
    if p is not None:
        p = _probabilities(p, population, 0 if replace else wanted)
    if wanted == 0:
        return _core.empty(shape, np.int64)
    if replace and p is None:
        return source.draw("bounded", shape, population - 1)
    if replace:
        edges = cumsum(p)
        return searchsorted(edges / edges[-1], source.draw("uniform64", shape), "right")
    if p is None:
        return _distinct(source, population, wanted).reshape(shape)
    # The order in which exponential clocks of rates p ring is that of drawing one at a time.
    times = uf.log(source.draw("exponential64", population)) - uf.log(p)
    return argsort(times)[:wanted].copy().reshape(shape)


def choice(
    source: _RandomSource, a: ArrayLike, size: Size, replace: bool, p: ArrayLike, axis: int
) -> ndarray:
    """See `Generator.choice`."""
    a = as_array(a)
    if a.ndim > 0 and not can_upload(a.dtype):
        return a.take(asnumpy(_chosen(source, a.shape[axis], size, replace, p)), axis)
    if a.ndim > 0:
        a, axis = asarray(a), normalize_axis_index(axis, a.ndim)
        return take(a, _chosen(source, a.shape[axis], size, replace, p), axis)
    if a.dtype.kind not in "biu":
        raise ValueError(f"a must be a sequence or an integer, not {a.item()!r}")
    population = int(a)
    refuse(population > 2**63, "a does not fit an int64", population, error=OverflowError)
    return deliver(_chosen(source, population, size, replace, p), None)
