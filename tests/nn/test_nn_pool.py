"""Pooling and its gradients, against loops over the windows in float64."""

import itertools
import math

import numpy as np
import pytest
from gradients import assert_near, channels_last, is_channels_last
from helpers import LAYOUTS, assert_same, counting, sample

import cgpuarray as cg
from cgpuarray import nn


def windows(shape, kernel, stride=None, padding=0, dilation=1, ceil_mode=False):
    """For each axis and window: its positions in the input, and how many lie in the padded one."""
    options = (kernel, kernel if stride is None else stride, padding, dilation)
    for n, k, s, p, d in np.broadcast(shape[2:], *options):
        count = (math.ceil if ceil_mode else math.floor)((n + 2 * p - d * (k - 1) - 1) / s) + 1
        starts = np.arange(count) * s - p
        spans = [start + d * np.arange(k) for start in starts[starts < n]]
        yield [(at[(at >= 0) & (at < n)], (at < n + p).sum()) for at in spans]


def reference(name, x, kernel, count_include_pad=True, **options):
    """The result, a gradient for it, and the gradient for x."""
    axes = list(windows(x.shape, kernel, **options))
    y = np.empty((*x.shape[:2], *map(len, axes)))
    grad, grad_x = sample(y.shape, x.dtype, 1), np.zeros(x.shape)
    for place in np.ndindex(y.shape[2:]):
        positions, padded = zip(
            *(axis[i] for axis, i in zip(axes, place, strict=True)), strict=True
        )
        key = (..., *np.array(list(itertools.product(*positions))).T)
        values, each = x[key].astype(float), grad[..., *place, None].astype(float)
        if name == "max_pool":
            y[..., *place] = values.max(-1)
            grad_x[key] += each * (np.arange(values.shape[-1]) == values.argmax(-1)[..., None])
        else:
            count = math.prod(padded) if count_include_pad else values.shape[-1]
            y[..., *place] = values.sum(-1) / count
            grad_x[key] += each / count
    return y, grad, grad_x


def check(name, host, place, kernel, **options):
    y, grad, grad_x = reference(name, host, kernel, **options)
    x = place(host)
    got = getattr(nn, name)(x, kernel, **options)
    second = x if name == "max_pool" else x.shape
    got_grad = getattr(nn, f"{name}_grad")(place(grad), second, kernel, **options)
    assert_near(got, y, host.dtype)
    assert_near(got_grad, grad_x, host.dtype)
    return got, got_grad


STEM = {"stride": 2, "padding": 1}
CASES = [
    ("max_pool", (2, 4, 9, 12), "float32", 3, STEM),
    ("max_pool", (3, 3, 11), "float64", 3, {"stride": 2, "dilation": 2, "ceil_mode": True}),
    ("max_pool", (1, 8, 5, 6, 7), "float16", 2, {"ceil_mode": True}),
    ("max_pool", (2, 2, 19, 21), cg.bfloat16, (17, 18), {"stride": (1, 2), "padding": (3, 0)}),
    ("avg_pool", (2, 4, 9, 12), "float32", 3, STEM),
    ("avg_pool", (2, 4, 9, 12), "float32", 3, {**STEM, "count_include_pad": False}),
    ("avg_pool", (2, 4, 9, 12), "float32", 3, {**STEM, "ceil_mode": True}),
    ("avg_pool", (3, 3, 14), "float64", 2, {"stride": 3, "padding": 1, "ceil_mode": True}),
    ("avg_pool", (1, 8, 5, 6, 7), cg.bfloat16, (4, 3, 5), {"stride": (1, 2, 3), "padding": 1}),
]


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(("name", "shape", "dtype", "kernel", "options"), CASES)
def test_values_and_gradients(name, shape, dtype, kernel, options, last):
    place = channels_last if last else cg.asarray
    for result in check(name, sample(shape, dtype), place, kernel, **options):
        assert is_channels_last(result) if last else result.flags.c_contiguous


@pytest.mark.parametrize("name", ["max_pool", "avg_pool"])
def test_a_window_over_the_whole_image(name):
    check(name, sample((2, 4, 7, 7)), cg.asarray, 7)


@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"broadcast"}))
def test_layouts(layout):
    check("max_pool", sample((2, 4, 9, 12)), lambda a: LAYOUTS[layout](cg, a), 3, **STEM)


@pytest.mark.parametrize("name", ["max_pool", "avg_pool"])
def test_wide_indices(name):
    before = cg._core._whereabouts(cg.empty(1))[2]
    cg._core._set_wide_threshold(0)
    try:
        check(name, sample((2, 4, 9, 12)), cg.asarray, 3, **STEM)
    finally:
        cg._core._set_wide_threshold(before)


def test_ties_infinities_and_nans():
    x = np.array([[[1, 1, -np.inf, -np.inf, np.nan, 5, 5, np.nan]]])
    assert_same(nn.max_pool(x, 2), np.array([[[1, -np.inf, np.nan, np.nan]]]))
    assert_same(
        nn.max_pool_grad([[[1.0, 2, 3, 4]]], x, 2), np.array([[[1.0, 0, 2, 0, 3, 0, 0, 4]]])
    )
    assert_same(nn.max_pool(x, 8), np.array([[[np.nan]]]))


def test_padding_neither_wins_nor_spreads_a_nan():
    x = np.full((1, 4, 4, 4), -np.inf, "float32")
    assert nn.max_pool_grad(np.ones((1, 4, 2, 2), "float32"), x, 3, **STEM).sum() == 16
    x[...], x[..., 0, 0] = 1, np.nan
    assert cg.isnan(nn.avg_pool(x, 3, **STEM)).sum() == 4


def test_channels_last_needs_no_copy():
    x = channels_last(sample((2, 4, 9, 12)))
    with counting() as moved:
        nn.max_pool_grad(nn.max_pool(x, 3, **STEM), x, 3, **STEM)
    assert moved["launches"] == 3


def test_out_may_be_strided_or_the_input():
    host = sample((2, 4, 9, 12))
    y, grad, grad_x = reference("max_pool", host, 3, **STEM)
    x, out = cg.asarray(host), cg.zeros((2, 4, 5, 12), "float32")[..., ::2]
    assert nn.max_pool(x, 3, out=out, **STEM) is out
    assert nn.max_pool_grad(grad, x, 3, out=x, **STEM) is x
    assert_near(out, y, "float32")
    assert_near(x, grad_x, "float32")


@pytest.mark.parametrize("kernel", [2, 4])
def test_empty_batch(kernel):
    x, y = np.zeros((0, 3, 4, 4)), np.zeros((0, 3, 4 // kernel, 4 // kernel))
    assert_same([nn.max_pool(x, kernel), nn.avg_pool(x, kernel)], [y, y])
    assert_same([nn.max_pool_grad(y, x, kernel), nn.avg_pool_grad(y, x.shape, kernel)], [x, x])


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (TypeError, "x is int32", lambda x: nn.max_pool(x.astype("int32"), 2)),
        (TypeError, "grad is float32", lambda x: nn.max_pool_grad(x.astype("float32"), x, 1)),
        (ValueError, r"shape is \(4, 4\)", lambda x: nn.max_pool(x[0, 0], 2)),
        (ValueError, "may be empty", lambda x: nn.max_pool(x[..., :0], 2, padding=1)),
        (ValueError, r"kernel \(5, 5\)", lambda x: nn.avg_pool(x, 5)),
        (ValueError, "kernel must be", lambda x: nn.avg_pool(x, (2, 2, 2))),
        (ValueError, "stride.*not 0", lambda x: nn.avg_pool(x, 2, stride=0)),
        (ValueError, "stride.*2..31", lambda x: nn.avg_pool(x, 2, stride=2**70)),
        (ValueError, r"padding \(2, 2\)", lambda x: nn.max_pool(x, 3, padding=2)),
        (ValueError, "grad has shape", lambda x: nn.avg_pool_grad(x, x.shape, 2)),
        (ValueError, "out has shape", lambda x: nn.max_pool(x, 2, out=x)),
        (TypeError, "out is float32", lambda x: nn.max_pool(x, 1, out=x.astype("float32"))),
    ],
)
def test_bad_input(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(cg.zeros((2, 3, 4, 4)))
