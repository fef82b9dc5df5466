"""The two kinds of sparse object, which differ in `*`, in `**` and in keeping two axes."""

import operator
from typing import Any

from ... import _core
from ..._core import ndarray
from ._arguments import axis_of, is_scalar
from ._arithmetic import Arithmetic
from ._pattern import iota
from ._reductions import Sums
from ._storage import Stored

__all__ = ["issparse", "isspmatrix", "sparray", "spmatrix"]


class sparray(Arithmetic, Sums):
    """The base class of sparse arrays, whose `*` and `**` work element by element."""

    _is_array = True

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other)

    def __pow__(self, n: Any) -> Any:
        return self.power(n)


class spmatrix(Arithmetic, Sums):
    """The base class of sparse matrices, whose `*` and `**` are those of matrices.

    Where SciPy gives a `numpy.matrix`, these give an array with two axes.
    """

    _is_array = False

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__matmul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, power: Any) -> Any:
        if self.shape[0] != self.shape[1]:
            raise TypeError(f"sparse matrix is not square: its shape is {self.shape}")
        if not is_scalar(power) or power != int(power.real) or power.real < 0:
            raise ValueError(f"exponent must be an integer and >= 0, not {power!r}")
        if power == 0:
            own = iota(self._values.array, self.shape[0], "int64")
            return self._of_triplets(self.shape, own, own, _core.ones_like(own, self.dtype)).todia()
        if power == 1:
            return self.copy()
        half = self ** (int(power.real) // 2)
        return self @ half @ half if power.real % 2 else half @ half

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis. Setting it reshapes."""
        return self._shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self.set_shape(shape)

    def get_shape(self) -> tuple[int, ...]:
        """The same as `shape`."""
        return self._shape

    def set_shape(self, shape: Any) -> None:
        """Reshape in place."""
        self._become(self.reshape(shape).asformat(self.format))

    def asfptype(self) -> Any:
        """This matrix, in the least dtype of floats that holds its values."""
        return self.astype(_core.promote_types(self.dtype, "float32"), copy=False)

    def getformat(self) -> str:
        """The same as `format`."""
        return self.format

    def getmaxprint(self) -> int:
        """The most entries that `str` shows."""
        return self.maxprint

    def getnnz(self, axis: Any = None) -> int | ndarray:
        """How many values are stored: in all, or along an axis."""
        if (axis := axis_of(axis, 2)) is None:
            return self.nnz
        entries = self._entries()
        return self._count(axis, entries, _core.ones_like(entries.data, bool))

    def getH(self) -> Any:
        """The conjugate transpose."""
        return self.conjugate().transpose()

    def getrow(self, i: int) -> Any:
        """One row, as a `csr_matrix`."""
        return (self.tocsc() if self.format == "csc" else self.tocsr())[
            operator.index(i), :
        ].tocsr()

    def getcol(self, j: int) -> Any:
        """One column, as a compressed matrix."""
        return (self.tocsc() if self.format == "csc" else self.tocsr())[:, operator.index(j)]


def issparse(x: Any) -> bool:
    """Whether `x` is a sparse array or matrix on a device."""
    return isinstance(x, Stored)


def isspmatrix(x: Any) -> bool:
    """Whether `x` is a sparse matrix on a device, and not a sparse array."""
    return isinstance(x, spmatrix)
