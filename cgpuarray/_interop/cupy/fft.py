"""`cupy.fft`: our transforms, with the callbacks that `cupy.fft.config` has set."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import cgpuarray as cg

from . import fft_callbacks

__all__: list[str] = []
__all__ += [f"{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")]


def _with_callbacks(transform: Callable[..., Any]) -> Callable[..., Any]:
    name = transform.__name__
    inverse, from_real, to_real = name[0] == "i", name[0] == "r", name[:2] == "ir"

    @functools.wraps(transform)
    def call(*args: Any, **kwargs: Any) -> Any:
        load, store = fft_callbacks.current.get()
        if load is None and store is None:
            return transform(*args, **kwargs)
        bound = inspect.signature(transform).bind(*args, **kwargs)
        bound.apply_defaults()
        given = bound.arguments
        if given.get("n") or given.get("s") or given.get("out") is not None:
            raise NotImplementedError("with callbacks, a transform takes no n, s or out")
        norm = given["norm"] or "backward"
        if norm not in ("backward", "ortho", "forward"):
            raise ValueError(f"norm is 'backward', 'ortho' or 'forward', not {norm!r}")
        a = cg.asarray(given["a"])
        least = np.float32 if a.dtype.kind in "fc" else np.float64
        a = a.astype(cg.result_type(a.dtype, least, least if from_real else np.complex64))
        axes = given["axis"] if "axis" in given else given["axes"]

        a = load(a) if load else a
        if store is None:
            return transform(a, None, axes, norm)

        # The store callback sees what cuFFT gives, which is not yet scaled.
        result = store(transform(a, None, axes, "forward" if inverse else "backward"))
        lengths = (result if to_real else a).shape
        count = math.prod(lengths if axes is None else np.take(lengths, axes, None).flat)
        if norm == "ortho":
            return result / math.sqrt(count)
        return result / int(count) if (norm == "backward") == inverse else result

    return call


globals().update({name: _with_callbacks(getattr(cg.fft, name)) for name in __all__})
