"""The ufuncs, which follow from the core's table of operations, and their other names."""

from ... import _core

_ALIASES = {
    "abs": "absolute",
    "acos": "arccos",
    "acosh": "arccosh",
    "asin": "arcsin",
    "asinh": "arcsinh",
    "atan": "arctan",
    "atan2": "arctan2",
    "atanh": "arctanh",
    "bitwise_invert": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_not": "invert",
    "bitwise_right_shift": "right_shift",
    "conj": "conjugate",
    "mod": "remainder",
    "pow": "power",
    "true_divide": "divide",
}

_BY_NAME = _core._ufuncs | {alias: _core._ufuncs[name] for alias, name in _ALIASES.items()}
globals().update(_BY_NAME)
__all__ = list(_BY_NAME)
