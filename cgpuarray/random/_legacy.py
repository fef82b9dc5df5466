"""`RandomState`: NumPy's older interface to the same distributions."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import ArrayLike, DTypeLike
from .._base.warnings import warn
from .._core import ndarray
from . import _multivariate, _sampling
from ._bit_generators import BitGenerator, adopted, counter_for, host_seed, is_counter_state
from ._continuous import Continuous
from ._discrete import Discrete
from ._drawer import routed
from ._parameters import NON_NEGATIVE, Size, as_array, real, size_for

__all__ = ["RandomState"]

_MOST_IN_URN = 2**52 - 1  # The sampler counts in float64.
_KEY_WORD = 2  # Of the seed sequence that `seed` gives a `Philox4x32`.
NUMPYS_STATE: Any = np.random.mtrand._rand

if TYPE_CHECKING:  # As for `Generator`.
    _NumpysRandomState = object
else:
    _NumpysRandomState = np.random.RandomState


@routed
class RandomState(Continuous, Discrete, _NumpysRandomState):
    """NumPy's older interface, with the streams that NumPy has frozen.

    Parameters
    ----------
    seed : None, int, sequence of ints or BitGenerator
        Integers are in [0, 2**32). None takes entropy from the operating system.
    """

    def __init__(self, seed: Any = None) -> None:
        bits = adopted(seed)
        host = np.random.RandomState(host_seed(seed) if bits is None else bits._host)
        self._share(host, bits)

    def _share(self, host: Any, bits: Any = None) -> None:
        np.random.RandomState.__init__(self, host._bit_generator)  # type: ignore[arg-type]
        self._attach(bits or adopted(host), host)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._follow(),), self.get_state(legacy=False)

    def __getstate__(self) -> Any:
        return self.get_state(legacy=False)

    def __setstate__(self, state: Any) -> None:
        self.set_state(state)

    def seed(self, seed: Any = None) -> None:
        """Start again from `seed`. The bit generator must be `MT19937` or `Philox4x32`."""
        if self._bits._counter is None:
            self._stream.host.seed(host_seed(seed))
            return
        if seed is not None:  # NumPy judges it, and hashes it with a frozen stream.
            seed = np.random.RandomState(host_seed(seed)).randint(2**32, size=4, dtype=np.uint32)
        self._bits._use_counter(counter_for(seed, _KEY_WORD))

    def get_state(self, legacy: bool = True) -> Any:
        """Give the state for `set_state`: a tuple of five items, or else a dict."""
        bits = self._follow()
        if bits._counter is None:
            return self._stream.host.get_state(legacy)
        if not legacy:
            return bits.state | {"has_gauss": 0, "gauss": 0.0}
        key, counter = bits._counter.tell()
        return "Philox4x32", np.array([key], np.uint64), counter, 0, 0.0

    def set_state(self, state: Any) -> None:
        """Go back to a state from `get_state`, ours or NumPy's."""
        bits = self._follow()
        if isinstance(state, tuple | list) and len(state) > 2 and np.shape(state[1]) == (1,):
            state = {"state": {"key": state[1][0], "counter": state[2]}}
        if is_counter_state(state):
            bits.state = state
        else:
            self._stream.host.set_state(state)
            bits._use_counter(None)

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
        shape = real(shape, "shape", NON_NEGATIVE)
        return self._source.draw("gamma", size_for(size, shape), shape)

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
        warn(
            f"This function is deprecated. Please call randint({low}, {high} + 1) instead",
            DeprecationWarning,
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


class GlobalState(RandomState):
    """Shares the state behind NumPy's module-level functions."""

    def __init__(self) -> None:
        self._share(NUMPYS_STATE)

    def _follow(self) -> BitGenerator:
        if self._bits._host is not NUMPYS_STATE._bit_generator:
            self._share(NUMPYS_STATE)
        return self._bits

    def _replace(self, bits: BitGenerator) -> None:
        np.random.mtrand.set_bit_generator(bits._host)
        self._share(NUMPYS_STATE, bits)

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, *super().__reduce__()[1:]

    def __str__(self) -> str:
        return f"RandomState({type(self._follow()).__name__})"

    def seed(self, seed: Any = None) -> None:
        """Start again from `seed`, for the functions of `numpy.random` too."""
        np.random.seed(host_seed(seed))
        if self._follow()._counter is not None:
            super().seed(seed)
