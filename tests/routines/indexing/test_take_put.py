"""take, put and their kin; choosing; flat; and repeat, insert and delete."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

GRID = sample((4, 5))
INDEX = np.array([[3, -1], [0, 3]])


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x, i: xp.take(x, i),
        lambda xp, x, i: x.take(i, axis=-1),
        lambda xp, x, i: xp.take(x, 2),
        lambda xp, x, i: xp.take(x, [True, False], 0),
        lambda xp, x, i: xp.take(x, [], 1),
        lambda xp, x, i: xp.take(x[0, 0], [0, 0], 0),
        lambda xp, x, i: xp.take([5, 6, 7, 8], i),
        lambda xp, x, i: xp.take(x, i * 9, 1, mode="wrap"),
        lambda xp, x, i: xp.take(x, i * 9, 1, mode="clip"),
        lambda xp, x, i: xp.take(x, [-99, 99], mode="wrap"),
        lambda xp, x, i: xp.take(x, 99, mode="clip"),
        lambda xp, x, i: xp.take(x[0], i, out=x[:2, :2]),
        lambda xp, x, i: xp.take_along_axis(x, xp.argsort(x, 0), 0),
        lambda xp, x, i: xp.take_along_axis(x, i[:1]),
        lambda xp, x, i: xp.take_along_axis(x.T, i[0], None),
        lambda xp, x, i: xp.ix_([0, 1], x[0] > 0, [], [True, False]),
        lambda xp, x, i: x[xp.ix_(i[0], [4, 0])],
        lambda xp, x, i: xp.ravel_multi_index(abs(i), (4, 7)),
        lambda xp, x, i: xp.ravel_multi_index((i, [9, -9]), (3, 4), ("wrap", "clip"), "F"),
        lambda xp, x, i: xp.ravel_multi_index((1, 2), (3, 4)),
        lambda xp, x, i: xp.unravel_index(x.argmax(), x.shape),
        lambda xp, x, i: xp.unravel_index(i + 7, (2, 3, 4), "F"),
        lambda xp, x, i: xp.unravel_index([2**61 + 5], (2**31, 2**31)),
        lambda xp, x, i: xp.unravel_index(i[0, :1], (2**31, 2**31)),
        lambda xp, x, i: xp.unravel_index(3, 7),
        lambda xp, x, i: xp.choose(abs(i), [x[:2, :2], 1, x[0, :2], 2.5]),
        lambda xp, x, i: abs(i).choose(x[:, :2]),
        lambda xp, x, i: xp.choose(i * 9, list(range(20)), mode="wrap"),
        lambda xp, x, i: xp.choose(i, [5, 6], out=x[:2, :2], mode="clip"),
        lambda xp, x, i: xp.choose(x > 0, [x] * 2),
        lambda xp, x, i: xp.choose(i * 0, [x[0, 0]]),
        lambda xp, x, i: xp.select([x > 1, x[0] > 0], [x, 2], -1.5),
        lambda xp, x, i: xp.select([[True, False]], [i]),
        lambda xp, x, i: xp.piecewise(
            x, [x < 0, x > 1], [lambda v, k: v * k, 5, lambda v, k: -v], 3
        ),
        lambda xp, x, i: xp.piecewise(x[0], x[0] > 0, [1]),
        lambda xp, x, i: xp.piecewise(x[0, :2], [True, False], [1, 2]),
        lambda xp, x, i: xp.piecewise(x[0, 0], [x[0, 0] > 9, x[0, 0] < 9], [1, xp.negative]),
        lambda xp, x, i: xp.repeat(x, 2),
        lambda xp, x, i: x.T.repeat(3, axis=0),
        lambda xp, x, i: xp.repeat(x, [0], 1),
        lambda xp, x, i: xp.repeat(x, [0, 2, 0, 3], 0),
        lambda xp, x, i: xp.repeat(x, abs(i).ravel()[::-1] % 3, 0),
        lambda xp, x, i: xp.repeat(3, i[0, 0]),
        lambda xp, x, i: xp.repeat(x[:0], [], 0),
        lambda xp, x, i: xp.delete(x, -2, 1),
        lambda xp, x, i: xp.delete(x, slice(3, 9)),
        lambda xp, x, i: xp.delete(x, slice(17, 2, -3)),
        lambda xp, x, i: xp.delete(x, slice(3, 3), 0),
        lambda xp, x, i: xp.delete(x, [[4, -1], [0, 2]], 1),
        lambda xp, x, i: xp.delete(x, [], 0),
        lambda xp, x, i: xp.delete(x, range(4), 0),
        lambda xp, x, i: xp.delete(x, i, 0),
        lambda xp, x, i: xp.delete(x, x[0] > 0, 1),
        lambda xp, x, i: xp.delete(x, [True, False, False, True], 0),
        lambda xp, x, i: xp.insert(x, 20, 1),
        lambda xp, x, i: xp.insert(x, 1, [1, 2, 3, 4], 1),
        lambda xp, x, i: xp.insert(x, [-1], x[:, :2], 1),
        lambda xp, x, i: xp.insert(x, [4, 0, -1, 0], x[::-1], 0),
        lambda xp, x, i: xp.insert(x, i.ravel() + 1, x[::-1], 0),
        lambda xp, x, i: xp.insert(x, i.ravel(), 2, 1),
        lambda xp, x, i: xp.insert(x, slice(1, None, 2), 7, 1),
        lambda xp, x, i: xp.insert(x, x[0] > 0, 7, 1),
        lambda xp, x, i: xp.insert(x, [], 7),
        lambda xp, x, i: xp.insert(x[:0], [0, 0], [1, 2]),
        lambda xp, x, i: x.T.flat[7],
        lambda xp, x, i: x.T.flat[-3:2:-2],
        lambda xp, x, i: x.T.flat[i],
        lambda xp, x, i: x.flat[x.ravel() > 0],
        lambda xp, x, i: x.flat[x.argmax()],
        lambda xp, x, i: list(i.T.flat),
        lambda xp, x, i: x.T.flat.copy(),
        lambda xp, x, i: x.flat > 0,
        lambda xp, x, i: xp.asarray(x.T.flat),
    ],
)
def test_results(scenario):
    compare(scenario, GRID, INDEX)


def assign_flat(x, key, value):
    x.flat[key] = value


@pytest.mark.parametrize("layout", ["contiguous", "transposed"])
@pytest.mark.parametrize(
    "change",
    [
        lambda xp, x, i: xp.put(x, i, [1, 2, 3]),
        lambda xp, x, i: x.put([25, -9], 7, mode="clip"),
        lambda xp, x, i: xp.put(x, i * 30, x * 2, "wrap"),
        lambda xp, x, i: xp.put(x, [1], []),
        lambda xp, x, i: xp.put_along_axis(x, i[:1], xp.arange(8).reshape(4, 2), 1),
        lambda xp, x, i: xp.put_along_axis(x, x.argmax(0, keepdims=True), 9, 0),
        lambda xp, x, i: xp.place(x, x > 0, [1, 2, 3]),
        lambda xp, x, i: xp.place(x, x.ravel() > 0, 4),
        lambda xp, x, i: xp.place(x, x > 9, []),
        lambda xp, x, i: xp.putmask(x, x > 0, x * x),
        lambda xp, x, i: xp.putmask(x, x > 0, [1, 2, 3]),
        lambda xp, x, i: xp.putmask(x, x > 0, x.max()),
        lambda xp, x, i: xp.fill_diagonal(x, 5),
        lambda xp, x, i: xp.fill_diagonal(x.T, [1, 2, 3]),
        lambda xp, x, i: xp.fill_diagonal(x.T[:, :2], i, wrap=True),
        lambda xp, x, i: xp.fill_diagonal(x[:, :2].reshape(2, 2, 2), [8, 9]),
        lambda xp, x, i: xp.fill_diagonal(x[:0], 1),
        lambda xp, x, i: assign_flat(x, -3, 1),
        lambda xp, x, i: assign_flat(x, slice(None, None, 6), [1, 2, 3]),
        lambda xp, x, i: assign_flat(x, i, [1, 2, 3]),
        lambda xp, x, i: assign_flat(x, [1, 5], 2),
        lambda xp, x, i: assign_flat(x, x.ravel() > 0, [1, 2]),
        lambda xp, x, i: setattr(x, "flat", i),
    ],
)
def test_changes(change, layout):
    def scenario(xp, index):
        x = LAYOUTS[layout](xp, GRID)
        change(xp, x, index)
        return x

    compare(scenario, INDEX)


def test_put_along_axis_reaches_the_flattened_array():
    x = cg.zeros((2, 2)).T
    cg.put_along_axis(x, cg.array([1]), 5, None)
    assert x.tolist() == [[0, 5], [0, 0]]


def test_flat_knows_where_it_is():
    x = cg.array(GRID)
    flat = x.flat
    for _ in range(7):
        next(flat)
    assert isinstance(flat, cg.flatiter)
    assert (flat.index, flat.coords, len(flat), flat.base is x) == (7, (1, 2), 20, True)
    np.testing.assert_array_equal(np.asarray(flat), GRID.ravel())


def test_insert_and_delete_keep_fortran_order():
    compare(lambda xp, x: xp.delete(x.T, 1, 0), GRID, strides=True)
    compare(lambda xp, x: xp.insert(x.T, 1, 0, 0), GRID, strides=True)
    compare(lambda xp, x: xp.insert(x.T, [0, 2], 0, 0), GRID, strides=True)


def test_nothing_waits_unless_a_shape_depends_on_the_device():
    x, i = cg.array(GRID), cg.array(INDEX)
    with counting() as moved:
        cg.put(x, i, x.take(i))
        x.flat = cg.asarray(x.T.flat) + x.flat
        cg.place(x, x > 0, [1, 2, 3])
        cg.evaluate(cg.repeat(x, [0, 2, 0, 3], 0), cg.delete(x, [0, 2], 1), cg.insert(x, i[0], 2))
        cg.evaluate(*cg.unravel_index(x.argmax(), x.shape), cg.choose(abs(i), x[:, :2]))
    assert moved["bytes_downloaded"] == 0


@pytest.mark.parametrize(
    ("name", "error", "call"),
    [
        ("take", IndexError, lambda x, i: cg.take(x, i)),
        ("put", IndexError, lambda x, i: cg.put(x, i, 1)),
        ("take_along_axis", IndexError, lambda x, i: cg.take_along_axis(x, i, 0)),
        ("put_along_axis", IndexError, lambda x, i: cg.put_along_axis(x, i, 1, 0)),
        ("flat", IndexError, lambda x, i: x.flat[i]),
        ("insert", IndexError, lambda x, i: cg.insert(x, i, 1)),
        ("delete", IndexError, lambda x, i: cg.delete(x, i)),
        ("choose", ValueError, lambda x, i: cg.choose(i, x)),
        ("unravel_index", ValueError, lambda x, i: cg.unravel_index(i, 5)),
        ("ravel_multi_index", ValueError, lambda x, i: cg.ravel_multi_index([i], 5)),
    ],
)
def test_a_bad_index_on_the_device_names_its_operation(name, error, call):
    def attempt():
        call(cg.array(GRID[0]), cg.array([0, 9]))
        cg.synchronize()

    with pytest.raises(error, match=f"index 9 is out of bounds for axis 0 with size 5 .in {name}."):
        attempt()
    cg.synchronize()


def test_repeats_whose_sum_overflows_are_refused():
    with pytest.raises(ValueError, match="dimension|too (big|large)"):
        cg.repeat(cg.arange(5), [2**62] * 4 + [5])


def test_a_failed_put_changes_nothing():
    x = cg.array(GRID)
    with pytest.raises(IndexError):
        x.put([0, 20], 1)
    assert_same(x, GRID)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x: xp.take(x, [20]),
        lambda xp, x: xp.take(x, [0], 2),
        lambda xp, x: xp.take(x, x),
        lambda xp, x: xp.take(x, [0], mode="bounce"),
        lambda xp, x: xp.take(x[:0], [0], mode="clip"),
        lambda xp, x: xp.take(x, [0], out=x),
        lambda xp, x: xp.put([1], [0], 1),
        lambda xp, x: xp.put(x[:0], [0], 1),
        lambda xp, x: xp.take_along_axis(x, x, 0),
        lambda xp, x: xp.take_along_axis(x, xp.arange(2), 0),
        lambda xp, x: xp.ix_(x),
        lambda xp, x: xp.ravel_multi_index(([1], [-1]), (2, 2)),
        lambda xp, x: xp.ravel_multi_index(([1],), (2, 2)),
        lambda xp, x: xp.ravel_multi_index(([1.0],), (2,)),
        lambda xp, x: xp.ravel_multi_index((1, 1), (2**40, 2**40)),
        lambda xp, x: xp.unravel_index(4, (2, 2)),
        lambda xp, x: xp.unravel_index([0], ()),
        lambda xp, x: xp.unravel_index(0, (2,), "K"),
        lambda xp, x: xp.choose([-1], [1, 2]),
        lambda xp, x: xp.choose([0], []),
        lambda xp, x: xp.choose([0, 1], [x, x]),
        lambda xp, x: xp.select([x], [x]),
        lambda xp, x: xp.select([], []),
        lambda xp, x: xp.piecewise(x, [x > 0], [1, 2, 3]),
        lambda xp, x: xp.place(x, [True], 1),
        lambda xp, x: xp.place(x, x > 0, []),
        lambda xp, x: xp.putmask(x, x > 0, xp.ones(2)),
        lambda xp, x: xp.fill_diagonal(x[0], 1),
        lambda xp, x: xp.fill_diagonal(x[None], 1),
        lambda xp, x: xp.repeat(x, -1),
        lambda xp, x: xp.repeat(x, xp.array([1, -1, 1, 1]), 0),
        lambda xp, x: xp.repeat(x, [1, 2], 0),
        lambda xp, x: xp.repeat(x, xp.ones(4), 0),
        lambda xp, x: xp.delete(x, [0, 4], 0),
        lambda xp, x: xp.delete(x, [True], 0),
        lambda xp, x: xp.delete(x, [0.5, 1]),
        lambda xp, x: xp.insert(x, 5, 1, 0),
        lambda xp, x: xp.insert(x, [[1]], 1),
        lambda xp, x: xp.insert(x, [1, 2], [1, 2, 3]),
        lambda xp, x: x.flat[20],
        lambda xp, x: x.flat[1, 2],
    ],
)
def test_errors(scenario):
    compare_errors(scenario, GRID)


def test_the_choose_method_takes_its_choices_in_a_row():
    compare(
        lambda xp, a, b, c: ((a > 0).choose(b, c), (a > 0).choose(b, c, 7, mode="clip"), c),
        *(sample(6, seed=seed) for seed in range(3)),
    )
