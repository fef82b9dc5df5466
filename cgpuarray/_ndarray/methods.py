"""Completes the C array type with the hooks and methods that are written in Python."""

from typing import Any

from .. import _core
from .._base import pickles
from .._base.arguments import ArrayLike
from .._core import ndarray
from .._routines.creation import diagonals
from .._routines.indexing import choosing, masks, take_put, ufunc_at
from .._routines.io import binary_files
from .._routines.manipulation import insert_delete, joining, memory_layout
from .._routines.math import cumulative, reductions, rounding
from .._routines.math import ufuncs as uf
from .._routines.products import dot, vectors
from .._routines.sorting import sort_search
from .._runtime import devices, memory_pointer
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


_METHODS: dict[str, Any] = {
    "__array_priority__": 100.0,  # Libraries that mix array types use the highest one's functions.
    "__copy__": _copy,
    "__deepcopy__": _copy,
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
    "data": property(memory_pointer.MemoryPointer),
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

for _name, _member in (_METHODS | scalars.ATTRIBUTES).items():
    setattr(ndarray, _name, _member)
for _name in ("accumulate", "outer", "reduceat"):
    setattr(_core.ufunc, _name, getattr(cumulative, _name))
_core.ufunc.at = ufunc_at.at  # type: ignore[attr-defined]
for _ufunc in (*_core._ufuncs.values(), *_core._special.values()):
    _ufunc.__signature__ = ufunc_signatures.parameters(_ufunc.nin, _ufunc.nout)

_core._hooks.buffer = memory_pointer.buffer
_core._hooks.flags = flags.Flags
_core._hooks.fold = reductions.fold
_core._hooks.masked = choosing.masked
_core._hooks.matmul = vectors.matmul_with_keywords
_core._hooks.moment = reductions.moment
_core._hooks.nonzero = masks.nonzero
_core._hooks.to_repr = printing.to_repr
_core._hooks.same_value = cast_checks.same_value
_core._hooks.scoped = devices.scoped
_core._hooks.scatter_in_order = ufunc_at.in_order
_core._hooks.signature = ufunc_signatures.call_with_signature
_core._hooks.stack = joining.from_nested
_core._hooks.to_str = printing.to_str
_core._hooks.warn_of_mask = cast_checks.warn_of_mask
