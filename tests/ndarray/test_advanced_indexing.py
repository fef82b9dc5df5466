"""Reading and writing through integer arrays and masks, in every mix with basic indices."""

import numpy as np
import pytest
from helpers import (
    DTYPES,
    INTEGERS,
    LAYOUTS,
    assert_same,
    compare,
    compare_errors,
    counting,
    sample,
)

import cgpuarray as cg

CUBE = sample((4, 5, 6))
I = np.array([3, -1, 0, 3])  # noqa: E741
J = np.array([[0], [-2], [4]])
ROWS, PLANE = np.array([True, False, True, True]), sample((5, 6), "bool")
KEYS = [
    np.s_[I],
    np.s_[:, I],
    np.s_[..., J],
    np.s_[I, J],
    np.s_[I, :, J],
    np.s_[1:, J, I],
    np.s_[2, :, I],
    np.s_[::-1, 2, I],
    np.s_[:, I, ..., I],
    np.s_[None, I, None, -1],
    np.s_[I, I, I],
    np.s_[ROWS],
    np.s_[:, PLANE],
    np.s_[1, PLANE],
    np.s_[ROWS, ::-2, J],
    np.s_[CUBE > 0],
    np.s_[CUBE[:, :, 0] > 0, 1:],
    np.s_[np.array(2), ..., 1],
    np.s_[np.array(True)],
    np.s_[:, np.array(False)],
    np.s_[I, np.array(True)],
    np.s_[I[:0]],
    np.s_[I, 2:2],
]


def moved(xp, key):
    """The key with its arrays in the library `xp`."""
    items = key if isinstance(key, tuple) else (key,)
    return tuple(xp.array(item) if isinstance(item, np.ndarray) else item for item in items)


@pytest.mark.parametrize("number", range(len(KEYS)))
def test_every_mix_of_indices_reads_and_writes_as_numpy(number):
    key = KEYS[number]
    values = sample(CUBE[key].shape, seed=1)

    def scenario(xp, x, y, v):
        taken = x[moved(xp, key)]
        x[moved(xp, key)] = v
        y[moved(xp, key)] = 7
        return taken, x, y

    compare(scenario, CUBE, CUBE, values)


@pytest.mark.parametrize(
    "key",
    [
        [1, -1, 1],
        ([0, 1], slice(None), (2, 3)),
        [[0, 1], [2, 3]],
        [],
        ([], [9]),
        range(3),
        ROWS.tolist(),
        (slice(None), PLANE),
        True,
        np.False_,
        I.astype(">i2"),
        np.arange(4, dtype=np.uint64)[::-1],
    ],
    ids=str,
)
def test_indices_on_the_host(key):
    def scenario(xp, x):
        taken = x[key]
        x[key] = xp.array(sample(taken.shape, seed=2))
        return taken, x

    compare(scenario, CUBE)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_dtype_of_index(dtype):
    index = np.array([127, 0, 5] if dtype[0] == "u" else [127, -128, -1], dtype)
    compare(lambda xp, x, i: x[i], sample(300), index)


@pytest.mark.parametrize("dtype", [*DTYPES[:2], "int64", "float16", "bfloat16", "complex128"])
def test_every_width_of_element(dtype):
    def scenario(xp, x, i, v):
        x[i] = v
        return x[i], x

    dtype = cg.bfloat16 if dtype == "bfloat16" else dtype
    compare(scenario, sample(9, dtype), I, sample(4, dtype, seed=1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout):
    def scenario(xp, i):
        x = LAYOUTS[layout](xp, CUBE[0])
        taken = x[i, ::-1]
        if layout != "broadcast":
            x[i, i[::-1]] = xp.array(sample(4, seed=1))
        return taken, x

    compare(scenario, I)


@pytest.mark.parametrize(
    ("count", "length"), [(2, 1), (700, 50), (2048, 3000), (2049, 50), (100_000, 50)]
)
def test_the_last_of_repeated_indices_wins(count, length):
    def scenario(xp, x, y, i, v):
        x[i] = v
        y[::-1][i, i[::-1] % 3] = v
        y[i] = v[:, None] + y[0]
        return x, y

    index = np.random.default_rng(0).integers(-length, length, count)
    compare(scenario, sample(length), sample((length, 3)), index, sample(count))


DISTINCT = [
    lambda xp, x: xp.arange(3, 2000)[::-2],
    lambda xp, x: xp.nonzero(x > 0)[0],
    lambda xp, x: xp.argsort(x),
]


@pytest.mark.parametrize("indices", DISTINCT)
def test_indices_that_differ_by_construction_are_assigned_in_one_launch(indices):
    host = sample(3000, "float64")
    x, want = cg.asarray(host), indices(np, host)
    places, values = indices(cg, x), cg.asarray(host[: len(want)] + 1)
    cg.evaluate(places)
    with counting() as moved:
        x[places] = values
        cg.evaluate(x)
    assert moved["launches"] == 1
    host[want] = values.get()
    assert_same(x, host)


@pytest.mark.parametrize(
    "spoil",
    [
        "i[1:] = i[:-1] // 2",
        "i //= 4",
        "i.put([5, 6], 7)",
        "i = i - 1500",
        "i = i.view('int32')[:3000]",
        "i = xp.broadcast_to(i[:1], 3000)",
        "i = xp.broadcast_to(i[:1], 3000) + 1",
        "i = xp.argsort(xp.stack([i[:1500], i[:1500]])).ravel()",
    ],
)
def test_indices_that_differed_once_may_repeat(spoil):
    """The last may win a race by luck, so the launches that settle it are counted too."""
    ours, numpys = ({"xp": xp, "i": xp.arange(3000)} for xp in (cg, np))
    for scope in (ours, numpys):
        exec(spoil, scope)
    want, values = np.zeros(3000), np.arange(3000.0)
    x, given = cg.asarray(want), cg.asarray(values)
    cg.evaluate(ours["i"])
    with counting() as moved:
        x[ours["i"]] = given
        cg.evaluate(x)
    want[numpys["i"]] = values
    assert moved["launches"] > 1
    assert_same(x, want)


def test_a_small_assignment_is_one_launch():
    x, index = cg.array(sample(1000)), cg.array(sample(1000, "int64"))
    with counting() as moved_by:
        x[index] = index
        cg.evaluate(x)
    assert moved_by["launches"] == 1


def test_few_repeated_indices_into_a_long_array_take_no_long_table():
    x = cg.zeros(5_000_000, "int8")
    cg.evaluate(x)
    index, values = cg.array([4_999_999, 7, -1, 7] * 600), cg.array([1, 2, 3, 4] * 600, "int8")
    with counting() as moved_by:
        x[index] = values
    assert moved_by["bytes_peak"] < 1_000_000
    assert x[[7, -1]].tolist() == [4, 3]
    assert int(x.sum()) == 7


@pytest.mark.parametrize(
    "statement",
    [
        "x[p] = x",
        "x[x] = p",
        "x[p] = x[::-1] + 1",
        "x[p] += x[p[::-1]]",
        "x[...] = x[p]",
        "y = x[p]; x[p[:9]] = -1; x += y",
        "y = x[p]; p[:] = 0; x += y",
        "y = x * 2; x[p[:9]] = -1; x += y",
        "x[x > 99] = x[:1]",
    ],
)
def test_operands_are_read_as_they_were(statement):
    rng = np.random.default_rng(1)
    x, p = rng.permutation(3000), rng.permutation(3000)
    names = {"x": cg.array(x), "p": cg.array(p)}
    exec(statement, names)
    exec(statement.replace("x[x] =", "x[x.copy()] ="), {"x": x, "p": p})
    assert_same(names["x"], x)


@pytest.mark.parametrize("value", [0.5, np.arange(6), np.ones((1, 1, 6)), [[2]]], ids=str)
def test_a_mask_assigns_a_scalar_or_a_row_without_waiting(value):
    x, want = cg.array(CUBE), CUBE.copy()
    with counting() as moved_by:
        x[x[:, :, 0] > 0] = value
    want[want[:, :, 0] > 0] = value
    assert moved_by["bytes_downloaded"] == 0
    assert_same(x, want)


def test_a_mask_assigns_along_the_axes_before_it():
    def scenario(xp, x, y, mask):
        x[:, mask] = xp.arange(4)[:, None]
        y[y < 0] = 3
        return x, y

    compare(scenario, CUBE, np.float32(-1), PLANE)


def test_any_nonzero_byte_of_a_mask_is_true():
    raw = np.array([0, 2, 255, 0, 1], np.uint8)
    compare(lambda xp, x, m: x[m.view(bool)], sample(5), raw)
    compare(lambda xp, m, i: m.view(bool)[i].astype("int32"), raw, np.array([1, 2, 0]))


def test_a_gather_fuses_with_its_indices_and_its_consumer():
    x, i = cg.array(sample(1000)), cg.array(np.arange(500))
    with counting() as moved_by:
        total = (x[2 * i + 1] * 2).sum()
        cg.synchronize()
    assert moved_by["launches"] == 1
    assert_same(total, (sample(1000)[1::2] * 2).sum(), rtol=1e-4)


def test_a_device_integer_picks_an_element_without_waiting():
    x = cg.array(sample(100))
    with counting() as moved_by:
        best = x[x.argmax()]
        x[x.argmin()] = best
    assert moved_by["bytes_downloaded"] == 0
    assert hash(best) == hash(sample(100).max())
    assert int((x == best).sum()) == 2


def test_a_device_scalar_gives_a_view_and_a_0d_array_a_copy():
    def scenario(xp, x):
        view, copy = x[x[:, 0].argmax()], x[xp.array(1)]
        view += 1
        copy += 1
        return x

    compare(scenario, CUBE[0])


def test_a_list_may_hold_device_integers():
    def scenario(xp, x):
        pivot = x[:, 0].argmax()
        x[[0, pivot]] = x[[pivot, 0]]
        return x

    compare(scenario, CUBE[0])


def test_arrays_with_no_elements():
    compare(lambda xp, x, i: x[i], np.ones((4, 0)), I)
    compare(lambda xp, x, i: x[i[:0]], np.ones((0, 3)), I)
    compare(lambda xp, x: x[x > 0], np.ones((0, 3)))


@pytest.mark.parametrize(
    ("index", "dtype"), [(5, "int8"), (-6, "int64"), (2**40, "int64"), (2**64 - 1, "uint64")]
)
def test_a_bad_index_raises_at_synchronize_even_if_unused(index, dtype):
    x, bad = cg.array(CUBE), np.array([0, index], dtype)
    message = f"index {index} is out of bounds for axis 1 with size 5 .in indexing."
    x[:, cg.array(bad)]
    with pytest.raises(IndexError, match=message):
        cg.synchronize()
    with pytest.raises(IndexError, match=message):
        x[:, bad]
    cg.synchronize()


@pytest.mark.parametrize(
    ("value", "repeats"),
    [(9, 1), ([7, 8, 9], 1), ([7, 8, 9] * 700, 700)],
    ids=["one", "few", "many"],
)
def test_a_bad_index_writes_nothing(value, repeats):
    x = cg.zeros((3, 3), "int32")
    x[cg.array([0, 3, 2] * repeats), cg.array([-4, 0, 1] * repeats)] = value
    with pytest.raises(IndexError, match="indexed assignment"):
        cg.synchronize()
    assert not x.any()


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x: x[[4]],
        lambda xp, x: x[[0], 5],
        lambda xp, x: x[[0.5]],
        lambda xp, x: x[xp.ones(2)],
        lambda xp, x: x[["a"]],
        lambda xp, x: x[[0], 1.5],
        lambda xp, x: x[[0, 1], [0, 1, 2]],
        lambda xp, x: x[[0], [0], [0], [0]],
        lambda xp, x: x[..., [0], ...],
        lambda xp, x: x[xp.ones(3, bool)],
        lambda xp, x: x[:, :, xp.ones((6, 1), bool)],
        lambda xp, x: x[:0][xp.array([0])],
        lambda xp, x: x[[[0], [0, 1]]],
        lambda xp, x: x.__setitem__([0, 1], xp.ones(7)),
        lambda xp, x: x.__setitem__(x > 0, xp.ones(200)),
        lambda xp, x: x.__setitem__(x > 0, xp.ones((1, 1))),
        lambda xp, x: x.__setitem__(x[:, 0, 0] > 0, xp.ones(7)),
        lambda xp, x: x.astype("uint8").__setitem__([0], 300),
        lambda xp, x: xp.broadcast_to(x, x.shape).__setitem__([0], 1),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, CUBE)


def test_64_bit_offsets():
    def scenario(xp, x, i, v):
        taken = x[i, ::-1]
        x[i, 1] = v
        xp.add.at(x, (i, 2), v)
        xp.multiply.at(x, (i, 3), v)
        return taken, x, xp.bincount(i + 1)

    before = cg._core._set_wide_threshold(1)
    try:
        compare(scenario, sample((5, 6), "int32"), np.tile(I, 600), sample(2400, "int32"))
    finally:
        cg._core._set_wide_threshold(before)


def test_arrays_of_more_than_2_to_the_32_elements():
    if cg._core._device_label() == "cpu" or cg._core._gpus()[0]["total_bytes"] < 2**35:
        pytest.skip("needs a GPU with 32 GiB of memory")
    size = 2**32 + 1000
    x = (cg.arange(size) % 251).astype("uint8")
    places = np.array([0, 2**31 + 1, 2**32 + 7, size - 1])
    assert_same(x[cg.array(places)], (places % 251).astype("uint8"))
    assert bool((x[size - 1 - cg.arange(size)] == x[::-1]).all())
    assert_same(cg.bincount(x), size // 251 + (np.arange(251) < size % 251))
    assert cg.histogram(x, 1, (0, 255))[0].tolist() == [size]
    x[cg.array([2**32 + 7, -1, 2**32 + 7])] = cg.array([1, 254, 255], "uint8")
    assert cg.flatnonzero(x > 250).tolist() == [2**32 + 7, size - 1]
    x[cg.arange(size)] = 3
    assert int(x.sum()) == 3 * size
