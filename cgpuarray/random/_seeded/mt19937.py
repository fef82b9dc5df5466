"""The stream of a NumPy `MT19937`, on the device: see kernels/random/mt19937.cuh."""

import ctypes
import functools
import struct
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray
from ..._runtime.planned_kernel import Plan
from .._parameters import Shape
from .workspace import MT_WORDS, Workspace, workspace

_DEGREE = 19937
_SLICES, _THREADS, _FLOATS_PER_BLOCK = 32, 256, 1024
_MOST_FLOATS = 1 << 26  # For one launch, whose raw words have to be stored.
_GROWTH, _MOST_STATES_AHEAD = 8, 8192
_RUN = struct.Struct("Qii")  # A cg_run_plan, after its arrays.
_UNIFORM = struct.Struct("QqII")  # Likewise a cg_uniform_plan.

# A jump costs about eight twists in a row, and the first ones cost far more.
_TWISTS_PER_JUMP = 8
most_serial_twists = 512


@functools.cache
def _lower_terms() -> list[int]:
    """The powers in the characteristic polynomial, but the highest, by its authors' formula."""
    polynomial = 1
    for bit in range(32):
        shift = 1 if bit < 31 else 0
        polynomial = polynomial << MT_WORDS - shift ^ polynomial << 397 - shift
        polynomial ^= 0x9908B0DF >> bit & 1
    return [power for power in range(_DEGREE) if polynomial >> power & 1]


@functools.cache
def _jump_polynomial(doublings: int) -> int:
    """``t ** (624 << doublings)`` modulo the characteristic polynomial, with a bit for a term."""
    if doublings == 0:
        return 1 << MT_WORDS
    square = int(f"{_jump_polynomial(doublings - 1):b}", 4)
    while excess := square >> _DEGREE:
        square ^= excess << _DEGREE
        for power in _lower_terms():
            square ^= excess << power
    return square


@functools.cache
def _jump_terms(device: str, doublings: int) -> ndarray:
    terms = _jump_polynomial(doublings).to_bytes(_SLICES * MT_WORDS // 8, "little")
    return _core.asarray(np.frombuffer(terms, np.uint16))


def _jumped(key: Any, blocks: int, doublings: int) -> ndarray:
    """States that are ``2**doublings`` twists apart. Each launch doubles their number."""
    states = _core.zeros((blocks, MT_WORDS), np.uint32)
    _core.evaluate(states)
    states[0].set(key)
    for level in range((blocks - 1).bit_length()):
        known = 1 << level
        grid = min(known, blocks - known) * _SLICES, _THREADS
        plan = Plan("kernels/random/mt19937_jump.cu", "cg_mt19937_jump", {}, *grid, known=known)
        terms = _jump_terms(_core._device_label(), doublings + level)
        plan.launch(terms=terms, states=states)
    return states


def _raw_words(key: Any, last: int, space: Workspace) -> ndarray:
    """Those of the state `key`, and of the `last` states after it."""
    raw, states, blocks, stretch = _core.empty((last + 1) * MT_WORDS, np.uint32), None, 1, last
    if last > most_serial_twists:
        doublings = ((_TWISTS_PER_JUMP * last).bit_length() + 1) // 2
        stretch = 1 << doublings
        blocks = -(-last // stretch)
        states = _jumped(key, blocks, doublings)
    else:
        space.initial[:] = key
    plan = "kernels/random/mt19937_run.cu", "cg_mt19937_run", "", blocks, _THREADS
    _core._launch((*plan, _RUN.pack(space.initial_at, stretch, last)), (states,), (raw,))
    return raw


class Mt19937:
    """Callers hold the bit generator's lock."""

    defines = "#define CG_PCG64 0\n"
    stores = 4  # Bytes for each half of a word.

    def __init__(self, bits: np.random.MT19937) -> None:
        # `bits.state` copies word by word in Python, which takes longer than a draw.
        self._bits = bits
        words: Any = (ctypes.c_uint32 * (MT_WORDS + 1)).from_address(bits.ctypes.state_address)
        self._state, self._key = words, np.frombuffer(words, np.uint32, MT_WORDS)
        self._bytes = memoryview(words).cast("B")

    def save(self) -> bytes:
        """The state, to compare or to `restore`."""
        return bytes(self._state)

    def restore(self, saved: bytes) -> None:
        """Go to a state from `save`."""
        self._bytes[:] = saved

    def is_sound(self) -> bool:
        """Whether the kernels can take the state. NumPy lets any position be set."""
        return bool(self._state[MT_WORDS] <= MT_WORDS)

    def open(self, halves: int, narrow: bool, space: Workspace) -> tuple[ndarray, int, int, bytes]:
        """The `raw`, `first`, `spare` and `generator` of a cg_attempts_plan that reads `halves`.

        Twists in a row are slow, and jumps pay only over many. So while each short draw starts
        where the last one ended, ever more words are made ahead.
        """
        first = self._state[MT_WORDS]
        raw, size, start, key = space.ahead
        space.ahead = None, 0, 0, b""
        last = (first + halves) // MT_WORDS
        if key == self._key.tobytes():
            if raw is not None and start + first + halves < size:
                return raw, start + first, 0, b""
            if _GROWTH * last <= _MOST_STATES_AHEAD:
                last = max(last, min(_GROWTH * size // MT_WORDS, _MOST_STATES_AHEAD))
        return _raw_words(self._key, last, space), first, 0, b""

    def close(self, raw: Any, end: int, narrow: bool, space: Workspace, report: int = 0) -> None:
        """Move on to the raw word `end`. A kernel has reported the state that holds it."""
        position = (end - 1) % MT_WORDS + 1
        self._key[:] = space.finals[report]
        self._state[MT_WORDS] = position
        size = raw.size
        if size <= (_MOST_STATES_AHEAD + 1) * MT_WORDS:
            # Words that are nearly used up are not worth their memory.
            kept = raw if _GROWTH * (size - end) > size else None
            space.ahead = kept, size, end - position, self._key.tobytes()

    def _floats(
        self, out: ndarray | None, shape: Shape, start: int, count: int, space: Workspace
    ) -> tuple[ndarray, ndarray, int]:
        """Makes `out` itself, since memory from the caller's stream would have to wait for that."""
        out = _core.empty(shape) if out is None else out
        raw, first, _, _ = self.open(2 * count, False, space)
        grid = -(-count // _FLOATS_PER_BLOCK), _THREADS
        plan = "kernels/random/mt19937_uniform.cu", "cg_mt19937_uniform", "", *grid
        words = _UNIFORM.pack(space.final_at, start, first, count)
        _core._launch((*plan, words), (raw,), (out, space.ticket))
        return out, raw, first + 2 * count

    def uniform(self, shape: Shape, count: int, narrow: bool) -> ndarray:
        """Values in [0, 1), of float64."""
        out, space = None, workspace()
        for start in range(0, count, _MOST_FLOATS):
            part = min(count - start, _MOST_FLOATS)
            out, raw, end = space.wait_for(16 * part, self._floats, out, shape, start, part, space)
            self.close(raw, end, False, space)
        return out  # type: ignore[return-value]
