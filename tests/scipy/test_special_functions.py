"""cgpuarray.scipy.special, against SciPy where that is accurate, and else against mpmath."""

import pickle
from math import comb, factorial

import numpy as np
import pytest
from helpers import assert_same, counting
from scipy_oracle import BEFORE_1_18

import cgpuarray as cg
from cgpuarray.scipy import special

scipys = pytest.importorskip("scipy.special")
mp = pytest.importorskip("mpmath")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def between(low, high):
    return lambda rng: rng.uniform(low, high, 2000)


def decades(low, high):
    return lambda rng: 10 ** rng.uniform(low, high, 2000)


def whole(low, high):
    return lambda rng: rng.integers(low, high, 2000).astype(float)


def either(*kinds):
    return lambda rng: np.choose(rng.integers(len(kinds), size=2000), [kind(rng) for kind in kinds])


def plane(low, high):
    return lambda rng: decades(low, high)(rng) * np.exp(1j * between(-np.pi, np.pi)(rng))


LINE = either(between(-30, 30), between(-4, 4), decades(-12, 2.8))
AREA = either(between(0, 1), decades(-30, 0))
SHAPE = either(decades(-2, 2.5), whole(1, 9))
SIGNED = either(between(-20, 20), whole(-5, 30))

# The operands, and below what size an error counts against 1, as it must near a zero.
REAL = {
    "cbrt cosm1 entr erfcx exp10 exp2 expm1 exprel gammasgn log1p log_expit log_ndtr round "
    "i0 i0e i1 i1e k0 k0e k1 k1e exp1 ellipe ellipk ellipkm1 rgamma": ([LINE], 0),
    "digamma expi j0 j1 y0 y1 loggamma sici": ([LINE], 0.1),
    "zeta": ([LINE], 0),
    "erfcinv ndtri": ([AREA], 0),
    "boxcox boxcox1p huber pseudo_huber rel_entr xlog1py": ([LINE, between(-3, 3)], 0),
    "inv_boxcox inv_boxcox1p kl_div": ([between(-2, 5), between(-3, 3)], 0.1),
    "beta binom poch": ([SIGNED, either(between(-20, 20), whole(1, 30))], 0),
    "betaln": ([either(SIGNED, SHAPE), SIGNED], 1),
    "chdtr chdtrc gammainc gammaincc pdtr pdtrc": ([SHAPE, SHAPE], 0),
    "chdtri gammaincinv gammainccinv": ([SHAPE, AREA], 0),
    "betainc fdtr fdtrc": ([SHAPE, SHAPE, either(between(0, 1), decades(-1, 1))], 1e-200),
    "betaincinv": ([decades(-0.5, 3), decades(-0.5, 3), either(between(0, 1), decades(-9, 0))], 0),
    "jv": ([either(between(-60, 200), whole(-5, 9)), either(LINE, between(0, 300))], 0.1),
    "yn": ([whole(-20, 150), decades(-0.5, 2.5)], 0.1),
    "expn": ([whole(0, 40), LINE], 0),
}
COMPLEX = {
    "erf erfc erfcx ndtr exp1 expi expm1 gamma rgamma": ([plane(-3, 1.3)], 0),
    "digamma log1p log_ndtr loggamma sici zeta": ([plane(-2, 1.3)], 0.1),
    "xlog1py xlogy": ([plane(-1, 1), plane(-1, 1)], 0),
    "jv": ([either(between(-30, 60), whole(-5, 9)), plane(-2, 2.4)], 0.1),
    "lambertw": ([either(plane(-9, 9), plane(-1, 0), between(-2, 2)), whole(-2, 3)], 0),
}


def cases(table):
    return [
        pytest.param(name, *row, id=name) for names, row in table.items() for name in names.split()
    ]


def results(value):
    return value if isinstance(value, tuple) else (value,)


def check_values(name, inputs, floor, rtol):
    """Against SciPy's result for the same numbers in double precision."""
    function = getattr(scipys, name)
    got = results(getattr(special, name)(*map(cg.asarray, inputs)))
    wanted = results(function(*(x.astype(np.result_type(x, float)) for x in inputs)))
    for one, want, typed in zip(got, wanted, results(function(*inputs)), strict=True):
        assert one.dtype == typed.dtype
        info = np.finfo(one.dtype)
        want = np.where(abs(want) > info.max, want.astype(one.dtype), want)
        np.testing.assert_allclose(one.get(), want, rtol, max(floor * rtol, 4 * info.tiny))


def drawn(kinds):
    rng = np.random.default_rng(0)
    return [kind(rng) for kind in kinds]


@pytest.mark.parametrize(("name", "kinds", "floor"), cases(REAL))
def test_float64(name, kinds, floor):
    check_values(name, drawn(kinds), floor, 1e-9 if name in ("cosm1", "zeta") else 5e-12)


@pytest.mark.parametrize(("name", "kinds", "floor"), cases(REAL))
def test_float32(name, kinds, floor):
    inputs = [x.astype(np.float32) for x in drawn(kinds)]
    if name == "exprel":
        inputs[0] = np.minimum(inputs[0], 88)
    check_values(name, inputs, floor, 2e-5 if "boxcox" in name or name == "digamma" else 3e-6)


@pytest.mark.parametrize(("name", "kinds", "floor"), cases(COMPLEX))
def test_complex128(name, kinds, floor):
    check_values(name, drawn(kinds), floor, 2e-11)


@pytest.mark.parametrize("name", ["erf", "loggamma", "sici"])
def test_complex64(name):
    check_values(name, [drawn([plane(-2, 0.8)])[0].astype(np.complex64)], 0, 2e-7)


# At infinities and NaNs, SciPy's results for these are accidents of its code.
ONLY_FINITE = "beta betaln binom poch pdtr pdtrc yn expn i0 i1 betaincinv fdtr fdtrc jv".split()


@pytest.mark.parametrize(("name", "kinds", "floor"), cases(REAL))
def test_poles_and_ends_of_the_domain(name, kinds, floor):
    ends = [-3, -2.5, -1, 0, 0.5, 1, 2] + ([] if name in ONLY_FINITE else [-np.inf, np.inf, np.nan])
    inputs = [x.ravel() for x in np.meshgrid(*[ends] * len(kinds))]
    if name == "beta":  # Between two poles, its infinity has either sign.
        inputs = [x[np.maximum(*inputs) > 0] for x in inputs]
    check_values(name, inputs, floor, 1e-13)


def test_a_long_product_keeps_its_zero_and_a_pole_its_sign():
    a, m = cg.asarray([[0.0, -25, 3, 1e-20], [200, 700, -700, -700]])
    assert special.poch(a, m).tolist() == [0, 0, np.inf, 0]
    assert special.jv(cg.asarray([-0.5, -1.5]), cg.zeros(2)).tolist() == [np.inf, -np.inf]


@pytest.mark.parametrize(("name", "kinds", "floor"), cases(REAL) + cases(COMPLEX))
def test_every_loop_ends_at_the_ends_of_the_range(name, kinds, floor):
    """And no NaN turns into a number."""
    sizes = np.array([0, 5e-324, 1e-17, 0.5, 1, 3, 1e3, 1e9, 1e17, 1e160, 1.7e308, np.inf])
    ends = np.r_[sizes, -sizes, np.nan]
    pairs = (ends[:, None] + np.array([complex(0, y) for y in ends])).ravel()
    inputs = np.meshgrid(
        *(pairs[:: len(kinds) ** 2] if x.dtype.kind == "c" else ends for x in drawn(kinds))
    )
    for result in results(getattr(special, name)(*(cg.asarray(x.ravel()) for x in inputs))):
        assert np.isnan(result.get()[np.isnan(np.real(inputs)).all(0).ravel()]).all()


def lower_gamma(a, x):
    return mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


@pytest.mark.parametrize(
    ("name", "exact", "points"),
    [
        ("j0", lambda x: mp.besselj(0, x), [1e6, 1e10, 1e300]),
        ("y1", lambda x: mp.bessely(1, x), [1e-300, 1e6, 1e300]),
        ("jv", mp.besselj, [(300, 299), (300, 30), (-100.5, 101), (0.5, 1e15), (40, 1e-5)]),
        ("i1", lambda x: mp.besseli(1, x), [1e-300, 713]),
        ("digamma", mp.digamma, [1.4616321449683622, 1.4616, -1e-30, -1e9 - 0.25]),
        ("log_ndtr", lambda x: mp.log(mp.ncdf(x)), [-1e9, -40, 9]),
        ("ndtri", lambda p: mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), -30), [1e-300, 5e-310]),
        ("cosm1", lambda x: mp.cos(x) - 1, [1e-9, 2 * np.pi]),
        ("betaln", lambda a, b: mp.log(mp.beta(a, b)), [(1e9, 0.5), (1e12, 1e5), (1e-200, 3)]),
        ("poch", mp.rf, [(1e9, 0.5), (-300.3, 0.5), (3000, -2.5)]),
        ("binom", mp.binomial, [(0.5, 1e9), (1e9, 2.5), (1e-30, 3)]),
        ("gammainc", lower_gamma, [(1e5, 1e5), (1e5, 98_500), (120, 90), (1e-200, 1)]),
        ("gammaincc", lambda a, x: 1 - lower_gamma(a, x), [(1e-20, 0.5), (1e5, 101_500)]),
        (
            "betainc",
            lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
            [(2, 1e-12, 0.9), (150, 200, 0.4), (0.5, 1e9, 1e-9), (1e-9, 3, 0.1)],
        ),
        ("zeta", mp.zeta, [(1 + 1e-9, 3), (12, 1e3), (3, -7.25), (2, 1e15)]),
        ("zeta", mp.zeta, [-255.5, -1e-12, 0.5]),
        ("ellipkm1", lambda p: mp.ellipk(1 - p), [1e-40, 1e40]),
        ("expi", mp.ei, [44, 46, 715]),
    ],
)
def test_tails_keep_their_digits(name, exact, points):
    points = np.array(points, float).reshape(len(points), -1)
    with mp.workdps(70):
        want = [float(mp.re(exact(*map(mp.mpf, point)))) for point in points.tolist()]
    assert_same(
        getattr(special, name)(*(cg.asarray(x.copy()) for x in points.T)), np.array(want), 1e-13
    )


def test_quantiles_far_out_lead_back():
    rng = np.random.default_rng(0)
    a, b, p = (cg.asarray(decades(*ends)(rng)) for ends in [(0, 5), (-1, 5), (-280, -1)])
    assert_same(special.betainc(a, b, special.betaincinv(a, b, p)), p.get(), 1e-7)
    assert_same(special.gammainc(a, special.gammaincinv(a, p)), p.get(), 1e-10)
    assert_same(special.gammaincc(b, special.gammainccinv(b, p)), p.get(), 1e-10)


def test_whole_results_are_exact():
    n, k = np.array([(n, k) for n in range(120) for k in range(n + 2) if comb(n, k) < 2**53]).T
    want = np.array(list(map(comb, n.tolist(), k.tolist())), float)
    assert_same(special.binom(cg.asarray(1.0 * n), cg.asarray(1.0 * k)), want)
    n = cg.asarray(np.arange(1.0, 172))
    assert_same(special.gamma(n), np.array([float(factorial(k)) for k in range(171)]))
    assert_same(special.exp10(n[:22]), np.array([float(10**k) for k in range(1, 23)]))
    assert_same(special.gammaln(n[:2]), np.zeros(2))


@pytest.mark.parametrize(
    ("dtype", "codes"),
    [
        ("bool", "fffff ffd ddd ffd"),
        ("int8", "fffff ffd ddd ffd"),
        ("uint16", "fffff ffd ddd ffd"),
        ("int32", "ddddd ddd ddd ddd"),
        ("uint64", "ddddd ddd ddd ddd"),
        ("float16", "fffff fff fff fff"),
    ],
)
def test_dtypes_are_scipys(dtype, codes):
    def codes_of(xp, module):
        x = xp.ones(3, dtype)
        groups = [[getattr(module, name)(x) for name in ("erf", "cbrt", "round", "j0", "gammaln")]]
        for name in ("xlogy", "yn", "gammainc"):
            groups.append([getattr(module, name)(x, other) for other in (x, x.astype("f"), 2.0)])
        return " ".join("".join(result.dtype.char for result in group) for group in groups)

    assert codes_of(cg, special) == codes
    assert BEFORE_1_18 or codes_of(np, scipys) == codes


def test_halves_stay_halves_where_scipy_has_no_say():
    x = cg.asarray(np.array([0.5, 3], "float16"))
    want = scipys.ellipe(np.array([0.5, 3]))
    assert_same(special.ellipe(x, dtype="float16"), want.astype("float16"))
    assert_same(special.ellipe(x.astype(cg.bfloat16)), want.astype(cg.bfloat16))


def test_a_formula_is_one_kernel():
    x = cg.asarray(np.linspace(0.1, 9, 50))
    with counting() as moved:
        got = (special.j1(x) / x + special.gammainc(2.5, x) * special.polygamma(2, x)).get()
    assert moved["launches"] <= 2  # The other is for the factorial of the order.
    x = x.get()
    np.testing.assert_allclose(
        got, scipys.j1(x) / x + scipys.gammainc(2.5, x) * scipys.polygamma(2, x)
    )


def test_scipys_own_functions_stay_on_the_device():
    x = np.linspace(1.5, 3, 4)
    for name in ("j0", "digamma", "exp2", "sici", "zeta", "lambertw"):
        assert_same(getattr(scipys, name)(cg.asarray(x)), getattr(scipys, name)(x), 1e-13)
    assert scipys.cbrt(cg.ones(2, "int8")).dtype == "float32"
    assert np.cbrt(cg.ones(2, "int8")).dtype == "float16"
    with pytest.raises(TypeError, match="get"):
        scipys.airy(cg.asarray(x))


def test_both_modules_share_their_functions():
    for name in special.__all__:
        function = getattr(special, name)
        assert function is getattr(cg.special, name) is pickle.loads(pickle.dumps(function))
        assert hasattr(scipys, name)


def compare(name, *args, rtol=1e-13, **keywords):
    def uploaded(x):
        return cg.asarray(x) if isinstance(x, np.ndarray) else x

    got = getattr(special, name)(
        *map(uploaded, args), **{k: uploaded(v) for k, v in keywords.items()}
    )
    assert_same(got, getattr(scipys, name)(*args, **keywords), rtol)


def test_erfcinv_gives_scipys_sign_of_zero():
    assert np.signbit(special.erfcinv(cg.ones(1)).get()) == np.signbit(scipys.erfcinv(1.0))


def test_factorial():
    n = np.array([-2, 0, 1, 5, 20])
    compare("factorial", n, rtol=0)
    compare("factorial", n, exact=True, rtol=0)
    compare("factorial", np.array([-0.5, 2.5, 171, np.nan]))
    compare("factorial", np.array([-1, -0.5, 2.5]), extend="complex")
    poles = np.array([-1 + 0j, -2])
    assert_same(
        special.factorial(poles, extend="complex").imag,
        scipys.factorial(poles, extend="complex").imag,
    )
    for number in (np.nan, -2.5, 0.0, 1.0):
        assert repr(special.factorial(number, True)) == repr(scipys.factorial(number, True))
    assert special.factorial(30, exact=True) == factorial(30)
    assert special.factorial(cg.asarray([25, -1]), exact=True).tolist() == [factorial(25), 0]
    for keywords in ({"exact": True}, {"extend": "none"}):
        with pytest.raises(ValueError, match="exact|extend"):
            special.factorial(cg.ones(2), **keywords)


def test_compositions():
    x = np.linspace(2.1, 9, 6)
    for n in (0, 3, np.arange(6)):
        compare("polygamma", n, x)
    compare("multigammaln", x, 4)
    compare("zeta", x, x[::-1].copy())
    with pytest.raises(ValueError, match="not met"):
        special.multigammaln(cg.asarray(x), 6)


def test_spherical_harmonics():
    n, m, theta, phi = drawn([whole(0, 40), whole(-20, 20), between(0, 3.14), between(0, 6.28)])
    n, m = n.astype(int), m.astype(int)
    got = special.sph_harm_y(*map(cg.asarray, (n, m, theta, phi)))
    assert_same(got, scipys.sph_harm_y(n, m, theta, phi), atol=1e-13)
    singles = theta.astype("float32"), phi.astype("float32")
    want = scipys.sph_harm_y(3, -2, *singles)
    got = special.sph_harm_y(3, -2, *map(cg.asarray, singles))
    assert_same(got, want.astype("complex64") if BEFORE_1_18 else want, 1e-3)
    with pytest.raises(NotImplementedError, match="diff_n"):
        special.sph_harm_y(1, 1, 0.5, 0.5, diff_n=1)
    with pytest.raises(TypeError, match="integers"):
        special.sph_harm_y(1.5, 1, 0.5, 0.5)


ROWS = np.array(
    [[-np.inf, -np.inf], [np.inf, 1], [900, 900], [0, -40], [np.nan, 0], [-np.inf, -900]]
)


def test_logsumexp():
    compare("logsumexp", ROWS, axis=1)
    compare("logsumexp", ROWS[2:4], keepdims=True)
    compare("logsumexp", np.array([1, 2, 3]))
    compare("logsumexp", np.zeros((2, 0)), axis=1)
    weights = np.array([[1.0, 1], [0, 2], [3, -1], [-1, 3], [0, 1], [-2, 2]])
    compare("logsumexp", ROWS, axis=1, b=weights)
    compare("logsumexp", ROWS, axis=1, b=weights, return_sign=True)
    compare("logsumexp", np.array([1 + 3j, 2 - 1j, 800 + 4j]))


def test_softmax():
    for name in ("softmax", "log_softmax"):
        compare(name, ROWS, axis=1)
        compare(name, np.arange(6).reshape(2, 3))
