"""What the plans of the kernels under kernels/filters/ share."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._core import ndarray
from ._arguments import FLOAT32, FLOAT64, DType

BLOCK = 256
_MOST_KEPT_BYTES = 1 << 14


class Table(NamedTuple):
    """Small host data for a kernel, in a form that can be hashed."""

    data: bytes
    dtype: DType

    @classmethod
    def of(cls, values: Any, dtype: Any) -> "Table":
        """Pack `values` in C order."""
        return cls(np.asarray(values, dtype).tobytes(), np.dtype(dtype))

    def values(self) -> np.ndarray[Any, Any]:
        """The data as a read-only vector."""
        return np.frombuffer(self.data, self.dtype)

    def beside(self, x: ndarray) -> ndarray:
        """The data on the device of `x`, not to be written. A loop uploads it only once."""
        upload = _upload if len(self.data) <= _MOST_KEPT_BYTES else _upload.__wrapped__
        return upload(self, x.device)


@functools.lru_cache(maxsize=128)
def _upload(table: Table, device: Any) -> ndarray:
    return _core.asarray(table.values(), device=device)


def storable(dtype: DType) -> DType:
    """The dtype in which the kernels take or give `dtype`: float32 for halves."""
    return FLOAT32 if dtype.char in "eE" else dtype


def dense(x: ndarray, dtype: DType | None = None) -> ndarray:
    """`x` as the kernels read it: in C order, aligned, and in no half precision."""
    x = _core.asarray(x, dtype or storable(x.dtype), "C")
    return x if _core._flags(x)[-1] else x.copy()


def aligned(x: ndarray) -> ndarray:
    """`x` in any layout whose address and strides are whole elements."""
    return x if math.gcd(_core._whereabouts(x)[0], *x.strides) % x.itemsize == 0 else x.copy()


def fresh(like: ndarray, dtype: Any, shape: tuple[int, ...] | None = None) -> ndarray:
    """An array for a kernel to fill, on the device of `like`."""
    return _core.empty_like(like, dtype, "C", False, shape)


def suffix(dtype: DType) -> str:
    """The name of a real dtype in device code."""
    return f"{dtype.kind}{8 * dtype.itemsize}"


def index_dtype(reach: int, limit: int) -> DType:
    """The dtype of positions up to `reach`, given the device's limit for 32 bits."""
    return np.dtype(np.int64 if reach >= limit else np.int32)


def narrow_limit(x: ndarray) -> int:
    """The size from which positions need 64 bits."""
    return _core._whereabouts(x)[2]


def comparing_dtype(dtype: DType, cval: float) -> DType:
    """A dtype of at least 32 bits that holds every value of `dtype`, and `cval` too."""
    wide = np.dtype(np.int32) if dtype.itemsize < 4 else dtype
    if wide.kind == "f":
        return wide if cval != cval or float(cast_number(cval, wide)) == cval else FLOAT64
    return wide if holds(wide, cval) else FLOAT64


def holds(dtype: DType, value: float) -> bool:
    """Whether `value` is one of those of `dtype`."""
    return value == 0 or cast_number(value, dtype).item() == value


def cast_number(value: Any, dtype: DType) -> Any:
    """`value` as a NumPy scalar, truncated or wrapped if need be."""
    if value == 0 or value == 1:
        return dtype.type(value)
    with np.errstate(all="ignore"):
        return np.asarray(value).astype(dtype)[()]


def word(value: Any, dtype: DType) -> int:
    """The bits of a number, for `cg_unpack`."""
    return int.from_bytes(cast_number(value, dtype).tobytes(), "little")


def divisor(length: int) -> tuple[int, int]:
    """A cg_divisor."""
    return length, ceil_div(2**63, length)


def extension(mode: str, n: int) -> tuple[int, int, int, int]:
    """The slope, below, above and period of a cg_border."""
    if mode == "constant":
        return 0, -1, -1, 0
    if mode == "nearest" or n == 1:
        return 0, 0, n - 1, 0
    if mode == "wrap":
        return 1, n, -n, n
    return (-1, -1, 2 * n - 1, 2 * n) if mode == "reflect" else (-1, 0, 2 * n - 2, 2 * n - 2)


def border(mode: str, n: int) -> tuple[int, ...]:
    """A cg_border."""
    return n, *extension(mode, n)


def is_far(mode: str, n: int, reach: int) -> bool:
    """Whether positions up to `reach` beyond the ends of an axis need CG_FAR."""
    return reach >= n and extension(mode, n)[-1] != 0


def type_name(dtype: DType) -> str:
    """The type of a real dtype in device code."""
    return f"cg_{suffix(dtype)}"


def element_defines(source: DType, result: DType, work: DType, index: DType) -> dict[str, Any]:
    """What kernels/filters/element.cuh needs."""
    return {
        "CG_IN": suffix(source),
        "CG_OUT": suffix(result),
        "CG_WORK": suffix(work),
        "cg_index": type_name(index),
    }


def ceil_div(a: int, b: int) -> int:
    """``a / b``, rounded up."""
    return -(-a // b)


def tap_table(
    shifts: np.ndarray[Any, Any], shape: tuple[int, ...], index: DType, *more: Any
) -> Table:
    """The offset in a dense array of `shape` for each row of `shifts`, those rows, and `more`."""
    strides = np.cumprod((1, *shape[:0:-1]))[::-1]
    return Table.of(np.concatenate([shifts @ strides, shifts.ravel(), *more]).astype(index), index)


def positions(x: ndarray, axis: int, dtype: Any = np.int64) -> ndarray:
    """The position of each element of `x` along an axis, deferred, to broadcast against it."""
    with x.device:
        along = _core._iota(x.shape[axis]).astype(dtype, copy=False)
    return along.reshape((x.shape[axis],) + (1,) * (x.ndim - 1 - axis % x.ndim))
