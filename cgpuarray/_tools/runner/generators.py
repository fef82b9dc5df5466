"""`numpy.random` for the user: NumPy's own generators, whose large draws run on the device."""

import functools
import importlib
import inspect
from typing import Any

import numpy as np

from ... import _core
from .lookalikes import Alike
from .routes import Measure

_PACKAGE = __name__.partition(".")[0]
_NOT_DRAWS = ("bytes", "get_state", "seed", "set_state")


@functools.cache
def _measure(kind: str, name: str) -> tuple[Any, ...] | None:
    """How to tell a large call of a method, or None if the method never draws an array."""
    ours = getattr(getattr(importlib.import_module(f"{_PACKAGE}.random"), kind), name, None)
    if ours is None or name in _NOT_DRAWS:
        return None
    names = list(inspect.signature(ours).parameters)[1:]
    if "size" in names:
        return Measure.SHAPE, names.index("size"), "size"
    return (Measure.PRODUCT,) if name in ("permutation", "rand", "randn") else ()


def _routed(kind: str, method: Any) -> Any:
    measure = _measure(kind, method.__name__)
    return method if measure is None else _core._Router(method, *measure)


class _Method:
    """A method of the plain generator inside, so that its calls to its own methods stay plain."""

    def __init__(self, kind: str, name: str) -> None:
        self._kind, self._name = kind, name

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return getattr(getattr(np.random, self._kind), self._name)
        method = _routed(self._kind, getattr(instance._plain, self._name))
        if type(instance) is _stand_in(self._kind):
            vars(instance)[self._name] = method
        return method


@functools.cache
def _stand_in(kind: str) -> type:
    numpys = getattr(np.random, kind)

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        self._plain = numpys(*args, **kwargs)
        numpys.__init__(self, self._plain._bit_generator)

    members: dict[str, Any] = {
        name: _Method(kind, name)
        for name, member in vars(numpys).items()
        if callable(member) and not name.startswith("_") and name != "spawn"
    }
    members |= {"__init__": initialize, "__module__": numpys.__module__, "__doc__": numpys.__doc__}
    members["__reduce_ex__"] = lambda self, protocol: self._plain.__reduce_ex__(protocol)
    return Alike(kind, (numpys,), members)


def _default_rng(plain: Any) -> Any:
    @functools.wraps(plain)
    def default_rng(seed: Any = None) -> Any:
        generator = plain(seed._host_values() if type(seed) is _core._Placed else seed)
        return generator if generator is seed else _stand_in("Generator")(generator.bit_generator)

    return default_rng


def replace(name: str, value: Any) -> Any:
    """What the user gets for `value`, which `numpy.random` calls `name`."""
    if isinstance(value, type) and name in ("Generator", "RandomState"):
        return _stand_in(name)
    if name == "default_rng" and str(getattr(value, "__module__", "")).startswith("numpy"):
        return _default_rng(value)
    is_method = isinstance(getattr(value, "__self__", None), np.random.RandomState)
    return _routed("RandomState", value) if is_method else value
