"""Streams, events, devices and memory, with CuPy's names. All of it works on the cpu device too.

>>> import cgpuarray as cg
>>> with cg.cuda.Stream().scoped():
...     x = cg.arange(4) * 2
>>> int(x.sum())
12
"""

from ._core import (
    Device,
    Event,
    ExternalStream,
    Stream,
    device_count,
    get_current_stream,
    get_elapsed_time,
)

__all__ = [
    "Device",
    "Event",
    "ExternalStream",
    "Stream",
    "device_count",
    "get_current_stream",
    "get_elapsed_time",
    "is_available",
]


def is_available() -> bool:
    """Tell whether this process can use a GPU."""
    return device_count() > 0
