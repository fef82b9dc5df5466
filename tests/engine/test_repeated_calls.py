"""A call that resembles an earlier one gets its own dtype, layout, values and errors."""

import itertools

import numpy as np
import pytest
from helpers import assert_same

import cgpuarray as cg

VIEWS = [
    lambda x: x[:4, :4],
    lambda x: x[:4, :4].T,
    lambda x: x[2:6, 1:5],
    lambda x: x[::2, ::2],
    lambda x: x[3::-1, :4],
    lambda x: x[:4, :1],
    lambda x: x[:1, :4],
    lambda x: x[0, :4],
    lambda x: x[:4, :4].copy(),
    lambda x: x[:4, :4].copy().T,
    lambda x: x[:4, :4].reshape(2, 2, 1, 2, 2)[..., :1],
]


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_layouts(dtype):
    host = np.arange(64, dtype=dtype).reshape(8, 8)
    x = cg.asarray(host)
    for left, right in 2 * list(itertools.product(VIEWS, repeat=2)):
        if left(host).ndim == right(host).ndim == 5 or 5 not in (left(host).ndim, right(host).ndim):
            assert_same(left(x) - right(x), left(host) - right(host), strides=True)


def test_more_shapes_and_strides_than_are_remembered():
    host = np.arange(10_000.0)
    x = cg.asarray(host)
    keys = [slice(n) for n in range(2, 2500)] + [slice(0, 2 * n, n) for n in range(1, 2500)]
    for key in keys:
        assert np.array_equal((x[key] + 1.0).get(), host[key] + 1.0)


def test_an_old_array_is_not_taken_for_a_new_one():
    x = cg.arange(10_000.0)
    old = [x[:n] for n in range(2, 40)]
    for _ in range(2):
        for view in old:
            assert_same(view * 2.0, np.arange(float(len(view))) * 2)
        assert all((x[:n] * 2.0).shape == (n,) for n in range(40, 10_000))


@pytest.mark.parametrize(
    "change",
    [
        lambda x: setattr(x, "shape", (3, 2)),
        lambda x: x.resize(6, refcheck=False),
        lambda x: x.resize(4, 3, refcheck=False),
    ],
    ids=["shape", "same size", "larger"],
)
@pytest.mark.filterwarnings("ignore:Setting the shape:DeprecationWarning")
def test_a_layout_that_changes_in_place(change):
    def scenario(xp):
        start = xp.arange(6.0).reshape(2, 3)
        x = [start + 1.0 for _ in range(2)][-1]
        before = x + 1.0
        change(x)
        return before, x + 1.0

    for got, want in zip(scenario(cg), scenario(np), strict=True):
        assert_same(got, want)


def test_the_kinds_of_scalars():
    scalars = [2, 2.0, 2j, True, np.float64(2), np.float32(2), np.int64(2), np.int8(2)]
    for dtype in 2 * ["int8", "uint8", "bool", "float16", "float32", "int32"]:
        host = np.arange(5).astype(dtype)
        x = cg.asarray(host)
        for scalar in scalars:
            assert_same(x * scalar, host * scalar)
            assert_same(cg.multiply(scalar, x), scalar * host)


def test_scalars_that_change_the_operation():
    host = np.arange(1.0, 17).reshape(4, 4).T[:, 1:]
    x = cg.arange(1.0, 17).reshape(4, 4).T[:, 1:]
    for first, second in itertools.product([0, 1, 2, 3, -1], repeat=2):
        for exponent in (first, second, first + 0.5, float(second)):
            np.testing.assert_allclose((x**exponent).get(), host**exponent, rtol=1e-14)


def test_scalars_out_of_range():
    host = np.arange(250, 256, dtype="uint8")
    x = cg.asarray(host)
    for bound in 2 * [252, 300, -1]:
        assert_same(x < bound, host < bound)
    assert_same(x - 1, host - 1)
    with pytest.raises(OverflowError):
        x - 256
