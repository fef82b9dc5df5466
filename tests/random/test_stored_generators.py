"""Generators and states of format 1, when every bit generator was `Philox4x32`, go on as then.

generators.pickle was written by 0.1.0. It holds pickles, their states, and the `draws` that came
next, as plain values.
"""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import cgpuarray as cg

STORED = pickle.loads((Path(__file__).parents[1] / "data/format-1/generators.pickle").read_bytes())
SEEDED = STORED.pop("seeded")


def draws(rng):
    drawn = [rng.random(3), rng.normal(1, 2, 3), rng.choice(9, 3), rng.permutation(5)]
    drawn += [rng.laplace(size=3), rng.poisson(3, 3), rng.standard_gamma(2, 3)]
    if hasattr(rng, "spawn"):
        drawn.append(rng.spawn(2)[1].spawn(1)[0].random(3))
    else:
        rng.seed(5)
        drawn.append(rng.rand(3))
    return [each.tolist() for each in drawn]


@pytest.mark.parametrize("name", STORED)
def test_pickled_generator_makes_the_same_draws(name):
    rng = pickle.loads(STORED[name]["pickle"])
    assert str(rng).endswith("(Philox4x32)")
    for each in (copy.deepcopy(rng), pickle.loads(pickle.dumps(rng)), rng):
        assert_close(draws(each), STORED[name]["draws"])


def assert_close(got, want):
    np.testing.assert_allclose(np.concatenate(got), np.concatenate(want), 1e-13)


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("bits", ["Philox4x32", "PCG64", "MT19937"])
def test_saved_state_loads(name, bits):
    bits = getattr(cg.random, bits)(0)
    if name == "RandomState":
        rng = cg.random.RandomState(bits)
        rng.set_state(STORED[name]["state"])
    else:
        rng = cg.random.Generator(bits)
        bits.state = STORED[name]["state"]
    assert_close(draws(rng)[:-1], STORED[name]["draws"][:-1])


def test_philox4x32_gives_what_a_seed_gave():
    assert_close(draws(cg.random.Generator(cg.random.Philox4x32(42))), SEEDED["default_rng"])
    legacy = cg.random.RandomState(cg.random.Philox4x32())
    legacy.seed(42)
    assert_close(draws(legacy), SEEDED["RandomState"])
    before = cg.random.get_bit_generator()
    cg.random.set_bit_generator(cg.random.Philox4x32())
    try:
        cg.random.seed(42)
        assert_close(draws(cg.random), SEEDED["RandomState"])
    finally:
        cg.random.set_bit_generator(before)
