"""The stream of a NumPy `PCG64`, on the device: see kernels/scalar/random/pcg64.cuh."""

from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray
from .._parameters import Shape
from .workspace import Workspace

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_MASK = 2**128 - 1
_SLOPE_PER_STEP = pow(_MULTIPLIER // 4, -1, 2**128)


def _packed(state: dict[str, Any]) -> bytes:
    """A cg_pcg."""
    value, increment = state["state"]["state"], state["state"]["inc"]
    slope = ((_MULTIPLIER - 1) * value + increment) * _SLOPE_PER_STEP & _MASK
    return (slope << 128 | value).to_bytes(32, "little")


def _high_half(value: int) -> int:
    """Of the word that the state `value` has just given."""
    folded = (value >> 64 ^ value) & 2**64 - 1
    return (folded << 64 | folded) >> (value >> 122) + 32 & 2**32 - 1


class Pcg64:
    """A draw that is `narrow` reads halves of words, and keeps an unread high half as a spare.

    Callers hold the bit generator's lock.
    """

    defines = "#define CG_PCG64 1\n"
    stores = 0  # Bytes for each half of a word.

    def __init__(self, bits: np.random.PCG64) -> None:
        self._bits: Any = bits

    def save(self) -> Any:
        """The state, to compare or to `restore`."""
        return self._bits.state

    def restore(self, saved: Any) -> None:
        """Go to a state from `save`."""
        self._bits.state = saved

    def is_sound(self) -> bool:
        """Whether the kernels can take the state."""
        return True

    def open(
        self, halves: int, narrow: bool, space: Workspace | None
    ) -> tuple[None, int, int, bytes]:
        """The `raw`, `first`, `spare` and `generator` of a cg_attempts_plan."""
        state = self._opened = self._bits.state
        first = 1 if narrow and state["has_uint32"] else 2
        return None, first, state["uinteger"], _packed(state)

    def close(
        self, raw: Any, end: int, narrow: bool, space: Workspace | None, report: int = 0
    ) -> None:
        """Move on to the half `end`, as NumPy would have."""
        has_spare, spare = self._opened["has_uint32"], self._opened["uinteger"]
        words = (end - 1) // 2
        self._bits.advance(words)  # It clears the spare.
        if narrow or has_spare or spare:
            state = self._bits.state
            if narrow:
                has_spare, spare = end % 2, _high_half(state["state"]["state"]) if words else spare
            state["has_uint32"], state["uinteger"] = has_spare, spare
            self._bits.state = state

    def uniform(self, shape: Shape, count: int, narrow: bool) -> ndarray:
        """Floats in [0, 1), deferred."""
        _, first, spare, generator = self.open(0, narrow, None)
        drawn = _core._pcg64_uniform(generator, first if narrow else 1, narrow, shape)
        if first == 1 and spare != _high_half(self._opened["state"]["state"]):
            # Whole words have been drawn since the spare was put by.
            is_later = _core._iota(count).reshape(shape) > 0
            drawn = _core.where(is_later, drawn, (spare >> 8) * 2.0**-24)
        self.close(None, first + (count if narrow else 2 * count), narrow, None)
        return drawn
