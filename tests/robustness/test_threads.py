"""Threads that share arrays get right values, in flat memory.

CGPUARRAY_TEST_SECONDS=600 keeps the eight threads at work for that long.
"""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, run_python

import cgpuarray as cg

SECONDS = float(os.environ.get("CGPUARRAY_TEST_SECONDS", "0"))


def test_eight_threads_end_with_right_values_and_flat_memory():
    # In a process of its own, whose memory no other test has touched.
    source = f"""
        import json, sys
        sys.path.insert(0, {str(Path(__file__).parents[1] / "support")!r})
        import crowd
        print(json.dumps(crowd.run({SECONDS})))
    """
    samples = json.loads(run_python(source, timeout=SECONDS + 300).stdout)
    print(f"{len(samples)} rounds; the first {samples[0]}; the last {samples[-1]}")

    assert {sample["in_use"] for sample in samples} == {samples[0]["in_use"]}
    # The pools and the kernels settle in the first half, at a pace that the threads' races set.
    half = len(samples) // 2
    for name, slack in {"pooled": 64 << 20, "resident": 96 << 20, "allocated": 8 << 20}.items():
        early = max(sample[name] for sample in samples[:half])
        assert min(sample[name] for sample in samples[-2:]) <= early + slack, name


# A call releases the GIL while it compiles or loads a kernel, and must then look at the world anew.
# Each test below has one thread meet a new kernel while another keeps changing its operands.
# They see most with an empty kernel cache, since a compile takes far longer than a load.


def meanwhile(slow, quick):
    """Call `quick` for as long as `slow` runs in another thread; return how often that was."""
    calls, started = 0, threading.Event()

    def begin():
        started.set()
        slow()

    with ThreadPoolExecutor(1) as other:
        job = other.submit(begin)
        started.wait()
        while not job.done():
            quick()
            calls += 1
        job.result()
    return calls


def novel(x, number):
    """Zeros, by an expression whose kernel no other test or number has."""
    for bit in f"{number + 16:b}":
        x = (x ^ x) << x if bit == "1" else (x & ~x) >> x
    return x


increment = cg.ElementwiseKernel("int32 step", "int32 total", "total += step;")

INCREMENTS = {
    "in place": lambda total, every: cg.add(total[:8], 1, out=total[:8]),
    "scatter": lambda total, every: cg.add.at(total, every, 1),
    "kernel": lambda total, every: increment(1, total[:8]),
}


@pytest.mark.parametrize("kind", INCREMENTS)
def test_a_write_that_compiles_undoes_no_other(kind):
    total, every = cg.asarray(np.zeros(64, "int32")), cg.asarray(np.arange(8))
    ones, calls = cg.asarray(np.ones(4, "int32")), 1
    INCREMENTS[kind](total, every)
    for turn in range(3):
        zeros, twin = (novel(ones, 3 * list(INCREMENTS).index(kind) + turn) for _ in range(2))
        # The other thread evaluates this sum ahead of its write, and must not be held up by that.
        cg.evaluate(total[:8:2] + twin)
        calls += meanwhile(
            lambda zeros=zeros: cg.add(total[:8:2], zeros, out=total[:8:2]),
            lambda: INCREMENTS[kind](total, every),
        )
    assert_same(total[:8], np.full(8, calls, "int32"))


def test_a_scatter_that_compiles_lets_others_write_its_operands():
    target, items = cg.asarray(np.zeros(64, "int32")), cg.asarray(np.ones(64, "int32"))
    every, calls = cg.asarray(np.arange(8)), 2
    items[:8] += 1
    for turn in range(3):
        calls += meanwhile(
            lambda turn=turn: cg.add.at(target, every + novel(every, 9 + turn), items[8:16]),
            lambda: cg.add(items[:8], 1, out=items[:8]),
        )
    assert_same(target[:8], np.full(8, 3, "int32"))
    assert_same(items[:8], np.full(8, calls, "int32"))


def test_a_kernel_that_compiles_for_one_output_spares_new_readers_of_another():
    both = cg.ElementwiseKernel("int32 step", "int32 first, int32 second", "first += step;")
    first, second = (cg.asarray(np.zeros(8, "int32")) for _ in range(2))
    both(0, first, second)
    cg.evaluate(first + 0)
    pairs = []

    def read_twice():
        if len(pairs) < 200:
            deferred, prompt = first + 0, first + 0
            cg.evaluate(prompt)
            pairs.append((deferred, prompt))

    for turn in range(3):
        pairs.clear()
        reader = novel(second, 12 + turn)
        meanwhile(lambda: both(1, first, second), read_twice)
        assert all(int(deferred[0]) <= int(prompt[0]) for deferred, prompt in pairs)
        assert_same(reader, np.zeros(8, "int32"))
    assert_same(first, np.full(8, 3, "int32"))
