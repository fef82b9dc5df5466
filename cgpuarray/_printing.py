"""The text of an array. It is NumPy's, made from only the elements that it shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import get_printoptions, printoptions, set_printoptions

from . import _core
from ._core import ndarray

__all__ = ["get_printoptions", "printoptions", "set_printoptions"]


def _corners(x: ndarray, edge: int) -> np.ndarray[Any, Any]:
    """Download `edge` items from both ends of each long axis, with one filler between them."""
    shape: list[int] = []
    strides: list[int] = []
    for length, stride in zip(x.shape, x.strides, strict=True):
        if length > 2 * edge:
            shape += [2, edge]
            strides += [(length - edge) * stride, stride]
        elif length > 1:
            shape.append(length)
            strides.append(stride)
    host = _core._as_strided(x, shape, strides, 0, False).get()
    host = host.reshape([min(length, 2 * edge) for length in x.shape])
    for axis, length in enumerate(x.shape):
        if length > 2 * edge:
            host = host.take([*range(edge), 0, *range(edge, 2 * edge)], axis)
    return host


def _text(x: ndarray, render: Callable[[object], str]) -> str:
    options: Any = get_printoptions()
    edge = options["edgeitems"]
    if x.size <= options["threshold"] or not x.ndim or edge < 1 or options.get("override_repr"):
        return render(x.get())
    corners = _corners(x, edge)
    with printoptions(**options | {"threshold": 0}):
        text = render(corners)

    # A summary's repr ends with the shape, which moves to a line of its own if it does not fit.
    body, found, rest = text.rpartition(f"shape={corners.shape}")
    if not found:
        return text
    body, ending = body.rstrip(), f"shape={x.shape}{rest}"
    fits = len(body.rpartition("\n")[2]) + 1 + len(ending) <= options["linewidth"]
    return body + (" " if fits else "\n" + " " * len("array(")) + ending


def to_repr(x: ndarray) -> str:
    """``repr(x)``."""
    return _text(x, repr)


def to_str(x: ndarray) -> str:
    """``str(x)``."""
    return _text(x, str)


def to_format(x: ndarray, spec: str) -> str:
    """``format(x, spec)``. Only a 0-d array takes a specification."""
    if x.ndim:
        return object.__format__(x, spec)
    return format(x.item(), spec) if spec else str(x)
