"""Where a call runs that has a placed or a large argument.

It goes to our function of the same name, its *twin*, if there is one and the arguments suit it.
Otherwise, and whenever the twin raises, the real function gets views on the host. So NumPy and
SciPy have the last word, on errors too.
"""

import functools
import importlib
import math
import operator
import sys
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ... import _core
from ..._base.overrides import map_results
from ..._core import _Placed, ndarray
from . import layouts, report

Function = Callable[..., Any]

LIBRARY = "a library took it"

_core._act_for_callers(__file__)
_PACKAGE = __name__.partition(".")[0]


def core_enum(names: str, prefix: str = "") -> Any:
    """An enum of the extension, from its `CG_PY_ENUM`."""
    return SimpleNamespace(
        **{x.strip().removeprefix(prefix): i for i, x in enumerate(names.split(","))}
    )


# What makes a call of a `_Router` large; see csrc/python/runner/routers.c.
Measure = core_enum(_core._MEASURES)

# The public module and the name under which the user found a function.
homes: dict[Function, tuple[str, str]] = {}
# What takes the place of `route` for a function.
own_routes: dict[Function, Function] = {}

# Their results on the device are as right, but visibly not the same: in order, or in sign.
_UNSPECIFIED = frozenset(
    """argpartition eig eigh eigvals null_space orth partition schur svd unique_all unique_counts
    unique_inverse unique_values""".split()
)
# These are about memory on the host, or about text and files.
_OF_THE_HOST = frozenset(
    """array2string array_repr array_str as_strided byteswap dump dumps frombuffer fromfile
    fromfunction fromiter genfromtxt load loadtxt may_share_memory require save savetxt savez
    savez_compressed shares_memory to_device tobytes tofile tolist""".split()
)
_ONLY_READ = frozenset("save savetxt savez savez_compressed tobytes tofile tolist".split())
# These often read no element, so they are tried without moving any.
_GEOMETRIC = frozenset(
    """asanyarray asarray ascontiguousarray atleast_1d atleast_2d atleast_3d broadcast_to diagonal
    expand_dims flip fliplr flipud imag iscomplexobj isrealobj matrix_transpose moveaxis ndim
    ravel real reshape result_type rollaxis setflags shape size squeeze swapaxes transpose
    view""".split()
)
_VIEW_EACH = frozenset("atleast_1d atleast_2d atleast_3d broadcast_arrays".split())
_WITH_RULES = _UNSPECIFIED | _OF_THE_HOST | _VIEW_EACH | {"meshgrid"}
# Ours give Python's numbers, which print otherwise than SciPy's.
_POSITIONS = frozenset("center_of_mass extrema maximum_position minimum_position".split())

_SIMPLE = (
    *(int, float, complex, str, slice, range, type(None), type(...)),
    *(type, np.dtype, np.number, np.bool_),
)


def _ours(module: str, name: str) -> Any:
    path = f"{_PACKAGE}.{module}".replace(f"{_PACKAGE}.numpy", _PACKAGE)
    # Its matrices are objects of their own, which a program would hand on to SciPy; see `sparse`.
    if module.startswith("scipy.sparse"):
        return None
    try:
        return getattr(importlib.import_module(path), name, None)
    except ModuleNotFoundError:
        return None


def _reciprocal(x: Any, *args: Any, **kwargs: Any) -> Any:
    """NumPy casts the infinite reciprocal of an integer 0, to what its processor likes."""
    if x.dtype.kind not in "fc" or {"dtype", "signature"} & kwargs.keys():
        raise NotImplementedError("it may be of integers")
    return _ours("numpy", "reciprocal")(x, *args, **kwargs)


@functools.cache
def ufunc_twin(ufunc: np.ufunc) -> Any:
    """Our counterpart of a ufunc of NumPy or SciPy, or None. Its plain calls now go there."""
    if ufunc is np.reciprocal:
        return _reciprocal
    for module in ("numpy", "scipy.special"):
        if getattr(sys.modules.get(module), ufunc.__name__, None) is ufunc:
            if isinstance(twin := _ours(module, ufunc.__name__), _core.ufunc):
                _core._hook_ufunc(ufunc, twin)
                add_twin(ufunc, twin)
            return twin
    return None


@functools.lru_cache(16)
def _drawer(host: Any, bits: Any) -> Any:
    """Our generator on the very state of NumPy's. A `RandomState` can be given other `bits`."""
    return importlib.import_module(f"{_PACKAGE}.random._sources").sharing(host)


def _numpys_scalars(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_numpys_scalars, value))
    return np.asarray(value)[()] if type(value) in (int, float) else value


def _norm(a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, **rest: Any) -> Any:
    """SciPy gives Python's float wherever it asks BLAS or LAPACK."""
    result = _ours("scipy.linalg", "norm")(a, ord, axis, keepdims, **rest)
    is_dense = a.flags.f_contiguous != a.flags.c_contiguous
    asks = ord in (None, 2) if a.ndim == 1 else a.ndim == 2 and is_dense and ord in (1, math.inf)
    return (
        float(result)
        if asks and a.dtype.char in "fdFD" and axis is None and not keepdims
        else result
    )


def _any_twin(function: Function) -> Any:
    if function in (operator.getitem, operator.setitem):
        return function
    if getattr(function, "__objclass__", None) is np.ndarray:
        return getattr(ndarray, function.__name__, None)
    module, name = homes.get(function) or (str(function.__module__), function.__name__)
    twin = _ours(module, name) if f"{module}.".startswith(("numpy.", "scipy.")) else None
    if (module, name) == ("scipy.linalg", "norm"):
        return _norm
    if module == "scipy.ndimage" and name in _POSITIONS:
        return lambda *args, **kwargs: _numpys_scalars(twin(*args, **kwargs))  # type: ignore[misc]
    return None if twin is function else twin


@functools.cache
def _twin(function: Function) -> Any:
    twin = _any_twin(function)
    is_numpys = not homes.get(function, ("",))[0].startswith("scipy")
    if twin is not None and is_numpys and function.__name__ in layouts.RULES:
        return layouts.like_numpys(function, twin)
    return twin


def add_twin(function: Function, twin: Function) -> None:
    """Let the calls that have no mirrored array skip `route`."""
    _core._add_twin(function, twin, _brought)


def route(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run a function of NumPy or SciPy, a method of an array or a generator, or indexing."""
    if function in own_routes:
        return own_routes[function](function, args, kwargs)
    name, owner = function.__name__, getattr(function, "__self__", None)
    if (bits := getattr(owner, "_bit_generator", None)) is not None:
        return run(name, function, getattr(_drawer(owner, bits), name), args, kwargs)
    for joiner in ("c_", "mgrid", "r_"):
        if owner is getattr(np, joiner):
            return run(joiner, function, _ours("numpy", joiner).__getitem__, args, kwargs)
    twin = _twin(function)
    if twin is not None and name not in _WITH_RULES:
        add_twin(function, twin)
    return run(name, function, twin, args, kwargs)


def _is_swapped(value: Any) -> bool:
    """Whether it is a dtype that the device would take for the native one of the same numbers."""
    return value[:1] == ">" if type(value) is str else getattr(value, "isnative", None) is False


def gather(values: Iterable[Any], placed: list[_Placed], taken: Any = ()) -> str | None:
    """Collect the placed arrays. Name a value that no twin takes, if there is one."""
    odd = None
    for value in values:
        kind = type(value)
        if kind is _Placed:
            placed.append(value)
        elif kind is list or kind is tuple:
            odd = gather(value, placed, taken) or odd
        elif kind is np.ndarray:
            odd = odd if value.dtype.kind in "biufc" else value.dtype.type.__name__
        elif not isinstance(value, _SIMPLE):
            odd = odd if isinstance(value, taken) else kind.__name__
        elif _is_swapped(value):
            odd = "the other byte order"
    return odd


def _replaced(value: Any, change: Function) -> Any:
    kind = type(value)
    if kind is _Placed:
        return change(value)
    return kind(_replaced(each, change) for each in value) if kind in (list, tuple) else value


def _call(function: Function, args: Any, kwargs: dict[str, Any], change: Function) -> Any:
    args = [change(x) if type(x) is _Placed else _replaced(x, change) for x in args]
    return function(*args, **{name: _replaced(x, change) for name, x in kwargs.items()})


def for_library(function: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    """Call `function` with NumPy's views. The caller may need NumPy's own array as the result."""
    return _call(function, args, kwargs, lambda x: x._host_view(LIBRARY))


def on_host(
    function: Function, args: Any, kwargs: dict[str, Any], why: str, may_write: bool = True
) -> Any:
    """Call `function` with NumPy's views. One that it returns is the placed array again."""
    views: dict[int, tuple[Any, _Placed]] = {}

    def view(x: _Placed) -> Any:
        if id(x) not in views:
            views[id(x)] = x._host_view(why) if may_write else x._host_values(), x
        return views[id(x)][0]

    result = _call(function, args, kwargs, view)
    result = next((x for host, x in views.values() if host is result), result)
    views.clear()
    return result


def _gives_views(name: str, kwargs: dict[str, Any]) -> bool:
    """Whether it gives views of several arguments. One of an array on the host must stay one."""
    return name in _VIEW_EACH or (name == "meshgrid" and not kwargs.get("copy", True))


def _claim(name: str, args: tuple[Any, ...], placed: list[_Placed], large: int) -> bool:
    """Move what is large to the device, and tell whether the call has anything there."""
    if name in ("getitem", "setitem") and _core._selects_few(*args[:2]):
        return type(args[0]) is _Placed and args[0]._claim_device(False)
    larger = [x for x in placed if x.size >= large]
    return any([x._claim_device(bool(larger)) for x in larger or placed]) or not placed  # noqa: C419


def _operand(x: _Placed) -> Any:
    return x._host_values() if x._is_mirrored() else x._device


def _brought(known: list[_Placed], views_only: bool, x: Any) -> Any:
    """A result of the device as the program gets it. `known` gains the arrays that are placed.

    A closure that called itself would be a cycle. That would keep the arrays until the next
    collection, and the device would have to store each of them.
    """
    if not isinstance(x, ndarray):
        if isinstance(x, (*_SIMPLE, np.ndarray)):
            return x
        bring = functools.partial(_brought, known, views_only)
        if type(x) is dict:
            return {key: bring(value) for key, value in x.items()}
        if type(x) in (list, tuple) or hasattr(x, "_make"):
            return map_results(bring, x)
        raise NotImplementedError(f"it gives a {type(x).__name__}")
    for other in known:
        if x is other._device:
            return other
    for other in known:
        if (view := other._view(x)) is not None:
            return view
    if views_only:
        raise NotImplementedError
    if type(x := _core._bring(x)) is _Placed:
        known.append(x)
    return x


def _on_device(
    name: str, twin: Function, args: Any, kwargs: dict[str, Any], placed: list[_Placed], large: int
) -> Any:
    if not _claim(name, args, placed, large):
        return NotImplemented
    resident = [x for x in placed if not x._is_mirrored()]
    if len(resident) < len(placed) and _gives_views(name, kwargs):
        return NotImplemented
    if name == "getitem" and not any(x is args[0] for x in resident):
        args = (_core.asarray(_replaced(args[0], _operand)), args[1])
    elif twin is operator.setitem and not any(x is args[0] for x in resident):
        return NotImplemented
    result = _call(twin, args, kwargs, _operand)
    for x in resident:
        x._vouch()
    keeps = kwargs.get("keepdims") is True and type(result) is ndarray
    if keeps and all(x._view(result) is None for x in resident):
        return _core._keep(result)
    return _brought(resident, False, result)


def _objection(name: str, twin: Any, args: Any, kwargs: dict[str, Any], odd: Any) -> str | None:
    if name in _OF_THE_HOST:
        return "it works on the host's memory"
    if twin is None:
        return "there is no version for the device"
    if name in _UNSPECIFIED and kwargs.get("compute_uv", True):
        return "on the device, its order or signs would differ"
    if odd is not None:
        return f"it was given {odd}"
    if _gives_views(name, kwargs) and any(type(x) is np.ndarray for x in args):
        return "it gives views of an array on the host"
    return None


def run(
    name: str,
    function: Function,
    twin: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    taken: tuple[type, ...] = (),
) -> Any:
    """Run `function` or its `twin` for the user's code. The twin also takes the classes `taken`."""
    placed: list[_Placed] = []
    odd = gather((*args, *kwargs.values()), placed, taken)
    why = _objection(name, twin, args, kwargs, odd)
    if not why and name in _GEOMETRIC and len(placed) == 1 and args and args[0] is placed[0]:
        try:
            return _brought(placed, True, twin(placed[0]._device, *args[1:], **kwargs))
        except Exception:  # It takes a copy, or has an error that NumPy is to word.
            pass
    if not why and (large := _core._large_size()):
        try:
            result = _core._call_locked(_on_device, name, twin, args, kwargs, placed, large)
        except Exception as error:
            if isinstance(error, MemoryError) and hasattr(getattr(twin, "__self__", 0), "_stream"):
                raise  # The state may have moved on, so NumPy would draw other numbers.
            why = f"{type(error).__name__}: {error}"
        else:
            if result is not NotImplemented:
                return result
    if why:
        report.note(f"{name}: {why}")
    return on_host(function, args, kwargs, "" if why else name, name not in _ONLY_READ)
