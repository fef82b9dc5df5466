"""Our generators beside NumPy's, from one seed. A test module imports the fixture to use it."""

import numpy as np
import pytest

import cgpuarray as cg
from cgpuarray.random._seeded import stream

BIT_GENERATORS = ["PCG64", "MT19937", "PCG64DXSM", "SFC64", "Philox"]
LARGE = 100


@pytest.fixture(autouse=True)
def small_draws_count_as_large(monkeypatch):
    monkeypatch.setattr(stream, "least_on_gpu", LARGE)
    monkeypatch.setattr(stream, "least_on_cpu", LARGE)
    monkeypatch.setattr(stream, "has_kernels_on_cpu", True)


def pair(interface="Generator", bits="PCG64", seed=42):
    return [getattr(xp.random, interface)(getattr(xp.random, bits)(seed)) for xp in (cg, np)]


def state_of(rng):
    return rng.get_state(legacy=False) if hasattr(rng, "get_state") else rng.bit_generator.state


def assert_same_draw(ours, numpys, draw, exact=False):
    got, want = draw(ours), np.asarray(draw(numpys))
    assert isinstance(got, cg.ndarray)
    if exact or want.dtype.kind != "f":
        np.testing.assert_array_equal(got.get(), want, strict=True)
    else:
        rtol = 3e-7 if want.dtype == "float32" else 1e-13
        np.testing.assert_allclose(got.get(), want, rtol, 1e-14, strict=True)
    np.testing.assert_equal(state_of(ours), state_of(numpys))
