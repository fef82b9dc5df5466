"""`RandomState`: NumPy's older interface to the same distributions."""

import warnings
from typing import Any

import numpy as np

from .._base.arguments import ArrayLike, DTypeLike
from .._core import ndarray
from . import _multivariate, _sampling
from ._bit_generators import MT19937, adopted, host_seed
from ._continuous import Continuous
from ._discrete import Discrete
from ._parameters import Size, as_array

__all__ = ["RandomState"]

_MOST_IN_URN = 2**52 - 1  # The sampler counts in float64.


def _entropy(seed: Any) -> Any:
    """Let NumPy judge an old-style seed, and hash it with a stream that NumPy has frozen."""
    if seed is None:
        return None
    return np.random.RandomState(host_seed(seed)).randint(2**32, size=4, dtype=np.uint32)


class RandomState(Continuous, Discrete):
    """NumPy's older interface, which draws as `Generator` does, and not NumPy's streams.

    Parameters
    ----------
    seed : None, int, sequence of ints or BitGenerator
        Integers are in [0, 2**32). None takes entropy from the operating system.
    """

    def __init__(self, seed: Any = None) -> None:
        self._attach(adopted(seed) or MT19937(_entropy(seed)))

    def seed(self, seed: Any = None) -> None:
        """Start again from `seed`."""
        self._bit_generator._reseed(_entropy(seed))

    def get_state(self, legacy: bool = True) -> Any:
        """Give the state for `set_state`: a tuple of five items like NumPy's, or else a dict."""
        state = self._bit_generator.state
        if not legacy:
            return state | {"has_gauss": 0, "gauss": 0.0}
        key, counter = state["state"]["key"], state["state"]["counter"]
        return state["bit_generator"], np.array([key], np.uint64), counter, 0, 0.0

    def set_state(self, state: Any) -> None:
        """Go back to a state from `get_state`."""
        if isinstance(state, tuple | list):
            if len(state) < 3 or np.shape(state[1]) != (1,):
                raise ValueError("state must come from get_state; NumPy's own cannot be used")
            state = {"bit_generator": state[0], "state": {"key": state[1][0], "counter": state[2]}}
        self._bit_generator.state = state

    def random_sample(self, size: Size = None) -> ndarray:
        """Draw uniformly from [0, 1)."""
        return self._source.draw("uniform64", size)

    def random(self, size: Size = None) -> ndarray:
        """Draw uniformly from [0, 1)."""
        return self._source.draw("uniform64", size)

    def rand(self, *args: int) -> ndarray:
        """Draw uniformly from [0, 1), with one argument for each dimension."""
        return self._source.draw("uniform64", args or None)

    def randn(self, *args: int) -> ndarray:
        """Draw from the standard normal distribution, with one argument for each dimension."""
        return self._source.draw("normal64", args or None)

    def standard_normal(self, size: Size = None) -> ndarray:
        """Draw from the normal distribution of mean 0 and variance 1."""
        return self._source.draw("normal64", size)

    def standard_exponential(self, size: Size = None) -> ndarray:
        """Draw from the exponential distribution of mean 1."""
        return self._source.draw("exponential64", size)

    def standard_gamma(self, shape: ArrayLike, size: Size = None) -> ndarray:
        """Draw from the gamma distribution whose mean is `shape`."""
        return self._standard_gamma(shape, size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw uniformly between `low` and `high`, which may come in either order."""
        return self._uniform(low, high, size, ordered=False)

    def randint(
        self, low: ArrayLike, high: ArrayLike = None, size: Size = None, dtype: DTypeLike = int
    ) -> ndarray:
        """Draw integers from [low, high), or from [0, low) if there is no `high`."""
        return self._integers(low, high, size, dtype, closed=False)

    def random_integers(self, low: ArrayLike, high: ArrayLike = None, size: Size = None) -> ndarray:
        """Draw integers from [low, high], or from [1, low]. Deprecated, as in NumPy."""
        low, high = (1, low) if high is None else (low, high)
        warnings.warn(
            f"This function is deprecated. Please call randint({low}, {high} + 1) instead",
            DeprecationWarning,
            stacklevel=2,
        )
        return self._integers(low, high, size, int, closed=True)

    def tomaxint(self, size: Size = None) -> ndarray:
        """Draw from all the values of int64 that are not negative."""
        return self._source.draw("bounded", size, 2**63 - 1)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> ndarray:
        """Count the good items among `nsample`, at least 1, taken without replacement."""
        return self._hypergeometric(ngood, nbad, nsample, size, 1, _MOST_IN_URN)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> ndarray:
        """Draw vectors that sum to 1 along a last axis, with the concentrations `alpha`."""
        return _multivariate.dirichlet(self._source, alpha, size, zeros=False)

    def multinomial(self, n: int, pvals: ArrayLike, size: Size = None) -> ndarray:
        """Count how often each outcome occurs in `n` trials; see `Generator.multinomial`."""
        return _multivariate.multinomial(self._source, n, pvals, size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
    ) -> ndarray:
        """Draw normal vectors along a last axis; see `Generator.multivariate_normal`."""
        return _multivariate.multivariate_normal(
            self._source, mean, cov, size, check_valid, tol, "svd"
        )

    def choice(
        self, a: ArrayLike, size: Size = None, replace: bool = True, p: ArrayLike = None
    ) -> ndarray:
        """Draw a sample of the one-dimensional `a`; see `Generator.choice`."""
        a = as_array(a)
        if a.ndim > 1:
            raise ValueError(f"a must be 1-dimensional: got shape {a.shape}")
        return _sampling.choice(self._source, a, size, replace, p, 0)

    def permutation(self, x: ArrayLike) -> ndarray:
        """Give the rows of `x` in random order. An int stands for ``arange(x)``."""
        return _sampling.permutation(self._source, x, 0)

    def shuffle(self, x: Any) -> None:
        """Put the rows of `x` in random order, in place; see `Generator.shuffle`."""
        _sampling.shuffle(self._source, x, 0)
