"""Whether the program listens for floating-point errors. While it does, NumPy computes.

The device gives no warning of an overflow or of 0 / 0. That loses a line on standard error, unless
the program has asked to catch it, and then it would take another path.
"""

import warnings
from typing import Any

import numpy as np

from ... import _core
from ..._routines.math.traps import variable_of_numpy
from . import report

_ambient: list[Any] = []


def disregard_present_filters() -> None:
    """They are a test runner's, which fail a test that warns but do not steer one that passes."""
    _ambient[:] = warnings.filters


def _catches_warnings() -> bool:
    for entry in warnings.filters:
        action, message, category, module, _ = entry
        if not issubclass(RuntimeWarning, category) or any(entry is each for each in _ambient):
            continue
        is_general = message is None and module is None
        if action in ("error", "always") and (is_general or category is RuntimeWarning):
            return True
        if is_general:
            break
    return False


def _listens() -> bool:
    modes = set(np.geterr().values())
    if modes - {"ignore", "warn"}:
        report.note("np.errstate or np.seterr asks for floating-point errors")
    elif "warn" in modes and _catches_warnings():
        report.note("a filter of warnings asks for floating-point errors")
    else:
        return False
    return True


def install() -> None:
    _core._watch_errors(_listens, variable_of_numpy(), vars(warnings))
