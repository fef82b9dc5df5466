"""Questions about an array's type, which read none of its elements."""

from typing import Any

import numpy as np
from numpy import False_, True_, iterable

from .. import _core
from .._core import asarray, ndarray
from .arguments import ArrayLike, DTypeLike, is_exact
from .dtypes import issubdtype

__all__ = [
    "False_",
    "True_",
    "common_type",
    "iscomplexobj",
    "isdtype",
    "isfortran",
    "isrealobj",
    "isscalar",
    "iterable",
    "min_scalar_type",
]


def iscomplexobj(x: Any) -> bool:
    """Tell whether `x` has a complex dtype, whatever its values."""
    if isinstance(x, list | tuple):
        return any(map(iscomplexobj, x))
    return x.dtype.kind == "c" if isinstance(x, ndarray) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Tell whether `x` has a dtype that is not complex."""
    return not iscomplexobj(x)


def isscalar(element: Any) -> bool:
    """Tell whether `element` is a scalar, or a 0-d array that stands for one, as ``x[0]`` does."""
    return _core._is_scalar(element) if isinstance(element, ndarray) else np.isscalar(element)


def isfortran(a: ArrayLike) -> bool:
    """Tell whether `a` is contiguous in Fortran order, and not in C order."""
    return a.flags.fnc


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Tell whether a dtype is of a kind.

    Parameters
    ----------
    dtype : dtype or scalar type
    kind : dtype, str, or a tuple of those
        The names are 'bool', 'signed integer', 'unsigned integer', 'integral', 'real floating'
        (which includes bfloat16), 'complex floating' and 'numeric'.

    Returns
    -------
    bool
    """

    def known_to_numpy(value: Any) -> Any:
        # NumPy knows the kind of longdouble, and no array here has that dtype.
        is_type = isinstance(value, np.dtype | type)
        return np.longdouble if is_type and issubdtype(value, "bfloat16") else value

    kinds = kind if isinstance(kind, tuple) else (kind,)
    return np.isdtype(known_to_numpy(dtype), tuple(map(known_to_numpy, kinds)))


def common_type(*arrays: ArrayLike) -> type:
    """Give the floating or complex scalar type that holds all the arrays; integers need float64."""
    dtypes = [a.dtype for a in arrays]
    if any(dtype.kind == "b" for dtype in dtypes):
        raise TypeError("can't get common type for non-numeric array of dtype bool")
    inexact = [np.float64 if is_exact(dtype) else dtype for dtype in dtypes]
    return _core.result_type(*inexact).type if inexact else np.float16


def min_scalar_type(a: ArrayLike, /) -> np.dtype[Any]:
    """Give the smallest dtype that holds a scalar's value, or an array's own dtype.

    The value of a 0-d device array is waited for.
    """
    if isinstance(a, ndarray | list | tuple):
        x = asarray(a)
        return x.dtype if x.ndim else np.min_scalar_type(x.get())
    return np.min_scalar_type(a)
