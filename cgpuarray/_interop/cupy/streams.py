"""`cupy.cuda.stream`."""

import threading
from typing import Any

from ... import _core
from ..._core import ExternalStream, get_current_stream, get_elapsed_time
from .facade import Facade

__all__ = ["Event", "ExternalStream", "Stream", "get_current_stream", "get_elapsed_time"]


class _PerThread(threading.local):
    """A blocking stream for each thread and device, which is how CUDA's own one behaves."""

    def __init__(self) -> None:
        self.streams: dict[_core.Device, _core.Stream] = {}

    def __get__(self, instance: Any, owner: Any = None) -> _core.Stream:
        if (device := _core.Device()) not in self.streams:
            self.streams[device] = _core.Stream()
        return self.streams[device]


class Stream(metaclass=Facade):
    """A queue of work: the default one, this thread's default one, or a new one."""

    ours = _core.Stream
    ptds = _PerThread()

    def __new__(
        cls,
        null: bool = False,
        non_blocking: bool = False,
        ptds: bool = False,
        priority: int | None = None,
    ) -> Any:
        if null or ptds:
            return _core.Stream.null if null else cls.ptds
        return _core.Stream(non_blocking, priority or 0)


class Event(metaclass=Facade):
    """A mark in a stream. `block` changes nothing, as a long wait always sleeps."""

    ours = _core.Event

    def __new__(
        cls, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> Any:
        if interprocess:
            raise NotImplementedError("cgpuarray shares no events between processes")
        return _core.Event(disable_timing=disable_timing)
