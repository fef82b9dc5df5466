"""Makes the values of a loop's coming draws together.

A short draw spends most of its time on two launches and a wait. So when the same one keeps
coming, each from the state that the last one left, its next turns are drawn in one go, with the
state that each ends in. Any other use of the generator changes the state, and they are dropped.
"""

from typing import Any

from ... import _core
from ..._core import ndarray
from .._parameters import Shape
from .attempts import Attempts
from .mt19937 import Mt19937
from .pcg64 import Pcg64
from .samplers import Sampler
from .workspace import MOST_TURNS, Workspace

_MOST_VALUES = 1 << 21
_FIRST_TURNS, _GROWTH = 3, 4  # A few equal draws in a row are no loop yet.


def _draw_turns(
    words: Pcg64 | Mt19937, sampler: Sampler, count: int, dtype: Any, space: Workspace
) -> None:
    loop, period = space.loop, count // 2 if sampler.is_paired else count
    turns = min(_GROWTH * loop.turns, MOST_TURNS, _MOST_VALUES // count)
    attempts = Attempts(words, sampler, turns * period, 1 << 32, space)
    values = space.wait_for(
        8 * turns * count, lambda: attempts.store(_core.empty((turns, count), dtype), 0, period)
    )
    coming = []
    try:
        for turn, end in enumerate(space.ends[: attempts.made // period].tolist()):
            words.restore(loop.state)
            attempts.move_on(end, turn)
            coming.append((values[turn], words.save()))
    finally:
        words.restore(loop.state)
    loop.coming = coming[::-1]


def next_turn(
    words: Pcg64 | Mt19937,
    sampler: Sampler,
    shape: Shape,
    count: int,
    dtype: Any,
    space: Workspace,
) -> ndarray | None:
    """The draw, if it is a loop's. Else the caller makes it, and sets `space.loop.state`."""
    loop = space.loop
    if loop.draw != (sampler, count, dtype) or loop.state != words.save():
        loop.draw, loop.turns, loop.coming = (sampler, count, dtype), 0, []
    loop.turns += 1
    if not loop.coming:
        # A draw of bytes or of shorts drops the rest of its last word, so turns do not join up.
        if loop.turns <= _FIRST_TURNS or _GROWTH * count > _MOST_VALUES or sampler.unit_bits < 32:
            return None
        _draw_turns(words, sampler, count, dtype, space)
        if not loop.coming:
            return None
    values, loop.state = loop.coming.pop()
    words.restore(loop.state)
    return (values if len(shape) == 1 else values.reshape(shape)).copy()
