"""`Generator`, and the usual way to make one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike, check_out
from .._core import ndarray
from .._routines.math import ufuncs as uf
from . import _multivariate, _sampling
from ._bit_generators import PCG64, BitGenerator, Philox4x32, adopted
from ._continuous import Continuous
from ._discrete import MOST_IN_URN, Discrete
from ._drawer import routed
from ._parameters import NON_NEGATIVE, Size, as_shape, real, size_for

__all__ = ["Generator", "default_rng"]

# Other libraries check for NumPy's class. Its types are not ours, so type checkers do not see it.
if TYPE_CHECKING:
    _NumpysGenerator = object
else:
    _NumpysGenerator = np.random.Generator

_FLOAT64 = np.float64  # In the commonest draws, each call or lookup more shows in the time.
_WIDTHS = {np.dtype(np.float32): "32", np.dtype(np.float64): "64"}


def _width(dtype: DTypeLike) -> str:
    """How the name of the sampler for `dtype` ends."""
    width = _WIDTHS.get(np.dtype(dtype))
    if width is None:
        raise TypeError(f"Unsupported dtype {np.dtype(dtype)!r}: draws are float32 or float64")
    return width


def _shape_of(out: ndarray, size: Size, dtype: DTypeLike) -> tuple[int, ...]:
    """Check a destination as NumPy does, and give its shape."""
    check_out(out, getattr(out, "shape", ()) if size is None else as_shape(size))
    if not (out.flags.writeable and (out.flags.c_contiguous or out.flags.f_contiguous)):
        raise ValueError("Supplied output array must be contiguous and writable.")
    if out.dtype != dtype:
        raise TypeError(
            f"Supplied output array has the wrong type. Expected {np.dtype(dtype)}, got {out.dtype}"
        )
    return out.shape


@routed
class Generator(Continuous, Discrete, _NumpysGenerator):
    """Draws arrays on the device from NumPy's distributions. `default_rng` makes one.

    Parameters
    ----------
    bit_generator : BitGenerator
        Holds the state. It may be one of NumPy's, whose state is then shared.

    Notes
    -----
    A distribution's parameters are numbers or arrays, which broadcast to `size`. With no `size`
    the result has their shape. Parameters on the device are checked at once, which waits for them.

    SciPy, scikit-learn and pandas take it for NumPy's, and get NumPy's arrays from it.
    Threads may share a generator, and never get the same draws.
    """

    def __init__(self, bit_generator: BitGenerator) -> None:
        own = adopted(bit_generator)
        if own is None:
            raise TypeError(f"expected an instance of BitGenerator, not {bit_generator!r}")
        np.random.Generator.__init__(self, own._host)  # type: ignore[arg-type]
        self._attach(own, np.random.Generator(own._host))

    @property
    def bit_generator(self) -> BitGenerator:
        """The holder of the state."""
        return self._bits

    def spawn(self, n_children: int) -> list[Self]:
        """Make `n_children` generators that are independent of this one and of each other."""
        return [type(self)(child) for child in self._bits.spawn(n_children)]

    def _into(
        self, out: ndarray, size: Size, dtype: DTypeLike, draw: Callable[[Size], ndarray]
    ) -> ndarray:
        shape = _shape_of(out, size, dtype)
        if self._bits._counter or out.flags.c_contiguous:
            _core.copyto(out, draw(shape))
        else:  # NumPy fills memory in order.
            _core.copyto(out.T, draw(shape[::-1]))
        return out

    def _standard(self, sampler: str, size: Size, dtype: DTypeLike, out: ndarray | None) -> ndarray:
        sampler += "64" if dtype is np.float64 else _width(dtype)
        if out is None:
            return self._source.draw(sampler, size)
        return self._into(out, size, dtype, lambda size: self._source.draw(sampler, size))

    def random(
        self, size: Size = None, dtype: DTypeLike = np.float64, out: ndarray | None = None
    ) -> ndarray:
        """Draw float32 or float64 values, uniformly from [0, 1)."""
        if dtype is _FLOAT64 and out is None:
            return (self._bits._counter or self._stream).draw("uniform64", size)
        return self._standard("uniform", size, dtype, out)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike = np.float64, out: ndarray | None = None
    ) -> ndarray:
        """Draw float32 or float64 values from the normal distribution of mean 0 and variance 1."""
        if dtype is _FLOAT64 and out is None:
            return (self._bits._counter or self._stream).draw("normal64", size)
        return self._standard("normal", size, dtype, out)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = np.float64,
        method: str = "zig",
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw from the exponential distribution of mean 1, by a ziggurat or by inversion."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', not {method!r}")
        if method == "zig" or self._bits._counter:
            return self._standard("exponential", size, dtype, out)

        def inverted(size: Size) -> ndarray:
            u = self._standard("uniform", size, dtype, None).astype(np.float64, copy=False)
            return (-uf.log1p(-u)).astype(dtype, copy=False)

        return inverted(size) if out is None else self._into(out, size, dtype, inverted)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = np.float64,
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw float32 or float64 values from the gamma distribution whose mean is `shape`."""
        sampler = "gamma32" if _width(dtype) == "32" and not self._bits._counter else "gamma"
        shape = real(shape, "shape", NON_NEGATIVE)
        if out is not None:
            size = _shape_of(out, size, dtype)
            _core._guard(out)
            if np.ndim(shape) and not out.flags.c_contiguous and not self._bits._counter:
                raise ValueError("Supplied output array must be C-contiguous and writable.")
        size = size_for(size, shape)

        def draw(size: Size) -> ndarray:
            return self._source.draw(sampler, size, shape).astype(dtype, copy=False)

        return draw(size) if out is None else self._into(out, size, dtype, draw)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw uniformly from [low, high)."""
        return self._uniform(low, high, size, ordered=True)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> ndarray:
        """Draw integers that are all equally likely.

        Parameters
        ----------
        low, high : int or array_like of ints
            The range is [low, high), or [0, low) if there is no `high`.
        size : int or tuple of ints, optional
        dtype : dtype
            bool or an integer type, which must hold the whole range.
        endpoint : bool
            Whether the upper bound can be drawn too.
        """
        return self._integers(low, high, size, dtype, endpoint)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> ndarray:
        """Count the good items among `nsample` that are taken without replacement."""
        return self._hypergeometric(ngood, nbad, nsample, size, 0, MOST_IN_URN)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> ndarray:
        """Draw vectors that sum to 1 along a last axis, with the concentrations `alpha`."""
        return _multivariate.dirichlet(self._source, alpha, size, zeros=True)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> ndarray:
        """Count, along a last axis, how often each outcome occurs in `n` trials.

        Parameters
        ----------
        n : int or array_like of ints
        pvals : array_like
            Probabilities along the last axis, of which the last is taken to be what the others
            leave. The other axes broadcast with `n`.
        size : int or tuple of ints, optional
        """
        return _multivariate.multinomial(self._source, n, pvals, size)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> ndarray:
        """Count the items of each color among `nsample` that are taken without replacement.

        `colors` holds the number of items of each. `method` is "marginals" or "count".
        """
        return _multivariate.multivariate_hypergeometric(
            self._source, colors, nsample, size, method
        )

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> ndarray:
        """Draw normal vectors along a last axis.

        Parameters
        ----------
        mean : array_like, shape (n,)
        cov : array_like, shape (n, n)
        size : int or tuple of ints, optional
        check_valid : {"warn", "raise", "ignore"}
            What to do if `cov` is not positive semidefinite to within `tol`.
        tol : float
        method : {"svd", "eigh", "cholesky"}
            How `cov` is factored. The last is the fastest, and needs it positive definite.
        """
        return _multivariate.multivariate_normal(
            self._source, mean, cov, size, check_valid, tol, method
        )

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> ndarray:
        """Draw a sample of the slices of `a` along `axis`.

        Parameters
        ----------
        a : int or array_like
            An int stands for ``arange(a)``.
        size : int or tuple of ints, optional
        replace : bool
            Whether a slice can be drawn again.
        p : array_like, optional
            The probability of each slice. By default they are equally likely.
        axis : int
        shuffle : bool
            False allows a sample in any order.
        """
        return _sampling.choice(self._source, a, size, replace, p, axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> ndarray:
        """Give the slices of `x` along `axis` in random order. An int stands for ``arange(x)``."""
        return _sampling.permutation(self._source, x, axis)

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: ndarray | None = None
    ) -> ndarray:
        """Permute each line along `axis` by itself; with no axis, all the elements together."""
        return _sampling.permuted(self._source, x, axis, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the slices of `x` along `axis` in random order, in place."""
        _sampling.shuffle(self._source, x, axis)


def default_rng(seed: Any = None) -> Generator:
    """Make a `Generator`.

    Parameters
    ----------
    seed : None, int, sequence of ints, SeedSequence, BitGenerator, Generator or RandomState
        A seed gives NumPy's numbers, from `PCG64`. None gives a `Philox4x32`, which is faster,
        with entropy from the operating system. A `Generator` is returned as it is, and the state
        of a `BitGenerator`, of a `RandomState` or of one of NumPy's generators is shared.

    Returns
    -------
    Generator
    """
    if isinstance(seed, Generator):
        return seed
    return Generator(Philox4x32() if seed is None else adopted(seed) or PCG64(seed))
