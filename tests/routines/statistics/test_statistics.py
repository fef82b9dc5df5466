"""ptp, average, cov and corrcoef."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, sample

import cgpuarray as cg

COUNTS = [1, 2, 0, 3, 1, 1]

CALLS = {
    "ptp": lambda xp, a: (xp.ptp(a), xp.ptp(a, 0, keepdims=True), xp.ptp(a, 1, xp.zeros(3))),
    "ptp wraps": lambda xp, a: xp.ptp(xp.asarray([-100, 100], "int8")),
    "average": lambda xp, a: (xp.average(a), *xp.average(a, 0, returned=True)),
    "weights": lambda xp, a: (xp.average(a, weights=a * a), *xp.average(a, 1, COUNTS, True)),
    "two axes": lambda xp, a: xp.average(a[None], (2, 1), a.T + 3, True, keepdims=True),
    "integers": lambda xp, a: xp.average(COUNTS, weights=COUNTS, returned=True),
    "cov": lambda xp, a: (xp.cov(a), xp.cov(a[0]), xp.cov(a[0], a[1]), xp.cov(COUNTS)),
    "columns": lambda xp, a: (xp.cov(a, a, False), xp.cov(a[0], a[1], False), xp.cov(a[:0])),
    "ddof": lambda xp, a: (xp.cov(a, bias=True), xp.cov(a, ddof=3)),
    "complex": lambda xp, a: (xp.cov(a + 1j * a * a), xp.corrcoef(a + 1j * a * a)),
    "fweights": lambda xp, a: xp.cov(a, fweights=COUNTS),
    "aweights": lambda xp, a: (
        xp.cov(a, aweights=a[0] ** 2),
        xp.cov(a, None, 1, 0, 2, COUNTS, COUNTS),
    ),
    "corrcoef": lambda xp, a: (xp.corrcoef(a), xp.corrcoef(a[0]), xp.corrcoef(a, a, False)),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    compare(CALLS[call], sample((3, 6), "float64"), rtol=1e-12, atol=1e-14)


def test_float32():
    def scenario(xp, a):
        return xp.cov(a), xp.corrcoef(a, dtype="float32"), xp.average(a, weights=a + 3)

    compare(scenario, sample((3, 6)), rtol=1e-5)


def test_halves_are_weighed_in_float32():
    threes = cg.full(90_000, 3, "float16")
    assert_same(cg.average(threes, weights=threes), np.float16(3))


def test_too_few_samples_warn():
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert np.isnan(cg.cov([[1.0], [2.0]]).get()).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.ptp(a[:0]),
        lambda xp, a: xp.ptp(a > 0),
        lambda xp, a: xp.average(a, weights=COUNTS),
        lambda xp, a: xp.average(a, 0, COUNTS),
        lambda xp, a: xp.average(a, 0, [1, -1, 0]),
        lambda xp, a: xp.cov(a[None]),
        lambda xp, a: xp.cov(a, a.T),
        lambda xp, a: xp.cov(a, ddof=0.5),
        lambda xp, a: xp.cov(a, fweights=a[0]),
        lambda xp, a: xp.cov(a, fweights=[1, 2]),
        lambda xp, a: xp.cov(a, aweights=[-1] * 6),
    ],
)
def test_errors(call):
    compare_errors(call, sample((3, 6), "float64"))
