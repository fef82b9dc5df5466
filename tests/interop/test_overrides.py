"""Operands with a say in a call: masked arrays, labelled arrays, subclasses and duck arrays."""

import operator
import pickle
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from helpers import assert_same, compare, counting

import cgpuarray as cg

A = np.array([[1.0, 4, 9], [16, 25, 36]])
MASKED = np.ma.array(A[::-1], mask=[[0, 1, 0], [0, 0, 1]])

CALLS = {
    "mean": lambda xp, x, other: xp.mean(other),
    "sum": lambda xp, x, other: xp.sum(other, axis=0),
    "max": lambda xp, x, other: xp.amax(other, 1),
    "std": lambda xp, x, other: xp.std(other, axis=0),
    "cumsum": lambda xp, x, other: xp.cumsum(other, 1),
    "round": lambda xp, x, other: xp.round(other / 7, 1),
    "clip": lambda xp, x, other: xp.clip(other, 2, 20),
    "method": lambda xp, x, other: x.clip(other),
    "sqrt": lambda xp, x, other: xp.sqrt(other),
    "maximum": lambda xp, x, other: xp.maximum(x, other),
    "NumPy's maximum": lambda xp, x, other: np.maximum(x, other),
    "add": lambda xp, x, other: x + other,
    "reflected": lambda xp, x, other: other - x[0],
    "compare": lambda xp, x, other: x < other,
}


def containers():
    yield pytest.param(lambda: MASKED, id="masked")
    holed = np.where(MASKED.mask, np.nan, MASKED.data)
    yield pytest.param(lambda: pytest.importorskip("pandas").DataFrame(holed), id="DataFrame")
    yield pytest.param(lambda: pytest.importorskip("xarray").DataArray(holed), id="DataArray")


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("make", list(containers()))
def test_containers_keep_their_masks_and_labels(make, call):
    got, want = CALLS[call](cg, cg.array(A), make()), CALLS[call](np, A, make())
    assert type(got) is type(want)
    np.testing.assert_array_equal(np.asarray(got), np.asarray(want))
    if np.ma.isMaskedArray(want):
        np.testing.assert_array_equal(got.mask, want.mask)


def test_a_labelled_device_array_stays_on_the_device():
    field = pytest.importorskip("xarray").DataArray(cg.array(A), dims=("t", "x"))
    with counting() as moved:
        root, total = cg.sqrt(field), cg.array(A) + field
    assert moved["bytes_downloaded"] == 0
    assert root.dims == total.dims == ("t", "x")
    assert_same(root.data, np.sqrt(A))


def test_what_numpy_converts_is_uploaded():
    series = pytest.importorskip("pandas").Series([3.0, 1, 2])
    with counting() as moved:
        joined = cg.concatenate([series, series])
    assert moved["bytes_downloaded"] == 0
    assert_same(joined, np.concatenate([series, series]))


def test_outputs_are_written_whoever_answers():
    frame = pytest.importorskip("pandas").DataFrame(A)
    for other in (frame, MASKED):
        x, want = cg.array(A), A.copy()
        assert (cg.add(x, other, out=x) is x) == (np.add(want, other, out=want) is want)
        assert (operator.iadd(x, other) is x) == (operator.iadd(want, other) is want)
        assert_same(x, want)


def test_a_matrix_and_a_sparse_matrix_multiply_as_they_do():
    sparse = pytest.importorskip("scipy.sparse")
    x, square = cg.array(A), np.triu(np.arange(9.0).reshape(3, 3))
    np.testing.assert_array_equal(x * square.view(np.matrix), A @ square)
    np.testing.assert_array_equal(x @ sparse.csr_array(square), A @ square)
    scaled = x[0, 1] * sparse.csr_array(square)
    np.testing.assert_array_equal(scaled.toarray(), 4 * square)
    assert cg.sum(scaled) == 4 * square.sum()


@pytest.mark.parametrize("symbol", [operator.add, operator.sub, operator.eq, operator.ne])
def test_a_sparse_matrix_is_elementwise_on_either_side(symbol):
    holed = pytest.importorskip("scipy.sparse").csr_array(np.triu(A))
    assert_same(symbol(cg.array(A), holed), symbol(A, holed))
    assert_same(symbol(holed, cg.array(A)), symbol(holed, A))


def test_what_numpy_rearranges_keeps_its_labels():
    line = pytest.importorskip("xarray").DataArray(A[0], dims="t")
    for call in (
        lambda xp: xp.flip(line),
        lambda xp: xp.take(line, [2, 0, 1]),
        lambda xp: xp.trim_zeros(line - 1),
    ):
        assert call(cg).identical(call(np))


def test_dask_stays_lazy():
    lazy = pytest.importorskip("dask.array").ones((2, 3))
    for result in (cg.sum(lazy), cg.concatenate([lazy, lazy]), cg.sqrt(lazy), cg.array(A) + lazy):
        assert type(result) is type(lazy)


@pytest.mark.parametrize("xp", [np, cg])
def test_a_duck_array_is_asked_with_the_functions_that_it_knows(xp):
    class Duck:
        def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
            return (method, len(inputs), set(kwargs)) if ufunc is xp.add else NotImplemented

        def __array_function__(self, function, types, args, kwargs):
            return kwargs if function in (xp.stack, xp.linalg.norm) else NotImplemented

    x, duck = cg.array(A), Duck()
    assert x + duck == duck + x == cg.add(duck, 1) == ("__call__", 2, set())
    assert cg.add(x, 1, duck) == ("__call__", 2, {"out"})
    assert cg.add.reduce(duck, 0) == ("reduce", 1, {"axis"})
    assert cg.add.outer(x, duck) == ("outer", 2, set())
    assert cg.stack([x, duck], axis=1) == cg.linalg.norm(duck, axis=1) == {"axis": 1}
    for declined in (cg.sqrt, cg.sort, x.__mul__):
        with pytest.raises(TypeError):
            declined(duck)


def test_priority_and_opting_out_give_the_other_side_its_turn():
    def reflected(**members):
        return type("Other", (), {"__radd__": lambda s, x: x, "__len__": None, **members})()

    x = cg.array(A)
    assert x + reflected(__array_priority__=1, __array__=lambda *_: A) is x
    assert x + reflected(__array_ufunc__=None) is x
    with pytest.raises(TypeError, match="does not support ufuncs"):
        x += reflected(__array_ufunc__=None)


def test_an_objects_own_reduction_answers():
    assert cg.sum(type("Tally", (), {"sum": lambda self, axis, out: axis})(), axis=7) == 7


@pytest.mark.parametrize("other", [None, "text", object(), mock.ANY, Fraction(4)])
def test_comparison_with_any_object_is_elementwise(other):
    compare(lambda xp, x: [x == other, x != other], A)
    assert bool(cg.array(A)[0, 1] == other) == bool(A[0, 1] == other)


def test_an_unknown_ufunc_names_the_way_to_the_host():
    with pytest.raises(TypeError, match=r"x\.get\(\)"):
        np.frompyfunc(abs, 1, 1)(cg.array(A))


def tagged(xp):
    class Tagged(xp.ndarray):
        def __array_finalize__(self, obj):
            self.tag = getattr(obj, "tag", None)

    x = xp.array(A).view(Tagged)
    x.tag = "metres"
    return x


USES = """x + 1; 1 - x; -x; x > 2; xp.sqrt(x); np.sqrt(x); x @ x.T; divmod(x, 2)[1]; x[0]; x.T
x[[1]]; x[x > 2]; x.copy(); x.astype(int); x.sum(); x.mean(0); xp.max(x, 1); np.std(x); x.argmax(0)
x.cumsum(); x.round(); x.clip(2, 9); x.dot(x.T)
xp.add.accumulate(x); xp.add.outer(x, x); xp.diff(x)
xp.sort(x); xp.nanmean(x, 0); xp.median(x, 0); xp.ones_like(x); xp.tile(x, 2); xp.add(x, 1, out=x)
xp.add(x, 1, subok=False); xp.asarray(x); xp.concatenate([x, x]); x[0, 0]; x.argmax()"""


@pytest.mark.parametrize("use", USES.replace("\n", "; ").split("; "))
def test_a_subclass_survives_where_numpys_does(use):
    got, want = (eval(use, {"np": np, "xp": xp, "x": tagged(xp)}) for xp in (cg, np))
    assert getattr(got, "tag", "plain") == getattr(want, "tag", "plain")
    assert_same(got, want, rtol=1e-14)


def test_a_subclass_wraps_results_and_overrides_methods():
    def scenario(xp):
        seen = []

        class Watched(xp.ndarray):
            def __array_wrap__(self, array, context=None, return_scalar=False):
                seen.append((context and context[0].__name__, return_scalar))
                return super().__array_wrap__(array, context, return_scalar)

            def cumsum(self, *args, **kwargs):
                return "own"

        x = xp.array(A).view(Watched)
        return type(x + 1).__name__, type(x.sum()).__name__, xp.cumsum(x), seen

    assert scenario(cg) == scenario(np)


def test_a_subclass_overrides_ufuncs_and_functions():
    def scenario(xp):
        seen = []

        class Logged(xp.ndarray):
            def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
                seen.append((ufunc is xp.add, method))
                plain = [x.view(xp.ndarray) if isinstance(x, Logged) else x for x in inputs]
                return super().__array_ufunc__(ufunc, method, *plain, **kwargs)

            def __array_function__(self, function, types, args, kwargs):
                seen.append(function is xp.flip)
                return super().__array_function__(function, types, args, kwargs)

        x = xp.array(A).view(Logged)
        results = [x + 1, x.sum(0), xp.flip(x)]
        steps = list(seen)
        return steps, [*results, x.mean(), x.var(0, ddof=1)]

    (steps, got), (expected, want) = scenario(cg), scenario(np)
    assert steps == expected
    assert_same(got, want, rtol=1e-14)


def test_functions_pickle_by_name():
    for function in (cg.sum, cg.amax, cg.concat, cg.linalg.norm, cg.fft.fft, cg.emath.sqrt):
        assert pickle.loads(pickle.dumps(function)) is function


def test_an_array_left_of_a_polynomial_takes_it_as_an_array():
    compare(lambda xp, x: x[0] + xp.poly1d(x[1]), A)


def test_the_iterators_of_a_broadcast_move_with_it():
    def scenario(xp, x):
        pairs = xp.broadcast(x, x[0])
        next(pairs)
        return next(pairs.iters[0])

    compare(scenario, A)
