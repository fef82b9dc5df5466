"""A queued call that fails for good takes only what depends on it."""

import textwrap

import pytest
from helpers import run_python

PROLOGUE = """
import contextlib
import numpy as np, pytest, cgpuarray as cg
from cgpuarray import _core

_core._set_host_staged(True)
_core._watch()
host = np.arange(999.0)
x, other = cg.asarray(host), cg.asarray(-host)

def equal(array, want):
    np.testing.assert_array_equal(array.get(), want, strict=True)

def refused(action, message="injected"):
    for _ in range(2):
        with pytest.raises(RuntimeError, match=message):
            action()

@contextlib.contextmanager
def only_the_kernels_of(*programs):
    _core._forget_kernels()
    for program in programs:
        program()
        cg.synchronize()
    _core._arm_failure("compile", 0, True)
    yield
    _core._disarm_failure()

def launched(array):
    cg.sort(array)
    return array

def go_ahead():
    with pytest.raises(RuntimeError, match="^an injected"):
        other.get()
    equal(other, -host)
"""


def run(source):
    run_python(PROLOGUE + textwrap.dedent(source), CGPUARRAY_FUSION=None)


def test_other_arrays_stay_readable_and_work_goes_on():
    run("""
        def sound():
            return cg.sort(other * 2)

        with only_the_kernels_of(sound, lambda: float(other.sum())):
            lost = launched(x % 7)
            derived, later = cg.sort(lost), sound()
            go_ahead()
            equal(later, np.sort(-host * 2))
            equal(x, host)
            assert float(other.sum()) == -host.sum()
            for array in (lost, derived, lost[3:], lost + 1):
                refused(array.get)
            refused(lambda: float(derived.sum()))
            refused(lambda: lost.data.ptr)
            refused(lambda: cg.evaluate(lost))
            refused(lambda: cg.sort(lost))
            refused(lambda: float(lost @ lost))
            cg.synchronize()
            refused((x % 7).get)
        refused(lost.get)
        equal(x % 7, host % 7)
    """)


@pytest.mark.parametrize(
    "read",
    ["y.get()", "float(y[3] + 1)", "cg.evaluate(y)", "cg.synchronize()", "cg.flatnonzero(y)"],
)
def test_asking_for_the_failed_result_loses_nothing(read):
    run(f"""
        with only_the_kernels_of():
            y = launched(x % 7)
            refused(lambda: {read})
        equal(y, host % 7)
    """)


@pytest.mark.parametrize("kind", ["compile", "launch"])
def test_a_passing_failure_loses_nothing(kind):
    run(f"""
        for n in range(4):
            _core._forget_kernels()
            y = cg.sort(launched(x % 7) + 1)
            _core._arm_failure({kind!r}, n, False)
            equal(other, -host)
            assert _core._disarm_failure() == 1 or n > 1
            equal(y, np.sort(host % 7 + 1))
    """)


def test_the_first_error_loses_nothing_and_leaves_the_others_readable():
    run("""
        for goes_ahead in (False, True):
            with only_the_kernels_of():
                y = launched(x % 7)
                with pytest.raises(RuntimeError, match="injected"):
                    (y if goes_ahead else other).get()
                if goes_ahead:
                    equal(other, -host)
            refused(y.get) if goes_ahead else equal(y, host % 7)
    """)


def test_a_launch_may_fail_for_good():
    run("""
        _core._forget_kernels()
        y = launched(x % 7)
        _core._arm_failure("launch", 0, True)
        go_ahead()
        _core._disarm_failure()
        refused(y.get)
        equal(cg.sort(x % 7), np.sort(host % 7))
    """)


def test_a_result_that_nobody_holds_fails_no_wait():
    run("""
        with only_the_kernels_of():
            launched(x % 7)
            cg.synchronize()
    """)


def test_pending_readers_of_a_lost_array_are_in_nobodys_way():
    run("""
        with only_the_kernels_of():
            lost = launched(x % 7)
            spoiled = (lost + x) * 2
            go_ahead()
        sibling, total = x * 3, other
        equal(sibling, host * 3)
        for _ in range(3000):
            spoiled, total = spoiled + x, total + x
        cg.synchronize()
        equal(total, 2999 * host)
        refused(spoiled.get)
    """)


@pytest.mark.parametrize("write", ["y[...] = x", "y[...] = host", "y.set(host)"])
def test_a_lost_array_can_be_overwritten(write):
    run(f"""
        with only_the_kernels_of():
            y = launched(x % 7)
            view = y[5:]
            go_ahead()
        {write}
        equal(view, host[5:])
    """)


def test_exported_memory_refuses_a_lost_value():
    run("""
        assert other.data.ptr
        with only_the_kernels_of():
            lost = launched(x % 7)
            go_ahead()
        refused(lambda: cg.add(other, lost, out=other))
        equal(other, -host)
    """)


def test_another_stream_goes_on():
    run("""
        with only_the_kernels_of(lambda: (other * 2).get()):
            lost = launched(x % 7)
            go_ahead()
            with cg.cuda.Stream(non_blocking=True):
                equal(other * 2, -host * 2)
                refused((lost * 2).get)
    """)


def test_a_check_that_never_ran_proves_nothing():
    run("""
        places = cg.asarray(np.full(999, 10**9).view("float64")).view("int64")
        with only_the_kernels_of():
            picked = launched(x[places])
            go_ahead()
        refused(picked.get)
        with pytest.raises(RuntimeError, match="could not be checked"):
            cg.synchronize()
        x[places] = 5
        with pytest.raises(IndexError):
            x.get()
        equal(x, host)
    """)


def test_a_write_that_relied_on_such_a_check_is_skipped():
    run("""
        places = cg.asarray(np.full(999, 10**9).view("float64")).view("int64")
        with only_the_kernels_of():
            picked = launched(other[places])
            x[places] = 5
            go_ahead()
        with pytest.raises(RuntimeError, match="was skipped"):
            x.get()
        equal(x, host)
    """)


def test_a_loss_leaks_nothing():
    run("""
        def lose():
            with only_the_kernels_of():
                y = launched(x % 7)
                go_ahead()
            refused((y + 1).get)

        held = []
        for _ in range(8):
            lose()
            held.append((_core._held(), cg.stats()["bytes_in_use"]))
        assert held[-1] == held[-3]
    """)
