"""Convolutions on cuDNN: describing them, and choosing among its engines."""

import contextlib
import functools
import itertools
import math
import operator
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.warnings import PerformanceWarning, warn
from .._core import ndarray
from .._runtime.evaluation import forbid_transfers
from ._conv_backend import time_of
from ._geometry import Geometry, Shape
from ._support import packed

__all__ = ["get_max_workspace_size", "set_max_workspace_size"]

# As in csrc/base/conv.h.
_TENSOR_CORES, _LOSSY, _TRANSFORMS, _VARIES = 1, 2, 4, 8
_TYPES = "eEfd"

_MOST_CACHED = 512
_MOST_TIMED = 16
# Float32 sums in another order change about one half in a hundred; rounded partial sums, a third.
_MOST_CHANGED = 0.05

_workspace_limit = 4 << 30
_choices: dict[Any, "_Choice"] = {}

# For calls whose arrays cuDNN took as they were: its problem, engine and workspace, then the
# result's shape and whether it is channels-last. Checks would cost more than a small call.
shortcuts: dict[Any, tuple[tuple[object, int, int], Shape, bool]] = {}

# Devices on which cuDNN could not be loaded.
_without_library: set[Any] = set()


def get_max_workspace_size() -> int:
    """Return the most bytes of workspace that one call to cuDNN may take from the pool."""
    return _workspace_limit


def set_max_workspace_size(size: int) -> None:
    """Limit the workspace of each call to cuDNN, in bytes, for all threads. It starts at 4 GiB."""
    global _workspace_limit
    if operator.index(size) < 0:
        raise ValueError(f"the workspace limit must be at least 0 bytes, not {size}")
    _workspace_limit = int(size)
    shortcuts.clear()


class Wishes(NamedTuple):
    """The options that choose an engine."""

    autotune: bool
    tf32: bool
    tensor_core: str
    widened: bool  # The inputs are halves held as float32, which TF32 multiplies exactly.


def _strides(shape: Shape, channels_last: bool) -> list[int]:
    order = [0, *range(2, len(shape)), 1] if channels_last else list(range(len(shape)))
    return [
        math.prod(shape[d] for d in order[order.index(axis) + 1 :]) for axis in range(len(shape))
    ]


@functools.lru_cache(maxsize=_MOST_CACHED)
def _describe(geometry: Geometry, written: int, dtype: np.dtype[Any], channels_last: bool) -> bytes:
    """Pack a cg_conv. cuDNN has no single spatial axis, so that gets another of length 1."""
    added = len(geometry.x) == 3
    rank = len(geometry.x) - 2 + added
    spare = [0] * (3 - rank)
    words = [written, _TYPES.index(dtype.char), rank, 16]
    for values, neutral in zip(geometry[3:7], (1, 1, 0, 0), strict=True):
        words += [*[neutral] * added, *values, *spare]  # type: ignore[misc]
    for given in (geometry.x, geometry.w, geometry.y):
        shape = (*given[:2], *[1] * added, *given[2:])
        words += [*shape, *spare, *_strides(shape, channels_last), *spare]
    return struct.pack(f"{len(words)}q", *words)


class _Choice:
    """The engines that may do one convolution, of which the first is in use."""

    def __init__(self, like: ndarray, description: bytes, wishes: Wishes, varies: bool) -> None:
        self.problem, traits = _core._conv_engines(like, description)
        banned = _LOSSY | (0 if varies else _VARIES) | (_TRANSFORMS if wishes.widened else 0)
        if like.itemsize == 2 or wishes.widened:
            banned |= _TENSOR_CORES if wishes.tensor_core == "never" else 0
        elif like.itemsize == 4 and not wishes.tf32:
            banned |= _TENSOR_CORES
        self.traits = traits
        self.untried = [index for index, found in enumerate(traits) if not found & banned]
        # Its note says only that an engine may round. The best one is worth a trial.
        self.doubts_best = like.itemsize == 2 and bool(traits) and traits[0] & banned == _LOSSY
        self.wants_tensor_cores = wishes.tensor_core == "always" and like.itemsize == 2
        if self.wants_tensor_cores:
            self.untried.sort(key=lambda index: not traits[index] & _TENSOR_CORES)
        self.limit = _workspace_limit
        self.over_limit = 0  # The workspace of an engine that was passed over for the limit.
        self.ready: list[tuple[int, int]] = []  # Engines, each with its workspace.

    def _engines(self) -> Iterator[tuple[int, int]]:
        """The engines within the limit, best first. Each is made ready only when it is reached."""
        for place in itertools.count():
            while place >= len(self.ready):
                if not self.untried:
                    return
                index = self.untried.pop(0)
                workspace = _core._conv_prepare(self.problem, index)
                if 0 <= workspace <= self.limit:
                    self.ready.append((index, workspace))
                elif not self.ready:
                    self.over_limit = max(self.over_limit, workspace)
            yield self.ready[place]

    def _time(self, engine: tuple[int, int], tensors: list[ndarray]) -> float:
        try:
            with tensors[0].device:
                return time_of(lambda: _core._conv_run(self.problem, *engine, *tensors))
        except (MemoryError, NotImplementedError):
            return math.inf

    def _agree(self, engines: list[tuple[int, int]], tensors: list[ndarray], written: int) -> bool:
        """Whether two engines give the same results on seeded operands of the same layout."""
        from ..random._sources import source_for  # Only here, because it is slow to load.

        source, results = source_for(0), []
        with tensors[0].device, forbid_transfers(False):
            trial = [_core.empty_like(tensor) for tensor in tensors]
            for tensor in trial:
                tensor[...] = source.draw("uniform32", tensor.shape) - 0.5
            for engine in engines:
                results.append(trial[written].copy("K"))
                _core._conv_run(
                    self.problem, *engine, *trial[:written], results[-1], *trial[written + 1 :]
                )
            return float((results[0] != results[1]).mean()) <= _MOST_CHANGED

    def _try_best(self, tensors: list[ndarray], written: int) -> None:
        best = 0, _core._conv_prepare(self.problem, 0)
        with contextlib.suppress(MemoryError, NotImplementedError):
            if 0 <= best[1] <= self.limit and self._agree([best, self.ready[0]], tensors, written):
                self.ready.insert(0, best)

    def settle(self, tensors: list[ndarray], written: int, autotune: bool) -> None:
        """Put the engine to use first, and say if it is not what was asked for."""
        first = list(itertools.islice(self._engines(), _MOST_TIMED if autotune else 1))
        if first and self.doubts_best:
            self._try_best(tensors, written)
        if len(first) > 1:
            wanted = _TENSOR_CORES if self.wants_tensor_cores else 0
            self.ready.sort(key=lambda e: (~self.traits[e[0]] & wanted, self._time(e, tensors)))
        if self.over_limit:
            message = (
                f"cuDNN's best plan needs {self.over_limit} bytes of workspace, and the limit is "
                f"{self.limit}; raise it with set_max_workspace_size"
            )
        elif self.wants_tensor_cores and not (first and self.traits[first[0][0]] & _TENSOR_CORES):
            message = "tensor cores were asked for, but cuDNN has no plan that uses them here"
        else:
            return
        warn(message, PerformanceWarning)

    def run(self, tensors: list[ndarray]) -> tuple[int, int] | None:
        """Queue the convolution on the best engine that can have its workspace, and return that."""
        too_much = math.inf
        for index, workspace in self._engines():
            if workspace < too_much:
                try:
                    _core._conv_run(self.problem, index, workspace, *tensors)
                    return index, workspace
                except MemoryError:
                    too_much = workspace
                except NotImplementedError:  # Some engines refuse only when they see the addresses.
                    continue
        return None


def has_library(like: ndarray) -> bool:
    """Whether cuDNN can be loaded for the device of `like`. Only that failure is remembered."""
    if like.device not in _without_library:
        try:
            _core._require_cudnn(like)
            return True
        except RuntimeError:
            _without_library.add(like.device)
    return False


class PlanningError(RuntimeError):
    """cuDNN failed before it had queued any work."""

    def warn(self) -> None:
        """Say that our own kernels take this call."""
        message = f"cuDNN failed, so this call runs on our own kernels: {self}"
        warn(message, PerformanceWarning)


def run(
    geometry: Geometry,
    given: list[ndarray],
    written: int,
    channels_last: bool,
    wishes: Wishes,
    call: Any,
) -> bool:
    """Fill ``given[written]``, which is new, from the other two of x, w and y.

    Returns false if cuDNN has no way to do it. `call` is the key for a shortcut, or None.
    """
    tensors = [a if t == written else packed(a, channels_last) for t, a in enumerate(given)]
    like, varies = tensors[written], not _core._is_deterministic()
    description = _describe(geometry, written, like.dtype, channels_last)
    key = (description, like.device, wishes, varies, _workspace_limit)
    choice = _choices.get(key)
    if choice is None:
        try:
            choice = _Choice(like, description, wishes, varies)
        except RuntimeError as error:
            raise PlanningError(*error.args) from None
        if max(len(_choices), len(shortcuts)) >= _MOST_CACHED:
            _core.synchronize()  # Queued work may still use the plans.
            _choices.clear()
            shortcuts.clear()
        # Timing would make the choice, and so the result, vary between runs.
        choice.settle(tensors, written, wishes.autotune and varies)
        # Other threads run meanwhile, and must not find a choice whose engines are being sorted.
        choice = _choices.setdefault(key, choice)
    engine = choice.run(tensors)
    if engine and call and engine == choice.ready[0] and all(map(operator.is_, tensors, given)):
        shortcuts[call] = (choice.problem, *engine), like.shape, channels_last
    return engine is not None
