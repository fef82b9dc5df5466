"""`r_`, `c_`, `mgrid`, `ogrid` and the iterators over indices, against NumPy."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, sample

import cgpuarray as cg

TABLE = sample((2, 3))


@pytest.mark.parametrize(
    "make",
    [
        lambda xp, a: (xp.r_[a[0], 0, 2.5, a[1]], xp.r_[a, a], xp.r_[1, 2], xp.r_[True]),
        lambda xp, a: (xp.r_[-1:1:5j, [0] * 2, :3], xp.r_[5:0:-2], xp.r_[a[0, 0], a[1]]),
        lambda xp, a: xp.r_["-1", a, a],
        lambda xp, a: [xp.r_[f"0,3,{first}", a[0], 1:4] for first in (-3, -2, -1, 0, 1, 2)],
        lambda xp, a: (xp.r_["1,3,0", a, a], xp.r_["0,2", 1, 2]),
        lambda xp, a: (xp.c_[a, a[:, 0], :2], xp.c_[a[:1], 0, 1], xp.c_[a[0]]),
        lambda xp, a: (xp.mgrid[:3, 1:8:3], xp.mgrid[-1:1:5j, 0:1:0.3], xp.mgrid[2:5,]),
        lambda xp, a: (xp.mgrid[1:4], xp.mgrid[0:1:7j], xp.mgrid[3:9:1j], xp.ogrid[0:1:0.25]),
        lambda xp, a: xp.ogrid[:2, -1:1:3j, 4:0:-2],
        lambda xp, a: xp.mgrid[a[0, 0] : xp.float32(3) : 3j, :2],
        lambda xp, a: (a[xp.s_[::-1, 1]], a[xp.index_exp[1:]]),
    ],
)
def test_values(make):
    compare(make, TABLE)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp, a: xp.r_[a, "0"],
        lambda xp, a: xp.r_["x", a],
        lambda xp, a: xp.r_[a, 1],
        lambda xp, a: xp.r_[a.astype("int8")[0], 300],
        lambda xp, a: xp.c_[a, a[0]],
        lambda xp, a: xp.mgrid[:2:0, :2],
        lambda xp, a: xp.broadcast(a, a.T),
    ],
)
def test_errors(misuse):
    compare_errors(misuse, TABLE)


def test_matrices_are_refused():
    with pytest.raises(NotImplementedError, match="matrix"):
        cg.r_["r", 1, 2]


def test_ndenumerate_counts_in_c_order():
    indices, values = zip(*cg.ndenumerate(cg.array(TABLE).T), strict=True)
    assert list(indices) == list(cg.ndindex(3, 2))
    assert_same(cg.array(values), TABLE.T.ravel())


def test_broadcast():
    def describe(xp):
        pairs = xp.broadcast(xp.array(TABLE), xp.broadcast([[1], [2]]))
        next(pairs)
        index, rest = pairs.index, [(float(u), int(v)) for u, v in pairs]
        pairs.reset()
        firsts = [float(next(each)) for each in xp.broadcast(TABLE, 2).iters]
        return firsts, pairs.shape, pairs.ndim, pairs.size, pairs.numiter, index, rest, pairs.index

    assert describe(cg) == describe(np)
