"""Eigenvalues, singular values, and what is built on them.

Vectors are defined only up to a factor, so they are held to their equations rather than to NumPy.
"""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

TYPES = ["float32", "float64", "complex64", "complex128"]


def limit(a):
    """The error allowed, for values of size 1. Jacobi's many rotations need most of it."""
    return (100 + 2 * max(a.shape[-2:])) * float(np.finfo(a.dtype).eps)


def assert_near(got, want, a):
    np.testing.assert_allclose(got, want, rtol=0, atol=limit(a) * np.abs(want).max(initial=0))


def assert_orthonormal(columns, a):
    gram = columns.mT.conj() @ columns
    assert_near(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape), a)


def on_host(got, want):
    assert got._fields == want._fields
    assert [(x.shape, x.dtype) for x in got] == [(x.shape, x.dtype) for x in want]
    return [x.get() for x in got]


def hermitian(shape, dtype="float64"):
    a = sample(shape, dtype)
    return a + a.mT.conj()


def low_rank(shape, rank, dtype="float64"):
    """Exactly so: the elements are small integers."""
    *stack, m, n = shape
    return (sample((*stack, m, rank), "int64") @ sample((*stack, rank, n), "int64", 1)).astype(
        dtype
    )


def check_eigh(a):
    want = np.linalg.eigh(a)
    w, v = on_host(cg.linalg.eigh(a), want)
    assert_near(w, want.eigenvalues, a)
    assert_near(a @ v, v * w[..., None, :], a)
    assert_orthonormal(v, a)
    assert_near(cg.linalg.eigvalsh(a).get(), w, a)


def check_svd(a, full=False, **keywords):
    want = np.linalg.svd(a, full)
    u, s, vh = on_host(cg.linalg.svd(a, full, **keywords), want)
    k = s.shape[-1]
    assert_near(s, want.S, a)
    ours, lapacks = (
        np.abs(u[..., :k] * s[..., None, :] @ vh[..., :k, :] - a).max(initial=0)
        for u, s, vh in ((u, s, vh), want)
    )
    # Some builds of LAPACK, which the cpu device calls, miss the limit for a matrix of low rank.
    assert ours <= max(limit(a) * np.abs(a).max(initial=0), lapacks)
    assert_orthonormal(u, a)
    assert_orthonormal(vh.mT, a)
    assert_near(cg.linalg.svd(a, compute_uv=False, **keywords).get(), want.S, a)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(6, 6), (70, 70), (2, 5, 4, 4), (3, 40, 40)], ids=str)
def test_eigh(shape, dtype):
    check_eigh(hermitian(shape, dtype))


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (0, 0), (2, 0, 0), (0, 3, 3), (520, 520), (1030, 33, 33), (70_000, 2, 2)],
    ids=str,
)
def test_eigh_extreme_shapes(shape):
    check_eigh(hermitian(shape))


@pytest.mark.parametrize("triangle", ["L", "u"])
def test_eigh_reads_one_triangle(triangle):
    a = sample((5, 5), "complex128")
    a[(1, 3) if triangle == "L" else (3, 1)] = np.nan
    compare(lambda xp, a: xp.linalg.eigvalsh(a, triangle), a, atol=1e-13)
    got, want = cg.linalg.eigh(a, triangle)[1].get(), np.linalg.eigh(a, triangle)[1]
    np.testing.assert_allclose(abs(got.conj().T @ want), np.eye(5), atol=1e-12)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(6, 4), (70, 50), (170, 160), (2, 5, 4, 3)], ids=str)
def test_svd(shape, dtype):
    check_svd(sample(shape, dtype))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        (1, 1),
        (4, 6),
        (32, 32),
        (40, 40),
        (50, 70),
        (100, 3),
        (35, 90),
        (150, 170),
        (9, 40, 3),
        (2, 50, 40),
        (0, 3),
        (3, 0),
        (0, 2, 3),
    ],
    ids=str,
)
def test_svd_shapes(shape, full):
    check_svd(sample(shape, "float64"), full)


def test_complex_svd_of_wide_matrices():
    for shape in ((3, 5), (3, 50), (40, 50)):
        check_svd(sample(shape, "complex128"), True)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(6, 4), (70, 50), (170, 160), (100, 5), (7, 5, 5)], ids=str)
@pytest.mark.parametrize("rank", [0, 2])
def test_singular_matrices(shape, rank, dtype):
    a = low_rank(shape, rank, dtype)
    check_svd(a, True)
    check_eigh(a.mT @ a)


@pytest.mark.parametrize("scale", [1e-36, 1e35])
@pytest.mark.parametrize("n", [4, 40])
def test_extreme_scales(scale, n):
    a = hermitian((n, n), "float32") * np.float32(scale)
    check_eigh(a)
    check_svd(a)


@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64"])
def test_singular_values_across_many_magnitudes(dtype):
    u, v = (np.linalg.qr(sample((170, 170), dtype, seed))[0] for seed in (0, 1))
    check_svd((u * np.logspace(0, -12, 170) @ v).astype(dtype))


def test_hermitian_svd():
    check_svd(hermitian((3, 5, 5), "complex128"), hermitian=True)


def test_a_long_stack_is_one_batch():
    a = sample((70_000, 3, 2), "float64")
    x = cg.asarray(a)
    with counting() as moved:
        cg.linalg.svd(x)
        cg.linalg.eigh(x[:, :2])
        cg.linalg.eig(x[:, :2])
    assert moved["launches"] < 100
    check_svd(a)


def by_position(values):
    return np.sort_complex(np.round(values.astype(complex), 3))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(7, 7), (2, 3, 3)], ids=str)
def test_eig(shape, dtype):
    a = sample(shape, dtype)
    want = np.linalg.eig(a)
    w, v = on_host(cg.linalg.eig(a), want)
    assert_near(a @ v, v * w[..., None, :], a)
    np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, atol=limit(a))
    for values in (w, cg.linalg.eigvals(a).get()):
        np.testing.assert_allclose(by_position(values), by_position(want.eigenvalues), atol=2e-3)


@pytest.mark.parametrize(
    "a",
    [
        np.diag([3, 1, 2]),
        np.zeros((2, 2)),
        np.eye(3, k=1),
        np.ones((1, 1)),
        np.ones((0, 0)),
        hermitian((60, 60)),
    ],
    ids=lambda a: str(a.shape),
)
def test_eig_with_real_eigenvalues(a):
    want = np.linalg.eig(a)
    w, v = on_host(cg.linalg.eig(a), want)
    np.testing.assert_allclose(np.sort(w.real), np.sort(want.eigenvalues.real), atol=1e-11)
    np.testing.assert_allclose(a @ v, v * w, atol=1e-11)


def awkward(n):
    """Matrices that stall a plain QR algorithm, lack a full set of vectors, or need balancing."""
    eye, dense, grades = np.eye(n), sample((n, n), "float64"), 30.0 ** np.arange(n)
    jordan = eye + np.eye(n, k=1)
    return [
        *(0 * eye, eye, np.ones((n, n)), np.roll(eye, 1, 0), eye[::-1], dense - dense.T),
        *(jordan, jordan.T, np.eye(n, k=1), np.eye(n, k=-1), np.tril(dense), eye + 1e-15 * dense),
        *(dense * 1e-300, dense * 1e300, dense * grades, dense * grades / grades[:, None]),
    ]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 32])
def test_eig_of_a_stack(n, dtype):
    a = sample((2, 32, n, n), dtype)
    want = np.linalg.eig(a)
    w, v = on_host(cg.linalg.eig(a), want)
    assert_near(a @ v, v * w[..., None, :], a)
    np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, atol=limit(a))
    distances = abs(w[..., None] - want.eigenvalues[..., None, :])
    assert max(distances.min(-1).max(), distances.min(-2).max()) < 100 * limit(a)
    assert_same(cg.linalg.eigvals(a), w)
    if a.dtype.kind == "f":
        assert np.array_equal((w.imag == 0).sum(-1), (want.eigenvalues.imag == 0).sum(-1))
        assert np.array_equal(np.sort(w), np.sort(w.conj()))


@pytest.mark.parametrize("factor", [1, 1 - 2j])
@pytest.mark.parametrize("n", [2, 3, 4, 6, 12])
def test_eig_of_a_stack_of_awkward_matrices(n, factor):
    a = np.stack(awkward(n)) * factor
    w, v = on_host(cg.linalg.eig(a), np.linalg.eig(a))
    size = np.abs(a).max((1, 2), initial=1e-300)[:, None]
    np.testing.assert_allclose((a @ v - v * w[:, None]) / size[..., None], 0, atol=limit(a))
    np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, atol=limit(a))
    np.testing.assert_allclose((w.sum(1) - np.trace(a, 0, 1, 2)) / size[:, 0], 0, atol=limit(a))
    np.testing.assert_allclose(np.sort(abs(w[-1])), np.sort(abs(np.linalg.eigvals(a[-1]))), 1e-9)


@pytest.mark.parametrize("n", [2, 3, 8, 16])
def test_eig_of_a_stack_that_balancing_could_spoil(n):
    rng, shape = np.random.default_rng(0), (100_000 // n**2, n, n)
    signs = rng.integers(-1, 2, shape)
    sparse, graded = (
        signs * (rng.random(shape) < 1.5 / n),
        signs * 10.0 ** -rng.integers(0, 24, shape),
    )
    for a in (sparse, graded):
        w, v = (x.get() for x in cg.linalg.eig(a))
        np.testing.assert_allclose(a @ v, v * w[:, None], rtol=0, atol=1e-11)
        np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1)


def test_eigenvalues_of_shuffled_triangles_are_exact():
    order = [3, 0, 4, 1, 2]
    a = (np.tril(sample((9, 5, 5), "float64"), -1) + np.diag([1, 1, 1, 2, 2]))[:, order][..., order]
    assert (np.sort(cg.linalg.eigvals(a).get()) == [1, 1, 1, 2, 2]).all()


def test_eig_of_a_stack_with_real_eigenvalues():
    a = hermitian((9, 3, 3), "float32")
    w, v = on_host(cg.linalg.eig(a), np.linalg.eig(a))
    assert_near(a @ v, v * w[..., None, :], a)


@pytest.mark.parametrize("n", [3, 40])
def test_what_is_not_finite(n):
    a = hermitian((2, n, n))
    a[1, 1, 0] = a[1, 0, 1] = np.nan
    for name in ("svd", "svdvals", "eig", "eigvals", "eigh", "eigvalsh", "pinv", "matrix_rank"):
        with pytest.raises(cg.linalg.LinAlgError, match=r"index \(1,\)"):
            getattr(cg.linalg, name)(a)
    a[1, 1, 0] = a[1, 0, 1] = np.inf
    u, s, _ = cg.linalg.svd(a)
    assert_near(s[0].get(), np.linalg.svdvals(a[0]), a)
    assert np.isnan(s[1].get()).all()
    assert np.isnan(u[1].get()).all()
    with pytest.raises(cg.linalg.LinAlgError, match="did not converge"):
        cg.linalg.lstsq(a[1], a[0])


def test_nan_passes_through_the_smallest_eigenproblems():
    compare(lambda xp, a: xp.linalg.eigvalsh(a), np.array([[1, np.nan], [np.nan, 1]]))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (sample((9, 4), "float64"), sample(9, "float64", 1)),
        (sample((200, 4), "complex64"), sample((200, 2), "float32", 1)),
        (sample((4, 9), "float64"), sample((4, 2), "float64", 1)),
        (sample((4, 4), "int32"), sample(4, "int32", 1)),
        (low_rank((9, 4), 2, "float32"), sample(9, "float32")),
        (low_rank((60, 40), 3), sample(60, "float64")),
        (np.zeros((3, 2)), np.ones(3)),
        (np.ones((0, 2)), np.ones(0)),
        (np.ones((3, 0)), np.ones((3, 2))),
        (np.eye(3, 2), np.ones((3, 0))),
    ],
    ids=lambda x: f"{x.dtype}{x.shape}",
)
def test_lstsq(a, b):
    error = 1e-6 if a.dtype.char in "fF" else 1e-10
    compare(lambda xp, a, b: xp.linalg.lstsq(a, b), a, b, rtol=error, atol=error)


@pytest.mark.parametrize("rows", [60, 3000])
def test_lstsq_near_the_largest_float(rows):
    a, b = np.split(np.random.default_rng(0).random((rows, 6)) * 1e308, [4], axis=1)
    compare(lambda xp, a, b: xp.linalg.lstsq(a, b)[::2], a, b, rtol=1e-10)


@pytest.mark.parametrize("rcond", [0.1, -1, 0, 2])
def test_lstsq_cutoff(rcond):
    a = np.diag([1, 0.5, 1e-3, 1e-18])
    compare(lambda xp, a: xp.linalg.lstsq(a, a[0] + 1, rcond), a, atol=1e-10)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda la, a: la.svdvals(a),
        lambda la, a: la.pinv(a),
        lambda la, a: la.pinv(a.mT * 1j),
        lambda la, a: la.pinv(a, [0.5, 1e-3]),
        lambda la, a: la.pinv(a, rtol=None),
        lambda la, a: la.pinv(a.mT @ a, hermitian=True),
        lambda la, a: la.pinv(a[:, :0]),
        lambda la, a: la.matrix_rank(a),
        lambda la, a: la.matrix_rank(a, [2.0, 3.0]),
        lambda la, a: la.matrix_rank(a[0], rtol=0.5),
        lambda la, a: la.matrix_rank(a @ a.mT, hermitian=True),
        lambda la, a: la.matrix_rank(a[0, 0]),
        lambda la, a: la.matrix_rank(a * 0),
        lambda la, a: la.cond(a),
        lambda la, a: la.cond(a[0] * 0),
        lambda la, a: [la.cond(a[:, :3], p) for p in (1, -1, 2, -2, np.inf, "fro", "nuc")],
        lambda la, a: [la.cond(a[:, :3] * 0, p) for p in (1, -1, "fro")],
    ],
)
def test_built_on_singular_values(scenario):
    compare(
        lambda xp, a: scenario(xp.linalg, a), sample((2, 5, 3), "float64"), rtol=1e-10, atol=1e-12
    )


def test_rank_is_judged_in_double_precision():
    a = low_rank((8, 5), 2, "float32")
    compare(lambda xp, a: (xp.linalg.pinv(a, 1e-12), xp.linalg.matrix_rank(a, 1e-8)), a, atol=1e-8)


@pytest.mark.parametrize(
    "scenario",
    [
        lambda la, a: la.eigh(a),
        lambda la, a: la.eigh(a[:2], "X"),
        lambda la, a: la.eig(a),
        lambda la, a: la.eigvals(a[:2] / 0),
        lambda la, a: la.svd(a[0]),
        lambda la, a: la.svd(a.astype("float16")),
        lambda la, a: la.lstsq(a, a[0]),
        lambda la, a: la.lstsq(a[None], a),
        lambda la, a: la.pinv(a, 1e-3, rtol=1e-3),
        lambda la, a: la.matrix_rank(a, 1e-3, rtol=1e-3),
        lambda la, a: la.cond(a[:0]),
        lambda la, a: la.cond(a, 1),
        lambda la, a: la.cond(a[:2], 3),
    ],
)
def test_errors(scenario):
    compare_errors(lambda xp, a: scenario(xp.linalg, a), sample((3, 2), "float64"))
