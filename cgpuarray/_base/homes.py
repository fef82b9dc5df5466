"""Gives public objects their public module, which `help`, reprs and pickles then show."""

import sys
from types import FunctionType, MethodType
from typing import Any

from .._core import _Dispatcher


def _is_hidden(thing: Any) -> bool:
    home = getattr(thing, "__module__", None)
    return isinstance(home, str) and home.startswith("cgpuarray.") and "._" in home


def publish(module_name: str, things: dict[str, Any] | None = None) -> None:
    """Make a module the home of those of `things` that have none, by default of its `__all__`.

    Every public module ends with this call. A method gets the path of the first class to show it.
    """
    if things is None:
        namespace = vars(sys.modules[module_name])
        things = {name: namespace[name] for name in namespace["__all__"] if name in namespace}
    for name, thing in things.items():
        is_constant = not (callable(thing) or hasattr(thing, "__dict__"))
        if _is_hidden(thing) and not (is_constant or isinstance(thing, MethodType)):
            thing.__module__ = module_name
            if hasattr(thing, "__qualname__") and things.get(thing.__qualname__) is not thing:
                thing.__name__ = thing.__qualname__ = name
    for cls in things.values():
        if isinstance(cls, type) and cls.__module__ == module_name:
            _publish_methods(cls)


def _publish_methods(cls: type) -> None:
    for owner in cls.__mro__:
        for name, member in vars(owner).items():
            function = member.__func__ if isinstance(member, classmethod | staticmethod) else member
            if isinstance(function, FunctionType | _Dispatcher) and _is_hidden(function):
                # A method that is overridden cannot be reached by this class's name.
                if next(base for base in cls.__mro__ if name in vars(base)) is owner:
                    function.__module__ = cls.__module__
                    function.__qualname__ = f"{cls.__qualname__}.{name}"
