"""What cuFFT is to a GPU, NumPy is to the cpu device."""

from typing import Any

import numpy as np

from .. import _core
from ._steps import Kind


def transform(kind: int, source: np.ndarray[Any, Any], out: np.ndarray[Any, Any]) -> None:
    """Transform all axes but the first, without scaling."""
    axes = tuple(range(1, source.ndim))
    with np.errstate(all="ignore"):
        if kind == Kind.FORWARD:
            np.fft.fftn(source, axes=axes, out=out)
        elif kind == Kind.INVERSE:
            np.fft.ifftn(source, axes=axes, norm="forward", out=out)
        elif kind == Kind.FROM_REAL:
            np.fft.rfftn(source, axes=axes, out=out)
        else:
            np.fft.irfftn(source, out.shape[1:], axes, "forward", out=out)


_core._hooks.fft = transform
