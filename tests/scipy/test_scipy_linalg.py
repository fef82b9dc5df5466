"""cgpuarray.scipy.linalg against SciPy's."""

import itertools

import numpy as np
import pytest
import scipy.linalg
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray.scipy import linalg, sparse


def check(name, *args, tolerance=1e-10, **options):
    want = getattr(scipy.linalg, name)(*args, **options)
    got = getattr(linalg, name)(*args, **options)
    assert_same(got, tuple(want) if type(want) is list else want, tolerance, tolerance)


def regular(shape, dtype="float64"):
    return sample(shape, dtype) / shape[-1] + 2 * np.eye(shape[-1], dtype=dtype)


def definite(shape, dtype="float64"):
    a = regular(shape, dtype)
    return a @ a.mT.conj()


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(7, 7), (3, 7, 7)], ids=str)
def test_solve_triangular(shape, dtype):
    a, b = regular(shape, dtype), sample((7, 4), dtype)
    for trans, lower, unit in itertools.product("NTC", (False, True), (False, True)):
        for pair in [(a, b), (a.mT, np.asfortranarray(b)), (a, b[:, 0])]:
            check("solve_triangular", *pair, trans, lower, unit)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_values_alone_and_the_pseudo_inverse(dtype):
    a = sample((7, 3), dtype) @ sample((3, 5), dtype)
    check("eigvalsh", definite((7, 7), dtype), subset_by_index=[1, 3])
    check("svdvals", a)
    check("pinv", a, return_rank=True)
    check("pinv", a, atol=1.01 * scipy.linalg.svdvals(a)[2])
    with pytest.raises(ValueError, match="negative"):
        linalg.pinv(a, rtol=-1)


def test_small_integers_are_solved_for_in_double_precision():
    a = np.array([[3, 1], [4, 7]], "uint8")
    check("solve", a, a.T)
    check("solve_banded", (0, 1), a, a.T)
    # SciPy 1.17 takes single precision here, unless it is given doubles.
    assert_same(linalg.lstsq(a, a.T)[0], scipy.linalg.lstsq(a * 1.0, a.T * 1.0)[0], 1e-10)


def test_arguments_are_never_overwritten():
    a, b = np.asfortranarray(regular((7, 7))), np.asfortranarray(sample((7, 4), "float64"))
    x, y = cg.asarray(a), cg.asarray(b)
    linalg.solve_triangular(x, y, overwrite_b=True)
    linalg.lu_factor(x, overwrite_a=True)
    assert_same((x, y), (a, b))


@pytest.mark.parametrize("shape", [(7, 7), (140, 140), (3, 7, 7), (7, 4), (4, 7)], ids=str)
def test_lu(shape):
    a = sample(shape, "float64")
    check("lu_factor", a)
    for options in ({}, {"permute_l": True}, {"p_indices": True}):
        check("lu", a, **options)


@pytest.mark.parametrize("shape", [(3, 0), (0, 3), (2, 3, 0), (0, 3, 2)], ids=str)
@pytest.mark.parametrize("options", [{}, {"permute_l": True}, {"p_indices": True}], ids=str)
def test_lu_of_nothing(shape, options):
    check("lu", np.ones(shape), **options)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_solving_with_factors(dtype):
    a, b = regular((7, 7), dtype)[::-1], sample((7, 4), dtype)
    for trans in range(3):
        want = scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), b, trans)
        assert_same(linalg.lu_solve(linalg.lu_factor(a), b, trans), want, atol=1e-5)
    a = definite((7, 7), dtype)
    for lower in (False, True):
        check("cholesky", a, lower, tolerance=1e-5)
        got = linalg.cho_solve(linalg.cho_factor(a, lower), b)
        assert_same(got, scipy.linalg.solve(a, b), atol=1e-5)


@pytest.mark.parametrize("n", [7, 140])
def test_lu_of_a_singular_matrix(n):
    a = sample((n, n), "float64")
    a[:, 2] = 0
    with pytest.warns(scipy.linalg.LinAlgWarning, match="number 3"):
        linalg.lu_factor(a)
    p, lower, upper = linalg.lu(a)
    assert_same(p @ lower @ upper, a, atol=1e-12)
    assert linalg.det(a) == 0
    some = np.stack([a + np.eye(n), a, a.T])
    p, lower, upper = linalg.lu(some, check_finite=False)
    assert_same(p @ lower @ upper, some, atol=1e-12)


@pytest.mark.parametrize("structure", [None, "sym", "pos", "upper triangular", "diagonal"])
def test_solve(structure):
    a, b = regular((7, 7)), sample((7, 4), "float64")
    check("solve", a, b, assume_a=structure)
    check("solve", a, b[:, 0], lower=True, assume_a=structure)


def test_inv_and_det():
    for a in (regular((7, 7)), regular((3, 7, 7)), np.ones((0, 0))):
        check("inv", a)
        check("det", a)
    assert_same(linalg.det(np.float32([[2, 1], [1, 3]])), 5.0)
    check("solve", regular((7, 7)), np.ones(7), transposed=True)
    for call in (linalg.inv, lambda a: linalg.solve(a, a)):
        with pytest.warns(scipy.linalg.LinAlgWarning, match="ill-conditioned"):
            call(scipy.linalg.hilbert(14))


@pytest.mark.parametrize(
    ("bands", "n"), [((1, 1), 9), ((0, 0), 9), ((3, 0), 2), ((1, 1), 700), ((2, 1), 701)], ids=str
)
def test_solve_banded(bands, n):
    ab, b = sample((sum(bands) + 1, n), "float64"), sample((n, 2), "float64", 1)
    ab[bands[1]] += 6 * np.sign(ab[bands[1]])
    check("solve_banded", bands, ab, b)


def test_solve_banded_needs_no_diagonal_and_no_even_scale():
    ab, x = np.outer([1.0, 0, 1], np.ones(700)), sample((700, 2), "float64")
    scale = 10.0 ** np.resize([40, -40, 0], 700)
    ab[0, 1:], ab[2, :-1] = scale[:-1], scale[1:]
    b = (np.diag(ab[0, 1:], 1) + np.diag(ab[2, :-1], -1)) @ x
    assert_same(linalg.solve_banded((1, 1), ab, b), x, atol=1e-10)
    ab[:, 2] = 0
    with pytest.raises(linalg.LinAlgError, match="ingular"):
        linalg.solve_banded((1, 1), ab, b)


@pytest.mark.parametrize("shape", [(7, 4), (4, 7)], ids=str)
def test_qr_svd_and_lstsq(shape):
    a, b = sample(shape, "float64"), sample((shape[0], 2), "float64", 1)
    for mode in ("full", "economic", "r"):
        check("qr", a, mode=mode)
    check("qr", a, pivoting=True)
    check("svd", a, compute_uv=False)
    got, want = linalg.lstsq(a, b), scipy.linalg.lstsq(a, b)
    assert_same(got[:2] + got[3:], want[:2] + want[3:], atol=1e-12)
    assert got[2] == want[2]


@pytest.mark.parametrize("type", [1, 2, 3])
def test_eigh(type):
    a, b = sample((7, 7), "float64", 1), definite((7, 7))
    got = linalg.eigh(a, b, type=type, lower=False, subset_by_index=(1, 4))
    want = scipy.linalg.eigh(a, b, type=type, lower=False, subset_by_index=(1, 4))
    assert_same((got[0], abs(got[1])), (want[0], abs(want[1])), atol=1e-11)
    check("eigh", a, eigvals_only=True, subset_by_value=(-1, type))


def test_norm():
    for scale in (1e-300, 1, 1e300):
        assert_same(linalg.norm(np.array([3, 4.0]) * scale), 5.0 * scale, 1e-15)
    check("norm", sample((7, 4), "float64"), 1)


def test_expm():
    a = sample((7, 7), "float64")
    for scale in (0, 1e-3, 1, 20):
        want = scipy.linalg.expm(a * scale)
        assert_same(linalg.expm(a * scale), want, atol=1e-12 * abs(want).max())
    check("expm", np.stack([a, a / 100, np.triu(a)]))
    check("expm", np.array([[1.0, 1e8], [0, -1]]), tolerance=1e-14)
    assert_same(linalg.expm(np.diag([-1e80, 1])), np.diag([0, np.e]), 1e-15)
    assert cg.isnan(linalg.expm(a * np.nan)).all()


@pytest.mark.parametrize(
    "call",
    [
        ("toeplitz", [1.0, 2, 3], [9.0, 4]),
        ("toeplitz", [1, 2j]),
        ("hankel", [1.0, 2, 3], [9.0, 4]),
        ("hankel", [1.0, 2, 3]),
        ("circulant", [[1.0, 2, 3], [4, 5, 6]]),
        ("companion", [2, 4, 6, 1]),
        *(
            ("convolution_matrix", [1.0, 2, 3, 4], n, mode)
            for n in (2, 6)
            for mode in ("full", "same", "valid")
        ),
        ("block_diag", [[1.0, 2]], [], 3),
        ("dft", 5, "sqrtn"),
        ("hadamard", 8),
        ("hilbert", 4),
    ],
    ids=lambda call: call[0],
)
def test_special_matrices(call):
    check(*call)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: linalg.solve_triangular(a, a * np.nan), ValueError, "NaN"),
        (lambda a: linalg.solve_triangular(a - 1, a), linalg.LinAlgError, "diagonal 0"),
        (lambda a: linalg.lu_factor(a * np.inf), ValueError, "NaN"),
        (lambda a: linalg.solve(a, a), linalg.LinAlgError, "ingular"),
        (lambda a: linalg.solve(a, a[0, 1:]), ValueError, "incompatible"),
        (lambda a: linalg.solve(a, a, assume_a="round"), ValueError, "structure"),
        (lambda a: linalg.cholesky(-a), linalg.LinAlgError, "definite"),
        (lambda a: linalg.lu_solve((a, [0, 9, 2]), a).get(), IndexError, "9"),
        (lambda a: linalg.expm(a[1:]), linalg.LinAlgError, "square"),
        (lambda a: linalg.solve_banded((2, 1), a, a), ValueError, "rows"),
        (lambda a: linalg.svd(a, lapack_driver=1), TypeError, "string"),
        (lambda a: linalg.eigh(sparse.csr_array(a)), ValueError, "toarray"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(cg.ones((3, 3)))
