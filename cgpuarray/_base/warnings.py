"""The package's own warnings, and the one way to issue any."""

from .. import _core

__all__ = ["PerformanceWarning"]


class PerformanceWarning(RuntimeWarning):
    """The result is right, but something keeps it from being computed as fast as it could be."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line, however deep in this package or in NumPy the call is."""
    _core._warn(message, category)
