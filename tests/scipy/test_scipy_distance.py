"""cgpuarray.scipy.spatial.distance against SciPy's."""

import numpy as np
import pytest
from helpers import assert_same, counting, sample
from scipy.spatial import distance as theirs

import cgpuarray as cg
from cgpuarray.scipy.spatial import distance as ours

REAL = "braycurtis canberra chebyshev cityblock correlation cosine euclidean mahalanobis seuclidean"
BINARY = "dice hamming jaccard rogerstanimoto russellrao sokalsneath yule"


def check(name, *points, **options):
    got = getattr(ours, name)(*map(cg.asarray, points), **options)
    assert_same(got, getattr(theirs, name)(*points, **options), 1e-11, 1e-13)


@pytest.mark.parametrize("metric", [*REAL.split(), *BINARY.split(), "jensenshannon"])
def test_metrics(metric):
    a, b = abs(sample((70, 19), "float64")), abs(sample((9, 19), "float64", 1))
    if metric in BINARY:
        a, b = 1.0 * (a > 1), 1.0 * (b > 1)
    check("cdist", a, b, metric=metric)


@pytest.mark.parametrize("depth", [3, 19])
@pytest.mark.parametrize("metric", ["euclid", "chebyshev", "cosine"])
def test_condensed_and_weighted(metric, depth):
    x = sample((70, depth), "float32").astype(float)
    check("pdist", x, metric=metric)
    check("cdist", x, x[:9], metric=metric, w=np.arange(depth) / 2)


@pytest.mark.parametrize("depth", [3, 19])
def test_far_from_the_origin_and_in_any_layout(depth):
    a = np.asfortranarray(1e9 + sample((9, depth), "float64"))
    check("cdist", a, a[::-2], metric="sqeuclidean")
    check("cdist", a, a[:0])
    check("pdist", a[:1])


def test_minkowski_into_out():
    a, out = sample((9, 19), "float64"), cg.empty((9, 9))
    assert ours.cdist(a, a, "minkowski", p=3, out=out) is out
    assert_same(out, theirs.cdist(a, a, "minkowski", p=3), 1e-12)


def test_few_coordinates_fuse():
    a = cg.asarray(sample((9, 3), "float64"))
    with counting() as moved:
        cg.evaluate(cg.exp(-ours.cdist(a, a, "sqeuclidean")))
    assert moved["launches"] == 1 or not cg._core._fusion_enabled()


@pytest.mark.parametrize("n", [1, 2, 70])
def test_squareform(n):
    vector = sample(n * (n - 1) // 2, "float64")
    check("squareform", vector)
    check("squareform", theirs.squareform(vector))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ours.cdist(x, x[:, 1:]), "columns"),
        (lambda x: ours.pdist(x[0]), "2-dimensional"),
        (lambda x: ours.pdist(x, "nearness"), "Unknown"),
        (lambda x: ours.pdist(x, w=[1, -1]), "non-negative"),
        (lambda x: ours.squareform(x[0]), "size"),
        (ours.squareform, "diagonal"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(cg.ones((2, 2)))


def test_a_function_as_the_metric():
    def metric(u, v, scale):
        return scale * (u ^ v).sum() + u[0]

    x = np.arange(15).reshape(5, 3)
    for points in (x, x[:1], x[:0]):
        check("cdist", points, x[::-2], metric=metric, scale=0.5)
        check("cdist", x, points, metric=lambda u, v: 2)
        check("pdist", points, metric=metric, scale=2)
    check("pdist", x * 1j, metric=lambda u, v: abs(u - v).max())
