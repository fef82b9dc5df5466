"""Streams, events, devices and memory, with CuPy's names. All of it works on the cpu device too.

>>> import cgpuarray as cg
>>> with cg.cuda.Stream().scoped():
...     x = cg.arange(4) * 2
>>> int(x.sum())
12
"""

from ._base import homes as _homes
from ._core import (
    Device,
    Event,
    ExternalStream,
    Stream,
    device_count,
    get_current_stream,
    get_elapsed_time,
)
from ._runtime.memory_pointer import MemoryPointer
from ._runtime.memory_pool import empty_pinned, get_default_memory_pool, zeros_pinned

__all__ = [
    "Device",
    "Event",
    "ExternalStream",
    "MemoryPointer",
    "Stream",
    "device_count",
    "empty_pinned",
    "get_current_stream",
    "get_default_memory_pool",
    "get_elapsed_time",
    "is_available",
    "zeros_pinned",
]


def is_available() -> bool:
    """Tell whether this process can use a GPU."""
    return device_count() > 0


_homes.publish(__name__)
