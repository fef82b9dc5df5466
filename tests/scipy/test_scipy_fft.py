"""cgpuarray.scipy.fft and .integrate against SciPy's."""

import numpy as np
import pytest
import scipy.fft
import scipy.integrate
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray.scipy import fft, integrate


def check(name, x, *args, atol=1e-11, **options):
    ours, theirs = (fft, scipy.fft) if hasattr(fft, name) else (integrate, scipy.integrate)
    want = getattr(theirs, name)(x, *args, **options)
    assert_same(getattr(ours, name)(cg.asarray(x), *args, **options), want, atol=atol)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_fourier_transforms(name):
    x = sample((4, 6, 5), "float64" if name in ("rfft", "ihfft") else "complex128")
    for norm in (None, "ortho", "forward"):
        check(name, x, norm=norm)
        check(name, x, 9, 1, norm, True, -1)
        check(f"{name}2", x, (3, -1), norm=norm)
        check(f"{name}n", x, norm=norm)
    check(f"{name}n", x, (4, 7))
    check(f"{name}n", x, 3, 0)


@pytest.mark.parametrize("dtype", ["int16", "float16", "float32", "complex64"])
def test_dtypes(dtype):
    for name in ("fft", "irfft", "dct"):
        check(name, sample((3, 6), dtype), atol=1e-4)


@pytest.mark.parametrize("name", ["dct", "dst"])
@pytest.mark.parametrize("type", [1, 2, 3, 4])
def test_cosine_and_sine_transforms(name, type):
    for n in (5, 6, 130, 131):  # By a matrix, and by a Fourier transform.
        x = sample((3, n), "float64")
        for norm, orthogonalize in [(None, None), ("ortho", None), ("forward", True)]:
            check(name, x, type, norm=norm, orthogonalize=orthogonalize, atol=1e-10)
            check(f"i{name}", x, type, norm=norm, orthogonalize=orthogonalize, atol=1e-10)


def test_cosine_transforms_of_several_axes():
    x = sample((130, 4, 5), "float64")
    check("dctn", x, norm="ortho")
    check("idctn", x, s=(132, 3), axes=(0, 2))
    check("dct", x[:, :1, :1], axis=1)
    check("dct", x[:0])
    check("dct", sample(20_000, "float64"), norm="ortho")


@pytest.mark.parametrize("name", ["dctn", "idctn", "dstn", "idstn"])
def test_two_long_axes_share_a_transform(name):
    check(name, sample((130, 133), "float64"), norm="ortho")
    check(name, sample((2, 131, 130, 2), "float64")[::-1], axes=(2, 1))


def test_cosine_transforms_do_not_wait():
    x = cg.asarray(sample((3, 130), "float64"))
    with cg.profile() as profile:
        cg.evaluate(fft.idct(fft.dct(x)))
    assert profile.total.waits == 0


def test_next_fast_len():
    for target in [*range(300), 2047, 10**9 + 7, 2**40 + 1]:
        for real in (False, True):
            assert fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)


def test_frequencies():
    assert_same(fft.fftshift(fft.fftfreq(5, 0.1)), np.fft.fftshift(np.fft.fftfreq(5, 0.1)), 1e-15)
    assert_same(fft.rfftfreq(6, xp=cg), np.fft.rfftfreq(6), 1e-15)


def test_scipys_own_functions_reach_the_backend():
    x = sample((3, 6), "float64")
    want = scipy.fft.rfft(x), scipy.fft.dct(x, 3)
    with scipy.fft.set_backend(fft):
        assert_same((scipy.fft.rfft(cg.array(x)), scipy.fft.dct(cg.array(x), 3)), want, atol=1e-12)
        assert type(scipy.fft.rfft(x)) is np.ndarray
    with scipy.fft.set_backend(fft, coerce=True):
        assert_same(scipy.fft.rfft(x), want[0], atol=1e-12)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: fft.fftn(x, axes=(0, -2)), ValueError, "unique"),
        (lambda x: fft.fftn(x, (2, 2, 2)), ValueError, "more axes"),
        (lambda x: fft.fft(x, 0), ValueError, "data points"),
        (lambda x: fft.fft(x, norm="none"), ValueError, "norm"),
        (lambda x: fft.fft(x, plan=object()), NotImplementedError, "plan"),
        (lambda x: fft.rfft(x * 1j), TypeError, "real"),
        (lambda x: fft.dct(x, 5), ValueError, "type"),
        (lambda x: fft.dct(x, 1, 1), ValueError, "2 points"),
        (lambda x: integrate.simpson(x, x[0, 1:]), ValueError, "length"),
        (lambda x: integrate.cumulative_trapezoid(x, initial=1), ValueError, "initial"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(cg.ones((2, 3)))


@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_integrals(n):
    y, x = sample((n, 3), "float64"), np.cumsum(sample((n, 3), "float64", 1) ** 2 + 0.1, 0)
    for name in ("simpson", "trapezoid", "cumulative_trapezoid"):
        check(name, y, dx=0.3, axis=0)
        check(name, y, x[:, 0], axis=0)
    check("simpson", y, x, axis=0)
    check("cumulative_trapezoid", y, axis=0, initial=0)


def test_trapezoid_leaves_out_masked_samples():
    y = np.ma.array(np.arange(5.0) ** 2, mask=[0, 0, 1, 0, 0])
    assert integrate.trapezoid(y) == scipy.integrate.trapezoid(y) == 13
