"""ReductionKernel gives NumPy's reductions, over any axes and layout."""

import pickle

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, counting, sample

import cgpuarray as cg

DOT = cg.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0", "dot")
LARGEST = cg.ReductionKernel("T x", "T y", "x", "max(a, b)", "y = a", None, "largest")
ARGMAX = cg.ReductionKernel(
    "int64 x",
    "int64 where, int64 value",
    "found(x, _J)",
    "a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b",
    "where = a.at, value = a.value",
    None,
    reduce_type="best",
    preamble="""
    typedef struct { int64_t value, at; } best;
    __device__ best found(int64_t value, int64_t at) { best one = {value, at}; return one; }
    """,
)
SHAPES = [(1, 1), (7, 3), (3, 300), (300, 3), (40, 70), (2, 9000), (9000, 2), (600, 65)]


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 1), ()])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_way_of_sharing_out_the_work(shape, axis):
    x, y = sample(shape, "int64"), sample(shape[1], "int64", seed=1)
    assert_same(DOT(cg.asarray(x), cg.asarray(y), axis=axis), (x * y).sum(axis))
    assert_same(LARGEST(cg.asarray(x - 100), axis=axis), (x - 100).max(axis))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [1, (2, 0)])
def test_layouts_and_kept_dimensions(layout, axis):
    host = sample((5, 6, 7), "int64")
    x, want = (LAYOUTS[layout](xp, host) for xp in (cg, np))
    assert_same(DOT(x, 2, axis=axis, keepdims=True), (want * 2).sum(axis, keepdims=True))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_struct_carries_the_index_along_the_reduced_axes(axis):
    x = sample((30, 700), "int64").T
    assert_same(ARGMAX(cg.asarray(x.T).T, axis=axis), (x.argmax(axis), x.max(axis)))


def test_scalars_raw_arrays_sizes_and_a_wider_type():
    weighted = cg.ReductionKernel(
        "T a, raw float64 w, int32 ddof",
        "T mean",
        "double(a) * w[_J]",
        "a + b",
        "mean = a / (_in_ind.size() / _out_ind.size() - ddof)",
        0,
        reduce_type="double",
    )
    x, w = sample((4, 50), "float16"), sample(50, "float64")
    want = ((x * w).sum(1) / 49).astype("float16")
    assert_same(weighted(x, w, 1, axis=1), want, rtol=1e-3)


def test_complex_numbers():
    x = sample((3, 40), "complex64")
    assert_same(DOT(x, x, axis=1), (x * x).sum(1), rtol=2e-5)


def test_empty_reductions():
    x = cg.zeros((3, 0), "int64")
    assert_same(DOT(x, x, axis=1), np.zeros(3, "int64"))
    assert_same(LARGEST(x, axis=0), np.zeros(0, "int64"))
    with pytest.raises(ValueError, match="largest which has no identity"):
        LARGEST(x, axis=1)


def test_an_output_may_be_strided_or_overlap_an_input():
    host = sample((6, 6), "int64")
    x = cg.asarray(host)
    column, row = x[:, 0], x[5]
    assert LARGEST(x, axis=0, out=column) is column
    host[:, 0] = host.max(0)
    assert LARGEST(x, row, axis=1) is row
    host[5] = host.max(1)
    assert_same(x, host)


def test_other_sizes_and_a_pickle_compile_nothing():
    LARGEST(cg.arange(10))
    x = cg.asarray(np.arange(50_000))
    with counting() as moved:
        assert pickle.loads(pickle.dumps(LARGEST))(x).item() == 49_999
    assert moved["compiles"] == 0


def test_bad_calls_name_their_cause():
    x = cg.ones((2, 3), "int64")
    with pytest.raises(np.exceptions.AxisError):
        LARGEST(x, axis=2)
    with pytest.raises(ValueError, match=r"shape \(2,\), not \(3,\)"):
        LARGEST(x, axis=0, out=cg.empty(2, "int64"))
    with pytest.raises(ValueError, match="out= only"):
        LARGEST(x, x[0], axis=0, out=x[1])
    with pytest.raises(TypeError, match="needs int64, not float64"):
        DOT(x, cg.ones(3))
    with pytest.raises(RuntimeError, match="reduce_expr, line 1: a plus b"):
        cg.ReductionKernel("T x", "T y", "x", "a plus b", "y = a", 0)(x)
