"""The most used functions of SciPy, each alone on a large input, beside CuPy's.

In an expression, `scipy` is the library's own version of that package. A module adds its rows to
`CASES`.
"""

from ..case import Case, Suite
from ..libraries import CuPy

IMAGE, VOLUME, SIGNALS, RECORD = (2048, 2048), (160, 160, 160), (32, 2**17), (2**22,)

LOW_PASS = "[0.0181, 0.0543, 0.0543, 0.0181], [1.0, -1.76, 1.1829, -0.2781]"
SECTIONS = "[[0.0048, 0.0096, 0.0048, 1, -1.0486, 0.2961], [1, 2, 1, 1, -1.3209, 0.6327]]"


def case(call: str, *shapes: tuple[int, ...], dtype: str = "float32", name: str = "") -> Case:
    """Make the case of one call, which starts with the name of its module."""
    return Case(f"scipy.{call}", shapes, dtype, name=name or call)


NDIMAGE = [
    case("ndimage.gaussian_filter(a, 2)", IMAGE),
    case("ndimage.gaussian_filter(a, 2)", VOLUME, dtype="float64"),
    case("ndimage.uniform_filter(a, 15)", IMAGE),
    case("ndimage.median_filter(a, 3)", IMAGE),
    case("ndimage.maximum_filter(a, 9)", IMAGE),
    case("ndimage.convolve(a, b)", IMAGE, (7, 7)),
    case("ndimage.sobel(a)", IMAGE),
    case("ndimage.laplace(a)", IMAGE),
    case("ndimage.binary_dilation(a)", IMAGE, dtype="bool"),
    case("ndimage.binary_fill_holes(a)", IMAGE, dtype="bool"),
    case("ndimage.label(a)[0]", IMAGE, dtype="bool"),
    case("ndimage.distance_transform_edt(a > -0.999)", IMAGE),
    case("ndimage.mean(a, b, xp.arange(100))", IMAGE, IMAGE, dtype="int32"),
    case("ndimage.zoom(a, 1.5, mode='mirror')", IMAGE),
    case("ndimage.rotate(a, 31, order=1)", IMAGE),
    case("ndimage.shift(a, (2.5, -1.25))", IMAGE),
    case("ndimage.map_coordinates(a, 999 + 999 * b, order=1)", IMAGE, (2, *IMAGE), dtype="float64"),
]

SIGNAL = [
    case("signal.fftconvolve(a, b, 'same')", IMAGE, (31, 31)),
    case("signal.convolve2d(a, b, 'same')", IMAGE, (5, 5)),
    case("signal.convolve(a, b)", RECORD, (101,)),
    case(
        f"signal.lfilter(*map(xp.asarray, ({LOW_PASS})), a)",
        SIGNALS,
        dtype="float64",
        name="signal.lfilter, 3 poles",
    ),
    case(
        f"signal.sosfilt(xp.asarray({SECTIONS}), a)",
        SIGNALS,
        dtype="float64",
        name="signal.sosfilt, 2 sections",
    ),
    case("signal.resample_poly(a, 3, 2)", RECORD, dtype="float64"),
    case("signal.welch(a, nperseg=1024)[1]", RECORD),
    case("signal.hilbert(a)", SIGNALS),
    case("signal.find_peaks(a, prominence=1.5)[0]", RECORD, dtype="float64"),
]

MATRIX, POINTS = (2048, 2048), (2**22,)
REGULAR = "a + 99 * xp.eye(2048)"
GRID = "xp.linspace(-1, 1, 2048)"

FFT = [
    case("fft.fft2(a)", IMAGE),
    case("fft.rfft(a)", SIGNALS),
    case("fft.irfft2(scipy.fft.rfft2(a))", IMAGE),
    case("fft.dct(a)", SIGNALS),
    case("fft.dctn(a, norm='ortho')", IMAGE, dtype="float64"),
    case("fft.idctn(a, norm='ortho')", IMAGE, dtype="float64"),
    case("fft.dctn(a, axes=(1, 2))", (2**16, 8, 8)),
]

LINALG = [
    case(f"linalg.lu_factor({REGULAR})[0]", MATRIX, dtype="float64"),
    case(f"linalg.solve_triangular({REGULAR}, b)", MATRIX, MATRIX, dtype="float64"),
    case("linalg.expm(a / 16)", MATRIX, dtype="float64"),
    case("linalg.toeplitz(a)", (4096,)),
]

INTERPOLATE = [
    case(
        f"interpolate.CubicSpline({GRID}, a)(b)",
        (2048,),
        POINTS,
        dtype="float64",
        name="interpolate.CubicSpline",
    ),
    case(
        f"interpolate.PchipInterpolator({GRID}, a)(b)",
        (2048,),
        POINTS,
        dtype="float64",
        name="interpolate.PchipInterpolator",
    ),
    case(
        f"interpolate.interpn([{GRID}] * 2, a, b)",
        IMAGE,
        (*POINTS, 2),
        dtype="float64",
        name="interpolate.interpn",
    ),
]

SPECIAL = [
    case("special.erf(a)", POINTS),
    case("special.gammaln(10.5 + 10 * a)", POINTS, dtype="float64"),
    case("special.j0(20 * a)", POINTS, dtype="float64"),
    case("special.gammainc(3 + 2 * a, 10 + 10 * b)", POINTS, POINTS, dtype="float64"),
    case("special.logsumexp(a, axis=1)", MATRIX),
]

CASES = [*NDIMAGE, *SIGNAL, *FFT, *LINALG, *INTERPOLATE, *SPECIAL]

SUITES = [Suite("scipy", "SciPy's functions", CASES, peers=(CuPy,))]
