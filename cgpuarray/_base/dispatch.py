"""Public functions ask their arguments wherever NumPy's do.

Each is wrapped in a `_Dispatcher`, which comes here only for an argument of an unusual type.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray
from . import overrides

Function = Callable[..., Any]

_REDUCTIONS = frozenset("all any argmax argmin max mean min prod std sum var".split())

# NumPy's function leaves these to a method or an attribute of its first argument.
_METHODS = {
    name: name
    for name in (
        *_REDUCTIONS,
        *"""argpartition argsort choose clip compress cumprod cumsum imag nonzero put real repeat
        reshape round searchsorted squeeze swapaxes take transpose""".split(),
    )
} | {"amax": "max", "amin": "min", "around": "round"}

# These hand their arguments, as they are, to a ufunc or to indexing.
_PASS_THROUGH = frozenset(
    """array_split clip dsplit fix flip hsplit isneginf isposinf matmul matvec moveaxis ptp split
    trim_zeros vecdot vecmat vsplit""".split()
)

# NumPy's results of these are of their argument's subclass.
_KEEP_SUBCLASS = frozenset(
    """angle argpartition argsort around array_split atleast_1d atleast_2d atleast_3d average block
    cholesky choose clip compress cumprod cumsum cumulative_prod cumulative_sum delete diag diagflat
    diagonal diff dot dsplit ediff1d expand_dims extract fix flip fliplr flipud gradient hsplit i0
    imag inner insert inv isclose isneginf isposinf isreal kron matmul matrix_power matrix_transpose
    matvec median meshgrid moveaxis multi_dot nan_to_num nanargmax nanargmin nancumprod nancumsum
    nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar partition
    percentile pinv ptp qr quantile ravel real real_if_close repeat resize roll rollaxis rot90 round
    solve sort split squeeze swapaxes take tile trace transpose trapezoid trim_zeros unique
    unique_values unstack vecdot vecmat vsplit""".split()
)

# These read no element, or write to a file or to an array that must stay where it is.
_UNASKED = frozenset(
    """array2string array_repr array_str can_cast common_type copyto fill_diagonal iscomplexobj
    isrealobj may_share_memory min_scalar_type ndim place put put_along_axis putmask result_type
    save savetxt savez savez_compressed shape shares_memory size""".split()
)

_numpys: dict[Function, Function] = {}


def _operands(values: Any, depth: int = 4) -> Iterator[Any]:
    for value in values:
        if type(value) not in (list, tuple):
            yield value
        elif depth:
            yield from _operands(value, depth - 1)


@functools.cache
def positional_names(function: Function) -> list[str]:
    """The names of the parameters that `function` takes by position."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _keeping_subclass(result: Any, operands: list[Any], out: Any) -> Any:
    if out is not None or (model := overrides.foremost(operands)) is None:
        return result

    def keep(x: Any) -> Any:
        is_plain = isinstance(x, ndarray) and not _core._has_say(x)
        return overrides.wrapped(x, model) if is_plain else x

    return overrides.map_results(keep, result)


def settle(public: Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """Call `public` once every `__array_function__` has had its turn."""
    if (numpys := _numpys.get(public)) is None:
        return public(*args, **kwargs)
    ours, name = public.__wrapped__, numpys.__name__  # type: ignore[attr-defined]
    unasked = getattr(numpys, "__wrapped__", numpys)
    given = dict(zip(positional_names(ours), args, strict=False), **kwargs)
    first = given.get("a", next(iter(given.values()), None))
    others = [x for x in _operands((*args, *kwargs.values())) if _core._has_say(x)]
    method = _METHODS.get(name, "")

    if overrides.is_subclass(first) and method:
        if method in _REDUCTIONS or getattr(type(first), method) is not getattr(ndarray, method):
            return unasked(*args, **kwargs)
    is_container = not isinstance(first, ndarray | np.ndarray | np.generic | float | int | complex)
    answers = method and any(hasattr(type(first), each) for each in (method, "__array_wrap__"))
    if (
        any(isinstance(x, np.ndarray) for x in others)
        or (is_container and answers and not overrides.is_tensor(first))
        or (name in _PASS_THROUGH and not all(isinstance(x, ndarray) for x in others))
    ):
        return overrides.call_on_host(unasked, args, kwargs, _operands([given.get("out")]))
    result = ours(*args, **kwargs)
    return _keeping_subclass(result, others, given.get("out")) if name in _KEEP_SUBCLASS else result


def _ask(public: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    numpys = _numpys[public]
    operands = list(_operands((*args, *kwargs.values())))
    if isinstance(numpys, np.ufunc):  # `matmul` and its kin are functions only here.
        is_overridden = overrides.overriders(operands, "__array_ufunc__")
        return numpys(*args, **kwargs) if is_overridden else settle(public, args, kwargs)
    if not (found := overrides.overriders(operands, "__array_function__")):
        return settle(public, args, kwargs)
    takers = (x for x in operands if hasattr(x, "__array_function__") and not isinstance(x, type))
    types = tuple(dict.fromkeys(map(type, takers)))
    result = overrides.ask(
        found, public, numpys, lambda x, f: type(x).__array_function__(x, f, types, args, kwargs)
    )
    if result is NotImplemented:
        raise TypeError(
            f"no implementation found for '{numpys.__name__}' on types that implement "
            f"__array_function__: {[type(x) for x in found]}"
        )
    return result


def wrapper(
    ours: Function, otherwise: Function, module: str, path: str, skips_first: bool = False
) -> Function:
    """`ours` as `module.path`, with the calls that have an unusual argument sent to `otherwise`."""
    public = _core._Dispatcher(ours, otherwise, skips_first)
    vars(public).update(__wrapped__=ours, __doc__=ours.__doc__, __module__=module)
    vars(public).update(__name__=path.rpartition(".")[2], __qualname__=path)
    return public


def _dispatcher(ours: Function, numpys: Function, module: str, name: str) -> Function:
    public = wrapper(ours, lambda *args, **kwargs: _ask(public, args, kwargs), module, name)
    _numpys[public] = numpys
    return public


def install(namespace: dict[str, Any], numpy_module: ModuleType) -> None:
    """Wrap each function in a module's `namespace` whose namesake in NumPy asks its arguments."""
    made: dict[tuple[Function, Function], Function] = {}
    kinds = type(np.sum), np.ufunc
    for name, ours in list(namespace.items()):
        numpys: Any = vars(numpy_module).get(name)
        if not (isinstance(numpys, kinds) or name == "asanyarray") or name in _UNASKED:
            continue
        if ours is not numpys and not isinstance(ours, _core.ufunc | _core._Dispatcher):
            if (ours, numpys) not in made:
                made[ours, numpys] = _dispatcher(
                    ours, numpys, namespace["__name__"], numpys.__name__
                )
            namespace[name] = made[ours, numpys]


def keeping_subclass(name: str) -> Function:
    """The array's method `name`, with results of the subclass of its arguments."""
    method = getattr(ndarray, name)

    def call(*args: Any, **kwargs: Any) -> Any:
        out = dict(zip(positional_names(method), args, strict=False), **kwargs).get("out")
        operands = [*args, *kwargs.values()]
        is_foreign = (_core._has_say(x) and not isinstance(x, ndarray) for x in operands)
        if name in _PASS_THROUGH and any(is_foreign):
            return overrides.call_on_host(getattr(np.ndarray, name), args, kwargs, [out])
        return _keeping_subclass(method(*args, **kwargs), operands, out)

    return wrapper(method, call, ndarray.__module__, f"ndarray.{name}")
