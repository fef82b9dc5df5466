"""The layers and ResNet-18 against PyTorch, which computes in float64 on the host."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, sample

import cgpuarray as cg
from cgpuarray import nn


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


def test_layers(torch):
    F, x, (weight, bias) = torch.nn.functional, sample((4, 4, 9, 12)), sample((2, 4), seed=1)

    def agree(theirs, y, gradients, *inputs):
        leaves = [torch.from_numpy(a).double().requires_grad_() for a in inputs]
        result = theirs(*leaves)
        grad = sample(tuple(result.shape), seed=2)
        wanted = [result, *torch.autograd.grad(result, leaves, torch.from_numpy(grad).double())]
        got = gradients(grad)
        found = [y, *got] if isinstance(got, tuple) else [y, got]
        assert_same(found, [w.detach().float().numpy() for w in wanted], rtol=2e-4, atol=2e-5)

    steps = {"stride": 2, "padding": 1, "ceil_mode": True}
    tied, wide, bare = x.round(), {**steps, "dilation": 2}, {**steps, "count_include_pad": False}
    y = nn.max_pool(tied, 3, **wide)
    agree(
        lambda a: F.max_pool2d(a, 3, **wide),
        y,
        lambda g: nn.max_pool_grad(g, tied, 3, **wide),
        tied,
    )
    for o in (steps, bare):
        agree(
            lambda a, o=o: F.avg_pool2d(a, 3, **o),
            nn.avg_pool(x, 3, **o),
            lambda g, o=o: nn.avg_pool_grad(g, x.shape, 3, **o),
            x,
        )

    running, their_running = cg.ones((2, 4), "float32"), torch.ones(2, 4).double()
    y, *saved = nn.batch_norm_training(x, *running, weight, bias)
    agree(
        lambda a, w, b: F.batch_norm(a, *their_running, w, b, training=True),
        y,
        lambda g: nn.batch_norm_training_grad(g, x, *saved, weight),
        *(x, weight, bias),
    )
    assert_same(running, their_running.float().numpy(), rtol=1e-5)

    for name in ("relu", "elu", "sigmoid", "tanh", "silu", "gelu"):
        backward = getattr(nn, f"{name}_grad")
        agree(getattr(F, name), getattr(nn, name)(tied), lambda g, f=backward: f(g, tied), tied)

    labels, loss = abs(sample((4, 9, 12), "int64")) % 4, {"ignore_index": 2, "label_smoothing": 0.1}
    their_target = torch.from_numpy(labels), torch.from_numpy(abs(weight)).double()
    agree(
        lambda a: F.cross_entropy(a, *their_target, **loss),
        nn.cross_entropy(x, labels, abs(weight), **loss),
        lambda g: nn.cross_entropy_grad(g, x, labels, abs(weight), **loss),
        x,
    )

    theta, size = sample((4, 2, 3), seed=3), (4, 4, 5, 6)
    grid = nn.affine_grid(theta, size).get()
    agree(lambda t: F.affine_grid(t, size, False), cg.asarray(grid), nn.affine_grid_grad, theta)
    for mode in ("zeros", "border", "reflection"):
        o = {"padding_mode": mode, "align_corners": False}
        agree(
            lambda a, at, o=o: F.grid_sample(a, at, **o),
            nn.grid_sample(x, grid, **o),
            lambda g, o=o: nn.grid_sample_grad(g, x, grid, **o),
            *(x, grid),
        )


def test_resnet_logits(torch):
    timm = pytest.importorskip("timm", reason="timm is not installed")
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "resnet.py")
    torch.manual_seed(0)
    model, photos = timm.create_model("resnet18").eval(), sample((2, 3, 96, 80))
    for value in model.state_dict().values():
        if value.ndim == 1:  # Some start as zeros, which would hide whole branches.
            value.uniform_(0.25, 1)
    weights = {name: cg.asarray(value.numpy()) for name, value in model.state_dict().items()}
    want = model.double()(torch.from_numpy(photos).double()).detach().float().numpy()
    assert_same(example["resnet18"](photos, weights), want, atol=1e-5 * np.abs(want).max())
