"""Scalar types and constants, which are NumPy's own, and questions about dtypes."""

import builtins
from typing import Any

import numpy as np
from numpy import (
    bool,
    bool_,
    byte,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    dtype,
    e,
    euler_gamma,
    exceptions,
    float16,
    float32,
    float64,
    floating,
    generic,
    half,
    inexact,
    inf,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer,
    intp,
    long,
    longlong,
    nan,
    newaxis,
    number,
    pi,
    short,
    signedinteger,
    single,
    ubyte,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    unsignedinteger,
    ushort,
)

from .. import _core
from .arguments import DTypeLike

__all__ = [
    "bool",
    "bool_",
    "byte",
    "cdouble",
    "complex64",
    "complex128",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "e",
    "euler_gamma",
    "exceptions",
    "finfo",
    "float16",
    "float32",
    "float64",
    "floating",
    "generic",
    "half",
    "iinfo",
    "inexact",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "integer",
    "intp",
    "issubdtype",
    "long",
    "longlong",
    "nan",
    "newaxis",
    "number",
    "pi",
    "short",
    "signedinteger",
    "single",
    "ubyte",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "unsignedinteger",
    "ushort",
]


def is_bfloat16(dtype: DTypeLike) -> builtins.bool:
    """Whether `dtype` names bfloat16. It goes by name, so that asking does not import ml_dtypes."""
    name = dtype if isinstance(dtype, str | np.dtype) else getattr(dtype, "__name__", "")
    return str(name) == "bfloat16"


def finfo(dtype: DTypeLike | _core.ndarray) -> "np.finfo[Any]":
    """Describe the limits of a floating or complex dtype, bfloat16 included.

    Parameters
    ----------
    dtype : dtype or ndarray
        The dtype, or an array that has it.

    Returns
    -------
    numpy.finfo
    """
    dtype = dtype.dtype if isinstance(dtype, _core.ndarray | np.generic) else dtype
    if is_bfloat16(dtype):
        import ml_dtypes

        return ml_dtypes.finfo(ml_dtypes.bfloat16)
    return np.finfo(dtype)


def iinfo(int_type: DTypeLike | _core.ndarray) -> "np.iinfo[Any]":
    """Describe the limits of an integer dtype.

    Parameters
    ----------
    int_type : dtype or ndarray
        The dtype, or an array that has it.

    Returns
    -------
    numpy.iinfo
    """
    return np.iinfo(int_type.dtype if isinstance(int_type, _core.ndarray) else int_type)


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> builtins.bool:
    """Tell whether `arg1` is `arg2` or lies below it in the hierarchy of scalar types.

    Parameters
    ----------
    arg1, arg2 : dtype or scalar type

    Returns
    -------
    bool

    Notes
    -----
    bfloat16 counts as `floating`, which it does not in NumPy.
    """
    if is_bfloat16(arg2):
        return is_bfloat16(arg1)
    if is_bfloat16(arg1):
        return np.issubdtype(np.floating, arg2)
    return np.issubdtype(arg1, arg2)
