"""The polynomial functions, and poly1d."""

import pickle

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, sample

import cgpuarray as cg

P, Q = [0, 2, -3, 0, 5], [1.5, -1.0]
X = np.linspace(-1, 2, 9)

CALLS = {
    "polyval": lambda xp, x: (xp.polyval(P, x), xp.polyval(x, 0.5), xp.polyval([], x)),
    "polyval dtypes": lambda xp, x: (xp.polyval(P, 2), xp.polyval(Q, x.astype("float32"))),
    "polyval of a matrix": lambda xp, x: xp.polyval(x.reshape(3, 3), x[:3]),
    "arithmetic": lambda xp, x: (xp.polyadd(P, Q), xp.polysub(Q, x), xp.polymul(P, Q)),
    "polydiv": lambda xp, x: (*xp.polydiv(P, Q), *xp.polydiv([1, 0, -1], [1, 1])),
    "polydiv by more": lambda xp, x: (*xp.polydiv(Q, P[1:]), *xp.polydiv(3, 2)),
    "polyder": lambda xp, x: [xp.polyder(P, m) for m in (0, 1, 2, 7)],
    "polyint": lambda xp, x: (xp.polyint(P), xp.polyint(x, 2, 3), xp.polyint(Q, 2, [1, 2])),
    "vander": lambda xp, x: (xp.vander(x), xp.vander(P, 3, True), xp.vander(x, 0), xp.vander([])),
    "poly": lambda xp, x: (xp.poly(P), xp.poly([1j, -1j, 2]), xp.poly([1j, 2]), xp.poly([3])),
    "poly of a matrix": lambda xp, x: xp.poly(x.reshape(3, 3) ** 2),
    "roots": lambda xp, x: [xp.sort(xp.roots(p) + 0j) for p in (P, [1, -3, 2, 0], [0], [4])],
    "real roots": lambda xp, x: xp.sort(xp.roots([1, -3, 2])),
    "polyfit": lambda xp, x: (xp.polyfit(x, xp.sin(x), 3), xp.polyfit(P, P, 1, w=[1, 2, 3, 4, 5])),
    "polyfit cov": lambda xp, x: xp.polyfit(x, xp.sin(x[:, None] * x[:2]), 2, cov=True),
    "polyfit unscaled": lambda xp, x: xp.polyfit(x, xp.sin(x), 2, cov="unscaled"),
}


@pytest.mark.parametrize("call", CALLS)
def test_calls(call):
    compare(CALLS[call], X, rtol=1e-10, atol=1e-12)


def test_polyfit_in_full():
    y = sample(9, "float64")
    got, want = (xp.polyfit(X, y, 2, full=True) for xp in (cg, np))
    for one, other in zip(got, want, strict=True):
        np.testing.assert_allclose(np.asarray(one), other, rtol=1e-10)


def test_polyfit_warns_of_a_low_rank():
    with pytest.warns(np.exceptions.RankWarning):
        cg.polyfit([1, 1, 1], [1, 2, 3], 1)


OBJECTS = {
    "sums": lambda xp, p, q: (p + q, p - q, 1 + p, [1, 2] - p, -p, +p, p - p),
    "products": lambda xp, p, q: (p * q, 2 * p, p * [1, 1], q**3, q**0, p / 2, *(p / q)),
    "calculus": lambda xp, p, q: (p.deriv(), p.deriv(9), p.integ(2, [1, 2]), xp.polyint(q)),
    "composition": lambda xp, p, q: (p(q), xp.polyval([1, 2], q), xp.polyadd(p, [1])),
    "making": lambda xp, p, q: (xp.poly1d([1, 2], True), xp.poly1d(p), xp.poly1d([]), xp.poly1d(3)),
    "pickle": lambda xp, p, q: (pickle.loads(pickle.dumps(p)),),
}


@pytest.mark.parametrize("case", OBJECTS)
def test_poly1d_arithmetic(case):
    got, want = (OBJECTS[case](xp, xp.poly1d(P), xp.poly1d(Q)) for xp in (cg, np))
    for one, other in zip(got, want, strict=True):
        assert isinstance(one, cg.poly1d)
        assert_same(one.coeffs, other.coeffs, rtol=1e-13)


def test_poly1d_as_an_object():
    p, want = cg.poly1d(P, variable="t"), np.poly1d(P, variable="t")
    p[5] = want[5] = 7
    assert (str(p), repr(p), len(p), p.order) == (str(want), repr(want), 5, 5)
    assert_same([p(X), p[1], p[9], p.c], [want(X), want[1], want[9], want.c], rtol=1e-13)
    assert_same(cg.poly1d(Q).r, np.poly1d(Q).r, rtol=1e-13)
    assert p == cg.poly1d(list(p))
    assert p != cg.poly1d(Q)
    np.testing.assert_array_equal(np.asarray(p), want.coeffs)
    assert p[0] * p == p * 5


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.poly(x[None]),
        lambda xp, x: xp.roots(x[None]),
        lambda xp, x: xp.poly1d(x[None]),
        lambda xp, x: xp.poly1d(x) ** -1,
        lambda xp, x: xp.polyder(x, -1),
        lambda xp, x: xp.polyint(x, 3, [1, 2]),
        lambda xp, x: xp.vander(x[None]),
        lambda xp, x: xp.vander(x, -1),
        lambda xp, x: xp.polyfit(x, x, -1),
        lambda xp, x: xp.polyfit(x, x[1:], 1),
        lambda xp, x: xp.polyfit(x, x, 1, w=[1]),
        lambda xp, x: xp.polyfit(x[:2], x[:2], 1, cov=True),
    ],
)
def test_errors(call):
    compare_errors(call, X)
