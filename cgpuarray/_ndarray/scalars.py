"""What the 0-d arrays that stand for NumPy's scalars have beyond other arrays."""

import numbers
from typing import Any

from .. import _core
from .._core import ndarray


def truncate(self: ndarray) -> int:
    """Copy a 0-d array to the host, and drop the fraction."""
    return int(self)


def _borrowed(name: str) -> property:
    def get(self: ndarray) -> Any:
        if not (_core._is_scalar(self) and hasattr(self.dtype.type, name)):
            raise AttributeError(f"an array of {self.dtype} has no attribute {name!r}")
        return getattr(self.get()[()], name)

    return property(get, doc=f"Of a scalar: the `{name}` of NumPy's scalar, copied to the host.")


ATTRIBUTES = {
    name: _borrowed(name)
    for name in ("as_integer_ratio", "bit_count", "denominator", "hex", "is_integer", "numerator")
}

_TOWER = {"int": numbers.Integral, "float": numbers.Real, "complex": numbers.Complex}

for _type in ndarray.__subclasses__():
    for _kind, _numbers in _TOWER.items():
        if _kind in _type.__name__:
            _numbers.register(_type)
