"""Draws standard values from a NumPy generator's stream, on the device if there are many."""

import ctypes
import functools
import math
import struct
from typing import Any

import numpy as np

from ... import _core
from ..._core import ndarray
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import ufuncs as uf
from .._parameters import Shape, Size, as_shape
from . import legacy_gamma, loops, samplers
from .attempts import Attempts
from .host import downloaded, scalar, warn_if_large
from .mt19937 import Mt19937
from .pcg64 import Pcg64
from .samplers import Sampler
from .workspace import workspace

# Below this NumPy is sooner done than a GPU, and than the compiler of the cpu device.
least_on_gpu, least_on_cpu = 4096, 1 << 17
# The cpu device runs kernels with barriers ten times slower than NumPy draws. Tests set this.
has_kernels_on_cpu = False

_MOST_BITS = 1 << 32  # Of the stream, for one launch. MT19937 has to store them.
_LEAST_POSITIONS = 1 << 16
_GAMMA_ROUND = 8  # A round of `legacy_gamma` costs as much as so many of the least large draws.
_WORDS: dict[type, Any] = {np.random.PCG64: Pcg64, np.random.MT19937: Mt19937}
_METHODS = {
    "uniform": "random",
    "normal": "standard_normal",
    "exponential": "standard_exponential",
    "gamma": "standard_gamma",
}


def is_large(count: int) -> bool:
    """Whether the device should make a draw of `count` values."""
    return count >= least_on_gpu and (count >= least_on_cpu or _core._device_label() != "cpu")


def is_left_to_numpy() -> bool:
    """Whether NumPy is faster at draws that do not fuse."""
    return _core._device_label() == "cpu" and not has_kernels_on_cpu


@functools.cache
def _spare_flag_offset() -> int:
    """Where a `RandomState` notes that it has a spare normal value. `get_state` is too slow."""
    probe = np.random.RandomState(0)
    probe.standard_normal()
    memory = ctypes.string_at(id(probe), type(probe).__basicsize__)
    # The flag is the word before the value.
    return memory.index(struct.pack("d", probe.standard_normal())) - 8


class Stream:
    """The stream of `host`, which is a NumPy `Generator` or `RandomState`."""

    def __init__(self, host: Any) -> None:
        self.host, self.legacy = host, isinstance(host, np.random.RandomState)
        self._bits, self.warns = host._bit_generator, True
        self._words: Pcg64 | Mt19937 | None = None

    def reaches_device(self) -> bool:
        """Whether the device can draw from this bit generator."""
        if self._words is None and type(self._bits) in _WORDS:
            self._words = _WORDS[type(self._bits)](self._bits)
        return self._words is not None and self._words.is_sound()

    def draw(self, sampler: str, size: Any, /, *parameters: Any) -> ndarray:
        """As `_core._RandomSource.draw`, for the samplers that NumPy has as methods."""
        shape = as_shape(size)
        count = math.prod(shape)
        if parameters:
            parameters = tuple(map(downloaded, parameters))
        if is_large(count) and self.reaches_device():
            drawn = self._on_device(sampler, shape, count, parameters)
            if drawn is not None:
                return drawn
        self.warn_if_large(self._method(sampler), count)
        drawn = self._on_host(sampler, shape, parameters)
        return scalar(drawn) if size is None else _core.asarray(drawn)

    def warn_if_large(self, name: str, count: int) -> None:
        """Say that the host is about to draw `count` values."""
        if self.warns:
            warn_if_large(name, count)

    def _method(self, sampler: str) -> str:
        name = sampler.rstrip("2346")
        return _METHODS.get(name, name)

    def _on_host(self, sampler: str, size: Size, parameters: tuple[Any, ...]) -> Any:
        method = getattr(self.host, self._method(sampler))
        return method(*parameters, size, *(["f"] if sampler.endswith("32") else []))

    def _on_device(
        self, sampler: str, shape: Shape, count: int, parameters: tuple[Any, ...]
    ) -> ndarray | None:
        fuses = sampler.startswith("uniform") and isinstance(self._words, Pcg64)
        if not fuses and is_left_to_numpy():
            return _core.asarray(self._on_host(sampler, shape, parameters))
        if sampler == "uniform32" and not fuses:
            top = self.integers(0, 2**32 - 1, shape, np.dtype(np.uint32)) >> 8
            return top.astype(np.float32) * 2.0**-24
        if sampler.startswith("uniform"):
            with self._bits.lock:
                return self._words.uniform(shape, count, sampler == "uniform32")  # type: ignore[union-attr]
        if any(np.ndim(each) for each in parameters):
            return None
        if sampler == "gamma" and parameters[0] == 1:
            sampler, parameters = "exponential64", ()
        if self.legacy and sampler == "exponential64":
            return -uf.log(1.0 - self.draw("uniform64", shape))
        if self.legacy and sampler == "normal64":
            return self._polar(shape, count)
        if self.legacy and sampler == "gamma" and 1 < parameters[0] <= samplers.MOST_MEAN:
            return self._legacy_gamma(float(parameters[0]), count).reshape(shape).copy()

        dtype: type = np.int64
        if sampler == "poisson":
            described = samplers.poisson(float(parameters[0]))
        elif sampler == "binomial":
            described = samplers.binomial(int(parameters[0]), float(parameters[1]), self.legacy)
        elif sampler == "gamma":
            described, dtype = samplers.gamma(float(parameters[0]), self.legacy), float
        else:
            described = samplers.ZIGGURATS.get(sampler)
            dtype = np.float32 if sampler.endswith("32") else float
        if described is None:
            return None
        return self._sampled(described, shape, count, dtype, (sampler, None, parameters))

    def _sampled(
        self, sampler: Sampler, shape: Shape, count: int, dtype: Any, call: Any = None
    ) -> ndarray:
        """A draw whose values are all the sampler's. `call` is as for `_fill`."""
        words: Any = self._words
        space = workspace()
        with self._bits.lock:
            out = loops.next_turn(words, sampler, shape, count, dtype, space)
        if out is None:
            out = _core.empty(shape, dtype)
            self._fill(sampler, out, 0, count, call)
            space.loop.state = words.save()
        return out

    def _fill(
        self, sampler: Sampler, out: ndarray, start: int, stop: int, call: Any = None
    ) -> None:
        """Fill these flat positions of `out`. The host makes `call` where the device doubts."""
        words: Any = self._words
        each, space = 2 if sampler.is_paired else 1, workspace()
        reach = most = _MOST_BITS // (sampler.stride * max(sampler.unit_bits, 64))
        while start < stop:
            with self._bits.lock:
                attempts = Attempts(words, sampler, min((stop - start) // each, most), reach, space)
                attempts.store(out, start)
                if attempts.end:
                    attempts.move_on(attempts.end)
            start += attempts.made * each
            if attempts.is_stuck and call is not None:
                out.reshape(-1)[start] = self._on_host(*call)
                start += 1
            # What lies beyond a doubt is wasted, so reach about as far as the last one came.
            reach = min(max(4 * attempts.end, _LEAST_POSITIONS), most)

    def _has_spare(self) -> bool:
        return bool(ctypes.c_int.from_address(id(self.host) + _spare_flag_offset()).value)

    def _legacy_gamma(self, shape: float, count: int) -> ndarray:
        """The host uses up a spare normal value, settles doubts, and draws the last values."""
        words: Any = self._words
        parts = []
        while is_large(count // _GAMMA_ROUND):
            with self._bits.lock:
                part = None if self._has_spare() else legacy_gamma.next_values(words, shape, count)
            parts.append(self.host.standard_gamma(shape, 1) if part is None else part)
            count -= parts[-1].size
        parts.append(self.host.standard_gamma(shape, count))
        return concatenate([*map(_core.asarray, parts)])

    def _polar(self, shape: Shape, count: int) -> ndarray:
        """Values come in pairs, and only the host's own draws can use or leave a spare one."""
        has_spare = self._has_spare()
        if not has_spare and count % 2 == 0:
            return self._sampled(samplers.POLAR, shape, count, float)
        sampler, start = samplers.POLAR, 1 if has_spare else 0
        if has_spare:
            sampler = sampler._replace(parameters=struct.pack("d", self.host.standard_normal()))
        out, stop = _core.empty(shape), count - (count - start) % 2
        self._fill(sampler, out, start, stop)
        if stop < count:
            out.reshape(-1)[stop] = self.host.standard_normal()
        return out

    def integers(self, low: int, most: int, shape: Shape, dtype: np.dtype[Any]) -> ndarray:
        """From `low` to ``low + most``, which fit `dtype`. The stream must reach the device."""
        count = math.prod(shape)
        if is_left_to_numpy():
            draw = self.host.randint if self.legacy else self.host.integers
            return _core.asarray(draw(low, low + most + 1, shape, dtype))
        if most == 0:
            return _core.full(shape, low, dtype)
        if dtype.kind == "b":
            words = self.integers(0, 2**32 - 1, (-(-count // 32), 1), np.dtype(np.uint32))
            bits = (words >> _core._iota(32).astype(np.uint32) & 1).astype(bool)
            return bits.reshape(-1)[:count].reshape(shape).copy()
        sampler = samplers.bounded(low, most, dtype.itemsize, self.legacy)
        return self._sampled(sampler, shape, count, dtype)
