"""Classes that pass for others, so that a program's tests of types come out as under Python."""

import copyreg
import dis
import functools
import operator
import sys
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any

import numpy as np

from ... import _core


class Alike(type):
    """The type of a class that stands for its base, whose instances count as its own."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return Alike.__subclasscheck__(cls, type(instance))

    def __subclasscheck__(cls, other: type) -> bool:
        is_stand_in = not isinstance(cls.__base__, Alike)
        return type.__subclasscheck__(cls.__base__ if is_stand_in else cls, other)  # type: ignore[arg-type]


class EqualToNdarray(type):
    """The type of the placed array's class, for ``type(x) == np.ndarray`` and tables by type."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is np.ndarray

    def __hash__(cls) -> int:
        return hash(np.ndarray)


copyreg.pickle(EqualToNdarray, lambda _: (operator.getitem, ((np.ndarray,), 0)))


class _Type(type, metaclass=Alike):
    """`type`, by which a placed array is NumPy's."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1:
            kind = type(args[0])
            return np.ndarray if kind is _core._Placed else _Type if kind is type else kind
        if cls is _Type and len(args) == 3:  # Python would name this module as the class's.
            args = *args[:2], {"__module__": sys._getframe(1).f_globals.get("__name__"), **args[2]}
        return type.__new__(type if cls is _Type else cls, *args, **kwargs)


_Type.__module__, _Type.__name__, _Type.__qualname__ = "builtins", "type", "type"


@functools.lru_cache(maxsize=256)
def _tests_identity(code: CodeType) -> bool:
    if "ndarray" in code.co_names:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        if any(a.argval == "ndarray" and b.opname == "IS_OP" for a, b in pairwise(steps)):
            return True
    return any(type(inner) is CodeType and _tests_identity(inner) for inner in code.co_consts)


def mend_type(frame: FrameType) -> None:
    """Give the running module a `type` of its own if it asks whether something `is np.ndarray`.

    Equality needs no such help, but nothing about an object can change the outcome of `is`.
    """
    names = frame.f_globals
    if "type" not in names and _core._is_user(names) and _tests_identity(frame.f_code):
        names["type"] = _Type
