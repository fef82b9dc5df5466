"""Sorting, partitioning and searching, against NumPy's stable sort."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample
from values import ALL_DTYPES, scattered, special, widen

import cgpuarray as cg

LONGEST_ON_CHIP = 4608


def awkward(dtype, shape, seed=0):
    """Special and scattered values, with many ties, and NaNs of both signs."""
    pool = special(dtype)
    if pool.dtype.kind not in "biu":
        pool = np.concatenate([pool, -pool])
    pool = np.concatenate([pool, pool, scattered(dtype, seed, 4 * len(pool) + 1000)])
    return np.random.default_rng(seed).choice(pool, shape)


def check_sorts(a, axis=-1):
    """The indices are NumPy's stable ones, and the values keep their bits."""
    places = np.argsort(widen(a), axis, kind="stable")
    x = cg.asarray(a)
    assert_same(cg.argsort(x, axis), places)
    assert cg.sort(x, axis).get().tobytes() == np.take_along_axis(a, places, axis).tobytes()


@pytest.mark.parametrize("shape", [(40, 50), (2, 13_001)], ids=["short", "long"])
@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_every_dtype_sorts_stably(dtype, shape):
    check_sorts(awkward(dtype, shape))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    "length", [1, 2, 9, 10, 19, 32, 73, 1000, 2305, 3072, 4607, 4608, 4609, 6144, 6145, 9216]
)
def test_lengths_around_the_ends_of_tiles(dtype, length):
    check_sorts(awkward(dtype, (3 + 5000 // length, length)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_row_of_many_tiles(dtype):
    check_sorts(sample(1_000_003, dtype))


@pytest.mark.parametrize("digits", [0, 0xFF, 0xFF00, 0xFF00FF, 0x7F0000FFFF00, 0x7F << 56])
def test_digits_that_all_keys_share(digits):
    a = np.random.default_rng(1).integers(0, 2**63, (2, 10_000)) & digits | 0x0101010101010101
    a[0] = 7
    check_sorts(a)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_sort_with_wide_counts(dtype):
    before = cg._core._set_wide_threshold(0)
    try:
        check_sorts(awkward(dtype, (2, 15_000)))
    finally:
        cg._core._set_wide_threshold(before)


def test_sort_of_more_than_2_to_the_32_elements():
    if cg._core._device_label() == "cpu" or cg._core._gpus()[0]["total_bytes"] < 2**35:
        pytest.skip("needs a GPU with 32 GiB")
    repeats = 2**24 + 1001
    ordered = cg.sort(cg.arange(256 * repeats).astype("uint8")).reshape(256, repeats)
    assert (ordered == cg.arange(256, dtype="uint8")[:, None]).all()


@pytest.mark.parametrize("length", [300, 7000])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float32", "complex64"])
def test_descending_is_stable_and_keeps_nans_last(dtype, length):
    a = awkward(dtype, length)
    places = np.argsort(~a if a.dtype.kind in "biu" else -a, kind="stable")
    assert_same(cg.argsort(a, descending=True), places)
    assert_same(cg.sort(a, descending=True), a[places])


@pytest.mark.parametrize("repeats", [10, 1000])
def test_any_nonzero_byte_is_true(repeats):
    raw = np.tile(np.array([0, 200, 2, 0, 128, 1, 255], np.uint8), repeats)
    x = cg.asarray(raw).view(bool)
    assert_same(x.argsort(), np.argsort(raw != 0, kind="stable"))
    assert_same(cg.sort(x).astype("uint8"), np.sort(raw != 0).astype("uint8"))
    assert_same(cg.sort(x).searchsorted(x), np.sort(raw != 0).searchsorted(raw != 0))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_every_axis_and_layout(layout, axis):
    a = sample((5, 6, 7))
    x, host = LAYOUTS[layout](cg, a), LAYOUTS[layout](np, a)
    same_strides = layout in ("contiguous", "transposed")
    assert_same(cg.sort(x, axis), np.sort(host, axis), strides=same_strides)
    assert_same(x.argsort(axis), host.argsort(axis, kind="stable"), strides=True)
    assert_same(x, host)


def test_sort_in_place_is_seen_in_program_order():
    def scenario(xp, a):
        before, view = a * 2, a[1:, ::-2]
        assert view.sort(0) is None
        between = xp.sort(a)
        a[0] = 5
        a.sort(stable=True)
        return before, between, view, a

    compare(scenario, sample((6, 9)))


def test_short_rows_take_one_launch_and_no_download():
    x = cg.asarray(sample((3, LONGEST_ON_CHIP)))
    with counting() as moved:
        cg.evaluate(cg.sort(x))
    assert (moved["launches"], moved["bytes_downloaded"]) == (1, 0)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp: xp.sort(xp.zeros((0, 9000))),
        lambda xp: xp.sort(xp.zeros((3, 0), complex), 0),
        lambda xp: xp.argsort(xp.zeros((3, 0))),
        lambda xp: xp.sort(3.0, None),
        lambda xp: xp.argsort(3.0),
        lambda xp: xp.sort([[3, 1], [0, 2]], kind="heapsort"),
        lambda xp: xp.sort_complex([3, 1, 2]),
        lambda xp: xp.sort_complex(np.array([3, 1, 2], "int16")),
        lambda xp: xp.sort_complex(np.array([1 + 2j, 1 - 1j, 0], "complex64")),
        lambda xp: xp.lexsort(([1, 0, 1, 0], [2.0, np.nan, -1, np.nan], [1j, 0, 1j, 0])),
        lambda xp: xp.lexsort(sample((3, 6000), "int8") // 9),
        lambda xp: xp.lexsort(sample((2, 30, 4), "int8") // 20, axis=0),
        lambda xp: xp.lexsort(xp.zeros((2, 0))),
        lambda xp: xp.lexsort([3, 1]),
        lambda xp: xp.partition(xp.zeros((0, 3)), 1),
        lambda xp: xp.searchsorted([1, 2, 3], 2.5),
        lambda xp: xp.searchsorted([], [1, 2]),
        lambda xp: xp.searchsorted([1, 2], xp.zeros((0, 2))),
        lambda xp: xp.searchsorted(np.uint8([1, 200]), [-1, 300]),
        lambda xp: xp.searchsorted(np.float32([0.1, 0.2]), 0.1, "right"),
        lambda xp: xp.searchsorted([30, 10, 20], [[10, 25]], sorter=[1, 2, 0]),
        lambda xp: xp.array([30, 10]).searchsorted(10, "right", xp.array([1, 0])),
        lambda xp: xp.searchsorted(xp.arange(20)[::3], xp.arange(12).reshape(3, 4).T),
        lambda xp: xp.digitize(1, []),
    ],
)
def test_small_cases(scenario):
    compare(scenario)


@pytest.mark.parametrize("kth", [0, -1, 17, [3, -2]])
@pytest.mark.parametrize("axis", [0, -1, None])
@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("float32", (20, 30)), ("float64", (18, LONGEST_ON_CHIP + 1)), ("uint64", (4700, 18))],
)
def test_partition(kth, axis, dtype, shape):
    a = awkward(dtype, shape)
    host, along = (a.ravel(), 0) if axis is None else (a, axis)
    in_place = cg.array(host)
    in_place.partition(kth, along)
    through_indices = np.take_along_axis(host, cg.array(a).argpartition(kth, axis).get(), along)
    want = np.sort(host, along)
    for got in (cg.partition(a, kth, axis).get(), in_place.get(), through_indices):
        for k in np.ravel(kth) % host.shape[along]:
            pieces = [np.sort(piece, along) for piece in np.split(got, [k, k + 1], along)]
            np.testing.assert_array_equal(np.concatenate(pieces, along), want, strict=True)


def test_a_long_partition_selects_and_does_not_sort():
    x = cg.asarray(sample((3, 9000), "float64"))
    with cg.fusion(True), cg.profile() as profile:
        cg.evaluate(x.argpartition(5))
    assert sum(line.kernels["cg_onesweep"] for line in profile.lines) == 1


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_searchsorted(dtype, side):
    a, wanted = awkward(dtype, 777), awkward(dtype, (30, 41), 1)
    a = a[np.argsort(widen(a))]
    assert_same(cg.searchsorted(a, wanted, side), np.searchsorted(widen(a), widen(wanted), side))


@pytest.mark.parametrize("right", [False, True])
@pytest.mark.parametrize("bins", [[-1, 0, 0, 2.5], [3, 1, 1, -2], [1, 1], [0, 1, np.nan]])
def test_digitize(bins, right):
    x = [[-5, -1, 0, 0.5], [1, 2.5, 9, np.nan]]
    compare(lambda xp: xp.digitize(x, bins, right))
    compare(lambda xp, x, bins: xp.digitize(x, bins, right), x, bins)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.sort(a, 2),
        lambda xp, a: xp.sort(a, 1.0),
        lambda xp, a: xp.sort(a[0, 0]),
        lambda xp, a: xp.sort(a, kind="bubble"),
        lambda xp, a: xp.sort(a, kind="stable", stable=True),
        lambda xp, a: xp.argsort(a, order="name"),
        lambda xp, a: a.sort(None),
        lambda xp, a: xp.broadcast_to(a, (2, 3, 4)).sort(),
        lambda xp, a: xp.lexsort(()),
        lambda xp, a: xp.lexsort((a, a[0])),
        lambda xp, a: xp.lexsort(a, 1),
        lambda xp, a: xp.partition(a, 4),
        lambda xp, a: xp.partition(a, [0, -4], 0),
        lambda xp, a: xp.partition(a, 1.0),
        lambda xp, a: xp.partition(a, [[1]]),
        lambda xp, a: xp.argpartition(a, 1, kind="quick"),
        lambda xp, a: xp.searchsorted(a, 1),
        lambda xp, a: xp.searchsorted(a[0], 1, "middle"),
        lambda xp, a: xp.searchsorted(a[0], 1, sorter=[0, 1]),
        lambda xp, a: xp.searchsorted(a[0], 1, sorter=[9, 9, 9, 9]),
        lambda xp, a: xp.searchsorted(a[0], 1, sorter=a[0]),
        lambda xp, a: xp.digitize(a, [0, 2, 1]),
        lambda xp, a: xp.digitize(a, a),
        lambda xp, a: xp.digitize(a * 1j, [0, 1]),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((3, 4)))
