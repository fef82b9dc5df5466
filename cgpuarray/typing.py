"""Names for type hints, as in `numpy.typing`."""

import typing as _typing

from numpy.typing import DTypeLike

from . import _core
from ._base.arguments import ArrayLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

if _typing.TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    _Scalar = _typing.TypeVar("_Scalar")
    NDArray = TypeAliasType("NDArray", _core.ndarray, type_params=(_Scalar,))
else:
    NDArray = _core.ndarray
