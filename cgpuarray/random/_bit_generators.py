"""Seeds and states. A bit generator holds one of NumPy's, or else a key and a counter."""

import copy
import operator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from .. import _core
from .._base.arguments import on_host
from .._base.pickles import Versioned
from .._core import _POSITION_BITS, ndarray
from ._parameters import Size, as_shape
from ._seeded.host import downloaded, scalar, warn_if_large

__all__ = ["MT19937", "PCG64", "PCG64DXSM", "SFC64", "BitGenerator", "Philox", "Philox4x32"]

_KEY_BITS = 64
# Steps of the key are reduced by a prime, so that no power of two leads back to the same stream.
_LARGEST_PRIME_KEY = 2**64 - 59
_JUMP = 0x9E3779B97F4A7C15 << _POSITION_BITS
_MOST_PASSED_OVER = 2**32


def host_seed(seed: Any) -> Any:
    """Bring a seed that was drawn on the device to the host, where seeds are hashed."""
    if isinstance(seed, list | tuple):
        return on_host(seed)
    return seed.tolist() if isinstance(seed, ndarray) else seed


def counter_for(seed: Any, word: int = 0) -> _core._RandomSource:
    """The start of the stream whose key is that `word` of a seed sequence's output."""
    if not isinstance(seed, ISeedSequence):
        seed = np.random.SeedSequence(host_seed(seed))
    counter = _core._RandomSource()
    counter.seek(int(seed.generate_state(word + 1, np.uint64)[-1]), 0)
    return counter


def is_counter_state(state: Any) -> bool:
    """Whether `state` is that of a `Philox4x32`, or was saved when every name stood for one."""
    inner = state.get("state") if isinstance(state, dict) else None
    return isinstance(inner, dict) and "counter" in inner and "buffer" not in state


class BitGenerator(Versioned):
    """The state of a `Generator` or a `RandomState`.

    Parameters
    ----------
    seed : None, int, sequence of ints or SeedSequence
        None takes entropy from the operating system.

    Notes
    -----
    The class follows the `state`. Given that of a `Philox4x32`, a bit generator becomes one, and
    given one of NumPy's, a `Philox4x32` becomes a `PCG64`, or what it was before.
    """

    _numpy_class: ClassVar[Any] = None
    _host: Any  # NumPy's bit generator. It is never replaced, since generators point into it.
    _counter: _core._RandomSource | None = None

    def __init__(self, seed: Any = None) -> None:
        if self._numpy_class is None:
            raise NotImplementedError("BitGenerator is a base class and cannot be instantiated")
        self._host = self._numpy_class(host_seed(seed))

    def __getstate__(self) -> tuple[dict[str, Any], Any, type]:
        return self.state, self.seed_seq, type(self._host)

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        state, seed_seq, numpy_class = (*saved, self._numpy_class)[:3]
        host = self._host = numpy_class(seed_seq)
        host.__setstate__((host.state, seed_seq))  # It may be None.
        self.state = state

    def _use_counter(self, counter: _core._RandomSource | None) -> None:
        if (counter is None) != (self._counter is None):
            self.__class__ = Philox4x32 if counter else _class_for(self._host)
        self._counter = counter

    def _lend(self) -> None:
        """Make `_host` ready for a draw by another library, which follows from the state too."""
        if self._counter is not None:
            self._host.state = type(self._host)(self._counter.tell()).state
            self._counter.skip(0, 1)

    @property
    def seed_seq(self) -> Any:
        """The `SeedSequence` that the state came from."""
        return self._host.seed_seq

    _seed_seq = seed_seq  # Dask's name for it.

    @property
    def lock(self) -> Any:
        """The lock that guards NumPy's state."""
        return self._host.lock

    @property
    def capsule(self) -> Any:
        """NumPy's ``bitgen_t``, for compiled code on the host."""
        return self._host.capsule

    @property
    def ctypes(self) -> Any:
        """The same, for `ctypes`."""
        return self._host.ctypes

    @property
    def cffi(self) -> Any:
        """The same, for CFFI."""
        return self._host.cffi

    @property
    def state(self) -> dict[str, Any]:
        """The state as plain values, which are NumPy's but for `Philox4x32`. It can be set."""
        if self._counter is None:
            return dict(self._host.state)
        key, counter = self._counter.tell()
        return {"bit_generator": "Philox4x32", "state": {"key": key, "counter": counter}}

    @state.setter
    def state(self, value: dict[str, Any]) -> None:
        if not is_counter_state(value):
            self._host.state = value
            self._use_counter(None)
            return
        try:
            key, position = (operator.index(value["state"][part]) for part in ("key", "counter"))
        except (KeyError, TypeError):
            raise ValueError("state must hold an integer key and counter") from None
        if key >> _KEY_BITS or position >> _POSITION_BITS:
            raise ValueError(f"the state's key {key} or counter {position} is out of range")
        counter = _core._RandomSource()
        counter.seek(key, position)
        self._use_counter(counter)

    def spawn(self, n_children: int) -> list[Self]:
        """Make `n_children` independent bit generators from the seed sequence."""
        children: list[Any] = [_holding(host) for host in self._host.spawn(n_children)]
        if self._counter is not None:
            # Pickles of format 1 took another word of the seed for each of NumPy's names.
            word = _NAMED.index(_class_for(self._host))
            for child in children:
                child._use_counter(counter_for(child.seed_seq, word))
        return children

    def random_raw(self, size: Size = None, output: bool = True) -> ndarray | None:
        """Draw the raw outputs, as uint64. With a false `output`, only pass over them."""
        if self._counter is not None:
            bits = self._counter.draw("bits64", size)
            return bits if output else None
        if not output:
            self._host.random_raw(downloaded(size), False)
            return None
        warn_if_large("random_raw", int(np.prod(as_shape(size))))
        raw = self._host.random_raw(as_shape(size))
        return scalar(raw) if size is None else _core.asarray(raw)

    def advance(self, delta: int) -> Self:
        """Move on by `delta` steps, or back if it is negative, and return self.

        `MT19937` and `SFC64` can only pass over the outputs one by one, up to 2**32 of them.
        """
        delta = operator.index(delta)
        if self._counter is not None:
            keys, positions = divmod(delta, 1 << _POSITION_BITS)
            step = abs(keys) % _LARGEST_PRIME_KEY
            self._counter.skip(step if keys >= 0 else -step, positions)
        elif hasattr(self._host, "advance"):
            self._host.advance(delta)
        elif 0 <= delta <= _MOST_PASSED_OVER:
            self._host.random_raw(delta, False)
        else:
            raise ValueError(f"{type(self).__name__} can advance by 0 to 2**32, not by {delta}")
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """Make a copy that has moved on by `jumps` times more values than can ever be drawn."""
        if self._counter is not None:
            return copy.deepcopy(self).advance(operator.index(jumps) * _JUMP)
        if not hasattr(self._host, "jumped"):
            raise NotImplementedError(f"{type(self).__name__} cannot jump; use spawn")
        return _holding(self._host.jumped(jumps))  # type: ignore[return-value]


class PCG64(BitGenerator):
    """NumPy's default for a `Generator`. Large draws from it run on the device."""

    _numpy_class = np.random.PCG64


class PCG64DXSM(BitGenerator):
    """NumPy's bit generator of this name, which draws on the host."""

    _numpy_class = np.random.PCG64DXSM


class MT19937(BitGenerator):
    """NumPy's default for a `RandomState`. Large draws from it run on the device."""

    _numpy_class = np.random.MT19937


class SFC64(BitGenerator):
    """NumPy's bit generator of this name, which draws on the host."""

    _numpy_class = np.random.SFC64


class Philox(BitGenerator):
    """NumPy's Philox 4x64, which draws on the host. `Philox4x32` is the one for the device.

    Parameters
    ----------
    seed : None, int, sequence of ints or SeedSequence
    counter : int or four uint64 words, optional
    key : int or two uint64 words, optional
        Takes the place of `seed`.
    """

    _numpy_class = np.random.Philox

    def __init__(self, seed: Any = None, counter: Any = None, key: Any = None) -> None:
        self._host = np.random.Philox(host_seed(seed), downloaded(counter), downloaded(key))


class Philox4x32(BitGenerator):
    """Philox 4x32-10, whose state is a key of 64 bits and a count of the values drawn.

    It is the fastest: a draw from any distribution is computed inside the kernel that uses it.
    NumPy has no such bit generator, so the numbers are not NumPy's.

    Parameters
    ----------
    seed : None, int, sequence of ints or SeedSequence
    """

    _numpy_class = np.random.PCG64

    def __init__(self, seed: Any = None) -> None:
        super().__init__(seed)
        self._counter = counter_for(self.seed_seq)


_NAMED: list[type[BitGenerator]] = [PCG64, PCG64DXSM, MT19937, SFC64, Philox]


def _class_for(host: Any) -> type[BitGenerator]:
    return next((cls for cls in _NAMED if cls._numpy_class is type(host)), BitGenerator)


def _holding(host: Any) -> BitGenerator:
    ours = object.__new__(_class_for(host))
    ours._host = host
    return ours


def adopted(seed: Any) -> BitGenerator | None:
    """`seed` if it is a bit generator, or one that shares the state of one of NumPy's objects."""
    if isinstance(seed, BitGenerator):
        return seed
    if hasattr(seed, "_follow"):
        return seed._follow()  # type: ignore[no-any-return]
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return adopted(seed._bit_generator)  # type: ignore[union-attr]
    return _holding(seed) if isinstance(seed, np.random.BitGenerator) else None
