"""The convolutions, the recursive filters and the resampling of signal."""

import itertools

import numpy as np
import pytest
import scipy.signal
from helpers import LAYOUTS, assert_same, counting, sample
from scipy_oracle import assert_like, check, check_error, check_on_host_weights, wide_indices

import cgpuarray as cg
from cgpuarray.scipy import signal
from cgpuarray.scipy.signal import _convolution, _tile_kernel

MODES = ["full", "same", "valid"]
ROWS = sample((3, 5000), "float64")
B, A = scipy.signal.butter(3, 0.1)
SOS = scipy.signal.ellip(4, 1, 60, 0.2, output="sos")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_convolution_by_each_method(name, mode):
    for shapes in (
        (40, 7),
        (6, 31),
        (1, 6),
        ((12, 15), (4, 5)),
        ((4, 3), (9, 10)),
        ((30, 20), (1, 12)),
    ):
        x, kernel = (sample(shape, "float64") for shape in shapes)
        for method in "auto", "direct", "fft":
            check(f"signal.{name}", x, kernel, mode, method, error=1e-14)
    check(
        f"signal.{name}",
        sample((12, 15), "complex128"),
        sample((4, 5), "complex128"),
        mode,
        error=1e-14,
    )
    check("signal.correlation_lags", 9, 4, mode)
    check("signal.correlation_lags", 4, 7, mode)


@pytest.mark.parametrize("mode", MODES)
def test_vectors_are_summed_directly_wherever_scipy_does_that(mode):
    for n, m in itertools.product((10, 2500, 20_000, 10**6), (1, 60, 400, 900, 2000, 2400)):
        x, kernel = np.broadcast_to(1.0, n), np.broadcast_to(1.0, m)
        if scipy.signal.choose_conv_method(x, kernel, mode) == "direct":
            assert signal.choose_conv_method(cg.empty(n), cg.empty(m), mode) == "direct", (n, m)
    x = np.zeros(20_000)
    x[[50, 9000]] = 1, np.nan
    check("signal.convolve", x, np.ones(60), mode)


def test_an_empty_image_is_convolved():
    for name in ("convolve", "convolve2d", "correlate2d"):
        check(f"signal.{name}", np.ones((0, 5)), np.ones((1, 3)), "same")
    check_error("signal.convolve", np.ones(0), np.ones(3))


def test_integers_are_convolved_exactly():
    x, kernel = sample((40, 50), "int64"), sample((9, 8), "int64")
    check("signal.convolve", x, kernel, "same", "fft")
    check("signal.convolve", x << 30, kernel << 20, "same")
    check("signal.convolve2d", x.astype("int8"), kernel.astype("int8"))
    method, seconds = signal.choose_conv_method(cg.array(x), cg.array(kernel), measure=True)
    assert seconds[method] == min(seconds.values())


@pytest.mark.parametrize("boundary", ["fill", "wrap", "symm"])
@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
def test_convolution_in_a_plane(name, boundary):
    x = sample((13, 17), "float64")
    for mode in MODES:
        for shape in (4, 5), (2, 3), (14, 20):
            check(f"signal.{name}", x, sample(shape, "float64"), mode, boundary, 1.5, error=1e-14)


@pytest.mark.parametrize("mode", MODES)
def test_convolution_along_some_axes(mode):
    for shape, axes in ((3, 1500), 1), ((1, 1500), -1), ((2, 1), 0), ((2, 1100), None):
        for name in "fftconvolve", "oaconvolve":
            check(f"signal.{name}", ROWS, sample(shape, "float64"), mode, axes, error=1e-13)


@pytest.mark.parametrize("mode", MODES)
def test_a_small_kernel_is_applied_in_blocks(mode):
    x = sample((1030, 1025), "float32")
    check("signal.fftconvolve", x, sample((33, 34), "float32"), mode, error=1e-5)
    check("signal.fftconvolve", sample((2, 1100), "float32"), x.reshape(2, -1), mode, 1, error=1e-5)


@pytest.mark.parametrize(
    "shape", [(1,), (33,), (700, 20), (3, 300), (9, 600), (5, 3000), (2, 70001)], ids=str
)
def test_recursive_filters_of_any_length(shape):
    x = sample(shape, "float64")
    check("signal.lfilter", B, A, x, error=1e-13)
    check("signal.lfilter", B, A, x, zi=sample((*shape[:-1], 3), "float64"), error=1e-13)
    check("signal.sosfilt", SOS, x, zi=sample((2, *shape[:-1], 2), "float64"), error=1e-13)


def test_recursive_filters_along_any_axis_and_layout():
    x = sample((300, 4, 5), "float64")
    check("signal.lfilter", B, A, x, 0, np.ones((3, 1, 5)), error=1e-13)
    check("signal.sosfilt", SOS, x, 1, sample((2, 300, 2, 5), "float64"), error=1e-13)
    for layout in LAYOUTS.values():
        assert_same(
            signal.sosfilt(SOS, layout(cg, ROWS)),
            scipy.signal.sosfilt(SOS, layout(np, ROWS)),
            atol=1e-13,
        )


def test_recursive_filters_of_other_dtypes():
    check("signal.sosfilt", SOS.astype("float32"), ROWS.astype("float32"), error=1e-5)
    check("signal.sosfilt", SOS, sample(900, "int16"), error=1e-13)
    check("signal.lfilter", B, A, ROWS * 1j + 1, zi=np.full((3, 3), 2j), error=1e-13)
    check("signal.lfilter", [1, 2j], [2, 1 + 1j], ROWS, zi=np.ones((3, 1)), error=1e-13)


def test_long_filters():
    comb = np.r_[1, np.zeros(99), 0.5, 0.2]
    for b, a in (sample(40, "float64"), [2]), (sample(40, "float64"), A), ([1, 2], comb):
        for x in ROWS, ROWS[:, :7]:
            zi = sample((3, max(len(a), len(b)) - 1), "float64")
            check("signal.lfilter", b, a, x, zi=zi, error=1e-13)
    sos = scipy.signal.butter(12, 0.3, output="sos")
    check("signal.sosfilt", sos, ROWS, zi=np.ones((6, 3, 2)), error=1e-13)


def test_a_narrow_filter_of_high_order_is_as_accurate_as_in_order():
    b, a = scipy.signal.butter(6, 0.01)
    x = sample(100_000, "float64")
    exact = scipy.signal.lfilter(*(p.astype(np.longdouble) for p in (b, a, x)))
    in_order = abs(scipy.signal.lfilter(b, a, x) - exact).max()
    assert abs(signal.lfilter(b, a, cg.array(x)).get() - exact).max() < 4 * in_order


def test_unstable_filters_and_nans():
    x = np.zeros(5000)
    x[-20:] = 1
    check("signal.lfilter", [1, 0, 0, 0], [1.0, -2], x)
    x[3000] = np.nan
    check("signal.lfilter", B, A, x, error=1e-13)


def test_coefficients_on_the_host_cost_no_wait():
    x = cg.array(ROWS)
    signal.sosfilt(SOS, x)
    with counting() as moved:
        signal.sosfilt(SOS, x)
    assert (moved["launches"], moved["bytes_downloaded"]) == (1, 0)


def test_filters_forwards_and_backwards():
    for padtype in "odd", "even", "constant", None:
        check("signal.filtfilt", B, A, ROWS, padtype=padtype, error=1e-13)
    check("signal.sosfiltfilt", SOS, ROWS.T, 0, padlen=50, error=1e-13)
    for irlen in None, 200:
        check("signal.filtfilt", B, A, ROWS, method="gust", irlen=irlen, error=1e-10)
    check("signal.lfilter_zi", B, A, error=1e-13)
    check("signal.sosfilt_zi", SOS, error=1e-13)


@pytest.mark.parametrize(
    "mode", "constant symmetric reflect edge wrap antisymmetric antireflect smooth line".split()
)
def test_upfirdn(mode):
    for up, down in (1, 1), (3, 2), (4, 6), (1, 7):
        check(
            "signal.upfirdn", sample(23, "float64"), ROWS, up, down, mode=mode, cval=2, error=1e-14
        )


def test_resampling():
    check("signal.upfirdn", sample(9, "complex128"), ROWS.T, 160, 147, 0, error=1e-14)
    for padtype in "constant", "mean", "line":
        check("signal.resample_poly", ROWS, 6, 4, 1, padtype=padtype, error=1e-14)
    check("signal.resample_poly", ROWS[0].astype("float32"), 2, 3, error=1e-6)
    check_on_host_weights("signal.resample_poly", ROWS, 2, 1, 1, sample(8, "float64"), error=1e-14)
    for ftype in "iir", "fir":
        for zero_phase in True, False:
            check("signal.decimate", ROWS, 3, ftype=ftype, zero_phase=zero_phase, error=1e-12)
    for n, num in (10, 16), (10, 6), (9, 4), (10, 7):
        for x in ROWS[:, :n], ROWS[:, :n] * (1 + 2j):
            check("signal.resample", x, num, np.arange(n) / 2, 1, "hann", error=1e-14)
    with wide_indices():
        check("signal.resample_poly", ROWS, 3, 2, 1, error=1e-14)


def test_smoothing():
    image = sample((41, 67), "float64")
    check("signal.medfilt", image)
    check("signal.medfilt2d", image, (3, 3))
    check("signal.order_filter", image, np.ones((3, 3)), 4)
    check("signal.wiener", image, (7, 9), error=1e-12)
    for length, deriv, mode in (
        (11, 0, "interp"),
        (10, 1, "interp"),
        (11, 2, "wrap"),
        (7, 4, "interp"),
    ):
        check("signal.savgol_filter", ROWS, length, 3, deriv, 0.5, mode=mode, error=1e-11)
    check("signal.detrend", ROWS, bp=[1, 1000], error=1e-13)
    check("signal.detrend", ROWS, 0, "constant", error=1e-13)


def test_design_is_scipys():
    assert signal.butter is scipy.signal.butter
    assert not hasattr(signal, "lsim")


def test_errors():
    check_error("signal.convolve", np.ones((3, 4)), np.ones((4, 3)), "valid")
    check_error("signal.fftconvolve", np.ones((3, 4)), np.ones((2, 4)), axes=1)
    check_error("signal.convolve2d", np.ones(3), np.ones(3))
    check_error("signal.lfilter", B, A, ROWS, zi=np.ones((3, 2)))
    check_error("signal.sosfilt", 2 * SOS, ROWS)
    check_error("signal.filtfilt", B, A, np.ones(5))
    check_error("signal.upfirdn", B, ROWS, 0)
    check_error("signal.medfilt", ROWS, 2)
    check_error("signal.savgol_filter", ROWS, 5, 5)


def in_tiles(x, weights, mode):
    """A GPU chooses this way by itself, and the cpu device never does."""
    part = _convolution._part(x.shape, weights.shape, mode)
    bits = _tile_kernel.column_bits(weights.shape, part.shape, x.dtype.kind == "c")
    return _tile_kernel.convolve_in_tiles(x, weights, bits, *part)


@pytest.mark.parametrize(
    ("dtype", "shape", "taps"),
    [
        ("float32", (150, 200), (31, 31)),
        ("float64", (300, 70), (100, 3)),
        ("complex64", (2, 30, 400), (1, 5, 90)),
        ("float64", (3, 9000), (1, 1025)),
    ],
    ids=str,
)
def test_convolution_in_tiles(dtype, shape, taps):
    x, weights = sample(shape, dtype), sample(taps, dtype)
    for mode in "full", "same", "valid":
        want = scipy.signal.convolve(x[..., ::-1], weights[::-1], mode, "fft")
        got = in_tiles(cg.array(x)[..., ::-1], cg.array(weights)[::-1], mode)
        assert_like(got, want, 20 * np.finfo(dtype).eps)


def test_tiles_keep_signals_apart():
    x = cg.ones((3, 3000))
    x[1] = np.nan
    with wide_indices():
        y = in_tiles(x, cg.ones((1, 100)), "valid")
    assert_like(y[::2], np.full((2, 2901), 100.0), 1e-14)


@pytest.mark.parametrize("module", [scipy.signal, signal])
def test_axes_that_are_not_integers(module):
    with pytest.raises(ValueError, match="iterable of integers"):
        module.fftconvolve([1], [2], axes=[0.0])
