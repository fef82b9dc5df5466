"""The assertions of `cupy.testing` that differ from ours."""

from collections.abc import Sequence
from typing import Any

import cgpuarray as cg

__all__ = ["assert_array_equal", "assert_array_list_equal"]


def assert_array_equal(
    actual: Any,
    desired: Any,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
    strides_check: bool = False,
) -> None:
    """Require equal values, and with `strides_check` equal strides too."""
    cg.testing.assert_array_equal(actual, desired, err_msg, verbose, strict=strict)
    if strides_check and actual.strides != desired.strides:
        raise AssertionError(f"the strides {actual.strides} are not {desired.strides}\n{err_msg}")


def assert_array_list_equal(
    xlist: Sequence[Any], ylist: Sequence[Any], err_msg: str = "", verbose: bool = True
) -> None:
    """Require two lists, or two tuples, of equal arrays."""
    if type(xlist) is not type(ylist) or not isinstance(xlist, list | tuple):
        kinds = f"{type(xlist).__name__} and {type(ylist).__name__}"
        raise AssertionError(f"two lists or two tuples are needed, not {kinds}")
    if len(xlist) != len(ylist):
        raise AssertionError(f"the lengths {len(xlist)} and {len(ylist)} differ\n{err_msg}")
    for x, y in zip(xlist, ylist, strict=True):
        assert_array_equal(x, y, err_msg, verbose)
