"""Philox4x32: each distribution against SciPy's, and shapes, dtypes and errors against NumPy's."""

import math

import numpy as np
import pytest
from helpers import assert_same, compare_errors, counter_based
from scipy import stats

import cgpuarray as cg

DRAWS = 100_000
UNLIKELY = 1e-4  # The seeds are fixed, so a test never fails by chance.
NAN, INF = math.nan, math.inf

# A name, SciPy's distribution as a function of NumPy's parameters, and some of those. Together
# they reach every branch of each sampler.
CONTINUOUS = [
    ("beta", stats.beta, [(2, 5), (0.3, 0.6), (0.05, 4), (7, 0.5), (1, 1), (1e6, 3e6)]),
    ("chisquare", stats.chi2, [(0.5,), (9,)]),
    ("exponential", lambda scale: stats.expon(0, scale), [(2.5,)]),
    ("f", stats.f, [(3, 8), (0.7, 40)]),
    ("gamma", lambda a, scale: stats.gamma(a, 0, scale), [(0.05, 2), (1, 3), (4.5, 1), (1e12, 1)]),
    ("gumbel", stats.gumbel_r, [(1, 2)]),
    ("laplace", stats.laplace, [(-1, 3)]),
    ("logistic", stats.logistic, [(4, 0.5)]),
    ("lognormal", lambda mean, sigma: stats.lognorm(sigma, 0, math.exp(mean)), [(1, 0.7)]),
    ("noncentral_chisquare", stats.ncx2, [(3, 2), (0.4, 1), (5, 300)]),
    ("noncentral_f", stats.ncf, [(4, 11, 2.5)]),
    ("normal", stats.norm, [(3, 2)]),
    ("pareto", stats.lomax, [(2.5,)]),
    ("power", stats.powerlaw, [(0.4,), (5,)]),
    ("random", stats.uniform, [()]),
    ("rayleigh", lambda scale: stats.rayleigh(0, scale), [(3,)]),
    ("standard_cauchy", stats.cauchy, [()]),
    ("standard_exponential", stats.expon, [()]),
    ("standard_gamma", stats.gamma, [(0.99,), (1.01,)]),
    ("standard_normal", stats.norm, [()]),
    ("standard_t", stats.t, [(0.8,), (12,)]),
    (
        "triangular",
        lambda left, mode, right: stats.triang((mode - left) / (right - left), left, right - left),
        [(-1, 0, 4), (2, 2, 3), (2, 3, 3)],
    ),
    ("uniform", lambda low, high: stats.uniform(low, high - low), [(-2, 7)]),
    ("vonmises", lambda mu, kappa: stats.vonmises(kappa), [(0, 1e-9), (0, 2), (0, 40), (0, 1e9)]),
    ("wald", lambda mean, scale: stats.invgauss(mean / scale, 0, scale), [(2, 3), (1e6, 1e-3)]),
    ("weibull", stats.weibull_min, [(0.5,), (3,)]),
]
DISCRETE = [
    (
        "binomial",
        stats.binom,
        [(1, 0.3), (19, 0.5), (20, 0.5), (30, 0.9), (1000, 0.011), (500, 0.7), (10**12, 2e-12)],
    ),
    ("geometric", stats.geom, [(0.6,), (1e-5,)]),
    (
        "hypergeometric",
        lambda good, bad, sample: stats.hypergeom(good + bad, good, sample),
        [(7, 12, 5), (1, 1, 1), (12, 7, 15), (2, 900, 30), (300, 200, 250), (40, 5000, 4000)],
    ),
    ("integers", stats.randint, [(-3, 4), (10, 10**15)]),
    ("logseries", stats.logser, [(0.2,), (0.95,)]),
    ("negative_binomial", stats.nbinom, [(3, 0.4), (0.5, 0.01)]),
    ("poisson", stats.poisson, [(0.1,), (9.9,), (10,), (33.3,), (1e6,)]),
    ("zipf", stats.zipf, [(2.2,), (5,)]),
]
FIRST_PARAMETERS = {name: cases[0] for name, _, cases in CONTINUOUS + DISCRETE}


def each_case(table):
    return [
        pytest.param(name, oracle, case, id=f"{name}{case}")
        for name, oracle, cases in table
        for case in cases
    ]


def draw(name, *parameters, size=DRAWS, **options):
    return getattr(counter_based(2024), name)(*parameters, size=size, **options).get()


def assert_counts_fit(values, oracle):
    """A chi-square test, in bins that each expect enough values."""
    edges = np.unique(np.quantile(values, np.linspace(0.0005, 0.9995, 200), method="lower"))
    edges = edges[edges < values.max()] if len(edges) > 1 else edges
    observed = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    expected = np.diff([0, *oracle.cdf(edges), 1]) * values.size
    assert stats.chisquare(observed, expected).pvalue > UNLIKELY


@pytest.mark.parametrize(("name", "oracle", "case"), each_case(CONTINUOUS))
def test_continuous_distribution_fits(name, oracle, case):
    assert stats.kstest(draw(name, *case), oracle(*case).cdf).pvalue > UNLIKELY


@pytest.mark.parametrize(("name", "oracle", "case"), each_case(DISCRETE))
def test_discrete_distribution_fits(name, oracle, case):
    values, (least, most) = draw(name, *case), oracle(*case).support()
    assert least <= values.min() <= values.max() <= most
    assert_counts_fit(values, oracle(*case))


@pytest.mark.parametrize(
    ("name", "case", "mean", "variance"),
    [
        ("poisson", (1e18,), 1e18, 1e18),
        ("binomial", (2**62, 0.25), 2.0**60, 3 * 2.0**58),
        ("hypergeometric", (9 * 10**8, 9 * 10**8, 9 * 10**8), 4.5e8, 9e8 / 8),
    ],
)
def test_huge_counts_are_normal(name, case, mean, variance):
    assert stats.kstest(draw(name, *case), stats.norm(mean, variance**0.5).cdf).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("name", "case", "oracle"),
    [
        ("random", (), stats.uniform()),
        ("standard_normal", (), stats.norm()),
        ("standard_exponential", (), stats.expon()),
        ("standard_gamma", (2.5,), stats.gamma(2.5)),
    ],
)
def test_float32_fits_and_fills_out(name, case, oracle):
    values = draw(name, *case, dtype="float32")
    assert values.dtype == np.float32
    assert stats.kstest(values, oracle.cdf).pvalue > UNLIKELY
    out = cg.empty((DRAWS // 10, 10), "float32")
    assert getattr(counter_based(2024), name)(*case, dtype="f4", out=out) is out
    assert_same(out, values.reshape(out.shape))


@pytest.mark.parametrize("bits", [32, 64])
def test_normal_is_the_quantile_of_its_bits(bits):
    count, dtype = 1_000_000, f"float{bits}"
    if bits == 64:
        words = counter_based(2024).bit_generator.random_raw(count).get()
    else:
        words = np.frombuffer(counter_based(2024).bytes(4 * count), "<u4")
    tail = (~(words << 1) | 1) / 2.0 ** (bits + 1)
    want = stats.norm.isf(tail) * np.where(words >> (bits - 1), -1, 1)
    eps = np.finfo(dtype).eps
    np.testing.assert_allclose(draw("standard_normal", size=count, dtype=dtype), want, 8 * eps, eps)


@pytest.mark.parametrize("make", ["Generator", "RandomState"])
@pytest.mark.parametrize("name", sorted(set(FIRST_PARAMETERS) - {"integers"}))
def test_shapes_and_dtypes_are_numpys(make, name):
    case = FIRST_PARAMETERS[name]
    ours, theirs = (getattr(counter_based(0, xp, make), name) for xp in (cg, np))
    calls = [(case, size) for size in (None, (), 0, 3, (2, 0), [2, 3])]
    for k in range(len(case)):
        widened = (*case[:k], np.full((2, 1), case[k]), *case[k + 1 :])
        calls += [(widened, None), (widened, (4, 2, 3))]
    for parameters, size in calls:
        got, want = ours(*parameters, size=size), np.asarray(theirs(*parameters, size=size))
        assert isinstance(got, cg.ndarray)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert cg._core._is_scalar(ours(*case))
    for size in ((3, 1), (3,), -1, 2.5) if case else (-1, 2.5):
        with pytest.raises(TypeError if size == 2.5 else ValueError):
            ours(*calls[-1][0], size=size)


@pytest.mark.parametrize("name", [name for name, case in FIRST_PARAMETERS.items() if case])
def test_arrays_of_parameters_draw_as_numbers_do(name):
    case = FIRST_PARAMETERS[name]
    on_device = [cg.asarray(np.full(50, value)) for value in case]
    got = getattr(counter_based(2024), name)(*on_device)
    assert_same(got, draw(name, *case, size=50), rtol=1e-13)


def test_each_element_has_its_own_parameters():
    means = np.array([0, 0.5, 8, 50, 3000])
    values = draw("poisson", cg.asarray(means.astype("float32"))[::-1], size=(DRAWS // 5, 5))
    assert not values[:, -1].any()
    for column, mean in zip(values.T, means[:0:-1], strict=False):
        assert_counts_fit(column, stats.poisson(mean))


ODD_VALUES = [-1, -0.0, 0, 1, 1.5, 1e300, INF, -INF, NAN]


@pytest.mark.parametrize("make", ["Generator", "RandomState"])
@pytest.mark.parametrize("name", sorted(set(FIRST_PARAMETERS) - {"integers"}))
def test_odd_parameters_are_refused_as_by_numpy_or_finish(make, name):
    case = FIRST_PARAMETERS[name]
    ours, theirs = (getattr(counter_based(0, xp, make), name) for xp in (cg, np))
    if name == "negative_binomial":  # NumPy's RandomState lets counts overflow.
        theirs = np.random.default_rng(0).negative_binomial
    # NumPy's samplers may never return, so it is asked to draw nothing.
    for k, value in ((k, value) for k in range(len(case)) for value in ODD_VALUES):
        parameters = (*case[:k], value, *case[k + 1 :])
        try:
            theirs(*parameters, size=0)
        except (ValueError, OverflowError, TypeError) as error:
            with pytest.raises(type(error)):
                ours(*parameters, size=40)
        else:
            assert ours(*parameters, size=40).get().shape == (40,)


@pytest.mark.parametrize(
    ("name", "case", "want"),
    [
        ("binomial", (0, 0.5), 0),
        ("binomial", (9, 0), 0),
        ("binomial", (2**63 - 1, 1), 2**63 - 1),
        ("gamma", (0,), 0),
        ("gamma", (INF,), INF),
        ("gamma", (NAN,), NAN),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (5, 0, 3), 3),
        ("hypergeometric", (0, 5, 3), 0),
        ("hypergeometric", (4, 6, 10), 4),
        ("logseries", (0,), 1),
        ("negative_binomial", (4, 1), 0),
        ("noncentral_chisquare", (2, NAN), NAN),
        ("normal", (5, 0), 5),
        ("poisson", (0,), 0),
        ("uniform", (2, 2), 2),
        ("vonmises", (1, INF), 1),
        ("vonmises", (1, NAN), NAN),
        ("weibull", (0,), 0),
        ("zipf", (INF,), 1),
    ],
)
def test_degenerate_distribution_is_constant(name, case, want):
    np.testing.assert_array_equal(draw(name, *case, size=500), want)


def test_beta_with_tiny_shapes_is_a_coin():
    values = draw("beta", 1e-320, 3e-320)
    assert set(values) == {0, 1}
    assert stats.binomtest(int(values.sum()), DRAWS, 0.25).pvalue > UNLIKELY


def test_zipf_near_one_is_uniform_in_its_logarithm():
    logs = np.log2(draw("zipf", 1 + 1e-12))
    assert stats.kstest(logs[logs > 20], stats.uniform(20, 43).cdf).pvalue > UNLIKELY


def test_vonmises_wraps_around():
    values = draw("vonmises", 3 + 4 * math.pi, 2)
    assert abs(values).max() <= math.pi
    assert (
        stats.kstest(np.angle(np.exp(1j * (values - 3))), stats.vonmises(2).cdf).pvalue > UNLIKELY
    )


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, r: r.normal(0, xp.asarray([1, -2.5])),
        lambda xp, r: r.normal(0, [xp.asarray(1.0), xp.asarray(-1.0)]),
        lambda xp, r: r.normal(xp.zeros(2), xp.ones(3)),
        lambda xp, r: r.normal(1j),
        lambda xp, r: r.normal(xp.asarray([1j])),
        lambda xp, r: r.poisson(xp.asarray([1, NAN])),
        lambda xp, r: r.binomial(xp.asarray([1.5]), 0.5),
        lambda xp, r: r.binomial(xp.asarray([-1]), 0.5),
        lambda xp, r: r.hypergeometric(xp.asarray([3, 1]), 1, 3),
        lambda xp, r: r.hypergeometric(10**9, 1, 3),
        lambda xp, r: r.triangular(0, xp.asarray([1.0, 3.0]), 2),
        lambda xp, r: r.uniform(xp.asarray([0, -INF]), 1),
        lambda xp, r: r.uniform(-1e308, 1e308),
        lambda xp, r: r.random(3, "float16"),
        lambda xp, r: r.standard_gamma(1, 3, "int32"),
        lambda xp, r: r.random(out=xp.empty(3, "float32")),
        lambda xp, r: r.random(4, out=xp.empty(3)),
        lambda xp, r: r.random(out=xp.empty(6)[::2]),
        lambda xp, r: r.standard_gamma([1, 2], out=xp.empty(3)),
        lambda xp, r: r.integers(0),
        lambda xp, r: r.integers(5, 4, endpoint=True),
        lambda xp, r: r.integers(-1, 4, dtype="uint8"),
        lambda xp, r: r.integers(257, dtype="uint8"),
        lambda xp, r: r.integers(256, dtype="uint8", endpoint=True),
        lambda xp, r: r.integers(3, dtype=bool),
        lambda xp, r: r.integers(3, dtype=float),
        lambda xp, r: r.integers(2**63 + 1),
        lambda xp, r: r.integers(NAN),
        lambda xp, r: r.integers(xp.asarray([1, 5]), 5),
        lambda xp, r: r.integers(xp.asarray([1, 500]), dtype="int8"),
        lambda xp, r: r.bytes(-50),
    ],
)
def test_errors_are_numpys(scenario):
    compare_errors(lambda xp: scenario(xp, counter_based(0, xp)))


def test_error_names_the_value_and_draws_nothing():
    rng = counter_based(0)
    before = rng.bit_generator.state
    for scale in (-2.5, [1, -2.5], cg.asarray([[1, 2], [-2.5, -7]])):
        with pytest.raises(ValueError, match=r"scale < 0: got -2\.5"):
            rng.normal(0, scale)
    assert rng.bit_generator.state == before


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "int64", "uint64"])
def test_integers_reach_both_ends_of_a_dtype(dtype):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for low, high in ((least, least + 1), (most - 1, most)):
        for bounds in ((low, high + 1), ([low], [high + 1])):
            values = draw("integers", *bounds, size=99, dtype=dtype)
            assert (values.dtype, set(values.tolist())) == (dtype, {low, high})
    whole = draw("integers", least, most, dtype=dtype, endpoint=True)
    above = int((whole > (least + most) // 2).sum())
    assert stats.binomtest(above, DRAWS).pvalue > UNLIKELY


def test_integers_have_no_bias_where_it_would_be_greatest():
    # Scaling 64 bits to this range, with no rejection, gives one residue of three twice as often.
    values = draw("integers", 3 * 2**62, dtype="uint64")
    assert stats.chisquare(np.bincount((values % 3).astype(int))).pvalue > UNLIKELY
    assert stats.chisquare(np.bincount((values >> 62).astype(int))).pvalue > UNLIKELY


def test_integer_bounds_broadcast():
    low = cg.asarray(np.array([[-100], [100]], "int8"))
    values = draw("integers", low, [101, 103.9], size=(3000, 2, 2), endpoint=True)
    np.testing.assert_array_equal(values.min(0), [[-100, -100], [100, 100]])
    np.testing.assert_array_equal(values.max(0), [[101, 103], [101, 103]])
    assert draw("integers", 0, size=(2, 0)).shape == (2, 0)
