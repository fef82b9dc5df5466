"""The spectra, the transforms and the peaks of signal."""

import numpy as np
import pytest
import scipy.signal
from helpers import sample
from scipy_oracle import check, check_error

import cgpuarray as cg
from cgpuarray.scipy import signal

X, Y = (sample((2, 1000), "float64", seed) for seed in range(2))
WALK = sample(40_000, "float64").cumsum()


def test_power_spectra():
    check("signal.welch", X, 8.0, error=1e-13)
    check("signal.welch", X.T, 2.0, np.hamming(64), None, 10, 75, "linear", axis=0, error=1e-13)
    check("signal.welch", X.astype("float32"), scaling="spectrum", error=1e-5)
    for nperseg in 200, 256:
        check("signal.csd", X, Y[:, :900], nperseg=nperseg, average="median", error=1e-13)
    check("signal.periodogram", X + 1j * Y, nfft=600, return_onesided=False, error=1e-13)
    for length in 1000, 700:
        check("signal.coherence", X, Y[:, :length], error=1e-12)
    check("signal.periodogram", X[:, :0])


def test_spectra_over_time():
    for mode in "psd", "complex", "magnitude":
        check("signal.spectrogram", X, 4.0, mode=mode, error=1e-13)
    for boundary in "zeros", "even", None:
        check("signal.stft", X.T, nperseg=101, boundary=boundary, axis=0, error=1e-13)
    for noverlap in 32, 50:
        spectra = scipy.signal.stft(X, nperseg=64, noverlap=noverlap, scaling="psd")[2]
        check("signal.istft", spectra, noverlap=noverlap, scaling="psd", error=1e-13)
    with pytest.warns(UserWarning, match="NOLA"):
        signal.istft(cg.array(spectra), noverlap=0)


def test_transforms():
    for length in None, 77:
        check("signal.hilbert", X, length, error=1e-13)
    check("signal.hilbert2", X.reshape(25, 80)[:, :31], error=1e-13)
    check("signal.czt", X, error=1e-12)
    check("signal.czt", X[:, :50], 20, 0.999 * np.exp(-0.1j), 1 + 0.1j, error=1e-11)
    check("signal.zoom_fft", X, [0.2, 0.5], 31, endpoint=True, error=1e-10)


@pytest.mark.parametrize("normalize", [False, True, "amplitude"])
def test_lombscargle(normalize):
    arguments = X[0] * 9, Y[0], np.linspace(0.1, 5, 40)
    check("signal.lombscargle", *arguments, normalize=normalize, error=1e-12)
    check(
        "signal.lombscargle",
        *arguments,
        normalize=normalize,
        weights=abs(Y[1]),
        floating_mean=True,
        error=1e-12,
    )


def test_relative_extrema():
    check("signal.argrelmax", X, 1, 2)
    check("signal.argrelmin", X[0], mode="wrap")
    check("signal.argrelextrema", X[0].round(), np.greater_equal)


def test_peaks_and_their_properties():
    for x in WALK, WALK.round(), np.where(abs(WALK - WALK.mean()) < 0.01, np.nan, WALK):
        check(
            "signal.find_peaks",
            x,
            (None, WALK + 0.2),
            (None, 1.5),
            None,
            0.5,
            (1, 900),
            plateau_size=1,
            error=1e-15,
        )
    peaks = scipy.signal.find_peaks(WALK)[0]
    check("signal.peak_prominences", WALK, peaks, 150.5)
    check("signal.peak_widths", WALK, peaks, 1.0, error=1e-15)
    for x in np.zeros(0), np.zeros(2), np.ones(50):
        check("signal.find_peaks", x, distance=2, width=1)


def test_peaks_that_lie_too_close():
    ramp = np.arange(3000) * (np.arange(3000) % 2.0)
    for distance in 2.5, 40, 1e6:
        for x in WALK, ramp, ramp[::-1]:
            check("signal.find_peaks", x, distance=distance)


def test_errors():
    check_error("signal.welch", X, nperseg=64, noverlap=64)
    check_error("signal.stft", X, boundary="wrap")
    check_error("signal.hilbert", X * 1j)
    check_error("signal.find_peaks", X)
    check_error("signal.peak_prominences", WALK, np.array([40_000]))
    data = np.ones(1), np.array([-1]), np.array([9])
    check_error("signal.peak_widths", WALK, np.array([5]), prominence_data=data)
