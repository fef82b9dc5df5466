"""The text of an array. It is NumPy's, made from only the elements that it shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import base_repr, binary_repr, get_printoptions, printoptions, set_printoptions

from .. import _core
from .._base.arguments import ArrayLike
from .._core import asnumpy, ndarray

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "base_repr",
    "binary_repr",
    "format_float_positional",
    "format_float_scientific",
    "get_printoptions",
    "printoptions",
    "set_printoptions",
]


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


def _text(x: Any, render: Callable[[Any], str], **overrides: Any) -> str:
    """``render(x)`` on the host, with those print options overridden that are not None."""
    options: Any = get_printoptions() | {k: v for k, v in overrides.items() if v is not None}
    edge = options["edgeitems"]
    summarized = isinstance(x, ndarray) and x.ndim > 0 and x.size > options["threshold"]
    if not summarized or edge < 1 or options.get("override_repr"):
        with printoptions(**options):
            return render(asnumpy(x))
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


def array2string(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    formatter: Any = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sign: Any = None,
    floatmode: Any = None,
    suffix: str = "",
    legacy: Any = None,
) -> str:
    """Give the text of `numpy.array2string`, downloading only the elements that it shows.

    A `formatter` is called on the host, once for each of those.
    """

    def render(host: Any) -> str:
        style = {"formatter": formatter, "sign": sign, "floatmode": floatmode, "legacy": legacy}
        return np.array2string(
            host,
            max_line_width,
            precision,
            suppress_small,
            separator,
            prefix,
            suffix=suffix,
            **style,
        )

    return _text(a, render, threshold=threshold, edgeitems=edgeitems)


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Give ``repr(arr)``, with some print options overridden."""
    return _text(
        arr, np.array_repr, linewidth=max_line_width, precision=precision, suppress=suppress_small
    )


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Give ``str(a)``, with some print options overridden."""
    return _text(a, lambda host: np.array_str(host, max_line_width, precision, suppress_small))


def _number(x: Any) -> Any:
    """NumPy finds the shortest digits by the dtype, which only its scalars show it."""
    return x.get()[()] if isinstance(x, ndarray) else x


def format_float_positional(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    fractional: bool = True,
    trim: Any = "k",
    sign: bool = False,
    pad_left: int | None = None,
    pad_right: int | None = None,
    min_digits: int | None = None,
) -> str:
    """Write a number without an exponent, as `numpy.format_float_positional` does."""
    return np.format_float_positional(
        _number(x), precision, unique, fractional, trim, sign, pad_left, pad_right, min_digits
    )


def format_float_scientific(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    trim: Any = "k",
    sign: bool = False,
    pad_left: int | None = None,
    exp_digits: int | None = None,
    min_digits: int | None = None,
) -> str:
    """Write a number with an exponent, as `numpy.format_float_scientific` does."""
    return np.format_float_scientific(
        _number(x), precision, unique, trim, sign, pad_left, exp_digits, min_digits
    )
