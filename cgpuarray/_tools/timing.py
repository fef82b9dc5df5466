"""Timing a function whose work is deferred, and runs behind the host's back."""

import operator
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._base.display import counted, duration

__all__ = ["benchmark"]

_ENOUGH_SECONDS = 0.2
_FEWEST_RUNS, _MOST_RUNS = 5, 1000


class Timing:
    """What `benchmark` measured. Times are medians over the runs, in seconds.

    Attributes
    ----------
    total : float
        From the call until the device has finished: the time that a user waits.
    host : float
        From the call until all of its work is queued.
    device : float
        From before the first piece of work on the current stream until after the last. It
        includes the gaps in which the device waits for the host.
    total_times, host_times, device_times : numpy.ndarray
        The same for each run.
    launches, compiles : int
        In the last run, and in all timed runs together.
    """

    def __init__(self, runs: list[tuple[float, ...]], launches: int, compiles: int) -> None:
        self.total_times, self.host_times, self.device_times = np.transpose(runs)
        self.total, self.host, self.device = map(float, np.median(runs, axis=0))
        self.launches, self.compiles = launches, compiles

    def __repr__(self) -> str:
        times = self.total_times
        text = (
            f"{duration(self.total)} a call (host {duration(self.host)}, "
            f"device {duration(self.device)}), {counted(self.launches, 'launch', 'launches')}; "
            f"median of {counted(times.size, 'run')} "
            f"from {duration(times.min())} to {duration(times.max())}"
        )
        if self.compiles:
            text += f"\nThe timed runs compiled {counted(self.compiles, 'kernel')}."
        if not self.launches:
            text += "\nNothing was launched. A result that is dropped is never computed."
        return text


def benchmark(
    f: Callable[..., Any],
    /,
    *args: Any,
    repeat: int | None = None,
    warmup: int = 2,
    **kwargs: Any,
) -> Timing:
    """Time ``f(*args, **kwargs)``, with all the work that it defers.

    Each run starts on an idle device, and ends once all that `f` returned or kept is computed.

    Parameters
    ----------
    f : callable
        It must return or keep its results, because those that it drops are never computed.
    *args, **kwargs
        Its arguments.
    repeat : int, optional
        The number of timed runs. By default, as many as fill 0.2 s, from 5 to 1,000.
    warmup : int
        Untimed runs before those, which compile the kernels and fill the memory pool.

    Returns
    -------
    Timing
        Prints as a summary. Its `total`, `host` and `device` are medians, in seconds.
    """
    if repeat is not None and operator.index(repeat) < 1:
        raise ValueError(f"repeat must be at least 1, not {repeat}")
    if operator.index(warmup) < 0:
        raise ValueError(f"warmup must not be negative, not {warmup}")
    before, after = _core.Event(), _core.Event()

    def run() -> tuple[float, ...]:
        before.record()
        start = time.perf_counter()
        result = f(*args, **kwargs)
        after.record()
        queued = time.perf_counter()
        _core.synchronize()
        end = time.perf_counter()
        del result
        return end - start, queued - start, _core.get_elapsed_time(before, after) / 1000

    _core.synchronize()
    for _ in range(warmup):
        run()
    runs: list[tuple[float, ...]] = []
    compiles, deadline = _core.stats()["compiles"], time.perf_counter() + _ENOUGH_SECONDS
    fewest, most = repeat or _FEWEST_RUNS, repeat or _MOST_RUNS
    while len(runs) < fewest or (len(runs) < most and time.perf_counter() < deadline):
        launches = _core.stats()["launches"]
        runs.append(run())
    stats = _core.stats()
    return Timing(runs, stats["launches"] - launches, stats["compiles"] - compiles)
