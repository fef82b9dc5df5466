"""The parts of streams and devices that are written in Python."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .. import _core
from .._core import Device, Stream, ndarray


@contextlib.contextmanager
def scoped(stream: Stream) -> Iterator[Stream]:
    """Run a block on `stream`, and wait for it however the block ends."""
    # Also when the block switches devices, which changes what the null stream stands for.
    device = stream.device
    try:
        with stream:
            yield stream
    finally:
        with device:
            stream.synchronize()


def to_device(self: ndarray, device: Any, /, *, stream: Any = None) -> ndarray:
    """Return the array on another device.

    Parameters
    ----------
    device : Device, str or int
        Where to put it. An array that is there already is returned itself.
    stream : Stream, optional
        The stream of `device` on which to copy; by default the current one.

    Returns
    -------
    ndarray
        The same values, with the axes in the same order in memory.
    """
    if device is None:
        raise TypeError("to_device() needs a device, not None")
    with Device(device) as target, _on_stream(stream):
        if target is self.device:
            return self
        moved = _core.asarray(self.get())
    return _core._as_scalar(moved) if _core._is_scalar(self) else moved


def _on_stream(stream: Any) -> contextlib.AbstractContextManager[Any]:
    if stream is None:
        return contextlib.nullcontext()
    stream = stream if isinstance(stream, Stream) else _core.ExternalStream(stream)
    if stream.device is not Device():
        raise ValueError(f"a stream of {stream.device} cannot be used for work on {Device()}")
    return stream


def _load_library(name: str) -> int:
    from . import libraries  # Only here, because it is slow to import.

    return libraries.load(name)


_core._hooks.load_library = _load_library
