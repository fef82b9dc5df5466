"""The discrete distributions of one variable that `Generator` and `RandomState` share."""

import builtins
import contextlib
import operator
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike, deliver
from .._core import ndarray
from .._routines.math import ufuncs as uf
from ._drawer import Drawer
from ._parameters import (
    ABOVE_ONE,
    MOST_POISSON_MEAN,
    POISSON_MEAN,
    POSITIVE_NUMBER,
    POSSIBLE,
    PROBABILITY,
    UNCERTAIN,
    Parameter,
    Size,
    as_array,
    as_shape,
    count,
    integer_limits,
    placed,
    real,
    refuse,
    size_for,
)

MOST_IN_URN = 10**9 - 1  # NumPy's limit for a `Generator`.


def _bound(value: ArrayLike) -> Any:
    """An int, or an array of integers on the host or the device. Floats are truncated."""
    if type(value) is int:
        return value
    array = as_array(value)
    if isinstance(array, np.ndarray) and array.ndim == 0:
        return int(array)
    if array.dtype.kind in "iu":
        return array
    if isinstance(value, list | tuple) and isinstance(array, np.ndarray):
        # NumPy makes floats of a list that mixes small ints with those of 64 bits.
        array = np.array(value, object)
    if array.dtype == object:
        exact = np.frompyfunc(int, 1, 1)(array)
        for dtype in (np.int64, np.uint64):
            with contextlib.suppress(OverflowError):
                return exact.astype(dtype)
        return exact
    refuse(~(abs(array.astype(np.float64)) < 2.0**63), "a bound does not fit an int64", array)
    return array.astype(np.int64)


def _wrapped(bound: Any) -> Parameter:
    """A bound modulo 2**64."""
    if isinstance(bound, int):
        return bound % 2**64
    return placed((bound % 2**64 if bound.dtype == object else bound).astype(np.uint64))


def _saturated(whole: ndarray) -> ndarray:
    """Positive whole numbers as int64, or the largest one if they do not fit."""
    return deliver(_core.where(whole < 2.0**63, whole.astype(np.int64), 2**63 - 1), None)


def urn_draw(
    source: _core._RandomSource, good: Parameter, bad: Parameter, sample: Parameter, size: Size
) -> ndarray:
    """Hypergeometric variates, for valid counts. The sampler takes the urn as one number."""
    return source.draw("hypergeometric", size, good + 1j * bad, sample)


class Discrete(Drawer):
    """Each is composed from the samplers of `_source`, and is deferred as they are."""

    def _integers(
        self, low: ArrayLike, high: ArrayLike, size: Size, dtype: DTypeLike, closed: bool
    ) -> ndarray:
        dtype = np.dtype(dtype)
        least, most = integer_limits(dtype)
        if size is not None and (size == 0 if type(size) is int else 0 in as_shape(size)):
            return _core.empty(size, dtype)
        low, high = (0, _bound(low)) if high is None else (_bound(low), _bound(high))
        excluded, are_numbers = 0 if closed else 1, type(low) is int and type(high) is int
        if not (are_numbers and least <= low <= high - excluded <= most):
            name = dtype.type.__name__
            refuse(low < least, f"low is out of bounds for {name}", low)
            refuse(high > most + excluded, f"high is out of bounds for {name}", high)
            if closed:
                refuse(low > high, "low > high", low, high)
            else:
                refuse(low >= high, "low >= high", low, high)
        if are_numbers:
            drawn = self._source.draw("bounded", size, high - low - excluded)
            if low != 0:
                drawn = drawn + (low if low < 2**63 else low - 2**64)
            return drawn.astype(dtype, copy=False)
        low, high = _wrapped(low), _wrapped(high)
        span = high - low - excluded
        drawn = self._source.draw("bounded", size_for(size, span), span)
        return (drawn.astype(np.uint64) + low).astype(dtype, copy=False)

    def _hypergeometric(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: Size,
        least: int,
        most: int,
    ) -> ndarray:
        """Take at least `least` items, from an urn with at most `most` of each kind."""
        good, bad, sample = count(ngood, "ngood"), count(nbad, "nbad"), count(nsample, "nsample")
        too_many = (good > most) | (bad > most)
        refuse(too_many, f"both ngood and nbad must be less than {most + 1}", good, bad)
        refuse(good + bad < sample, "ngood + nbad < nsample", good, bad, sample)
        if least:
            refuse(sample < least, f"nsample < {least}", sample)
        return urn_draw(self._source, good, bad, sample, size_for(size, good, bad, sample))

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """Count the successes in `n` trials that each succeed with probability `p`."""
        n, p = count(n, "n"), real(p, "p", PROBABILITY)
        return self._source.draw("binomial", size_for(size, n, p), n, p)

    def bytes(self, length: int) -> builtins.bytes:
        """Draw `length` bytes, and bring them to the host."""
        (length,) = as_shape(operator.index(length))
        words = self._source.draw("bits32", (length + 3) // 4)
        return _core.asnumpy(words).astype("<u4", copy=False).tobytes()[:length]

    def geometric(self, p: ArrayLike, size: Size = None) -> ndarray:
        """Count the trials up to and including the first success, which has probability `p`."""
        p = real(p, "p", POSSIBLE)
        wait = self._source.draw("exponential64", size_for(size, p))
        return _saturated(1 + uf.floor(wait / -uf.log1p(-p)))

    def logseries(self, p: ArrayLike, size: Size = None) -> ndarray:
        """Draw k >= 1, with a probability proportional to ``p**k / k``."""
        p = real(p, "p", UNCERTAIN)
        size = size_for(size, p)
        # Kemp's mixture of geometric distributions.
        success = uf.exp(uf.log1p(-p) * self._source.draw("uniform64", size))
        wait = self._source.draw("exponential64", size)
        return _saturated(1 + uf.floor(wait / -uf.log1p(-success)))

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """Count the failures before `n` successes, each of which has probability `p`."""
        n, p = real(n, "n", POSITIVE_NUMBER), real(p, "p", POSSIBLE)
        odds = (1 - p) / p
        highest = odds * (n + 10 * n**0.5)
        refuse(highest > MOST_POISSON_MEAN, "n too large or p too small", n, p)
        size = size_for(size, n, p)
        mean = odds * self._source.draw("gamma", size, n)
        return _saturated(self._source.draw("poisson", size, mean))

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from Poisson's distribution with the mean `lam`."""
        lam = real(lam, "lam", POISSON_MEAN)
        return self._source.draw("poisson", size_for(size, lam), lam).astype(np.int64, copy=False)

    def zipf(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Draw k >= 1 from the range of int64, with a probability proportional to ``k**-a``."""
        a = real(a, "a", ABOVE_ONE)
        return self._source.draw("zipf", size_for(size, a), a)
