"""`x[mask]` stays pending, and still has the elements that were picked at its line."""

import threading

import numpy as np
import pytest
from changes import CHANGES
from helpers import assert_same, compare, compare_errors, counting, small_bytes

import cgpuarray as cg

VALUES = (np.arange(60.0) * 7 % 11).reshape(6, 10)


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("changed", ["mask", "source"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_later_change_does_not_reach_a_selection(change, changed, stored):
    def scenario(xp, source, target):
        mask = xp.asarray(VALUES > 4) if stored else source > 4
        same_mask = mask.copy()
        picked = source[mask] + 1
        CHANGES[change](xp, mask if changed == "mask" else source)
        target[same_mask] = picked
        return target, picked, source[mask], source[~mask]

    compare(scenario, VALUES, -VALUES)


@pytest.mark.parametrize("change", CHANGES)
def test_a_mask_that_changed_after_picking_places_by_its_new_elements(change):
    def scenario(xp, source, target):
        mask = source > 4
        picked = source[mask] * 2
        CHANGES[change](xp, mask)
        target[mask] = picked
        return target

    try:
        scenario(np, VALUES.copy(), -VALUES)
    except ValueError:
        compare_errors(scenario, VALUES, -VALUES)
    else:
        compare(scenario, VALUES, -VALUES)


@pytest.mark.parametrize(
    "other",
    [
        lambda xp, m: m[::-1],
        lambda xp, m: m[::-1].copy(),
        lambda xp, m: xp.roll(m, 1),
        lambda xp, m: m.reshape(10, 6).T,
    ],
)
def test_masks_with_equal_counts_are_told_apart(other):
    def scenario(xp, a, b):
        mask = a > 4
        second = other(xp, mask)
        b[second] = a[mask] + 1
        a[mask] = a[mask] - b[second]
        return a, b

    compare(scenario, VALUES, -VALUES)


@pytest.mark.parametrize("change", CHANGES)
def test_a_condition_that_is_written_again_sees_a_change(change):
    def scenario(xp, a, b):
        first = b[a > 4]
        CHANGES[change](xp, a)
        b[a > 4] = b[a > 4] * 2
        return first, b[a > 4], b[a > 5], b[~(a > 5)], b

    compare(scenario, VALUES, -VALUES)


def test_parts_of_one_mask_are_told_apart():
    def scenario(xp, a):
        masks = xp.asarray([True, False, False, True, True, False])
        a[masks[:3]] = a[masks[:3]] * 2
        a[masks[2:5]] = a[masks[3:]] + 1
        return a

    compare(scenario, np.arange(1, 4))


def test_any_byte_but_zero_is_true():
    def scenario(xp, a, raw):
        mask = (raw + 1).view(bool)
        first = a[mask]
        a[mask] = a[mask] * 2
        return first, a[~mask], a

    compare(scenario, np.arange(6), np.array([255, 1, 0, 254, 255, 127], "uint8"))


def test_work_on_selections_is_written_back_without_picking():
    host = VALUES.copy()
    x, y = cg.asarray(VALUES), cg.asarray(-VALUES)
    with cg.profile() as profile:
        mask = x > 4
        x[mask] = x[mask] * y[mask] + 1
    host[VALUES > 4] = 1 - VALUES[VALUES > 4] ** 2
    assert profile.total.launches == 2
    assert not any("compact" in name for name in profile.total.kernels)
    assert_same(x, host)


def test_a_selection_that_nothing_reads_is_only_counted():
    x = cg.asarray(VALUES)
    with counting() as moved:
        assert x[x > 4].size == (VALUES > 4).sum()
        cg.synchronize()
    assert moved["launches"] == 1


def test_a_selection_that_a_read_passed_over_is_filled_once():
    def scenario(xp, a):
        mask = a > 3
        picked = (a * 2)[mask]
        mask[:] = False
        assert int((a + 1).sum()) == 55
        return picked, mask

    compare(scenario, np.arange(10))


def test_a_long_chain_of_selections_is_filled():
    def scenario(xp, a):
        keep = xp.arange(a.size) > 0
        for _ in range(a.size - 3):
            a = a[keep[: a.size]]
        return a

    compare(scenario, np.arange(1500))


@pytest.mark.parametrize(
    "work",
    [
        lambda xp, table, i: table[i],
        lambda xp, table, i: 2**i,
        lambda xp, table, i: xp.take(table, i + 1),
    ],
)
def test_what_the_mask_leaves_out_raises_nothing(work):
    def scenario(xp, table, i):
        valid = i >= 0
        i[valid] = work(xp, table, i[valid])
        return i

    compare(scenario, np.arange(4) * 3, np.array([2, -99, 0, 1, -50]))


def test_a_fault_follows_a_selection():
    table, target = cg.arange(4.0), cg.zeros(3)
    mask = cg.asarray([True, False, True])
    spoiled = table[cg.asarray(np.array([9, 1, 2]).view(float)).view(int)]
    picked = spoiled[mask] + 1
    with pytest.raises(IndexError):
        picked.get()
    target[mask] = picked
    with pytest.raises(IndexError):
        cg.synchronize()
    assert_same(target, np.zeros(3))


def test_an_exported_selection_has_its_own_memory():
    source = cg.asarray(VALUES)
    mask = source > 4
    picked, twin = source[mask], source[mask]
    cg.from_dlpack(picked)[:] = -1
    source[mask] = picked + twin
    assert_same(source, np.where(VALUES > 4, VALUES - 1, VALUES))


def test_threads_pick_by_a_mask_that_another_turns_over():
    """Whichever mask a thread meets, the length and the elements belong to the same one."""
    x, stop = cg.arange(90), threading.Event()
    mask = x % 3 == 0
    either = [list(range(0, 90, 3)), [n for n in range(90) if n % 3]]

    def turn_over():
        while not stop.is_set():
            cg.evaluate(cg.logical_not(mask, out=mask))

    turner = threading.Thread(target=turn_over)
    turner.start()
    try:
        for _ in range(300):
            assert x[mask].tolist() in either
    finally:
        stop.set()
        turner.join()


def test_a_condition_written_twice_is_one_mask():
    def program(x):
        x[(x > 0) & (abs(x) < 5)] = 1 / x[(x > 0) & (abs(x) < 5)] + x[(x > 0) & (abs(x) < 5)]
        return x

    host = np.arange(-300.0, 300) % 17 - 8
    x = cg.asarray(host)
    with cg.fusion(True), cg.profile() as profile:
        program(x)
    assert (profile.total.launches, profile.total.waits) == (2, 1)
    assert_same(x, program(host))


@pytest.mark.parametrize("change", ["x += 1", "x.sort()", "x[...] = x[::-1] + 1", "limit = 3"])
def test_a_condition_is_another_mask_after_a_change(change):
    def scenario(xp, x):
        names = {"x": x, "limit": 0}
        before = x[x > 0]
        exec(change, names)
        after = x[x > names["limit"]]
        x[x > names["limit"]] = before.sum() + after * 2
        return before, after, x

    with cg.fusion(True):
        compare(scenario, np.arange(600.0) % 17 - 8)


def test_many_selections_are_picked_without_a_plan_for_each():
    values = cg.asarray(VALUES)
    masks = [cg.asarray(VALUES > level % 9) for level in range(37)]
    total = sum(values[mask].sum() for mask in masks)
    with counting() as moved:
        cg.evaluate(total)
    assert moved["plans"] <= 3
    assert_same(total, sum(VALUES[VALUES > level % 9].sum() for level in range(37)))


def test_a_sparse_copy_joins_the_pass_that_makes_its_target():
    host = np.arange(4000.0)
    x, mask = cg.asarray(host), cg.asarray(host % 500 == 0)
    assert x[mask].size == 8  # The count is remembered.
    with small_bytes(64), counting() as moved:
        y = x * 2
        y[mask] = x[mask]
        cg.evaluate(y)
    assert moved["launches"] == 1
    assert_same(y, np.where(host % 500 == 0, host, host * 2))
