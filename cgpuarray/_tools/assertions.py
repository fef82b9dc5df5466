"""What `cgpuarray.testing` offers."""

from typing import Any

import numpy as np
from numpy.testing import assert_, assert_raises, assert_raises_regex

from .._base.arguments import ArrayLike, DTypeLike, on_host
from .._base.dtypes import is_bfloat16

__all__ = [
    "assert_",
    "assert_allclose",
    "assert_almost_equal",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_equal",
    "assert_array_less",
    "assert_array_max_ulp",
    "assert_equal",
    "assert_raises",
    "assert_raises_regex",
]

# Tells pytest to show the caller's line.
__tracebackhide__ = True


def _holds_bfloat16(value: Any) -> bool:
    return is_bfloat16(getattr(value, "dtype", None))


def _operands(*values: Any, strict: bool = False) -> list[Any]:
    """On the host, with bfloat16 as float32, since NumPy's assertions take it for no number."""
    if strict and len(set(map(_holds_bfloat16, values))) > 1:
        dtypes = " and ".join(str(getattr(v, "dtype", type(v).__name__)) for v in values)
        raise AssertionError(f"dtypes {dtypes} mismatch")
    return [v.astype(np.float32) if _holds_bfloat16(v) else v for v in on_host(values)]


def _ulp_scale(*values: Any) -> int:
    """How many steps of what `_operands` gives make one step of the values themselves."""
    return 2**16 if all(map(_holds_bfloat16, values)) else 1


def assert_allclose(
    actual: ArrayLike,
    desired: ArrayLike,
    rtol: Any = 1e-07,
    atol: Any = 0,
    equal_nan: bool = True,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Raise AssertionError unless ``abs(actual - desired) <= atol + rtol * abs(desired)``."""
    x, y = _operands(actual, desired, strict=strict)
    rtol, atol = _operands(rtol, atol)
    np.testing.assert_allclose(x, y, rtol, atol, equal_nan, err_msg, verbose, strict=strict)


def assert_almost_equal(
    actual: ArrayLike, desired: ArrayLike, decimal: int = 7, err_msg: str = "", verbose: bool = True
) -> None:
    """Raise AssertionError unless two numbers or arrays agree to `decimal` places."""
    x, y = _operands(actual, desired)
    np.testing.assert_almost_equal(x, y, decimal, err_msg, verbose)


def assert_array_almost_equal(
    actual: ArrayLike, desired: ArrayLike, decimal: int = 6, err_msg: str = "", verbose: bool = True
) -> None:
    """Raise AssertionError unless two arrays agree to `decimal` places."""
    x, y = _operands(actual, desired)
    np.testing.assert_array_almost_equal(x, y, decimal, err_msg, verbose)


def assert_array_almost_equal_nulp(x: ArrayLike, y: ArrayLike, nulp: int = 1) -> None:
    """Raise AssertionError if two arrays differ by more than `nulp` spacings of the larger."""
    first, second = _operands(x, y)
    np.testing.assert_array_almost_equal_nulp(first, second, nulp * _ulp_scale(x, y))


def assert_array_max_ulp(
    a: ArrayLike, b: ArrayLike, maxulp: int = 1, dtype: DTypeLike = None
) -> np.ndarray[Any, Any]:
    """Raise AssertionError if two arrays are over `maxulp` values apart; return how far."""
    x, y = _operands(a, b)
    scale = _ulp_scale(a, b) if dtype is None else 1
    return np.testing.assert_array_max_ulp(x, y, maxulp * scale, dtype) / scale


def assert_array_equal(
    actual: ArrayLike,
    desired: ArrayLike,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Raise AssertionError unless two arrays are equal. NaN equals NaN."""
    x, y = _operands(actual, desired, strict=strict)
    np.testing.assert_array_equal(x, y, err_msg, verbose, strict=strict)


def assert_array_less(
    x: ArrayLike, y: ArrayLike, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Raise AssertionError unless ``x < y`` everywhere."""
    first, second = _operands(x, y, strict=strict)
    np.testing.assert_array_less(first, second, err_msg, verbose, strict=strict)


def assert_equal(
    actual: Any, desired: Any, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Raise AssertionError unless two objects, which may be lists or dicts of arrays, are equal."""
    x, y = _operands(actual, desired, strict=strict)
    np.testing.assert_equal(x, y, err_msg, verbose, strict=strict)
