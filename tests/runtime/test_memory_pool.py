"""The pool's accounts, its limit, and how closely it follows the bytes in use."""

import gc

import numpy as np
import pytest
from helpers import assert_same, run_python

import cgpuarray as cg
from cgpuarray.cuda import Stream

MIB = 2**20


@pytest.fixture
def pool():
    pool = cg.get_default_memory_pool()
    gc.collect()
    cg.synchronize()
    pool.free_all_blocks()
    limit = pool.get_limit()
    yield pool
    pool.set_limit(limit)


def block(mebibytes):
    return cg.empty(int(mebibytes * MIB), "uint8")


def test_freed_memory_is_kept_until_it_is_asked_for(pool):
    used, total = pool.used_bytes(), pool.total_bytes()
    x = block(200)
    assert pool.used_bytes() == used + 200 * MIB
    del x
    assert (pool.used_bytes(), pool.total_bytes()) == (used, total + 200 * MIB)
    assert pool.free_bytes() == pool.total_bytes() - used
    pool.free_all_blocks()
    assert pool.total_bytes() == total


def test_blocks_are_split_and_merged(pool):
    with Stream():
        block(64)
        total = pool.total_bytes()
        parts = [block(16) for _ in range(4)]
        del parts[::2], parts[:]
        block(64)
        assert pool.total_bytes() == total


def test_growing_sizes_stay_near_the_live_bytes(pool):
    before = pool.total_bytes()
    for mebibytes in range(4, 200, 3):
        x = block(mebibytes)
        assert pool.total_bytes() - before <= 3.2 * x.nbytes + before + 20 * MIB


def test_one_stream_can_be_emptied(pool):
    streams = Stream(), Stream()
    for stream in streams:
        with stream:
            block(4)
    total = pool.total_bytes()
    pool.free_all_blocks(stream=streams[0])
    assert pool.total_bytes() == total - 4 * MIB


@pytest.mark.parametrize("end", [lambda held: held[0].destroy(), list.clear])
def test_stream_gives_its_memory_back_when_it_ends(pool, end):
    held = [Stream()]
    with held[0].scoped():
        survivor = cg.asarray(np.arange(5))
        block(8)
    total = pool.total_bytes()
    end(held)
    assert pool.total_bytes() == total - 8 * MIB
    assert_same(survivor, np.arange(5))


def test_limit_refuses_and_takes_from_other_streams(pool):
    limit = pool.total_bytes() + 300 * MIB
    pool.set_limit(limit)
    assert pool.get_limit() == limit
    first, second = Stream(), Stream()
    with first:
        x = block(200)
    with second:
        x[:4] = 1
        with pytest.raises(MemoryError, match=str(limit)):
            block(200)
        del x
        assert block(200).size == 200 * MIB
        assert pool.total_bytes() <= limit
    pool.set_limit(0)
    assert block(400).size == 400 * MIB


def test_lowering_the_limit_frees_what_is_cached(pool):
    total = pool.total_bytes()
    block(200)
    pool.set_limit(total + MIB)
    assert pool.total_bytes() == total


def test_limit_as_a_fraction(pool):
    pool.set_limit(fraction=0.5)
    assert pool.get_limit() == cg.cuda.Device().mem_info[1] // 2


@pytest.mark.parametrize(
    ("arguments", "error"),
    [((-1,), ValueError), ((1.5,), TypeError), ((None, 2), ValueError), ((1, 0.5), ValueError)],
)
def test_bad_limit_changes_nothing(pool, arguments, error):
    limit = pool.get_limit()
    with pytest.raises(error):
        pool.set_limit(*arguments)
    assert pool.get_limit() == limit


def test_environment_sets_the_same_limit():
    source = "import cgpuarray as cg; print(cg.get_default_memory_pool().get_limit())"
    assert run_python(source, CGPUARRAY_MEMORY_LIMIT=12345).stdout == "12345\n"
