"""Control over when deferred work runs."""

import contextlib
from collections.abc import Iterator

from . import _core
from ._core import evaluate, stats, synchronize

__all__ = ["evaluate", "fusion", "stats", "synchronize"]


@contextlib.contextmanager
def fusion(enabled: bool = True) -> Iterator[None]:
    """Turn fusion on or off inside a ``with`` block.

    Parameters
    ----------
    enabled : bool
        If false, every operation is launched at its own line. Results are the same either way.

    Notes
    -----
    ``CGPUARRAY_FUSION=0`` in the environment turns fusion off from the start.
    """
    before = _core._fusion_enabled()
    _core._set_fusion(bool(enabled))
    try:
        yield
    finally:
        _core._set_fusion(before)
