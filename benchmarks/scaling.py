"""Times very many operations, views, readers and pieces, beside a tenth as many."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import cgpuarray as cg

from .report import OURS, Row

# Makes `count` things, and returns the work to be timed.
Job = Callable[[int], Callable[[], Any]]
HOST = np.arange(64.0)


def _chain(count: int) -> Callable[[], Any]:
    def work() -> None:
        x = cg.asarray(HOST)
        for _ in range(count):
            x = x + 1
        np.testing.assert_array_equal(x.get(), HOST + count)

    return work


def _views(count: int) -> Callable[[], Any]:
    x = cg.asarray(HOST)
    return lambda: len([x[i % 64 :] for i in range(count)])


def _readers(event: Callable[[cg.ndarray, list[Any]], Any]) -> Job:
    def job(count: int) -> Callable[[], Any]:
        x = cg.asarray(HOST)
        readers = [x + i for i in range(count)]
        return lambda: event(x, readers)

    return job


def _write_often(x: cg.ndarray, readers: list[Any]) -> None:
    for i in range(len(readers)):
        x[i % 64] = i


def _delete(readers: list[Any], order: Callable[[range], Any]) -> None:
    for i in order(range(len(readers))):
        readers[i] = None


def _join(function: Callable[[Any], cg.ndarray]) -> Job:
    def job(count: int) -> Callable[[], Any]:
        pieces = [cg.asarray(HOST) for _ in range(count)]
        return lambda: function(pieces)[-1].get()

    return job


ROWS: dict[str, tuple[int, Job]] = {
    "chained operations": (10**6, _chain),
    "views of one array": (10**5, _views),
    "pending readers, then a small write": (10**5, _readers(lambda x, _: x[:1].fill(0))),
    "pending readers, then as many small writes": (10**5, _readers(_write_often)),
    "pending readers, then a whole write": (10**5, _readers(lambda x, _: x.fill(0))),
    "pending readers, then synchronize": (10**5, _readers(lambda *_: cg.synchronize())),
    "pending readers, deleted oldest first": (10**5, _readers(lambda _, r: _delete(r, iter))),
    "pending readers, deleted newest first": (10**5, _readers(lambda _, r: _delete(r, reversed))),
    "stack": (10**5, _join(cg.stack)),
    "concatenate": (10**5, _join(cg.concatenate)),
}


def _seconds(job: Job, count: int) -> float:
    work = job(count)
    gc.collect()
    start = time.perf_counter()
    work()
    cg.empty(1).get()  # Waits for what was launched, and launches nothing more.
    return time.perf_counter() - start


def run(names: Sequence[str], scale: float) -> Iterator[Row]:
    """Yield a row for each name, with the best of three times at each size."""
    for name in names:
        most, job = ROWS[name]
        tenth = max(int(most * scale) // 10, 1)
        small, large = (min(_seconds(job, n) for _ in range(3)) for n in (tenth, 10 * tenth))
        results = {OURS: {"seconds": large, "tenth_seconds": small}}
        yield {"name": name, "count": 10 * tenth, "results": results}
