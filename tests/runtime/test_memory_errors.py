"""Running out of device memory raises, loses nothing, and lets the process go on."""

import re
import textwrap

import numpy as np
import pytest
from helpers import assert_same, run_python

import cgpuarray as cg

MIB = 2**20

# Under a limit of 64 MiB, `x` and `ballast` leave no room for a third array of their size.
PROLOGUE = """
import numpy as np
import cgpuarray as cg

host = np.arange(6 * 2**20, dtype="int32")
x, ballast = cg.asarray(host), cg.asarray(host)

def refused(action):
    try:
        action()
    except MemoryError as error:
        return str(error)
    raise AssertionError("no MemoryError")
"""


def run_with_limit(source):
    script = PROLOGUE + textwrap.dedent(source)
    return run_python(script, CGPUARRAY_MEMORY_LIMIT=64 * MIB, CGPUARRAY_FUSION=None).stdout


def test_message_names_the_bytes_asked_for_and_in_use():
    message = run_with_limit("print(refused(lambda: cg.empty(40 * 2**20, 'uint8')))")
    assert {40 * MIB, 48 * MIB} <= {int(n) for n in re.findall(r"\d+", message.replace(",", ""))}


def test_failed_operations_change_nothing():
    run_with_limit("""
        in_use = cg.stats()["bytes_in_use"]
        for action in (
            lambda: cg.asarray(host),
            lambda: cg.evaluate(x + 1),
            lambda: cg.evaluate(cg.concatenate([x, x])),
            lambda: cg.evaluate(x.reshape(-1, 2).sum(1)),
        ):
            refused(action)
            assert cg.stats()["bytes_in_use"] == in_use
            assert np.array_equal(x.get(), host)
        x += 1
        assert np.array_equal(x.get(), host + 1)
    """)


def test_pending_value_survives_until_there_is_room():
    run_with_limit("""
        doubled = x * 2
        refused(lambda: cg.evaluate(doubled))
        assert np.array_equal(x.get(), host)
        x[0] = 7
        refused(lambda: cg.evaluate(x))
        del ballast
        assert np.array_equal(doubled.get(), host * 2)
        assert int(x[0]) == 7
    """)


def test_pending_write_survives_until_there_is_room():
    run_with_limit("""
        x[...] = x[::-1]
        refused(x.get)
        refused(cg.synchronize)
        assert np.array_equal(ballast.get(), host)
        del ballast
        assert np.array_equal(x.get(), host[::-1])
    """)


def test_cached_blocks_are_released_for_a_larger_array():
    run_with_limit("""
        del x, ballast
        large = cg.empty(56 * 2**20, "uint8")
        large[-1] = 3
        assert int(large[-1]) == 3
    """)


def test_request_beyond_any_device():
    x = cg.asarray(np.arange(5))
    with pytest.raises(MemoryError):
        cg.empty(2**58, "uint8")
    assert_same(x + 1, np.arange(1, 6))


def test_what_fits_runs():
    source = """
        import gc
        import numpy as np
        import cgpuarray as cg

        def filled(mebibytes, value=1.0):
            return cg.asarray(np.full(mebibytes << 17, value))

        def ends(x):
            return x[:1].get()[0], x[-1:].get()[0]

        gc.disable()
        for make in (filled, lambda mebibytes: cg.evaluate(x := cg.ones(mebibytes << 17)) or x):
            for _ in range(20):
                cycle = {"data": make(8)}
                cycle["self"] = cycle
        del cycle
        assert not gc.isenabled()

        for sizes in ([1], [12], [6, 6]):  # What could be cut from a freed array.
            filled(40)
            kept = [filled(size, 2.0 + i) for i, size in enumerate(sizes)]
            assert ends(filled(48)) == (1, 1)
            assert [ends(x) for x in kept] == [(2 + i, 2 + i) for i in range(len(sizes))]
            del kept

        cg.get_default_memory_pool().free_all_blocks()
        filled(40)
        exported = filled(12)
        address = exported.data.ptr
        try:
            filled(48)
        except MemoryError:
            pass
        assert exported.data.ptr == address
    """
    run_python(source, CGPUARRAY_MEMORY_LIMIT=64 * MIB, CGPUARRAY_FUSION=None)


def test_pending_values_do_not_hoard_their_inputs():
    run_with_limit("""
        del x, ballast
        ones = lambda: cg.asarray(np.ones(2**19))
        kept = [ones() * ones() + ones() for _ in range(10)]
        assert all(float(x[0]) == 2 for x in kept)
    """)
