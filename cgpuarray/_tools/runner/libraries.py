"""What the runner changes inside SciPy, pandas and PyTorch, whose objects stay their own."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from . import routes

_PACKAGE = __name__.partition(".")[0]
# The host takes about as long to interpolate at one point as to upload this many numbers.
_NUMBERS_PER_POINT = 32


def _size(x: Any) -> int:
    if type(x) is tuple:
        return max(map(_size, x), default=0)
    return x.size if type(x) is _core._Placed or type(x) is np.ndarray else 0


def take_over(cls: type, name: str, handler: Callable[..., Any]) -> None:
    """Call ``handler(plain, self, x, ...)`` for the method if the user gives it a large `x`."""
    plain = getattr(cls, name)

    @functools.wraps(plain)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if (
            args
            and 0 < _core._large_size() <= _size(args[0])
            and type(self).__module__.startswith("scipy.")
            and _core._is_user(sys._getframe(1).f_globals)
        ):
            return handler(plain, self, *args, **kwargs)
        return plain(self, *args, **kwargs)

    setattr(cls, name, method)


def _polynomials(ours: Any, f: Any) -> Any:
    return ours.construct_fast(_core.asarray(f.c), _core.asarray(f.x), f.extrapolate, f.axis)


def _spline(ours: Any, f: Any) -> Any:
    return ours.construct_fast(_core.asarray(f.t), _core.asarray(f.c), f.k, f.extrapolate, f.axis)


def _grid(ours: Any, f: Any) -> Any:
    if f.method not in ("linear", "nearest"):
        raise NotImplementedError("its spline would be fitted again")
    return ours(f.grid, f.values, f.method, f.bounds_error, f.fill_value)


def _table(ours: Any, f: Any) -> Any:
    if f._kind == "spline":
        raise NotImplementedError("its spline would be fitted again")
    return ours(f.x, f.y, f._kind, f.axis, False, f.bounds_error, f.fill_value, True)


# By class: how to make ours of SciPy's, and the attribute that is the most to upload.
_INTERPOLATORS = {
    "PPoly": (_polynomials, "c"),
    "BSpline": (_spline, "c"),
    "RegularGridInterpolator": (_grid, "values"),
    "interp1d": (_table, "y"),
}


def _interpolate(name: str, plain: Any, f: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Ours is made anew for each call, since the program may change SciPy's in between."""
    make, largest = _INTERPOLATORS[name]

    def twin(*args: Any, **kwargs: Any) -> Any:
        if np.size(getattr(f, largest)) > _NUMBERS_PER_POINT * points:
            raise NotImplementedError("there are too few points to pay for uploading the table")
        ours = importlib.import_module(f"{_PACKAGE}.scipy.interpolate")
        return make(getattr(ours, name), f)(*args, **kwargs)

    points = _size(args[0])
    return routes.run(name, functools.partial(plain, f), twin, args, kwargs)


@functools.cache
def install_interpolators() -> None:
    for name in _INTERPOLATORS:
        cls = getattr(sys.modules["scipy.interpolate"], name)
        take_over(cls, "__call__", functools.partial(_interpolate, name))


@functools.cache
def install_pandas() -> None:
    """These two keep an array as it is given, and hand it to compiled code at some later line."""
    pandas = sys.modules["pandas"]
    pandas.Index.__new__ = staticmethod(_core._Router(pandas.Index.__new__, routes.Measure.NEVER))
    pandas.Series.__init__ = _core._Router(pandas.Series.__init__, routes.Measure.NEVER)


@functools.cache
def install_torch() -> None:
    """Of these, one would refuse a placed array, and one would read its bytes as float32."""
    torch = sys.modules["torch"]
    for name in ("asarray", "as_tensor", "from_numpy", "tensor"):
        function = getattr(torch, name, None)
        if function is not None and not _core._hook_compiled(function):
            setattr(torch, name, _core._Router(function, routes.Measure.NEVER))
