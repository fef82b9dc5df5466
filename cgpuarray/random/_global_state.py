"""The module-level functions, which are the methods of one `RandomState`."""

from typing import TYPE_CHECKING, Any

from ._bit_generators import BitGenerator
from ._generator import Generator
from ._legacy import RandomState

_state = RandomState()
_BY_NAME = {
    name: getattr(_state, name)
    for name in dir(RandomState)
    if not name.startswith("_") and name != "tomaxint"
} | dict.fromkeys(["ranf", "sample"], _state.random_sample)
globals().update(_BY_NAME)
__all__ = [*_BY_NAME, "get_bit_generator", "set_bit_generator"]


def get_bit_generator() -> BitGenerator:
    """Give the bit generator behind the module-level functions."""
    return _state._bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Make the module-level functions draw from `bitgen`."""
    _state._attach(Generator(bitgen).bit_generator)


if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
