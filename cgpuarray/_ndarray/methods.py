"""Completes the C array type with the hooks and methods that are written in Python."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._base import pickles
from .._base.arguments import ArrayLike
from .._core import ndarray
from .._interop import array_api, exchange, numpy_protocols
from .._routines.creation import diagonals
from .._routines.indexing import choosing, masks, take_put, ufunc_at
from .._routines.io import binary_files
from .._routines.manipulation import insert_delete, joining, memory_layout
from .._routines.math import cumulative, reductions, rounding
from .._routines.math import ufuncs as uf
from .._routines.products import dot, vectors
from .._routines.sorting import sort_search
from .._runtime import devices
from . import cast_checks, flags, flat, html_repr, printing, scalars, ufunc_signatures


def _conjugate(self: ndarray, out: ndarray | None = None, /) -> ndarray:
    """Negate the imaginary parts. A real array is returned itself."""
    if out is None and self.dtype.kind != "c":
        return self
    return uf.conjugate(self, out=out)


def _choose(
    self: ndarray, /, choices: Any, *more: Any, out: ndarray | None = None, mode: str = "raise"
) -> ndarray:
    """Pick among a sequence of choices, or several given in a row; see `cgpuarray.choose`."""
    return choosing.choose(self, (choices, *more) if more else choices, out, mode)


# NumPy's method shows the function's parameters too, though it takes `out` by keyword only.
_choose.__wrapped__ = choosing.choose  # type: ignore[attr-defined]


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
    return masks.compress(condition, self, axis, out)


def _put(self: ndarray, indices: ArrayLike, values: ArrayLike, /, mode: str = "raise") -> None:
    """Replace the elements at some row-major positions; see `cgpuarray.put`."""
    take_put.put(self, indices, values, mode)


def _copy(self: ndarray, memo: object = None) -> ndarray:
    return _core._as_scalar(self) if _core._is_scalar(self) else self.copy("K")


_HOOKS: dict[str, Callable[..., Any]] = {
    "buffer": exchange.buffer,
    "flags": flags.Flags,
    "fold": reductions.fold,
    "foreign": exchange.foreign,
    "masked": choosing.masked,
    "matmul": vectors.matmul_with_keywords,
    "moment": reductions.moment,
    "nonzero": masks.nonzero,
    "repr": printing.to_repr,
    "same_value": cast_checks.same_value,
    "scoped": devices.scoped,
    "scatter_in_order": ufunc_at.in_order,
    "signature": ufunc_signatures.call_with_signature,
    "stack": joining.from_nested,
    "str": printing.to_str,
    "warn_of_mask": cast_checks.warn_of_mask,
}

_METHODS: dict[str, Any] = {
    "__array_function__": numpy_protocols.array_function,
    "__array_namespace__": array_api.array_namespace,
    "__array_priority__": 100.0,  # Libraries that mix array types use the highest one's functions.
    "__copy__": _copy,
    "__deepcopy__": _copy,
    "__dlpack__": exchange.to_dlpack,
    "__format__": printing.to_format,
    "__reduce__": pickles.reduce,
    "__trunc__": scalars.truncate,
    "_repr_html_": html_repr.to_html,
    "argpartition": sort_search.argpartition,
    "argsort": sort_search.argsort,
    "byteswap": memory_layout.byteswap,
    "choose": _choose,
    "clip": _clip,
    "compress": _compress,
    "conj": _conjugate,
    "conjugate": _conjugate,
    "diagonal": diagonals.diagonal,
    "cumprod": cumulative.cumprod,
    "cumsum": cumulative.cumsum,
    "dot": dot.dot,
    "trace": dot.trace,
    "nonzero": masks.nonzero,
    "partition": sort_search.partition_in_place,
    "dump": binary_files.dump,
    "dumps": binary_files.dumps,
    "flat": flat.PROPERTY,
    "put": _put,
    "repeat": insert_delete.repeat,
    "take": take_put.take,
    "round": rounding.round,
    "searchsorted": sort_search.searchsorted,
    "sort": sort_search.sort_in_place,
    "to_device": devices.to_device,
    "tofile": binary_files.tofile,
}

_PROPERTIES: dict[str, Callable[[ndarray], Any]] = {
    "__cuda_array_interface__": exchange.cuda_array_interface,
    "data": exchange.MemoryPointer,
}

for _name, _function in _PROPERTIES.items():
    setattr(ndarray, _name, property(_function))
for _name, _function in _HOOKS.items():
    _core._set_hook(_name, _function)
for _name, _member in (_METHODS | scalars.ATTRIBUTES).items():
    setattr(ndarray, _name, _member)
for _name in ("accumulate", "outer", "reduceat"):
    setattr(_core.ufunc, _name, getattr(cumulative, _name))
_core.ufunc.at = ufunc_at.at  # type: ignore[attr-defined]
for _ufunc in (_core._ufuncs | _core._special).values():
    _ufunc.__signature__ = ufunc_signatures.parameters(_ufunc.nin, _ufunc.nout)
