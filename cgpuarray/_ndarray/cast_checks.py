"""Checks that a conversion loses nothing."""

from typing import Any

import numpy as np

from .._base.arguments import is_exact
from .._base.warnings import warn
from .._core import ndarray


def same_value(source: ndarray, cast: ndarray) -> ndarray:
    """Return `cast` if it has the values of `source`. This waits for the device."""
    # Comparing in a common dtype may round, and casting back may wrap, so it takes both.
    back = (cast if source.dtype.kind == "c" else cast.real).astype(source.dtype)
    kept = (cast == source) & (back == source)
    if not is_exact(cast.dtype):
        kept = kept | ((source != source) & (cast != cast))
    if not kept.all():
        culprit = source.ravel()[kept.argmin()]
        raise ValueError(f"could not cast 'same_value' {source.dtype} to {cast.dtype}: {culprit}")
    return cast


def warn_of_mask(host: np.ndarray[Any, Any]) -> None:
    """Warn if `host`, which is about to be uploaded, has masked elements."""
    if np.ma.is_masked(host):
        warn(
            "device arrays have no mask, so the masked elements of this array count as data; "
            "pass its filled(nan), or its data",
            RuntimeWarning,
        )
