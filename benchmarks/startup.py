"""Times a fresh process, from its start to its exit, that runs one program."""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .libraries import Library
from .programs import PROGRAMS
from .whole_programs import disagreement, measure

NAMES = ["heat2d", "logistic_adam", "softmax_layernorm"]
FLOOR = "A bare context"
WARM_REPEATS = 3
CACHES = ["CGPUARRAY_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"]

SCRIPT = """
import pickle, sys
import numpy as np
import {module} as xp
from benchmarks.programs import PROGRAMS

make, program = PROGRAMS[{name!r}]
inputs = [xp.asarray(x) if isinstance(x, np.ndarray) else x for x in make({size!r})]
pickle.dump([x if xp is np else x.get() for x in program(xp, *inputs)], sys.stdout.buffer)
"""

# What no library can avoid: Python, NumPy, the inputs, and opening and closing the GPU.
BARE_SCRIPT = """
import ctypes, pickle, sys
from benchmarks.programs import PROGRAMS

PROGRAMS[{name!r}][0]({size!r})
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert not driver.cuInit(0) and not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
pickle.dump([], sys.stdout.buffer)
"""


def _process(script: str, folder: Path, want: Sequence[Any]) -> dict[str, Any]:
    env = os.environ | {name: str(folder / name) for name in CACHES}
    root = Path(__file__).parent.parent
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", script], cwd=root, env=env, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        return {"fault": f"status {done.returncode}: {done.stderr.decode()[-150:]}"}
    fault = disagreement(pickle.loads(done.stdout), want)
    return {"fault": f"wrong: {fault}"} if fault else {"seconds": seconds}


def _median(count: int, script: str, folder: Path, want: Sequence[Any]) -> dict[str, Any]:
    runs = [_process(script, folder, want) for _ in range(count)]
    faulty = [run for run in runs if "fault" in run]
    return faulty[0] if faulty else {"seconds": statistics.median(run["seconds"] for run in runs)}


def run(
    names: Sequence[str], size: str, libraries: Sequence[Library], floor: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield two rows for each program: with no compiled kernel on disk, and with all of them."""
    for name in names:
        make, program = PROGRAMS[name]
        _, want = measure(Library(), program, make(size), repeats=0)
        with tempfile.TemporaryDirectory() as folder:
            for state, count in (("empty", 1), ("warm", WARM_REPEATS)):
                results = {}
                for library in libraries:
                    script = SCRIPT.format(module=library.module, name=name, size=size)
                    results[library.name] = _median(
                        count, script, Path(folder, library.module), want
                    )
                if floor and state == "warm":
                    script = BARE_SCRIPT.format(name=name, size=size)
                    results[FLOOR] = _median(count, script, Path(folder), [])
                yield {"name": name, "caches": state, "results": results}
