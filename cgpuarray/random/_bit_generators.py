"""Seeds and states: the ways to get a key, and a position in its stream."""

import copy
import operator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random.bit_generator import ISeedSequence, ISpawnableSeedSequence

from .. import _core
from .._base.arguments import on_host
from .._base.pickles import Versioned
from .._core import _POSITION_BITS, ndarray
from ._parameters import Size

__all__ = ["MT19937", "PCG64", "PCG64DXSM", "SFC64", "BitGenerator", "Philox"]

_KEY_BITS = 64
# Steps of the key are reduced by a prime, so that no power of two leads back to the same stream.
_LARGEST_PRIME_KEY = 2**64 - 59
_JUMP = 0x9E3779B97F4A7C15 << _POSITION_BITS


def host_seed(seed: Any) -> Any:
    """Bring a seed that was drawn on the device to the host, where seeds are hashed."""
    if isinstance(seed, list | tuple):
        return on_host(seed)
    return seed.tolist() if isinstance(seed, ndarray) else seed


class BitGenerator(Versioned):
    """The state of a `Generator`: a key of 64 bits, and a count of the values drawn.

    There is one algorithm, Philox 4x32-10. Each subclass only derives another key from a seed.

    Parameters
    ----------
    seed : None, int, sequence of ints or SeedSequence
        None takes entropy from the operating system.
    """

    _key_word: ClassVar[int] = 0  # Which word of the seed sequence's output is the key.

    def __init__(self, seed: Any = None) -> None:
        if type(self) is BitGenerator:
            raise NotImplementedError("BitGenerator is a base class and cannot be instantiated")
        self._source = _core._RandomSource()
        self._reseed(seed)

    def _reseed(self, seed: Any) -> None:
        if not isinstance(seed, ISeedSequence):
            seed = np.random.SeedSequence(host_seed(seed))
        self._seed_seq = seed
        self._source.seek(int(seed.generate_state(self._key_word + 1, np.uint64)[-1]), 0)

    def __getstate__(self) -> tuple[dict[str, Any], Any]:
        return self.state, self._seed_seq

    def __setstate__(self, saved: tuple[dict[str, Any], Any]) -> None:
        self._source = _core._RandomSource()
        self.state, self._seed_seq = saved

    @property
    def seed_seq(self) -> Any:
        """The `SeedSequence` that the key came from."""
        return self._seed_seq

    @property
    def state(self) -> dict[str, Any]:
        """The class's name, the key and the counter, as plain values. It can be assigned to."""
        key, counter = self._source.tell()
        return {"bit_generator": type(self).__name__, "state": {"key": key, "counter": counter}}

    @state.setter
    def state(self, value: dict[str, Any]) -> None:
        if not isinstance(value, dict):
            raise TypeError(f"state must be a dict, not {type(value).__name__}")
        name, given = type(self).__name__, value.get("bit_generator")
        if given != name:
            raise ValueError(f"state must be for a {name} generator, not for {given!r}")
        try:
            key, counter = (operator.index(value["state"][part]) for part in ("key", "counter"))
        except (KeyError, TypeError):
            raise ValueError(
                "state must hold an integer key and counter; NumPy's own states cannot be used"
            ) from None
        if key >> _KEY_BITS or counter >> _POSITION_BITS:
            raise ValueError(f"the state's key {key} or counter {counter} is out of range")
        self._source.seek(key, counter)

    def spawn(self, n_children: int) -> list[Self]:
        """Make `n_children` independent bit generators from the seed sequence."""
        if not isinstance(self._seed_seq, ISpawnableSeedSequence):
            raise TypeError("The underlying SeedSequence does not implement spawning.")
        return [type(self)(seed) for seed in self._seed_seq.spawn(n_children)]

    def random_raw(self, size: Size = None, output: bool = True) -> ndarray | None:
        """Draw uint64 values. With a false `output`, only pass over them."""
        bits = self._source.draw("bits64", size)
        return bits if output else None

    def advance(self, delta: int) -> Self:
        """Move on as if `delta` values had been drawn, or back if it is negative; return self."""
        keys, positions = divmod(operator.index(delta), 1 << _POSITION_BITS)
        step = abs(keys) % _LARGEST_PRIME_KEY
        self._source.skip(step if keys >= 0 else -step, positions)
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """Make a copy that has moved on by `jumps` times more values than can ever be drawn."""
        return copy.deepcopy(self).advance(operator.index(jumps) * _JUMP)


class PCG64(BitGenerator):
    """NumPy's name for the default. It only seeds the counter-based `BitGenerator`."""


class PCG64DXSM(BitGenerator):
    """A name from NumPy, which only seeds the counter-based `BitGenerator`."""

    _key_word = 1


class MT19937(BitGenerator):
    """A name from NumPy, which only seeds the counter-based `BitGenerator`."""

    _key_word = 2


class SFC64(BitGenerator):
    """A name from NumPy, which only seeds the counter-based `BitGenerator`."""

    _key_word = 3


def _joined_words(value: Any, name: str, count: int) -> int:
    """Read an integer, or `count` words of 64 bits with the lowest first."""
    value = host_seed(value)
    if np.ndim(value) == 0:
        number = operator.index(value)
    elif len(value) == count:
        number = int.from_bytes(np.asarray(value, "<u8").tobytes(), "little")
    else:
        raise ValueError(f"{name} must have {count} elements, not {len(value)}")
    if number >> 64 * count:
        raise ValueError(f"{name} must be in [0, 2**{64 * count}), not {number}")
    return number


class Philox(BitGenerator):
    """Seeds the counter-based `BitGenerator`, whose stream is not that of NumPy's Philox 4x64.

    Parameters
    ----------
    seed : None, int, sequence of ints or SeedSequence
    counter : int or four uint64 words, optional
        How many values to pass over.
    key : int or two uint64 words, optional
        Takes the place of `seed`, and is hashed to 64 bits as that is.
    """

    _key_word = 4

    def __init__(self, seed: Any = None, counter: Any = None, key: Any = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("seed and key cannot be both used")
        super().__init__(seed if key is None else _joined_words(key, "key", 2))
        if counter is not None:
            self.advance(_joined_words(counter, "counter", 4))


def adopted(seed: Any) -> BitGenerator | None:
    """`seed` if it is a bit generator; one seeded by draws from it if it is one of NumPy's."""
    if isinstance(seed, np.random.BitGenerator | np.random.Generator | np.random.RandomState):
        source = np.random.Generator(seed) if isinstance(seed, np.random.BitGenerator) else seed
        return PCG64(int.from_bytes(source.bytes(16), "little"))
    return seed if isinstance(seed, BitGenerator) else None
