"""Names for type hints, as in `numpy.typing`."""

from typing import TYPE_CHECKING, TypeAlias, TypeVar

from numpy.typing import DTypeLike

from ._core import ndarray
from ._support import ArrayLike

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    _Scalar = TypeVar("_Scalar")
    NDArray = TypeAliasType("NDArray", ndarray, type_params=(_Scalar,))
else:
    NDArray: TypeAlias = ndarray
