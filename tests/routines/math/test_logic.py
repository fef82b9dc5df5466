"""Comparisons of whole arrays, special values and questions about types, against NumPy."""

import numpy as np
import pytest
from helpers import assert_same, compare, compare_errors

import cgpuarray as cg

SPECIAL = np.array([0, 1, 1 + 1e-6, -2.5, 1e-9, np.inf, -np.inf, np.nan], np.float32)
PAIRS = np.array([complex(x, y) for x in SPECIAL[3:] for y in SPECIAL[4:]] + [2], np.complex64)


@pytest.mark.parametrize(
    "formula",
    [
        lambda xp, a, z: xp.isclose(a[:, None], a),
        lambda xp, a, z: xp.isclose(a[:, None], a, 0.5, [1e-3], equal_nan=True),
        lambda xp, a, z: (xp.isclose(a, 1), xp.isclose(1.0, a), xp.isclose(1, 1 + 1e-9)),
        lambda xp, a, z: xp.isclose(z, z[::-1], equal_nan=True),
        lambda xp, a, z: xp.isclose(xp.array([1, 0], "uint8"), xp.array([0, 1], "uint8"), atol=1),
        lambda xp, a, z: (xp.isposinf(a), xp.isneginf(a), xp.isposinf([1])),
        lambda xp, a, z: xp.isneginf(a, xp.empty(8, int)),
        lambda xp, a, z: (xp.isreal(z), xp.iscomplex(z), xp.isreal(a), xp.iscomplex(a)),
        lambda xp, a, z: (xp.nan_to_num(a), xp.nan_to_num(z), xp.nan_to_num([1, 2])),
        lambda xp, a, z: xp.nan_to_num(a, nan=7, posinf=xp.arange(8), neginf=np.inf),
        lambda xp, a, z: (xp.nan_to_num(a, False), a, xp.nan_to_num(z, False, 3), z),
        lambda xp, a, z: xp.nan_to_num(a[-1]),
        lambda xp, a, z: (xp.real_if_close(z), xp.real_if_close(z[:1]), xp.real_if_close(a)),
        lambda xp, a, z: xp.real_if_close(z[:1], 1e-10),
        lambda xp, a, z: xp.asarray_chkfinite(a[:5], "float64"),
    ],
)
def test_special_values(formula):
    compare(formula, SPECIAL, PAIRS)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_angle_and_fix():
    compare(
        lambda xp, a, z: (xp.angle(z), xp.angle(a, deg=True), xp.angle([-1, 1]), xp.fix(a)),
        SPECIAL,
        PAIRS,
        rtol=1e-6,
    )


def test_nan_to_num_of_bfloat16():
    largest = cg.finfo(cg.bfloat16).max
    got = cg.nan_to_num(cg.array(SPECIAL[5:], cg.bfloat16))
    assert_same(got, np.array([largest, -largest, 0], cg.bfloat16))


@pytest.mark.parametrize(
    "question",
    [
        lambda xp, a: [xp.allclose(a, a), xp.allclose(a, a, equal_nan=True), xp.allclose([], [])],
        lambda xp, a: [xp.array_equal(a, a), xp.array_equal(a, a, True), xp.array_equal(a, a[1:])],
        lambda xp, a: [xp.array_equal(a[:2], b) for b in ([0, 1], None, "ab", [[0], [1, 2]])],
        lambda xp, a: [xp.array_equiv(a[:2], b) for b in ([[0, 1]] * 2, [0, 1, 2], 0, None)],
        lambda xp, a: [xp.array_equal(["a"], ["a"]), xp.array_equiv("a", ["a", "b"])],
        lambda xp, a: [xp.isscalar(part(a[0] * 1j)) for part in (xp.real, xp.imag)],
        lambda xp, a: [xp.iscomplexobj(b) for b in (a, a * 1j, 1j, [a, a * 1j], [1], "a")],
        lambda xp, a: [xp.isrealobj(b) for b in (a, a * 1j, 1)],
        lambda xp, a: [xp.isscalar(b) for b in (a, a[0], a[0, ...], a.sum(), 1, "a", [1])],
        lambda xp, a: [xp.iterable(b) for b in (a, a[0], a[0, ...], 1)],
        lambda xp, a: [xp.isfortran(b) for b in (a, a.reshape(2, 4), a.reshape(2, 4).T)],
        lambda xp, a: [xp.isdtype(a.dtype, k) for k in ("integral", ("bool", xp.float32))],
        lambda xp, a: [xp.common_type(), xp.common_type(a), xp.common_type(a * 1j, xp.arange(2))],
        lambda xp, a: [xp.min_scalar_type(b) for b in (a, a[1], 300, -1, [1], 1e50)],
        lambda xp, a: [xp.promote_types(a.dtype, t) for t in (bool, "int16", "uint32", complex)],
        lambda xp, a: [isinstance(f, xp.ufunc) for f in (xp.add, xp.sum)],
        lambda xp, a: [xp.True_, xp.False_],
    ],
)
def test_answers_on_the_host(question):
    got, want = question(cg, cg.array(SPECIAL)), question(np, SPECIAL)
    assert got == want
    assert list(map(type, got)) == list(map(type, want))


def test_bfloat16_is_real_floating():
    kinds = ["real floating", "numeric", cg.bfloat16, "integral", cg.float16]
    assert [cg.isdtype(cg.bfloat16, kind) for kind in kinds] == [True] * 3 + [False] * 2
    assert not cg.isdtype(cg.float16, cg.bfloat16)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp, a: xp.isclose(a, a[1:]),
        lambda xp, a: xp.isposinf(a * 1j),
        lambda xp, a: xp.asarray_chkfinite(a),
        lambda xp, a: xp.nan_to_num(a, nan=1j),
        lambda xp, a: xp.nan_to_num(a, nan=[1, 2]),
        lambda xp, a: xp.nan_to_num([1.0], copy=False),
        lambda xp, a: xp.common_type(a > 0),
        lambda xp, a: xp.isdtype(a.dtype, "float"),
        lambda xp, a: xp.isdtype("float32", "numeric"),
    ],
)
def test_errors(misuse):
    compare_errors(misuse, SPECIAL)
