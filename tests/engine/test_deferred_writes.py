"""Writes to a large array that is still pending are recorded, and fuse with what reads it."""

import numpy as np
import pytest
from helpers import assert_same, compare, counting, sample

import cgpuarray as cg

SHAPE = (600, 500)  # More than 1 MiB of float32.


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def shifted_updates(xp, u, v):
    out = 4.5 * u
    out[1:, :] -= u[:-1, :]
    out[:-1, :] -= u[1:, :]
    out[:, 1:] -= u[:, :-1]
    out[:, :-1] -= u[:, 1:]
    return out


def interior_stencil(xp, u, v):
    change = xp.zeros_like(u)
    change[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * v[1:-1, 1:-1]
    return 2 * u - v + change / 8


def whole_updates(xp, u, v):
    d = u - v
    d -= xp.round(d)
    d[d < 0] = 0
    d /= v[0] + 9
    d += u.astype("float64")
    return d


def weighted_sum(xp, u, v):
    total = xp.zeros((596, 496), "float32")
    for i, j in np.ndindex(5, 5):
        total += u[i : i + 596, j : j + 496] * (i - j)
    return total


def reversed_and_counted(xp, u, v):
    out = xp.ones_like(u.T)
    out[3:, :-2] = u[::-1, ::-1].T[:-3, 2:] * xp.arange(598, dtype="float32") + v[0, 3:, None]
    return out


@pytest.mark.parametrize(
    "program",
    [shifted_updates, interior_stencil, whole_updates, weighted_sum, reversed_and_counted],
)
def test_a_run_of_writes_is_one_launch_and_one_buffer(program):
    hosts = sample((2, *SHAPE))
    u, v = map(cg.asarray, hosts)
    with counting() as moved:
        result = program(cg, u, v)
        cg.evaluate(result)
    assert moved["launches"] == 1
    assert result.nbytes <= moved["bytes_in_use"] < 2 * result.nbytes
    assert_same(result, program(np, *hosts))


def test_views_see_the_write_and_readers_do_not():
    def scenario(xp, u):
        a = u + 1
        view, reader = a[::2].T, a * 2
        a[1:] += u[:-1]
        later = a - 1
        u[5] = 0
        a[:-1] -= a[1:]
        return a, view, reader, later

    compare(scenario, sample(SHAPE))


@pytest.mark.parametrize(
    "region",
    [np.s_[::-1], np.s_[:, ::2], np.s_[7:, 3:-1], np.s_[1:, None], np.s_[:-1, ::-1]],
    ids=str,
)
@pytest.mark.parametrize("shape", [SHAPE, (1000, 300), (3, 100_000)])
def test_regions(region, shape):
    def scenario(xp, u):
        a = u * 3
        part = a.reshape(shape)[region]
        part += u.reshape(-1)[: part.size].reshape(part.shape) - 1
        return a

    compare(scenario, sample(SHAPE))


def test_what_lies_outside_the_region_raises_nothing():
    def scenario(xp, exponents):
        out = xp.zeros(SHAPE, "int64")
        out[1:] = 2 ** exponents[1:] + 1
        table = xp.zeros(SHAPE, "int64")
        table[1:] = xp.arange(4)[exponents[1:]]
        return out, table

    exponents = np.ones(SHAPE, "int64")
    exponents[0] = -9
    compare(scenario, exponents)


def test_a_loop_with_a_pending_operand_settles_on_a_few_kernels():
    state = y = cg.asarray(sample(SHAPE)[1:])
    for turn in range(24):
        if turn == 8:
            before = cg.stats()["compiles"]
        state = state * 0.5 + y
        out = cg.zeros(SHAPE, "float32")
        out[1:] += state
        assert float(out.sum()) != 0
    assert cg.stats()["compiles"] == before


@pytest.mark.parametrize("seen", [False, True])
def test_an_empty_array_that_is_filled_in_pieces_is_not_loaded(seen):
    """Unless its elements have been read, after which they must stay as they are."""
    host = sample((256, 1024), "float64")
    x = cg.asarray(host)
    cg.evaluate(cg.full(host.shape, 7.0))  # Leaves its memory in the pool.
    out = cg.empty_like(x)
    before = out[0].view("int64") + 0 if seen else None
    with cg.fusion(True), cg.profile() as profile:
        out[1:-1] = x[2:] - x[:-2]
        out[-1] = x[-1]
    assert_same(out[1:], np.vstack([host[2:] - host[:-2], host[-1:]]))
    if seen:
        assert_same(out[0].view("int64"), before.get())
    else:
        assert round(profile.total.bytes_moved / x.nbytes) == 2


def test_an_empty_array_keeps_what_a_transfer_wrote():
    host, out = sample(3000, "float64"), cg.empty(3000)
    out.set(host)
    with cg.fusion(True):
        out[1000:] = host[1000:] = 5
    assert_same(out, host)
