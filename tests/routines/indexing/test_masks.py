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


def test_a_mask_is_counted_once():
    host, keep = sample((40, 50)), mask_of((40, 50))
    a, mask = cg.array(host), cg.array(keep)
    with counting() as first:
        cg.evaluate(picked := a[mask])
    with counting() as second:
        cg.evaluate(again := a[mask])
    assert (first["launches"], second["launches"]) == (2, 1)
    assert_same([picked, again], [host[keep]] * 2)


MASK_CHANGES = {
    "element": lambda xp, m: m.__setitem__(7, ~m[7]),
    "whole": lambda xp, m: xp.logical_not(m, m),
    "shifted": lambda xp, m: m.__setitem__(slice(1, None), m[:-1]),
    "bytes": lambda xp, m: m.view("uint8")[:9].fill(1),
    "scatter": lambda xp, m: m.put([0, 5, 6, 9], True),
    "at": lambda xp, m: xp.logical_or.at(m, [0, 5, 6, 9], True),
    "upload": lambda xp, m: m.__setitem__(..., np.arange(m.size) % 3 == 0),
    "sort": lambda xp, m: m.sort(),
    "scan": lambda xp, m: xp.logical_or.accumulate(m, out=m),
}


@pytest.mark.parametrize("change", MASK_CHANGES)
def test_a_changed_mask_is_counted_again(change):
    def scenario(xp, mask, a):
        before = a[mask]
        MASK_CHANGES[change](xp, mask)
        return before, a[mask]

    compare(scenario, mask_of(300), sample(300))


def test_parts_of_a_mask_have_their_own_counts():
    compare(
        lambda xp, m: [xp.flatnonzero(part) for part in (m[:100], m[100:200], m[100:], m, m[::-1])],
        mask_of(300),
    )


def test_a_mask_that_foreign_code_can_write_is_counted_every_time():
    mask = cg.array(mask_of(300))
    cg.flatnonzero(mask)
    alias = cg.from_dlpack(mask)
    for start in (200, 100):
        alias[start:] = False
        assert_same(cg.flatnonzero(mask), np.flatnonzero(mask_of(300)[:start]))


def test_the_count_goes_with_its_mask():
    with counting() as moved:
        cg.flatnonzero(cg.array(mask_of(100_000)))
        cg.synchronize()
    assert moved["bytes_in_use"] <= 0
