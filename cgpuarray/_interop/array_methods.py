"""Gives the array and the ufunc the special methods by which other types take part in a call."""

from functools import partial
from typing import Any

from .. import _core
from .._base import dispatch, host_copies
from . import array_api, exchange, numpy_protocols, ufunc_overrides

_MEMBERS: dict[str, Any] = {
    "__array_finalize__": ufunc_overrides.array_finalize,
    "__array_function__": numpy_protocols.array_function,
    "__array_namespace__": array_api.array_namespace,
    "__array_wrap__": ufunc_overrides.array_wrap,
    "__cuda_array_interface__": property(exchange.cuda_array_interface),
    "__dlpack__": exchange.to_dlpack,
    "to_numpy": host_copies.to_numpy,
}

_KEEP_SUBCLASS = """argpartition argsort choose clip compress cumprod cumsum diagonal dot repeat
    round take trace""".split()


def install() -> None:
    """Attach them, once both types have their ordinary methods."""
    for name, member in _MEMBERS.items():
        setattr(_core.ndarray, name, member)
    for name in _KEEP_SUBCLASS:
        setattr(_core.ndarray, name, dispatch.keeping_subclass(name))
    for name in ("accumulate", "at", "outer", "reduceat"):
        setattr(_core.ufunc, name, ufunc_overrides.asking(getattr(_core.ufunc, name)))
    hooks = _core._hooks
    hooks.array_interface = host_copies.array_interface
    hooks.array_ufunc = ufunc_overrides.array_ufunc
    hooks.foreign = exchange.foreign
    hooks.operator = ufunc_overrides.apply_operator
    hooks.stand_in = host_copies.stand_in
    hooks.subclass_method = partial(partial, ufunc_overrides.reduce_subclass)
    hooks.ufunc_method = partial(partial, ufunc_overrides.call)
