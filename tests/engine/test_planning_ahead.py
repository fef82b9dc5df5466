"""Plans that lack kernels wait in a queue, while the program goes on and asks for more."""

import itertools
import threading

import numpy as np
import pytest
from helpers import assert_same, compare, counting

import cgpuarray as cg
from cgpuarray import _core

SIZE = 600  # Too large to keep a copy on the host.
TURNS = 1200


@pytest.fixture(autouse=True)
def _no_kernels_yet():
    with cg.fusion(True):
        cg.synchronize()
        _core._forget_kernels()
        yield


def whole():
    return np.arange(SIZE, dtype="float64") % 7


def spin(x, turns=TURNS):
    for _ in range(turns):
        x = (x * 3 + 1) % 64
    return x


def three_loops(x):
    x = spin(x, 500)
    for _ in range(500):
        x = abs(x - 5) + 2
    for _ in range(500):
        x = (x + x) // 3
    return x.sum()


def test_successive_loops_compile_at_once_and_run_as_they_will_again():
    x, runs = cg.asarray(whole()), []
    for _ in range(2):
        with cg.profile() as profile:
            assert float(three_loops(x)) == three_loops(whole())
        runs.append(profile._spans)
    builds = [[span.kind in ("load", "compile") for span in run] for run in runs]
    assert sum(builds[0]) >= 3
    assert [sum(key for key, _ in itertools.groupby(run)) for run in builds] == [1, 0]
    first, second = ([span.name for span in run if span.kind == "launch"] for run in runs)
    assert first == second


def test_a_plan_that_has_its_kernels_waits_its_turn():
    def scenario(xp, x):
        float(spin(x).sum())
        for _ in range(500):
            x = abs(x - 5) + 2
        return spin(x)

    compare(scenario, whole())


def test_the_queue_is_bounded():
    with counting() as early:
        x = spin(cg.asarray(whole()))
    with counting() as later:
        x = spin(x, 3 * TURNS)
    assert early["launches"] == 0 < later["launches"]
    assert_same(x, spin(whole(), 4 * TURNS))


def test_a_promised_copy_is_not_read_through():
    """Its original is overwritten by the plan that stores it."""

    def scenario(xp, given):
        x = xp.sort(given)
        kept = x.copy()
        x[0] = 9
        x = spin(x)
        return kept + 1, x

    compare(scenario, whole())


def test_a_promised_value_is_not_lifted_from_its_operands():
    def scenario(xp, given):
        level = xp.sort(given)[-1:].copy()
        if xp is cg:
            cg.evaluate(level)
        mask = given > 5
        offsets = xp.broadcast_to(level, len(given[mask])) * 2
        level += 1
        x = spin(level + given)
        given[mask] += offsets
        return given, level, x

    compare(scenario, whole())


def test_a_library_call_writes_after_the_queued_reads():
    def scenario(xp, given):
        x = spin(given[::-1] + given)
        given.sort()
        return x, given

    compare(scenario, whole())


def test_a_queued_check_still_raises():
    table = cg.asarray(whole())
    places = cg.asarray(np.full(SIZE, SIZE).view("float64")).view("int64")
    spoiled, sound = table[places] + 1, spin(table)
    assert_same(sound, spin(whole()))
    with pytest.raises(IndexError):
        spoiled.get()


def test_another_thread_takes_the_work_over():
    x, read = spin(cg.asarray(whole())), []
    thread = threading.Thread(target=lambda: read.append(x.get()))
    thread.start()
    thread.join()
    np.testing.assert_array_equal(read[0], spin(whole()))
    assert_same(spin(x), spin(whole(), 2 * TURNS))


def test_a_wait_leaves_nothing_queued():
    before = cg.stats()["bytes_in_use"]
    with cg.cuda.Stream() as stream:
        spin(cg.asarray(whole()))
        assert cg.stats()["bytes_in_use"] > before
    stream.synchronize()
    assert cg.stats()["bytes_in_use"] == before
