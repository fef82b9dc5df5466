"""How ufuncs are called: operators, keywords, broadcasting, layouts, overlap and scalars."""

import operator

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, compare, compare_errors, sample

import cgpuarray as cg
from cgpuarray import _core

ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", *COMPARISONS])
def test_binary_operator(name):
    apply = getattr(operator, f"__{name}__")
    host = np.int32([3, 1, 2, 5, 4])
    compare(lambda xp, x, y: (apply(x, y), apply(host, y), apply(3, y)), host[::-1] * 7, host)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operator(name):
    def scenario(xp, x, y):
        assert getattr(operator, f"__i{name}__")(x, y) is x
        return x

    compare(scenario, np.int32([9, -8, 7]), np.int32([1, 2, 3]))


def test_unary_operators_and_divmod():
    compare(lambda xp, x: (-x, +x, abs(x), ~x, divmod(x, 7)), sample(9, "int32"))


@pytest.mark.parametrize(
    ("alias", "name"),
    [("abs", "absolute"), ("acos", "arccos"), ("mod", "remainder"), ("pow", "power")],
)
def test_alias(alias, name):
    assert getattr(cg, alias) is getattr(cg, name)


def test_every_elementwise_ufunc_of_numpy_is_there():
    for name, theirs in vars(np).items():
        if isinstance(theirs, np.ufunc) and theirs.signature is None and name != "isnat":
            ours = getattr(cg, name)
            assert (ours.__name__, ours.nin, ours.nout) == (
                theirs.__name__,
                theirs.nin,
                theirs.nout,
            )
            assert ours.identity == theirs.identity, name


def test_numpys_ufuncs_and_scalars_give_device_arrays():
    compare(lambda xp, x: (np.add(x, 1), np.float32(2) * x, np.float32(1) < x), sample(5))


@pytest.mark.parametrize("left", DTYPES)
def test_result_dtype(left):
    a = sample(2, left)
    x = cg.asarray(a)
    for other in [True, 2, 2.0, 2j, *(np.dtype(dtype).type(1) for dtype in DTYPES)]:
        assert (x * other).dtype == (a * other).dtype, repr(other)
        assert (cg.asarray(other) * x).dtype == (np.asarray(other) * a).dtype, repr(other)
        assert cg.result_type(x, other) == np.result_type(a, other), repr(other)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int64", "uint64"])
def test_python_integers_outside_the_dtype(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    a = np.array([low, 0, 1, high], dtype)
    for beyond in (high + 1, low - 1, 2**100):
        compare(lambda xp, x, n=beyond: (x < n, x == n, n <= x), a)
        compare_errors(lambda xp, x, n=beyond: x + n, a)
    compare(lambda xp, x: x + 100, a)


def test_python_float_is_rounded_to_the_arrays_dtype():
    compare(lambda xp, x: (x * 0.1, x == 0.1, x + 1e300), np.float32([0.1, 3, 7]))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((), ()),
        ((), (3,)),
        ((5, 1), (7,)),
        ((5, 7), (7,)),
        ((5, 7), (5, 1)),
        ((2, 1, 3, 1), (4, 1, 5)),
        ((0,), (1,)),
        ((3, 0), (3, 1)),
        ((1, 1), (1,)),
    ],
    ids=str,
)
def test_broadcasting(left, right):
    compare(lambda xp, x, y: x - y, sample(left), sample(right, seed=1), strides=True)


@pytest.mark.parametrize("left", LAYOUTS)
@pytest.mark.parametrize("right", ["contiguous", "transposed", "reversed", "offset"])
def test_layouts_of_operands_and_result(left, right):
    a, b = sample((67, 45)), sample((67, 45), seed=1)
    compare(lambda xp: LAYOUTS[left](xp, a) - LAYOUTS[right](xp, b), strides=True)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "broadcast"])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "complex128"])
def test_layouts_of_out(dtype, layout):
    def scenario(xp, x):
        out = LAYOUTS[layout](xp, sample((67, 45), dtype, seed=1))
        assert xp.add(x, out, out=out) is out
        return out

    compare(scenario, sample((67, 45), dtype))


@pytest.mark.parametrize("order", "CFAK")
def test_order_keyword(order):
    def scenario(xp, x):
        return xp.negative(x.T, order=order), xp.negative(x.transpose(1, 0, 2), order=order)

    compare(scenario, sample((2, 3, 4)), strides=True)


@pytest.mark.parametrize("size", [1, 3, 17, 255, 257, 1025, 4099, 65_537, 3_000_001])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_sizes_around_a_block_and_a_grid(dtype, size):
    def scenario(xp, x, y):
        y[1:-1] += x[2:]
        return x + y, x[1:] - y[:-1], y

    compare(scenario, sample(size + 2, dtype), sample(size + 2, dtype, seed=1))


@pytest.mark.parametrize("shape", [(70_000, 3), (3, 70_000), (70_000, 2, 2)])
def test_more_rows_than_a_grid_dimension_holds(shape):
    compare(lambda xp, x, y: x[::-1] + y.T, sample(shape), sample(shape[::-1], seed=1))


@pytest.mark.parametrize("layout", ["contiguous", "reversed", "transposed", "broadcast"])
def test_64_bit_indices(layout):
    def scenario(xp, y):
        x = LAYOUTS[layout](xp, sample((67, 45), "int32"))
        return x - y, x.sum(), x.sum(0), x.argmax(1), xp.roll(x, 2, 1)

    before = _core._set_wide_threshold(0)
    try:
        compare(scenario, sample((67, 45), "int32", seed=1))
    finally:
        _core._set_wide_threshold(before)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, out: xp.add(x, 1, out),
        lambda xp, x, out: xp.add(x, 1, out=(out,)),
        lambda xp, x, out: xp.add(x, 1, out=None),
        lambda xp, x, out: xp.add(x[0], 1, out=out),
        lambda xp, x, out: xp.add(1, 2, out=out),
        lambda xp, x, out: xp.add(x, 0.1, out=out.astype("float64")),
        lambda xp, x, out: xp.add(x, 1, out=out.astype("int16"), casting="unsafe"),
        lambda xp, x, out: xp.add(x, 1, out=out, where=x > 0),
        lambda xp, x, out: xp.add(x, 1, out=out, where=[True, False, True]),
        lambda xp, x, out: xp.add(x, 1, out=out, where=False),
        lambda xp, x, out: xp.add(x, 1, out=out, where=out[::-1] > 0),
        lambda xp, x, out: xp.add(x, 0.1, dtype="float64"),
        lambda xp, x, out: xp.add(x, x, dtype="float16"),
        lambda xp, x, out: xp.add(x, x, dtype="int32", casting="unsafe"),
        lambda xp, x, out: xp.less(x, 0, out=out),
        lambda xp, x, out: xp.modf(x, out=(out, None)),
        lambda xp, x, out: xp.modf(x, x, out),
        lambda xp, x, out: xp.add([1, 2, 3], np.float32(2)),
        lambda xp, x, out: xp.add(1, 2.5),
    ],
)
def test_keywords(call):
    compare(lambda xp, x, out: (call(xp, x, out), out), sample((4, 3)), sample((4, 3), seed=1))


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (lambda x: x, lambda x: x),
        (lambda x: x, lambda x: x.T),
        (lambda x: x, lambda x: x[::-1, ::-1]),
        (lambda x: x, lambda x: x[7]),
        (lambda x: x, lambda x: x[3, 3, ...]),
        (lambda x: x.ravel()[1:], lambda x: x.ravel()[:-1]),
        (lambda x: x.ravel()[:-1], lambda x: x.ravel()[1:]),
        (lambda x: x[:5], lambda x: x[2:7]),
        (lambda x: x[:, ::2], lambda x: x[:, 1::2]),
        (lambda x: x, lambda x: x.view("int16")[:, 100:410]),
    ],
)
def test_overlap_reads_the_old_values(target, source):
    def scenario(xp, x, y):
        xp.subtract(target(x), source(x), out=target(x))
        target(y)[...] = source(y)
        return x, y

    a = sample((310, 310), "int32")
    compare(scenario, a, a)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: x + x.T,
        lambda xp, x: x + "a",
        lambda xp, x: x + None,
        lambda xp, x: x & x,
        lambda xp, x: -(x > 0),
        lambda xp, x: (x > 0) - (x > 0),
        lambda xp, x: x.astype("int32") ** -1,
        lambda xp, x: operator.iadd(x, 1j),
        lambda xp, x: operator.iadd(x[:1], x),
        lambda xp, x: operator.itruediv(x.astype("int32"), 2),
        lambda xp, x: xp.add(x),
        lambda xp, x: xp.add(x, x, x, x),
        lambda xp, x: xp.add(x, x, x, out=x),
        lambda xp, x: xp.add(x, x, out=x.T),
        lambda xp, x: xp.add(x, x, out=[1]),
        lambda xp, x: xp.add(x, x, out=(x, x)),
        lambda xp, x: xp.add(x, x, out=x, where=x),
        lambda xp, x: xp.add(x, x, out=x, where=[True, False]),
        lambda xp, x: xp.add(x, x, dtype="int32"),
        lambda xp, x: xp.add(x, x, dtype="float64", casting="no"),
        lambda xp, x: xp.add(x, x, casting="maybe"),
        lambda xp, x: xp.add(x, x, colour="red"),
    ],
)
def test_errors_leave_the_operand_unchanged(mistake):
    a = sample((4, 3))
    x = cg.asarray(a)
    compare_errors(lambda xp: mistake(xp, x if xp is cg else a.copy()))
    assert_same(x, a)


def test_broadcast_error_names_the_shapes():
    with pytest.raises(ValueError, match=r"\(2, ?3\).*\(4,\)"):
        cg.zeros((2, 3)) + cg.zeros(4)


@pytest.mark.parametrize(
    "pair", [(2**70, 2**71), (2**63 + 1, 2**63), (2**64, 2**64), (-(2**70), 1)]
)
@pytest.mark.parametrize("name", ["less", "equal", "greater_equal"])
def test_two_python_integers_beyond_int64_compare_by_value(name, pair):
    assert bool(getattr(cg, name)(*pair)) == getattr(np, name)(*pair)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.add(a, 1, signature="ff->f"),
        lambda xp, a: xp.add(a, a, signature=(None, None, "int32")),
        lambda xp, a: xp.less(a, 2.5, signature=("int8", "int8", None), casting="unsafe"),
        lambda xp, a: xp.divmod(a, 3, signature="dd->dd"),
        lambda xp, a: xp.add(a, a, xp.empty(5, "complex64"), signature="ff->f"),
    ],
)
def test_signature_picks_the_loop(call):
    compare(call, sample(5, "int16"))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.add(a, a, signature="ii->i"),
        lambda xp, a: xp.add(a, a, signature="fd->i"),
        lambda xp, a: xp.add(a, a, signature="f->f"),
        lambda xp, a: xp.add(a, a, signature="ff->f", dtype="float32"),
    ],
)
def test_signature_errors(call):
    compare_errors(call, sample(5))
