"""linalg.norm."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, sample, tolerance

import cgpuarray as cg


def check(a, *args, **keywords):
    want = np.linalg.norm(a, *args, **keywords)
    assert_same(cg.linalg.norm(cg.asarray(a), *args, **keywords), want, rtol=tolerance(want.dtype))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(), (0,), (9,), (4, 5), (2, 3, 4)])
def test_any_array(shape, dtype):
    check(sample(shape, dtype))
    check(sample(shape, dtype), keepdims=True)


@pytest.mark.parametrize("order", [None, 0, 1, 2, 3, 0.5, -1, np.inf, -np.inf])
def test_vectors(order):
    a = sample((5, 8))
    a[1, 2] = 0
    check(a[1], order)
    check(a, order, axis=0, keepdims=True)
    check(sample((5, 8), "complex128"), order, axis=-1)


@pytest.mark.parametrize("order", [None, "fro", "nuc", 2, -2, 1, -1, np.inf, -np.inf])
def test_matrices(order):
    a = sample((3, 4, 5))
    check(a[0], order)
    check(a, order, axis=(-1, 0))
    check(a, order, axis=(1, 2), keepdims=True)


def test_greatest_of_no_elements_is_zero():
    assert_same(cg.linalg.norm(cg.zeros((2, 0)), np.inf, axis=1), np.zeros(2))


def test_squares_of_halves_do_not_overflow():
    assert_same(cg.linalg.norm(np.float16([3000, 4000])), np.float16(5000))


def test_result_rebinds_like_a_scalar():
    def scenario(xp, x):
        first = total = xp.linalg.norm(x, 1)
        total += 1
        return first, total

    compare(scenario, np.float32([[1, 2], [3, 4]]))


@pytest.mark.parametrize("axis", [None, 1, (0, 2), (2, 0, 1), ()])
@pytest.mark.parametrize("order", [2, 1, -np.inf])
def test_vector_norm(axis, order):
    for keepdims in (False, True):
        compare(
            lambda xp, x, k=keepdims: xp.linalg.vector_norm(x, axis=axis, ord=order, keepdims=k),
            sample((3, 4, 5)),
            rtol=2e-5,
        )


def test_matrix_norm():
    compare(lambda xp, x: xp.linalg.matrix_norm(x), sample((3, 4, 5)), rtol=2e-5)
    compare(lambda xp, x: xp.linalg.matrix_norm(x, ord=2, keepdims=True), sample((4, 5)), rtol=2e-5)


@pytest.mark.parametrize(
    "args",
    [
        (2,),
        ("fro", 0),
        (3, (0, 1)),
        ("x", (0, 1)),
        (None, (0, 0)),
        (None, (0, 1, 2)),
        (None, 3),
        (None, [0, 1]),
        (None, "a"),
    ],
    ids=str,
)
def test_errors(args):
    compare_errors(lambda xp, x: xp.linalg.norm(x, *args), sample((2, 3, 4)))
