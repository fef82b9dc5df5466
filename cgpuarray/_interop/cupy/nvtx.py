"""`cupy.cuda.nvtx`: marks on a profiler's timeline, through NVIDIA's `nvtx` package.

Only a profiler can see them, and it says by this variable that it is there. Without one, a range
does not cut a formula in two.
"""

import importlib
import os
from typing import Any

from ... import _core

__all__ = ["Mark", "MarkC", "RangePop", "RangePush", "RangePushC"]

_VARIABLE = "NVTX_INJECTION64_PATH"
_COLOURS = 0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF, 0xFF0000, 0xFFFFFF


def _tell(call: str, *message: str, **style: Any) -> None:
    if _VARIABLE not in os.environ:
        return
    try:
        nvtx = importlib.import_module("nvtx")
    except ImportError as error:
        raise ImportError("marks for a profiler need NVIDIA's package: pip install nvtx") from error
    _core._flush()  # So that work is launched inside the range that asked for it.
    getattr(nvtx, call)(*message, **style)


def MarkC(message: str, color: int = 0) -> None:
    """Mark an instant, in an ARGB colour."""
    _tell("mark", message, color=color)


def Mark(message: str, id_color: int = -1) -> None:
    """Mark an instant, in a numbered colour."""
    MarkC(message, _COLOURS[id_color % len(_COLOURS)])


def RangePushC(message: str, color: int = 0) -> None:
    """Open a range, in an ARGB colour."""
    _tell("push_range", message, color=color)


def RangePush(message: str, id_color: int = -1) -> None:
    """Open a range, in a numbered colour."""
    RangePushC(message, _COLOURS[id_color % len(_COLOURS)])


def RangePop() -> None:
    """Close the range that this thread opened last."""
    _tell("pop_range")
