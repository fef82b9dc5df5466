"""Affine grids and grid sampling against SciPy, and their gradients against differences."""

import numpy as np
import pytest
import scipy.ndimage
from gradients import assert_gradients, assert_near, channels_last, is_channels_last
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray import nn


def affine_grid(theta, size, align_corners):
    ends = [1 if align_corners else 1 - 1 / n for n in size[2:]]
    lines = [np.linspace(-end, end, n) * (n > 1) for end, n in zip(ends, size[2:], strict=True)]
    points = [*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(size[2:])]
    return np.einsum("nij,j...->n...i", theta, np.array(points))


def grid_sample(x, grid, mode="bilinear", padding_mode="zeros", align_corners=False):
    sizes, unit = np.array(x.shape[2:]), (grid[..., ::-1] + 1) / 2
    points = np.moveaxis(unit * (sizes - 1) if align_corners else unit * sizes - 0.5, -1, 1)
    mirror = "mirror" if align_corners else "reflect"
    edge = {"zeros": "grid-constant", "border": "nearest", "reflection": mirror}[padding_mode]
    options = {"order": int(mode == "bilinear"), "mode": edge}
    pairs = zip(x, points, strict=True)
    return np.array([[scipy.ndimage.map_coordinates(c, p, **options) for c in i] for i, p in pairs])


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("size", [(2, 3, 4, 5), (2, 1, 3, 1, 4)])
def test_affine_grid(size, align_corners):
    theta = sample((2, len(size) - 2, len(size) - 1), "float64")
    want = affine_grid(theta, size, align_corners)
    assert_near(nn.affine_grid(theta, size, align_corners=align_corners), want, "float64")
    grad = sample(want.shape, "float64", 1)
    got = nn.affine_grid_grad(grad, align_corners=align_corners)
    assert_gradients([got], lambda theta: affine_grid(theta, size, align_corners), grad, theta)


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((5, 6), {}),
        ((5, 6), {"align_corners": True}),
        ((5, 6), {"padding_mode": "border"}),
        ((5, 6), {"padding_mode": "reflection"}),
        ((5, 6), {"padding_mode": "reflection", "align_corners": True}),
        ((5, 6), {"mode": "nearest"}),
        ((3, 4, 5), {}),
    ],
)
def test_grid_sample(sizes, options):
    x, grid = sample((2, 3, *sizes), "float64"), sample((2, *sizes[::-1], len(sizes)), "float64", 1)
    want = grid_sample(x, grid, **options)
    assert_near(nn.grid_sample(x, grid, **options), want, "float64")
    grad = sample(want.shape, "float64", 2)
    grads = nn.grid_sample_grad(grad, x, grid, **options)
    assert_gradients(grads, lambda *both: grid_sample(*both, **options), grad, x, grid)


def test_halves_in_channels_last():
    x, grad = sample((2, 2, 3, 5, 6), cg.bfloat16)
    grid = nn.affine_grid(sample((2, 2, 3), cg.bfloat16, 1), x.shape)
    wide = [a.astype(float) for a in (grad, x, grid.get())]
    y = nn.grid_sample(channels_last(x), grid)
    assert_near(y, grid_sample(*wide[1:]), cg.bfloat16)
    grads = nn.grid_sample_grad(grad, channels_last(x), grid)
    for got, want in zip(grads, nn.grid_sample_grad(*wide), strict=True):
        assert_near(got, want.get(), cg.bfloat16)
    assert is_channels_last(y) and is_channels_last(grads[0])


def test_wild_points_touch_nothing():
    x, grid = np.full((2, 3, 5, 6), np.nan), np.zeros((2, 6, 5, 2))
    grid[0, :3], grid[0, 3:], grid[1] = np.inf, -1e300, np.nan
    want = np.zeros((2, 3, 6, 5))
    want[1] = np.nan
    assert_same(nn.grid_sample(x, grid), want)
    assert_same(nn.grid_sample_grad(np.ones_like(want), x, grid)[0], np.zeros_like(x))


def test_empty_batch():
    x, theta, grid = np.zeros((0, 3, 5, 6)), np.zeros((0, 2, 3)), np.zeros((0, 5, 6, 2))
    assert_same([nn.affine_grid(theta, x.shape), nn.affine_grid_grad(grid)], [grid, theta])
    assert_same([nn.grid_sample(x, grid), *nn.grid_sample_grad(x, x, grid)], [x, x, grid])


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, r"it is \(2, 2\)", lambda x: nn.affine_grid(x[0, 0], x.shape)),
        (ValueError, r"not \(2, 2, 2\)", lambda x: nn.affine_grid_grad(x[0])),
        (ValueError, r"it is \(1, 2, 2, 2\)", lambda x: nn.grid_sample(x, x[:1])),
        (ValueError, r"input is \(\)", lambda x: nn.grid_sample(x[0, 0, 0, 0], x)),
        (ValueError, "no pixels", lambda x: nn.grid_sample(x[..., :0], x)),
        (ValueError, "'bicubic'", lambda x: nn.grid_sample(x, x, mode="bicubic")),
        (ValueError, "'wrap'", lambda x: nn.grid_sample(x, x, padding_mode="wrap")),
        (TypeError, "grid is float32", lambda x: nn.grid_sample(x, x.astype("float32"))),
        (ValueError, "grad has shape", lambda x: nn.grid_sample_grad(x[:1], x, x)),
    ],
)
def test_bad_input(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(cg.zeros((2, 2, 2, 2)))
