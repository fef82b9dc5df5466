"""Grey-scale morphology.

Each function takes a box of `size`, a `footprint` of bools, or a `structure` of heights, which may
have a footprint too. The other arguments are described in the package's docstring.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ._arguments import Modes, Output, PerAxis, finish, host_array, result_dtype
from ._ranks import extreme_filter

__all__ = [
    "black_tophat",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "morphological_gradient",
    "morphological_laplace",
    "white_tophat",
]

_Step = Callable[[ndarray, Any], ndarray]  # Erodes or dilates an array, into a dtype or None.


def _morphology(
    name: str, summary: str, formula: Callable[[ndarray, _Step, _Step, Any], ndarray]
) -> Callable[..., ndarray]:
    """Make the function that gives ``formula(input, erode, dilate, dtype)``."""

    def function(
        input: ArrayLike,
        size: PerAxis = None,
        footprint: ArrayLike = None,
        structure: ArrayLike = None,
        output: Output = None,
        mode: Modes = "reflect",
        cval: Any = 0.0,
        origin: PerAxis = 0,
        *,
        axes: Any = None,
    ) -> ndarray:
        if size is None and footprint is None and structure is None:
            raise ValueError("size, footprint, or structure must be specified")
        x = asarray(input)
        shape = [None if part is None else host_array(part) for part in (footprint, structure)]

        # Between two steps, SciPy's bools keep the whole bytes to which heights raised them.
        between = "uint8" if x.dtype == bool and structure is not None else None

        def step(least: bool, x: ndarray, dtype: Any) -> ndarray:
            options = between if dtype is None else dtype, mode, cval, origin, axes
            return extreme_filter(x, size, shape[0], shape[1], *options, least, not least)

        erode, dilate = functools.partial(step, True), functools.partial(step, False)
        dtype = result_dtype(output, x.dtype, x.shape)
        return finish(formula(x, erode, dilate, dtype).astype(dtype, copy=False), output)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


def _less(a: ndarray, b: ndarray) -> ndarray:
    return a ^ b if a.dtype == b.dtype == bool else a - b


grey_erosion = _morphology(
    "grey_erosion",
    "Take the least of the input less the structure.",
    lambda x, erode, dilate, dtype: erode(x, dtype),
)
grey_dilation = _morphology(
    "grey_dilation",
    "Take the greatest of the input plus the reflected structure.",
    lambda x, erode, dilate, dtype: dilate(x, dtype),
)
grey_opening = _morphology(
    "grey_opening",
    "Erode and then dilate, which removes small bright features.",
    lambda x, erode, dilate, dtype: dilate(erode(x, None), dtype),
)
grey_closing = _morphology(
    "grey_closing",
    "Dilate and then erode, which removes small dark features.",
    lambda x, erode, dilate, dtype: erode(dilate(x, None), dtype),
)
morphological_gradient = _morphology(
    "morphological_gradient",
    "Subtract the erosion from the dilation.",
    lambda x, erode, dilate, dtype: dilate(x, None) - erode(x, dtype),
)
morphological_laplace = _morphology(
    "morphological_laplace",
    "Subtract twice the input from the sum of its dilation and its erosion.",
    lambda x, erode, dilate, dtype: dilate(x, None) + erode(x, dtype) - x - x,
)
white_tophat = _morphology(
    "white_tophat",
    "Subtract the opening from the input, which leaves its small bright features.",
    lambda x, erode, dilate, dtype: _less(x, dilate(erode(x, None), dtype)),
)
black_tophat = _morphology(
    "black_tophat",
    "Subtract the input from its closing, which leaves its small dark features.",
    lambda x, erode, dilate, dtype: _less(erode(dilate(x, None), dtype), x),
)
