"""The part of `cupyx.cusparse` that is a method of our sparse matrices."""

from typing import Any

__all__ = ["cscsort", "csrsort"]


def csrsort(x: Any) -> None:
    """Sort the indices of a compressed matrix, in place."""
    x.has_sorted_indices = False
    x.sort_indices()


cscsort = csrsort
