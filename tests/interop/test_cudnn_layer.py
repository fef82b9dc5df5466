"""`cg.cudnn` hands each call to the right function of `cg.nn`."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray import cudnn, nn

CHOICES = {"auto_tune": False, "tensor_core": "auto"}


def arrays(*shapes, dtype="float32"):
    return [cg.asarray(sample(shape, dtype, seed)) for seed, shape in enumerate(shapes)]


def assert_agrees(got, want):
    assert_same(got, want.get(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("layout", [cudnn.CUDNN_TENSOR_NCHW, cudnn.CUDNN_TENSOR_NHWC])
def test_convolutions(layout):
    x, w, gy, b, other_b = arrays((2, 4, 8, 7), (6, 2, 3, 3), (2, 6, 4, 5), 6, 4)
    steps, options = ((1, 0), (2, 1), None, 2), {"padding": (1, 0), "stride": (2, 1), "groups": 2}
    choices = {**CHOICES, "d_layout": layout, "w_layout": layout}
    y, gw, gx = map(cg.zeros_like, (gy, w, x))
    X, W, GY, Y, GW, GX = (cg.moveaxis(a, 1, -1) if layout else a for a in (x, w, gy, y, gw, gx))

    assert cudnn.convolution_forward(X, W, b, Y, *steps, **choices) is None
    cudnn.convolution_backward_filter(X, GY, GW, *steps, deterministic=True, **choices)
    cudnn.convolution_backward_data(W, GY, other_b, GX, *steps, deterministic=False, **choices)
    assert_agrees(y, nn.conv(x, w, b, **options))
    assert_agrees(gw, nn.conv_grad_weight(gy, x, w.shape, **options))
    assert_agrees(gx, nn.conv_transpose(gy, w, other_b, output_padding=(1, 0), **options))


@pytest.mark.parametrize(
    ("mode", "want", "want_gx"),
    [
        (cudnn.CUDNN_POOLING_MAX, [2.0, 6], [1.0, 0, 1]),
        (cudnn.CUDNN_POOLING_MAX_DETERMINISTIC, [2.0, 6], [1.0, 0, 1]),
        (cudnn.CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING, [1.0, 5], [0.5, 0.5, 0.5]),
        (cudnn.CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING, [2.0, 5], [1, 0.5, 0.5]),
    ],
)
def test_pooling(mode, want, want_gx):
    x, y = cg.array([[[2.0, 4, 6]]]), cg.zeros((1, 1, 2))
    assert cudnn.pooling_forward(x, y, (2,), (2,), (1,), mode) is None
    gx = cudnn.pooling_backward(x, y, cg.ones_like(y), (2,), (2,), (1,), mode)
    assert_same([y[0, 0], gx[0, 0]], [np.array(want), np.array(want_gx)])


@pytest.mark.parametrize(
    ("name", "coef"),
    [("sigmoid", ()), ("relu", ()), ("tanh", ()), ("clipped_relu", (1.5,)), ("elu", (0.5,))],
)
def test_activations(name, coef):
    mode, (x, gy) = getattr(cudnn, f"CUDNN_ACTIVATION_{name.upper()}"), arrays(9, 9, dtype=float)
    y = cudnn.activation_forward(x, mode, *coef)
    assert_agrees(y, getattr(nn, name)(x, *coef))
    gx = cudnn.activation_backward(x, y, gy, mode, *coef)
    assert_agrees(gx, getattr(nn, f"{name}_grad")(gy, x, *coef))


def test_the_identity_activation():
    mode, (x, gy) = cudnn.CUDNN_ACTIVATION_IDENTITY, arrays(9, 9)
    assert_agrees(cudnn.activation_forward(x, mode), x)
    assert_agrees(cudnn.activation_backward(x, x, gy, mode), gy)


@pytest.mark.parametrize(
    ("algorithm", "name"), [(0, "softmax"), (1, "softmax"), (2, "log_softmax")]
)
def test_softmax(algorithm, name):
    x, gy = arrays((3, 4), (3, 4))
    y = cudnn.softmax_forward(x, 0, algorithm)
    assert_agrees(y, getattr(nn, name)(x, 0))
    assert_agrees(
        cudnn.softmax_backward(y, gy, 0, algorithm), getattr(nn, f"{name}_grad")(gy, y, 0)
    )


def test_dropout():
    handle, x = cudnn.get_handle(), cg.ones(1000, "float32")
    states = cudnn.DropoutStates(handle, 5)
    reserve, y = states.forward(handle, x, 0.75)
    assert set(y.tolist()) == {0, 4}
    assert (states.forward(None, x, 0.75)[1] != y).any()
    assert_agrees(states.backward(handle, x, 0.75, reserve), y)
    assert_agrees(cudnn.DropoutStates(None, 5).forward(None, x, 0.75)[1], y)


def test_settings():
    assert cudnn.set_max_workspace_size is nn.set_max_workspace_size
    assert cudnn.get_max_workspace_size() == nn.get_max_workspace_size()
    assert cudnn.is_tensor_core_available(np.dtype("float16")) == (str(cg.cuda.Device()) != "cpu")
    assert not cudnn.is_tensor_core_available(np.dtype("float32"))


def test_replaced_names_say_what_the_docs_say():
    page = (Path(__file__).parents[2] / "docs" / "neural-networks.md").read_text()
    table = page.split("| In `cupy.cudnn` | Use instead |")[1].split("\n\n")[0]
    documented = set()
    for old, new in re.findall(r"^\| (`.*) \| (.*) \|$", table, re.MULTILINE):
        for name in re.findall(r"`(\w+)`", old):
            documented.add(name)
            with pytest.raises(AttributeError, match=re.escape(f"use {new.replace('`', '')} in")):
                getattr(cudnn, name)
    assert documented == set(" ".join(cg._interop.cupy_cudnn._REPLACEMENTS.values()).split())
    assert not hasattr(cudnn, "anything_else")


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, "POOLING_MAX.*not 9", lambda x: cudnn.pooling_forward(x, x, 1, 1, 0, 9)),
        (ValueError, "out has shape", lambda x: cudnn.pooling_forward(x, x, 2, 2, 0, 0)),
        (TypeError, "not NoneType", lambda x: cudnn.pooling_forward(x, None, 2, 2, 0, 0)),
        (ValueError, "not 'relu'", lambda x: cudnn.activation_forward(x, "relu")),
        (ValueError, "algorithm.*not 3", lambda x: cudnn.softmax_forward(x, 1, 3)),
    ],
)
def test_bad_input(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(cg.zeros((2, 2, 2, 2)))
