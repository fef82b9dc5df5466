"""What each thread keeps for its draws on each device."""

import threading

import numpy as np

from ... import _core

MT_WORDS = 624
_REPORTED = 3


class Workspace:
    """Pinned memory that kernels read and write in place, and a counter of finished blocks.

    A draw waits for its kernels, so the next one may use all this again.
    """

    def __init__(self) -> None:
        # The raw words of MT19937's last draw, their number, and where among them its final state
        # starts; and that state's bytes.
        self.ahead: tuple[_core.ndarray | None, int, int, bytes] = None, 0, 0, b""
        self.ticket = _core.zeros(1, np.uint32)
        pinned = _core._empty_pinned(_REPORTED + 2 * MT_WORDS, np.dtype(np.uint32), "C")
        # The first two are a cg_report of kernels/random/attempts.cuh.
        self.report, self.final, self.initial = np.split(pinned, [_REPORTED, _REPORTED + MT_WORDS])
        self.report_at, self.final_at, self.initial_at = (
            part.ctypes.data for part in (self.report, self.final, self.initial)
        )


_local = threading.local()


def workspace() -> Workspace:
    """This thread's, on the current device."""
    known: dict[str, Workspace] = _local.__dict__
    device = _core._device_label()
    if device not in known:
        known[device] = Workspace()
    return known[device]
