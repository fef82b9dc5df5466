"""Train a small convolutional network on scikit-learn's 8 x 8 digits. Needs scikit-learn and tqdm.

There is no autograd: `gradients` calls the gradient functions in the reverse order of `forward`.
"""

from sklearn.datasets import load_digits
from tqdm import trange

import cgpuarray as cg
from cgpuarray import nn

EPOCHS, BATCH, HELD_OUT = 8, 64, 389
RATE, MOMENTUM, DROPPED = 0.1, 0.9, 0.1
CHANNELS = (1, 16, 32)


def initial(rng):
    """Make each block's filters, scale and shift, and then the last layer's matrix and bias."""

    def normal(inputs, *shape):
        return rng.standard_normal(shape, "float32") * inputs**-0.5

    params = []
    for c, k in zip(CHANNELS, CHANNELS[1:], strict=False):
        params += [normal(9 * c, k, c, 3, 3), cg.ones(k, "float32"), cg.zeros(k, "float32")]
    features = CHANNELS[-1] * 2 * 2
    return [*params, normal(features, features, 10), cg.zeros(10, "float32")]


def forward(x, params, running, rng=None):
    """Compute the logits, and keep what the gradients need. With `rng`, this is for training."""
    kept = []
    for block, (mean, var) in enumerate(running):
        w, scale, shift = params[3 * block : 3 * block + 3]
        z = nn.conv(x, w, padding="same")
        if rng is None:
            y, statistics = nn.batch_norm(z, mean, var, scale, shift), None
        else:
            y, *statistics = nn.batch_norm_training(z, mean, var, scale, shift)
        kept.append((x, z, statistics, nn.relu(y)))
        x = nn.max_pool(kept[-1][-1], 2)
    x, mask = (x, None) if rng is None else nn.dropout(x, DROPPED, seed=rng)
    features = x.reshape(len(x), -1)
    return features @ params[-2] + params[-1], (kept, features, mask)


def gradients(grad, params, kept, features, mask):
    """Compute the gradient for each of `params`, given the one for the logits."""
    grads = [features.T @ grad, grad.sum(0)]
    grad = nn.dropout_grad((grad @ params[-2].T).reshape(mask.shape), mask, DROPPED)
    for block, (x, z, statistics, y) in reversed(list(enumerate(kept))):
        w, scale, _ = params[3 * block : 3 * block + 3]
        grad = nn.relu_grad(nn.max_pool_grad(grad, y, 2), y)
        grad, *others = nn.batch_norm_training_grad(grad, z, *statistics, scale)
        grads = [nn.conv_grad_weight(grad, x, w.shape, padding="same"), *others, *grads]
        if block > 0:
            grad = nn.conv_grad_input(grad, w, x.shape, padding="same")
    return grads


def main():
    rng = cg.random.default_rng(0)
    digits = load_digits()
    order = rng.permutation(len(digits.target))
    images = cg.asarray(digits.images[:, None] / 16, "float32")[order]
    labels = cg.asarray(digits.target)[order]

    params = initial(rng)
    velocities = [cg.zeros_like(p) for p in params]
    running = [(cg.zeros(k, "float32"), cg.ones(k, "float32")) for k in CHANNELS[1:]]
    for epoch in (bar := trange(EPOCHS, desc="training", unit="epoch")):
        batches = (HELD_OUT + rng.permutation(len(labels) - HELD_OUT)).reshape(-1, BATCH)
        for batch in batches:
            logits, kept = forward(images[batch], params, running, rng)
            grads = gradients(nn.cross_entropy_grad(1, logits, labels[batch]), params, *kept)
            for p, velocity, grad in zip(params, velocities, grads, strict=True):
                velocity[...] = MOMENTUM * velocity + grad
                p -= RATE * (1 - epoch / EPOCHS) * velocity
        bar.set_postfix(loss=f"{float(nn.cross_entropy(logits, labels[batch])):.3f}")

    guesses = forward(images[:HELD_OUT], params, running)[0].argmax(1)
    accuracy = float((guesses == labels[:HELD_OUT]).mean())
    print(f"{accuracy:.1%} of {HELD_OUT} held-out images are classified correctly")


if __name__ == "__main__":
    main()
