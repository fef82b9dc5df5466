"""Control over when deferred work runs, and the guard against transfers."""

import atexit
import contextlib
from collections.abc import Iterator

from .. import _core
from .._core import evaluate, stats, synchronize

__all__ = ["deterministic", "evaluate", "forbid_transfers", "fusion", "stats", "synchronize"]

atexit.register(_core._report_unheard)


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


@contextlib.contextmanager
def deterministic(enabled: bool = True) -> Iterator[None]:
    """Make every operation inside a ``with`` block give the same bits on every run.

    Parameters
    ----------
    enabled : bool
        If true, floating sums over repeated indices (`add.at`, and `bincount` and the histograms
        with weights) add in the order of the indices, which takes a sort. Most other operations
        repeat exactly either way.

    Notes
    -----
    The setting belongs to the calling thread. ``CGPUARRAY_DETERMINISTIC=1`` in the environment
    turns it on from the start.
    """
    before = _core._is_deterministic()
    _core._set_deterministic(bool(enabled))
    try:
        yield
    finally:
        _core._set_deterministic(before)


@contextlib.contextmanager
def forbid_transfers(enabled: bool = True) -> Iterator[None]:
    """Raise RuntimeError at any line in a ``with`` block that would copy an array to the host.

    Parameters
    ----------
    enabled : bool
        If false, copies are allowed again inside an outer block.

    Notes
    -----
    That is whatever counts in ``stats()["bytes_downloaded"]``: ``x.get()``, ``float(x)``,
    ``if x:`` and printing, and the checks of some functions, such as `linalg.solve`'s for a
    singular matrix. Uploads and waits are allowed. The setting belongs to the calling thread.
    """
    before = _core._forbid_downloads(enabled)
    try:
        yield
    finally:
        _core._forbid_downloads(before)
