"""A plan that recurs is launched as a graph, whose parameters follow the program."""

import threading

import numpy as np
import pytest
from helpers import assert_same, counting, sample

import cgpuarray as cg


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def turn(xp, u, gain):
    """Five steps, each of which waits for a sum of the one before."""
    for _ in range(5):
        u = (u * gain + u.sum()) % 64
    return u


def whole(size):
    return np.arange(size, dtype="float64") % 7


def test_only_a_plan_that_recurs_is_replayed():
    u, replayed = cg.asarray(whole(4301)), []
    for _ in range(6):
        with counting() as moved:
            u = turn(cg, u, 3)
            cg.evaluate(u)
        replayed.append((moved["replayed"], moved["launches"]))
    assert replayed == [(0, 6)] * 2 + [(6, 6)] * 4


def test_a_loop_may_change_after_hundreds_of_turns():
    def program(xp):
        u, kept = xp.asarray(whole(4200)), []
        for count in range(300):
            if count == 220:
                u = xp.concatenate([u, u[:9]])
            if count % 97 == 96:
                kept.append(u)
                u = u[::-1] + 1
            u = turn(xp, u, 3 if count < 200 else count % 5)
            if xp is cg:
                cg.evaluate(u)
        return [u, *kept]

    with counting() as moved:
        results = program(cg)
    assert moved["replayed"] > 0.9 * moved["launches"]
    for got, want in zip(results, program(np), strict=True):
        assert_same(got, want)


def test_threads_and_streams_share_a_graph():
    results = {}

    def work(gain):
        with cg.fusion(True), cg.cuda.Stream(non_blocking=True):
            u = cg.asarray(whole(4150))
            for _ in range(40):
                u = turn(cg, u, gain)
                cg.evaluate(u)
            results[gain] = u.get()

    threads = [threading.Thread(target=work, args=[gain]) for gain in (2, 3, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for gain in (2, 3, 5):
        want = whole(4150)
        for _ in range(40):
            want = turn(np, want, gain)
        np.testing.assert_array_equal(results[gain], want)


def test_too_many_kernels_are_unloaded_and_come_back():
    host = sample(50, "float64")
    x = cg.asarray(host) + 0
    usual = cg._core._set_most_kernels(2)
    try:
        for _ in range(4):
            with counting() as moved:
                for name in ("negative", "square", "floor", "ceil"):
                    assert_same(getattr(cg, name)(x), getattr(np, name)(host))
                assert_same(turn(cg, cg.asarray(whole(40)), 3), turn(np, whole(40), 3))
            assert moved["plans"] >= 4
    finally:
        cg._core._set_most_kernels(usual)
