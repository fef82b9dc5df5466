"""What each thread keeps for its draws on each device."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core

MT_WORDS = 624
MOST_TURNS = 128
_REPORTED = 3
_MOST_BYTES_ASIDE = 64 << 20


@dataclasses.dataclass
class Loop:
    """The latest run of equal draws: see loops.py."""

    draw: Any = None
    state: Any = None  # That which the last one left.
    turns: int = 0
    coming: list[tuple[_core.ndarray, Any]] = dataclasses.field(default_factory=list)  # Last first.


class Workspace:
    """Pinned memory that kernels read and write in place, and a counter of finished blocks.

    A draw waits for its kernels, so the next one may use all this again.
    """

    def __init__(self, device: str) -> None:
        self.device = device
        # The raw words of MT19937's last draw, their number, and where among them its final state
        # starts; and that state's bytes.
        self.ahead: tuple[_core.ndarray | None, int, int, bytes] = None, 0, 0, b""
        self.ticket = _core.zeros(1, np.uint32)
        self.loop = Loop()
        shape = MOST_TURNS + 1, _REPORTED + MT_WORDS
        pinned = _core._empty_pinned(shape, np.dtype(np.uint32), "C")
        # Each row but the last is a cg_report of kernels/random/attempts.cuh.
        self.report, self.ends = pinned[0, :_REPORTED], pinned[:, 1]
        self.finals, self.initial = pinned[:, _REPORTED:], pinned[-1, _REPORTED:]
        self.report_at, self.final_at, self.initial_at = (
            part.ctypes.data for part in (self.report, self.finals, self.initial)
        )
        self._aside, self._bytes_aside = _core.Stream(non_blocking=True, priority=-1), 0

    def wait_for(self, nbytes: int, launch: Callable[..., Any], *args: Any) -> Any:
        """Call `launch`, which allocates about `nbytes`, and wait for its kernels.

        They depend on nothing that the caller has queued, so they pass it on a stream of their
        own. Their memory is then held until the caller's stream catches up, which bounds how often.
        """
        aside = self._aside if self._bytes_aside < _MOST_BYTES_ASIDE else None
        result, passed = _core._call_and_wait(aside, launch, *args)
        self._bytes_aside = self._bytes_aside + nbytes if passed else 0
        return result


_local = threading.local()


def workspace() -> Workspace:
    """This thread's, on the current device."""
    known: dict[str, Workspace] = _local.__dict__
    device = _core._device_label()
    if device not in known:
        known[device] = Workspace(device)
    return known[device]
