"""Loops settle on a few kernels wherever their state is read, and cuts allocate no squares."""

import numpy as np
import pytest
from helpers import assert_same, counting, run_python, sample, small_bytes

import cgpuarray as cg


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def descent(xp, x, y):
    while True:
        slope = 2 * (x - y)
        x = x - 0.125 * slope
        yield slope.max()


def leapfrog(xp, x, v):
    while True:
        energy = x * x + v * v
        v = v - x * 0.125
        x = x + v * 0.125
        yield energy.max()


def clock(xp, x, y):
    time = x[0]
    while True:
        scaled = y * time
        time = time + 0.125
        yield scaled.max()


def one_element(xp, x, y):
    while True:
        probe = x[3]
        x = x * 0.5 + y
        yield probe


def assigned(xp, x, y):
    while True:
        before = x * 2
        x = x * 0.5 + 1
        y[1:] = before[:-1]
        yield y[5]


def scattered(xp, x, y):
    bins = xp.asarray(np.arange(x.size) % 7)
    while True:
        x = x * 0.5 + 1
        xp.maximum.at(y, bins, x)
        yield y[5]


def overwritten(xp, x, y):
    while True:
        x = y * 0.5
        y = x + 1
        x += 2
        yield x[5]


@pytest.mark.parametrize(
    "loop", [descent, leapfrog, clock, one_element, assigned, scattered, overwritten]
)
def test_the_expression_of_a_loop_stops_growing(loop):
    def turns(xp):
        return loop(xp, xp.asarray(sample(300)), xp.asarray(sample(300, seed=1)))

    ours, theirs = turns(cg), turns(np)
    for turn in range(16):
        if turn == 6:
            before = cg.stats()["compiles"]
        assert float(next(ours)) == float(next(theirs))
    assert cg.stats()["compiles"] == before


def test_a_long_expression_is_cut_before_its_broadcast():
    done = run_python(
        """
        import numpy as np, cgpuarray as cg
        x = cg.asarray(np.ones(2000))
        for length in (94, 95):
            y = x
            for _ in range(length):
                y = -y
            print(float(abs(y[:, None] - x).sum(1)[0]))
        print(cg.stats()["bytes_peak"] < 1 << 20)
    """,
        CGPUARRAY_FUSION=None,
    )
    assert done.stdout.split() == ["0.0", "4000.0", "True"]


@pytest.mark.parametrize("exported", [False, True])
def test_an_integer_matmul_never_stores_its_products(exported):
    host = sample((2048, 64), "int64")
    a = cg.asarray(host)
    pool = cg.get_default_memory_pool()
    if exported:
        a.__dlpack__()
    cg.synchronize()
    pool.free_all_blocks()
    start = pool.total_bytes()
    with cg.fusion(exported):
        assert_same(a.T @ a, host.T @ host)
    assert pool.total_bytes() - start < 64 * host.nbytes


@pytest.mark.parametrize("turns", [8, 30])
def test_a_loop_over_all_pairs_starts_early_and_moves_no_more(turns):
    def attract(xp, x, turns):
        for _ in range(turns):
            gaps = x[:, None] - x
            x = x - 1e-3 * (gaps / (gaps * gaps + 1)).sum(axis=1)
        return x

    with small_bytes(1024):
        x = cg.asarray(np.linspace(0, 1, 300))
        with cg.profile() as cost:
            got = attract(cg, x, turns)  # These are too few nodes to start by their number.
    assert any(why.startswith("enough work") for why in cost.total.reasons)
    assert cost.total.bytes_moved < 8 * 300 * 300
    np.testing.assert_allclose(got.get(), attract(np, x.get(), turns), rtol=1e-12)


def test_a_cut_that_launches_nothing_is_not_planned_again_at_each_statement():
    """All the large values come of one short axis, so a cut may have none to store."""

    def series(axis):
        total = plane = axis[:, None] * 1j + axis
        for count in range(1, 22):
            inner = plane
            for k in range(count):
                inner = inner * (k - plane) * 0.01 + axis[k]
            total = total * plane + inner
        return total

    host = np.linspace(0, 1, 64)
    with small_bytes(1024), counting() as moved:
        got = series(cg.asarray(host))
    assert moved["plans"] <= 10
    assert_same(got, series(host), rtol=1e-12)
