"""Result dtypes and TypeErrors. Nothing here reads a value, so nothing is compiled."""

import itertools

import numpy as np
import pytest
from helpers import DTYPES, compare
from values import BFLOAT16

import cgpuarray as cg

UFUNCS = sorted(
    {
        ufunc.__name__
        for ufunc in vars(np).values()
        if isinstance(ufunc, np.ufunc) and ufunc.signature is None and ufunc is not np.isnat
    }
)
NUMBERS = [3, 3.0, 3j]


def outcome(xp, name, kinds, **keywords):
    """The dtypes of a call on arrays of the named dtypes and on Python numbers, or TypeError."""
    arguments = [xp.empty(0, np.dtype(k)) if isinstance(k, str) else k for k in kinds]
    try:
        results = getattr(xp, name)(*arguments, **keywords)
    except TypeError:
        return TypeError
    return [a.dtype for a in (results if isinstance(results, tuple) else [results])]


def combinations(name):
    every = itertools.product([*DTYPES, *NUMBERS], repeat=getattr(np, name).nin)
    return [kinds for kinds in every if any(isinstance(kind, str) for kind in kinds)]


@pytest.mark.parametrize("name", UFUNCS)
def test_loops_are_numpys(name):
    for kinds in combinations(name):
        assert outcome(cg, name, kinds) == outcome(np, name, kinds), kinds


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("casting", ["no", "safe", "same_kind", "unsafe"])
@pytest.mark.parametrize("name", ["add", "divide", "sin", "absolute", "less", "gcd", "negative"])
def test_dtype_and_casting(name, casting):
    for kinds in itertools.product(DTYPES, repeat=getattr(np, name).nin):
        for dtype in [None, *DTYPES]:
            got, want = (outcome(xp, name, kinds, dtype=dtype, casting=casting) for xp in (cg, np))
            assert got == want, (kinds, dtype)


@pytest.mark.parametrize("name", UFUNCS)
def test_bfloat16_promotes_like_float16(name):
    for kinds in combinations(name):
        if "float16" not in kinds:
            continue
        want = outcome(np, name, kinds)
        if want is not TypeError:
            want = [BFLOAT16 if dtype == "float16" else dtype for dtype in want]
        brain = ["bfloat16" if kind == "float16" else kind for kind in kinds]
        assert outcome(cg, name, brain) == want, kinds


def test_the_two_halves_meet_in_float32():
    assert outcome(cg, "add", ["float16", "bfloat16"]) == ["float32"]
    assert outcome(cg, "sin", ["int8"], dtype=cg.bfloat16) == [BFLOAT16]
    assert not cg.can_cast("float16", cg.bfloat16)
    assert not cg.can_cast(cg.bfloat16, "float16")
    assert cg.can_cast(cg.bfloat16, "float16", "same_kind")


def test_result_type():
    for first, second, third in itertools.product(DTYPES, DTYPES, [*DTYPES, *NUMBERS]):
        assert cg.result_type(first, second, third) == np.result_type(first, second, third)


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_can_cast(casting):
    for pair in itertools.product(DTYPES, DTYPES):
        assert cg.can_cast(*pair, casting) == np.can_cast(*pair, casting), pair


def test_refusal_names_the_operands_and_the_remedy():
    flags = cg.empty(2, bool)
    with pytest.raises(TypeError, match=r"'subtract'.*\(bool, bool\).*logical_xor"):
        flags - flags
    with pytest.raises(TypeError, match=r"'add' input 1 from Python float to int8.*'same_kind'"):
        cg.add(flags, 0.5, dtype="int8")


def test_the_square_of_booleans_has_the_dtype_of_numpys_operator():
    compare(lambda xp, x: (x**2, x**3, x[0] ** 2, xp.power(x, 2)), np.array([True, False]))
