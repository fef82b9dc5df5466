"""The package's own warnings."""

__all__ = ["PerformanceWarning"]


class PerformanceWarning(RuntimeWarning):
    """The result is right, but something keeps it from being computed as fast as it could be."""
