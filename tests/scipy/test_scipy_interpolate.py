"""cgpuarray.scipy.interpolate against SciPy's."""

import pickle

import numpy as np
import pytest
import scipy.interpolate
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray.scipy import interpolate

X = np.cumsum(sample(9, "float64") ** 2 + 0.2)
Y = np.append(sample(8, "float64", 1), sample(1, "float64", 1))  # Its ends are equal.
AT = np.r_[X[[0, 3, -1]], np.linspace(X[0] - 1, X[-1] + 1, 20)]


def check(scenario, tolerance=1e-9):
    assert_same(scenario(interpolate), scenario(scipy.interpolate), tolerance, tolerance)


@pytest.mark.parametrize(
    "ends", ["not-a-knot", "natural", "periodic", ((1, 2.0), (2, -1.0))], ids=str
)
def test_cubic_spline(ends):
    for n in (2, 3, 9):
        x, y = X[:n], np.append(Y[: n - 1], Y[0])
        check(lambda m, x=x, y=y: m.CubicSpline(x, y, bc_type=ends)(AT))


def test_a_long_spline_with_more_axes():
    x, y = np.cumsum(sample(700, "float64") ** 2 + 0.2), sample((2, 700), "float64")
    check(lambda m: m.CubicSpline(x, y, axis=1)(AT))


def test_pchip():
    check(lambda m: m.PchipInterpolator(X, Y, extrapolate=False)(AT))
    check(lambda m: m.PchipInterpolator(X, Y.round())(AT, 1))


def test_calculus_of_piecewise_polynomials():
    def scenario(m):
        f, periodic = m.CubicSpline(X, Y), m.CubicSpline(X, Y, bc_type="periodic")
        found = f.derivative(2)(AT), f.antiderivative()(AT), f.integrate(3, -1), f.roots()
        return *found, periodic.integrate(-40, 9)

    check(scenario)


@pytest.mark.parametrize(
    ("k", "ends"),
    [(0, None), (1, None), (2, None), (3, None), (3, "clamped"), (3, "periodic"), (2, "periodic")],
)
def test_make_interp_spline(k, ends):
    def scenario(m):
        spline = m.make_interp_spline(X, Y, k, bc_type=ends)
        return spline.t, spline.c, spline(AT, extrapolate=False)

    check(scenario)


@pytest.mark.parametrize("ends", ["natural", "periodic"])
def test_from_power_basis(ends):
    check(lambda m: m.BSpline.from_power_basis(m.CubicSpline(X, Y, bc_type=ends), ends).c)


def test_calculus_of_b_splines():
    def scenario(m):
        f = m.BSpline(X, Y, 2)
        found = f(AT, 1), f.derivative()(AT), f.antiderivative()(AT), f.integrate(0, 99, False)
        return *found, f.insert_knot(X[3] + 0.1)(AT), m.BSpline.basis_element(X[:4])(AT)

    check(scenario)


@pytest.mark.parametrize(
    "kind", ["linear", "nearest", "nearest-up", "previous", "next", "quadratic"]
)
def test_interp1d(kind):
    check(lambda m: m.interp1d(X[::-1], Y, kind, bounds_error=False, fill_value=(7, 8))(AT))
    check(lambda m: m.interp1d(X, Y, kind, fill_value="extrapolate")(AT))


@pytest.mark.parametrize("method", ["linear", "nearest", "cubic", "pchip"])
def test_regular_grid(method):
    values, points = sample((9, 5, 2), "float64"), np.c_[AT, AT[::-1] / 2]

    def scenario(m):
        name = "cubic_legacy" if method == "cubic" else method  # SciPy's "cubic" is iterative.
        return m.RegularGridInterpolator((X, X[4::-1]), values, name, False, -1.0)(points)

    check(scenario)


def test_a_grid_that_extrapolates_does_not_wait():
    values, points = sample((9, 9), "float64"), np.c_[AT, AT[::-1]]
    points[0, 0] = np.nan
    f, at = (
        interpolate.RegularGridInterpolator((X, X), values, "linear", False, None),
        cg.array(points),
    )
    with cg.profile() as profile:
        got = f(at)
        cg.evaluate(got)
    assert profile.total.waits == 0
    assert_same(
        got, scipy.interpolate.interpn((X, X), values, points, "linear", False, None), 1e-12
    )
    check(lambda m: m.interpn((X, X), values, (X[:3, None], X[2:4])))


@pytest.mark.parametrize(
    "options", [{}, {"kernel": "gaussian", "epsilon": 2, "neighbors": 6}], ids=str
)
def test_radial_basis_functions(options):
    y, d, x = sample((20, 2), "float64"), sample(20, "float64", 1), sample((7, 2), "float64", 2)
    check(lambda m: m.RBFInterpolator(y, d, smoothing=0.01, **options)(x))


def test_interpolators_pickle():
    for f in (interpolate.CubicSpline(X, Y), interpolate.make_interp_spline(X, Y)):
        assert_same(pickle.loads(pickle.dumps(f))(AT), f(AT).get())


def test_assigned_coefficients_are_never_read_out_of_bounds():
    for f in (interpolate.CubicSpline(X, Y), interpolate.make_interp_spline(X, Y)):
        f.c = f.c[..., :2]
        with pytest.raises(ValueError, match="oefficients"):
            f(AT)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.CubicSpline(X[::-1], Y), "increasing"),
        (lambda m: m.CubicSpline(X, X, bc_type="periodic"), "identical"),
        (lambda m: m.PchipInterpolator(X, Y * np.nan), "finite"),
        (lambda m: m.make_interp_spline(X[:3], Y[:3]), "derivatives"),
        (lambda m: m.BSpline(X[::-1], Y, 2), "order"),
        (lambda m: m.interp1d(X, Y)(AT), "below"),
        (lambda m: m.interpn([X], Y, AT), "out of bounds"),
        (lambda m: m.interpn([Y], Y, AT), "ascending"),
        (lambda m: m.RBFInterpolator(X[:, None], Y, kernel="gaussian"), "epsilon"),
    ],
)
def test_errors(call, message):
    for module in (scipy.interpolate, interpolate):
        with pytest.raises(ValueError, match=message):
            call(module)


@pytest.mark.parametrize("extrapolate", [True, "periodic"])
def test_design_matrix(extrapolate):
    x, t = np.linspace(-1, 9, 23), np.arange(10.0) ** 1.1
    got = interpolate.BSpline.design_matrix(cg.array(x), cg.array(t), 2, extrapolate)
    want = scipy.interpolate.BSpline.design_matrix(x, t, 2, extrapolate)
    assert_same(got.toarray(), want.toarray(), atol=1e-13)
    assert interpolate.BSpline.design_matrix(4.0, t, 2).shape == (1, 7)
    with pytest.raises(ValueError, match="Out of bounds"):
        interpolate.BSpline.design_matrix(x, t, 2)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_a_knot_in_a_periodic_spline(k):
    def scenario(m):
        f = m.BSpline(*m.make_interp_spline(X, Y, k, bc_type="periodic").tck, "periodic")
        finer = [f.insert_knot(x, 2) for x in (X[0] + 0.01, X[4] + 0.01, X[-1] - 0.01)]
        return tuple(part for g in finer for part in (g.t, g.c, g(AT)))

    check(scenario)


@pytest.mark.parametrize("m", [scipy.interpolate, interpolate])
def test_bad_periodic_splines(m):
    with pytest.raises(ValueError, match="Not enough internal knots"):
        m.BSpline(np.arange(9.0), np.ones(5), 3, "periodic").insert_knot(3.5)
    with pytest.raises(ValueError, match="First and last points"):
        m.make_interp_spline(X, X, t=np.arange(15.0), bc_type="periodic")
