"""matmul and dot."""

import operator

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg


@pytest.fixture(autouse=True, params=["usual", "as large"])
def _route(request):
    """Small products go to the library only when they are treated as large."""
    usual = cg._core._set_small_bytes(0)
    if request.param == "usual":
        cg._core._set_small_bytes(usual)
    yield
    cg._core._set_small_bytes(usual)


def whole(shape, dtype="float32", seed=0):
    """Small whole numbers, whose products add up exactly in any order."""
    values = sample(shape, "int8", seed) // 10
    if np.dtype(dtype).kind == "c":
        values = values + 1j * (sample(shape, "int8", seed + 9) // 10)
    return np.asarray(values).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype(dtype):
    compare(lambda xp, x, y: x @ y, whole((9, 13), dtype), whole((13, 7), dtype, 1))


def test_product_of_bools_is_any_of_ands():
    compare(lambda xp, x: x @ x.T, sample((20, 256)) > 1.8)
    compare(lambda xp, x: x @ x, np.ones(256, bool))


@pytest.mark.parametrize(
    ("left", "right"), [("float32", "float64"), ("int32", "float32"), ("bool", "int8")]
)
def test_mixed_dtypes(left, right):
    compare(lambda xp, x, y: x @ y, whole((3, 4), left), whole((4, 5), right, 1))


@pytest.mark.parametrize("dtype", ["float16", cg.bfloat16])
def test_halves_accumulate_in_float32(dtype):
    x = cg.ones((3, 8192), dtype)
    assert_same(x @ x.T, np.full((3, 3), 8192, dtype))
    assert_same(x[0] @ x[1], np.array(8192, dtype))


def test_float32_keeps_its_full_precision():
    a = sample((128, 256))
    exact = a.astype("float64") @ a.T.astype("float64")
    assert_same(cg.asarray(a) @ cg.asarray(a).T, exact.astype("float32"), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((3, 5), (5,)),
        ((5,), (5, 4)),
        ((1, 5), (5, 1)),
        ((3, 1), (1, 4)),
        ((2, 3, 5), (5,)),
        ((5,), (2, 5, 4)),
        ((2, 3, 5), (5, 4)),
        ((3, 5), (2, 5, 4)),
        ((2, 3, 5), (2, 5, 4)),
        ((2, 1, 3, 5), (6, 5, 4)),
        ((70_000, 2, 2), (1, 2, 2)),
        ((0, 5), (5, 4)),
        ((3, 0), (0, 4)),
        ((0,), (0,)),
        ((0, 3, 5), (5, 4)),
        ((130, 257), (257, 65)),
        ((3, 4, 1, 9), (9, 8)),
        ((8, 9), (3, 4, 9, 1)),
        ((2, 1, 7, 9), (3, 9, 8)),
        ((300, 400), (400,)),
        ((500, 3), (3, 3)),
        ((3, 500), (500, 4)),
    ],
    ids=str,
)
@pytest.mark.parametrize(("name", "dtype"), [("matmul", "f4"), ("matmul", "i4"), ("dot", "f8")])
def test_shapes(name, dtype, left, right):
    a, b = whole(left, dtype), whole(right, dtype, 1)
    compare(lambda xp, x, y: getattr(xp, name)(x, y), a, b, strides=True)


@pytest.mark.parametrize("left", LAYOUTS)
@pytest.mark.parametrize("right", LAYOUTS)
def test_layouts(left, right):
    def scenario(xp):
        x, y = LAYOUTS[left](xp, whole((9, 13))), LAYOUTS[right](xp, whole((13, 7), seed=1))
        return x @ y, x[1] @ y, x @ y[:, 1]

    compare(scenario)


@pytest.mark.parametrize(
    "product",
    [
        lambda x: x[0] @ x[1],
        lambda x: x[0].T @ x[1],
        lambda x: x[0].T @ x[1].T,
        lambda x: x[0, ::2, :8] @ x[1, 4:12, 4:],
        lambda x: x[0].T @ x[1, 0],
        lambda x: x @ x.mT,
        lambda x: x[::2] @ x[0],
        lambda x: x[:, 3:4, 2:] @ x[0, 2:],
        lambda x: x[0] @ x[:, 3, :, None],
        lambda x: x[0].T @ x[:, :, 3:4],
    ],
)
def test_transposed_and_strided_operands_are_not_copied(product):
    a = whole((4, 16, 16))
    x = cg.asarray(a)
    with counting() as moved:
        got = product(x)
        cg.evaluate(got)
    assert moved["launches"] == 1
    assert_same(got, product(a))


def test_a_thin_product_computes_its_operands_inside():
    points, turn = whole((5000, 3)), whole((3, 3), seed=1)
    x, y = cg.asarray(points), cg.asarray(turn)
    with counting() as moved:
        got = (x + 1) @ y
        cg.evaluate(got)
    assert moved["launches"] == 1
    assert_same(got, (points + 1) @ turn)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.matmul(x, x.T, out=xp.zeros((6, 6), "float32", order="F")),
        lambda xp, x: xp.matmul(x, x, out=xp.zeros((6, 12))[:, ::2]),
        lambda xp, x: xp.matmul(x, x, out=x),
        lambda xp, x: xp.matmul(x, x, dtype="float64"),
        lambda xp, x: operator.imatmul(x, x.T),
        lambda xp, x: (x + 1) @ (2 * x.T),
        lambda xp, x: np.ones((2, 6), "float32") @ x,
        lambda xp, x: x @ [1, 2, 3, 4, 5, 6],
        lambda xp, x: x.dot(x),
        lambda xp, x: x.dot(x, out=xp.zeros_like(x)),
        lambda xp, x: xp.dot(x, 2.0),
        lambda xp, x: xp.dot(x[0, 0], x[1]),
        lambda xp, x: xp.dot(2, 3),
    ],
)
def test_calls(call):
    compare(lambda xp, x: (call(xp, x), x), whole((6, 6)))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: x @ x,
        lambda xp, x: x @ 2,
        lambda xp, x: x[0] @ x[:, 0],
        lambda xp, x: xp.zeros((2, 3, 4)) @ xp.zeros((5, 4, 3)),
        lambda xp, x: xp.matmul(x, x.T, out=x),
        lambda xp, x: xp.matmul(x, x.T, out=xp.zeros((4, 4), "int32")),
        lambda xp, x: xp.matmul(x, x.T, dtype="int32"),
        lambda xp, x: operator.imatmul(x, x.T),
        lambda xp, x: xp.dot(x, x),
        lambda xp, x: xp.dot(x, x.T, out=xp.zeros((4, 4))),
        lambda xp, x: xp.dot(x, x.T, out=xp.zeros((4, 4), "float32", order="F")),
        lambda xp, x: xp.dot(x, x.T, out=[0]),
    ],
)
def test_errors(mistake):
    compare_errors(mistake, whole((4, 3)))


def test_a_long_product_of_halves_with_a_vector():
    a, v = whole((2048, 2048), "float16"), whole(2048, "float16", 1)
    x, y, wide = cg.asarray(a), cg.asarray(v), a.astype("float32")
    assert_same(x @ y, (wide @ v).astype("float16"))
    assert_same(y @ x, (v @ wide).astype("float16"))


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_a_large_matrix_times_vectors_of_any_stride(dtype):
    rng = np.random.default_rng(0)
    a, v = (rng.integers(-1, 2, shape).astype(dtype) for shape in [(2100, 2050), 4200])

    def products(a, v):
        return [a @ v[:2050], v[::-2] @ a, a.T @ v[::2], a[:, 1:] @ v[:2049, None]]

    for got, want in zip(products(cg.asarray(a), cg.asarray(v)), products(a, v), strict=True):
        np.testing.assert_array_equal(got.get(), want, strict=True)
