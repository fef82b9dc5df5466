"""Batch norm against float64, and its gradients against differences."""

import numpy as np
import pytest
from gradients import assert_gradients, assert_near, channels_last, is_channels_last
from helpers import assert_same, counting, sample

import cgpuarray as cg
from cgpuarray import nn

SHAPES = [((6, 3, 4, 5), None, (0, 2, 3)), ((6, 3), None, (0,)), ((6, 3, 4), (0,), (0,))]


def normalized(x, axes, weight, bias, mean=None, var=None):
    if mean is None:
        mean, var = x.mean(axes), x.var(axes)
    mean, var, weight, bias = (np.expand_dims(a, axes) for a in (mean, var, weight, bias))
    return (x - mean) / np.sqrt(var + 1e-5) * weight + bias


def arguments(shape, axes, dtype="float64", parameters="float64"):
    """x, mean, var, weight and bias."""
    x = sample(shape, dtype)
    mean, var, weight, bias = sample((4, *x.sum(axes).shape), parameters, 1)
    return x, mean, abs(var) + 1, weight, bias


@pytest.mark.parametrize(("shape", "axis", "axes"), SHAPES)
def test_training(shape, axis, axes):
    x, mean, var, weight, bias = arguments(shape, axes)
    running, grad = [cg.asarray(mean), cg.asarray(var)], sample(shape, "float64", 2)
    y, *saved = nn.batch_norm_training(x, *running, weight, bias, momentum=0.25, axis=axis)
    assert_near(y, normalized(x, axes, weight, bias), "float64")
    assert_same(saved, [x.mean(axes), (x.var(axes) + 1e-5) ** -0.5], rtol=1e-12)
    moved = [0.75 * mean + 0.25 * x.mean(axes), 0.75 * var + 0.25 * x.var(axes, ddof=1)]
    assert_same(running, moved, rtol=1e-12)
    grads = nn.batch_norm_training_grad(grad, x, *saved, weight, axis=axis)
    assert_gradients(grads, lambda x, *rest: normalized(x, axes, *rest), grad, x, weight, bias)


@pytest.mark.parametrize(("shape", "axis", "axes"), SHAPES)
def test_inference(shape, axis, axes):
    x, mean, var, weight, bias = arguments(shape, axes)

    def reference(x, weight, bias):
        return normalized(x, axes, weight, bias, mean, var)

    y, grad = nn.batch_norm(x, mean, var, weight, bias, axis=axis), sample(shape, "float64", 2)
    assert_near(y, reference(x, weight, bias), "float64")
    grads = nn.batch_norm_grad(grad, x, mean, var, weight, axis=axis)
    assert_gradients(grads, reference, grad, x, weight, bias)


@pytest.mark.parametrize(
    ("dtype", "parameters"), [("float16", "float16"), (cg.bfloat16, "float32")]
)
def test_halves_in_channels_last(dtype, parameters):
    host, _, _, weight, bias = arguments((6, 8, 4, 5), (0, 2, 3), dtype, parameters)
    x, grad = channels_last(host), sample(host.shape, dtype, 2)
    y, *saved = nn.batch_norm_training(x, None, None, weight, bias)
    assert_near(y, normalized(host.astype(float), (0, 2, 3), weight, bias), dtype)
    grad_x, grad_weight, grad_bias = nn.batch_norm_training_grad(grad, x, *saved, weight)
    assert is_channels_last(y) and is_channels_last(grad_x)
    assert [a.dtype for a in (*saved, grad_x, grad_weight)] == ["f4", "f4", dtype, parameters]
    assert_near(grad_bias, grad.astype(float).sum((0, 2, 3)), parameters)


def test_around_a_large_mean():
    x = sample((1000, 3)) + np.float32(4096)
    want = normalized(x.astype(float), (0,), np.ones(3), np.zeros(3))
    assert_same(nn.batch_norm_training(x)[0], want.astype("float32"), atol=2e-3)


def test_inference_fuses_with_an_activation():
    x, *rest = map(cg.asarray, arguments((6, 3, 4, 5), (0, 2, 3)))
    with counting() as moved:
        cg.evaluate(nn.relu(nn.batch_norm(x, *rest) + x))
    assert moved["launches"] == 1


def test_out_may_be_the_input():
    host, mean, var, weight, bias = arguments((6, 3), (0,))
    x, running = cg.asarray(host), cg.asarray(mean)
    assert nn.batch_norm_training(x, running, None, weight, bias, momentum=1, out=x)[0] is x
    assert_near(x, normalized(host, (0,), weight, bias), "float64")
    assert_near(running, host.mean(0), "float64")
    grad = cg.asarray(host)
    grads = nn.batch_norm_grad(grad, x, mean, var, out=grad)
    assert grads[0] is grad
    assert_near(grads[2], host.sum(0), "float64")


def test_an_empty_batch_changes_no_statistics():
    x, running = np.zeros((0, 3)), [cg.ones(3), cg.ones(3)]
    y, *saved = nn.batch_norm_training(x, *running)
    assert_same([y, *running], [x, np.ones(3), np.ones(3)])
    assert_same(nn.batch_norm_training_grad(x, x, *saved), (x, np.zeros(3), np.zeros(3)))


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, r"not \(3,\)", lambda x, v: nn.batch_norm(v, v, v)),
        (ValueError, r"var has shape \(2,\)", lambda x, v: nn.batch_norm(x, v, v[:2])),
        (TypeError, "mean must be", lambda x, v: nn.batch_norm(x, None, v)),
        (TypeError, "weight is float32", lambda x, v: nn.batch_norm(x, v, v, v.astype("f4"))),
        (ValueError, "eps.*-1", lambda x, v: nn.batch_norm_training(x, v, eps=-1)),
        (ValueError, "momentum.*2", lambda x, v: nn.batch_norm_training(x, v, momentum=2)),
        (ValueError, "more than one", lambda x, v: nn.batch_norm_training(x[:1], v)),
        (TypeError, "running_var", lambda x, v: nn.batch_norm_training(x, v, np.ones(3))),
        (ValueError, "bias has shape", lambda x, v: nn.batch_norm_training(x, v, None, v, x)),
        (ValueError, "out has shape", lambda x, v: nn.batch_norm_training(x, v, out=v)),
        (np.exceptions.AxisError, "axis 2", lambda x, v: nn.batch_norm(x, v, v, axis=2)),
        (ValueError, "grad has shape", lambda x, v: nn.batch_norm_grad(x[:1], x, v, v)),
    ],
)
def test_bad_input_changes_nothing(error, words, mistake):
    vector = cg.ones(3)
    with pytest.raises(error, match=words):
        mistake(cg.zeros((6, 3)), vector)
    assert_same(vector, np.ones(3))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_constant_channel_becomes_its_bias(dtype):
    levels, bias = np.array([[12345.678, -0.1, 3e7], [0, 1, -2]], dtype)[..., None, None]
    x = cg.asarray(np.broadcast_to(levels, (7, 3, 5, 5)).copy())
    y, mean, _ = cg.nn.batch_norm_training(x, bias=cg.asarray(bias.ravel()))
    assert_same(y, np.broadcast_to(bias, x.shape))
    assert_same(mean, levels.ravel())


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_training_reads_its_input_twice(dtype):
    x = (cg.arange(2**19) % 7).reshape(8, 16, 64, 64).astype(dtype)
    cg.evaluate(x)
    with cg.profile() as profile:
        cg.evaluate(*cg.nn.batch_norm_training(x))
    assert profile.total.bytes_moved < 3.1 * x.nbytes
