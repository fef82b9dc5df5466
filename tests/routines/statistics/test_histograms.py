"""bincount and the histograms."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

VALUES = sample(3000, "float64")
LABELS = np.random.default_rng(0).integers(0, 9, 3000)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_bincount_of_every_width(dtype):
    compare(lambda xp, x: xp.bincount(x), LABELS.astype(dtype))


@pytest.mark.parametrize("bins", [1, 300, 4096, 8192, 8193])
def test_bincount_with_few_bins_and_many(bins):
    labels = np.random.default_rng(1).integers(0, bins, 70_001)
    compare(lambda xp, x: xp.bincount(x), labels)
    compare(lambda xp, x: xp.bincount(x[1:], x[:-1] / 4), labels)


@pytest.mark.parametrize("minlength", [5, 9, 12])
def test_a_long_bincount_may_outgrow_its_minlength(minlength):
    labels = np.tile(LABELS, 350)
    compare(lambda xp, x: xp.bincount(x, minlength=minlength), labels)
    compare(lambda xp, x: xp.bincount(x, x < 5, minlength), labels)


def test_a_long_bincount_refuses_a_negative_number():
    labels = cg.zeros(2**20, "int64")
    labels[77] = -3
    with pytest.raises(ValueError, match="-3"):
        cg.bincount(labels, minlength=4)


@pytest.mark.parametrize(
    ("dtype", "ends", "bins"),
    [
        ("float64", (-6.0, 6.0), 64),
        ("float64", (0.1, 0.7), 1000),
        ("float32", (-0.3, 1.1), 77),
        ("float32", (np.float64(0.1), np.float64(0.7)), 6),
        ("float32", (1000.0, 1000.01), 100),
        ("float16", (-1, 1), 30),
        ("int32", (-7, 1000), 19),
        ("uint8", (0, 255), 256),
    ],
)
def test_values_at_the_edges_fall_in_numpys_bins(dtype, ends, bins):
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, ends).astype(dtype)
    if edges.dtype.kind == "f":
        near = [np.nextafter(edges, edges.dtype.type(side)) for side in (-np.inf, np.inf)]
        near.append(np.array([np.nan, np.inf, -np.inf, np.finfo(dtype).max], dtype))
    else:
        near = [edges - 1, edges + 1]
    compare(lambda xp, x: xp.histogram(x, bins, ends), np.concatenate([edges, *near]))


def test_a_histogram_with_a_range_reads_its_data_once_and_does_not_wait():
    x = cg.array(VALUES)
    with counting() as moved:
        counts, _ = cg.histogram(x * 2, 64, (-6.0, 6.0))
        cg.evaluate(counts)
    assert moved["bytes_downloaded"] == 0
    assert moved["launches"] == 2  # One clears the counts.
    assert_same(counts, np.histogram(VALUES * 2, 64, (-6.0, 6.0))[0])


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x, k: xp.bincount(k, x),
        lambda xp, x, k: xp.bincount([1, 3], [2, 5], 6),
        lambda xp, x, k: xp.bincount(k[:0], minlength=2),
        lambda xp, x, k: xp.histogram(x),
        lambda xp, x, k: xp.histogram(x.reshape(30, 100).T, density=True),
        lambda xp, x, k: xp.histogram(k, 4),
        lambda xp, x, k: xp.histogram(x[:0]),
        lambda xp, x, k: xp.histogram(x[0], 3),
        lambda xp, x, k: xp.histogram([1, 2, 1], [0, 1, 2, 3]),
        lambda xp, x, k: xp.histogram(x, 5, (x.min(), x.max() / 2)),
        lambda xp, x, k: xp.histogram(x, [-np.inf, -1, 0, 0, 0.1, 1.5]),
        lambda xp, x, k: xp.histogram(x, [-1, -0.1, 1]),
        lambda xp, x, k: xp.histogram(k, xp.arange(1, 8)),
        lambda xp, x, k: xp.histogram(x, xp.arange(5000) ** 2 / 2**24),
        lambda xp, x, k: xp.histogram(k + 2**60, [2**60, 2**60 + 3, 2**60 + 6]),
        lambda xp, x, k: xp.histogram(x, [0.5]),
        lambda xp, x, k: xp.histogram(x, weights=k),
        lambda xp, x, k: xp.histogram(x, weights=x + 3, density=True),
        lambda xp, x, k: xp.histogram(x, weights=x * 1j),
        lambda xp, x, k: xp.histogram(x, weights=k.astype("float32")),
        lambda xp, x, k: xp.histogram2d(x, k),
        lambda xp, x, k: xp.histogram2d(x, x[::-1], (3, 4), [(-1, 1), (0, 1)], True, k),
        lambda xp, x, k: xp.histogram2d(x, x[::-1], [-1, 0, 2]),
        lambda xp, x, k: xp.histogram2d(x[:0], x[:0], 2),
        lambda xp, x, k: xp.histogramdd(x.reshape(-1, 3), [2, [-1, 0.8, 1], 3]),
        lambda xp, x, k: xp.histogramdd([x, k], 3, [None, (2, 5)]),
        lambda xp, x, k: xp.histogramdd(x),
    ],
)
def test_results(scenario):
    compare(scenario, VALUES, LABELS, rtol=1e-11)


@pytest.mark.parametrize("rule", "auto doane fd rice scott sqrt stone sturges".split())
def test_rules_for_the_number_of_bins(rule):
    skewed = np.random.default_rng(2).gamma(3, size=500)
    compare(lambda xp, x: xp.histogram_bin_edges(x, rule), skewed)
    compare(lambda xp, x: xp.histogram_bin_edges(x, rule, (1, 5)), skewed)
    compare(lambda xp, x: xp.histogram_bin_edges(x * 0, rule), skewed)


def test_integers_get_no_bins_narrower_than_one():
    compare(lambda xp, k: xp.histogram(k, "sqrt"), LABELS)


def test_bools_count_as_uint8():
    with pytest.warns(RuntimeWarning, match="bool"):
        assert cg.histogram(cg.array([True, False, True]), 2)[0].tolist() == [1, 2]


def test_bfloat16_counts_as_float32():
    host = VALUES.astype(cg.bfloat16)
    assert_same(cg.histogram(cg.array(host)), np.histogram(host.astype("float32")))


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x: xp.bincount(x),
        lambda xp, x: xp.bincount([1, -1]),
        lambda xp, x: xp.bincount([[1]]),
        lambda xp, x: xp.bincount([1], minlength=-1),
        lambda xp, x: xp.bincount([1], x),
        lambda xp, x: xp.bincount([1], xp.array([1j])),
        lambda xp, x: xp.histogram(x, 0),
        lambda xp, x: xp.histogram(x, 2.5),
        lambda xp, x: xp.histogram(x, "some"),
        lambda xp, x: xp.histogram(x, "auto", weights=x),
        lambda xp, x: xp.histogram(x, [[1, 2]]),
        lambda xp, x: xp.histogram(x, xp.array([2, 1])),
        lambda xp, x: xp.histogram(x, range=(2, 1)),
        lambda xp, x: xp.histogram(x, range=(0, np.inf)),
        lambda xp, x: xp.histogram(x * np.nan),
        lambda xp, x: xp.histogram(x, 99, (1, 1 + 1e-15)),
        lambda xp, x: xp.histogram(x, weights=x[1:]),
        lambda xp, x: xp.histogram2d(x, x[1:]),
        lambda xp, x: xp.histogramdd([x, x], [1, 2, 3]),
        lambda xp, x: xp.histogramdd([x, x], range=[(0, 1)]),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, VALUES)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("fixed", [False, True])
def test_bincount_weighs_numbers_in_range_by_construction_in_double(dtype, fixed):
    host = np.random.default_rng(0).integers(0, 100, (2, 5000))
    weights = host[1].astype(dtype)
    labels, given = cg.asarray(host[0]) % 3, cg.asarray(weights)
    with cg.deterministic(fixed):
        got = cg.bincount(labels[::-2], given[::2], 4)
    assert_same(got, np.bincount(host[0, ::-2] % 3, weights[::2], 4))
    with pytest.raises(ValueError, match="weights have shape"):
        cg.bincount(labels, given[:1], 4)
    with pytest.raises(TypeError, match="must be real"):
        cg.bincount(labels, given * 1j, 4)


def test_bincount_of_numbers_in_range_by_construction_does_not_wait():
    host = np.random.default_rng(0).random((500, 6))
    labels = cg.asarray(host).argmin(axis=1)
    with cg.forbid_transfers():
        counts = cg.bincount(labels, minlength=7)
    assert_same(counts, np.bincount(host.argmin(axis=1), minlength=7))
    assert_same(cg.bincount(labels, minlength=5), np.bincount(host.argmin(axis=1)))
