"""The methods and protocols of the array that stands for a large one of NumPy's.

In the user's code they run on the device. For a library they run on the host, and give NumPy's own
arrays.
"""

import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from ... import _core
from ..._core import _Placed, ndarray
from . import layouts, routes
from .lookalikes import EqualToNdarray


def _for_user() -> bool:
    """Whether the caller of the function that asks is the user's code."""
    caller = sys._getframe(1).f_back
    return caller is not None and _core._is_user(caller.f_globals)


def _host_property(name: str) -> property:
    def put(self: _Placed, value: Any) -> None:
        setattr(self._host_view(name), name, value)

    return property(lambda self: getattr(self._host_view(name), name), put)


def _reading(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args: function(self._host_values(), *args)


def _printing(function: Callable[[Any], str]) -> Callable[[_Placed], str]:
    """Of a large array on the device, only the edges are fetched."""

    def text(self: _Placed) -> str:
        is_here = self._is_mirrored() or not _core._large_size()
        return function(self._host_values() if is_here else self._device)

    return lambda self: _core._call_locked(text, self)


def _array(self: _Placed, dtype: Any = None, copy: bool | None = None) -> Any:
    if copy or (dtype is not None and np.dtype(dtype) != self.dtype):
        return np.array(self._host_values(), dtype, copy=copy is not False)
    return self._host_view(routes.LIBRARY)


def _array_function(
    self: _Placed, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    placed: list[_Placed] = []
    routes.gather((*args, *kwargs.values()), placed)
    if not placed:  # It is `like=`, or inside some other container, and will be converted.
        return np.ndarray.__array_function__(np.empty(0), function, (np.ndarray,), args, kwargs)
    if _for_user():
        return routes.route(function, args, kwargs)
    return routes.for_library(function, args, kwargs)


def _array_ufunc(self: _Placed, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    function = getattr(ufunc, method)
    if not _for_user():
        return routes.for_library(function, inputs, kwargs)
    twin = routes.ufunc_twin(ufunc)
    if method == "__call__":
        return routes.run(ufunc.__name__, function, twin, inputs, kwargs)
    twin = getattr(twin, method, None)
    if twin is not None and method in layouts.RULES:
        twin = layouts.like_numpys(function, twin)
    return routes.run(method, function, twin, inputs, kwargs)


def _copy(self: _Placed, memo: Any = None) -> Any:
    return routes.run("copy", np.ndarray.copy, ndarray.copy, (self, "K"), {})


def _index(self: _Placed) -> int:
    host: Any = np.empty(2) if self.ndim else self._host_values()  # NumPy words the refusal.
    return operator.index(host)


def _resize(self: _Placed, /, *shape: Any, refcheck: bool = True) -> None:
    resized = self._host_values().copy("A")
    resized.resize(*shape, refcheck=False)
    if resized.size == self.size and resized.flags.c_contiguous:
        self.shape = resized.shape
    else:
        self._become(_core.asarray(resized))


_MEMBERS: dict[str, Any] = {
    "__array__": _array,
    "__array_function__": _array_function,
    "__array_namespace__": lambda self, **options: np.empty(0).__array_namespace__(**options),
    "__array_priority__": 0.0,
    "__array_ufunc__": _array_ufunc,
    "__array_wrap__": lambda self, *args: np.empty(0).__array_wrap__(*args),
    "__bool__": _reading(bool),
    "__complex__": _reading(complex),
    "__contains__": _reading(operator.contains),
    "__copy__": _copy,
    "__deepcopy__": _copy,
    "__dlpack__": lambda self, **options: self._host_view("DLPack").__dlpack__(**options),
    "__dlpack_device__": lambda self: np.empty(0).__dlpack_device__(),
    "__float__": _reading(float),
    "__format__": lambda self, spec: format(self._host_values(), spec) if spec else str(self),
    "__index__": _index,
    "__int__": _reading(int),
    "__module__": "numpy",
    "__reduce_ex__": _reading(lambda host, protocol: host.__reduce__()),
    "__repr__": _printing(repr),
    "__sizeof__": lambda self: self.nbytes * (self.base is None) + np.empty(0).__sizeof__(),
    "__str__": _printing(str),
    "data": _host_property("data"),
    "device": "cpu",
    "flat": _host_property("flat"),
    "resize": _resize,
}


def mend_class(cls: type) -> type:
    """NumPy takes nothing but its own array from the `__array__` of a class."""
    if type(method := vars(cls).get("__array__")) is FunctionType:
        type.__setattr__(cls, "__array__", _core._Router(method, routes.Measure.RESULT))
    return cls


def install() -> None:
    """Give the type all that NumPy's array has."""
    _core._set_placed_metaclass(EqualToNdarray)
    for name, member in _MEMBERS.items():
        setattr(_Placed, name, member)
    for name, member in vars(np.ndarray).items():
        if not name.startswith("_") and callable(member) and name not in vars(_Placed):
            setattr(_Placed, name, _core._Router(member))
            _core._hook_method(member)
    _core._hook_function(np.dot, routes.Measure.PRODUCT)
    _core._hook_dot(np.ndarray.dot, np.dot)
