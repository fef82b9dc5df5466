"""Checks and times the programs of programs.py."""

import functools
import inspect
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import programs
from .libraries import Library, Ours

REPEATS = 3
Program = Callable[..., tuple[Any, ...]]


def missing_names(xp: Any, program: Program) -> list[str]:
    """List the functions that a program calls and `xp` lacks."""
    names = set(re.findall(r"\bxp\.([\w.]+)", inspect.getsource(program)))

    def lookup(name: str) -> Any:
        return functools.reduce(lambda found, part: getattr(found, part, None), name.split("."), xp)

    return sorted(name for name in names if lookup(name) is None)


def measure(
    library: Library, program: Program, inputs: Sequence[Any], repeats: int = REPEATS
) -> tuple[dict[str, float], list[np.ndarray]]:
    """Give the times of the first run and of the best after two warm-ups, and the outputs.

    The inputs are on the device before the clock starts; it stops when every output is computed.
    """
    xp = library.xp
    inputs = [library.upload(x) if isinstance(x, np.ndarray) else x for x in inputs]

    def timed_run() -> tuple[float, tuple[Any, ...]]:
        fresh = [x.copy() if isinstance(x, xp.ndarray) else x for x in inputs]
        library.finish()
        start = time.perf_counter()
        outputs = program(xp, *fresh)
        library.finish()
        return time.perf_counter() - start, outputs

    first, outputs = timed_run()
    results = [library.download(x) for x in outputs]
    del outputs
    later = [timed_run()[0] for _ in range(repeats + 1 if repeats else 0)]
    library.release()
    return {"seconds": min(later[1:], default=first), "first_seconds": first}, results


def disagreement(
    got: Sequence[np.ndarray], want: Sequence[np.ndarray], slack: float = 1.0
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
        if not error <= slack * (1e-9 if np.finfo(y.dtype).bits == 64 else 1e-4):
            return f"output {index} is off by {error:.1e}"
    return None


def _race(ours: Ours, peer: Library, program: Program, inputs: Any, size: str) -> dict[str, Any]:
    # NumPy needs no warm-up, and takes seconds at the large size.
    theirs, want = measure(peer, program, inputs, 0 if peer.xp is np else REPEATS)
    mine: dict[str, Any]
    try:
        mine, got = measure(ours, program, inputs)
        # Millions of terms, summed in another order, differ more than a few do.
        if fault := disagreement(got, want, slack=10.0 if size == "large" else 1.0):
            mine = {"fault": f"wrong: {fault}"}
    except NotImplementedError as error:
        mine = {"missing": str(error)}
    except Exception as error:  # One broken program must not cost the rest of the run.
        mine = {"fault": repr(error)}
    return {ours.name: mine, peer.name: theirs}


def run(names: Sequence[str], size: str, ours: Ours, peer: Library) -> Iterator[dict[str, Any]]:
    """Yield a row for each program, checked against `peer` and timed beside it."""
    missing = {name: missing_names(ours.xp, programs.PROGRAMS[name][1]) for name in names}
    ready = [name for name in names if not missing[name]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        made = pool.map(lambda name: programs.PROGRAMS[name][0](size), ready)
        inputs = dict(zip(ready, made, strict=True))
    for name in names:
        if missing[name]:
            results = {ours.name: {"missing": ", ".join(missing[name])}}
        else:
            results = _race(ours, peer, programs.PROGRAMS[name][1], inputs.pop(name), size)
        yield {"name": name, "results": results}
