"""Every function and method, on each kind of input that array libraries tend to get wrong.

Nothing here knows a function's arguments: it gets the fewest arrays that NumPy accepts.
"""

import inspect
import warnings

import numpy as np
import pytest
from helpers import LAYOUTS, sample
from numpy_names import PRESENT, is_numpys_own, resolve

import cgpuarray as cg

pytestmark = pytest.mark.filterwarnings("ignore")

# These read or write files or settings, or give what has no one right answer.
UNCOMPARED = ("random.", "testing.", "ufunc.", "save", "load", "gen", "from", "set_", "seterr")
UNDETERMINED = {
    *"empty empty_like ndarray partition argpartition unique_values interp searchsorted".split(),
    *"data base device strides tofile dump eig eigh eigvals svd qr roots".split(),
}

# Each gives a library its form of a C-ordered host array.
KINDS = {
    "fortran": LAYOUTS["transposed"],
    "reversed": LAYOUTS["reversed"],
    "big-endian": lambda xp, a: a.astype(a.dtype.newbyteorder(">")),
    "empty": lambda xp, a: xp.array(a)[(slice(0),) * a.ndim],
}


def function_of(xp, name):
    if not name.startswith("ndarray."):
        return resolve(xp, name)

    def use(a, *more, **keywords):
        member = getattr(a, name.removeprefix("ndarray."))
        return member(*more, **keywords) if callable(member) else member

    return use


def numbers_in(result):
    if isinstance(result, tuple | list):
        return [leaf for item in result for leaf in numbers_in(item)]
    numeric = cg.ndarray | np.ndarray | np.generic | int | float | complex
    return [np.asarray(result)] if isinstance(result, numeric) else []


def first_accepted(name):
    """Host arrays that NumPy's function takes, and what it returns for them; or None."""
    for count in (1, 2, 3):
        for shape in ((3, 3), (3,)):
            floats = [sample(shape, "float64", seed) for seed in range(count)]
            for arrays in (floats, [np.arange(a.size).reshape(shape) % 3 for a in floats]):
                try:
                    return arrays, function_of(np, name)(*(a.copy() for a in arrays))
                except Exception:
                    continue
    return None


def is_swept(name):
    if name.startswith(UNCOMPARED) or name.rpartition(".")[2] in UNDETERMINED:
        return False
    return not is_numpys_own(name) and not isinstance(resolve(np, name), np.ufunc)


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CALLS = {name: call for name in filter(is_swept, PRESENT) if (call := first_accepted(name))}


def assert_alike(got, want):
    for one, other in zip(numbers_in(got), numbers_in(want), strict=True):
        assert (one.shape, one.dtype.name) == (other.shape, other.dtype.name)
        np.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-12)


def test_most_names_are_reached():
    assert len(CALLS) > 280


@pytest.mark.parametrize("name", CALLS)
def test_awkward_inputs(name):
    arrays, result = CALLS[name]
    for kind, make in KINDS.items():
        if kind == "big-endian" and (result is None or name.startswith("ndarray.")):
            continue  # What is written to, or has a method called, must be on the device.
        ours, theirs = ([make(xp, a) for a in arrays] for xp in (cg, np))
        try:
            want = function_of(np, name)(*theirs)
        except Exception:
            continue
        assert_alike([function_of(cg, name)(*ours), ours], [want, theirs])


def takes_out(name):
    try:
        parameters = inspect.signature(resolve(cg, name)).parameters
    except (TypeError, ValueError):
        return False
    out = parameters.get("out")
    return out is not None and out.kind != out.POSITIONAL_ONLY and np.ndim(CALLS[name][1]) > 0


@pytest.mark.parametrize("name", [name for name in CALLS if takes_out(name)])
def test_out_may_be_reversed_or_the_input_itself(name):
    arrays, want = CALLS[name]
    layout = "contiguous" if name in ("dot", "ndarray.dot") else "reversed"  # As NumPy demands.
    outs = [LAYOUTS[layout](cg, np.zeros_like(want, order="C"))]
    if (want.shape, want.dtype) == (arrays[0].shape, arrays[0].dtype):
        outs.append(None)
    for out in outs:
        ours = [cg.array(a) for a in arrays]
        out = ours[0] if out is None else out
        assert function_of(cg, name)(*ours, out=out) is out
        assert_alike(out, want)
