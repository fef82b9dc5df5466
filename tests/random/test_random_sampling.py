"""Philox4x32: permutations, samples, and the distributions of vectors."""

import collections
import itertools

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare_errors, counter_based, counting, sample
from scipy import stats

import cgpuarray as cg

DRAWS = 40_000
UNLIKELY = 1e-4  # The seeds are fixed, so a test never fails by chance.


@pytest.fixture
def rng():
    return counter_based(11)


def assert_rows_fit(rows, probabilities):
    """A chi-square test of whole rows, against a dict of the probability of each."""
    seen = collections.Counter(map(tuple, rows))
    assert set(seen) <= set(probabilities)
    expected = np.array(list(probabilities.values())) * len(rows)
    assert stats.chisquare([seen[row] for row in probabilities], expected).pvalue > UNLIKELY


def compositions(total, parts):
    return [row for row in itertools.product(range(total + 1), repeat=parts) if sum(row) == total]


def test_every_order_is_equally_likely(rng):
    orders = dict.fromkeys(itertools.permutations(range(4)), 1 / 24)
    rows = cg.broadcast_to(cg.arange(4), (DRAWS, 4))
    assert_rows_fit(rng.permuted(rows, axis=1).tolist(), orders)
    assert_rows_fit(rng.permuted(rows.T, axis=0).T.tolist(), orders)
    assert_rows_fit([rng.permutation(4).tolist() for _ in range(500)], orders)


@pytest.mark.parametrize("layout", ["contiguous", "reversed", "transposed"])
@pytest.mark.parametrize("axis", [0, -1])
def test_slices_move_whole_and_in_one_order(layout, axis):
    host = sample((30, 20))
    want = host.take(counter_based(0).permutation(host.shape[axis]).get(), axis)
    x = LAYOUTS[layout](cg, host)
    assert_same(counter_based(0).permutation(x, axis), want)
    assert_same(x, host)
    view = x[...]
    assert counter_based(0).shuffle(x, axis) is None
    assert_same(view, want)
    counter_based(0).shuffle(host, axis)
    np.testing.assert_array_equal(host, want)


def test_a_list_of_anything_is_shuffled_in_place():
    items, letters = list("abcdefgh"), "abcdefgh"
    counter_based(0, cg, "RandomState").shuffle(items)
    assert items == [
        letters[i] for i in counter_based(0, cg, "RandomState").permutation(8).tolist()
    ]


def test_permuted_keeps_the_elements(rng):
    host = np.arange(600).reshape(20, 30)
    x = cg.asarray(host)
    assert rng.permuted(x, out=x) is x
    assert (x.get() != host).mean() > 0.9
    np.testing.assert_array_equal(np.sort(x.get(), None), host.ravel())


@pytest.mark.parametrize(
    "scenario",
    [
        lambda r: r.permutation(0),
        lambda r: r.permutation([]),
        lambda r: r.permutation(np.int8(3)),
        lambda r: r.permuted(np.ones((0, 3), "float32"), axis=1),
        lambda r: r.choice(5),
        lambda r: r.choice(5, ()),
        lambda r: r.choice(0, (2, 0)),
        lambda r: r.choice([], 0, False),
        lambda r: r.choice([1.5, 2.5]),
        lambda r: r.choice(range(9), (2, 3), False),
        lambda r: r.choice(3, p=np.array([0.3, 0.3, 0.4], "float16")),
        lambda r: r.choice(3, replace=False, p=[0, 1, 0]),
        lambda r: r.choice(np.ones((2, 3, 4), "float32")),
        lambda r: r.choice(np.ones((2, 3, 4), "float32"), (5, 6), axis=1),
        lambda r: r.choice(np.ones((2, 3, 4), "float32"), 2, False, axis=-1, shuffle=False),
        lambda r: r.dirichlet([1, 2]),
        lambda r: r.dirichlet([1, 2], (3, 0)),
        lambda r: r.dirichlet([], 2),
        lambda r: r.multinomial(3, [1]),
        lambda r: r.multinomial(3, [0.5, 0.2, 0.3], (2, 0)),
        lambda r: r.multinomial([[3], [4]], [[0.5, 0.5]] * 3),
        lambda r: r.multinomial([3, 4], [0.5, 0.5], (3, 2)),
        lambda r: r.multivariate_hypergeometric([], 0, 2),
        lambda r: r.multivariate_hypergeometric([4], 2),
        lambda r: r.multivariate_hypergeometric([4, 2, 1], 2, (2, 3), "count"),
        lambda r: r.multivariate_normal([0, 1], np.eye(2)),
        lambda r: r.multivariate_normal([0, 1], np.eye(2), (3, 0)),
    ],
)
def test_shapes_and_dtypes_are_numpys(scenario, rng):
    got, want = scenario(rng), np.asarray(scenario(np.random.default_rng(0)))
    assert isinstance(got, cg.ndarray)
    assert (got.get().shape, got.dtype) == (want.shape, want.dtype)


def test_choice_with_replacement(rng):
    items, p = [10, 20, 30, 40, 50], [0, 0.2, 0, 0.8, 0]
    assert_rows_fit(rng.choice(items, (DRAWS, 1)).tolist(), {(item,): 0.2 for item in items})
    assert_rows_fit(
        rng.choice(items, (DRAWS, 1), p=cg.asarray(p)).tolist(), {(20,): 0.2, (40,): 0.8}
    )


def test_weighted_choice_without_replacement_is_one_draw_after_another(rng):
    p = [0.5, 0, 0.3, 0.2]
    pairs = {(i, j): p[i] * p[j] / (1 - p[i]) for i, j in itertools.permutations((0, 2, 3), 2)}
    assert_rows_fit([rng.choice(4, 2, False, p).tolist() for _ in range(600)], pairs)


@pytest.mark.parametrize(("population", "size"), [(900, 900), (100_000, 25_000), (2**62, 900)])
def test_choice_without_replacement_from_any_population(population, size, rng):
    with counting() as moved:
        values = rng.choice(population, size, replace=False).get()
    assert moved["bytes_peak"] < 1000 * size
    assert len(set(values)) == size
    assert 0 <= values.min() and values.max() < population
    assert stats.kstest(values[: size // 2] / population, "uniform").pvalue > UNLIKELY


def test_multinomial_fits(rng):
    p = [0.1, 0, 0.25, 0.3, 0.35]
    rows = {row: stats.multinomial(4, p).pmf(row) for row in compositions(4, 5) if row[1] == 0}
    # The last probability is what the others leave, whatever is given.
    assert_rows_fit(rng.multinomial(4, [*p[:-1], 0], DRAWS).tolist(), rows)
    assert_same(
        rng.multinomial([[5], [7]], cg.eye(3)), np.multiply.outer([5, 7], np.eye(3, dtype=int))
    )


def test_multinomial_of_many_outcomes_takes_few_launches(rng):
    with counting() as moved:
        counts = rng.multinomial(10**6, np.full(5000, 1 / 5000)).get()
    assert moved["launches"] < 100
    assert counts.sum() == 10**6
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_multivariate_hypergeometric_fits(rng):
    oracle = stats.multivariate_hypergeom([3, 0, 5, 2, 4], 5)
    rows = {row: p for row in compositions(5, 5) if (p := oracle.pmf(row)) > 0}
    assert_rows_fit(rng.multivariate_hypergeometric([3, 0, 5, 2, 4], 5, DRAWS).tolist(), rows)


def test_dirichlet_fits(rng):
    alpha = np.array([0.3, 2, 7])
    values = rng.dirichlet(alpha, DRAWS).get()
    np.testing.assert_allclose(values.sum(1), 1)
    for column, a in zip(values.T, alpha, strict=True):
        assert stats.kstest(column, stats.beta(a, alpha.sum() - a).cdf).pvalue > UNLIKELY


def test_dirichlet_with_vanishing_concentrations(rng):
    corners = rng.dirichlet([1e-30, 0, 3e-30], DRAWS).tolist()
    assert_rows_fit(corners, {(1, 0, 0): 0.25, (0, 0, 1): 0.75})
    assert_same(rng.dirichlet([0, 0, 0], 2), np.zeros((2, 3)))


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal_fits(method, rng):
    mean, cov = np.array([1, -2, 0]), np.array([[4, 1.5, -1], [1.5, 2, 0.3], [-1, 0.3, 1]])
    values = rng.multivariate_normal(mean, cov, DRAWS, "raise", method=method).get()
    white = np.linalg.solve(np.linalg.cholesky(cov), (values - mean).T)
    assert stats.kstest(white.ravel(), "norm").pvalue > UNLIKELY
    np.testing.assert_allclose(np.cov(white), np.eye(3), atol=6 / DRAWS**0.5)


@pytest.mark.parametrize("method", ["svd", "eigh"])
def test_singular_and_indefinite_covariances(method, rng):
    values = rng.multivariate_normal([0, 0], [[1, 1], [1, 1]], 50, "raise", method=method).get()
    np.testing.assert_allclose(values[:, 0], values[:, 1], atol=1e-6)
    with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], method=method)
    rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid="ignore", method=method)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda r: r.choice([1, 2, 3], 9, p=[0.2, 0.3, 0.5]),
        lambda r: r.permutation([[1, 2], [3, 4], [5, 6]]),
        lambda r: r.dirichlet([1, 2], 3),
        lambda r: r.multinomial(9, [0.5, 0.5], 3),
        lambda r: r.multivariate_normal([0, 1], [[2, 1], [1, 2]], 3),
    ],
)
def test_random_state_draws_as_a_generator_does(scenario):
    legacy = cg.random.RandomState(cg.random.Philox4x32(1))
    assert_same(scenario(legacy), scenario(counter_based(1)).get())


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, r: r.permutation(2.5),
        lambda xp, r: r.permutation(xp.ones(3), 1),
        lambda xp, r: r.permuted(xp.ones(3), out=xp.ones(4)),
        lambda xp, r: r.permuted(xp.ones(3), out=xp.ones(3, "int64")),
        lambda xp, r: r.shuffle(xp.broadcast_to(xp.ones(1), 3)),
        lambda xp, r: r.shuffle(xp.asarray(3)),
        lambda xp, r: r.shuffle([1, 2], 1),
        lambda xp, r: r.shuffle((1, 2)),
        lambda xp, r: r.choice(0),
        lambda xp, r: r.choice([]),
        lambda xp, r: r.choice(2.5),
        lambda xp, r: r.choice(3, 4, False),
        lambda xp, r: r.choice(3, -1),
        lambda xp, r: r.choice(3, p=[0.5, 0.5]),
        lambda xp, r: r.choice(2, p=[[0.5, 0.5]]),
        lambda xp, r: r.choice(2, p=xp.asarray([0.5, 0.6])),
        lambda xp, r: r.choice(2, p=xp.asarray([-0.5, 1.5])),
        lambda xp, r: r.choice(2, p=[np.nan, 1]),
        lambda xp, r: r.choice(2, 2, False, xp.asarray([0.0, 1])),
        lambda xp, r: xp.random.choice(xp.ones((2, 2))),
        lambda xp, r: r.dirichlet([1, -1]),
        lambda xp, r: r.dirichlet([[1, 1]]),
        lambda xp, r: xp.random.dirichlet([1, 0]),
        lambda xp, r: r.multinomial(-1, [1]),
        lambda xp, r: r.multinomial(1, []),
        lambda xp, r: r.multinomial(1, xp.asarray([0.7, 0.7, 0])),
        lambda xp, r: r.multinomial(1, [np.nan, 0.5]),
        lambda xp, r: r.multinomial([1, 2], [0.5, 0.5], 3),
        lambda xp, r: r.multivariate_hypergeometric([1, 2], 4),
        lambda xp, r: r.multivariate_hypergeometric([1, 2], 1.5),
        lambda xp, r: r.multivariate_hypergeometric([1, -2], 0),
        lambda xp, r: r.multivariate_hypergeometric([1.5], 0),
        lambda xp, r: r.multivariate_hypergeometric([10**9], 1),
        lambda xp, r: r.multivariate_hypergeometric([1], 1, method="other"),
        lambda xp, r: r.multivariate_normal([0], xp.ones((2, 2))),
        lambda xp, r: r.multivariate_normal([0, 0], xp.ones((2, 3))),
        lambda xp, r: r.multivariate_normal([0j], [[1]]),
        lambda xp, r: r.multivariate_normal([0], [[-1]], check_valid="raise"),
        lambda xp, r: r.multivariate_normal([0], [[-1]], method="cholesky"),
        lambda xp, r: r.multivariate_normal([0], [[1]], check_valid="other"),
    ],
)
def test_errors_are_numpys(scenario):
    compare_errors(lambda xp: scenario(xp, counter_based(0, xp)))
