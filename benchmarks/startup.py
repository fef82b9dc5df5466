"""Times a fresh process, from its start to its exit, that runs one program."""

import os
import pickle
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

NAMES = ["heat2d", "softmax_layernorm"]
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


def run(names: Sequence[str], size: str, libraries: Sequence[Library]) -> Iterator[dict[str, Any]]:
    """Yield two rows for each program: with no compiled kernel on disk, and with all of them."""
    for name in names:
        make, program = PROGRAMS[name]
        _, want = measure(Library(), program, make(size), repeats=0)
        with tempfile.TemporaryDirectory() as folder:
            for state in ("empty", "warm"):
                results = {
                    library.name: _process(
                        SCRIPT.format(module=library.module, name=name, size=size),
                        Path(folder, library.module),
                        want,
                    )
                    for library in libraries
                }
                yield {"name": name, "caches": state, "results": results}
