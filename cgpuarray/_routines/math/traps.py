"""The checks by which ``errstate(...="raise")`` raises FloatingPointError.

A GPU keeps no flags of floating-point errors, so each is told from an operation's operands and its
result. The core calls `trap` for the user's own calls, and for those that `_NUMPYS_FORMULAS` make
for the user. Other functions compute infinities and NaNs on the way that they never return.
"""

import contextvars
import os
from typing import Any

import numpy as np

from ... import _core
from ..._core import asarray, ndarray, where
from . import ufuncs as uf

# In the order of their numbers in csrc/expr/fault.c.
_ERRORS = ("divide", "over", "under", "invalid")

_DIVISIONS = ("divide", "floor_divide", "remainder", "fmod")
_POWERS = ("power", "float_power", "reciprocal")
_LOGARITHMS = ("log", "log2", "log10", "log1p", "arctanh")
_OTHERS = (
    *("add", "subtract", "multiply", "square", "sqrt", "hypot", "ldexp", "exp", "exp2", "expm1"),
    *("sin", "cos", "tan", "arcsin", "arccos", "sinh", "cosh", "arccosh", "rad2deg", "degrees"),
    "cast",
)
# Each element of the result is computed from many.
_SUMS = ("reduce", "accumulate", "matmul", "nanreduce", "reduceat", "fft")
_TRAPPED = frozenset((*_DIVISIONS, *_POWERS, *_LOGARITHMS, *_OTHERS, *_SUMS))

# The modules whose arithmetic is NumPy's. Where it is not, they ignore errors with `errstate`.
_NUMPYS_FORMULAS = {
    "_base": "arguments dispatch",
    "_ndarray": "methods",
    "_routines/creation": "grids ranges",
    "_routines/manipulation": "padding",
    "_routines/math": "convolve_windows cumulative differences functional nan_reductions poly1d "
    "polynomials reductions rounding",
    "_routines/products": "contractions vectors",
    "_routines/statistics": "averages histograms quantiles",
    "fft": "_transforms",
    "lib": "_scimath",
    "linalg": "_norms _products",
}

_Found = dict[str, Any]


def _operand(x: Any) -> Any:
    return x if isinstance(x, int | float | complex | np.generic) else asarray(x)


def _badness(x: Any) -> Any:
    """0 for a finite number, 1 for an infinity, and 2 for NaN."""
    if not isinstance(x, ndarray):
        return 0 if isinstance(x, int) else int(np.isnan(x)) + int(not np.isfinite(x))
    return uf.add(uf.isnan(x), ~uf.isfinite(x), dtype=np.uint8)


def _worst(operation: str, result: ndarray, operands: list[Any], axes: Any) -> Any:
    """For each element of the result, the greatest badness among what it was computed from."""
    worst: Any = 0
    for x in operands:
        badness = _badness(x) % 2 if operation == "nanreduce" else _badness(x)
        if operation in _SUMS:
            badness = badness.max(axes) if x.size else 0
        if axes is not None and x.size:
            badness = badness.reshape(result.shape)
        on_device = isinstance(worst, ndarray) or isinstance(badness, ndarray)
        worst = uf.maximum(worst, badness) if on_device else max(worst, badness)
    return worst


def _was_rounded(operation: str, result: ndarray, a: Any, b: Any = None) -> Any:
    """For a result below the normal numbers: whether it is inexact, and so has underflowed."""
    if operation in ("multiply", "square"):
        b = a if b is None else b
        return (result / b != a) & (b != 0)
    if operation == "divide":
        return result * b != a
    if operation == "ldexp":
        return uf.ldexp(result, -b) != a
    if operation in ("exp2", "power", "float_power"):
        return (abs(uf.frexp(result)[0]) != 0.5) & (a != 0)
    return operation == "exp"


def _of_floats(operation: str, result: ndarray, operands: list[Any], axes: Any) -> _Found:
    worst = _worst(operation, result, operands, axes)
    infinite = uf.isinf(result) & (worst == 0)
    pole: Any = operation in _LOGARITHMS
    if operation in _DIVISIONS or operation in _POWERS:
        pole = operands[operation in _DIVISIONS] == 0
    found = {
        "divide": infinite & pole,
        "over": infinite & (pole ^ True),
        "invalid": uf.isnan(result) & (worst < 2),
    }
    if operation == "nanreduce":  # Too few numbers give NaN too, and that is no error.
        found["invalid"] &= worst == 1
    elif operation in _SUMS and operands[0].size > result.size:  # Infinities met on the way.
        found["over"] |= uf.isnan(result) & (worst == 0)
    if np.geterr()["under"] == "raise" and result.dtype.kind == "f":
        rounded = _was_rounded(operation, result, *operands)
        if rounded is not False:
            found["under"] = (abs(result) < np.finfo(result.dtype).tiny) & rounded & (worst == 0)
    return found


def _of_integers(operation: str, result: ndarray, operands: list[Any]) -> _Found:
    if operation == "cast" and operands[0].dtype.kind not in "biu":
        # Processors convert to a signed integer of 32 or 64 bits, and narrow that without a word.
        bits = 32 if np.can_cast(result.dtype, np.int32) else 64
        low, high = -(2.0 ** (bits - 1)), 2.0 ** (bits - (result.dtype != np.uint64))
        x = uf.trunc(operands[0].real.astype(np.float64))
        return {"invalid": ~((x >= low) & (x < high))}
    if operation == "reciprocal":
        return {"divide": operands[0] == 0}
    if operation not in _DIVISIONS:
        return {}
    a, b = operands
    found = {"divide": b == 0}
    if operation == "floor_divide" and result.dtype.kind == "i":
        found["over"] = (a == np.iinfo(result.dtype).min) & (b == -1)
    return found


def trap(operation: str, result: ndarray, inputs: tuple[Any, ...], detail: Any) -> ndarray:
    """Give `result` a fault where `operation` has met an error that is set to raise."""
    if operation not in _TRAPPED or result.dtype == bool or result.size == 0:
        return result
    axes, mask = (detail, None) if operation in _SUMS else (None, detail)
    with result.device:
        operands = [_operand(x) for x in inputs]
        if result.dtype.kind in "iu":
            found = _of_integers(operation, result, operands)
        else:
            found = _of_floats(operation, result, operands, axes)
        modes: Any = np.geterr()
        complaints: Any = None
        for number, error in enumerate(_ERRORS, 1):
            met = found.get(error, False)
            if modes[error] == "raise" and (isinstance(met, ndarray) or met):
                complaints = where(met, np.uint8(number), 0 if complaints is None else complaints)
        if complaints is None:
            return result
        if mask is not None:
            complaints = where(mask, complaints, 0)
        return _core._check(result, complaints, operation.removeprefix("nan"))


def _any_error_raises() -> bool:
    return "raise" in np.geterr().values()


def variable_of_numpy() -> contextvars.ContextVar[Any]:
    """The context variable that holds NumPy's error state: the only one that `seterr` sets."""
    context = contextvars.Context()
    context.run(np.seterr, "ignore")
    (variable,) = context
    return variable


for _folder, _names in _NUMPYS_FORMULAS.items():
    for _name in _names.split():
        _core._act_for_callers(f"{os.path.dirname(_core.__file__)}/{_folder}/{_name}.py", False)
_core._hooks.trap = trap
_core._hooks.any_error_raises = _any_error_raises
_core._watch_error_state(variable_of_numpy())
