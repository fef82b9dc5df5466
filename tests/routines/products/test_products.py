"""Products other than matmul, dot and einsum."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

CLOSE = {"rtol": 1e-5, "atol": 1e-4}
needs_matvec = pytest.mark.skipif(not hasattr(np, "matvec"), reason="needs NumPy 2.2")


def check(scenario, *shapes, dtype="float64", **keywords):
    arrays = [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    compare(scenario, *arrays, **CLOSE, **keywords)


@pytest.mark.parametrize("name", ["outer", "inner", "vdot", "vecdot", "kron", "tensordot"])
@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
def test_dtypes(name, dtype):
    check(lambda xp, a, b: getattr(xp, name)(a, b), (8, 8), (8, 8), dtype=dtype)


@pytest.mark.parametrize("name", ["outer", "inner", "kron"])
@pytest.mark.parametrize(
    "shapes",
    [((), ()), ((), (3,)), ((3,), (3,)), ((2, 1, 3), (4, 3)), ((0, 3), (2, 3)), ((2, 0), (0,))],
    ids=str,
)
def test_shapes(name, shapes):
    check(lambda xp, a, b: getattr(xp, name)(a, b), *shapes)


@pytest.mark.parametrize("name", ["outer", "inner", "vdot", "vecdot", "kron", "cross"])
def test_lists_and_mixed_dtypes(name):
    compare(lambda xp: getattr(xp, name)([1, 2, 3], np.float32([4, 5, 7])))


def test_transposed_operands():
    check(lambda xp, a, b: (xp.outer(a.T, b), xp.vdot(a.T, b), xp.kron(a.T, b.T)), (3, 4), (2, 6))


def test_outer_fuses_and_takes_out():
    check(lambda xp, a, out: xp.outer(a, a, out), (3,), (3, 3))
    a = cg.asarray(sample(50))
    with cg.fusion(True), counting() as moved:
        cg.evaluate(cg.exp(cg.outer(a, a)).sum())
    assert moved["launches"] == 1


@pytest.mark.parametrize(
    "axes", [0, 1, (2, 0), ([0, 1], [2, 1]), ([-1, 1], (0, 1)), ((), ())], ids=str
)
def test_tensordot(axes):
    check(lambda xp, a, b: xp.tensordot(a, b, axes), (5, 6, 7), (7, 6, 5), strides=True)
    check(lambda xp, a, b: xp.linalg.tensordot(a, b, axes=axes), (5, 0, 7), (7, 0, 5))


@pytest.mark.parametrize("name", ["inner", "vdot", "vecdot"])
@pytest.mark.parametrize("dtype", [np.float16, cg.bfloat16])
def test_halves_round_once(name, dtype):
    a, b = np.tile([300, 300, 1], 1000), np.tile([300, -300, 1], 1000)
    assert_same(getattr(cg, name)(a.astype(dtype), b.astype(dtype)), dtype(1000))


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"axis": 0},
        {"axis": -2, "keepdims": True},
        {"keepdims": True},
        {"axes": [0, 1]},
        {"axes": [(1,), (0,), ()]},
        {"axes": [0, 0, 1], "keepdims": True},
        {"dtype": "complex64"},
        {"signature": "FF->F"},
        {"order": "F"},
    ],
    ids=str,
)
def test_vecdot_keywords(keywords):
    check(lambda xp, a, b: xp.vecdot(a, b, **keywords), (3, 3, 3), (3, 3), dtype="complex128")


def test_vecdot_out():
    check(lambda xp, a, out: (xp.vecdot(a, a[0], out), out), (3, 4), (3,))
    check(lambda xp, a, out: xp.vecdot(a, a[0], out=(out,)), (3, 4), (2, 3))


def test_matmul_takes_the_keywords_of_a_generalized_ufunc():
    def scenario(xp, a, b):
        return (
            xp.matmul(a, b, axes=[(0, 1), (1, 0), (2, 0)]),
            xp.matmul(a[0, :, 0], b[..., 0], axes=[0, (1, 0), 0], subok=False),
            xp.matmul(a[0, 0], b[0, 0], signature="DD->D"),
            xp.matmul(a[..., 0], b[..., 0].T, xp.empty((2, 4)), order="K"),
        )

    check(scenario, (2, 3, 5), (4, 3, 5))
    check(lambda xp, a: xp.matmul(a, a, order="F"), (3, 3), strides=True)
    compare_errors(lambda xp, a: xp.matmul(a, a, axis=0), sample(3))
    compare_errors(lambda xp, a: xp.matmul(a, a, axes=[0, 0, 0]), sample((3, 3)))


@needs_matvec
@pytest.mark.parametrize("dtype", ["int32", "complex128"])
def test_matvec_and_vecmat(dtype):
    def scenario(xp, a, x, y):
        turned = xp.matvec(a, y, axes=[(2, 1), 0, 0])
        return xp.matvec(a, x), xp.vecmat(y, a), xp.matvec(a[0], x[0, 0]), turned

    check(scenario, (2, 3, 4), (5, 1, 4), (3,), dtype=dtype)


@needs_matvec
def test_numpy_hands_over_its_generalized_ufuncs():
    a = sample((3, 3), "float64")
    for function in (np.vecdot, np.matvec, np.vecmat):
        assert_same(function(cg.asarray(a), a), function(a, a), **CLOSE)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
def test_cross(dtype):
    check(lambda xp, a, b: (xp.cross(a, b), xp.linalg.cross(a, b)), (4, 1, 3), (5, 3), dtype=dtype)


def test_cross_axes():
    def scenario(xp, a, b):
        return xp.cross(a, b, 0, 1, 0), xp.cross(a, b.T, axis=0), xp.cross(a.T[:0], b[0])

    check(scenario, (3, 4), (4, 3))


def test_cross_in_the_plane():
    with pytest.warns(DeprecationWarning, match="length 2"):
        got = cg.cross([1, 2], [3, 4]), cg.cross([1, 2], [3, 4, 5])
    assert_same(got, (np.int64(-2), np.cross([1, 2, 0], [3, 4, 5])))


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.trace(a),
        lambda xp, a: xp.trace(a[0], 1),
        lambda xp, a: xp.trace(a, 9),
        lambda xp, a: a.trace(-1, 2, 1, "float32"),
        lambda xp, a: xp.trace(a, out=xp.zeros(5, "int64")),
        lambda xp, a: xp.linalg.trace(a, offset=1, dtype="int16"),
        lambda xp, a: xp.linalg.diagonal(a, offset=-1),
        lambda xp, a: xp.linalg.matrix_transpose(a),
        lambda xp, a: xp.linalg.matmul(a, a.mT),
        lambda xp, a: xp.linalg.outer(a[0, 0], a[0, :, 0]),
        lambda xp, a: xp.linalg.vecdot(a, a[0], axis=-2),
    ],
)
def test_diagonals_and_array_api_spellings(scenario):
    compare(scenario, sample((3, 4, 5), "int8"))


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3), (3, 4)],
        [(3,), (3, 4), (4, 5)],
        [(2, 3), (3, 4), (4,)],
        [(3,), (3, 9), (9, 2), (2,)],
        [(9, 2), (2, 8), (8, 3), (3, 7), (7, 1)],
    ],
    ids=str,
)
def test_multi_dot(shapes):
    check(lambda xp, *arrays: xp.linalg.multi_dot(arrays), *shapes)


def test_multi_dot_avoids_the_huge_product():
    column = cg.ones((10**6, 1))
    out = cg.empty((10**6, 1))
    assert cg.linalg.multi_dot([column, column.T, column], out=out) is out
    assert float(out.min()) == float(out.max()) == 10**6


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.inner(a, a.T),
        lambda xp, a: xp.vdot(a, a[0]),
        lambda xp, a: xp.tensordot(a, a, 1),
        lambda xp, a: xp.tensordot(a, a, ([0], [0, 1])),
        lambda xp, a: xp.tensordot(a, a, ([0, 0], [0, 0])),
        lambda xp, a: xp.tensordot(a, a, (2, 2)),
        lambda xp, a: xp.vecdot(a, a[:, :1]),
        lambda xp, a: xp.vecdot(a, a[0, 0]),
        lambda xp, a: xp.vecdot(a, a, axis=2),
        lambda xp, a: xp.vecdot(a, a, axis=0, axes=[0, 0]),
        lambda xp, a: xp.vecdot(a, a, axes=[0]),
        lambda xp, a: xp.vecdot(a, a, dtype="int8"),
        lambda xp, a: xp.cross(a, a),
        lambda xp, a: xp.cross(a[0, 0], a),
        lambda xp, a: xp.trace(a[0]),
        lambda xp, a: xp.linalg.outer(a, a),
        lambda xp, a: xp.linalg.cross(a[:, :2], a[:, :2]),
        lambda xp, a: xp.linalg.multi_dot([a]),
        lambda xp, a: xp.linalg.multi_dot([a, a[0], a]),
        lambda xp, a: xp.linalg.multi_dot([a, a, a]),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((3, 4)))
