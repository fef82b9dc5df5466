"""Tools for strides and axes, and `emath`, as in `numpy.lib`."""

from . import array_utils, scimath, stride_tricks

__all__ = ["array_utils", "scimath", "stride_tricks"]
