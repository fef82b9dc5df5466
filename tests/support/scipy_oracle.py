"""Compares a function of cgpuarray.scipy with SciPy's of the same name."""

import contextlib
import importlib

import numpy as np
import pytest
from helpers import assert_same

import cgpuarray as cg

# We give the dtypes of SciPy 1.18, which needs Python 3.12.
BEFORE_1_18 = np.lib.NumpyVersion(pytest.importorskip("scipy").__version__) < "1.18.0"


def _both(path):
    module, name = path.rsplit(".", 1)
    homes = f"cgpuarray.scipy.{module}", f"scipy.{module}"
    return (getattr(importlib.import_module(home), name) for home in homes)


def _moved(value):
    return cg.array(value) if isinstance(value, np.ndarray) else value


def assert_like(got, want, error):
    """Equal throughout nested results, but for `error` times each array's largest value."""
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = list(got.values()), list(want.values())
    if isinstance(want, tuple | list):
        assert type(got) is type(want)
        for one, other in zip(got, want, strict=True):
            assert_like(one, other, error)
    elif isinstance(got, cg.ndarray) or isinstance(want, np.ndarray):
        sizes = abs(want[np.isfinite(want)]) if np.asarray(want).dtype.kind in "fc" else 0
        assert_same(got, want, atol=error * np.max(sizes, initial=0))
    else:
        assert got == (pytest.approx(want, rel=error, nan_ok=True) if error else want)


def check(path, *args, error=0.0, **options):
    """The function at `path` agrees with SciPy's, when given device copies of the arrays."""
    ours, theirs = _both(path)
    got = ours(*map(_moved, args), **{name: _moved(value) for name, value in options.items()})
    assert_like(got, theirs(*args, **options), error)


def check_on_host_weights(path, x, *args, error=0.0, **options):
    """The same, but only the first array is on the device."""
    ours, theirs = _both(path)
    assert_like(ours(cg.array(x), *args, **options), theirs(x, *args, **options), error)


def check_error(path, *args, **options):
    """Both raise, and the same class."""
    ours, theirs = _both(path)
    with pytest.raises((ValueError, TypeError, RuntimeError)) as expected:
        theirs(*args, **options)
    with pytest.raises(expected.type):
        ours(*map(_moved, args), **{name: _moved(value) for name, value in options.items()})


@contextlib.contextmanager
def wide_indices():
    """Make every kernel count its positions in 64 bits."""
    before = cg._core._set_wide_threshold(2)
    try:
        yield
    finally:
        cg._core._set_wide_threshold(before)
