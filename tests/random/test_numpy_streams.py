"""A seed gives NumPy's draws and NumPy's states, whether the host or the device makes them."""

import random

import numpy as np
import pytest
from busy import Busy, need_gpu
from helpers import assert_same, compare_errors, counting
from seeded import BIT_GENERATORS, LARGE, assert_same_draw, pair, state_of
from seeded import small_draws_count_as_large as small_draws_count_as_large

import cgpuarray as cg
from cgpuarray.random._seeded import legacy_gamma, mt19937, samplers, stream

ON_GPU = cg._core._device_label() != "cpu"


def call(name, *args, **kwargs):
    def draw(rng, size):
        return getattr(rng, name)(*args, size=size, **kwargs)

    draw.__name__ = f"{name}{args}{kwargs or ''}".replace(" ", "")
    return draw


# Each of these has kernels of its own for large draws.
SHARED = [
    call("random"),
    call("standard_normal"),
    call("standard_exponential"),
    call("standard_gamma", 0.3),
    call("standard_gamma", 2.5),
    call("poisson", 3.5),
    call("poisson", 30),
    call("binomial", 20, 0.7),
    call("binomial", 100, 0.4),
    call("binomial", 5000, 0.6),
    call("choice", 1000),
]
MODERN = [
    call("random", dtype="float32"),
    call("standard_normal", dtype="float32"),
    call("standard_exponential", dtype="float32"),
    call("integers", 3_000_000_000),
    call("integers", -5, 2**32 - 6, endpoint=True),
    call("integers", -(2**62), 2**62 + 2**61),
    call("integers", 2**64, dtype="uint64"),
    call("integers", -7, 2**31, dtype="int32"),
    call("integers", -100, 70, dtype="int8"),
    call("integers", 40_000, dtype="uint16"),
]
LEGACY = [
    call("randint", 600),
    call("randint", -3, 2**40),
    call("randint", 130, dtype="uint8"),
]
# These are composed from the above, or are NumPy's at any size.
COMPOSED = [
    call("uniform", -2, 5),
    call("normal", 1, 3),
    call("exponential", 2),
    call("lognormal", 0, 0.5),
    call("gamma", 1, 2),
    call("chisquare", 5),
    call("rayleigh", 2),
    call("choice", [5, 7, 9], p=[0.2, 0.5, 0.3]),
    call("geometric", 0.1),
    call("geometric", 0.4),
    call("gumbel", 1, 2),
    call("laplace", 1, 2),
    call("logistic", 1, 2),
    call("pareto", 3),
    call("power", 3),
    call("weibull", 1.5),
    call("standard_cauchy"),
    call("triangular", -1, 0, 4),
    call("multivariate_normal", [1, 2], [[2, 0.5], [0.5, 1]]),
]
ON_THE_HOST = [
    call("beta", 2, 3),
    call("binomial", 0, 0.5),
    call("choice", 10**6, replace=False),
    call("dirichlet", [1, 2]),
    call("f", 3, 4),
    call("gamma", 0),
    call("geometric", 1e-9),
    call("hypergeometric", 30, 40, 20),
    call("logseries", 0.5),
    call("multinomial", 9, [0.2, 0.8]),
    call("negative_binomial", 3, 0.5),
    call("noncentral_chisquare", 3, 2),
    call("noncentral_f", 3, 4, 2),
    call("poisson", 0),
    call("poisson", 1e12),
    call("standard_t", 4),
    call("vonmises", 0, 2),
    call("wald", 1, 2),
    call("weibull", 0),
    call("zipf", 2),
]


def draws_for(interface, bits):
    """Every combination on a GPU. Elsewhere each new one costs two runs of the compiler."""
    own = MODERN if interface == "Generator" else LEGACY
    is_usual = bits == ("PCG64" if interface == "Generator" else "MT19937")
    return [*SHARED, *own] if is_usual or ON_GPU else [*SHARED[:2], own[0]]


ON_THE_DEVICE = [
    pytest.param(interface, bits, draw, id=f"{interface}-{bits}-{draw.__name__}")
    for interface in ("Generator", "RandomState")
    for bits in ("PCG64", "MT19937")
    for draw in draws_for(interface, bits)
]


@pytest.mark.parametrize(("interface", "bits", "draw"), ON_THE_DEVICE)
def test_large_draws_are_numpys_and_are_not_uploaded(interface, bits, draw):
    """Odd counts leave half a word or a spare normal value for the next draw."""
    ours, numpys = pair(interface, bits)
    exact = draw.__name__.startswith("random")
    for size in (1, 101, 2048, (3, 683), 7):
        assert_same_draw(ours, numpys, lambda rng, size=size: draw(rng, size), exact)
    size = 3_000_001 if ON_GPU else 40_001
    with counting() as moved:
        assert_same_draw(ours, numpys, lambda rng: draw(rng, size), exact)
    assert moved["bytes_uploaded"] < size


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
@pytest.mark.parametrize("bits", BIT_GENERATORS)
def test_any_mixture_of_calls(interface, bits):
    chooser = random.Random(interface + bits)
    draws = [*draws_for(interface, bits), *COMPOSED, *ON_THE_HOST]
    ours, numpys = pair(interface, bits, 7)
    for draw in chooser.sample(draws * 2, 2 * len(draws)):
        size = chooser.choice([0, (), 1, 3, (2, 5), chooser.randrange(LARGE, 5000), 311, 312])
        assert_same_draw(ours, numpys, lambda rng, draw=draw, size=size: draw(rng, size))


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
def test_composed_draws_are_not_uploaded(interface):
    ours, numpys = pair(interface, "PCG64" if interface == "Generator" else "MT19937")
    ours.standard_normal(LARGE)  # Uploads the tables.
    numpys.standard_normal(LARGE)
    for draw in COMPOSED:
        with counting() as moved:
            assert_same_draw(ours, numpys, lambda rng, draw=draw: draw(rng, 20_000))
        assert moved["bytes_uploaded"] < 20_000, draw.__name__


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
def test_draws_that_the_cpu_device_leaves_to_numpy(monkeypatch, interface):
    monkeypatch.setattr(stream, "has_kernels_on_cpu", False)
    ours, numpys = pair(interface, "MT19937")
    for draw in [*SHARED, *(MODERN if interface == "Generator" else LEGACY)]:
        assert_same_draw(ours, numpys, lambda rng, draw=draw: draw(rng, 301))


def test_other_forms_of_calls():
    ours, numpys = pair()
    for draw in [
        lambda rng: rng.integers(0, 2, (7, 43), bool),
        lambda rng: rng.integers(5, 6, 300),
        lambda rng: rng.integers(np.int8(3), 9.5, 300),
        lambda rng: rng.integers([1, 2, 3], 1000, (100, 3)),
        lambda rng: rng.standard_exponential(300, method="inv"),
        lambda rng: rng.standard_gamma(2.5, 300, "float32"),
        lambda rng: rng.choice(np.arange(12).reshape(3, 4), 200, axis=1),
        lambda rng: rng.multivariate_normal([0, 1], [[2, 1], [1, 3]], 300, method="eigh"),
        lambda rng: rng.multivariate_normal([0, 1], [[2, 1], [1, 3]], 300, method="cholesky"),
        lambda rng: rng.multivariate_hypergeometric([5, 6, 7], 8, 200),
        lambda rng: rng.permutation(300),
        lambda rng: rng.normal(),
        lambda rng: rng.integers(9, dtype="uint8"),
    ]:
        assert_same_draw(ours, numpys, draw)
    assert ours.bytes(301) == numpys.bytes(301)
    assert (
        ours.choice(["a", "b", "c"], 200).tolist() == numpys.choice(["a", "b", "c"], 200).tolist()
    )
    assert cg.random.default_rng().choice(["a", "b"]) in ("a", "b")
    assert sorted(cg.random.default_rng().permutation(["a", "b"])) == ["a", "b"]
    assert cg.isscalar(ours.random())
    assert ours.random(dtype="float32").dtype == "float32"


@pytest.mark.parametrize("count", [5, 300])
@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
def test_arrays_on_the_device_as_arguments(interface, count):
    ours, numpys = pair(interface, "PCG64")
    host = np.linspace(1, 2, 2 * count).reshape(count, 2)

    def shuffled(rng, x):
        x = x.copy()
        rng.shuffle(x)
        return x

    def filled(rng, out):
        assert rng.random(out=out) is out
        return out

    draws = [
        lambda rng, x: rng.normal(x, scale=x),
        lambda rng, x: rng.poisson(x),
        lambda rng, x: rng.poisson(x.max(), count),
        lambda rng, x: rng.beta(x, b=2),
        lambda rng, x: rng.choice(x[:, 0], count, p=x[:, 1] / x[:, 1].sum()),
        lambda rng, x: rng.choice(x[:, 0], 3, replace=False),
        lambda rng, x: rng.choice(x[:, 0]),
        lambda rng, x: rng.permutation(x),
        shuffled,
    ]
    if interface == "Generator":
        draws += [
            lambda rng, x: rng.permutation(x.T, axis=1),
            lambda rng, x: rng.permuted(x),
            lambda rng, x: rng.permuted(x.T),
            lambda rng, x: rng.permuted(x, axis=0),
            lambda rng, x: filled(rng, x.copy()),
            lambda rng, x: filled(rng, x.copy().T),
        ]
    for draw in draws:
        assert_same_draw(
            ours,
            numpys,
            lambda rng, draw=draw: draw(rng, cg.asarray(host) if rng is ours else host),
        )


def test_a_spare_half_outlasts_whole_words():
    ours, numpys = pair()
    for dtype in ["float32", "float64", "float32", "float32", "float32"]:
        assert_same_draw(ours, numpys, lambda rng, dtype=dtype: rng.random((3, 67), dtype), True)
    for draw in [lambda rng: rng.normal(size=200), lambda rng: rng.integers(9, size=200)]:
        assert_same_draw(ours, numpys, draw)


def test_uniform_draws_reach_every_part_of_the_table_of_jumps():
    ours = cg.random.default_rng(3)
    everything = ours.random(2**40 - 1)
    for start in [2**16 - 3, 2**24 - 3, 0x12345678, 2**32 - 3, 0xFEDCBA9876, 2**40 - 7]:
        numpys = np.random.Generator(np.random.PCG64(3).advance(start))
        assert_same(everything[start : start + 6] + 0, numpys.random(6))
    assert ours.bit_generator.state == numpys.bit_generator.state
    with pytest.raises(ValueError, match="too many"):
        ours.random(2**40)
    assert ours.bit_generator.state == numpys.bit_generator.state


def test_mersenne_twister_jumps_and_batches(monkeypatch):
    monkeypatch.setattr(mt19937, "most_serial_twists", 8)
    monkeypatch.setattr(mt19937, "_MOST_FLOATS", 70_000)
    ours, numpys = pair("RandomState", "MT19937")
    for draw in [
        lambda rng: rng.rand(100_000),
        lambda rng: rng.randint(2**32, size=1),
        lambda rng: rng.rand(2, 20_000),
        lambda rng: rng.randn(20_001),
    ]:
        assert_same_draw(ours, numpys, draw)


def test_words_made_ahead_serve_only_the_state_that_they_follow():
    ours, numpys = pair("RandomState", "MT19937")
    others = pair("RandomState", "MT19937", 1)
    with counting() as moved:
        for _ in range(30):
            assert_same_draw(ours, numpys, lambda rng: rng.rand(1000), exact=True)
    assert moved["launches"] < 36
    for interruption in [
        lambda rng: rng.rand(1),
        lambda rng: [rng.rand(LARGE - 1) for _ in range(4)],
        lambda rng: rng.seed(3),
        lambda rng: rng.set_state(("MT19937", rng.get_state()[1], 0)),
        lambda rng: others[rng is numpys].randn(1000),
    ]:
        for draw in [lambda rng: rng.randn(1001), lambda rng: rng.rand(1000)] * 2:
            assert_same_draw(ours, numpys, draw)
        interruption(ours)
        interruption(numpys)
    assert_same_draw(ours, numpys, lambda rng: rng.rand(1000))


@pytest.mark.parametrize(("interface", "bits", "draw"), ON_THE_DEVICE)
def test_every_turn_of_a_loop_is_numpys(interface, bits, draw):
    ours, numpys = pair(interface, bits)
    for size in [101] * 6 + [(2, 700)] * 7 + [1] + [1400] * 2:
        assert_same_draw(ours, numpys, lambda rng, size=size: draw(rng, size))


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
def test_a_loop_draws_its_turns_together_and_any_other_use_ends_that(interface):
    bits = "PCG64" if interface == "Generator" else "MT19937"
    (ours, numpys), others = pair(interface, bits), pair(interface, bits, 1)
    with cg.profile() as profile:
        drawn = [ours.standard_normal(200) for _ in range(99)]
    assert profile.total.waits <= 7
    drawn[50][...] = 0
    want = numpys.standard_normal((99, 200)) * (np.arange(99) != 50)[:, None]
    assert_same(cg.stack(drawn), want, rtol=1e-13)
    for interruption in [
        lambda rng: rng.random(1),
        lambda rng: rng.standard_normal(1),
        lambda rng: rng.standard_normal(1),
        lambda rng: rng.choice(9, 1),
        lambda rng: others[rng is numpys].standard_normal(200),
    ]:
        for draw in [lambda rng: rng.standard_normal(200), lambda rng: rng.choice(9, 201)]:
            for turn in range(7):
                assert_same_draw(ours, numpys, draw)
                if turn == 4:
                    interruption(ours)
                    interruption(numpys)


def test_a_loop_may_change_its_dtype():
    ours, numpys = pair()
    for dtype in ["int64"] * 5 + ["uint64"]:
        assert_same_draw(ours, numpys, lambda rng, dtype=dtype: rng.integers(0, 9, 200, dtype))


def test_a_restored_state_gives_the_bits_that_the_loop_gave():
    rng = cg.random.RandomState(0)
    turns = [(rng.get_state(), rng.randn(200)) for _ in range(12)]
    for state, drawn in turns[::-1]:
        rng.set_state(state)
        assert_same(rng.randn(200), drawn.get())


@pytest.mark.parametrize("bits", ["PCG64", "MT19937"])
def test_long_draws_go_in_batches(monkeypatch, bits):
    monkeypatch.setattr(stream, "_MOST_BITS", 2**18)
    ours, numpys = pair("Generator", bits)
    assert_same_draw(ours, numpys, lambda rng: rng.standard_normal(15_000))
    ours, numpys = pair("RandomState", bits)
    assert_same_draw(ours, numpys, lambda rng: rng.randn(15_001))
    assert_same_draw(ours, numpys, lambda rng: rng.randint(600, size=15_001))
    if bits == "MT19937":
        assert_same_draw(ours, numpys, lambda rng: rng.randint(130, size=15_001, dtype="uint8"))


def test_the_host_makes_doubtful_attempts(monkeypatch):
    """A wide margin and a wrong probability, so that the device would often decide wrongly."""
    exact = samplers.binomial(20, 0.3, False)
    parameters = np.frombuffer(exact.parameters).copy()
    parameters[3] *= 1.0002
    parameters[5] = 0.0002
    rough = exact._replace(parameters=parameters.tobytes())
    monkeypatch.setattr(samplers, "binomial", lambda *_: rough)
    with counting() as moved:
        assert_same_draw(*pair(), lambda rng: rng.binomial(20, 0.3, 5000))
    assert moved["launches"] > 20
    ours, numpys = pair()
    for _ in range(40):
        assert_same_draw(ours, numpys, lambda rng: rng.binomial(20, 0.3, LARGE))


@pytest.mark.parametrize("bits", ["PCG64", "MT19937"])
@pytest.mark.parametrize("shape", [1.0001, 1.5, 40, 1e7])
def test_legacy_gamma_values_pass_on_a_spare_normal_value(bits, shape):
    """Near a shape of 1, many attempts read an odd number of uniform values."""
    ours, numpys = pair("RandomState", bits)
    for size in [5000, 5001, (3, 1001), 8 * LARGE, 70_000]:
        with np.errstate(all="raise"), counting() as moved:
            assert_same_draw(ours, numpys, lambda rng, size=size: rng.gamma(shape, 2, size))
        assert_same_draw(ours, numpys, lambda rng: rng.randn(1))
    assert moved["bytes_uploaded"] < 70_000


@pytest.mark.parametrize(("name", "value"), [("_SLACK", 2e-5), ("most_uniforms", 2048)])
def test_legacy_gamma_goes_on_after_a_doubt_or_a_batch(monkeypatch, name, value):
    monkeypatch.setattr(legacy_gamma, name, value)
    with counting() as moved:
        assert_same_draw(*pair("RandomState"), lambda rng: rng.standard_gamma(1.2, 6000))
    assert moved["launches"] > 100


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
@pytest.mark.parametrize("bits", ["PCG64", "MT19937"])
def test_long_permutations_are_numpys_and_are_not_uploaded(interface, bits):
    ours, numpys = pair(interface, bits)
    for length in [64 * LARGE, 2**13, 2**13 + 1, 3_000_001 if ON_GPU else 60_001]:
        with counting() as moved:
            assert_same_draw(ours, numpys, lambda rng, length=length: rng.permutation(length))
    assert moved["bytes_uploaded"] < length


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
def test_what_is_composed_from_long_permutations(interface):
    ours, numpys = pair(interface)
    rows = np.arange(14_000.0).reshape(7000, 2)

    def shuffled(rng):
        x = cg.array(rows) if rng is ours else rows.copy()
        rng.shuffle(x)
        return x

    for draw in [
        shuffled,
        lambda rng: rng.permutation(rows),
        lambda rng: rng.permutation(rows[:, 1]),
        lambda rng: rng.permutation(np.int32(7000)),
        lambda rng: rng.choice(7000, (50, 4), replace=False),
        lambda rng: rng.choice(rows[:, 0], 7000, replace=False),
    ]:
        assert_same_draw(ours, numpys, draw, exact=True)


def test_a_tile_that_misses_the_chain_is_drawn_again(monkeypatch):
    usual = samplers.poisson(9.5)
    hasty = usual._replace(warm_up=8, defines=usual.defines.replace("UP 768", "UP 8"))
    monkeypatch.setattr(samplers, "poisson", lambda _: hasty)
    with counting() as moved:
        assert_same_draw(*pair(), lambda rng: rng.poisson(9.5, 3000))
    assert moved["launches"] > 6


@pytest.mark.skipif(not ON_GPU, reason="it takes a GPU")
def test_a_billion_normal_values_end_in_numpys_state():
    ours, numpys = pair()
    last = ours.standard_normal(10**9)[-(10**6) :].get()
    part = np.empty(10**6)
    for _ in range(1000):
        numpys.standard_normal(out=part)
    np.testing.assert_allclose(last, part, 1e-15)
    assert ours.bit_generator.state == numpys.bit_generator.state


def test_small_and_uniform_draws_never_wait_and_others_wait_once():
    rng, legacy = cg.random.default_rng(0), cg.random.RandomState(0)
    with cg.profile() as profile:
        drawn = [rng.normal(size=9), rng.integers(9), legacy.randn(3), rng.random(5000)]
    assert profile.total.waits == 0
    with cg.profile() as profile:
        pending = drawn[0] + 1
        rng.integers(9, size=5000)
        assert cg._core._is_pending(pending)
    assert profile.total.waits == 1


@pytest.mark.parametrize("interface", ["Generator", "RandomState"])
@pytest.mark.parametrize("bits", ["PCG64", "MT19937"])
def test_draws_pass_running_work(interface, bits):
    need_gpu()
    (ours, numpys), busy = pair(interface, bits), Busy(2**29)
    draws = [lambda rng: rng.standard_normal(50_001), lambda rng: rng.random(50_000)] * 2
    passed = []
    for _ in range(4):  # The first turns compile.
        cg.synchronize()
        busy()
        finished = cg.cuda.Event()
        finished.record()
        drawn = [draw(ours) for draw in draws]
        passed.append(not finished.done)
        for got, draw in zip(drawn, draws, strict=True):
            assert_same(got, draw(numpys), rtol=1e-13)
    assert any(passed)
    np.testing.assert_equal(state_of(ours), state_of(numpys))


def test_draws_that_pass_running_work_hold_bounded_memory():
    need_gpu()
    rng, busy, pool = cg.random.RandomState(0), Busy(2**29), cg.get_default_memory_pool()
    pool.free_all_blocks()
    before = pool.used_bytes()
    busy()
    for _ in range(100):
        busy.ballast[:1] += rng.rand(10**6)[:1] > 2
        cg.evaluate(busy.ballast)
        assert pool.used_bytes() - before < 128 << 20


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.default_rng(0).permuted(np.arange(500_000)),
        lambda r: r.Generator(r.SFC64(0)).permutation(500_000),
        lambda r: r.default_rng(0).logseries(0.1, 500_000),
        lambda r: r.Generator(r.SFC64(0)).random(500_000),
    ],
)
def test_a_large_draw_on_the_host_warns_once_at_its_line(draw):
    with pytest.warns(cg.PerformanceWarning, match="Philox4x32") as caught:
        got = draw(cg.random)
    assert [(each.filename, each.lineno) for each in caught] == [
        (__file__, draw.__code__.co_firstlineno)
    ]
    assert_same(got, draw(np.random))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(0, -1, 200),
        lambda rng: rng.normal(size=(-20, -20)),
        lambda rng: rng.normal(size=200.0),
        lambda rng: rng.normal([1, 2], size=(200, 3)),
        lambda rng: rng.integers(5, 5, 200),
        lambda rng: rng.integers(300, size=200, dtype="uint8"),
        lambda rng: rng.integers(3, size=200, dtype="float32"),
        lambda rng: rng.integers(3, size=200, unknown=1),
        lambda rng: rng.choice(3, 200, p=[0.5, 0.5, 0.5]),
        lambda rng: rng.choice(0, 200),
        lambda rng: rng.choice(3, 200, replace=False),
        lambda rng: rng.poisson(-1, 200),
        lambda rng: rng.multivariate_normal([0, 0], [[1]], 200),
        lambda rng: rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], 200, "raise"),
    ],
)
def test_a_refused_draw_leaves_the_state(draw):
    ours, numpys = pair()
    before = state_of(ours)
    compare_errors(lambda xp: draw(ours if xp is cg else numpys))
    assert state_of(ours) == before
