"""cg.special, against SciPy in double precision and against mpmath in the tails."""

import functools

import numpy as np
import pytest
from values import ALL_FLOATS, assert_values, on_device, operands, widen

import cgpuarray as cg

scipy_special = pytest.importorskip("scipy.special")

NAMES = "erf erfc erfinv gamma gammaln i0 expit logit ndtr xlogy gelu gelu_tanh".split()


def gelu_tanh_argument(x):
    return np.sqrt(8 / np.pi) * (x + 0.044715 * x**3)


def reference(name, x, *rest):
    if name == "gelu":
        return np.where(x == -np.inf, -0.0, x * scipy_special.ndtr(x))
    if name == "gelu_tanh":
        return np.where(x == -np.inf, -0.0, x * scipy_special.expit(gelu_tanh_argument(x)))
    return getattr(scipy_special, name)(x, *rest)


@pytest.mark.parametrize("dtype", ALL_FLOATS)
@pytest.mark.parametrize("name", NAMES)
def test_values(name, dtype):
    inputs = operands(*[dtype] * (2 if name == "xlogy" else 1))
    (got,) = on_device(functools.partial(getattr(cg.special, name), dtype=dtype), *inputs)
    assert got.dtype == dtype
    x, want = widen(inputs[0]), reference(name, *map(widen, inputs))
    ulps, floor, where = 1 if "16" in dtype else 16, 0, True
    if name == "gelu_tanh" and "16" not in dtype:
        # The rounding of the argument of an exponential is magnified by its size.
        ulps = ulps + 4 * np.clip(np.nan_to_num(-gelu_tanh_argument(x)), 0, 800)
    elif name in ["erfc", "ndtr", "gelu"] and dtype == "float64":
        ulps = ulps + 2 * np.minimum(np.nan_to_num(x * x), 1600)  # So is SciPy's own.
    elif name == "gammaln":
        # SciPy's is inaccurate near the zeros, and overflows at subnormals.
        floor, where = 4, ~(abs(x) < 1e-308) | (x == 0)
    elif name == "i0":
        where = ~(abs(x) > 709)  # There SciPy's overflows on the way.
    elif name == "gamma":
        where = ~((x < 0) & (x == np.floor(x)))  # These poles are inf or NaN, by SciPy's version.
    if name in ["erfc", "gamma", "expit", "ndtr", "gelu", "gelu_tanh"]:
        # Tails may be cut off where they, or a factor of them, are subnormal.
        floor = {"float64": 1e-290, "float16": 0}.get(dtype, 1e-36)
    assert_values(got, want, inputs, ulps, where, signs=want != 0, floor=floor)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("erfc", lambda info: np.linspace(1, np.sqrt(-np.log(info.tiny)) - 1, 50)),
        ("ndtr", lambda info: -np.linspace(1, np.sqrt(-2 * np.log(info.tiny)) - 1, 50)),
        ("gelu", lambda info: -np.linspace(1, np.sqrt(-2 * np.log(info.tiny)) - 1, 50)),
        ("erfinv", lambda info: 1 - np.geomspace(info.epsneg, 0.9, 50)),
        ("expit", lambda info: np.linspace(np.log(info.tiny), 0, 50)),
        ("gammaln", lambda info: np.r_[1 + np.geomspace(info.eps, 1e9, 99), 2 - info.eps, 1e-30]),
        ("logit", lambda info: 0.5 + np.geomspace(info.eps, 0.49, 50)),
    ],
)
def test_tails_keep_their_digits(name, points, dtype):
    mpmath = pytest.importorskip("mpmath")
    exact = {
        "ndtr": mpmath.ncdf,
        "gelu": lambda x: x * mpmath.ncdf(x),
        "gammaln": mpmath.loggamma,
        "expit": mpmath.sigmoid,
        "logit": lambda p: mpmath.log(p / (1 - p)),
    }.get(name) or getattr(mpmath, name)
    x = points(np.finfo(dtype)).astype(dtype)
    with mpmath.workdps(50):
        want = np.array([float(exact(mpmath.mpf(value))) for value in x.tolist()])
    assert_values(*on_device(getattr(cg.special, name), x), want, [x], ulps=8)


def test_poles_of_gamma():
    x = np.array([0.0, -0.0, -1, -2, -np.inf])
    np.testing.assert_array_equal(*on_device(cg.special.gamma, x), [np.inf, -np.inf, *[np.nan] * 3])
    np.testing.assert_array_equal(*on_device(cg.special.gammaln, x), [*[np.inf] * 4, -np.inf])


@pytest.mark.parametrize("name", ["erfinv", "gammaln", "i0", "expit", "logit", "gelu", "gelu_tanh"])
def test_integers_give_float64_and_complex_numbers_are_refused(name):
    function = getattr(cg.special, name)
    assert function(cg.ones(2, "int32")).dtype == "float64"
    with pytest.raises(TypeError, match=name):
        function(cg.ones(2, "complex64"))
