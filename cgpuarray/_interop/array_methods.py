"""Gives the array type the special methods by which other libraries take it."""

from typing import Any

from .. import _core
from . import array_api, exchange, numpy_protocols

_MEMBERS: dict[str, Any] = {
    "__array_function__": numpy_protocols.array_function,
    "__array_namespace__": array_api.array_namespace,
    "__cuda_array_interface__": property(exchange.cuda_array_interface),
    "__dlpack__": exchange.to_dlpack,
}

for _name, _member in _MEMBERS.items():
    setattr(_core.ndarray, _name, _member)
_core._hooks.foreign = exchange.foreign
