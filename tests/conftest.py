"""Settings shared by every test. The tests run on whichever device CGPUARRAY_DEVICE selects."""

import warnings

import numpy as np
import pytest

import cgpuarray as cg


@pytest.fixture(scope="session", autouse=True)
def _open_device():
    """Keep the warning about falling back to the cpu device out of whichever test runs first."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cg.empty(1)


@pytest.fixture(autouse=True)
def _quiet_oracle():
    """NumPy warns of overflow and division by zero; cgpuarray never does."""
    with np.errstate(all="ignore"):
        yield


def pytest_make_parametrize_id(val):
    """Name a lambda in a table of cases by its line, so that a failure points at it."""
    if getattr(val, "__name__", None) == "<lambda>":
        return f"line{val.__code__.co_firstlineno}"
    return None
