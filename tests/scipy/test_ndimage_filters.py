"""The filters and the morphology of ndimage. Unless an error is given, they have SciPy's bits."""

import numpy as np
import pytest
import scipy.ndimage
from helpers import LAYOUTS, assert_same, counting, sample
from scipy_oracle import check, check_error, check_on_host_weights, wide_indices

import cgpuarray as cg
from cgpuarray.scipy import ndimage

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
IMAGE = sample((41, 67), "float64")
BYTES = (sample((41, 67), "uint8") * 5).astype("uint8")
MASK = scipy.ndimage.uniform_filter(IMAGE, 3) > 0
RING = np.array([[0, 1, 1, 0], [1, 0, 0, 1], [1, 1, 0, 1], [1, 1, 1, 1]], bool)


@pytest.mark.parametrize("mode", MODES)
def test_every_boundary_and_origin(mode):
    options = {"mode": mode, "cval": 2.5}
    for axis, origin in (0, 0), (1, -2), (0, 3), (1, 3):
        weights = sample(8, "float64")
        for name in "correlate1d", "convolve1d":
            check(f"ndimage.{name}", IMAGE, weights, axis, origin=origin, **options)
        check("ndimage.maximum_filter1d", IMAGE, 12, axis, origin=origin, **options)
        check("ndimage.uniform_filter1d", IMAGE, 7, axis, origin=origin, error=1e-14, **options)
    for origin in 0, (-2, 1), (1, -1):
        for name in "correlate", "convolve":
            check(f"ndimage.{name}", IMAGE, sample((4, 3), "float64"), origin=origin, **options)
        check("ndimage.rank_filter", IMAGE, 4, footprint=RING, origin=origin, **options)
        check("ndimage.grey_dilation", IMAGE, footprint=RING, origin=origin, **options)


@pytest.mark.parametrize("mode", MODES)
def test_deferred_filters_at_every_boundary(mode):
    options = {"mode": mode, "cval": 2.5}
    check("ndimage.sobel", IMAGE, 0, **options)
    check("ndimage.convolve", IMAGE, sample((3, 2), "float64"), origin=(1, -1), **options)
    check("ndimage.minimum_filter", IMAGE, (1, 4), origin=(0, -2), **options)


@pytest.mark.parametrize("mode", MODES)
def test_windows_longer_than_the_array(mode):
    for shape in (1, 12), (2, 12), (3, 12):
        x = sample(shape, "float64")
        check("ndimage.gaussian_filter", x, 5, mode=mode)
        check("ndimage.correlate", x, sample((5, 15), "float64"), mode=mode)


@pytest.mark.parametrize(
    "shape", [(5000,), (700, 5), (3, 2600), (30, 40, 3), (6, 7, 40), (5, 4, 6, 3)], ids=str
)
def test_lines_in_every_arrangement(shape):
    check("ndimage.gaussian_filter", sample(shape, "float32"), 1.5, mode="nearest")


def test_a_window_too_long_for_a_tile():
    for taps in 3001, 7001:
        check(
            "ndimage.correlate1d", sample(300, "float64"), sample(taps, "float64"), mode="nearest"
        )


def test_a_large_image_takes_runs_of_rows():
    x = sample((515, 513), "float32")
    check("ndimage.convolve", x, sample((4, 5), "float32"), mode="constant", cval=1)
    check("ndimage.minimum_filter", x, footprint=RING, mode="wrap")


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "complex64"])
def test_results_are_rounded_as_scipys_are(dtype):
    x = np.repeat(np.repeat(sample((5, 6), dtype), 12, 0), 12, 1)
    check("ndimage.gaussian_filter", x, 1.1)
    check("ndimage.uniform_filter", x, 6, error=1e-6)
    check("ndimage.laplace", x)
    check_on_host_weights("ndimage.convolve", x, np.full((5, 5), 1 / 25))


def test_derivatives_of_a_gaussian():
    for order in 1, 2, 3:
        check("ndimage.gaussian_filter1d", IMAGE, 1.7, 0, order, radius=9, error=1e-14)
    check("ndimage.gaussian_laplace", IMAGE, (1.5, 2), error=1e-14)
    check("ndimage.gaussian_gradient_magnitude", IMAGE, 2, axes=(1,), truncate=3, error=1e-14)
    assert not ndimage.gaussian_filter1d(cg.full((41, 67), 0.1), 2, order=1).any()


def test_filters_made_of_a_users_function():
    x = cg.array(IMAGE)
    want = scipy.ndimage.generic_gradient_magnitude(IMAGE, scipy.ndimage.prewitt)
    assert_same(ndimage.generic_gradient_magnitude(x, ndimage.prewitt), want)
    want = scipy.ndimage.generic_laplace(IMAGE, scipy.ndimage.prewitt)
    assert_same(ndimage.generic_laplace(x, ndimage.prewitt), want)


def test_complex_weights_and_some_of_the_axes():
    check("ndimage.correlate", IMAGE + 1j, sample((4, 3), "complex128"), error=1e-15)
    volume = sample((6, 7, 8), "float64")
    check("ndimage.correlate", volume, sample((4, 3), "float64"), origin=(1, 0), axes=(0, 2))


def test_a_zero_weight_hides_a_nan():
    x = IMAGE.copy()
    x[5, 5] = np.nan
    for weights in np.eye(3), np.eye(4):
        check("ndimage.correlate", x, weights)
        check_on_host_weights("ndimage.correlate", x, weights)


def test_a_nan_spoils_only_the_means_that_hold_it():
    x = cg.zeros(100)
    x[40] = np.nan
    assert cg.flatnonzero(cg.isnan(ndimage.uniform_filter1d(x, 11))).tolist() == [*range(35, 46)]


def test_ranks():
    for x in IMAGE, BYTES, sample((41, 67), "int64") << 40:
        check("ndimage.median_filter", x, 3)
        check("ndimage.percentile_filter", x, -30, (11, 13))
    for rank in 0, -1:
        check("ndimage.rank_filter", IMAGE, rank, (4, 7))
    check("ndimage.median_filter", sample(500, "float32"), 31, mode="wrap")


@pytest.mark.parametrize(
    "name",
    """grey_erosion grey_dilation grey_opening grey_closing morphological_gradient
    morphological_laplace white_tophat black_tophat""".split(),
)
def test_grey_morphology(name):
    check(f"ndimage.{name}", BYTES, (4, 6))
    check(f"ndimage.{name}", BYTES, footprint=RING, structure=sample((4, 4), "float64") * 9)


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_binary_morphology(name):
    path = f"ndimage.binary_{name}"
    check(path, MASK)
    check(path, MASK, RING, 2, origin=(1, -1), border_value=1)
    check(path, MASK, np.ones((5, 6)), mask=IMAGE > -1)
    check(path, MASK, iterations=-1, mask=BYTES > 40)


def test_holes_and_propagation():
    for structure in (
        None,
        np.ones((3, 3)),
        np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]]),
        np.ones((2, 2)),
    ):
        check("ndimage.binary_fill_holes", MASK, structure)
        check("ndimage.binary_propagation", IMAGE > 1.9, structure, MASK)
    check("ndimage.binary_hit_or_miss", MASK, np.ones((1, 2)), np.array([[1], [0], [0]]))


def test_iterations_that_never_settle_raise():
    with pytest.raises(RuntimeError, match="never settle"):
        ndimage.binary_dilation(cg.arange(6) % 2, [1, 0, 1], 0)


def test_structures():
    for rank, connectivity in (0, 1), (2, 1), (3, 2):
        check("ndimage.generate_binary_structure", rank, connectivity)
    check("ndimage.iterate_structure", scipy.ndimage.generate_binary_structure(2, 1), 3, (1, 0))


def test_fourier_filters():
    for name in "gaussian", "uniform", "shift":
        check(f"ndimage.fourier_{name}", np.fft.fft2(IMAGE), (2.5, 3), error=1e-14)
        check(f"ndimage.fourier_{name}", np.fft.rfft2(IMAGE), 2.5, 67, error=1e-14)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout):
    x, host = LAYOUTS[layout](cg, IMAGE), LAYOUTS[layout](np, IMAGE)
    assert_same(ndimage.sobel(x, 0), scipy.ndimage.sobel(host, 0))
    assert_same(ndimage.median_filter(x, 3), scipy.ndimage.median_filter(host, 3))


def test_output_may_be_the_input():
    for name, arguments in ("sobel", (0,)), ("gaussian_filter", (2,)), ("median_filter", (3,)):
        x = cg.array(IMAGE)
        assert getattr(ndimage, name)(x, *arguments, output=x) is x
        assert_same(x, getattr(scipy.ndimage, name)(IMAGE, *arguments))
    with pytest.raises(TypeError, match="numpy.ndarray"):
        ndimage.sobel(x, output=IMAGE)


def test_a_result_never_shares_the_inputs_memory():
    x = cg.array(IMAGE)
    results = [
        ndimage.gaussian_filter(x, 0),
        ndimage.maximum_filter1d(x, 1),
        ndimage.minimum_filter(x, footprint=[[0, 1, 0]]),
        ndimage.sobel(x, 0),
    ]
    x[...] = 0
    assert_same(results, [IMAGE, IMAGE, IMAGE, scipy.ndimage.sobel(IMAGE, 0)])


def test_empty_and_zero_dimensional_input():
    for x in np.zeros((0, 5)), np.array(3.0):
        for name in "gaussian_filter", "uniform_filter", "maximum_filter", "median_filter":
            check(f"ndimage.{name}", x, 3)
        check("ndimage.correlate", x, np.full((3,) * x.ndim, 2.0))
        check("ndimage.binary_dilation", x)


def test_halves_are_computed_as_float32():
    x = sample((41, 67), "float16")
    want = scipy.ndimage.gaussian_filter(x.astype("float32"), 1.5, mode="nearest")
    assert_same(ndimage.gaussian_filter(cg.array(x), 1.5, mode="nearest"), want.astype("float16"))


def test_wide_indices():
    with wide_indices():
        check("ndimage.gaussian_filter", IMAGE, 2)
        check("ndimage.median_filter", IMAGE, 3)
        check("ndimage.laplace", IMAGE)


def test_small_filters_fuse_with_what_reads_them():
    x, weights = cg.array(IMAGE), cg.ones((3, 3))
    with counting() as moved:
        cg.evaluate(ndimage.sobel(x, 0) ** 2 + ndimage.sobel(x, 1) ** 2)
        cg.evaluate(x + 0.1 * ndimage.laplace(x, mode="wrap"))
        cg.evaluate(x == ndimage.maximum_filter(x, 3))
        cg.evaluate(ndimage.convolve(x, weights) > 0)
    assert moved["launches"] == 4


def test_errors():
    check_error("ndimage.correlate", IMAGE, RING, origin=(2, 0))
    check_error("ndimage.correlate", IMAGE, np.ones(3))
    check_error("ndimage.correlate1d", IMAGE, np.ones(0))
    check_error("ndimage.sobel", IMAGE, mode="edge")
    check_error("ndimage.gaussian_filter", IMAGE, (1, 2, 3))
    check_error("ndimage.gaussian_filter", IMAGE, 1, axes=(0, 0))
    check_error("ndimage.gaussian_filter1d", IMAGE, 1, radius=-1)
    check_error("ndimage.median_filter", IMAGE + 1j, 3)
    check_error("ndimage.rank_filter", IMAGE, 9, 3)
    check_error("ndimage.minimum_filter", IMAGE, footprint=np.zeros((3, 3)))
    check_error("ndimage.uniform_filter", IMAGE, output=np.zeros(3))
    check_error("ndimage.binary_erosion", MASK, mask=np.ones(3))


@pytest.mark.parametrize("name", ["grey_opening", "white_tophat", "black_tophat"])
def test_bools_under_a_structure_of_heights(name):
    x, heights = sample((9, 11), "float64") > 0, np.ones((3, 3), bool)
    got = getattr(ndimage, name)(cg.array(x), structure=heights)
    assert_same(got, getattr(scipy.ndimage, name)(x, structure=heights).view("u1") != 0)
