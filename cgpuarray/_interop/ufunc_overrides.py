"""Ufuncs, operators and reductions with an operand that has a say, by NumPy's rules.

The core comes here for a subclass of either array, and for a type with NumPy's protocols.
"""

import importlib
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base import dispatch, overrides
from .._core import ndarray, ufunc
from .._routines.math.poly1d import poly1d

_PACKAGE = __name__.partition(".")[0]

# For each method of a ufunc: how many operands it takes, and the names of its parameters.
_PARAMETERS = {
    "reduce": (1, ("array", "axis", "dtype", "out", "keepdims", "initial", "where")),
    "accumulate": (1, ("array", "axis", "dtype", "out")),
    "reduceat": (2, ("array", "indices", "axis", "dtype", "out")),
}
_FOLDS = {
    "all": "logical_and",
    "any": "logical_or",
    "max": "maximum",
    "min": "minimum",
    "prod": "multiply",
    "sum": "add",
}
_OPERATORS = {
    name: divmod if symbol == "divmod" else getattr(operator, f"__{symbol}__")
    for name, symbol in (
        pair.split(":")
        for pair in """add:add subtract:sub multiply:mul divide:truediv floor_divide:floordiv
        remainder:mod power:pow divmod:divmod matmul:matmul left_shift:lshift right_shift:rshift
        bitwise_and:and bitwise_or:or bitwise_xor:xor less:lt less_equal:le equal:eq not_equal:ne
        greater:gt greater_equal:ge""".split()
    )
}

_core._act_for_callers(__file__)


def _numpys(ours: Any) -> Any:
    """The ufunc of the same name that other libraries know, if there is one."""
    if ours in _core._special.values():
        return getattr(sys.modules.get("scipy.special"), ours.__name__, None)
    return getattr(np, ours.__name__, None)


def _normalized(
    nin: int, method: str, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A call as `__array_ufunc__` gets it: operands, and keywords with `out` a tuple or absent."""
    if method in _PARAMETERS:
        count, names = _PARAMETERS[method]
        kwargs = dict(**dict(zip(names, args, strict=False)), **kwargs)
        args = [kwargs.pop(name) for name in names[:count] if name in kwargs]
    elif method == "__call__" and len(args) > nin:
        args, kwargs = args[:nin], dict(out=tuple(args[nin:]), **kwargs)
    out = kwargs.pop("out", None)
    outs = out if isinstance(out, tuple) else (out,)
    if out is ...:
        kwargs["out"] = out
    elif any(x is not None for x in outs):
        kwargs["out"] = outs
    return tuple(args), kwargs


def _outs(kwargs: dict[str, Any]) -> tuple[Any, ...]:
    return out if isinstance(out := kwargs.get("out"), tuple) else ()


def _plain(x: Any) -> Any:
    if isinstance(x, tuple):
        return tuple(map(_plain, x))
    return _core.asarray(x) if _core._has_say(x) else x


def _on_host(numpys: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    written = inputs[:1] if method == "at" else _outs(kwargs)
    return overrides.call_on_host(getattr(numpys, method), inputs, kwargs, written)


def _settle(ours: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run a ufunc whose operands override nothing, and give the results their subclass."""
    outs = _outs(kwargs)
    is_foreign = (_core._has_say(x) and not isinstance(x, ndarray) for x in (*inputs, *outs))
    if any(is_foreign) and (numpys := _numpys(ours)) is not None:
        return _on_host(numpys, method, inputs, kwargs)
    if not all(x is None or isinstance(x, ndarray) for x in outs):
        raise TypeError(f"the output of {ours.__name__} must be a cgpuarray.ndarray")
    function = ours if method == "__call__" else getattr(ours, method)
    result = function(*_plain(inputs), **{name: _plain(x) for name, x in kwargs.items()})
    if result is None:
        return None
    model = overrides.foremost(inputs) if kwargs.get("subok", True) else None

    def finish(place: int, x: ndarray) -> Any:
        context = (ours, inputs + outs, place) if method in ("__call__", "outer") else None
        if outs and (out := outs[place]) is not None:
            return overrides.wrapped(out, out, context) if overrides.is_subclass(out) else out
        return x if model is None else overrides.wrapped(x, model, context)

    if isinstance(result, tuple):
        return tuple(finish(*pair) for pair in enumerate(result))
    return finish(0, result)


def _ask(
    ours: Any, numpys: Any, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    operands = (*inputs, *_outs(kwargs), kwargs.get("where"))
    if not (found := overrides.overriders(operands, "__array_ufunc__")):
        return _settle(ours, method, inputs, kwargs)
    for x in found:
        if x.__array_ufunc__ is None:
            raise TypeError(
                f"operand '{type(x).__name__}' does not support ufuncs (__array_ufunc__=None)"
            )

    def answer(x: Any, function: Any) -> Any:
        return type(x).__array_ufunc__(x, function, method, *inputs, **kwargs)

    # pandas holds its data on the host, and its subclasses of NumPy's array do too.
    if not any(hasattr(x, "__pandas_priority__") or isinstance(x, np.ndarray) for x in found):
        if (result := overrides.ask(found, ours, numpys, answer)) is not NotImplemented:
            return result
    if numpys is None or any(isinstance(x, ndarray) for x in found):
        types = ", ".join(repr(type(x).__name__) for x in found)
        raise TypeError(f"the operand types {types} all declined {(ours or numpys).__name__}")
    return _on_host(numpys, method, inputs, kwargs)


def call(ours: ufunc, method: str, /, *args: Any, **kwargs: Any) -> Any:
    """A whole call of a ufunc, or of one of its methods."""
    return _ask(ours, _numpys(ours), method, *_normalized(ours.nin, method, args, kwargs))


def array_ufunc(
    asked: Any, method: str, function: Any, inputs: tuple[Any, ...], kwargs: dict[str, Any] | None
) -> Any:
    """The rest of `ndarray.__array_ufunc__`. `function` is ours for the call, or NotImplemented."""
    kwargs = kwargs or {}
    found = overrides.overriders((*inputs, *_outs(kwargs), kwargs.get("where")), "__array_ufunc__")
    # A subclass reaches this by `super`, and must not be asked again.
    if any(isinstance(x, ndarray) for x in found):
        return NotImplemented
    if found:
        return _ask(None, asked, method, inputs, kwargs)
    if function is NotImplemented:
        raise TypeError(
            f"the ufunc {asked.__name__!r} does not run on a device; give it x.get(), a copy on "
            "the host"
        )
    if method == "at" and not isinstance(inputs[0], ndarray):
        return _on_host(asked, method, inputs, kwargs)
    ours = getattr(function, "__self__", function) if method != "__call__" else function
    if isinstance(ours, ufunc):
        return _settle(ours, method, inputs, kwargs)
    if outs := _outs(kwargs):
        kwargs = {**kwargs, "out": outs[0]}
    return dispatch.settle(ours, inputs, kwargs)


def _compare_with_object(name: str, x: ndarray, other: Any) -> Any:
    """``x == other`` for what is no array: NumPy compares each element with it."""
    if type(other).__eq__ in (object.__eq__, type(None).__eq__) or isinstance(other, str | bytes):
        if _core._is_scalar(x):
            return NotImplemented
        return _core.full_like(x, name == "not_equal", bool)
    return overrides.call_on_host(_OPERATORS[name], (x, other), {})


def _is_scipy_sparse(x: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(x)


def apply_operator(name: str, a: Any, b: Any, in_place: bool) -> Any:
    """The operator for the ufunc `name`, where `a` or `b` is more than an ordinary operand."""
    is_reflected = not isinstance(a, ndarray)
    x, other = (b, a) if is_reflected else (a, b)
    function = getattr(importlib.import_module(_PACKAGE), name)
    overrides_ufuncs = getattr(type(other), "__array_ufunc__", False)

    if overrides_ufuncs is None and not in_place:
        return NotImplemented
    if isinstance(other, poly1d) and _core._is_scalar(x):  # A coefficient scales it.
        return NotImplemented
    if _is_scipy_sparse(other) and not in_place:  # Some of its operators know only NumPy's array.
        return overrides.call_on_host(_OPERATORS[name], (a, b), {})
    if overrides.is_tensor(other):
        if overrides_ufuncs and not (in_place or is_reflected):
            return NotImplemented
    elif overrides_ufuncs is False:
        if getattr(other, "__array_priority__", 0) > 0 and not is_reflected:
            return NotImplemented
        if isinstance(other, np.character) or not _core._is_array_like(other):
            if name in ("equal", "not_equal"):
                return _compare_with_object(name, x, other)
            if in_place:  # NotImplemented would let `other` rebind the name.
                raise TypeError(
                    "unsupported operand type for an in-place operation on an array: "
                    f"{type(other).__name__!r}"
                )
            return NotImplemented
    elif isinstance(other, np.ndarray) and _core._has_say(other) and not in_place:
        # Its operators may differ from the ufuncs: a matrix multiplies, a masked array masks.
        return overrides.call_on_host(_OPERATORS[name], (a, b), {})
    return function(a, b, out=a) if in_place else function(a, b)


def _moment(name: str, x: ndarray, axis: Any = None, **options: Any) -> Any:
    """`mean`, `var` or `std` from ufuncs, so that a subclass sees each step."""
    uf = _core._ufuncs
    where, out = options.get("where", True), options.get("out")
    dtype = options.get("dtype") or (float if x.dtype.kind in "biu" else None)
    counted = _core.broadcast_to(where, x.shape)

    def average(terms: Any, keepdims: bool, ddof: float = 0) -> Any:
        total = uf["add"].reduce(terms, axis, dtype, keepdims=keepdims, where=where)
        count = counted.sum(axis, total.real.dtype, keepdims=keepdims)
        return uf["divide"](total, uf["maximum"](count - ddof, 0))

    keepdims = options.get("keepdims", False)
    if name == "mean":
        result = average(x, keepdims)
    else:
        mean = average(x, True) if options.get("mean") is None else options["mean"]
        squares = uf["square"](uf["absolute"](uf["subtract"](x, mean)))
        result = average(squares, keepdims, options.get("correction") or options.get("ddof", 0))
    return uf["sqrt" if name == "std" else "positive"](result, out=out)


def reduce_subclass(x: ndarray, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """The reduction method `name` of an instance of a subclass."""
    plain = getattr(_core, name)
    options = dict(**dict(zip(dispatch.positional_names(plain)[1:], args, strict=False)), **kwargs)
    if name in _FOLDS:
        dtype = {"dtype": bool} if name in ("all", "any") else {}
        return _core._ufuncs[_FOLDS[name]].reduce(x, **{"axis": None, **dtype, **options})
    if name in ("mean", "std", "var") and overrides.overriders([x], "__array_ufunc__"):
        return _moment(name, x, **options)
    result = plain(x, *args, **kwargs)
    is_index = name.startswith("arg") and _core._is_scalar(result)
    return result if is_index or options.get("out") is not None else overrides.wrapped(result, x)


def array_finalize(self: ndarray, obj: Any, /) -> None:
    """Do nothing. A subclass overrides this to learn of the array that a new one came of."""


def array_wrap(
    self: ndarray, array: ndarray, context: Any = None, return_scalar: bool = False, /
) -> ndarray:
    """Give a result the class of this array."""
    if not _core._has_say(self):
        array = _core.asarray(array)
        return _core._as_scalar(array) if return_scalar else array
    return array if type(array) is type(self) else _core._view_like(_core.asarray(array), self)


def asking(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method of a ufunc, made to ask its operands."""

    def ask(self: ufunc, /, *args: Any, **kwargs: Any) -> Any:
        if any(map(_core._has_say, (*args, *kwargs.values(), *_outs(kwargs)))):
            return call(self, method.__name__, *args, **kwargs)
        return method(self, *args, **kwargs)

    return dispatch.wrapper(method, ask, _PACKAGE, f"ufunc.{method.__name__}", skips_first=True)
