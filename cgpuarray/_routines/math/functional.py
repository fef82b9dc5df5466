"""Running a Python function over slices or elements."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, integer_tuple, on_host
from ..._base.pickles import Versioned
from ..._core import asarray, ndarray
from ..io.binary_files import uploaded
from ..manipulation.shapes import expand_dims, moveaxis

__all__ = ["apply_along_axis", "apply_over_axes", "vectorize"]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> ndarray:
    """Call a function on each 1-d slice along `axis`, and put its results in their place.

    Parameters
    ----------
    func1d : callable
        Called as ``func1d(slice, *args, **kwargs)``. Its first result gives the dtype and shape.
    axis : int
    arr : array_like

    Returns
    -------
    ndarray

    Notes
    -----
    A Python loop calls `func1d` once for each slice, with a view on the device. Nothing goes to
    the host, but each slice costs a launch or more: a function's own `axis` argument is faster.
    """
    x = asarray(arr)
    axis = normalize_axis_index(axis, x.ndim)
    x = moveaxis(x, axis, -1)
    outer, result = x.shape[:-1], None
    for index in np.ndindex(outer):
        value = asarray(func1d(x[(*index, ...)], *args, **kwargs))
        if result is None:
            result = _core.empty(outer + value.shape, value.dtype, like=value)
        result[(*index, ...)] = value
    if result is None:
        raise ValueError(f"Cannot apply_along_axis when any iteration dimensions are 0: {outer}")
    added = result.ndim - len(outer)
    return moveaxis(result, range(len(outer), result.ndim), range(axis, axis + added))


def apply_over_axes(func: Callable[..., Any], a: ArrayLike, axes: Any) -> ndarray:
    """Reduce over several axes in turn, keeping each with length 1.

    Parameters
    ----------
    func : callable
        Called as ``func(x, axis)`` once for each axis, with a device array. It may drop that axis.
    a : array_like
    axes : int or sequence of int

    Returns
    -------
    ndarray
    """
    x = asarray(a)
    for axis in integer_tuple(axes):
        rank = x.ndim
        axis += rank if axis < 0 else 0
        x = asarray(func(x, axis))
        if x.ndim not in (rank, rank - 1):
            raise ValueError(f"the function turned {rank} dimensions into the shape {x.shape}")
        x = x if x.ndim == rank else expand_dims(x, axis)
    return x


# The names of the core dimensions of each argument, or of each result.
_Cores = list[list[str]]


def _core_dimensions(signature: str) -> tuple[_Cores, _Cores]:
    """Parse a signature that NumPy has accepted."""
    inputs, outputs = (
        [re.findall(r"\w+", group) for group in re.findall(r"\(.*?\)", side, re.DOTALL)]
        for side in signature.split("->")
    )
    return inputs, outputs


def _loop_shape(x: ndarray, core: list[str], lengths: dict[str, int]) -> tuple[int, ...]:
    """The dimensions of `x` before its core ones, whose lengths go into `lengths`."""
    outer = x.ndim - len(core)
    if outer < 0:
        raise ValueError(f"the shape {x.shape} has too few dimensions for the core ones {core}")
    for name, n in zip(core, x.shape[outer:], strict=True):
        if lengths.setdefault(name, n) != n:
            raise ValueError(
                f"inconsistent size for core dimension {name!r}: {n} vs {lengths[name]}"
            )
    return x.shape[:outer]


def _counted(values: Any, cores: _Cores, what: str, error: type[Exception]) -> list[ndarray]:
    if len(values) != len(cores):
        raise error(f"wrong number of {what}: expected {len(cores)}, got {len(values)}")
    return [asarray(value) for value in values]


def _over_cores(
    function: Callable[..., Any], args: list[Any], signature: str, otypes: Any
) -> list[ndarray]:
    inputs, outputs = _core_dimensions(signature)
    lengths: dict[str, int] = {}
    arrays = _counted(args, inputs, "positional arguments", TypeError)
    loops = [_loop_shape(x, core, lengths) for x, core in zip(arrays, inputs, strict=True)]
    outer = np.broadcast_shapes(*loops)
    arrays = [
        _core.broadcast_to(x, outer + x.shape[len(loop) :])
        for x, loop in zip(arrays, loops, strict=True)
    ]

    def allocate(dtypes: Iterable[Any]) -> list[ndarray]:
        shapes = (outer + tuple(lengths[name] for name in core) for core in outputs)
        return [_core.empty(shape, dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]

    results = None
    for index in np.ndindex(outer):
        values = function(*(x[index] for x in arrays))
        values = values if isinstance(values, tuple) else (values,)
        values = _counted(values, outputs, "outputs from pyfunc", ValueError)
        if results is None:
            for value, core in zip(values, outputs, strict=True):
                _loop_shape(value, core, lengths)
            results = allocate(otypes or [value.dtype for value in values])
        for result, value in zip(results, values, strict=True):
            result[index] = value
    if results is None and (not otypes or any(n not in lengths for c in outputs for n in c)):
        raise ValueError("on size 0 inputs, `vectorize` needs `otypes`, and no new dimensions")
    return results or allocate(otypes)


class vectorize(Versioned):
    """Make a function of scalars into one of arrays, which are broadcast together.

    Parameters
    ----------
    pyfunc : callable, optional
        Without it, the object is a decorator.
    otypes : str or list of dtypes, optional
        Of the results. By default those of the first call.
    doc : str, optional
        The docstring, by default that of `pyfunc`.
    excluded : set of int and str, optional
        The positions and names of arguments that are passed on whole.
    cache : bool
        Whether to keep the result of the call that finds the dtypes.
    signature : str, optional
        Such as ``"(m,n),(n)->(m)"``, for a function of subarrays.

    Notes
    -----
    Python code cannot run on a GPU. Without `signature`, **the arguments are copied to the host**,
    `pyfunc` is called there once for each element, and the results are copied back (unless they are
    no numbers). With one, a Python loop calls it with views on the device. Either way is slow: a
    formula over whole arrays, with `where` for its branches, runs as one kernel.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Any = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        checked = np.vectorize(abs if pyfunc is None else pyfunc, otypes, signature=signature)
        self.otypes = checked.otypes
        self.excluded = set(excluded or ())
        self.cache = cache
        self.signature = signature
        self._doc = doc
        self._adopt(pyfunc)

    def _adopt(self, pyfunc: Callable[..., Any] | None) -> None:
        self.pyfunc = pyfunc
        if pyfunc is not None:
            functools.update_wrapper(self, pyfunc, updated=())
        if self._doc is not None:
            self.__doc__ = self._doc

    def _over_elements(self, function: Callable[..., Any], args: list[Any]) -> list[ndarray]:
        each = np.vectorize(lambda *items: on_host(function(*items)), self.otypes, cache=self.cache)
        results = each(*on_host(args))
        return [uploaded(a) for a in (results if isinstance(results, tuple) else [results])]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Apply the function; or, as a decorator, adopt one."""
        if (pyfunc := self.pyfunc) is None:
            if kwargs or len(args) != 1:
                raise TypeError("vectorize was given no function; as a decorator it takes just one")
            self._adopt(args[0])
            return self
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        varying = [key for key in given if key not in self.excluded]
        if not varying:
            return pyfunc(*args, **kwargs)

        def function(*items: Any) -> Any:
            given.update(zip(varying, items, strict=True))
            return pyfunc(*(given[i] for i in range(len(args))), **{k: given[k] for k in kwargs})

        arrays = [given[key] for key in varying]
        if self.signature is None:
            results = self._over_elements(function, arrays)
        else:
            results = _over_cores(function, arrays, self.signature, self.otypes)
        return results[0] if len(results) == 1 else tuple(results)
