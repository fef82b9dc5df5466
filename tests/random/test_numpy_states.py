"""A generator's state is NumPy's: it is copied, restored and shared as NumPy's is."""

import copy
import pickle
import threading

import numpy as np
import pytest
from helpers import assert_same
from scipy import stats
from seeded import BIT_GENERATORS, assert_same_draw, pair
from seeded import small_draws_count_as_large as small_draws_count_as_large

import cgpuarray as cg


@pytest.mark.parametrize("bits", BIT_GENERATORS)
def test_states_copies_and_relatives_are_numpys(bits):
    ours, numpys = pair(bits=bits)
    numpys.integers(9, size=3)
    ours.bit_generator.state = numpys.bit_generator.state
    assert_same(ours.bit_generator.random_raw(3), numpys.bit_generator.random_raw(3))
    numpys.bit_generator.state = ours.bit_generator.state
    relatives = [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng)).spawn(2)[1]]
    if bits != "SFC64":
        relatives.append(lambda rng: type(rng)(rng.bit_generator.jumped(2)))
    if "P" in bits:
        relatives.append(lambda rng: type(rng)(rng.bit_generator.advance(2**70)))
    for relative in relatives:
        assert_same_draw(relative(ours), relative(numpys), lambda rng: rng.random(3))
    assert repr(ours).startswith(f"Generator({bits}) at 0x")


def test_the_two_kinds_of_pcg64_refuse_each_others_states():
    plain, mixed = cg.random.PCG64(3), cg.random.PCG64DXSM(3)
    for taker, giver in ((plain, mixed), (mixed, plain)):
        with pytest.raises(ValueError, match="PCG64"):
            taker.state = giver.state
    assert mixed.state == np.random.PCG64DXSM(3).state


def test_bit_generators_without_jumps():
    assert_same(cg.random.SFC64(1).advance(5).random_raw(2), np.random.SFC64(1).random_raw(7)[5:])
    with pytest.raises(ValueError, match="advance"):
        cg.random.MT19937(1).advance(-1)
    with pytest.raises(NotImplementedError, match="spawn"):
        cg.random.SFC64(1).jumped()


def test_a_random_state_keeps_its_spare_normal_value():
    ours, numpys = cg.random.RandomState([1, 2]), np.random.RandomState([1, 2])
    assert_same_draw(ours, numpys, lambda rng: rng.randn(201))
    np.testing.assert_equal(ours.get_state(), numpys.get_state())
    restored = cg.random.RandomState()
    restored.set_state(numpys.get_state())
    for each in (restored, copy.deepcopy(ours), pickle.loads(pickle.dumps(ours))):
        assert_same_draw(each, copy.deepcopy(numpys), lambda rng: rng.randn(200))


def test_a_generator_with_no_seed_takes_either_kind_of_state():
    ours, numpys = cg.random.default_rng(), np.random.default_rng(5)
    bits, own = ours.bit_generator, ours.bit_generator.state
    assert type(bits) is cg.random.Philox4x32
    want = ours.random(3).get()
    with pytest.raises(ValueError, match="PCG64"):
        bits.state = np.random.SFC64().state
    assert type(bits) is cg.random.Philox4x32
    bits.state = numpys.bit_generator.state
    assert type(bits) is cg.random.PCG64
    assert_same_draw(ours, numpys, lambda rng: rng.normal(size=300))
    seeded = cg.random.default_rng(0)
    seeded.bit_generator.state = own
    assert_same(seeded.random(3), want)


def test_numpys_objects_share_their_state():
    numpys, want = np.random.default_rng(1), np.random.default_rng(1).random(202)
    assert_same(cg.random.default_rng(numpys).random(200), want[:200])
    assert numpys.random() == want[200]
    assert cg.random.Generator(numpys.bit_generator).random() == want[201]


def test_there_is_one_global_state():
    def run(first, second):
        first.random.seed(3)
        drawn = [second.random.randn(201), first.random.randn(2), stats.norm.rvs(size=3)]
        before = first.random.get_bit_generator()
        first.random.set_bit_generator(first.random.PCG64(1))
        try:
            drawn.append(second.random.rand(200))
            second.random.seed(4)
            drawn.append(first.random.rand(2))
        finally:
            first.random.set_bit_generator(before)
        return np.concatenate([cg.asnumpy(each) for each in (*drawn, second.random.rand(2))])

    for modules in [(cg, np), (np, cg), (cg, cg)]:
        np.testing.assert_allclose(run(*modules), run(np, np), 1e-15)


def test_scipy_gets_numpys_arrays():
    def run(rng):
        sobol = copy.deepcopy(stats.qmc.Sobol(2, seed=rng))
        return [stats.truncnorm.rvs(-1, 2, size=200, random_state=rng), sobol.random(4)]

    for ours, numpys in (pair(), pair("RandomState", "MT19937")):
        for got, want in zip(run(ours), run(numpys), strict=True):
            assert type(got) is np.ndarray
            np.testing.assert_array_equal(got, want)
    rng = cg.random.default_rng()
    state = rng.bit_generator.state
    first, second = (stats.norm.rvs(size=5, random_state=rng) for _ in range(2))
    rng.bit_generator.state = state
    assert type(first) is np.ndarray
    assert stats.norm.rvs(size=5, random_state=rng).tolist() == first.tolist() != second.tolist()


def test_threads_share_out_one_stream():
    (ours, numpys), results = pair(), []

    def work():
        for size in [3, 300] * 10:
            results.append(ours.standard_normal(size).get())

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    want = np.sort(numpys.standard_normal(40 * 303))
    np.testing.assert_allclose(np.sort(np.concatenate(results)), want, 1e-15)
