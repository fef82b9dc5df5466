"""Linear maps that are known only by their products, and the algebra of those."""

import operator
from collections.abc import Callable
from types import GenericAlias
from typing import Any

import numpy as np

from .... import _core
from ...._base.arguments import DTypeLike
from ...._core import asarray, ndarray
from ...._routines.manipulation.joining import concatenate
from .._arguments import checked_shape, is_scalar
from .._arithmetic import Arithmetic
from .._formats import csr_array
from .._storage import Stored, is_sparse

__all__ = ["LinearOperator", "aslinearoperator"]

Product = Callable[[ndarray], ndarray]


def conjugate(x: ndarray) -> ndarray:
    """The complex conjugate, or a real array itself."""
    return x.conj() if x.dtype.kind == "c" else x


def _by_columns(product: Product, x: ndarray) -> ndarray:
    return concatenate([product(x[:, k : k + 1]) for k in range(x.shape[1])], 1)


class LinearOperator:
    """A matrix that is known by its products with device arrays.

    Give the functions, or define `_matvec` or `_matmat` in a subclass, with `_rmatvec`, `_rmatmat`
    or `_adjoint` if the adjoint is needed. Operators can be added, scaled and multiplied.

    Parameters
    ----------
    shape : tuple of two ints
    matvec : callable
        Gives ``A @ v``, where `v` is a vector or one column.
    rmatvec, matmat, rmatmat : callable, optional
        Give ``A.H @ v``, ``A @ X`` and ``A.H @ X``.
    dtype : dtype, optional
        By default, that of a product with zeros.
    """

    ndim = 2
    shape: tuple[int, ...]
    dtype: Any
    __array_ufunc__ = None
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is LinearOperator:
            return super().__new__(_FromFunctions)
        if not cls._defines("_matvec", "_matmat"):
            message = "a subclass of LinearOperator should implement _matvec or _matmat"
            _core._warn(message, RuntimeWarning)
        return super().__new__(cls)

    def __init__(self, dtype: DTypeLike, shape: Any) -> None:
        self.dtype = None if dtype is None else np.dtype(dtype)
        self.shape = checked_shape(shape, False)

    @classmethod
    def _defines(cls, *names: str) -> bool:
        return any(getattr(cls, name) is not getattr(LinearOperator, name) for name in names)

    def _init_dtype(self) -> None:
        if self.dtype is None:
            try:
                self.dtype = self.matvec(_core.zeros(self.shape[1], np.int8)).dtype
            except OverflowError:  # The function multiplies by a Python int beyond int8.
                self.dtype = np.dtype(int)

    def _matvec(self, x: ndarray) -> ndarray:
        return self.matmat(x.reshape(-1, 1))

    def _matmat(self, X: ndarray) -> ndarray:
        return _by_columns(self.matvec, X)

    def _rmatvec(self, x: ndarray) -> ndarray:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if self._defines("_rmatmat"):
            return self._rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("rmatvec is not defined")

    def _rmatmat(self, X: ndarray) -> ndarray:
        return self.H.matmat(X) if self._defines("_adjoint") else _by_columns(self.rmatvec, X)

    def _of_vector(self, product: Product, x: Any, rows: int, columns: int) -> ndarray:
        x = asarray(x)
        if x.shape not in ((columns,), (columns, 1)):
            raise ValueError(f"dimension mismatch: {x.shape} is no vector of length {columns}")
        y, shape = asarray(product(x)), (rows, *x.shape[1:])
        return y if y.shape == shape else y.reshape(shape)

    def _of_matrix(self, product: Product, x: Any, columns: int) -> Any:
        x = x if isinstance(x, Stored) else asarray(x)
        if x.ndim != 2 or x.shape[0] != columns:
            raise ValueError(f"dimension mismatch: {x.shape} is no matrix of {columns} rows")
        y = product(x)
        return y if isinstance(y, Stored) else asarray(y)

    def matvec(self, x: Any) -> ndarray:
        """``A @ x``, for a vector or one column."""
        return self._of_vector(self._matvec, x, *self.shape)

    def rmatvec(self, x: Any) -> ndarray:
        """``A.H @ x``, for a vector or one column."""
        return self._of_vector(self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Any) -> ndarray:
        """``A @ X``, for a matrix."""
        return self._of_matrix(self._matmat, X, self.shape[1])

    def rmatmat(self, X: Any) -> ndarray:
        """``A.H @ X``, for a matrix."""
        return self._of_matrix(self._rmatmat, X, self.shape[0])

    def dot(self, x: Any) -> Any:
        """The product with an array, or the operator for that with a scalar or an operator."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"cannot multiply {self} and {x}: shape mismatch")
            shape, dtype = (self.shape[0], x.shape[1]), _common_dtype(self, x)
            return _Composed(shape, dtype, (self, x), _product, _product_adjoint)
        if is_scalar(x):
            return _Composed(
                self.shape, _common_dtype(self, x), (self, x), _scaled, _scaled_adjoint
            )
        x = x if isinstance(x, Stored) else asarray(x)
        is_vector = isinstance(x, ndarray) and x.shape[1:] in ((), (1,))
        return self.matvec(x) if is_vector else self.matmat(x)

    def rdot(self, x: Any) -> Any:
        """The same, with `x` on the left."""
        if is_scalar(x):
            return self.dot(x)
        return self.T.dot((x if isinstance(x, Stored | LinearOperator) else asarray(x)).T).T

    def __call__(self, x: Any) -> Any:
        return self @ x

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        return self.rdot(x)

    def __matmul__(self, other: Any) -> Any:
        return self.__mul__(_not_scalar(other))

    def __rmatmul__(self, other: Any) -> Any:
        return self.__rmul__(_not_scalar(other))

    def __truediv__(self, other: Any) -> Any:
        if not is_scalar(other):
            raise ValueError("Can only divide a linear operator by a scalar.")
        return self.dot(1.0 / other)

    def __pow__(self, p: Any) -> Any:
        if not is_scalar(p):
            return NotImplemented
        if self.shape[0] != self.shape[1]:
            raise ValueError(f"square LinearOperator expected, got {self}")
        if p != int(p) or p < 0:
            raise ValueError(f"non-negative integer expected as p, not {p!r}")
        return _Composed(self.shape, self.dtype, (self, int(p)), _power, _power_adjoint)

    def __add__(self, x: Any) -> Any:
        if not isinstance(x, LinearOperator):
            return NotImplemented
        if self.shape != x.shape:
            raise ValueError(f"cannot add {self} and {x}: shape mismatch")
        return _Composed(self.shape, _common_dtype(self, x), (self, x), _sum, _sum_adjoint)

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __sub__(self, x: Any) -> Any:
        return self.__add__(-x)

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"

    def _adjoint(self) -> "LinearOperator":
        return _Composed(self.shape[::-1], self.dtype, (self,), _adjoint_times, operator.matmul)

    def _transpose(self) -> "LinearOperator":
        return _Composed(self.shape[::-1], self.dtype, (self,), _transposed, _conjugated)

    def adjoint(self) -> "LinearOperator":
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> "LinearOperator":
        """The transpose."""
        return self._transpose()

    H, T = property(adjoint), property(transpose)


def _not_scalar(x: Any) -> Any:
    if is_scalar(x):
        raise ValueError("Scalar operands are not allowed, use '*' instead")
    return x


def _common_dtype(*parts: Any) -> np.dtype[Any]:
    dtypes = (getattr(part, "dtype", type(part)) for part in parts)
    return _core.result_type(*(np.dtype(dtype) for dtype in dtypes))


class _FromFunctions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        self.args, self._forward, self._backward = (), (matvec, matmat), (rmatvec, rmatmat)
        self._init_dtype()

    def _matvec(self, x: ndarray) -> ndarray:
        return _either(*self._forward, x, "matvec")

    def _rmatvec(self, x: ndarray) -> ndarray:
        return _either(*self._backward, x, "rmatvec")

    def _matmat(self, X: ndarray) -> ndarray:
        return self._forward[1](X) if self._forward[1] else _by_columns(self.matvec, X)

    def _rmatmat(self, X: ndarray) -> ndarray:
        return self._backward[1](X) if self._backward[1] else _by_columns(self.rmatvec, X)


def _either(of_vector: Product | None, of_matrix: Product | None, x: ndarray, name: str) -> ndarray:
    if of_vector is not None:
        return of_vector(x)
    if of_matrix is None:
        raise NotImplementedError(f"{name} is not defined")
    return of_matrix(x.reshape(-1, 1))


class _Composed(LinearOperator):
    """``forward(*args, x)`` is its product with a vector or a matrix; `backward` its adjoint's."""

    def __init__(self, shape: Any, dtype: Any, args: Any, forward: Any, backward: Any) -> None:
        super().__init__(dtype, shape)
        self.args, self._forward, self._backward = args, forward, backward

    def _matvec(self, x: ndarray) -> ndarray:
        return self._forward(*self.args, x)

    def _rmatvec(self, x: ndarray) -> ndarray:
        return self._backward(*self.args, x)

    _matmat, _rmatmat = _matvec, _rmatvec  # type: ignore[assignment]


def _adjoint_times(a: Any, x: ndarray) -> ndarray:
    if isinstance(a, LinearOperator):
        return a.rmatvec(x) if x.shape[1:] in ((), (1,)) else a.rmatmat(x)
    flip = conjugate if a.dtype.kind == "c" else lambda same: same
    is_dense = isinstance(a, Stored) and isinstance(x, ndarray)
    return flip(a._apply(flip(x), transposed=True) if is_dense else a.T @ flip(x))


def _transposed(a: LinearOperator, x: ndarray) -> ndarray:
    return conjugate(_adjoint_times(a, conjugate(x)))


def _conjugated(a: LinearOperator, x: ndarray) -> ndarray:
    return conjugate(a @ conjugate(x))


def _sum(a: LinearOperator, b: LinearOperator, x: ndarray) -> ndarray:
    return a @ x + b @ x


def _sum_adjoint(a: LinearOperator, b: LinearOperator, x: ndarray) -> ndarray:
    return _adjoint_times(a, x) + _adjoint_times(b, x)


def _product(a: LinearOperator, b: LinearOperator, x: ndarray) -> ndarray:
    return a @ (b @ x)


def _product_adjoint(a: LinearOperator, b: LinearOperator, x: ndarray) -> ndarray:
    return _adjoint_times(b, _adjoint_times(a, x))


def _scaled(a: LinearOperator, factor: Any, x: ndarray) -> ndarray:
    return (a @ x) * factor


def _scaled_adjoint(a: LinearOperator, factor: Any, x: ndarray) -> ndarray:
    return _adjoint_times(a, x) * factor.conjugate()


def _power(a: LinearOperator, p: int, x: ndarray, times: Any = operator.matmul) -> ndarray:
    x = x.copy()
    for _ in range(p):
        x = times(a, x)
    return x


def _power_adjoint(a: LinearOperator, p: int, x: ndarray) -> ndarray:
    return _power(a, p, x, _adjoint_times)


class _OfMatrix(_Composed):
    def __init__(self, A: Any) -> None:
        super().__init__(A.shape, A.dtype, (A,), operator.matmul, _adjoint_times)
        self.A = A


def aslinearoperator(A: Any) -> LinearOperator:
    """Wrap a dense or sparse matrix, or an object with `shape` and `matvec`, as an operator.

    A matrix of NumPy's or SciPy's is copied to the device.
    """
    if isinstance(A, LinearOperator):
        return A
    if isinstance(A, ndarray | np.ndarray):
        A = asarray(np.asarray(A) if isinstance(A, np.ndarray) else A)
        return _OfMatrix(A if A.ndim >= 2 else A.reshape(1, -1))
    if is_sparse(A):
        return _OfMatrix(A if isinstance(A, Stored) else csr_array(A))
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"type not understood: {type(A).__name__} is no matrix and no operator")
    options = {name: getattr(A, name, None) for name in ("rmatvec", "rmatmat", "dtype")}
    return _FromFunctions(A.shape, A.matvec, **options)


def from_function(shape: Any, matvec: Product, dtype: DTypeLike) -> LinearOperator:
    """The operator whose product with a vector is `matvec`."""
    return _FromFunctions(shape, matvec, dtype=dtype)


def products(A: LinearOperator) -> tuple[Product, Product]:
    """Its and its adjoint's products with vectors, less the checks that a matrix does not need."""
    if isinstance(A, _OfMatrix) and isinstance(A.A, Arithmetic):
        matrix = A.A.tocsr() if A.A.format in ("lil", "dok") else A.A
        return matrix._apply, lambda x: _adjoint_times(matrix, x)
    return A.matvec, A.rmatvec
