"""The values of every ufunc in every dtype that it has a loop for, against NumPy."""

import numpy as np
import pytest
from helpers import COMPLEXES, INTEGERS
from values import ALL_DTYPES, ALL_FLOATS, BFLOAT16, assert_values, on_device, operands, widen

import cgpuarray as cg

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
EXTREMES = ["maximum", "minimum", "fmax", "fmin"]
STEPS = ["nextafter", "spacing"]
EXACT = [
    *COMPARISONS,
    *EXTREMES,
    *STEPS,
    *"""add subtract multiply divide square reciprocal sign negative positive conjugate absolute
    fabs copysign signbit heaviside floor_divide remainder fmod divmod gcd lcm isnan isinf isfinite
    logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor invert
    left_shift right_shift bitwise_count floor ceil trunc rint frexp modf sqrt
    deg2rad radians rad2deg degrees""".split(),
]
ROUNDED = """power float_power cbrt hypot exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2
    sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh""".split()
COMPLEX_ARITHMETIC = ["multiply", "square", "divide", "reciprocal", "absolute", "sign"]
COMPLEX_POWERS = ["power", "float_power"]
COMPLEX_ROUNDED = [name for name in [*ROUNDED, "sqrt"] if name not in COMPLEX_POWERS]


def loops(names, dtypes):
    """The pairs for which NumPy has a loop. bfloat16 has those of float16."""
    return [
        (name, dtype)
        for name in names
        for dtype in dtypes
        if any(
            loop.startswith(np.dtype(dtype.replace("bf", "f")).char * getattr(np, name).nin + "-")
            for loop in getattr(np, name).types
        )
    ]


def inputs_of(name, dtype):
    return operands(*[dtype] * getattr(np, name).nin)


def by_numpy(name, *inputs):
    """NumPy's results as a tuple. For bfloat16 they are computed in float32 and rounded."""
    brain = inputs[0].dtype == BFLOAT16
    results = getattr(np, name)(*(a.astype("f4") if a.dtype == BFLOAT16 else a for a in inputs))
    results = results if isinstance(results, tuple) else (results,)
    return tuple(a.astype(BFLOAT16) if brain and a.dtype == "f4" else a for a in results)


def check_exact(name, *inputs, **options):
    results = on_device(getattr(cg, name), *inputs)
    for got, want in zip(results, by_numpy(name, *inputs), strict=True):
        assert got.dtype == want.dtype
        assert_values(got, want, inputs, **options)


def test_no_ufunc_is_left_out():
    ufuncs = [value for value in vars(np).values() if isinstance(value, np.ufunc)]
    elementwise = {ufunc.__name__ for ufunc in ufuncs if ufunc.signature is None}
    assert elementwise - {"isnat"} == {*EXACT, *ROUNDED, "ldexp"}


@pytest.mark.parametrize(("name", "dtype"), loops([*EXACT, "power"], ["bool", *INTEGERS]))
def test_integers(name, dtype):
    inputs = inputs_of(name, dtype)
    if name == "power":
        inputs[1] = np.maximum(inputs[1], 0)
    if name == "reciprocal":
        # NumPy casts an infinity to an integer here, which depends on the platform.
        assert not on_device(cg.reciprocal, np.zeros_like(inputs[0]))[0].any()
        inputs[0][inputs[0] == 0] = 1
    check_exact(name, *inputs)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [pair for pair in loops(EXACT, ALL_FLOATS) if pair not in loops(STEPS, ["bfloat16"])],
)
def test_exact_functions_of_floats(name, dtype):
    inputs = inputs_of(name, dtype)
    # Which of two zeros NumPy picks, and its exponent of an infinity, depend on the platform.
    check_exact(
        name,
        *inputs,
        signs=inputs[0] != inputs[1] if name in [*EXTREMES, "nextafter"] else True,
        where=np.isfinite(inputs[0]) if name == "frexp" else True,
    )


@pytest.mark.parametrize(("name", "dtype"), loops(ROUNDED, ALL_FLOATS))
def test_rounded_functions_of_floats(name, dtype):
    inputs = inputs_of(name, dtype)
    (got,) = on_device(getattr(cg, name), *inputs)
    assert got.dtype == dtype
    # A sum of logarithms cancels, so its error is in units of its terms.
    floor = np.minimum(abs(widen(np.maximum(*inputs))), 1) if "logadd" in name else 0
    want = getattr(np, name)(*map(widen, inputs))
    assert_values(got, want, inputs, ulps=0.51 if "16" in dtype else 5, floor=floor)


@pytest.mark.parametrize(
    ("name", "dtype"),
    loops([name for name in EXACT if name not in [*COMPLEX_ARITHMETIC, "sqrt"]], COMPLEXES),
)
def test_exact_functions_of_complex_numbers(name, dtype):
    check_exact(name, *inputs_of(name, dtype))


@pytest.mark.parametrize(("name", "dtype"), loops(COMPLEX_ARITHMETIC, COMPLEXES))
def test_complex_arithmetic(name, dtype):
    inputs = inputs_of(name, dtype)
    sizes = [np.maximum(*abs(np.nan_to_num([a.real, a.imag], posinf=0, neginf=0))) for a in inputs]
    where, is_product = True, name in ["multiply", "square"]
    if is_product:
        # NumPy fuses the products on some processors, which changes what overflows.
        where = sizes[0] * sizes[-1] < np.finfo(dtype).max / 2
    elif name == "sign":
        # NumPy's is zero where the magnitude overflows.
        where = np.isfinite(abs(inputs[0])) | ~np.isfinite(inputs[0])
    check_exact(name, *inputs, ulps=4, where=where, signs=not is_product)


@pytest.mark.parametrize(("name", "dtype"), loops(COMPLEX_ROUNDED, COMPLEXES))
def test_rounded_functions_of_complex_numbers(name, dtype):
    (z,) = inputs = inputs_of(name, dtype)
    (got,) = on_device(getattr(cg, name), z)
    assert got.dtype == dtype
    want = getattr(np, name)(widen(z))
    # C99 leaves the signs of some results open where an operand is not finite.
    ulps, floor, where, signs = 8, 0, True, np.isfinite(z)
    if name == "exp2":
        ulps = 8 + np.nan_to_num(abs(widen(z)))  # The argument is rounded after scaling.
        where = ~(np.isfinite(z) & (np.maximum(abs(z.real), abs(z.imag)) > 1e6))
    elif name == "expm1":
        where = ~(z.real > np.log(np.finfo(dtype).max))  # NumPy's overflows early too.
        signs = signs & (want.real == want.real.astype(z.real.dtype))  # A square may underflow.
    elif name == "log1p":
        floor = 1  # NumPy's is log(1 + z).
        where = np.isfinite(abs(widen(z))) | ~np.isfinite(z)
    assert_values(got, want, inputs, ulps, where, signs, floor)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_logarithms_keep_small_real_parts(dtype):
    z = np.array([1e-10 + 1e-10j, -1e-12j, 3e-20], dtype)
    assert_values(*on_device(cg.log1p, z), widen(z) - widen(z) ** 2 / 2, [z], ulps=4)
    z = np.array([1 + 2**-20 * 1j, 2**-15 - 1j], dtype)
    want = np.log1p([2.0**-40, 2.0**-30]) / 2
    assert_values(on_device(cg.log, z)[0].real, want, [z], ulps=4)


@pytest.mark.parametrize(("name", "dtype"), loops(COMPLEX_POWERS, COMPLEXES))
def test_complex_powers(name, dtype):
    bases = np.array([0, -0.0, 1, -1, 1j, 2 - 3j, -0.5 + 0.25j, complex(-2, -0.0), np.nan], dtype)
    exponents = np.array([0, 1, 2, 3, 7, -1, -5, 0.5, -0.5, 1j, 2 - 1j, -1 + 2j, np.nan], dtype)
    x, y = (grid.ravel() for grid in np.meshgrid(bases, exponents))
    (got,) = on_device(getattr(cg, name), x, y)
    assert got.dtype == dtype
    assert_values(got, np.power(widen(x), widen(y)), [x, y], ulps=16, signs=False)


@pytest.mark.parametrize("exponent", ["int32", "int64"])
@pytest.mark.parametrize("dtype", ALL_FLOATS)
def test_ldexp(dtype, exponent):
    check_exact("ldexp", *operands(dtype, exponent))


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize("dtypes", [("int64", "uint64"), ("uint64", "int64"), ("int8", "uint64")])
def test_signed_and_unsigned_compare_exactly(name, dtypes):
    x, y = operands(*dtypes)
    y[-100:] = x[-100:].astype(y.dtype) + np.arange(100, dtype=y.dtype) % 2
    check_exact(name, x, y)


@pytest.mark.parametrize(
    ("name", "left", "right"),
    [
        ("add", "int8", "uint8"),
        ("subtract", "int64", "uint64"),
        ("multiply", "bool", "float16"),
        ("divide", "int32", "int16"),
        ("floor_divide", "bool", "bool"),
        ("logical_and", "float32", "complex64"),
        ("copysign", "int8", "uint8"),
    ],
)
def test_operands_are_converted_to_the_loop(name, left, right):
    check_exact(name, *operands(left, right))


@pytest.mark.parametrize("dtype", ALL_FLOATS)
@pytest.mark.parametrize("name", EXTREMES)
def test_positive_zero_is_the_greater_in_either_order(name, dtype):
    x, y = inputs_of(name, dtype)
    (got,) = on_device(getattr(cg, name), x, y)
    ties = (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y))
    assert np.signbit(got[ties]).tolist() == ["min" in name] * 2


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_steps_between_all_halves(dtype):
    finite = np.arange(np.array(np.inf, dtype).view("u2"), dtype="u2").view(dtype)
    ladder = np.concatenate([-finite[:0:-1], finite])
    low, high = ladder[:-1], ladder[1:]
    assert (on_device(cg.nextafter, low, np.full_like(low, np.inf))[0] == high).all()
    assert (on_device(cg.nextafter, high, np.full_like(low, -np.inf))[0] == low).all()
    assert (widen(on_device(cg.spacing, low)[0]) == widen(high) - widen(low)).all()


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_where_and_clip(dtype):
    x, y = operands(dtype, dtype)
    condition = np.arange(x.size) % 3 == 0
    assert_values(*on_device(cg.where, condition, x, y), np.where(condition, x, y), [x, y])
    z = np.roll(y, 7)
    want = np.minimum(np.maximum(x, y), z)
    (got,) = on_device(cg.clip, x, y, z)
    assert got.dtype == dtype
    assert_values(got, want, [x, y, z], signs=want != 0)


def test_negative_integer_exponent_on_the_device_raises():
    with pytest.raises(ValueError, match="negative"):
        on_device(cg.power, np.array([2, 2]), np.array([3, -1]))
    assert on_device(cg.power, np.array([2, 2]), np.array([3, 0]))[0].tolist() == [8, 1]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_small_scalar_exponents_are_as_accurate_as_any(dtype):
    (x,) = operands(dtype)
    for exponent in [3, 4, 7, 16, -2, -3, -16, 1.5, 2.5, 15.5, -0.5, -1.5, -15.5]:
        (got,) = on_device(lambda a, exponent=exponent: a**exponent, x)
        assert got.dtype == dtype
        assert_values(got, np.power(widen(x), np.full(x.shape, exponent)), [x], ulps=2)
    assert (cg.arange(-9, 10, dtype=dtype) ** 3).tolist() == [n**3 for n in range(-9, 10)]
