"""Device scalars in the places where programs put NumPy's."""

import math

import numpy as np
import pytest

import cgpuarray as cg

USES = {
    "trunc": lambda x, i: (math.trunc(x[1]), math.trunc(x[2])),
    "is_integer": lambda x, i: (x[0].is_integer(), x[1].is_integer()),
    "as_integer_ratio": lambda x, i: x[1].as_integer_ratio(),
    "hex": lambda x, i: x[2].hex(),
    "bit_count": lambda x, i: i[1].bit_count(),
    "fraction": lambda x, i: (i[1].numerator, i[1].denominator),
    "absent": lambda x, i: [hasattr(v, "numerator") for v in (x[0], i, i[0, ...], i[0])],
    "approx": lambda x, i: (3 == pytest.approx(x[0]), x[0] == pytest.approx(3)),
}


@pytest.mark.parametrize("use", USES)
def test_use(use):
    x, i = np.array([3, 1.5, -2.75]), np.array([2, 7])
    assert USES[use](cg.array(x), cg.array(i)) == USES[use](x, i)


def test_both_parts_of_slogdet_are_scalars():
    assert all(map(cg.isscalar, cg.linalg.slogdet(cg.eye(3))))
