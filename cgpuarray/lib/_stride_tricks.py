"""What `cgpuarray.lib.stride_tricks` offers."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._base.arguments import ArrayLike, Integers, integer_tuple

__all__ = ["as_strided", "sliding_window_view"]


def _array(x: ArrayLike, subok: bool) -> _core.ndarray:
    return _core.array(x, copy=None, subok=subok)


def as_strided(
    x: ArrayLike,
    shape: Integers | None = None,
    strides: Integers | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> _core.ndarray:
    """View the memory of `x`, from its first element, with any shape and strides.

    Parameters
    ----------
    x : array_like
    shape : sequence of int, optional
    strides : sequence of int, optional
        In bytes.
    subok : bool
        Whether a subclass is kept.
    writeable : bool
        If false, the view is read-only.
    check_bounds : bool, optional
        The bounds are checked whatever it is: a stray access would end all work on a GPU.

    Returns
    -------
    ndarray

    Raises
    ------
    ValueError
        If the view would reach outside the memory of the array that owns `x`.
    """
    x = _array(x, subok)
    lengths = x.shape if shape is None else integer_tuple(shape)
    if strides is None:
        strides = _core.empty(lengths, x.dtype).strides if x.flags.c_contiguous else x.strides
    return _core._as_strided(x, lengths, integer_tuple(strides), 0, bool(writeable))


def sliding_window_view(
    x: ArrayLike,
    window_shape: Integers,
    axis: Any = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> _core.ndarray:
    """View every position of a window over `x`.

    Parameters
    ----------
    x : array_like
    window_shape : int or sequence of int
        The window's length along each of `axis`.
    axis : int or sequence of int, optional
        All of them by default. One may be named several times.
    subok, writeable : bool
        As for `as_strided`.

    Returns
    -------
    ndarray
        With the axes of `x`, shortened to the window's positions, then those of the window.
    """
    x, window = _array(x, subok), integer_tuple(window_shape)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim, None, True)
    if len(window) != len(axes):
        raise ValueError(f"window_shape {window} must have one length for each of the axes {axes}")
    shape = list(x.shape)
    for d, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[d]:
            raise ValueError(f"window shape {window} does not fit the array's shape {x.shape}")
        shape[d] -= length - 1
    strides = [*x.strides, *(x.strides[d] for d in axes)]
    return _core._as_strided(x, [*shape, *window], strides, 0, bool(writeable))
