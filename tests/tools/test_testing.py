"""`cg.testing` passes and fails where `numpy.testing` does."""

import numpy as np
import pytest

import cgpuarray as cg

VALUES = np.array([1, 2, np.nan], np.float32)


def _passes(check, *args):
    try:
        check(*args)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    "check",
    [
        lambda t, x, y: t.assert_allclose(x, y, 1e-3),
        lambda t, x, y: t.assert_allclose(x[1], float(y[1]), atol=1e-3),
        lambda t, x, y: t.assert_almost_equal(x[1], y[1], 3),
        lambda t, x, y: t.assert_array_almost_equal(x, y),
        lambda t, x, y: t.assert_array_almost_equal_nulp(x[:2], y[:2], 2),
        lambda t, x, y: t.assert_array_max_ulp(x[:2], y[:2], 2),
        lambda t, x, y: t.assert_array_equal(x, y, strict=True),
        lambda t, x, y: t.assert_array_less(x, y),
        lambda t, x, y: t.assert_equal({"a": [x, x[1]]}, {"a": [y, y[1]]}),
    ],
)
def test_verdicts(check):
    others = [VALUES, np.nextafter(VALUES, 9), VALUES + 1e-4, VALUES - 1]
    want = [_passes(check, np.testing, VALUES, b) for b in others]
    assert set(want) == {True, False}
    assert [_passes(check, cg.testing, cg.array(VALUES), cg.array(b)) for b in others] == want
    assert [_passes(check, cg.testing, cg.array(VALUES), b) for b in others] == want


def test_bfloat16():
    x, y = cg.array(VALUES, cg.bfloat16), cg.array([1 + 2**-6, 2], cg.bfloat16)
    cg.testing.assert_array_equal(x, x, strict=True)
    cg.testing.assert_allclose(x, VALUES)
    assert cg.testing.assert_array_max_ulp(x[:2], y, 2).ravel().tolist() == [2, 0]
    cg.testing.assert_array_almost_equal_nulp(x[:2], y, 2)
    assert not _passes(cg.testing.assert_array_almost_equal_nulp, x[:2], y, 1)
    with pytest.raises(AssertionError, match="bfloat16 and float32"):
        cg.testing.assert_array_equal(x, VALUES, strict=True)
