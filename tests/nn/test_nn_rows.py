"""Softmax, layer norm and RMS norm against float64, and their gradients against differences."""

import numpy as np
import pytest
import scipy.special
from gradients import assert_gradients, assert_near
from helpers import LAYOUTS, assert_same, counting, sample

import cgpuarray as cg
from cgpuarray import nn


def layer_norm(x, weight=1, bias=0, axis=-1):
    centred = x - x.mean(axis, keepdims=True)
    return centred / np.sqrt(x.var(axis, keepdims=True) + 1e-5) * weight + bias


def rms_norm(x, weight=1):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weight


REFERENCES = {
    "softmax": lambda x: scipy.special.softmax(x, -1),
    "log_softmax": lambda x: scipy.special.log_softmax(x, -1),
    "layer_norm": layer_norm,
    "rms_norm": rms_norm,
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize(
    ("length", "dtype"),
    [
        *((length, "float32") for length in (1, 37, 128, 1000, 32_768, 32_769)),
        (1002, "float16"),
        (4096, cg.bfloat16),
        (40_000, cg.bfloat16),
        (300, "float64"),
    ],
)
def test_values(name, length, dtype):
    x = (sample((5, length), "float64") * 3 + 1).astype(dtype)
    assert_near(getattr(nn, name)(x), REFERENCES[name](x.astype("float64")), dtype)


@pytest.mark.parametrize("name", REFERENCES)
def test_a_row_is_read_by_one_launch(name):
    x = cg.asarray(sample((300, 128)))
    with counting() as moved:
        cg.evaluate(getattr(nn, name)(x))
    assert moved["launches"] == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axis", [0, -1])
def test_layouts_and_axes(layout, axis):
    host, x = (LAYOUTS[layout](xp, sample((37, 2, 37))) for xp in (np, cg))
    assert_near(nn.softmax(x, axis), scipy.special.softmax(host.astype(float), axis), "float32")


@pytest.mark.parametrize("length", [37, 32_769])
def test_softmax_of_extremes(length):
    x = np.zeros((4, length), "float32")
    x[0, 1:], x[1, 3], x[2, -1], x[3] = -np.inf, 1e30, np.nan, -np.inf
    want = np.zeros_like(x)
    want[0, 0], want[1, 3], want[2:] = 1, 1, np.nan
    assert_same(nn.softmax(x), want)


def test_layer_norm_around_a_large_mean():
    x = sample((3, 1000)) + np.float32(4096)
    assert_same(nn.layer_norm(x), layer_norm(x.astype(float)).astype("float32"), atol=2e-3)


@pytest.mark.parametrize("parameters", ["float16", "float32"])
def test_parameters_choose_the_axes(parameters):
    x, weight, bias = sample((5, 3, 334), "f2"), *sample((2, 3, 334), parameters, 1)
    want = layer_norm(x.astype(float), weight, bias, (1, 2))
    assert_near(nn.layer_norm(x, weight, bias), want, "float16")
    grads = nn.layer_norm_grad(x, x, weight)
    assert [(g.shape, g.dtype) for g in grads] == [(a.shape, a.dtype) for a in (x, weight, bias)]


@pytest.mark.parametrize("length", [300, 9000])
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_gradients(name, length):
    x, grad = sample((2, 2, length), "float64")
    got = getattr(nn, f"{name}_grad")(grad, REFERENCES[name](x))
    assert_gradients([got], REFERENCES[name], grad, x)


@pytest.mark.parametrize("length", [300, 9000])
@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_norm_gradients(name, length):
    (x, grad), weight = sample((2, 2, 3, length), "float64"), sample(length, "float64", 1)
    arguments = [x, weight, 0 * weight][: 3 if name == "layer_norm" else 2]
    grads = getattr(nn, f"{name}_grad")(grad, x, weight)
    assert_gradients(grads, REFERENCES[name], grad, *arguments)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((20_011, 40), "float32"), ((601, 4096), cg.bfloat16), ((7, 9), "float64")]
)
def test_gradients_of_the_parameters_are_summed_in_the_same_pass(shape, dtype):
    hosts = sample((2, *shape), "float64").astype(dtype)
    (x, grad), (wide_x, wide_grad) = map(cg.asarray, hosts), hosts.astype("float64")
    with counting() as moved:
        grads = nn.layer_norm_grad(grad, x)
        cg.evaluate(*grads)
    assert moved["launches"] == 2  # The rows, and the teams' sums with their cast.
    assert_near(grads[1], (wide_grad * layer_norm(wide_x)).sum(0), dtype)
    assert_near(grads[2], wide_grad.sum(0), dtype)


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("shape", [(0, 4), (4, 0)])
def test_empty(name, shape):
    assert_same(getattr(nn, name)(cg.zeros(shape)), np.zeros(shape))


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (TypeError, "x is int64", lambda x: nn.softmax([1, 2])),
        (np.exceptions.AxisError, "axis 2", lambda x: nn.softmax(x, 2)),
        (ValueError, r"grad has shape \(3,\)", lambda x: nn.softmax_grad(x[0], x)),
        (ValueError, r"weight has shape \(2,\)", lambda x: nn.layer_norm(x, x[:, 0])),
        (TypeError, "bias is float32", lambda x: nn.layer_norm(x, None, x[0].astype("f4"))),
        (ValueError, "eps.*-1", lambda x: nn.rms_norm(x, eps=-1)),
    ],
)
def test_bad_input(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(cg.zeros((2, 3)))


@pytest.mark.parametrize(
    ("dtype", "length"),
    [("float32", 768), ("float64", 77), ("float16", 30_001), ("float32", 40_001)],
)
def test_layer_norm_of_a_constant_row_is_zero(dtype, length):
    x = np.repeat(np.array([[1000.1], [-12345.678], [0.3]], dtype), length, 1)
    assert_same(cg.nn.layer_norm(cg.asarray(x)), np.zeros_like(x))
