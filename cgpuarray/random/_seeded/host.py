"""Draws that NumPy makes on the host, and their way to the device."""

from typing import Any

import numpy as np

from ... import _core
from ..._base.warnings import PerformanceWarning, warn
from ..._core import ndarray

_WORTH_A_WARNING = 500_000  # These take NumPy several milliseconds.
_PLAIN = (int, float, type(None), type, str, np.ndarray, np.generic, np.dtype)


def is_on_device(value: Any) -> bool:
    """Whether `value` is a device array, or holds one."""
    return not isinstance(value, _PLAIN) and _core._holds_device_array(value)


def downloaded(value: Any) -> Any:
    """An argument as NumPy can take it."""
    if not is_on_device(value):
        return value
    if isinstance(value, list | tuple):
        return tuple(map(downloaded, value))
    return _core.asarray(value).get()[()]


def uploaded(result: Any) -> Any:
    """What NumPy drew, on the device. Strings and other objects stay where they are."""
    if isinstance(result, np.ndarray):
        return _core.asarray(result) if can_upload(result.dtype) else result
    if isinstance(result, float | int | complex | np.number | np.bool_):
        return scalar(np.asarray(result))
    return result


def scalar(value: Any) -> ndarray:
    """A 0-d NumPy array as a scalar of ours, which reaches kernels as an argument."""
    return _core._as_scalar(_core.full((), value[()], value.dtype))


def can_upload(dtype: np.dtype[Any]) -> bool:
    """Whether `dtype` is one of numbers."""
    return dtype.kind in "biufc" or dtype.name == "bfloat16"


def warn_if_large(name: str, count: int) -> None:
    """Say that the host is about to draw `count` values."""
    if count >= _WORTH_A_WARNING:
        warn(
            f"this draw from {name} is made on the host, which alone can give NumPy's numbers for "
            "it. Generator(Philox4x32(seed)) gives other numbers, and draws on the device",
            PerformanceWarning,
        )
