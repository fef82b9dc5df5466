"""Python in a process of its own, with this package and on this device."""

import os
import subprocess
import sys
from pathlib import Path

import cgpuarray as cg

RUN = ("-m", "cgpuarray", "run")


def python(*words, cwd=None, stdin="", path=(), timeout=300, **environment):
    """None unsets a variable."""
    paths = [Path(cg.__file__).parents[1], *path, os.environ.get("PYTHONPATH")]
    ours = {
        "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths))),
        "CGPUARRAY_DEVICE": cg.cuda.Device(),  # Named, so that the cpu device does not warn.
    }
    merged = {**os.environ, **ours, **environment}
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=cwd,
        input=stdin,
        env={name: str(value) for name, value in merged.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def output(*words, **options):
    done = python(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
