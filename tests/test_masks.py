"""nonzero, compress and their kin."""

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg


def mask_of(shape, share=0.5):
    return np.random.default_rng(2).random(shape) < share


@pytest.mark.parametrize("size", [0, 1, 31, 33, 2049, 8192, 8193, 200_003])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_every_size_and_share(size, share):
    compare(
        lambda xp, m, a: (xp.flatnonzero(m), xp.compress(m, a)), mask_of(size, share), sample(size)
    )


def test_more_tiles_than_the_last_block_adds_at_once():
    mask = np.zeros(35_000_000, bool)
    mask[5::9973] = True
    compare(lambda xp, m: xp.flatnonzero(m), mask)


@pytest.mark.parametrize("dtype", [*DTYPES, cg.bfloat16])
def test_every_dtype(dtype):
    a = (sample(300, "int8") % 3).astype(dtype)
    compare(lambda xp, a: (xp.flatnonzero(a), xp.extract(a, a)), a)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(301,), (13, 29)])
def test_every_layout(layout, shape):
    def scenario(xp):
        mask, a = (LAYOUTS[layout](xp, host) for host in (mask_of(shape), sample(shape)))
        return (*mask.nonzero(), xp.extract(mask, a), xp.argwhere(a > 1))

    assert_same(scenario(cg), scenario(np))


def test_what_counts_as_zero():
    raw = np.tile(np.array([0, 1, 2, 0, 128, 255, 64], "uint8"), 50)
    compare(lambda xp, a: (*a.view(bool).nonzero(), xp.count_nonzero(a.view(bool))), raw)
    compare(lambda xp, a: xp.nonzero(a), np.array([0.0, -0.0, np.nan, 5e-324]))
    compare(lambda xp, a: xp.nonzero(a), np.array([0, 1j, 1]))


def test_compress_takes_two_launches():
    mask, a = cg.asarray(mask_of(10_000)), cg.asarray(sample(10_000))
    with counting() as moved:
        cg.evaluate(cg.compress(mask, a))
    assert moved["launches"] == 2


CALLS = {
    "axes": lambda xp, a: (xp.compress([0, 1, 1], a, 1), a.compress(a[1, 1] > 0, -1)),
    "three dimensions": lambda xp, a: (*xp.nonzero(a), *xp.where(a > 1), xp.argwhere(a)),
    "empty": lambda xp, a: (*xp.nonzero(a[:, :0]), xp.argwhere(a[:0])),
    "scalar": lambda xp, a: (xp.argwhere(3), xp.argwhere(0), xp.flatnonzero(2)),
    "scalar source": lambda xp, a: (xp.compress([1], 3), xp.compress([0], 3, 0)),
    "short condition": lambda xp, a: (xp.compress([0, 1, 1], a), xp.compress([], a)),
    "long condition": lambda xp, a: xp.compress([1, 0, 1, 0, 0, 0, 0], a[1, 2]),
    "out": lambda xp, a: a.compress([True, False, True], out=xp.ones(2, a.dtype)),
    "count": lambda xp, a: (xp.count_nonzero(a), xp.count_nonzero(a, (0, 2), keepdims=True)),
    "trim": lambda xp, a: [xp.trim_zeros(a, ends) for ends in ("fb", "F", "b")],
    "trim axes": lambda xp, a: (xp.trim_zeros(a, axis=-1), xp.trim_zeros(a, axis=(0, 1))),
    "trim all": lambda xp, a: (xp.trim_zeros(a * 0, "f"), xp.trim_zeros(a[0, 0, :0])),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    a = np.zeros((3, 4, 5), "int64")
    a[1:, 1:3, 1:4] = np.arange(12).reshape(2, 2, 3) % 4
    compare(CALLS[call], a)


def test_trim_zeros_slices_a_list():
    assert cg.trim_zeros([0, 1, 0, 2, 0]) == [1, 0, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.nonzero(a[0, 0]),
        lambda xp, a: xp.compress(a > 0, a),
        lambda xp, a: xp.compress([0, 0, 0, 1], a, 0),
        lambda xp, a: xp.compress([1], a, 2),
        lambda xp, a: xp.compress([1], a, out=xp.zeros(2, "float32")),
        lambda xp, a: xp.trim_zeros(a, "x"),
        lambda xp, a: xp.trim_zeros(a, axis=2),
    ],
)
def test_errors(call):
    compare_errors(call, sample((3, 4)))
