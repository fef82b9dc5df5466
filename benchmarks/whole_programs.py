"""Checks and times the programs of programs.py and scipy_programs.py."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .libraries import Library, Ours

REPEATS = 3
REPEAT_SECONDS = 0.5  # No further run starts after these, so that a slow program costs little.
Program = Callable[..., tuple[Any, ...]]
Check = Callable[[Sequence[np.ndarray], Sequence[np.ndarray]], str | None]


def measure(
    library: Library, program: Program, inputs: Sequence[Any], repeats: int = REPEATS
) -> tuple[dict[str, float], list[np.ndarray]]:
    """Give the times of the first run and of the best after two warm-ups, and the outputs.

    The inputs are on the device before the clock starts; it stops when every output is computed.
    `peak_bytes` is what the first run made the library's pool hold, its inputs included.
    """
    xp = library.xp
    inputs = [library.upload(x) if isinstance(x, np.ndarray) else x for x in inputs]

    def copies() -> list[Any]:
        fresh = [x.copy() if isinstance(x, xp.ndarray) else x for x in inputs]
        library.finish()
        return fresh

    def timed_run() -> tuple[float, tuple[Any, ...]]:
        fresh = copies()
        start = time.perf_counter()
        outputs = program(xp, *fresh)
        library.finish()
        return time.perf_counter() - start, outputs

    library.release()
    pool = library.pool()
    others = pool.used_bytes() if pool else 0
    first, outputs = timed_run()
    figures = {"peak_bytes": pool.total_bytes() - others} if pool else {}
    results = [library.download(x) for x in outputs]
    del outputs
    later: list[float] = []
    spent = 0.0
    while repeats and len(later) <= repeats and spent < REPEAT_SECONDS:
        compiles = library.compiles()
        later.append(timed_run()[0])
        if library.compiles() == compiles:  # Or else it was one more warm-up.
            spent += later[-1]
    if len(later) > 1 and isinstance(library, Ours):
        fresh = copies()
        with xp.profile() as profile:
            _alive = program(xp, *fresh)  # A dropped output would never be computed.
            library.finish()
        figures["bytes"] = profile.total.bytes_moved
    library.release()
    return figures | {
        "seconds": min(later[1:] or later or [first]),
        "first_seconds": first,
    }, results


def disagreement(
    got: Sequence[np.ndarray],
    want: Sequence[np.ndarray],
    slack: float = 1.0,
    least_tolerance: float = 0.0,
) -> str | None:
    """Say how two lists of outputs differ, by the tolerances of programs.py times `slack`."""
    for index, (x, y) in enumerate(zip(got, want, strict=True)):
        if (x.dtype, x.shape) != (y.dtype, y.shape):
            return f"output {index} is {x.dtype}{x.shape}, not {y.dtype}{y.shape}"
        if y.dtype.kind not in "fc":
            wrong = np.count_nonzero(x != y)
            if wrong > (slack - 1) * 1e-6 * y.size:
                return f"output {index} differs in {wrong} places"
            continue
        gaps = np.isnan(y)
        if not np.array_equal(np.isnan(x), gaps):
            return f"output {index} has NaN in other places"
        if gaps.any():
            x, y = x[~gaps], y[~gaps]
        error = np.linalg.norm(x - y) / (np.linalg.norm(y) or 1)
        tolerance = slack * (1e-9 if np.finfo(y.dtype).bits == 64 else 1e-4)
        if not error <= max(tolerance, least_tolerance):
            return f"output {index} is off by {error:.1e}"
    return None


def race(ours: Ours, peer: Library, program: Program, inputs: Any, check: Check) -> dict[str, Any]:
    """Give each library's figures, or its fault."""
    mine: dict[str, Any]
    try:
        # NumPy needs no warm-up, and takes seconds at the large size.
        theirs, want = measure(peer, program, inputs, 0 if peer.xp is np else REPEATS)
    except Exception as error:
        return {ours.name: {"missing": "a result to check"}, peer.name: {"fault": repr(error)}}
    try:
        mine, got = measure(ours, program, inputs)
        if fault := check(got, want):
            mine = {"fault": f"wrong: {fault}"}
    except Exception as error:  # One broken program must not cost the rest of the run.
        mine = {"fault": repr(error)}
    return {ours.name: mine, peer.name: theirs}


def run(programs: dict[str, Any], size: str, ours: Ours, peer: Library) -> Iterator[dict[str, Any]]:
    """Yield a row for each program, checked against `peer` and timed beside it."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        made = pool.map(lambda name: programs[name][0](size), programs)
        inputs = dict(zip(programs, made, strict=True))
    # Millions of terms, summed in another order, differ more than a few do.
    check = functools.partial(disagreement, slack=10.0 if size == "large" else 1.0)
    for name, (make, program) in programs.items():
        if peer.xp is np:  # Its only run must not pay for importing SciPy.
            program(np, *make("tiny"))
        results = race(ours, peer, program, inputs.pop(name), check)
        yield {"name": name, "results": results}
