"""Integers, slices, None and the ellipsis, for reading and for writing."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, sample

import cgpuarray as cg

s = np.s_
INDICES = [
    s[()], s[...], s[1], s[-1], s[np.int8(2)], s[1:3], s[::-1], s[5:1:-2], s[3:3], s[-99:99],
    s[99:], s[:, 2], s[..., 1], s[None], s[1, None, ..., None, ::2], s[::2, ::-1, 1:-1],
    s[1, 2, 3], s[1, 2, 3, ...], s[:: 2**70], s[-(2**70) : 2**70],
]  # fmt: skip


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_read(index):
    compare(lambda xp, x: x[index], sample((4, 5, 6)), strides=True)


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_write(index):
    def scenario(xp, x, y):
        x[index] = 7
        filled = x.copy()
        x[index] = y[index]
        return filled, x

    compare(scenario, sample((4, 5, 6)), sample((4, 5, 6), seed=1))


@pytest.mark.parametrize(
    "value",
    [
        True,
        2.9,
        np.float32(-1.5),
        [1, 2, 3],
        [[4], [5]],
        np.ones((1, 1, 3)),
        np.int8([3, 2, 1])[::-1],
    ],
    ids=repr,
)
def test_assigned_value_is_broadcast_and_cast(value):
    def scenario(xp, x):
        x[1:3] = value
        return x

    compare(scenario, sample((4, 3), "int32"))


def test_element_is_a_snapshot_and_ellipsis_a_view():
    def scenario(xp, x):
        snapshot, view = x[1], x[1, ...]
        x[1] = 99
        x[2, ...][...] = 5
        return snapshot, view, x

    compare(scenario, sample(4))


def test_elements_swap():
    def scenario(xp, x):
        for i, j in [(0, 5), (2, 3), (5, 1), (4, 4)]:
            x[i], x[j] = x[j], x[i]
        return x

    compare(scenario, np.arange(6.0))


@pytest.mark.parametrize(
    "scalar",
    [lambda x: x[0], lambda x: x.sum(), lambda x: x[0] * 2, lambda x: x @ x],
    ids=["element", "sum", "product", "matmul"],
)
def test_scalar_results_rebind_under_augmented_assignment(scalar):
    def scenario(xp, x):
        total = first = scalar(x)
        total += 1
        total /= 2
        return first, total, x

    compare(scenario, np.arange(1, 5))


def test_zero_dimensional_arrays_change_in_place():
    def scenario(xp, x):
        alias = made = xp.zeros(())
        made += 1
        view = x[1, ...]
        view += 1
        x[2] += 10
        return alias, x

    compare(scenario, np.arange(4.0))


def test_zero_dimensional_integer_arrays_bound_slices():
    compare(lambda xp, x: x[x.argmin() : x.argmax()], np.float32([1, 2, 9, 3]))


def test_results_see_writes_in_program_order():
    def scenario(xp, x):
        alias, window = x, x[5:25]
        early = x * 3 - 1
        window[::4] = 0
        middle = x - window[1]
        x *= 2
        return early, middle, alias, window

    compare(scenario, sample(30))


def test_formula_written_through_reversed_views():
    def scenario(xp, source, target):
        target[::-2, ::-1] = 2 * source[::-2, ::-1] - 5
        target[::-1] -= source[:, ::-1] * 4
        return target

    compare(scenario, sample((9, 22)), sample((9, 22), seed=1))


def test_thousands_of_steps_with_nothing_read():
    def scenario(xp, table):
        speed, place = xp.zeros(9, "int64"), xp.zeros(9, "int64")
        for _ in range(600):
            speed += table.sum(axis=0)
            place += speed
        for _ in range(4000):
            place = place - 1
        return place

    compare(scenario, sample((4, 9), "int64"))


@pytest.mark.parametrize(
    "index",
    [4, -5, 2**70, (0, 3), (0, 0, 0), (..., ...), 1.0, "a", s[::0], s[1.5:], (None,) * 70],
    ids=lambda index: str(index)[:20],
)
def test_bad_index(index):
    compare_errors(lambda xp, x: x[index], sample((4, 3)))
    compare_errors(lambda xp, x: x.__setitem__(index, 0), sample((4, 3)))


def test_index_error_names_the_values():
    with pytest.raises(IndexError, match=r"7.*axis 1.*3"):
        cg.zeros((4, 3))[0, 7]


@pytest.mark.parametrize("value", [[1, 2], np.ones((2, 3)), 300, -1, 1j, "x", None], ids=repr)
def test_bad_value_leaves_the_array_unchanged(value):
    a = sample((4, 3), "uint8")
    compare_errors(lambda xp, x: x.__setitem__(0, value), a)
    x = cg.asarray(a)
    with pytest.raises((ValueError, TypeError, OverflowError)):
        x[0] = value
    assert_same(x, a)


def test_elements_cannot_be_deleted():
    compare_errors(lambda xp, x: x.__delitem__(0), sample(3))


@pytest.mark.parametrize(("key", "value"), [(0, [5]), (slice(1, 3), [[5, 6]]), (..., ((5,),))])
def test_a_list_may_not_be_deeper_than_its_destination(key, value):
    compare_errors(lambda xp, x: x.__setitem__(key, value), np.zeros(4))
