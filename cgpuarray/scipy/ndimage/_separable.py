"""Runs passes along one axis after another, deferred or each in a kernel."""

from typing import Any

from ..._core import ndarray
from . import _deferred, _plans
from . import _line_kernel as lines
from ._arguments import DType, Output, by_parts, finish, result_dtype


def run_passes(x: ndarray, steps: tuple[lines.Pass, ...], cval: float, dtype: DType) -> ndarray:
    """Filter a real array along distinct axes. As in SciPy, each pass is rounded to `dtype`."""
    if not steps or x.size == 0:
        return x.astype(dtype, "C")
    result = _deferred.separable(x, steps, cval, dtype)
    if result is None:
        result = x
        for step in steps:
            result = lines.run(result, step, cval, _plans.storable(dtype))
    return result.astype(dtype, copy=False)


def filter_separably(
    x: ndarray, steps: tuple[lines.Pass, ...], output: Output, cval: Any
) -> ndarray:
    """The same for any array, with SciPy's `output`."""
    dtype = result_dtype(output, x.dtype, x.shape, x.dtype.kind == "c")
    return finish(by_parts(lambda y, c, to: run_passes(y, steps, c, to), x, cval, dtype), output)
