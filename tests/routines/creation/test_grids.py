"""Coordinate grids and logarithmic ranges, against NumPy."""

import numpy as np
import pytest
from helpers import compare, compare_errors, counting

import cgpuarray as cg


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.meshgrid(xp.arange(3), [0.5, 1.5], xp.arange(4)),
        lambda xp: xp.meshgrid(xp.arange(3), xp.eye(2), indexing="ij"),
        lambda xp: xp.meshgrid(xp.arange(3), [], 7, sparse=True),
        lambda xp: xp.meshgrid(xp.arange(3), xp.arange(2), copy=False),
        lambda xp: xp.meshgrid([1, 2]) + tuple(xp.meshgrid()),
        lambda xp: [xp.indices(shape) for shape in ((), (3,), (2, 0), (2, 3, 4), (1, 1))],
        lambda xp: xp.indices((2, 3), "float32", sparse=True),
        lambda xp: xp.fromfunction(lambda i, j, by: i * by + j, (2, 3), by=10),
        lambda xp: xp.fromfunction(lambda i, j: i, (2, 3), dtype="int8"),
    ],
)
def test_grids(make):
    compare(make)


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.logspace(-1, 2, 7),
        lambda xp: xp.logspace(0, [1, 2], 4, False, 2, "float32", -1),
        lambda xp: xp.logspace(0, 2, 3, base=[2.0, 3.0], axis=1),
        lambda xp: [xp.geomspace(-1, -1000, num) for num in (0, 1, 4)],
        lambda xp: xp.geomspace(xp.array([1, 2], "float32"), 50, 5, False, axis=1),
        lambda xp: xp.geomspace(1j, -1000, 4),
    ],
)
def test_logarithmic_ranges(make):
    compare(make, rtol=1e-7)


def test_geomspace_hits_both_ends_exactly():
    assert cg.geomspace(0.3, 7.7, 9)[::8].tolist() == [0.3, 7.7]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp: xp.meshgrid([1], indexing="yx"),
        lambda xp: xp.indices((2, -1)),
        lambda xp: xp.indices(3),
        lambda xp: xp.geomspace(0, 1),
        lambda xp: xp.geomspace(1, xp.arange(2)),
        lambda xp: xp.logspace(0, 1, -1),
    ],
)
def test_errors(misuse):
    compare_errors(misuse)


def test_a_formula_over_a_grid_stores_no_grid():
    def run(xp):
        x, y = xp.meshgrid(xp.arange(700.0), xp.arange(600.0))
        return (x * y).max()

    with counting() as moved:
        largest = float(run(cg))
    assert moved["launches"] == 1
    assert largest == run(np)
