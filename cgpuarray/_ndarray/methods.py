"""Completes the C array type with the hooks and methods that are written in Python."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._base import pickles as _pickles
from .._base.arguments import ArrayLike
from .._core import ndarray
from .._interop import array_api as _array_api
from .._interop import exchange as _exchange
from .._interop import numpy_protocols as _protocols
from .._routines.creation import diagonals as _diagonals
from .._routines.indexing import choosing as _choosing
from .._routines.indexing import masks as _masks
from .._routines.indexing import take_put as _taking
from .._routines.indexing import ufunc_at as _scattering
from .._routines.io import binary_files as _files
from .._routines.manipulation import insert_delete as _editing
from .._routines.manipulation import joining as _joining
from .._routines.manipulation import memory_layout as _memory
from .._routines.math import cumulative as _scans
from .._routines.math import reductions as _reductions
from .._routines.math import rounding as _rounding
from .._routines.math import ufuncs as uf
from .._routines.products import dot as _products
from .._routines.products import vectors as _vectors
from .._routines.sorting import sort_search as _sorting
from .._runtime import devices as _devices
from . import cast_checks as _conversions
from . import flags as _flags
from . import flat as _flat
from . import html_repr as _picture
from . import printing as _printing
from . import scalars as _scalars
from . import ufunc_signatures as _signatures


def _conjugate(self: ndarray, out: ndarray | None = None, /) -> ndarray:
    """Negate the imaginary parts. A real array is returned itself."""
    if out is None and self.dtype.kind != "c":
        return self
    return uf.conjugate(self, out=out)


def _choose(
    self: ndarray, /, choices: Any, *more: Any, out: ndarray | None = None, mode: str = "raise"
) -> ndarray:
    """Pick among a sequence of choices, or several given in a row; see `cgpuarray.choose`."""
    return _choosing.choose(self, (choices, *more) if more else choices, out, mode)


# NumPy's method shows the function's parameters too, though it takes `out` by keyword only.
_choose.__wrapped__ = _choosing.choose  # type: ignore[attr-defined]


def _clip(
    self: ndarray,
    min: ArrayLike = None,
    max: ArrayLike = None,
    out: ndarray | None = None,
    **kwargs: Any,
) -> ndarray:
    """Limit the values to an interval; see `cgpuarray.clip`."""
    return _core.clip(self, min, max, out, **kwargs)


def _compress(
    self: ndarray, condition: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """Keep the slices for which `condition` is true; see `cgpuarray.compress`."""
    return _masks.compress(condition, self, axis, out)


def _put(self: ndarray, indices: ArrayLike, values: ArrayLike, /, mode: str = "raise") -> None:
    """Replace the elements at some row-major positions; see `cgpuarray.put`."""
    _taking.put(self, indices, values, mode)


def _copy(self: ndarray, memo: object = None) -> ndarray:
    return _core._as_scalar(self) if _core._is_scalar(self) else self.copy("K")


_HOOKS: dict[str, Callable[..., Any]] = {
    "buffer": _exchange.buffer,
    "flags": _flags.Flags,
    "fold": _reductions.fold,
    "foreign": _exchange.foreign,
    "masked": _choosing.masked,
    "matmul": _vectors.matmul_with_keywords,
    "moment": _reductions.moment,
    "nonzero": _masks.nonzero,
    "repr": _printing.to_repr,
    "same_value": _conversions.same_value,
    "scoped": _devices.scoped,
    "scatter_in_order": _scattering.in_order,
    "signature": _signatures.call_with_signature,
    "stack": _joining.from_nested,
    "str": _printing.to_str,
    "warn_of_mask": _conversions.warn_of_mask,
}

_METHODS: dict[str, Any] = {
    "__array_function__": _protocols.array_function,
    "__array_namespace__": _array_api.array_namespace,
    "__array_priority__": 100.0,  # Libraries that mix array types use the highest one's functions.
    "__copy__": _copy,
    "__deepcopy__": _copy,
    "__dlpack__": _exchange.to_dlpack,
    "__format__": _printing.to_format,
    "__reduce__": _pickles.reduce,
    "__trunc__": _scalars.truncate,
    "_repr_html_": _picture.to_html,
    "argpartition": _sorting.argpartition,
    "argsort": _sorting.argsort,
    "byteswap": _memory.byteswap,
    "choose": _choose,
    "clip": _clip,
    "compress": _compress,
    "conj": _conjugate,
    "conjugate": _conjugate,
    "diagonal": _diagonals.diagonal,
    "cumprod": _scans.cumprod,
    "cumsum": _scans.cumsum,
    "dot": _products.dot,
    "trace": _products.trace,
    "nonzero": _masks.nonzero,
    "partition": _sorting.partition_in_place,
    "dump": _files.dump,
    "dumps": _files.dumps,
    "flat": _flat.PROPERTY,
    "put": _put,
    "repeat": _editing.repeat,
    "take": _taking.take,
    "round": _rounding.round,
    "searchsorted": _sorting.searchsorted,
    "sort": _sorting.sort_in_place,
    "to_device": _devices.to_device,
    "tofile": _files.tofile,
}

_PROPERTIES: dict[str, Callable[[ndarray], Any]] = {
    "__cuda_array_interface__": _exchange.cuda_array_interface,
    "data": _exchange.MemoryPointer,
}

for _name, _function in _PROPERTIES.items():
    setattr(ndarray, _name, property(_function))
for _name, _function in _HOOKS.items():
    _core._set_hook(_name, _function)
for _name, _member in (_METHODS | _scalars.ATTRIBUTES).items():
    setattr(ndarray, _name, _member)
for _name in ("accumulate", "outer", "reduceat"):
    setattr(_core.ufunc, _name, getattr(_scans, _name))
_core.ufunc.at = _scattering.at  # type: ignore[attr-defined]
for _ufunc in (_core._ufuncs | _core._special).values():
    _ufunc.__signature__ = _signatures.parameters(_ufunc.nin, _ufunc.nout)
