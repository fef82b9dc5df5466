"""`emath`, and NumPy's other names that lie beyond the numeric list."""

import numpy as np
import pytest
from helpers import compare

import cgpuarray as cg

ARGUMENTS = [np.array([0.25, 0.5]), np.array([-4, 0.5, 3]), np.float32([-4, 0.5])]


@pytest.mark.parametrize("x", ARGUMENTS, ids=["inside", "outside", "float32"])
@pytest.mark.parametrize("name", ["sqrt", "log", "log2", "log10", "arccos", "arcsin", "arctanh"])
def test_results_turn_complex_outside_the_real_domain(name, x):
    compare(lambda xp, a: getattr(xp.emath, name)(a), x, rtol=1e-5)


def test_functions_of_two_arguments():
    compare(
        lambda xp, a: (xp.emath.logn(2, -a), xp.emath.power(a, -1), xp.lib.scimath.power(-a, 0.5)),
        np.array([2, 4]),
        rtol=1e-12,
        atol=1e-12,
    )


def test_names_for_hints_and_dtypes():
    assert cg.typing.NDArray[cg.float32].__origin__ is cg.ndarray
    assert isinstance(cg.zeros(1).dtype, cg.dtypes.Float64DType)
    assert not cg.issubdtype(cg.zeros(1).dtype, cg.str_)


@pytest.mark.parametrize("name", ["polynomial", "ma", "nditer"])
def test_a_name_that_only_numpy_has_says_what_to_do(name):
    with pytest.raises(AttributeError, match=rf"numpy\.{name} .*asnumpy"):
        getattr(cg, name)
