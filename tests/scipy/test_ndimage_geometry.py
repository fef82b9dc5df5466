"""The interpolation, labelling, distances and measurements of ndimage."""

import numpy as np
import pytest
import scipy.ndimage
from helpers import assert_same, sample
from scipy_oracle import assert_like, check, check_error, wide_indices

import cgpuarray as cg
from cgpuarray.scipy import ndimage

MODES = ["reflect", "mirror", "nearest", "wrap", "constant", "grid-wrap", "grid-constant"]
IMAGE = sample((53, 70), "float64")
POINTS = np.concatenate([sample((2, 300), "float64") * 90, sample((2, 300), "int64") * 1.5], axis=1)
LABELS, COUNT = scipy.ndimage.label(scipy.ndimage.uniform_filter(IMAGE, 3) > 0.2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", [0, 1, 3])
def test_interpolation_inside_and_outside(mode, order):
    options = {"order": order, "mode": mode, "cval": 1.5, "error": 1e-13 * (order > 1)}
    check("ndimage.map_coordinates", IMAGE, POINTS, **options)
    inner = np.random.default_rng(order).uniform(0, 52, (2, 2500))
    check("ndimage.map_coordinates", IMAGE, inner, **options)


@pytest.mark.parametrize("order", [2, 4, 5])
def test_other_orders(order):
    check("ndimage.map_coordinates", IMAGE, POINTS, order=order, mode="mirror", error=1e-13)
    for mode in "reflect", "mirror", "grid-wrap":
        check("ndimage.spline_filter", IMAGE, order, mode=mode, error=1e-14)


def test_short_axes():
    for n in 1, 2, 5:
        for mode in "mirror", "grid-wrap":
            check("ndimage.shift", IMAGE[:n, :40], (-7.3, 0.4), mode=mode, error=1e-13)
    check("ndimage.spline_filter1d", IMAGE[:3], axis=0, error=1e-14)


def test_geometric_transforms():
    matrix = np.array([[0.9, 0.2, -3], [-0.1, 1.1, 2], [0, 0, 1]])
    check("ndimage.affine_transform", IMAGE, matrix, error=1e-13)
    check("ndimage.affine_transform", IMAGE, matrix[:2, :2], (1, 2), (9, 33), error=1e-13)
    check("ndimage.zoom", IMAGE, (1.5, 0.4), mode="mirror", error=1e-13)
    check("ndimage.zoom", IMAGE, 2, mode="mirror", grid_mode=True, prefilter=False, error=1e-13)
    check("ndimage.shift", IMAGE + 2j, (2.5, -1), mode="mirror", error=1e-13)
    for angle in 17, -140, 90, 180:
        check("ndimage.rotate", IMAGE, angle, error=1e-13)
    check(
        "ndimage.rotate",
        sample((12, 3, 14), "float32"),
        25,
        (0, 2),
        False,
        mode="nearest",
        error=1e-6,
    )
    check("ndimage.rotate", sample((2, 40, 45), "float64"), 25, (1, 2), order=1, error=1e-13)
    check("ndimage.zoom", sample((9, 10, 11), "float64"), 1.3, order=4, mode="mirror", error=1e-13)


def test_an_axis_that_stays_in_place():
    colours = sample((40, 45, 3), "uint8")
    check("ndimage.zoom", colours, (1.5, 0.7, 1), order=1)
    check("ndimage.zoom", colours, (2, 1, 1), float, mode="grid-wrap", grid_mode=True, error=1e-13)
    check("ndimage.shift", IMAGE, (0, 2.5), mode="nearest", error=1e-13)
    check("ndimage.shift", np.where(IMAGE > 1.9, np.nan, IMAGE), (0, 2.5), order=1)


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_integers_are_rounded_and_clipped(dtype):
    limits = np.iinfo(dtype)
    x = np.where(IMAGE > 0, limits.max, limits.min).astype(dtype)
    check("ndimage.zoom", x, 2, order=1, mode="nearest")
    check("ndimage.shift", x, 0.3, mode="mirror")


@pytest.mark.parametrize("mode", MODES)
def test_wild_coordinates_read_nothing_outside(mode):
    wild = cg.array([np.nan, np.inf, -np.inf, 1e300, -1e19, 3e9])
    found = ndimage.map_coordinates(
        cg.ones((53, 70)), cg.stack([wild, wild[::-1]]), order=1, mode=mode, cval=1
    )
    assert (cg.isnan(found) | (abs(found - 1) < 1e-15)).all()


@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_labels_have_scipys_numbers(share):
    rng = np.random.default_rng(0)
    for shape in (301,), (150, 203), (9, 14, 40):
        x = rng.random(shape) < share
        for connectivity in {1, len(shape)}:
            check(
                "ndimage.label",
                x,
                scipy.ndimage.generate_binary_structure(len(shape), connectivity),
            )
    check("ndimage.label", rng.random((30, 40)) < share, np.eye(3))


def test_a_long_winding_region_has_one_label():
    x = np.zeros((201, 300), bool)
    x[::2], x[1::4, -1], x[3::4, 0] = True, True, True
    check("ndimage.label", x)
    check("ndimage.label", x.T.copy())


def test_label_into_an_output():
    out = cg.empty(IMAGE.shape, "int64")
    assert ndimage.label(cg.array(LABELS), output=out) == COUNT
    assert_same(out, LABELS.astype("int64"))
    check_error("ndimage.label", np.arange(600) % 2, output=np.uint8)
    for x in np.zeros((0, 3)), np.array(2.0):
        check("ndimage.label", x)


@pytest.mark.parametrize("share", [0, 0.001, 0.05, 0.7])
def test_distances_and_nearest_zeros(share):
    rng = np.random.default_rng(1)
    for shape in (900,), (70, 600), (9, 80, 11):
        x = rng.random(shape) >= share
        check("ndimage.distance_transform_edt", x, return_indices=True)
        check("ndimage.distance_transform_edt", x, [0.7, 1.3, 2.1][: x.ndim], error=1e-15)


@pytest.mark.parametrize(
    "name",
    """sum sum_labels mean variance standard_deviation minimum maximum median minimum_position
    maximum_position extrema center_of_mass""".split(),
)
def test_measurements(name):
    path, x, index = f"ndimage.{name}", IMAGE + 3, np.array([5, 2, 2, COUNT, 0])
    for regions in (), (LABELS,), (LABELS, 3), (LABELS, index), (LABELS, [1, 4]):
        check(path, x, *regions, error=1e-12)
    check(path, x, LABELS * 10.0**12, index * 10.0**12, error=1e-12)
    check(path, x, LABELS[0] - 2, np.unique(LABELS[0] - 2), error=1e-12)


def test_measurements_of_bytes_and_of_absent_labels():
    x = sample(IMAGE.shape, "uint8")
    for name in "sum_labels", "mean", "minimum", "maximum":
        check(f"ndimage.{name}", x, LABELS, [1, COUNT + 5, -1])
        check(f"ndimage.{name}", x, LABELS, 2)


def test_histograms_by_label():
    check("ndimage.histogram", IMAGE, -1, 1, 7, LABELS)
    index = [0, COUNT + 1, 3]
    got = ndimage.histogram(cg.array(IMAGE), -1, 1, 7, cg.array(LABELS), index)
    assert_like(list(got), list(scipy.ndimage.histogram(IMAGE, -1, 1, 7, LABELS, index)), 0)


def test_where_labels_lie():
    check("ndimage.find_objects", np.where(LABELS == 2, -1, LABELS))
    check("ndimage.find_objects", LABELS, 3)
    check("ndimage.value_indices", LABELS, ignore_value=0)


def test_wide_indices():
    with wide_indices():
        check("ndimage.rotate", IMAGE, 17, order=1, error=1e-13)
        check("ndimage.label", IMAGE > 0)
        check("ndimage.distance_transform_edt", IMAGE > -1.9)


def test_errors():
    check_error("ndimage.shift", IMAGE, 1, order=6)
    check_error("ndimage.map_coordinates", IMAGE, np.zeros((3, 4)))
    check_error("ndimage.affine_transform", IMAGE, np.ones((3, 3)))
    check_error("ndimage.rotate", IMAGE, 10, (0, 2))
    check_error("ndimage.label", IMAGE, np.ones((2, 2)))
    check_error("ndimage.distance_transform_edt", IMAGE, return_distances=False)
