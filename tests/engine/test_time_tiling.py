"""Several turns of a stencil loop share one pass over memory, and keep every bit."""

import numpy as np
import pytest
from helpers import assert_same, sample, small_bytes

import cgpuarray as cg

TURNS = 8


def rod(xp, u):
    for _ in range(TURNS):
        u[1:-1] = (u[2:] + 2 * u[1:-1] + u[:-2]) / 4
        u[0] = u[-2]
    return [u]


def insulated_plate(xp, u, source):
    for _ in range(TURNS):
        u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4.5
        u += source
        u[:, 0] = u[:, 1]
        u[-1] = u[-2]
    return [u]


def ghost_cells(xp, u):
    for _ in range(TURNS):
        u[1:-1, 1:-1] = 0.3 * (u[2:, 2:] + u[:-2, 1:-1] + u[1:-1, :-2] - u[1:-1, 2:])
        u[0], u[-1] = u[-2], u[1]
        u[:, 0], u[:, -1] = u[:, -2], u[:, 1]
    return [u]


def two_species_on_a_torus(xp, u, v):
    def around(a):
        return sum(xp.roll(a, shift, axis) for shift in (1, -1) for axis in (0, 1))

    for turn in range(TURNS):
        u, v = 0.2 * around(u) - 0.01 * turn * v, 0.2 * around(v) + 0.1 * u
    return [u, v]


def staggered_fields(xp, e):
    rows, columns = e.shape
    hx, hy = xp.zeros((rows, columns - 1)), xp.zeros((rows - 1, columns))
    for turn in range(TURNS):
        hx -= 0.5 * (e[:, 1:] - e[:, :-1])
        hy += 0.5 * (e[1:] - e[:-1])
        e[1:-1, 1:-1] += 0.5 * (hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1])
        e[rows // 2, 7] = turn
    return [e, hx, hy]


def block(xp, u):
    inner = (slice(1, -1),) * 3
    for _ in range(TURNS):
        u[inner] = (u[2:, 1:-1, 1:-1] + u[1:-1, :-2, 1:-1] + u[1:-1, 1:-1, 2:] + u[inner]) / 4
    return [u]


def snapshots(xp, u):
    kept = []
    for _ in range(TURNS):
        u = 0.3 * (xp.roll(u, 1, 0) + xp.roll(u, -2, 0) + xp.roll(u, 1, 1) - xp.roll(u, -1, 1))
        kept.append(u)
    return kept[1::3]


# In each second shape, some tiles lie clear of every edge, and launches are counted.
@pytest.mark.parametrize(
    ("program", "shapes", "dtype", "launches"),
    [
        (rod, [(70,), (9001,)], "float32", 1),
        (insulated_plate, [(19, 23), (150, 270)], "float64", 2),
        (ghost_cells, [(11, 9), (141, 259)], "float32", 2),
        (two_species_on_a_torus, [(9, 14), (160, 250)], "float32", 2),
        (staggered_fields, [(17, 21), (140, 260)], "float64", 6),
        (block, [(6, 7, 8), (23, 40, 50)], "float32", 2),
        (snapshots, [(12, 13), (130, 250)], "float64", 2),
    ],
    ids=lambda given: getattr(given, "__name__", ""),
)
def test_turns_share_a_pass(program, shapes, dtype, launches):
    for shape in shapes:
        hosts = [sample(shape, dtype, seed) for seed in range(program.__code__.co_argcount - 1)]
        given = [cg.asarray(host) for host in hosts]
        with cg.fusion(True), small_bytes(16), cg.profile() as profile:
            results = program(cg, *given)
        for got, want in zip(results, program(np, *hosts), strict=True):
            assert_same(got, want)
    assert profile.total.launches == launches


def planned(program, *shapes):
    with cg.fusion(True):
        return cg.explain(program(cg, *map(cg.empty, shapes))[0]).kernels


def test_only_large_grids_are_tiled():
    assert all("stencil" in name for name in planned(insulated_plate, *[(2000, 2000)] * 2)[:-1])
    assert not any("stencil" in name for name in planned(insulated_plate, *[(200, 200)] * 2))


def test_a_halo_checks_no_index():
    host, table = sample((40, 50), "float64"), sample(3, "float64")

    def program(xp, u, table):
        for _ in range(4):
            u[1:-1] = table[(u[2:] > u[:-2]).astype("int64")] + u[1:-1]
        return u

    with cg.fusion(True), small_bytes(16):
        assert_same(program(cg, cg.asarray(host), cg.asarray(table)), program(np, host, table))
