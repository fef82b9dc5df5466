"""What every class that draws has: a bit generator."""

from typing import Any

from ._bit_generators import BitGenerator


class Drawer:
    """Draws from `_source`, the state of its bit generator. Subclasses are made from one."""

    def _attach(self, bit_generator: BitGenerator) -> None:
        self._bit_generator, self._source = bit_generator, bit_generator._source

    def __str__(self) -> str:
        return f"{type(self).__name__}({type(self._bit_generator).__name__})"

    def __repr__(self) -> str:
        return f"{self} at 0x{id(self):X}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,)
