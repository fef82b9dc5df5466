"""Arrays that cross streams and threads give the sequential result, with no event from the user."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from busy import Busy, need_gpu
from helpers import assert_same, run_python

import cgpuarray as cg
from cgpuarray.cuda import Stream

COUNT = 2**19


@pytest.fixture(scope="module")
def busy():
    return Busy()


def settled(value):
    x = cg.asarray(np.full(COUNT, value, "int32"))
    cg.synchronize()
    return x


# Each hazard puts slow work first on one stream, and returns an array that must hold only ones.


def read_after_write(first, second, busy):
    x = settled(-1)
    first.use()
    busy()
    x += 1
    second.use()
    return x * 2 + 1


def write_after_read(first, second, busy):
    x = settled(0)
    first.use()
    busy()
    cg.evaluate(y := x + 1)
    second.use()
    x += 1
    cg.evaluate(x)
    return y


def write_after_write(first, second, busy):
    x = settled(1)
    first.use()
    busy()
    x[1:] = 7  # Writing all of it could give it other memory.
    cg.evaluate(x)
    second.use()
    x[1:] = 1
    cg.evaluate(x)
    return x


def download_after_write(first, second, busy):
    x = settled(0)
    first.use()
    busy()
    x += 1
    return x.get(stream=second)


def upload_after_read(first, second, busy):
    x = settled(0)
    first.use()
    busy()
    y = x + 1
    cg.evaluate(y)
    x.set(np.full(COUNT, 7, "int32"), stream=second)
    return y


def reuse_after_release(first, second, busy):
    second.use()
    x = settled(0)
    first.use()
    busy()
    cg.evaluate(y := x + 1)
    second.use()
    del x
    for array in [cg.empty(COUNT, "int32") for _ in range(4)]:
        array[:] = 7
        cg.evaluate(array)
    return y


def pinned_reuse_after_release(first, second, busy):
    x = settled(7)
    first.use()
    busy()
    x.get(blocking=False)
    hosts = [cg.empty_pinned(COUNT, "int32") for _ in range(4)]
    for host in hosts:
        host.fill(1)
    first.synchronize()
    return np.concatenate(hosts)


HAZARDS = [
    read_after_write,
    write_after_read,
    write_after_write,
    download_after_write,
    upload_after_read,
    reuse_after_release,
    pinned_reuse_after_release,
]

PAIRS = {
    "non-blocking": lambda: (Stream(non_blocking=True), Stream(non_blocking=True)),
    "blocking": lambda: (Stream(), Stream()),
    "null first": lambda: (Stream.null, Stream(non_blocking=True)),
    "null second": lambda: (Stream(non_blocking=True), Stream.null),
    "null and blocking": lambda: (Stream.null, Stream()),
}


def outcomes(hazard, pair, busy, runs):
    """Whether each run was right. The first compiles and allocates, which waits anyway."""
    for _ in range(runs):
        try:
            result = hazard(*pair, busy)
        finally:
            Stream.null.use()
        cg.synchronize()
        yield bool((cg.asnumpy(result) == 1).all())
        del result


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("hazard", HAZARDS)
def test_streams_keep_the_order_of_the_program(hazard, pair, busy):
    assert all(outcomes(hazard, PAIRS[pair](), busy, runs=2))


@pytest.mark.parametrize("hazard", HAZARDS)
def test_each_hazard_goes_wrong_with_the_waits_taken_out(hazard, busy):
    need_gpu()
    pair = PAIRS["non-blocking"]()
    cg.get_default_memory_pool().free_all_blocks()
    cg._core._set_streams_ordered(False)
    try:
        assert not all(outcomes(hazard, pair, busy, runs=6))
    finally:
        cg._core._set_streams_ordered(True)
        cg.synchronize()


def eventually(attempt):
    """A run proves nothing if it had to compile, or if the host was held up."""
    for _ in range(5):
        cg.synchronize()
        if attempt():
            return True
    return False


@pytest.mark.parametrize("pair", ["non-blocking", "blocking"])
def test_unrelated_work_overlaps(pair, busy):
    need_gpu()
    first, second = PAIRS[pair]()
    host = np.ones(COUNT, "int32")

    def attempt():
        shared = cg.asarray(host)
        with first:
            busy()
            late = shared + cg.asarray(host)
        with second:
            assert ((shared + cg.asarray(host)).get() == 2).all()
        overlapped = not first.done
        assert_same(late, host * 2)
        return overlapped

    assert eventually(attempt)


def test_only_scoped_waits_on_the_way_out(busy):
    need_gpu()
    stream = Stream()

    def attempt():
        with stream:
            busy()
        return not stream.done

    assert eventually(attempt)
    with stream.scoped():
        busy()
    assert stream.done


def test_download_can_be_left_running(busy):
    need_gpu()
    stream, x, out = Stream(), settled(3), cg.empty_pinned(COUNT, "int32")

    def attempt():
        out.fill(0)
        with stream:
            busy()
            x.get(out=out, blocking=False)
        early = not out.any()
        stream.synchronize()
        assert (out == 3).all()
        return early

    assert eventually(attempt)


def test_upload_sees_a_download_that_is_still_running(busy):
    x, out = settled(3), cg.zeros_pinned(COUNT, "int32")
    with Stream():
        busy()
        x.get(out=out, blocking=False)
        assert_same(cg.asarray(out[:5]), np.full(5, 3, "int32"))


@pytest.mark.parametrize("pair", PAIRS)
def test_with_block_follows_the_previous_stream(pair, busy):
    first, second = PAIRS[pair]()
    with first:
        busy()
        before = first.record()
        with second:
            second.record().synchronize()
    assert before.done


def test_wait_event_orders_two_streams(busy):
    first, second = PAIRS["non-blocking"]()
    with first:
        busy()
    event = first.record()
    second.wait_event(event).record().synchronize()
    assert event.done


def test_update_that_has_to_compile_loses_no_other_update(tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        import cgpuarray as cg

        total, turns = cg.asarray([0] * 100), 0
        total += 1
        with ThreadPoolExecutor(1) as other:
            compiling = other.submit(cg.subtract, total, 5, out=total)
            while not compiling.done():
                total += 1
                turns += 1
        print(int(total[7]) - turns)
    """
    assert run_python(source, CGPUARRAY_CACHE_DIR=tmp_path).stdout == "-4\n"


def test_eight_threads_share_arrays():
    rounds, size = 20, 2**17
    table = cg.asarray(np.arange(size, dtype="int32"))
    total, rows = cg.zeros(size, "int32"), cg.zeros((8, size), "int32")

    def work(k):
        with Stream(non_blocking=k % 2):
            for turn in range(rounds):
                mine = table + cg.asarray(np.full(size, k + turn, "int32"))
                rows[k] += mine
                cg.add(total, mine, out=total)
                assert int(mine[5]) == 5 + k + turn
            return rows[k].get()

    with ThreadPoolExecutor(8) as threads:
        seen = list(threads.map(work, range(8)))
    want = (np.arange(size) + np.arange(8)[:, None]) * rounds + sum(range(rounds))
    np.testing.assert_array_equal(seen, want)
    assert_same(rows, want.astype("int32"))
    assert_same(total, want.sum(0).astype("int32"))
