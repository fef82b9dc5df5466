"""Index arrays that are known to go in equal steps are read and written as slices are."""

import numpy as np
import pytest
from changes import CHANGES
from helpers import assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

CUBE = sample((7, 8, 9))
STEPPED = [
    "[0, 1, 2]",
    "[5, 3, 1], 0",
    ":, [-1, -2]",
    "..., xp.array([8, 4, 0])",
    "1, :, [2, 7]",
    "xp.arange(5) + 1, ::-1",
    "6 - xp.arange(4)[1:], None",
    "2 * xp.arange(4) - 0, :, xp.arange(9)[::-2][:4]",
    "(xp.arange(7) * -1 + 7)[1:] - 1, xp.arange(2, 8)",
    "xp.ix_(xp.arange(3), [1, 4, 7], np.arange(8, 2, -1))",
    "xp.arange(4)[:, None], 3, xp.arange(5) + 2",
]
OTHERS = [
    "[0, 1, 3]",
    "[2, 2, 2]",
    "[1, 2, 2, 3]",
    "xp.arange(4) - 1",
    "xp.array([-1, 0, 1])",
    "xp.arange(4) * 0",
    "xp.arange(6).reshape(2, 3)",
    "xp.broadcast_to(xp.arange(3), (2, 3))",
    "xp.broadcast_to(xp.arange(3)[1], 4)",
    "xp.lib.stride_tricks.sliding_window_view(xp.arange(5), 3)",
    "xp.arange(6)[xp.arange(6) != 2]",
    "xp.arange(4).cumsum()",
    "xp.arange(3) * xp.arange(3)",
    "xp.arange(3).view('int32')",
    "xp.roll(xp.arange(5), 2)",
    "xp.arange(3), [4, 0, 1]",
]


def key_of(xp, text):
    return eval(f"np.s_[{text}]", {"np": np, "xp": xp})


@pytest.mark.parametrize("key", STEPPED + OTHERS)
def test_reads_and_writes(key):
    def scenario(xp, x, y):
        picked = x[key_of(xp, key)]
        x[key_of(xp, key)] = xp.arange(picked.size).reshape(picked.shape)
        y[key_of(xp, key)] += picked[0]
        picked += 1
        return [picked, x, y]

    compare(scenario, CUBE, CUBE[::-1].copy("F"))


@pytest.mark.parametrize("key", STEPPED)
def test_they_need_no_stored_source(key):
    x, key, wanted = cg.asarray(CUBE), key_of(cg, key), key_of(np, key)
    with cg.fusion(True), counting() as moved:
        got = (x * 2)[key]
        cg.evaluate(got)
    assert moved["launches"] == 1
    assert_same(got, (CUBE * 2)[wanted])


@pytest.mark.parametrize("change", CHANGES)
def test_an_index_that_has_changed(change):
    def scenario(xp, x):
        index = xp.arange(60).reshape(6, 10)
        CHANGES[change](xp, index)
        return x[index.ravel()]

    compare(scenario, np.arange(5000.0))


def test_a_value_that_overlaps_its_target():
    def scenario(xp, x):
        x[[0, 1]] = x[[1, 0]]
        x[xp.arange(1, 7)] = x[xp.arange(6)] + 1
        return x

    compare(scenario, CUBE)


@pytest.mark.parametrize("key", ["[5, 6, 7]", "xp.arange(8)", "xp.arange(3) - 9"])
def test_steps_that_leave_the_axis(key):
    compare_errors(lambda xp, x: np.asarray(x[key_of(xp, key)]), CUBE)


def test_a_value_of_another_shape():
    with pytest.raises(ValueError, match="indexing result of shape"):
        cg.asarray(CUBE)[[0, 1]] = cg.ones((3, 8, 9))
