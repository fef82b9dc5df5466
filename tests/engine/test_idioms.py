"""Common ways of writing NumPy cost what hand-written kernels would, at any size.

A pass is as many bytes as the first input has. Every result has the same bits with fusion off.
"""

import itertools
import math
import sys

import numpy as np
import pytest
from helpers import assert_same, run_python, small_bytes, tolerance

import cgpuarray as cg

SIDE = 96
GRID = (SIDE, SIDE)
IDIOMS = {}


def costs(*shapes, dtype="float64", **most):
    """Register a function of `xp` and arrays of these shapes, with the most that it may spend."""

    def register(program):
        IDIOMS[program.__name__] = program, shapes, dtype, most
        return program

    return register


@costs(GRID, GRID, GRID, launches=1, passes=4)
def rational_fit(xp, x, y, z):
    """Some 400 operations, on a few parts that are each used again and again."""
    root, second, third = xp.sqrt(x), y * y, y**3
    above = below = 2.0
    for n in range(2, 22):
        above = above + z * (n / 90 + root * (n / 400 - second / 300) + x * (third / 900 - 0.1 / n))
        below = below + y * (0.1 / n + z * (n / 800 + root / 200) + third * x / 300)
    return [above / below]


@costs(GRID, GRID, GRID, launches=1, passes=7)
def results_that_share_locals(xp, density, momentum, energy):
    velocity = momentum / density
    pressure = (3 * energy - density * velocity**2 / 2) / 3
    wave = xp.sqrt(abs(pressure) * 1.5 / density)
    flux = momentum * velocity + pressure
    return [velocity - wave, velocity + wave, flux, velocity * (pressure + energy)]


@costs(GRID, launches=2, passes=1.1, waits=0)
def summary_statistics(xp, x):
    return [x.mean(), x.std(), x.max(), x.argmax(), x.min(), (x * x).sum()]


@costs(GRID, dtype="float32", launches=1, passes=2)
def softmax_and_norm(xp, x):
    def along_rows(reduce, a):
        return reduce(a, axis=1, keepdims=True)

    weights = xp.exp(x - along_rows(xp.max, x))
    y = weights / along_rows(xp.sum, weights) + x
    centre = along_rows(xp.mean, y)
    return [(y - centre) / xp.sqrt(1e-6 + along_rows(xp.mean, (y - centre) ** 2))]


@costs((*GRID, 3), launches=1, passes=2)
def reflections(xp, rays):
    norm = xp.sqrt((rays * rays).sum(2, keepdims=True))
    direction = rays / norm
    return [norm / 8 + rays - direction * 2 * (direction * rays).sum(2, keepdims=True)]


@costs(GRID, launches=2, passes=4)
def a_path_and_its_extremes(xp, price):
    highest, total = price, 0
    for step in range(32):
        price = price * xp.exp(xp.sin(price + step) / 64)
        highest, total = xp.maximum(highest, price), total + price
    return [price, (total * (highest < 3)).mean()]


@costs(GRID, launches=6, passes=12.5)
def padded_stencils(xp, x):
    for mode in ("edge", "wrap", "reflect") * 2:
        wide = xp.pad(x, 1, mode)
        x = x + (wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2] - 4 * x) / 8
    return [x]


@costs(GRID, passes=26)
def avalanche(xp, x):
    grains = (x * 9).astype("int64")
    for _ in range(6):
        spilled = grains // 4
        grains %= 4
        grains[1:] += spilled[:-1]
        grains[:-1] += spilled[1:]
        grains[:, 1:] += spilled[:, :-1]
        grains[:, :-1] += spilled[:, 1:]
    return [grains]


@costs(GRID, launches=4, passes=8)
def change_since_a_copy(xp, x):
    for _ in range(4):
        before = x.copy()
        x[1:-1] = (before[2:] + before[:-2]) / 2
        float(abs(x - before).max())
    return [x]


@costs(GRID, GRID, GRID, GRID, launches=1, passes=7)
def adam(xp, x, mean, spread, slope):
    mean *= 0.8
    mean += slope * 0.2
    spread *= 0.99
    spread += slope**2 * 0.01
    x -= mean / (1e-7 + xp.sqrt(spread)) * 0.1
    return [x, mean, spread]


@costs(GRID, GRID, GRID, GRID, launches=3, passes=12, waits=0)
def conjugate_gradient_turn(xp, x, residual, direction, image):
    before = (residual * residual).sum()
    length = before / (direction * image).sum()
    x += direction * length
    residual -= image * length
    direction[...] = direction * ((residual * residual).sum() / before) + residual
    return [x, residual, direction]


@costs(GRID, GRID, launches=3, passes=4.6, waits=2)
def both_sides_of_a_mask(xp, x, y):
    high = x > 1
    x[high] = y[high] / 4 + xp.log(x[high])
    x[~high] *= 3
    return [x]


@costs((*GRID, 9), launches=1, passes=2)
def lattice_streaming(xp, f):
    for c, (down, across) in enumerate(itertools.product((1, 0, -1), repeat=2)):
        f[..., c] = xp.roll(f[..., c], across, 1)
        f[..., c] = xp.roll(f[..., c], down, 0)
    return [f]


@costs(GRID, GRID, launches=1, passes=3)
def fluxes_in_scratch_arrays(xp, height, wind):
    down, across, result = xp.zeros_like(height), xp.zeros_like(height), xp.empty_like(height)
    down[:-1] = xp.where(wind[:-1] > 1, height[:-1], height[1:]) * wind[:-1]
    across[:, :-1] = (height[:, 1:] - height[:, :-1]) / 8
    result[:] = height
    result[1:] -= (down[1:] - down[:-1]) / 64
    result[:, 1:] += (across[:, 1:] - across[:, :-1]) / 64
    return [result]


@costs(GRID, launches=12, passes=24)
def fluxes_made_once(xp, u):
    down, across = xp.zeros((SIDE + 1, SIDE)), xp.zeros((SIDE, SIDE + 1))
    for _ in range(12):
        down[1:-1] = u[1:] - u[:-1]
        across[:, 1:-1] = u[:, 1:] - u[:, :-1]
        u += (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1]) / 8
    return [u]


@costs(GRID, GRID, GRID, launches=13, passes=29)
def fluxes_filled_again(xp, u, down, across):
    for _ in range(12):
        down[:-1] = u[1:] - u[:-1]
        down[-1] = 0
        across[:, :-1] = u[:, 1:] - u[:, :-1]
        across[:, -1] = 0
        u[1:, 1:] += (down[1:, 1:] - down[:-1, 1:] + across[1:, 1:] - across[1:, :-1]) / 8
    return [u]


@costs(GRID, GRID, launches=4, passes=12)
def smoothing_after_writes_with_steps(xp, u, f):
    fine, coarse = xp.zeros(GRID), f[: SIDE // 2 - 1, : SIDE // 2 - 1]
    for i, j in itertools.product((1, 2), repeat=2):
        fine[i : SIDE - 1 : 2, j : SIDE - 1 : 2] = coarse * i / j
    u += fine
    for _ in range(3):
        u[1:-1, 1:-1] = (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - f[1:-1, 1:-1]
        ) / 4
        u[0], u[-1] = -u[1], -u[-2]
        u[:, 0], u[:, -1] = -u[:, 1], -u[:, -2]
    return [u]


@costs((SIDE * 4, 30), (SIDE * 4, 30), passes=5)
def elimination_along_short_rows(xp, a, b):
    for k in range(1, 30):
        pivot = 1 / xp.sqrt(xp.exp(a[:, k] / 4) + xp.log1p(a[:, k - 1] ** 2) + xp.cos(b[:, k]) ** 2)
        a[:, k] *= pivot
        b[:, k] = (b[:, k] - b[:, k - 1] / 4) * pivot
    return [a, b]


@costs(GRID, GRID, passes=2)
def nearest_in_batches(xp, points, sites):
    points, sites = points[:8].ravel(), sites[0]
    which, distance = xp.empty(points.size, int), xp.empty(points.size)
    for start in range(0, points.size, SIDE):
        rows = slice(start, start + SIDE)
        gap = points[rows, None] - sites
        table = xp.arcsin(xp.sqrt(xp.sin(gap / 2) ** 2 + xp.cos(gap) * xp.sin(gap / 3) ** 2))
        which[rows], distance[rows] = table.argmin(axis=1), table.min(axis=1)
    return [which, distance]


@costs(GRID, launches=30, passes=89)
def glow_that_masks_feed(xp, u):
    glow = xp.zeros(GRID)
    for _ in range(30):
        u = (xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)) / 4
        glow[glow > 0.25] = 0.25
        glow *= 0.875
        glow[u > 1] = 1
    return [u, glow]


@costs(GRID, GRID, launches=16, passes=48)
def poisson_with_walls(xp, u, charge):
    for _ in range(16):
        v = u.copy()
        around = v[:-2, 1:-1] + v[2:, 1:-1] + v[1:-1, :-2] + v[1:-1, 2:]
        u[1:-1, 1:-1] = 0.25 * around - charge[1:-1, 1:-1] / 64
        u[:, 0] = u[:, 1]
        u[-1] = u[-2]
        u[:, -1] = u[:, -2]
        u[0] = 0
    return [u]


@costs(GRID, launches=1, passes=2.1, waits=0)
def taps_from_the_host(xp, x):
    total = 0
    for shift, tap in zip(xp.array([2, 1, 0, -1]), xp.array([0.0, 0.2, 0.5, 0.3]), strict=True):
        if tap:
            total = total + xp.roll(x, shift, 1) * tap
    return [total]


@costs((*GRID, 12), (*GRID, 12), launches=2, passes=7)
def tridiagonal_sweeps(xp, right, diagonal):
    for n in range(1, 12):
        factor = 0.125 / diagonal[..., n - 1]
        diagonal[..., n] -= factor * 0.125
        right[..., n] -= factor * right[..., n - 1]
    right[..., 11] /= diagonal[..., 11]
    for n in reversed(range(11)):
        right[..., n] = (right[..., n] - right[..., n + 1] * 0.125) / diagonal[..., n]
    return [right, diagonal]


@costs(GRID, launches=10, passes=20.1)
def relaxation_with_a_test(xp, field):
    for _ in range(10):
        relaxed = field.copy()
        relaxed[1:-1] = (field[2:] + field[:-2]) / 2
        if abs(relaxed - field).max() < 1e-9:
            break
        field = relaxed
    return [field]


@costs((3, *GRID), launches=1, passes=2, waits=0)
def channels_by_list(xp, image):
    image = image * 2
    image[[1, 2]] -= 1
    return [image[[2, 1, 0]] + 1]


# The passes are shared only by a matrix that is large for the device.
@costs((1024, 1024), (1024,), (1024,), launches=20, passes=11, waits=0)
def sinkhorn(xp, kernel, marginal, v):
    for _ in range(10):
        v = 1 / (kernel.T @ (marginal / (kernel @ v)))
    return [v]


@costs(*[GRID] * 20, launches=40, compiles=8)
def twenty_species(xp, *amounts):
    for _ in range(20):
        amounts = [
            x + (amounts[n - 2] * amounts[n - 9] - amounts[n - 5] * x) * 0.008
            for n, x in enumerate(amounts)
        ]
    return amounts


@costs(GRID, GRID, compiles=12)
def a_path_that_never_repeats(xp, x, y):
    for branch in np.random.default_rng(1).integers(3, size=300):
        if branch == 0:
            x = xp.sqrt(y * x)
        elif branch == 1:
            y = xp.maximum(x, y) - 1 / 1024
        else:
            x = (y + x) / 2
    return [x, y]


def inputs(name):
    _, shapes, dtype, _ = IDIOMS[name]
    rng = np.random.default_rng(0)
    return [rng.uniform(0.5, 1.5, shape).astype(dtype) for shape in shapes]


# An array of 96 by 96 doubles is to 8 KiB about what one of 1024 by 1024 is to the usual 1 MiB.
SIZES = {"small": 1 << 20, "large": 1 << 13}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", IDIOMS)
def test_idiom_keeps_to_its_costs(name, size):
    (program, _, dtype, most), hosts = IDIOMS[name], inputs(name)
    arrays = [cg.asarray(host) for host in hosts]
    with small_bytes(SIZES[size]):
        with cg.fusion(True), cg.profile() as profile:
            results = program(cg, *arrays)
        with cg.fusion(False):
            unfused = program(cg, *map(cg.asarray, hosts))
    assert profile.total.launches <= most.get("launches", math.inf)
    assert profile.total.waits <= most.get("waits", math.inf)
    if size == "large":  # Small arrays cost launches, and their traffic does not count.
        assert round(profile.total.bytes_moved / hosts[0].nbytes, 1) <= most.get("passes", math.inf)
    assert_same(results, [x.get() for x in unfused])
    closeness = 100 * tolerance(dtype)
    assert_same(results, program(np, *hosts), rtol=closeness, atol=closeness)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", [name for name in IDIOMS if "compiles" in IDIOMS[name][3]])
def test_a_first_run_meets_no_compile_storm(name, size, tmp_path):
    source = f"""
        import sys
        sys.path[:0] = {sys.path!r}
        from test_idioms import IDIOMS, cg, inputs

        cg._core._set_small_bytes({SIZES[size]})
        cg.evaluate(*IDIOMS[{name!r}][0](cg, *map(cg.asarray, inputs({name!r}))))
        print(cg.stats()["compiles"])
    """
    done = run_python(source, CGPUARRAY_CACHE_DIR=tmp_path, CGPUARRAY_FUSION=None)
    assert 0 < int(done.stdout) <= IDIOMS[name][3]["compiles"]
