"""`cupyx.profiler` and `cupy.cuda.profiler`."""

import contextlib
import functools
import math
import operator
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._core import Device
from . import driver, nvtx

__all__ = ["benchmark", "profile", "start", "stop", "time_range"]


def _switch(name: str) -> None:
    _core._flush()
    if driver.is_gpu(device := Device()):
        with driver.context_of(device):
            driver.call(name)


def start() -> None:
    """Tell NVIDIA's profiler, if one is attached, to begin collecting."""
    _switch("cuProfilerStart")


def stop() -> None:
    """Tell it to end."""
    _switch("cuProfilerStop")


@contextlib.contextmanager
def profile() -> Iterator[None]:
    """Have NVIDIA's profiler collect inside a block."""
    start()
    try:
        yield
    finally:
        stop()


class time_range:
    """A range on a profiler's timeline, around a block or a decorated function."""

    def __init__(
        self,
        message: str | None = None,
        color_id: int | None = None,
        argb_color: int | None = None,
        sync: bool = False,
    ) -> None:
        if color_id is not None and argb_color is not None:
            raise ValueError("give either color_id or argb_color, not both")
        self.message, self.sync = message, sync
        self.color_id, self.argb_color = color_id, argb_color

    def __enter__(self) -> "time_range":
        if self.message is None:
            raise ValueError("a range around a block needs a message")
        if self.sync:
            Device().synchronize()
        if self.argb_color is None:
            nvtx.RangePush(self.message, -1 if self.color_id is None else self.color_id)
        else:
            nvtx.RangePushC(self.message, self.argb_color)
        return self

    def __exit__(self, *exception: object) -> None:
        if self.sync:
            Device().synchronize()
        nvtx.RangePop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        message = function.__name__ if self.message is None else self.message

        @functools.wraps(function)
        def ranged(*args: Any, **kwargs: Any) -> Any:
            with time_range(message, self.color_id, self.argb_color, self.sync):
                return function(*args, **kwargs)

        return ranged


class Times:
    """The seconds of each run: `cpu_times` by run, and `gpu_times` by device and run."""

    def __init__(self, name: str, runs: list[list[float]], devices: Sequence[Device]) -> None:
        table = np.array(runs).T
        self.name, self.cpu_times, self.gpu_times = name, table[0], table[1:]
        self._labels = ["CPU", *(f"GPU-{device.id}" for device in devices)]

    def to_str(self, show_gpu: bool = False) -> str:
        """Summarize the times in one line."""
        rows = [self.cpu_times, *(self.gpu_times if show_gpu else ())]
        cells = []
        for label, seconds in zip(self._labels, rows, strict=False):
            us = seconds * 1e6
            spread = f"   +/- {us.std():6.3f} (min: {us.min():9.3f} / max: {us.max():9.3f}) us"
            cells.append(f"    {label}: {us.mean():9.3f} us{spread if us.size > 1 else ''}")
        return f"{self.name:<20}:{' '.join(cells)}"

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def benchmark(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    n_repeat: int = 10_000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: Sequence[int] | None = None,
) -> Times:
    """Time a function on the host and on each device. It must return or keep what it computes."""
    if operator.index(n_repeat) < 1:
        raise ValueError(f"n_repeat must be at least 1, not {n_repeat}")
    timed = [Device(number) for number in devices] if devices else [Device()]
    pairs = []
    for device in timed:
        with device:
            pairs.append((_core.Event(), _core.Event()))

    def record(side: int) -> None:
        for device, pair in zip(timed, pairs, strict=True):
            with device:
                pair[side].record()

    def run() -> list[float]:
        record(0)
        began = time.perf_counter()
        result = func(*args, **(kwargs or {}))
        _core._flush()
        host = time.perf_counter() - began
        record(1)
        _core.synchronize()
        del result
        return [host, *(_core.get_elapsed_time(*pair) / 1000 for pair in pairs)]

    _core.synchronize()
    for _ in range(n_warmup):
        run()
    deadline, runs = time.perf_counter() + max_duration, [run()]
    while len(runs) < n_repeat and time.perf_counter() < deadline:
        runs.append(run())
    return Times(name or getattr(func, "__name__", "call"), runs, timed)
