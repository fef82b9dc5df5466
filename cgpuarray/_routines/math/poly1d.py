"""A polynomial as an object with arithmetic."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike
from ..._core import ndarray
from . import polynomials as functions

__all__ = ["poly1d"]


def _is_number(value: Any) -> bool:
    return np.isscalar(value) or (isinstance(value, ndarray) and value.ndim == 0)


class poly1d(functions.Coefficients):
    """A polynomial in one variable, with its coefficients on the device.

    Making one waits for the device, since leading zeros are dropped.

    Parameters
    ----------
    c_or_r : array_like or poly1d
        The coefficients, from the highest power down.
    r : bool
        Whether `c_or_r` holds the roots instead.
    variable : str, optional
        The name that printing uses, in place of "x".
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str | None = None) -> None:
        if isinstance(c_or_r, poly1d):
            self._coeffs = c_or_r._coeffs
            variable = c_or_r.variable if variable is None else variable
        else:
            super().__init__(functions.poly(c_or_r) if r else c_or_r)
        self._variable = "x" if variable is None else variable

    @property
    def coeffs(self) -> ndarray:
        """The coefficients, from the highest power down."""
        return self._coeffs

    @coeffs.setter
    def coeffs(self, value: ndarray) -> None:
        if value is not self._coeffs:
            raise AttributeError("the coefficients can be changed in place, but not replaced")

    @property
    def variable(self) -> str:
        """The name of the variable."""
        return self._variable

    @property
    def order(self) -> int:
        """The degree."""
        return len(self._coeffs) - 1

    @property
    def roots(self) -> ndarray:
        """The points where the polynomial is zero."""
        return functions.roots(self)

    c = coef = coefficients = coeffs
    o = order
    r = roots

    def integ(self, m: int = 1, k: ArrayLike = 0) -> "poly1d":
        """Integrate `m` times, with the constants `k`; see `polyint`."""
        return functions.polyint(self, m, k)

    def deriv(self, m: int = 1) -> "poly1d":
        """Differentiate `m` times; see `polyder`."""
        return functions.polyder(self, m)

    def __call__(self, val: ArrayLike) -> Any:
        return functions.polyval(self, val)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self._coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(np.poly1d(self._coeffs.get()))

    def __str__(self) -> str:
        return str(np.poly1d(self._coeffs.get(), variable=self._variable))

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[ndarray]:
        return iter(self._coeffs)

    def __getitem__(self, power: int) -> ndarray:
        if not 0 <= power <= self.order:
            return _core._as_scalar(_core.zeros((), self._coeffs.dtype))
        return self._coeffs[self.order - power]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        if power < 0:
            raise ValueError(f"a polynomial has no negative powers, such as {power}")
        if power > self.order:
            zeros = _core.zeros(power - self.order, self._coeffs.dtype)
            self._coeffs = _core._concatenate([zeros, self._coeffs], 0, None)
        self._coeffs[self.order - power] = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return self.order == other.order and bool((self._coeffs == other._coeffs).all())

    def __neg__(self) -> "poly1d":
        return poly1d(-self._coeffs)

    def __pos__(self) -> "poly1d":
        return self

    def __add__(self, other: ArrayLike) -> "poly1d":
        return functions.polyadd(self, other)

    def __sub__(self, other: ArrayLike) -> "poly1d":
        return functions.polysub(self, other)

    def __rsub__(self, other: ArrayLike) -> "poly1d":
        return functions.polysub(other, self)

    def __mul__(self, other: ArrayLike) -> "poly1d":
        return poly1d(self._coeffs * other) if _is_number(other) else functions.polymul(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: ArrayLike) -> Any:
        if _is_number(other):
            return poly1d(self._coeffs / other)
        return functions.polydiv(self, poly1d(other))

    def __rtruediv__(self, other: ArrayLike) -> Any:
        if _is_number(other):
            return poly1d(other / self._coeffs)
        return functions.polydiv(poly1d(other), self)

    def __pow__(self, exponent: int) -> "poly1d":
        if not _is_number(exponent) or exponent < 0 or int(exponent) != exponent:
            raise ValueError(f"the exponent must be a non-negative integer, not {exponent!r}")
        power = poly1d(1)
        for _ in range(int(exponent)):
            power = power * self
        return power
