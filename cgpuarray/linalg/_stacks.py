"""Checks on stacks of matrices, and the call to the core that factors them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike
from .._core import asarray, ndarray
from .._routines.creation.ranges import eye
from .._routines.math import ufuncs as uf
from . import _host as _host


class Parts(NamedTuple):
    """What a routine leaves, column-major; see csrc/base/numerics.h. It may leave out some."""

    a: ndarray
    b: ndarray
    v: ndarray
    values: ndarray
    info: ndarray


def factor(
    routine: str,
    dtype: DTypeLike,
    *stacks: Any,
    together: bool = False,
    vectors: bool = False,
    complete: bool = False,
) -> Parts:
    """Run one of the core's routines on copies of matrices that are not empty."""
    return Parts(*_core._factor(routine, dtype, together, vectors, complete, *stacks))


def matrices(a: ArrayLike) -> ndarray:
    """`a` as a device array of two dimensions or more."""
    a = asarray(a)
    if a.ndim < 2:
        raise LinAlgError(
            f"{a.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    return a


def square_matrices(a: ArrayLike) -> ndarray:
    """The same, with the last two of equal length."""
    a = matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise LinAlgError(
            f"Last 2 dimensions of the array must be square, but its shape is {a.shape}"
        )
    return a


def common_dtype(*arrays: ndarray) -> np.dtype[Any]:
    """The dtype of a result: of single precision only if all the arrays are."""
    first = arrays[0].dtype
    if len(arrays) <= 2 and first is arrays[-1].dtype and first.char in "dfDF":
        return first
    codes = {a.dtype.char for a in arrays}
    if "e" in codes:
        raise TypeError("array type float16 is unsupported in linalg; convert it to float32")
    code = "f" if codes <= {"f", "F"} else "d"
    return np.dtype(code.upper() if codes & {"F", "D"} else code)


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype of the real part, for a dtype that `common_dtype` gave."""
    return np.dtype(dtype.char.lower())


def count(a: ndarray) -> int:
    """How many matrices the stack holds."""
    return math.prod(a.shape[:-2])


def adjoint(a: ndarray) -> ndarray:
    """The conjugate transposes."""
    return a.mT.conj()


def row_major(a: ndarray, dtype: DTypeLike = None) -> ndarray:
    """`a` in the order in which NumPy's results come."""
    return asarray(a, dtype, "C")


def blank(a: ndarray, dtype: DTypeLike, *shape: int) -> ndarray:
    """Zeros of `shape` for each matrix of `a`."""
    return _core.zeros_like(a, dtype, "C", shape=a.shape[:-2] + shape)


def identities(a: ndarray, dtype: DTypeLike, rows: int, columns: int) -> ndarray:
    """An identity matrix for each matrix of `a`, deferred."""
    return blank(a, dtype, rows, columns) + eye(rows, columns, dtype=dtype)


def has_nan(a: ndarray) -> ndarray:
    """Whether each matrix holds a NaN."""
    return uf.isnan(a).any((-2, -1))


def any_of(flags: ndarray) -> bool:
    """Wait for the device, and say whether any flag is set."""
    return bool(flags if flags.size == 1 else flags.any())


def raise_if_any(failed: ndarray, message: str) -> None:
    """Raise LinAlgError, naming the first matrix that failed if there is a stack of them."""
    if not any_of(failed):
        return
    if failed.ndim:
        index = np.unravel_index(int(failed.argmax()), failed.shape)
        message += f" (at index {tuple(map(int, index))} of the stack)"
    raise LinAlgError(message)


def checked(result: ndarray, info: ndarray, a: ndarray, message: str) -> ndarray:
    """Raise if a routine broke down on `a`, unless a NaN made it: that spreads, as in NumPy."""
    if not any_of(info):
        return result
    raise_if_any((info > 0) & ~has_nan(a), message)
    return _core.where((info != 0)[..., None, None], math.nan, result)
