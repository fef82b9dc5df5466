"""ElementwiseKernel, against the same formulas in NumPy."""

import pickle

import numpy as np
import pytest
from helpers import DTYPES, LAYOUTS, assert_same, counting, sample, tolerance

import cgpuarray as cg
from cgpuarray import ElementwiseKernel as Kernel

AXPY = Kernel("T a, T x, T y", "T z", "z = a * x + y", "axpy")
SHIFT = Kernel("T x", "T y", "y = x + 1", "shift")
REVERSE = Kernel("raw T x", "T y", "y = x[_ind.size() - 1 - i]", "reverse")


@pytest.mark.parametrize("dtype", [*DTYPES, cg.bfloat16])
def test_placeholders_take_every_dtype(dtype):
    x, y, a = sample(70, dtype), sample(70, dtype, 1), np.dtype(dtype).type(2)
    assert_same(AXPY(a, cg.array(x), y), a * x + y, atol=tolerance(dtype))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(layout):
    host = sample((6, 7))
    x, want = LAYOUTS[layout](cg, host), LAYOUTS[layout](np, host)
    assert_same(SHIFT(x), want + 1)
    assert_same(REVERSE(x, cg.empty(42, "float32")), want.ravel()[::-1])
    if layout != "broadcast":
        assert SHIFT(x, x) is x
        assert_same(x, want + 1)


@pytest.mark.parametrize("threshold", [2**31, 0])
def test_arguments_broadcast_and_i_counts_in_c_order(threshold):
    kernel = Kernel("X x, float32 y", "X z, int64 at", "z = x + y; at = i * 1000 + _ind.size()")
    x, y = sample((4, 1, 3), "float64").T, sample((5, 1))
    old = cg._core._set_wide_threshold(threshold)
    try:
        got = kernel(cg.array(x), cg.array(y))
    finally:
        cg._core._set_wide_threshold(old)
    assert_same(got, (x + y, np.arange(60).reshape(3, 5, 4) * 1000 + 60))


@pytest.mark.parametrize("shape", [(), (0, 3), (1, 1), (1_234_567,)])
def test_every_size_takes_one_kernel(shape):
    SHIFT(cg.ones(2, "float32"))
    host = sample(shape)
    x = cg.array(host)
    cg.evaluate(x)
    with counting() as moved:
        y = SHIFT(x)
    assert (moved["compiles"], moved["launches"]) == (0, min(host.size, 1))
    assert_same(y, host + np.float32(1))


def test_numbers_take_the_type_of_the_arrays_or_else_their_own():
    x = np.arange(3, dtype="int8")
    assert_same(AXPY(np.int64(2), x, 1), 2 * x + 1)
    assert_same(AXPY(2, 1.5, 1), np.float64(4))
    assert_same(SHIFT(2, cg.empty(2, "float32")), np.full(2, 3, "float32"))
    with pytest.raises(OverflowError):
        AXPY(300, x, 1)


def test_outputs_keep_what_the_code_leaves_alone():
    code = "if (x < 0) continue; if (x > 1) { y = 9; return; } y += x;"
    x, y = sample(50), sample(50, seed=1)
    out = cg.array(y)
    before = out * 2
    Kernel("T x", "T y", code)(cg.array(x) * 1, out)
    assert_same((out, before), (np.select([x < 0, x > 1], [y, 9], y + x), y * 2))


def test_an_input_that_overlaps_an_output_is_read_as_it_was():
    host = np.arange(5000, dtype="float32")
    x, y = cg.array(host), cg.array(host)
    SHIFT(x[:-1], x[1:])
    REVERSE(y, y)
    assert_same((x, y), (np.r_[host[:1], host[:-1] + 1], host[::-1]))


@pytest.mark.parametrize("dtype", ["int32", "float16"])
def test_raw_outputs_are_indexed_in_c_order(dtype):
    count = Kernel("raw int64 x", "raw T bins", "atomicAdd(&bins[x[i] % bins.size()], T(1))")
    x, bins = sample(300, "uint8").astype("int64"), cg.ones((3, 2), dtype)
    count(x, bins.T, size=200, block_size=64)
    assert_same(bins.T, (np.bincount(x[:200] % 6) + 1).reshape(2, 3).astype(dtype))


def test_preamble_macros_and_code_around_the_loop():
    kernel = Kernel(
        "T x, T p",
        "T y, raw int32 seen",
        "y = step(x) * scale + static_cast<T>(OFFSET); mine++;",
        preamble="__device__ inline T step(T x) { return max(x, T(0)); }",
        loop_prep="auto scale = p * 2; int mine = 0",
        after_loop="atomicAdd(&seen[0], mine)",
        options=("-DOFFSET=3", "-std=c++14"),
    )
    x = sample(1000)
    y, seen = pickle.loads(pickle.dumps(kernel))(x, 4, None, cg.zeros(1, "int32"))
    assert_same((y, seen), (np.maximum(x, 0) * 8 + 3, np.array([1000], "int32")))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_mathematical_functions_follow_their_argument(dtype):
    code = """
        y = exp(x) + sqrt(abs(x)) + pow(fabs(x), T(1.5)) + atan2(x, T(M_PI)) + min(tanh(x), T(0))
            + floor(x) + log1p(x * x) + isnan(x) + isinf(x * INFINITY) + abs(int(x));
        y += max(x, 0) + sin(i) + pow(i, 0.5) + fmin(x, 1.0) + fma(x, 2, 1);
        bytes = sizeof(sin(x) + max(x, 0) + hypot(x, i));
    """
    x = sample(40, dtype)
    want = np.exp(x) + np.sqrt(abs(x)) + abs(x) ** 1.5 + np.arctan2(x, np.pi) + np.floor(x)
    want += np.minimum(np.tanh(x), 0) + np.log1p(x * x) + 1 + abs(np.trunc(x))
    i = np.arange(40, dtype=dtype)
    want += np.maximum(x, 0) + np.sin(i) + np.sqrt(i) + np.minimum(x, 1) + 2 * x + 1
    got = Kernel("T x", "T y, uint8 bytes", code)(x)
    assert_same(got, (want, np.full(40, x.itemsize, "uint8")), atol=tolerance(dtype))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_have_operators_and_functions(dtype):
    code = "y = exp(z) / sqrt(z) + conj(z) * 2 + T(abs(z), arg(z)) + log(z) * imag(z) - sin(z)"
    z = sample(40, dtype)
    want = np.exp(z) / np.sqrt(z) + z.conj() * 2 + abs(z) + 1j * np.angle(z)
    want += np.log(z) * z.imag - np.sin(z)
    assert_same(Kernel("T z", "T y", code)(z), want, atol=tolerance(dtype))


def test_the_form_of_the_result_can_be_chosen():
    x, stream = cg.ones(2, "float32"), cg.cuda.Stream(non_blocking=True)
    assert Kernel("T x", "T y", "y = x + 1", no_return=True)(x, x, stream=stream) is None
    assert_same(Kernel("T x", "T y", "y = x + 1", return_tuple=True)(x), (np.full(2, 3, "f4"),))


@pytest.mark.parametrize(
    ("keywords", "line"),
    [
        ({"operation": "y = x;\ny += oops;"}, "operation, line 2: y += oops;"),
        ({"operation": "x = 1"}, "operation, line 1: x = 1"),
        ({"operation": "", "preamble": "\n\nint f() { oops; }"}, "preamble, line 3: int f() {"),
    ],
)
def test_a_compile_error_shows_the_users_line(keywords, line):
    with pytest.raises(RuntimeError, match="broken has an error") as caught:
        Kernel("T x", "T y", name="broken", **keywords)(cg.ones(2))
    assert line in str(caught.value)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: Kernel("x", "T y", ""), ValueError, "type name"),
        (lambda x: Kernel("float x", "T y", ""), ValueError, "'float'"),
        (lambda x: Kernel("T i", "T y", ""), ValueError, "distinct"),
        (lambda x: Kernel("T x", "T x", ""), ValueError, "distinct"),
        (lambda x: Kernel("T x", "T y", "", options=["-G"]), NotImplementedError, "-G"),
        (lambda x: Kernel("T x", "U y", "")(x), TypeError, "decides the type U"),
        (lambda x: Kernel("int32 x", "int32 y", "")(x), TypeError, "needs int32, not float64"),
        (lambda x: AXPY(x, x), TypeError, "takes 3 arguments"),
        (lambda x: AXPY(1, x, x.astype("float32")), TypeError, "needs float64, not float32"),
        (lambda x: AXPY(1, x, x[:2]), ValueError, "broadcast"),
        (lambda x: AXPY(1j, x, x), TypeError, "complex"),
        (lambda x: SHIFT("text"), TypeError, "U4"),
        (lambda x: SHIFT(x, x[:1]), ValueError, "output has shape"),
        (lambda x: SHIFT(x, np.ones(4)), TypeError, "device array"),
        (lambda x: SHIFT(x, cg.broadcast_to(x, (4,))), ValueError, "read-only"),
        (lambda x: SHIFT(x[0], x.sum()), TypeError, "scalar"),
        (lambda x: SHIFT(x, size=4), ValueError, "size="),
        (lambda x: SHIFT(x, block_size=50), ValueError, "block_size"),
        (lambda x: REVERSE(x), ValueError, "needs size="),
        (lambda x: REVERSE(x, size=-5), ValueError, "negative"),
        (lambda x: REVERSE(1.0, x), ValueError, "needs an array"),
    ],
)
def test_bad_definitions_and_calls_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call(cg.ones(4))


def test_a_large_strided_array_gives_each_thread_several_elements():
    host = sample((1201, 1103))
    assert_same(SHIFT(cg.array(host)[::-1, 1:]), host[::-1, 1:] + 1)


def test_a_raw_array_tells_its_dimensions():
    describe = cg.ElementwiseKernel(
        "raw T x", "int64 y", "y = i < x.ndim ? x.shape()[i] : x.strides()[i - x.ndim]"
    )
    assert describe(cg.empty((2, 3), "float32"), size=4).tolist() == [2, 3, 12, 4]
    assert describe(cg.empty((4, 5, 6), "float32").T, size=6).tolist() == [6, 5, 4, 80, 16, 4]
    compiles = cg.stats()["compiles"]
    assert describe(cg.empty((7, 9), "float32"), size=2).tolist() == [7, 9]
    assert cg.stats()["compiles"] == compiles


def test_the_loop_tells_its_shape_and_each_elements_place():
    code = "z = 1000 * _ind.ndim + 100 * _ind.shape()[1] + 10 * _ind.get()[0] + _ind.get()[1]"
    places = cg.ElementwiseKernel("T x, T y", "int64 z", code, reduce_dims=False)
    want = [[2300, 2301, 2302], [2310, 2311, 2312]]
    assert places(cg.empty((2, 1)), cg.empty(3)).tolist() == want


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cudas_own_functions_exist_on_both_devices(dtype):
    special = pytest.importorskip("scipy.special")
    x = np.linspace(0.03, 0.97, 40).astype(dtype)
    wanted = {
        "erfinv(x)": special.erfinv(x),
        "erfcinv(x)": special.erfcinv(x),
        "erfcx(x * 50)": special.erfcx(x * 50),
        "normcdf(-x)": special.ndtr(-x),
        "normcdfinv(x)": special.ndtri(x),
        "j0(x) + y1(x) + jn(3, x)": special.j0(x) + special.y1(x) + special.jv(3, x),
        "cyl_bessel_i0(x * 32)": special.i0(x * 32),
        "cyl_bessel_i1(x * -32)": special.i1(x * -32),
        "sinpi(x) * cospi(x) * exp10(x)": np.sin(2 * np.pi * x) / 2 * 10**x,
        "rcbrt(x) + rhypot(x, x) + norm3d(x, x, x)": x ** (-1 / 3) + 0.5**0.5 / x + 3**0.5 * x,
        "(sincos(x, &y0, &j1), y0 / j1)": np.tan(x),
        "modf(x * 8, &y0) + lround(x)": x * 8 % 1 + (x > 0.5),
        "__popc(i) + __clz(i) + __saturatef(7)": [
            n.bit_count() + 33 - n.bit_length() for n in range(40)
        ],
        "sizeof(erfcinv(x)) + sizeof(normcdff(x))": np.full(40, x.itemsize + 4),
    }
    code = "".join(
        f"{{ T {'y0, j1' if '&' in text else 'unused'}; r{k} = {text}; }}"
        for k, text in enumerate(wanted)
    )
    got = Kernel("T x", ", ".join(f"T r{k}" for k in range(len(wanted))), code)(x)
    assert_same(got, tuple(np.asarray(v, dtype) for v in wanted.values()), tolerance(dtype))


def test_a_raw_output_is_made_in_the_shape_of_the_loop():
    x = cg.arange(6.0).reshape(2, 3)
    looped = cg.ElementwiseKernel("T x", "raw T y", "y[5 - i] = x")
    sized = cg.ElementwiseKernel("raw T x", "raw T y", "y[i] = x[i + 1]")
    for _ in range(2):
        assert looped(x).tolist() == [[5, 4, 3], [2, 1, 0]]
        assert sized(x, size=3).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="needs size="):
        sized(x)
