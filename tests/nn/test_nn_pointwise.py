"""Activations, dropout and cross-entropy against float64, and gradients against differences."""

import numpy as np
import pytest
import scipy.special
from gradients import assert_gradients, assert_near, channels_last, is_channels_last
from helpers import assert_same, counting, sample

import cgpuarray as cg
from cgpuarray import nn

ACTIVATIONS = [
    ("relu", (), lambda x: np.maximum(x, 0)),
    ("clipped_relu", (1.5,), lambda x: np.clip(x, 0, 1.5)),
    ("elu", (0.5,), lambda x: np.where(x > 0, x, 0.5 * np.expm1(x))),
    ("sigmoid", (), scipy.special.expit),
    ("tanh", (), np.tanh),
    ("silu", (), lambda x: x / (1 + np.exp(-x))),
    ("gelu", (), lambda x: x * scipy.special.ndtr(x)),
    (
        "gelu",
        ("tanh",),
        lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    ),
]


@pytest.mark.parametrize(("name", "options", "reference"), ACTIVATIONS)
def test_activations(name, options, reference):
    forward, backward = getattr(nn, name), getattr(nn, f"{name}_grad")
    x, grad = sample((2, 200), "float64") * 3
    assert_same(forward(x, *options), reference(x), rtol=1e-12, atol=1e-14)
    assert_gradients([backward(grad, x, *options)], reference, grad, x)

    x, grad = x.astype(cg.bfloat16), grad.astype(cg.bfloat16)
    exact = backward(grad.astype(float), x.astype(float), *options).get()
    assert_near(forward(x, *options), reference(x.astype(float)), cg.bfloat16)
    assert_near(backward(grad, x, *options), exact, cg.bfloat16)

    ends = np.array([-np.inf, -1e300, 1e300, np.inf])
    assert_same(forward(ends[:3], *options), reference(ends[[1, 1, 2]]))
    assert np.isnan(forward(np.full(200, np.nan), *options).get()).all()
    rises = name not in ("clipped_relu", "sigmoid", "tanh")
    assert_same(backward(np.ones(4), ends, *options), np.array([0.0, 0, rises, rises]))


def test_activations_and_dropout_fuse():
    x = cg.asarray(sample((64, 64)))
    with counting() as moved:
        cg.evaluate(nn.silu_grad(x, nn.dropout(nn.gelu(nn.relu(x) + 1), seed=1)[0]))
    assert moved["launches"] == 1


def test_dropout():
    x = sample((50, 4, 500))
    y, mask = nn.dropout(x, 0.3, seed=7)
    kept = mask.get()
    assert kept.mean() == pytest.approx(0.7, abs=0.005)
    assert_near(y, x.astype(float) * kept / 0.7, "float32")
    assert_near(nn.dropout_grad(x + 1, mask, 0.3), (x + 1).astype(float) * kept / 0.7, "float32")
    again = nn.dropout(channels_last(x), 0.3, seed=7)[0]
    assert is_channels_last(again)
    assert_same(again, y.get())
    assert_same([nn.dropout(x, 0)[0], nn.dropout(x, 1)[0]], [x, 0 * x])


def test_dropout_moves_a_generator_on():
    x, rng = cg.ones(100, "float16"), cg.random.default_rng(0)
    first, second = (nn.dropout(x, seed=rng)[0].get() for _ in range(2))
    assert first.dtype == "float16"
    assert (first != second).any()
    masks = []
    for _ in range(2):
        cg.random.seed(3)
        masks.append(nn.dropout(x)[1])
    assert_same(masks[0], masks[1].get())


def cross_entropy(x, target, weight=None, reduction="mean", label_smoothing=0.0):
    """With the classes on axis 1."""
    classes = x.shape[1]
    weight = np.ones(classes) if weight is None else weight
    logs = np.moveaxis(scipy.special.log_softmax(x, 1), 1, -1)
    if target.dtype.kind == "f":
        chances, counts, divisor = np.moveaxis(target, 1, -1), True, x.size / classes
    else:
        chances, counts = target[..., None] == np.arange(classes), target != -100
        divisor = weight[target[counts]].sum()
    chances = chances * (1 - label_smoothing) + label_smoothing / classes
    losses = -(chances * weight * logs).sum(-1) * counts
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / divisor}[reduction]


@pytest.mark.parametrize(
    ("shape", "soft", "options"),
    [
        ((9, 5), False, {}),
        ((9, 5), False, {"reduction": "sum", "label_smoothing": 0.2}),
        ((9, 5), False, {"weight": np.arange(1.0, 6), "label_smoothing": 0.2}),
        ((9, 5, 3), False, {"weight": np.arange(1.0, 6), "reduction": "none"}),
        ((9, 5), True, {"weight": np.arange(1.0, 6), "label_smoothing": 0.2}),
    ],
)
def test_cross_entropy(shape, soft, options):
    x = sample(shape, "float64") * 3
    target = np.random.default_rng(0).integers(0, 5, (9, *shape[2:]))
    target[2] = -100
    if soft:
        target = scipy.special.softmax(sample(shape, "float64", 1), 1)
    want = np.asarray(cross_entropy(x, target, **options))
    assert_near(nn.cross_entropy(x, cg.asarray(target), **options), want, "float64")
    grad = sample(want.shape, "float64", 2)
    got = nn.cross_entropy_grad(grad, x, target, **options)
    assert_gradients([got], lambda x: cross_entropy(x, target, **options), grad, x)


def test_cross_entropy_of_halves_along_the_last_axis():
    x, target = (sample((2, 3, 4000), "float64") * 9).astype("float16"), np.eye(2, 3, dtype="uint8")
    want = cross_entropy(x.astype(float).swapaxes(1, 2), target.astype(int))
    assert_near(nn.cross_entropy(x, target, axis=-1), np.asarray(want), "float16")
    assert nn.cross_entropy_grad(1, x, target, axis=-1).dtype == "float16"


def test_cross_entropy_of_extremes():
    x, target = np.array([[1e300, -np.inf, 0], [np.nan, 0, 0], [0, 0, -np.inf]]), [0, -100, 1]
    assert_near(nn.cross_entropy(x, target), np.asarray(np.log(2) / 2), "float64")
    assert_same(nn.cross_entropy_grad(2, x, target), np.outer([0, 0, 1], [0.5, -0.5, 0]))
    assert_near(nn.cross_entropy(x[2], 1), np.asarray(np.log(2)), "float64")
    assert_same(nn.cross_entropy(x[:0], [], reduction="sum"), 0.0)
    assert_same(nn.cross_entropy_grad(1, x[:0], []), x[:0])


@pytest.mark.parametrize("xp", [np, cg])
@pytest.mark.parametrize("label", [-1, 3])
@pytest.mark.parametrize("function", [nn.cross_entropy, lambda *a: nn.cross_entropy_grad(1, *a)])
def test_a_label_out_of_range(xp, label, function):
    with pytest.raises(ValueError, match=f"{label}.*cross_entropy"):
        function(cg.zeros((2, 3)), xp.asarray([0, label])).get()


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (TypeError, "x is int64", lambda x: nn.relu([1])),
        (TypeError, "grad is float32", lambda x: nn.elu_grad(x.astype("float32"), x)),
        (ValueError, r"grad has shape \(3,\)", lambda x: nn.relu_grad(x[0], x)),
        (ValueError, "ceiling.*-1", lambda x: nn.clipped_relu(x, -1)),
        (ValueError, "'erf'", lambda x: nn.gelu(x, "erf")),
        (ValueError, "1.5", lambda x: nn.dropout(x, 1.5)),
        (TypeError, "mask.*float64", lambda x: nn.dropout_grad(x, x)),
        (ValueError, "grad has shape", lambda x: nn.dropout_grad(x, x[0] > 0)),
        (ValueError, r"shape \(3,\)", lambda x: nn.cross_entropy(x, [0, 1, 2])),
        (ValueError, "integer labels", lambda x: nn.cross_entropy(x, [0.0, 1.0])),
        (ValueError, "no classes", lambda x: nn.cross_entropy(x[:, :0], [0, 0])),
        (ValueError, "'all'", lambda x: nn.cross_entropy(x, x, reduction="all")),
        (ValueError, "smoothing.*2", lambda x: nn.cross_entropy(x, x, label_smoothing=2)),
        (ValueError, "weight has shape", lambda x: nn.cross_entropy(x, x, x)),
        (ValueError, "grad has shape", lambda x: nn.cross_entropy_grad(x[:, 0], x, x)),
    ],
)
def test_bad_input(error, words, mistake):
    with pytest.raises(error, match=words):
        mistake(cg.zeros((2, 3)))


def test_cross_entropy_ignores_an_impossible_class_of_no_weight():
    logits = cg.asarray([[0, 0, -np.inf], [0, 0, -np.inf]])
    losses = cg.nn.cross_entropy(
        logits, cg.asarray([[0.5, 0.5, 0], [0, 0.5, 0.5]]), reduction="none"
    )
    assert_same(losses, np.array([np.log(2), np.inf]), rtol=1e-15)
    loss = cg.nn.cross_entropy(logits, cg.asarray([0, 2]), cg.asarray([1.0, 1.0, 0.0]))
    assert_same(loss, np.log(2), rtol=1e-15)
