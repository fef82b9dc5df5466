"""`cupy.random`: a state for each device, and a `dtype` for every distribution.

CuPy's numbers are not NumPy's either, so all draws come from the fastest generator here. A seed
repeats its numbers, which are not those of cuRAND.
"""

import functools
import inspect
import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np

import cgpuarray as cg

_WITH_DTYPE = """beta binomial chisquare dirichlet exponential f gamma geometric gumbel
    hypergeometric laplace logistic lognormal logseries negative_binomial noncentral_chisquare
    noncentral_f normal pareto poisson power rayleigh standard_cauchy standard_exponential
    standard_gamma standard_normal standard_t triangular uniform vonmises wald weibull
    zipf""".split()
_OTHERS = """bytes choice multinomial multivariate_normal permutation rand randint randn random
    random_integers random_sample ranf sample seed shuffle""".split()

__all__ = [
    "MRG32k3a",
    "Philox4x3210",
    "RandomState",
    "XORWOW",
    "default_rng",
    "get_random_state",
    "reset_states",
    "set_random_state",
]
__all__ += _WITH_DTYPE + _OTHERS


class Philox4x3210(cg.random.Philox4x32):
    """The counter-based generator. `size` is ignored, as it keeps no state for each thread."""

    def __init__(self, seed: Any = None, *, size: int = -1) -> None:
        super().__init__(seed)


XORWOW = MRG32k3a = Philox4x3210


def default_rng(seed: Any = None) -> Any:
    """Make a Generator from a seed or a bit generator."""
    is_made = isinstance(seed, cg.random.BitGenerator | cg.random.Generator)
    return cg.random.default_rng(seed if is_made else Philox4x3210(seed))


class RandomState(cg.random.RandomState):
    """NumPy's older interface, with a `dtype` for each distribution."""

    def __init__(self, seed: Any = None, method: Any = None) -> None:
        if isinstance(seed, cg.random.BitGenerator):
            super().__init__(seed)
        else:
            super().__init__(cg.random.Philox4x32())
            self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        """Start again from an integer of up to 64 bits, or from an array of integers."""
        if seed is not None:
            numbers = cg.asnumpy(seed).ravel().tolist()
            seed = np.random.SeedSequence(list(map(operator.index, numbers))).generate_state(4)
        super().seed(seed)

    def random_sample(self, size: Any = None, dtype: Any = float) -> Any:
        """Draw uniformly from [0, 1)."""
        draws = super().random_sample(size)
        if _real(dtype) == np.float64:
            return draws
        # Rounding to the nearest could give 1.
        return cg.floor(draws * 2**24).astype(np.float32) * 2**-24

    random = ranf = sample = random_sample

    def rand(self, *size: int, dtype: Any = float) -> Any:
        """Draw uniformly from [0, 1), with one argument for each dimension."""
        return self.random_sample(size, dtype)

    def randn(self, *size: int, dtype: Any = float) -> Any:
        """Draw from the standard normal distribution, with one argument for each dimension."""
        return super().standard_normal(size).astype(_real(dtype), copy=False)

    def multivariate_normal(  # type: ignore[override]
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "ignore",
        tol: float = 1e-8,
        method: str = "cholesky",
        dtype: Any = float,
    ) -> Any:
        """Draw vectors with a mean and a covariance. Every `method` gives that distribution."""
        if method not in ("cholesky", "eigh", "svd"):
            raise ValueError(f"method is 'cholesky', 'eigh' or 'svd', not {method!r}")
        draws = super().multivariate_normal(mean, cov, size, check_valid, tol)
        return draws.astype(dtype, copy=False)


def _real(dtype: Any) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"these draws are float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def _with_dtype(method: Callable[..., Any]) -> Callable[..., Any]:
    """Let `dtype` follow a method's own parameters."""
    count = len(inspect.signature(method).parameters)

    def draw(*args: Any, dtype: Any = None, **kwargs: Any) -> Any:
        if len(args) == count + 1 and dtype is None:
            args, dtype = args[:-1], args[-1]
        draws = method(*args, **kwargs)
        return draws if dtype is None else draws.astype(dtype, copy=False)

    draw.__name__, draw.__doc__ = method.__name__, method.__doc__
    return draw


_states: dict[cg.cuda.Device, RandomState] = {}


def get_random_state() -> RandomState:
    """Return the state of this thread's device, which ``CUPY_SEED`` seeds at first."""
    if (device := cg.cuda.Device()) not in _states:
        seed = os.environ.get("CUPY_SEED")
        _states[device] = RandomState(int(seed) if seed else None)
    return _states[device]


def set_random_state(rs: RandomState) -> None:
    """Replace the state of this thread's device."""
    if not isinstance(rs, RandomState):
        raise TypeError(f"the state must be a cupy.random.RandomState, not {type(rs).__name__}")
    _states[cg.cuda.Device()] = rs


def reset_states() -> None:
    """Forget the states of all devices."""
    _states.clear()


def _of_the_device(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(RandomState, name), updated=())
    def draw(*args: Any, **kwargs: Any) -> Any:
        return getattr(get_random_state(), name)(*args, **kwargs)

    del draw.__wrapped__  # Whose signature begins with `self`.
    return draw


for _name in _WITH_DTYPE:
    setattr(RandomState, _name, _with_dtype(getattr(RandomState, _name)))
globals().update({name: _of_the_device(name) for name in _WITH_DTYPE + _OTHERS})
