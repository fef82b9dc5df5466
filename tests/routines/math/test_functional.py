"""Functions that run a Python callable, against NumPy."""

import math

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

CUBE = sample((2, 3, 4), "int32")


def _step(x, by=1):
    """Move away from zero."""
    return x + by if x > 0 else x - by


ON_DEVICE = [
    lambda xp, a: xp.apply_along_axis(xp.sum, 1, a),
    lambda xp, a: xp.apply_along_axis(lambda v, k, by: v[:k] * by, -2, a, 2, by=0.5),
    lambda xp, a: xp.apply_along_axis(xp.diag, 0, a[..., :2]),
    lambda xp, a: (xp.apply_along_axis(len, 0, a[0]), xp.apply_along_axis(xp.sum, 0, a[0, 0])),
    lambda xp, a: xp.apply_over_axes(xp.sum, a, [0, -1]),
    lambda xp, a: xp.apply_over_axes(lambda x, d: x.max(d, keepdims=True), a, 1),
    lambda xp, a: xp.vectorize(lambda u, v: (u * v).sum(), signature="(n),(n)->()")(a, a[0]),
    lambda xp, a: xp.vectorize(lambda m: (m.T, m[0]), "dl", signature="(m,n)->(n,m),(n)")(a),
    lambda xp, a: xp.vectorize(lambda v, k: v[1:] + k, signature="(n),()->(k)")(a[0], 2),
    lambda xp, a: xp.vectorize(xp.sum, [float], signature="(n)->()")(a[:0]),
]


@pytest.mark.parametrize("scenario", ON_DEVICE)
def test_slices_stay_on_the_device(scenario):
    x = cg.array(CUBE)
    with counting() as moved:
        got = scenario(cg, x)
    assert moved["bytes_downloaded"] == 0
    assert_same(got, scenario(np, CUBE))


@pytest.mark.parametrize(
    "scenario",
    [
        lambda xp, a: xp.vectorize(_step)(a),
        lambda xp, a: xp.vectorize(_step, [float], cache=True)(a, by=a[0, 0]),
        lambda xp, a: xp.vectorize(otypes="f")(_step)(a[:0]),
        lambda xp, a: xp.vectorize(_step)(2.5),
        lambda xp, a: xp.vectorize(math.frexp)(a.T),
        lambda xp, a: xp.vectorize(lambda x: xp.abs(x) * 1j)(a[0, 0]),
        lambda xp, a: xp.vectorize(lambda t, i: t[i], excluded=[0])(a[0, 0], [[3], [1]]),
        lambda xp, a: xp.vectorize(lambda i, t: len(t) + i, excluded={"t"})(a, t="abc"),
    ],
)
def test_vectorize_over_elements(scenario):
    compare(scenario, CUBE)


def test_strings_from_vectorize_stay_on_the_host():
    assert cg.vectorize(str)(cg.arange(2)).tolist() == ["0", "1"]


def test_vectorize_keeps_the_name_and_the_docstring():
    assert (cg.vectorize(_step).__name__, cg.vectorize(_step).__doc__) == ("_step", _step.__doc__)
    assert cg.vectorize(doc="Other.")(_step).__doc__ == "Other."
    assert cg.vectorize(lambda: 3)() == 3


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp, a: xp.apply_along_axis(xp.sum, 3, a),
        lambda xp, a: xp.apply_along_axis(xp.sum, 1, a[:0]),
        lambda xp, a: xp.apply_over_axes(lambda x, d: x.sum(), a, 0),
        lambda xp, a: xp.vectorize(3),
        lambda xp, a: xp.vectorize(_step, "z"),
        lambda xp, a: xp.vectorize(_step)(a[:0]),
        lambda xp, a: xp.vectorize(_step)(a, a.T),
        lambda xp, a: xp.vectorize(_step, signature="(n)"),
        lambda xp, a: xp.vectorize(xp.add, signature="(n),(n)->(n)")(a),
        lambda xp, a: xp.vectorize(xp.add, signature="(n),(n)->(n)")(a, a[..., :1]),
        lambda xp, a: xp.vectorize(xp.sum, signature="(m,n)->()")(a[0, 0]),
        lambda xp, a: xp.vectorize(xp.sum, signature="(n)->(),()")(a),
        lambda xp, a: xp.vectorize(xp.sum, signature="(n)->()")(a[:0]),
    ],
)
def test_errors(misuse):
    compare_errors(misuse, CUBE)
