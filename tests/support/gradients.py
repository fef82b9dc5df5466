"""Checks that the tests of the network operations share."""

import numpy as np
import pytest
from helpers import assert_same, sample, tolerance

import cgpuarray as cg


def assert_near(got, want, dtype):
    """`got` has `dtype`, and is the float64 `want` up to that dtype's rounding."""
    limit = tolerance(dtype)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    assert_same(got, want.astype(dtype), rtol=limit, atol=limit * scale / 8)


def assert_gradients(grads, function, grad, *arguments):
    """Each of `grads` predicts the central difference of `function` along a direction."""
    for i, (got, argument) in enumerate(zip(grads, arguments, strict=True)):
        assert (got.shape, got.dtype) == (argument.shape, argument.dtype)
        direction = sample(argument.shape, "float64", 5)
        above, below = (
            function(*arguments[:i], argument + step * direction, *arguments[i + 1 :])
            for step in (1e-6, -1e-6)
        )
        want = np.vdot(grad, above - below) / 2e-6
        assert np.vdot(cg.asnumpy(got), direction) == pytest.approx(want, rel=1e-6, abs=1e-7)


def channels_last(host):
    """`host` on the device, with channels-last strides."""
    return cg.moveaxis(cg.asarray(np.ascontiguousarray(np.moveaxis(host, 1, -1))), -1, 1)


def is_channels_last(x):
    return cg.moveaxis(x, 1, -1).flags.c_contiguous
