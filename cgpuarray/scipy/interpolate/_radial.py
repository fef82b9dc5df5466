"""Interpolation of scattered points by radial basis functions."""

import itertools
import math
from collections.abc import Callable

from numpy.linalg import LinAlgError

from ... import _core, linalg
from ..._base.arguments import ArrayLike
from ..._base.pickles import Versioned
from ..._base.warnings import warn
from ..._core import ndarray, where
from ..._routines.creation.ranges import eye
from ..._routines.manipulation.joining import concatenate, stack
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import argpartition
from ..spatial.distance import cdist
from ._samples import doubles, reals

__all__ = ["RBFInterpolator"]

# Each as a function of the squared distance, with the least degree of polynomial that it needs.
_KERNELS: dict[str, tuple[Callable[[ndarray], ndarray], int]] = {
    "linear": (lambda s: -uf.sqrt(s), 0),
    "thin_plate_spline": (lambda s: where(s == 0, 0, s * uf.log(s) / 2), 1),
    "cubic": (lambda s: s * uf.sqrt(s), 1),
    "quintic": (lambda s: -s * s * uf.sqrt(s), 2),
    "multiquadric": (lambda s: -uf.sqrt(s + 1), 0),
    "inverse_multiquadric": (lambda s: 1 / uf.sqrt(s + 1), -1),
    "inverse_quadratic": (lambda s: 1 / (s + 1), -1),
    "gaussian": (lambda s: uf.exp(-s), -1),
}
_SCALE_FREE = ("linear", "thin_plate_spline", "cubic", "quintic")
_MOST_ELEMENTS = 1 << 26  # In the temporaries of one chunk of points.


class RBFInterpolator(Versioned):
    """A sum of radial functions and a polynomial, through the values `d` at the points `y`.

    Parameters
    ----------
    y : (P, N) array_like
    d : (P, ...) array_like
    neighbors : int, optional
        Fit each point that is asked for to this many of the nearest alone.
    smoothing : float or (P,) array_like
        At 0 the function passes through the values.
    kernel : str
        "linear", "thin_plate_spline", "cubic" or "quintic"; or with an `epsilon` that scales the
        distances, "multiquadric", "inverse_multiquadric", "inverse_quadratic" or "gaussian".
    degree : int, optional
        Of the polynomial; -1 leaves it out. By default, the least that suits the kernel, or 0.
    """

    def __init__(
        self,
        y: ArrayLike,
        d: ArrayLike,
        neighbors: int | None = None,
        smoothing: ArrayLike = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | None = None,
        degree: int | None = None,
    ) -> None:
        y, d, smoothing = reals("y", y).copy(), doubles(d), reals("smoothing", smoothing)
        if y.ndim != 2:
            raise ValueError("`y` must be a 2-dimensional array.")
        if d.shape[:1] != y.shape[:1]:
            raise ValueError(f"Expected the first axis of `d` to have length {len(y)}.")
        if smoothing.shape not in ((), (len(y),)):
            raise ValueError(f"Expected `smoothing` to be a scalar or have shape ({len(y)},).")
        self.kernel = kernel.lower()
        if self.kernel not in _KERNELS:
            raise ValueError(f"`kernel` must be one of {list(_KERNELS)}.")
        if epsilon is None and self.kernel not in _SCALE_FREE:
            raise ValueError(
                f"`epsilon` must be specified if `kernel` is not one of {_SCALE_FREE}."
            )
        least = _KERNELS[self.kernel][1]
        degree = max(least, 0) if degree is None else int(degree)
        if degree < -1:
            raise ValueError("`degree` must be at least -1.")
        if -1 < degree < least:
            message = f"`degree` should not be below {least} except -1 when `kernel` is '{kernel}'."
            warn(message)
        self.neighbors = None if neighbors is None else int(min(neighbors, len(y)))
        # Each monomial is the coordinates that it multiplies.
        self._monomials = [
            axes
            for order in range(degree + 1)
            for axes in itertools.combinations_with_replacement(range(y.shape[1]), order)
        ]
        if len(self._monomials) > (len(y) if self.neighbors is None else self.neighbors):
            raise ValueError(
                f"At least {len(self._monomials)} data points are required when `degree` is "
                f"{degree} and the number of dimensions is {y.shape[1]}."
            )
        self.y, self.d_shape, self.d_dtype = y, d.shape[1:], d.dtype
        self.d = d.reshape(len(y), math.prod(self.d_shape)).copy().view(float)
        self.smoothing = _core.broadcast_to(smoothing, len(y)).copy()
        self.epsilon = 1.0 if epsilon is None else float(epsilon)
        if self.neighbors is None:
            self._coefficients = self._fit(y, self.d, self.smoothing)

    def _radial(self, x: ndarray, y: ndarray) -> ndarray:
        if x.ndim == 2:
            squares = cdist(x, y, "sqeuclidean")
        else:
            squares = uf.square(x[:, :, None] - y[:, None]).sum(-1)
        return _KERNELS[self.kernel][0](squares * self.epsilon**2)

    def _polynomial(self, x: ndarray, y: ndarray) -> ndarray:
        """The monomials at `x`, in coordinates that put `y` between -1 and 1."""
        low, high = y.min(-2, keepdims=True), y.max(-2, keepdims=True)
        x = (x - (low + high) / 2) / where(low == high, 1, (high - low) / 2)
        one = _core.full_like(x[..., 0], 1)
        terms = [math.prod((x[..., k] for k in axes), start=one) for axes in self._monomials]
        return stack(terms, -1) if terms else x[..., :0]

    def _fit(self, y: ndarray, d: ndarray, smoothing: ndarray) -> ndarray:
        outer, (n, width), terms = y.shape[:-2], d.shape[-2:], len(self._monomials)
        polynomial = self._polynomial(y, y)
        top = concatenate([self._radial(y, y) + eye(n) * smoothing[..., None], polynomial], -1)
        bottom = concatenate([polynomial.mT, _core.zeros_like(y, shape=(*outer, terms, terms))], -1)
        b = concatenate([d, _core.zeros_like(d, shape=(*outer, terms, width))], -2)
        try:
            return linalg.solve(concatenate([top, bottom], -2), b)
        except LinAlgError:
            raise LinAlgError(
                "Singular matrix. Points may be repeated, or the matrix of monomials at them may "
                "not have full column rank."
            ) from None

    def _sum(self, x: ndarray, y: ndarray, c: ndarray) -> ndarray:
        n = y.shape[-2]
        return self._radial(x, y) @ c[..., :n, :] + self._polynomial(x, y) @ c[..., n:, :]

    def _chunk(self, x: ndarray) -> ndarray:
        if self.neighbors is None:
            return self._sum(x, self.y, self._coefficients)
        near = argpartition(cdist(x, self.y, "sqeuclidean"), self.neighbors - 1)[
            :, : self.neighbors
        ]
        y = self.y[near]
        return self._sum(x[:, None], y, self._fit(y, self.d[near], self.smoothing[near]))[:, 0]

    def __call__(self, x: ArrayLike) -> ndarray:
        """Evaluate at the rows of `x`."""
        x = reals("x", x)
        if x.ndim != 2:
            raise ValueError("`x` must be a 2-dimensional array.")
        if x.shape[1] != self.y.shape[1]:
            raise ValueError(f"Expected the second axis of `x` to have length {self.y.shape[1]}.")
        step = max(1, _MOST_ELEMENTS // max(len(self.y), (self.neighbors or 0) ** 2))
        result = _core.empty_like(x, order="C", shape=(len(x), self.d.shape[1]))
        for start in range(0, len(x), step):
            result[start : start + step] = self._chunk(x[start : start + step])
        return result.view(self.d_dtype).reshape(len(x), *self.d_shape)
