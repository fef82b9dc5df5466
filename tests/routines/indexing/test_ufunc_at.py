"""ufunc.at: unbuffered updates through indices that repeat."""

import numpy as np
import pytest
from helpers import (
    DTYPES,
    LAYOUTS,
    assert_same,
    compare,
    compare_errors,
    counting,
    run_python,
    sample,
    tolerance,
)

import cgpuarray as cg

INDEX = np.random.default_rng(0).integers(-7, 7, 40)


def updating(name):
    def scenario(xp, x, index, *operand):
        getattr(xp, name).at(x, index, *operand)
        return x

    return scenario


@pytest.mark.parametrize("dtype", DTYPES)
def test_add_for_every_dtype(dtype):
    error = tolerance(dtype)
    inputs = sample(7, dtype), INDEX, sample(40, dtype, seed=1)
    compare(updating("add"), *inputs, rtol=error, atol=error)


@pytest.mark.parametrize("dtype", ["uint32", "int64", "float32", "float64", "complex64"])
@pytest.mark.parametrize("length", [3, 700, 40_000])
def test_add_into_few_elements_and_many(dtype, length):
    index = np.random.default_rng(1).integers(0, length, 20_000)
    compare(updating("add"), np.ones(length, dtype), index, sample(20_000, "int8").astype(dtype))


@pytest.mark.parametrize(
    ("name", "dtype", "other"),
    [
        ("subtract", "uint32", "uint32"),
        ("subtract", "int64", "uint8"),
        ("add", "int32", "float64"),
        ("add", "int32", "int64"),
        ("add", "int64", "uint64"),
        ("multiply", "float32", "float32"),
        ("divide", "float64", "float32"),
        ("maximum", "float32", "float64"),
        ("minimum", "int64", "int64"),
        ("maximum", "uint32", "int64"),
        ("fmin", "complex128", "complex128"),
        ("bitwise_or", "int32", "int32"),
        ("bitwise_xor", "uint8", "uint8"),
        ("logical_and", "bool", "bool"),
        ("remainder", "int32", "int32"),
        ("copysign", "float16", "float16"),
        ("less", "float32", "float32"),
        ("ldexp", "float64", "int8"),
    ],
)
def test_repeats_are_applied_in_order(name, dtype, other):
    compare(updating(name), sample(7, dtype), INDEX, sample(40, other, seed=1))


@pytest.mark.parametrize(("name", "dtype"), [("negative", "int16"), ("sqrt", "float64")])
def test_unary(name, dtype):
    compare(updating(name), sample(7, dtype), INDEX)


def test_bfloat16_rounds_at_each_step():
    x = cg.zeros(2, cg.bfloat16)
    cg.add.at(x, cg.zeros(300, int), cg.ones(300, cg.bfloat16))
    assert x.astype(float).tolist() == [256, 0]


def test_maximum_keeps_nan():
    compare(updating("maximum"), np.array([1, np.nan, 3]), [0, 0, 1, 2], [np.nan, 5, 5, 5])


@pytest.mark.parametrize("repeats", [1, 2000])
def test_subnormals_and_zeros_are_added_exactly(repeats):
    x = np.array([0, 1e-40, -0.0, -0.0], np.float32)
    values = np.tile(np.array([1e-45, 0, 0], np.float32), repeats)
    got = cg.array(x)
    cg.add.at(got, cg.array(np.tile([0, 1, 2], repeats)), cg.array(values))
    np.add.at(x, np.tile([0, 1, 2], repeats), values)
    assert_same(got.view("uint32"), x.view("uint32"))


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x, i: xp.add.at(x, i, xp.arange(3)),
        lambda xp, x, i: xp.add.at(x, (i, i % 3), 2),
        lambda xp, x, i: xp.add.at(x, (slice(None, None, -2), [0, 0]), [[1, 2]]),
        lambda xp, x, i: xp.add.at(x, x > 0, 1),
        lambda xp, x, i: xp.add.at(x, slice(1, None), x[:-1].copy()),
        lambda xp, x, i: xp.add.at(x, (1, 2), 2**40 + 1),
        lambda xp, x, i: xp.subtract.at(x, ..., 1),
        lambda xp, x, i: xp.add.at(x, [], 1),
        lambda xp, x, i: xp.add.at(x, i[:7], x),
        lambda xp, x, i: xp.multiply.at(x, i, xp.arange(3, 6)),
        lambda xp, x, i: xp.multiply.at(x, i[:0], 2),
        lambda xp, x, i: np.add.at(x, i, 1),
    ],
)
def test_every_kind_of_index(scenario):
    compare(lambda xp, x, i: (scenario(xp, x, i), x)[1], sample((7, 3), "int32"), INDEX)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "broadcast"])
def test_every_layout(layout):
    def scenario(xp, index):
        return updating("add")(xp, LAYOUTS[layout](xp, sample((7, 3), "int32")), index, 3)

    compare(scenario, INDEX)


def test_indices_and_values_are_computed_in_the_scatter():
    x, values = cg.array(np.zeros(10)), cg.array(sample(5000, "float64"))
    with counting() as moved:
        cg.add.at(x, (abs(values) * 5).astype(int) % 10, values * 2)
        cg.evaluate(x)
    assert (moved["launches"], moved["bytes_downloaded"]) == (1, 0)


def test_deterministic_sums_have_numpys_bits():
    index = np.random.default_rng(2).integers(0, 5, 30_000)
    with cg.deterministic():
        compare(updating("add"), np.zeros(5, "float32"), index, sample(30_000))
        compare(lambda xp, i, w: xp.bincount(i, w), index, sample(30_000, "float64"))
    assert not cg._core._is_deterministic()


def test_the_environment_asks_for_determinism():
    source = "import cgpuarray as cg; assert cg._core._is_deterministic()"
    run_python(source, CGPUARRAY_DETERMINISTIC=1)


@pytest.mark.parametrize("name", ["add", "multiply"])
def test_a_bad_index_changes_nothing(name):
    x = cg.full(3, 2)
    getattr(cg, name).at(x, cg.array([1, 3]), 2)
    with pytest.raises(IndexError, match="index 3 .* size 3 .in ufunc.at."):
        cg.synchronize()
    assert x.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, x: xp.add.at(x, [0]),
        lambda xp, x: xp.sin.at(x, [0], 1),
        lambda xp, x: xp.divmod.at(x, [0], 1),
        lambda xp, x: xp.add.at([1], [0], 1),
        lambda xp, x: xp.add.at(x, [0, 1], [1, 2, 3]),
        lambda xp, x: xp.multiply.at(x, [0, 1], [[1, 2]]),
        lambda xp, x: xp.add.at(x, [7], 1),
        lambda xp, x: xp.bitwise_and.at(x, [0], 1),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample(7))


def test_a_vector_of_values_is_broadcast_over_a_matrix_of_indices():
    index, values = np.arange(18).reshape(6, 3) % 7, np.array([1.0, 10, 100])
    x = cg.zeros(7)
    cg.add.at(x, index, values)
    assert_same(x, np.bincount(index.ravel(), np.tile(values, 6)))
