"""Large stencils take one path near their borders and another inside. Both give NumPy's results."""

import numpy as np
import pytest
from helpers import assert_same, small_bytes

import cgpuarray as cg

SHAPES = [(67, 1201), (129, 33), (35, 33, 131), (17, 40, 9), (33, 5, 34, 45)]


@pytest.fixture(autouse=True)
def _all_is_large():
    with cg.fusion(True), small_bytes(0):
        yield


def rolled(xp, x):
    return sum(xp.roll(x, shift, axis) * shift for axis in range(x.ndim) for shift in (1, -2))


def walled(xp, x):
    inner = (slice(1, -1),) * x.ndim
    y = x * 2
    y[inner] = x[2:][(slice(None), *inner[1:])] - x[..., :-2][inner[:-1]] + x[inner]
    y[0], y[..., -1] = 5, x[..., 0]
    return y


def halved(xp, x):
    y = xp.roll(x, 1, 0)
    y[: len(x) // 2] += 1
    y[..., 1:] -= x[..., :-1]
    return y


def inside_only(xp, x):
    return x[2:, 1:-1] - x[:-2, 1:-1] + x[1:-1, 2:] * x[1:-1, :-2]


def patched(xp, x):
    x[len(x) // 2] = 9
    x[1:, :-1] += 3
    return x


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("program", [rolled, walled, halved, inside_only, patched])
def test_stencils(program, shape, dtype):
    host = np.random.default_rng(0).integers(-99, 99, shape).astype(dtype)
    assert_same(program(cg, cg.array(host)), program(np, host))


def test_a_patch_ends_with_its_last_row():
    host = np.arange(70.0 * 90).reshape(70, 90)
    x, y = cg.asarray(host), cg.array(-host)
    y[:33] = cg.roll(x, 1, 1)[:33]
    assert_same(y, np.vstack([np.roll(host, 1, 1)[:33], -host[33:]]))


def test_these_take_the_template_with_two_paths():
    assert "cg_map_columns" in str(cg.explain(rolled(cg, cg.asarray(np.ones(SHAPES[0], "f")))))


@pytest.mark.parametrize(
    "program",
    [
        lambda view, x: view(x.ravel(), 20).sum(1),
        lambda view, x: view(x, (3, 3)).max((2, 3)),
        lambda view, x: (view(x, (5, 5)) * x[:5, :5]).sum((2, 3)),
    ],
)
def test_each_sliding_window_goes_to_one_thread(program):
    host = np.random.default_rng(0).integers(-99, 99, (60, 70)).astype(float)
    got = program(cg.lib.stride_tricks.sliding_window_view, cg.asarray(host))
    assert "1 kernel\n  cg_map" in str(cg.explain(got))
    assert_same(got, program(np.lib.stride_tricks.sliding_window_view, host))
