"""Names for type hints: those of `numpy.typing`, and the classes that our functions return."""

import typing as _typing

from numpy.typing import DTypeLike

from . import _core
from ._base import homes as _homes
from ._base.arguments import ArrayLike
from ._ndarray.flags import Flags
from ._routines.sorting.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from ._runtime.memory_pool import MemoryPool
from ._tools.explain import Explanation
from ._tools.profiling import Line, Profile
from ._tools.timing import Timing

__all__ = [
    "ArrayLike",
    "DTypeLike",
    "Explanation",
    "Flags",
    "Line",
    "MemoryPool",
    "NDArray",
    "Profile",
    "Timing",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
]

if _typing.TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    _Scalar = _typing.TypeVar("_Scalar")
    NDArray = TypeAliasType("NDArray", _core.ndarray, type_params=(_Scalar,))
else:
    NDArray = _core.ndarray

_homes.publish(__name__)
