"""Matrices of a few rows, which get a thread each."""

import math

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, sample, small_bytes

import cgpuarray as cg


def close(dtype):
    limit = 300 * float(np.finfo(dtype).eps)
    return {"rtol": limit, "atol": limit}


def regular(shape, dtype="float64"):
    """Well conditioned, and each with its own order of pivots."""
    n = shape[-1]
    order = np.random.default_rng(0).random(shape[:-1]).argsort(-1)
    return (sample(shape, dtype) / (4 * np.sqrt(n) + 1) + np.eye(n)[order] * 1.5).astype(dtype)


def definite(a):
    return a @ a.mT.conj()


def everything(xp, a, b, c):
    la = xp.linalg
    factors = la.cholesky(c), la.cholesky(c, upper=True)
    return la.inv(a), la.solve(a, b), la.det(a), *la.slogdet(a), *factors


@pytest.fixture
def nothing_is_small():
    """Products that would otherwise be fused for their size."""
    with small_bytes(0):
        yield


@pytest.mark.parametrize(
    ("n", "k", "dtype"),
    [(1, 1, "d"), (2, 8, "f"), (3, 1, "d"), (3, 2, "F"), (6, 9, "d"), (8, 8, "d"), (8, 8, "D")],
)
@pytest.mark.parametrize("stack", [(), (3, 47)], ids=str)
def test_factorizations(stack, n, k, dtype):
    a = regular((*stack, n, n), dtype)
    b = sample((*stack, n, k), dtype)
    compare(everything, a, b, definite(a), strides=True, **close(dtype))


@pytest.mark.parametrize("layout", [*LAYOUTS, "transposed matrices", "corners"])
def test_layouts(layout):
    lay = {
        **LAYOUTS,
        "transposed matrices": lambda xp, x: xp.asarray(x.mT.copy()).mT,
        "corners": lambda xp, x: xp.asarray(np.tile(x, (2, 2)))[..., :3, : x.shape[-1]],
    }[layout]
    a = regular((2, 70, 3, 3))
    if layout == "broadcast":
        a, lay = a[:1], lambda xp, x: xp.broadcast_to(xp.asarray(x), (2, *x.shape[1:]))
    inputs = a, a[..., :2] + 1, definite(a)
    compare(lambda xp: everything(xp, *(lay(xp, x) for x in inputs)), **close("d"))


def test_single_precision():
    a = regular((70, 3, 3), "float32")
    with cg.linalg.single_precision():
        compare(everything, a, a, definite(a), **close("f"))


@pytest.mark.parametrize("stack", [(), (500,)], ids=str)
@pytest.mark.parametrize(
    ("name", "waits"), [("inv", 1), ("solve", 1), ("cholesky", 1), ("det", 0), ("slogdet", 0)]
)
def test_one_launch(name, waits, stack):
    a = cg.asarray(definite(regular((*stack, 3, 3), "float32")))
    with cg.profile() as p:
        result = getattr(cg.linalg, name)(*[a] * (1 + (name == "solve")))
        cg.evaluate(*(result if name == "slogdet" else [result]))
    assert (p.total.launches, p.total.waits) == (1, waits)


def test_the_first_failure_is_named():
    a = definite(regular((3, 100, 3, 3)))
    a[1, 40] = a[2, 7] = 4
    a[0, 3, :, 0] = 0, 0, np.nan
    for name in ("inv", "cholesky"):
        with pytest.raises(np.linalg.LinAlgError, match=r"index \(1, 40\)"):
            getattr(cg.linalg, name)(a)
        assert np.isnan(getattr(cg.linalg, name)(a[0]).get()).any((1, 2)).nonzero()[0] == [3]
    with pytest.raises(np.linalg.LinAlgError, match=r"Singular matrix$"):
        cg.linalg.solve(a[1, 40], np.ones((3, 500)))


def test_exact_results():
    a = np.array([[49.0, 0], [0, 3]])
    assert cg.linalg.solve(a, [49, 9]).tolist() == [1, 3]
    assert float(cg.linalg.det(a)) == 147
    assert [*map(float, cg.linalg.slogdet(np.eye(3)[::-1]))] == [-1, 0]


@pytest.mark.parametrize("a", [[[3, 6], [1, 2]], np.arange(1, 10), np.arange(1, 17)], ids=np.size)
def test_the_singular_matrices_of_textbooks(a):
    a = np.reshape(a, (math.isqrt(np.size(a)), -1))
    assert float(cg.linalg.det(a)) == 0
    with pytest.raises(np.linalg.LinAlgError):
        cg.linalg.inv(a)


def test_subnormal_pivots():
    a = np.array([[2.0, 1], [1, 2]]) * 2.0**-1040
    assert cg.linalg.solve(a, a.sum(1)).tolist() == [1, 1]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_determinants_at_the_ends_of_the_range(dtype):
    rows = [[1e-200, 1e-200, 1e300], [1e200, -1e200, 1e-300], [1e-200, 1e-200, -1], [0, 1e300, 1]]
    a = (np.array(rows)[..., None] * np.eye(3)).astype(dtype)
    compare(lambda xp, a: (xp.linalg.det(a), *xp.linalg.slogdet(a)), a, rtol=1e-12, atol=0)


def test_infinities():
    a = np.array([[[np.inf, 0], [0, 2]], [[1, 0], [0, -np.inf]]])
    compare(lambda xp, a: (xp.linalg.inv(a), xp.linalg.det(a), *xp.linalg.slogdet(a)), a)


PRODUCTS = [
    ((70, 7, 8), (70, 8, 7), "d"),
    ((70, 8, 8), (70, 8, 8), "f"),
    ((5, 1, 8, 7), (9, 7, 8), "d"),
    ((8, 7), (70, 7, 8), "d"),
    ((300, 8), (8, 7), "d"),
    ((3, 90, 4), (1, 4, 16), "f"),
    ((7, 8), (8, 300), "d"),
    ((9, 2), (2, 300), "d"),
    ((1, 16, 4), (4, 300), "f"),
    ((7, 1100), (1100, 8), "d"),
    ((1, 16, 700), (700, 4), "f"),
]


@pytest.mark.usefixtures("nothing_is_small")
@pytest.mark.parametrize(
    ("left", "right", "dtype"), [*PRODUCTS, ((7, 600), (600, 8), "F")], ids=str
)
def test_products(left, right, dtype):
    a, b = sample(left, dtype), sample(right, dtype)
    with cg.profile() as p:
        got = (cg.asarray(a) @ cg.asarray(b)).get()
    assert any("small" in name for name in p.total.kernels)
    np.testing.assert_allclose(got, a @ b, atol=left[-1] * close(dtype)["atol"], strict=True)
    turned = [cg.asarray(x.mT.copy()).mT for x in (a, b)]
    assert_same(turned[0] @ turned[1], got)


@pytest.mark.usefixtures("nothing_is_small")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_products_of_any_layout_and_mixed_dtypes(layout):
    def scenario(xp):
        x = LAYOUTS[layout](xp, sample((300, 8), "float64"))
        return x.T @ x, x @ x[:8].astype("int8"), x[:8].astype("float32") @ x.T

    compare(scenario, rtol=1e-10, atol=1e-9)
