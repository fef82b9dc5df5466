"""The cpu device compiles a kernel again, optimized, once it has run for long."""

import os
from pathlib import Path

import pytest
from helpers import run_python

NEVER = "1000000"

PROGRAMS = f"""
import hashlib, sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
import numpy as np
import cgpuarray as cg
from benchmarks.programs import PROGRAMS

def show(*results):
    print(hashlib.sha256(b"".join(x.get().tobytes() for x in results)).hexdigest())

def run(name, size):
    make, program = PROGRAMS[name]
    show(*program(cg, *(cg.asarray(x) if isinstance(x, np.ndarray) else x for x in make(size))))

rng = np.random.default_rng(0)
"""

LONG_LAUNCHES = """
import numpy as np
import cgpuarray as cg

host = np.arange(1 << 24, dtype="int32")
x = cg.asarray(host)
x += 3
np.testing.assert_array_equal(x.get(), host + 3)
"""


def optimized_builds(folder, source, milliseconds, refuses=False):
    """Run `source`, and give its output and the number of times that it asked to optimize."""
    compiler, log = folder / "cc", folder / "log"
    log.write_text("")
    compiler.write_text(
        f'#!/bin/sh\ncase "$*" in *CG_OPTIMIZED*) echo >> {log}; {"exit 1" * refuses};; esac\n'
        f'exec {os.environ.get("CC", "cc")} "$@"\n'
    )
    compiler.chmod(0o700)
    done = run_python(
        source,
        CC=str(compiler),
        CGPUARRAY_DEVICE="cpu",
        CGPUARRAY_CACHE_DIR=str(folder / "cache"),
        CGPUARRAY_CPU_OPTIMIZE_MS=milliseconds,
    )
    return done.stdout, len(log.read_text())


@pytest.mark.parametrize(
    "statements",
    [
        "run('softmax_layernorm', 'tiny')",
        "cg._core._set_small_bytes(0); run('heat2d', 'tiny')",
        "x = cg.asarray(rng.random((9, 70_000), 'f')); show(x.sum(), x.var(1), (x / 3).sum(0))",
        "x = cg.asarray(rng.random((5000, 24))); show(x.sum(0), x.argmin(1), x.cumsum(0))",
    ],
    ids=["resident rows", "stencil", "long rows", "short rows"],
)
def test_optimized_kernels_give_the_same_bits(tmp_path, statements):
    quick, none = optimized_builds(tmp_path, PROGRAMS + statements, NEVER)
    optimized, some = optimized_builds(tmp_path, PROGRAMS + statements, "0")
    assert none == 0 < some
    assert optimized == quick


@pytest.mark.parametrize("refuses", [False, True])
def test_each_block_runs_once_while_its_kernel_is_replaced(tmp_path, refuses):
    assert optimized_builds(tmp_path, LONG_LAUNCHES, "1", refuses)[1] == 1
