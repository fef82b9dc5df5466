"""The operators of sparse arrays and matrices, and the functions of their values."""

import operator
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ... import _core
from ..._base.arguments import DTypeLike
from ..._core import asarray, ndarray
from ..._routines.math import ufuncs as uf
from ._arguments import grid_of, is_dense, is_scalar, is_scipys, warn_of_cost, widened
from ._pattern import Entries, Pattern, iota, take, union
from ._products import times_dense
from ._sparse_product import scaled, times_sparse
from ._storage import CLASSES, Stored

Binary = Callable[[Any, Any], Any]

# Each of these maps zero to zero, and is a method.
_FUNCTIONS = """arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin
sinh sqrt tan tanh trunc""".split()


def _value_method(name: str) -> Callable[..., Any]:
    def method(self: Stored) -> Any:
        summed = self._without_repeats()
        return summed._with_data(widened(getattr(uf, name)(summed._values.array)))

    method.__name__, method.__doc__ = name, f"Apply `{name}` to each element."
    return method


def _dense(x: Any) -> ndarray:
    """`x` on the device. A NumPy matrix loses its class."""
    return asarray(np.asarray(x) if isinstance(x, np.ndarray) else x)


class Arithmetic(Stored):
    """Where two operands are sparse, the left one decides between array and matrix."""

    def _operand(self, other: Any) -> Any:
        """A scalar as it is, or a sparse or dense array on the device; or None."""
        if isinstance(other, Stored) or is_scalar(other):
            return other
        if is_scipys(other):
            return CLASSES["csc" if other.format == "csc" else "csr", self._is_array](other)
        return _dense(other) if is_dense(other) or _core._is_array_like(other) else None

    def _zero(self) -> Any:
        return self.dtype.type(0)

    def _require_shape(self, other: Stored) -> None:
        if self.shape != other.shape:
            raise ValueError(f"inconsistent shapes {self.shape} and {other.shape}")

    def _joined(self, other: Stored, entries: Entries, flipped: bool, is_vector: bool) -> Any:
        result = self._made(entries, flipped, is_vector)
        result._wide |= other._wide
        return result

    def _merged(self, other: Stored, function: Binary) -> Any:
        """`function` of each pair of elements, where it gives zero for two zeros."""
        self._require_shape(other)
        flipped = self.format == "csc"
        a, b = self._canonical(flipped), other._canonical(flipped)
        if a.pattern is b.pattern:
            result = Entries(a.pattern, function(a.data, b.data))
        elif function is operator.mul and uf.isfinite(a.data).all() & uf.isfinite(b.data).all():
            # Only what both store can give more than zero, so the other's entries need no merging.
            (few, data), many = (a, b) if a.pattern.size <= b.pattern.size else (b, a)
            result = Entries(few, data * many.at(many.pattern.locate(few.rows(), few.indices)))
        else:
            pattern, from_a, from_b = union(a.pattern, b.pattern)
            result = Entries(pattern, function(a.at(from_a), b.at(from_b)))
        return self._joined(other, result.without_zeros(), flipped, self.ndim == 1)

    def _combined(self, other: Stored, function: Binary) -> Any:
        """The same for a sum, a difference or a product, in which diagonals keep their format."""
        return self._merged(other, function)

    def _compress_like(self, result: Any) -> Any:
        return result.tocsc() if self.format == "csc" and result.ndim == 2 else result.tocsr()

    def _add(self, other: Any, function: Binary) -> Any:
        if (other := self._operand(other)) is None:
            return NotImplemented
        if isinstance(other, Stored):
            return self._combined(other, function)
        if not is_scalar(other):
            return function(self.toarray(), _core.broadcast_to(other, self.shape))
        if other != 0:
            raise NotImplementedError("adding a nonzero scalar to a sparse array is not supported")
        return self.copy()

    def __add__(self, other: Any) -> Any:
        return self._add(other, operator.add)

    def __radd__(self, other: Any) -> Any:
        return self._add(other, operator.add)

    def __sub__(self, other: Any) -> Any:
        # SciPy subtracts sparse bools, which NumPy refuses.
        return self._add(other, lambda a, b: a ^ b if a.dtype == b.dtype == bool else a - b)

    def __rsub__(self, other: Any) -> Any:
        result = self._add(other, lambda a, b: b - a)
        return -result if is_scalar(other) else result

    def __neg__(self) -> Self:
        if self.dtype.kind == "b":
            raise NotImplementedError("negating a boolean sparse array is not supported")
        return self._with_data(-self._values.array)

    def __abs__(self) -> Self:
        summed = self._without_repeats()
        return summed._with_data(abs(summed._values.array))

    def __round__(self, ndigits: int = 0) -> Self:
        summed = self._without_repeats()
        return summed._with_data(summed._values.array.round(ndigits))

    def power(self, n: Any, dtype: DTypeLike = None) -> Self:
        """Raise each element to the power of a scalar other than zero."""
        if not is_scalar(n):
            raise NotImplementedError("the exponent of a sparse array must be a scalar")
        if not n:
            raise NotImplementedError("a power of zero is dense; use ones(a.shape, a.dtype)")
        summed = self._without_repeats()
        return summed._with_data(asarray(summed._values.array, dtype) ** n)

    def _spread(self, grid: tuple[int, ...]) -> Any:
        """This matrix, with an axis of length 1 repeated to fit `grid`."""
        if self._grid == grid:
            return self if self.ndim == 2 else self.reshape(grid)
        i, j, data = self._triplets()
        (m, n), own = grid, self._grid
        down, across = m if own[0] == 1 else 1, n if own[1] == 1 else 1
        i = i[:, None, None] + iota(i, down, np.int64)[:, None]
        j = j[:, None, None] + iota(j, across, np.int64)
        shape = data.size, down, across
        parts = (_core.broadcast_to(x, shape).flatten() for x in (i, j, data[:, None, None]))
        return self._of_triplets(grid, *parts)

    def _broadcast_shape(self, other: Any) -> tuple[int, ...]:
        try:
            return np.broadcast_shapes(self.shape, other.shape)
        except ValueError:
            raise ValueError(f"inconsistent shapes {self.shape} and {other.shape}") from None

    def _times_dense_elements(self, other: ndarray) -> Any:
        shape = self._broadcast_shape(other)
        if len(shape) > 2:
            return self.toarray() * other
        if other.size == 1 and shape == self.shape:
            return self._compress_like(self._with_data(self._values.array * other.reshape(())))
        whole = self._spread(grid_of(shape)).tocoo()
        i, j, data = whole._triplets()
        factors = take(_core.broadcast_to(other, whole.shape), (i, j))
        return whole._with_data(data * factors).reshape(shape)

    def multiply(self, other: Any) -> Any:
        """Multiply element by element, with broadcasting. The result is sparse."""
        if (other := self._operand(other)) is None:
            return NotImplemented
        if is_scalar(other):
            return self._with_data(widened(self._values.array * other))
        if not isinstance(other, Stored):
            return self._times_dense_elements(other)
        if self.shape == other.shape:
            return self._combined(other, operator.mul)
        shape = self._broadcast_shape(other)
        grid = grid_of(shape)
        a, b = (self, other) if self._grid[0] == grid[0] else (other, self)
        if a._grid[1] == b._grid[0] == 1:
            product = times_sparse(a._compressed(False), b._compressed(False))
        else:
            a, b = (self, other) if self._grid == grid else (other, self)
            pattern, data = a._canonical(False)
            i, j = pattern.rows() * (b._grid[0] > 1), pattern.indices * (b._grid[1] > 1)
            product = Entries(pattern, data * b._elements(i, j)).without_zeros()
        return self._compress_like(self._joined(other, product, False, len(shape) == 1))

    def __truediv__(self, other: Any) -> Any:
        if (other := self._operand(other)) is None:
            return NotImplemented
        if isinstance(other, Stored):
            self._require_shape(other)
            quotient = self.toarray() / other.toarray()
            return quotient.astype(np.promote_types(quotient.dtype, np.float64))
        if not is_scalar(other):
            return self.multiply(1.0 / other)
        values = self._values.array
        return self._with_data(
            asarray(values, None if values.dtype.kind == "c" else float) * (1.0 / other)
        )

    def __imul__(self, other: Any) -> Self:
        if not is_scalar(other):
            return NotImplemented
        values = self._values.to_write()
        values *= other
        return self

    def __itruediv__(self, other: Any) -> Self:
        return self.__imul__(1.0 / other) if is_scalar(other) else NotImplemented

    def _pairwise(self, other: Any, function: Binary, name: str) -> Any:
        """A comparison or an extreme, which may not give zero for zeros."""
        if (other := self._operand(other)) is None:
            return NotImplemented
        is_sparse = isinstance(other, Stored)
        if not is_sparse and not is_scalar(other):
            return function(self.toarray(), other)
        if is_sparse:
            self._require_shape(other)
        if function(self._zero(), other._zero() if is_sparse else other):
            warn_of_cost(f"{name} is not zero where the sparse array is, so its result is full")
            full = function(self.toarray(), other.toarray() if is_sparse else other)
            return self._compress_like(self._of_dense(full))
        if is_sparse:
            return self._merged(other, function)
        flipped = self.format == "csc"
        pattern, data = self._canonical(flipped)
        result = self._made(Entries(pattern, function(data, other)).without_zeros(), flipped)
        return result.asformat(self.format) if name in ("maximum", "minimum") else result

    def maximum(self, other: Any) -> Any:
        """The greater of each pair of elements."""
        return self._pairwise(other, np.maximum, "maximum")

    def minimum(self, other: Any) -> Any:
        """The lesser of each pair of elements."""
        return self._pairwise(other, np.minimum, "minimum")

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Stored) and self.shape != other.shape:
            return False
        return self._pairwise(other, operator.eq, "==")

    def __ne__(self, other: object) -> Any:
        if isinstance(other, Stored) and self.shape != other.shape:
            return True
        return self._pairwise(other, operator.ne, "!=")

    def __lt__(self, other: Any) -> Any:
        return self._pairwise(other, operator.lt, "<")

    def __le__(self, other: Any) -> Any:
        return self._pairwise(other, operator.le, "<=")

    def __gt__(self, other: Any) -> Any:
        return self._pairwise(other, operator.gt, ">")

    def __ge__(self, other: Any) -> Any:
        return self._pairwise(other, operator.ge, ">=")

    def _apply(self, x: ndarray, transposed: bool = False) -> ndarray:
        """This matrix, or its transpose, times a dense vector or matrix that fits."""
        entries, turns = self._entries(), transposed != self._flipped
        pattern, data = entries
        if pattern.is_compressed and not turns:
            return times_dense(entries, x)
        if (plan := pattern.plans.get(("grouped", turns))) is None:
            plan = pattern.plans["grouped", turns] = _grouping(pattern, turns)
        rows, places = plan
        if places is None or self._values.is_seen:
            return times_dense(Entries(rows, data), x, places)
        if rows not in self._values.regrouped:
            self._values.regrouped[rows] = take(data, places)
        return times_dense(Entries(rows, self._values.regrouped[rows]), x)

    def _matrix_product(self, other: Stored) -> Any:
        if other.ndim == 1:
            column = self._matrix_product(other.reshape(other.shape[0], 1))
            if self.ndim == 1:
                return _core._as_scalar(column.toarray().reshape(()))
            return column.reshape(-1) if self._is_array else column
        flipped = self.format == "csc"
        if (scales := self._scales()) is not None:
            product = scaled(other._canonical(flipped), scales, of_rows=True)
        elif (scales := other._scales()) is not None:
            product = scaled(self._canonical(flipped), scales, of_rows=flipped)
        else:
            a, b = self._compressed(flipped), other._compressed(flipped)
            product = times_sparse(b, a) if flipped else times_sparse(a, b)
        return self._joined(other, product, flipped, self.ndim == 1)

    def __matmul__(self, other: Any) -> Any:
        if type(other) is ndarray and other.shape == self._shape[1:] != ():
            return self._apply(other)
        if (other := self._operand(other)) is None:
            return NotImplemented
        _require_fit(self, other)
        if isinstance(other, Stored):
            return self._matrix_product(other)
        if other.ndim > 2:
            stack = other.swapaxes(0, -2)
            product = self._apply(stack.reshape(len(stack), -1))
            product = product.reshape(len(product), *stack.shape[1:]).swapaxes(0, -2)
            return product if self.ndim == 2 else product[..., 0, :]
        product = self._apply(other)
        return product if self.ndim == 2 else product[0]

    def __rmatmul__(self, other: Any) -> Any:
        if (other := self._operand(other)) is None:
            return NotImplemented
        _require_fit(other, self)
        if isinstance(other, Stored):
            return other @ self
        rows = other if other.ndim <= 2 else other.reshape(-1, other.shape[-1])
        product = self._apply(rows.T, transposed=self.ndim == 2).T
        product = product.reshape(other.shape[:-1] + self.shape[1:])
        return _core._as_scalar(product)

    def dot(self, other: Any) -> Any:
        """The matrix product, or the product with a scalar."""
        return self.multiply(other) if is_scalar(other) else self @ other


def _require_fit(a: Any, b: Any) -> None:
    if is_scalar(a) or is_scalar(b):
        raise ValueError("Scalar operands are not allowed, use '*' instead")
    if a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul: dimension mismatch between {a.shape} and {b.shape}")


def _grouping(pattern: Pattern, turns: bool) -> tuple[Pattern, ndarray | None]:
    """Compressed rows of a pattern or of its transpose, and their values' places if those move."""
    if not turns and pattern.known_order == (True, True):
        return pattern.in_form(True), None
    rows, places = pattern.grouped(turns)
    return rows, places.astype(rows.dtype)


for _name in _FUNCTIONS:
    setattr(Arithmetic, _name, _value_method(_name))
