"""Device scalars in the places where programs put NumPy's."""

import math
import numbers
import statistics
from collections import abc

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
    "tower": lambda x, i: [
        isinstance(v, kind)
        for v in (x[0], i[0], x[0] > 0, x[0] * 1j, x, x[0, ...])
        for kind in (numbers.Number, numbers.Real, numbers.Integral, abc.Iterable, abc.Sized)
    ],
    "container": lambda x, i: [hasattr(x[0], name) for name in ("__len__", "__iter__", "shape")],
    "type": lambda x, i: [(v.item(), v.dtype) for v in (type(x[0])(3), type(i[0])(2.5))],
    "statistics": lambda x, i: float(statistics.mean(x)),
    "approx": lambda x, i: (3 == pytest.approx(x[0]), x[0] == pytest.approx(3)),
}


@pytest.mark.parametrize("use", USES)
def test_use(use):
    x, i = np.array([3, 1.5, -2.75]), np.array([2, 7])
    assert USES[use](cg.array(x), cg.array(i)) == USES[use](x, i)


def test_both_parts_of_slogdet_are_scalars():
    assert all(map(cg.isscalar, cg.linalg.slogdet(cg.eye(3))))


def test_a_mask_mends_a_reduction_as_the_array_api_has_it():
    total = cg.arange(3.0).sum()
    before = total + 1
    total[total > 9] = 0
    total[total > 2] = -1
    assert (total.item(), before.item()) == (-1, 4)
    with pytest.raises(TypeError, match="scalar"):
        total[()] = 1
