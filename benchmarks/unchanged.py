"""What `python -m cgpuarray run` costs: `python -m benchmarks.unchanged GROUP...`.

The `large` programs are timed beside `import cgpuarray as np`; the `small` ones and the `loops`
over elements, beside plain Python. `sizes` shows from how many elements it pays to place an array.
Each side makes its inputs itself, and plain Python is a process of its own. Start-up is left out.
"""

import argparse
import importlib
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import programs
from .whole_programs import disagreement

GROUPS = ("large", "small", "loops", "sizes")
REPEATS, LEAST_SECONDS = 3, 0.3
SIZES = (4096, 8192, 16384, 32768, 65536, 131072)
SAMPLES = 4096  # Of each output, for the check.


def recurrence(xp: Any, n: int) -> tuple[Any, ...]:
    x = xp.ones(n * n)
    for i in range(1, len(x)):
        x[i] = 0.5 * x[i - 1] + x[i]
    return (x * 2,)


def gauss_seidel(xp: Any, n: int) -> tuple[Any, ...]:
    u = xp.ones((n, n))
    for i in range(1, n):
        for j in range(1, n):
            u[i, j] = 0.4 * (u[i - 1, j] + u[i, j - 1])
    return (u * 2,)


def chained_indices(xp: Any, n: int) -> tuple[Any, ...]:
    u = xp.ones((n, n))
    for i in range(1, n):
        for j in range(1, n):
            u[i][j] = u[i - 1][j] + 1
    return (u * 2,)


def iteration(xp: Any, n: int) -> tuple[Any, ...]:
    return (xp.array([sum(value for value in xp.arange(n * n))]),)


def trajectory(xp: Any, n: int) -> tuple[Any, ...]:
    path = xp.ones((n * n // 10, 3))
    for i in range(1, len(path)):
        path[i] = path[i - 1] + 0.01 * xp.sin(path[i - 1])
    return (path * 2,)


def row_statistics(xp: Any, n: int) -> tuple[Any, ...]:
    table = xp.arange(float(n * n)).reshape(-1, 10)
    return (xp.array([xp.dot(row, row) + row.max() for row in table]),)


LOOPS = (recurrence, gauss_seidel, chained_indices, iteration, trajectory, row_statistics)


def relax(xp: Any, n: int) -> tuple[Any, ...]:
    """Cheap arithmetic, and a wait for the result at every step."""
    u, changes = xp.linspace(0, 1, n) ** 2, []
    for _ in range(50):
        step = 0.25 * (u[2:] + u[:-2]) - 0.5 * u[1:-1]
        u[1:-1] += step
        changes.append(abs(step).max())
    return (xp.array(changes),)


def _timed(program: Callable[..., Any], xp: Any, inputs: Any, finish: Any) -> tuple[float, Any]:
    """The best time after a warm-up, and samples of the outputs."""
    times: list[float] = []
    while len(times) <= REPEATS or sum(times[1:]) < LEAST_SECONDS:
        fresh = [x.copy() if isinstance(x, xp.ndarray) else x for x in inputs]
        finish()
        start = time.perf_counter()
        outputs = program(xp, *fresh)
        finish()
        times.append(time.perf_counter() - start)
    return min(times[1:]), [x.ravel()[:: 1 + x.size // SAMPLES].tolist() for x in outputs]


def _finish() -> None:
    """Wait for the device. The next run has the same inputs, and must upload them all the same."""
    cg = importlib.import_module("cgpuarray")
    cg.synchronize()
    cg._core._forget_uploads()


def _results(group: str, xp: Any) -> Iterator[tuple[str, float, Any]]:
    finish = _finish if group == "large" else lambda: None
    if group == "loops":
        yield from ((loop.__name__, *_timed(loop, xp, [400], finish)) for loop in LOOPS)
    elif group == "sizes":
        yield from ((f"{n} elements", *_timed(relax, xp, [n], finish)) for n in SIZES)
    else:
        for name, (make, program) in programs.PROGRAMS.items():
            vars(programs)["np"] = xp
            yield name, *_timed(program, xp, make(group), finish)


def _command(stage: str, group: str, *before: str) -> list[str]:
    return [sys.executable, *before, "-m", __spec__.name, "--stage", stage, group]


def _compare(group: str) -> None:
    """Run under the runner. The two sides of a large program take turns."""
    if group == "large":
        peer, theirs = "cgpuarray", _results(group, importlib.import_module("cgpuarray"))
    else:
        peer, theirs = "numpy", pickle.loads(subprocess.check_output(_command("plain", group)))
    print(f"{group:24}{peer:>13}{'runner':>13}  ratio")
    for (name, usual, want), (_, seconds, got) in zip(theirs, _results(group, np), strict=True):
        samples = ([np.array(x, np.float32) for x in outputs] for outputs in (got, want))
        verdict = disagreement(*samples) or f"{seconds / usual:.2f}"  # type: ignore[call-arg]
        print(f"{name:24}{usual * 1e3:10.2f} ms{seconds * 1e3:10.2f} ms  {verdict}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--stage", help=argparse.SUPPRESS)
    options = parser.parse_args()
    for each in options.groups:
        if options.stage == "plain":
            pickle.dump(list(_results(each, np)), sys.stdout.buffer)
        elif options.stage == "runner":
            _compare(each)
        else:
            least = ["--min-size", str(SIZES[0] // 2)] if each == "sizes" else []
            subprocess.run(_command("runner", each, "-m", "cgpuarray", "run", *least), check=True)
