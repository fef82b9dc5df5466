"""Conversions that could lose something on the way."""

import enum

import numpy as np
import pytest
from helpers import assert_same, compare

import cgpuarray as cg


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([2, 255], "u1"), ([np.nan, -np.inf, 0.5], "f4"), ([1 + 0j], "f8"), ([-3.0], "i2")],
)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_same_value_casts_what_fits(values, dtype):
    assert_same(
        cg.array(values).astype(dtype, casting="same_value"), np.array(values).astype(dtype)
    )


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(256, "u1"), (-1, "u8"), (2**53 + 1, "f8"), (0.1, "f4"), (np.nan, "i2"), (1.5, "i2")],
)
def test_same_value_names_what_does_not_fit(value, dtype):
    with pytest.raises(ValueError, match=f"same_value.*: {value}"):
        cg.array([1, value]).astype(dtype, casting="same_value")


@pytest.mark.parametrize(
    "use", [cg.asarray, lambda host: cg.array([host, host]), lambda host: cg.ones(3).set(host)]
)
def test_a_mask_is_not_dropped_in_silence(use):
    with pytest.warns(RuntimeWarning, match="masked elements"):
        use(np.ma.masked_less([1.0, -999, 3], 0))


@pytest.mark.filterwarnings("error")
def test_a_mask_that_hides_nothing_is_no_loss():
    assert_same(cg.asarray(np.ma.masked_less([1.0, 3], 0)), np.array([1.0, 3]))


def test_subclasses_of_python_numbers_are_strong():
    level, length = enum.IntEnum("Level", "low high"), type("Length", (float,), {})
    for number in (level.high, length(2), type("Phasor", (complex,), {})(2)):
        assert cg.result_type("int8", number) == np.result_type("int8", number)
    compare(lambda xp: xp.linspace(level.low, length(2), 3))
