"""Least squares with many rows and few columns, which a tree of small factorizations reduces."""

import numpy as np
import pytest
from helpers import assert_same

import cgpuarray as cg

EPS = np.finfo(float).eps


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def fits(a, b, rcond=None):
    got = cg.linalg.lstsq(cg.asarray(a), cg.asarray(b), rcond)
    return got, np.linalg.lstsq(a, b, rcond)


def assert_same_fit(got, want, rtol=1e-11):
    assert cg.isscalar(got[2])
    for ours, numpys in zip(got, want, strict=True):
        assert_same(ours, numpys, rtol=rtol, atol=rtol * np.max(abs(numpys), initial=0))


@pytest.mark.parametrize("rows", [65, 256, 2049, 70_001])
@pytest.mark.parametrize(("columns", "sides"), [(1, ()), (4, ()), (3, (2,)), (8, ()), (13, (3,))])
def test_results_are_numpys_after_one_wait(rows, columns, sides):
    a, b = normal(rows, columns), normal(rows, *sides)
    x, y = cg.asarray(a), cg.asarray(b)
    with cg.profile() as profile:
        got = cg.linalg.lstsq(x, y)
        assert int(got[2]) == columns
    assert profile.total.waits == 1
    assert_same_fit(got, np.linalg.lstsq(a, b))


@pytest.mark.parametrize(
    "operands",
    [
        lambda xp, x: (xp.asfortranarray(x[:, :4]), x[:, 8]),
        lambda xp, x: (x[::-2, 7::-2], x[::2, 8]),
        lambda xp, x: (x[:, :4] ** 2, xp.broadcast_to(x[0, 0], len(x))),
        lambda xp, x: ((9 * x[:, :4]).astype(int), x[:, 8] > 0),
        lambda xp, x: (x[:, :4], 1j * x[:, 8]),
        lambda xp, x: (x[:, :4].astype("f"), x[:, 8].astype("f")),
    ],
)
def test_layouts_and_dtypes(operands):
    x = normal(1000, 9)
    want = np.linalg.lstsq(*operands(np, x))
    got = cg.linalg.lstsq(*operands(cg, cg.asarray(x)))
    assert_same_fit(got, want, 1e3 * np.finfo(want[0].dtype).eps)


@pytest.mark.parametrize("condition", [1e4, 1e8, 1e11])
def test_the_error_grows_with_the_condition_and_not_with_its_square(condition):
    u, v = np.linalg.qr(normal(5000, 8)).Q, np.linalg.qr(normal(8, 8)).Q
    a, x = u * np.geomspace(1, 1 / condition, 8) @ v, normal(8)
    got, want = fits(a, a @ x)
    assert int(got[2]) == 8
    assert_same(got[3], want[3], rtol=0, atol=10 * EPS)
    assert np.linalg.norm(got[0].get() - x) < 2 * EPS * condition * np.linalg.norm(x)


@pytest.mark.parametrize(
    "mixture", [[1, 0, 0], [0, 0, 0], [0.1, 3, -7]], ids=["repeated", "zero", "combined"]
)
@pytest.mark.parametrize("place", [0, 3])
def test_dependent_columns_give_the_shortest_solution(mixture, place):
    a = np.c_[np.ones(9000), normal(9000, 2)]
    a[3000:6000, 1] = 0
    got, want = fits(np.insert(a, place, a @ mixture, 1), normal(9000))
    assert want[2] == 3
    assert_same_fit(got, want)


def test_zeros_and_a_cutoff():
    assert_same_fit(*fits(np.zeros((300, 4)), normal(300)))
    assert_same_fit(*fits(normal(300, 4), np.zeros(300)))
    assert_same_fit(*fits(normal(300, 4) * [1, 1e-2, 1e-4, 1e-6], normal(300), 1e-3))


@pytest.mark.parametrize(("left", "right"), [(1e300, 1e100), (1e-300, 1e-100), (1e-150, 1e150)])
def test_squares_may_be_out_of_range(left, right):
    a, b = normal(5000, 4), normal(5000)
    a[:2500] *= 1e-7
    x, residuals, rank, s = np.linalg.lstsq(a, b)
    got = cg.linalg.lstsq(cg.asarray(a * left), cg.asarray(b * right))
    assert_same_fit(got, (x * (right / left), residuals * right**2, rank, s * left))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_elements_that_are_not_finite(bad):
    for row, column in [(0, 0), (4999, 3), (2500, 1)]:
        a, b = normal(5000, 4), normal(5000, 2)
        b[row, 0] = bad
        x = cg.linalg.lstsq(cg.asarray(a), cg.asarray(b))[0].get()
        assert not np.isfinite(x[:, 0]).any()
        np.testing.assert_allclose(x[:, 1], np.linalg.lstsq(a, b[:, 1])[0], 1e-10)
        a[row, column] = bad
        with pytest.raises(np.linalg.LinAlgError):
            cg.linalg.lstsq(cg.asarray(a), cg.asarray(b[:, 1]))


def test_polyfit_waits_once():
    x, y = normal(20_000) + 5, normal(20_000, 1)[:, 0]
    points = cg.asarray(x), cg.asarray(y)
    with cg.profile() as profile:
        got = cg.polyfit(*points, 3)
    assert profile.total.waits == 1
    assert_same(got, np.polyfit(x, y, 3), rtol=1e-8)
