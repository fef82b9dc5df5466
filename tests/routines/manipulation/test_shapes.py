"""Joining, rolling, choosing, clipping and rounding."""

import numpy as np
import pytest
from helpers import LAYOUTS, compare, compare_errors, counting, sample

import cgpuarray as cg


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("layout", ["contiguous", "transposed", "reversed"])
def test_concatenate(layout, axis):
    def scenario(xp):
        x = LAYOUTS[layout](xp, sample((3, 4, 5)))
        return xp.concatenate([x, x * 2, x], axis)

    compare(scenario, strides=True)


@pytest.mark.parametrize(
    "join",
    [
        lambda xp, x: xp.concatenate([x]),
        lambda xp, x: xp.concatenate(x),
        lambda xp, x: xp.concat((x[:0], x, x[:0])),
        lambda xp, x: xp.concatenate([x[:, :0], x[:, :0]]),
        lambda xp, x: xp.concatenate([x, [[1, 2, 3]], np.ones((1, 3), "int8")]),
        lambda xp, x: xp.concatenate([x, 1.5], axis=None),
        lambda xp, x: xp.concatenate([x, x], dtype="int16", casting="unsafe"),
        lambda xp, x: xp.concatenate([x[2:], x[:2]], out=xp.zeros((4, 3), order="F")),
        lambda xp, x: xp.concatenate([x[i % 4] for i in range(300)]),
        lambda xp, x: xp.stack([x, -x]),
        lambda xp, x: xp.stack([x, x], axis=-1),
        lambda xp, x: xp.stack([x, x], 1, dtype="float64"),
        lambda xp, x: xp.stack([x[0, 0], x.max(), 2]),
        lambda xp, x: xp.stack([x[1], x[0]], out=x[2:]),
    ],
)
def test_joins(join):
    compare(join, sample((4, 3)))


@pytest.mark.parametrize(
    ("shift", "axis"),
    [
        (1, None),
        (-7, None),
        (0, 0),
        (1, 0),
        (-1, 1),
        (13, -1),
        ((1, 2), (0, 2)),
        ((1, 2), 1),
        (2, (0, 1, 0)),
        ((1, 2), None),
        (2**70 + 1, 1),
    ],
    ids=str,
)
def test_roll(shift, axis):
    compare(lambda xp, x: xp.roll(x, shift, axis), sample((3, 4, 5)), strides=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_roll_of_each_layout(layout):
    compare(lambda xp: xp.roll(LAYOUTS[layout](xp, sample((37, 41))), (3, -5), (0, 1)))


def test_roll_of_empty_pending_and_overwritten_arrays():
    def scenario(xp, x):
        nested = xp.roll(xp.roll(x + 1, 2, 0), -1, 1)[1:, ::2]
        x[...] = xp.roll(x, 1, 0)
        return nested, x, xp.roll(x[:0], 3, 0), xp.roll(x[0, 0, ...], 1)

    compare(scenario, sample((40, 30)))


def test_stencil_of_rolls_is_one_launch():
    x = cg.asarray(sample((40, 30)))
    with counting() as moved:
        cg.evaluate(cg.roll(x, 1, 0) + cg.roll(x, -1, 1) - 2 * x)
    assert moved["launches"] == 1


@pytest.mark.parametrize(
    "choose",
    [
        lambda xp, x: xp.where(x > 0, x, -x),
        lambda xp, x: xp.where(x > 0, x, 0),
        lambda xp, x: xp.where(x > 0, 1, 2.5),
        lambda xp, x: xp.where(x, 1, 0),
        lambda xp, x: xp.where(True, x, np.float64(1)),
        lambda xp, x: xp.where([[True], [False]], x, xp.arange(6, dtype="int8")),
        lambda xp, x: xp.clip(x, -1, 1),
        lambda xp, x: xp.clip(x, None, 0.5),
        lambda xp, x: xp.clip(x, min=0),
        lambda xp, x: xp.clip(x, None, None),
        lambda xp, x: xp.clip(x, 1, -1),
        lambda xp, x: xp.clip(x, np.nan, 1),
        lambda xp, x: xp.clip(x, x[::-1], [[0], [5]]),
        lambda xp, x: xp.clip(x, 0, 1, out=x),
        lambda xp, x: x.clip(max=0),
        lambda xp, x: x.clip(0),
        lambda xp, x: xp.clip(xp.arange(6, dtype="uint8"), -5, 300),
        lambda xp, x: xp.clip(xp.arange(6), 1.5, 3),
    ],
)
def test_where_and_clip(choose):
    compare(choose, np.float32([-2, 0, 0.25, 3, np.nan, np.inf]))


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("decimals", [0, 2, -1])
def test_round(decimals, dtype):
    a = np.concatenate([sample(50, dtype) * 9, np.array([0.5, 1.5, 2.5, 15, 25]).astype(dtype)])
    compare(lambda xp, x: (xp.around(x, decimals), x.round(out=x.copy())), a)


def test_conjugate_method():
    compare(lambda xp, z: (z.conj(), z.real.conjugate()), sample(4, "complex64"))


def test_shape_ndim_and_size_of_anything():
    for host in (3, [[1, 2, 3]], np.zeros((2, 0, 4))):
        for a in (host, cg.asarray(host)):
            assert cg.shape(a) == np.shape(host)
            assert (cg.ndim(a), cg.size(a)) == (np.ndim(host), np.size(host))
    assert cg.size(cg.zeros((2, 5)), -1) == 5


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: xp.concatenate([]),
        lambda xp, x: xp.concatenate(row for row in x),
        lambda xp, x: xp.concatenate([x, x.T]),
        lambda xp, x: xp.concatenate([x, x[0]]),
        lambda xp, x: xp.concatenate([x[0, 0], x[0, 0]]),
        lambda xp, x: xp.concatenate([x, x], 2),
        lambda xp, x: xp.concatenate([x, x], out=x),
        lambda xp, x: xp.concatenate([x], out=x, dtype="float32"),
        lambda xp, x: xp.concatenate([x, x], dtype="int32"),
        lambda xp, x: xp.concatenate([x, x > 0], casting="no"),
        lambda xp, x: xp.stack([]),
        lambda xp, x: xp.stack([x, x[1:]]),
        lambda xp, x: xp.stack([x, x], 3),
        lambda xp, x: xp.roll(x, 1, 2),
        lambda xp, x: xp.roll(x, (1, 2, 3), (0, 1)),
        lambda xp, x: xp.roll(x, [[1]], 0),
        lambda xp, x: xp.where(x > 0, x),
        lambda xp, x: xp.where(x > 0, x.T, 0),
        lambda xp, x: xp.clip(x, x.T, 1),
        lambda xp, x: xp.clip(x, 0, 1, min=0),
        lambda xp, x: xp.round(x, 1.5),
        lambda xp, x: xp.round(x > 0, 1),
    ],
)
def test_errors(mistake):
    compare_errors(mistake, sample((4, 3)))
