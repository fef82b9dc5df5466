"""Linear systems, determinants, and the Cholesky and QR factorizations."""

import threading

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg
from cgpuarray import _core

TYPES = ["float32", "float64", "complex64", "complex128"]
# A GPU takes stacks of small matrices by other routines than large ones.
SQUARES = [(1, 1), (5, 5), (130, 130), (2, 9, 4, 4), (2, 130, 130), (3, 40, 40)]


def close(dtype):
    limit = 300 * float(np.finfo(dtype).eps)
    return {"rtol": limit, "atol": limit}


def regular(shape, dtype="float64"):
    """Well conditioned, and in need of pivoting."""
    n = shape[-1]
    return (sample(shape, dtype) / (4 * np.sqrt(n) + 1) + np.eye(n)[::-1] * 1.5).astype(dtype)


def definite(shape, dtype="float64"):
    a = regular(shape, dtype)
    return a @ a.mT.conj()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_solve_and_inv(shape, dtype):
    def scenario(xp, a, b):
        return xp.linalg.solve(a, b), xp.linalg.inv(a), a, b

    compare(
        scenario,
        regular(shape, dtype),
        sample((*shape[:-1], 3), dtype),
        strides=True,
        **close(dtype),
    )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5, 5), (2, 9, 4, 4), (2, 3, 9, 9), (130, 130)], ids=str)
def test_determinants(shape, dtype):
    def scenario(xp, a):
        result = xp.linalg.slogdet(a)
        return xp.linalg.det(a), result.sign, result.logabsdet

    compare(scenario, regular(shape, dtype), **close(dtype))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4, 4), (4,)),
        ((4, 4, 4), (4,)),
        ((4, 4), (2, 3, 4, 5)),
        ((1, 1, 4, 4), (3, 4, 2)),
        ((3, 4, 4), (4, 2)),
        ((2, 1, 4, 4), (3, 4, 1)),
        ((9, 9), (2, 3, 9, 5)),
        ((2, 1, 9, 9), (3, 9, 1)),
        ((0, 0), (0,)),
        ((0, 3, 3), (3, 2)),
        ((3, 3), (3, 0)),
        ((3, 3), (0, 3, 1)),
        ((3, 3), (3, 70_000)),
    ],
    ids=str,
)
def test_solve_broadcasts(left, right):
    compare(
        lambda xp, a, b: xp.linalg.solve(a, b),
        regular(left),
        sample(right, "float64"),
        **close("d"),
    )


def test_mixed_dtypes_and_lists():
    a, b = np.array([[0, 2], [3, 1]], "int8"), np.complex64([1j, 2])
    compare(lambda xp, a, b: (xp.linalg.solve(a, b), xp.linalg.det(a > 0)), a, b, **close("d"))
    compare(lambda xp: xp.linalg.inv([[1, 2], [3, 4]]), **close("d"))
    assert_same(cg.linalg.inv(a.astype(cg.bfloat16)), np.linalg.inv(a), **close("d"))


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "broadcast"])
def test_layouts(layout):
    a = regular((5, 5))
    assert_same(cg.linalg.inv(LAYOUTS[layout](cg, a)), np.linalg.inv(a), **close("d"))


@pytest.mark.parametrize("name", ["inv", "det", "cholesky"])
@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3)], ids=str)
def test_empty(name, shape):
    compare(lambda xp, a: getattr(xp.linalg, name)(a), np.ones(shape, "float32"))


@pytest.mark.parametrize(
    "shape", [(4, 4), (130, 130), (7, 4, 4), (7, 9, 9), (2, 130, 130)], ids=str
)
def test_singular(shape):
    a = regular(shape)
    a.reshape(-1, *shape[-2:])[-1, :, 1] = 0
    compare(lambda xp, a: (xp.linalg.det(a), *xp.linalg.slogdet(a)), a, **close("d"))
    where = f".*index .{shape[0] - 1}," if len(shape) > 2 else "$"
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix" + where):
        cg.linalg.inv(a)
    with pytest.raises(cg.linalg.LinAlgError, match="Singular matrix"):
        cg.linalg.solve(a, np.ones(shape[-1]))


def test_determinant_beyond_the_range_on_the_way():
    compare(lambda xp, a: xp.linalg.det(a), np.diag([1e200, 1e200, 1e-200, -1e-200]), rtol=1e-12)


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "qr"])
@pytest.mark.parametrize(
    "shape", [(5, 4, 4), (5, 16, 16), (5, 40, 40), (2, 130, 130), (9, 130, 130)], ids=str
)
def test_nan_spreads_through_its_own_matrix(name, shape):
    for place in ((2, 0), (-1, 1), (1, 1), (-1, -1)):
        a = definite(shape)
        a[1][place] = np.nan
        got, want = getattr(cg.linalg, name)(a), getattr(np.linalg, name)(a[0])
        got, want = (got.R, want.R) if name == "qr" else (got, want)
        assert_same(got[0], want, **close("d"))
        assert np.isnan(got[1].get()).any(), place


@pytest.mark.parametrize("n", [4, 40, 130])
def test_nan_in_one_matrix_or_in_its_right_side(n):
    a, b = definite((n, n)), np.ones((n, 2))
    b[2, 1] = np.nan
    compare(lambda xp, a, b: xp.linalg.solve(a, b), a, b, **close("d"))
    a[2, 0] = np.nan
    assert np.isnan(cg.linalg.cholesky(a).get()).any()
    a[2, 0] = np.inf
    got = cg.linalg.inv(a).get()
    np.testing.assert_allclose(got[~np.isnan(got)], np.linalg.inv(a)[~np.isnan(got)], atol=1e-12)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(1, 1), (130, 130), (2, 9, 4, 4), (3, 40, 40)], ids=str)
def test_cholesky(shape, dtype):
    compare(
        lambda xp, a: xp.linalg.cholesky(a), definite(shape, dtype), strides=True, **close(dtype)
    )


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("n", [5, 9])
def test_cholesky_reads_one_triangle(n, upper):
    a = definite((n, n), "complex128")
    a[(3, 1) if upper else (1, 3)] = np.nan
    compare(lambda xp, a: xp.linalg.cholesky(a, upper=upper), a, **close("d"))


@pytest.mark.parametrize("shape", [(4, 4), (6, 4, 4), (9, 9), (6, 9, 9)], ids=str)
def test_indefinite(shape):
    a = definite(shape)
    a[..., 2, 2] = -1
    with pytest.raises(cg.linalg.LinAlgError, match="not positive definite"):
        cg.linalg.cholesky(a)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(7, 4), (2, 4, 7), (9, 5, 3)], ids=str)
def test_qr(shape, dtype):
    compare(
        lambda xp, a: tuple(xp.linalg.qr(a)), sample(shape, dtype), strides=True, **close(dtype)
    )


@pytest.mark.parametrize(
    "shape",
    [
        (1, 1),
        (5, 5),
        (7, 4),
        (4, 7),
        (90, 40),
        (9, 5, 3),
        (9, 3, 5),
        (9, 4, 4),
        (0, 3),
        (3, 0),
        (0, 3, 2),
    ],
    ids=str,
)
def test_qr_modes(shape):
    def scenario(xp, a):
        full = xp.linalg.qr(a, "complete")
        return full.Q, full.R, xp.linalg.qr(a, "r"), xp.linalg.qr(a, "raw")

    compare(scenario, sample(shape, "float64"), **close("d"))


@pytest.mark.parametrize("shape", [(4, 3), (9, 4, 3)], ids=str)
def test_qr_of_dependent_columns(shape):
    a = sample(shape, "float64")
    a[..., 1] = 0
    q, r = (part.get() for part in cg.linalg.qr(a))
    np.testing.assert_allclose(q @ r, a, atol=1e-13)
    np.testing.assert_allclose(q.mT @ q - np.eye(3), 0, atol=1e-13)


def test_a_long_stack_is_one_batch():
    a = definite((70_000, 9, 9))
    x = cg.asarray(a)
    for name in ("inv", "cholesky", "det"):
        with counting() as moved:
            got = getattr(cg.linalg, name)(x)
        assert moved["launches"] < 30
        assert_same(got, getattr(np.linalg, name)(a), **close("d"))


def test_a_stack_too_long_for_one_call():
    a = regular((11, 9, 9))
    x = cg.asarray(a)
    previous = _core._set_wide_threshold(250)
    try:
        got = cg.linalg.solve(x, x[..., :2])
    finally:
        _core._set_wide_threshold(previous)
    assert_same(got, np.linalg.solve(a, a[..., :2]), **close("d"))


def test_threads_and_streams():
    a, results = regular((130, 130)), {}

    def work(index):
        with cg.cuda.Stream(non_blocking=True) if index % 2 else cg.cuda.Stream.null:
            results[index] = cg.fft.rfft(cg.linalg.inv(cg.asarray(a) * (index + 1))).get()

    threads = [threading.Thread(target=work, args=(index,)) for index in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for index in range(4):
        np.testing.assert_allclose(
            results[index] * (index + 1), np.fft.rfft(np.linalg.inv(a)), atol=1e-12
        )


def test_no_memory_is_kept():
    a = cg.asarray(definite((130, 130)))
    singular = cg.asarray(np.zeros((130, 130)))
    with counting() as moved:
        for function in (cg.linalg.inv, cg.linalg.qr, cg.linalg.cholesky, cg.fft.irfft2):
            function(a)
        try:
            cg.linalg.inv(singular)
        except cg.linalg.LinAlgError:
            pass
        cg.synchronize()
    assert moved["bytes_in_use"] <= 0


@pytest.mark.parametrize("n", [0, 1, 2, 3, 6, -1, -5])
def test_matrix_power(n):
    compare(lambda xp, a: xp.linalg.matrix_power(a, n), regular((2, 4, 4)), **close("d"))
    compare(lambda xp, a: xp.linalg.matrix_power(a, n), np.array([[1, 1], [1, 0]]), **close("d"))


def test_tensorsolve_and_tensorinv():
    def scenario(xp, a, b):
        moved = xp.linalg.tensorsolve(a.transpose(2, 0, 1), b, axes=(0,))
        return (
            xp.linalg.tensorsolve(a, b),
            moved,
            xp.linalg.tensorinv(a),
            xp.linalg.tensorinv(a.T, 1),
        )

    compare(scenario, regular((6, 6)).reshape(2, 3, 6), sample((2, 3), "float64"), **close("d"))


@pytest.mark.parametrize(
    "scenario",
    [
        lambda la, a: la.inv(a[0]),
        lambda la, a: la.inv(a[:2]),
        lambda la, a: la.inv(a.astype("float16")),
        lambda la, a: la.det(a[:2]),
        lambda la, a: la.solve(a, a[0, :2]),
        lambda la, a: la.solve(a, a[0, 0]),
        lambda la, a: la.solve(a, a[:1]),
        lambda la, a: la.solve(a[:, None, :1], a[:2, None]),
        lambda la, a: la.cholesky(a[:2]),
        lambda la, a: la.qr(a[0]),
        lambda la, a: la.qr(a, "thin"),
        lambda la, a: la.matrix_power(a, 1.5),
        lambda la, a: la.matrix_power(a[:2], 2),
        lambda la, a: la.matrix_power(a * 0, -1),
        lambda la, a: la.tensorinv(a, 0),
        lambda la, a: la.tensorinv(a),
        lambda la, a: la.tensorsolve(a[:2], a[0, :2]),
    ],
)
def test_errors(scenario):
    compare_errors(lambda xp, a: scenario(xp.linalg, a), regular((3, 3)))
