"""Statements that between them reach every primitive, and the arrays that they work on."""

import functools
import io
import pickle
from unittest import mock

import numpy as np
from helpers import sample

import cgpuarray as cg
from cgpuarray.random._seeded import stream as seeded

N = 24

HOSTS = {
    "a": sample((N, N), seed=1),
    "b": sample((N, N), seed=2),
    "c": sample((N, N), seed=3),
    "wide": sample((80, 80), seed=14) / 8,
    "v": sample(N, seed=4),
    "w": sample(N, seed=5) ** 2 + 1,
    "z": sample((N, N), "complex64"),
    "mask": sample((N, N), "bool"),
    "i": np.array([3, 0, 3, 7, 23, 7, 1]),
    "small": sample(N, "int8"),
    "long": sample(70_000, seed=6),
    "many": np.arange(3000) * 7 % 2000,
    "big": sample(200_000, seed=7),
    "definite": np.eye(6) * 9 + np.ones((6, 6)) + np.diag(np.arange(6.0)),
    "stack": np.eye(3) * 9 + sample((4, 3, 3), "float64"),
    "image": sample((2, 4, 6, 6), seed=8),
    "filters": sample((4, 4, 3, 3), seed=9),
    "mean": sample(4, seed=10),
    "var": sample(4, seed=11) ** 2 + 1,
    "grid": sample((2, 3, 3, 2), seed=12) / 2,
    "steps": sample((2, 2, 4), seed=13),
}

TWICE = cg.ElementwiseKernel("T x", "T y", "y = x + x;")


def by_kernels(draw):
    """Make a small seeded draw as a large one is made on a GPU."""
    with mock.patch.multiple(seeded, least_on_gpu=1, least_on_cpu=1, has_kernels_on_cpu=True):
        return draw(N)


def diffused(u, _):
    return sum(cg.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1)) / 4


# `a` always has a pending reader. The value that a statement gives to `r` is checked too.
GROUPS = {
    "fusion": [
        "r = cg.exp(a) * b + 2",
        "t = a * b; r = (t + 1, t)",
        "r = a + b.T",
        "r = cg.roll(a, 1, 0) + cg.arange(N, dtype='float32')",
        "r = cg.add(a, b, where=mask)",
        "r = a.reshape(2, 2, 2, 3, 2, 12).transpose(5, 3, 1, 0, 2, 4) + 1",
        "r = functools.reduce(cg.add, [b] * 100)",
        "r = cg.concatenate([a, b, a * 2])",
        "r = cg.random.Generator(cg.random.Philox4x32(1)).normal(v, 2)",
        "r = by_kernels(cg.random.default_rng(1).random) + v",
        "r = by_kernels(cg.random.RandomState(1).randn)",
        "r = cg.stack([v, w * 2], axis=1)",
        "t = b.copy(); cg.evaluate(t); t = t * 2; r = t + 1",
        "r = TWICE(a)",
        "r = functools.reduce(diffused, range(4), a)",  # Tiled, where all arrays count as large.
        "r = [float(v.cumsum().cumsum().cumsum().sum()) for _ in range(4)]",  # Ends in a replay.
        "r = functools.reduce(lambda x, _: abs(x - b), range(900), a)",  # A long chain.
        "r = cg.explain((a * b).sum(0) + v) and v",
    ],
    "writes": [
        "a += b",
        "b += c",
        "a[0] = b[1] * 2",
        "a[1:-1, 1:-1] = a[2:, 1:-1] + a[:-2, 1:-1]",
        "b[:3] = b[1:4]",
        "a[...] = a.T",
        "r = cg.zeros_like(a); r[1:] = a[:-1]; r[0] = v",
        "reader[1:] = a[1:] + b[1:]",
        "a[1] = HOSTS['v']",
        "cg.multiply(b, c, out=a, where=mask)",
        "cg.divmod(a, w, out=(a, b))",
        "cg.concatenate([a[12:], b[:12]], out=a)",
        "cg.fill_diagonal(a, v)",
        "cg.clip(b, 0, 1, out=a)",
        "cg.random.default_rng(1).shuffle(a)",
        "cg.nan_to_num(z, copy=False)",
        "TWICE(a.T, a)",
    ],
    "reductions": [
        "r = (a * b).sum(0)",
        "r = float(long.var())",
        "r = a.argmax(1)",
        "r = z.std(0)",
        "b.sum(1, out=a[0])",
        "cg.ptp(b, 0, out=v)",
        "r = long.cumsum()",
        "cg.cumsum(b, 0, out=a)",
        "r = cg.add.reduceat(long, i)",
        "r = cg.convolve(v, w)",
    ],
    "indexing": [
        "r = a[i]",
        "r = a[[1, 5], 2:]",
        "r = a[mask], b[mask]",
        "r = cg.nonzero(a > 0)",
        "a[mask] = 0",
        "a[mask] = b[mask]",
        "r = (a * b)[a > 0] + 1; a[a > 0] = r",
        "a[i] = b[:7]",
        "long[many] = big[:3000]",
        "cg.add.at(a, i, v)",
        "cg.maximum.at(v, i, w[:7])",
        "cg.add.at(small, i, 1)",
        "r = cg.bincount(many)",
        "r = cg.bincount(many % 5, big[:3000], 5)",
    ],
    "ordering": [
        "r = cg.sort(a)",
        "r = cg.argsort(big[:5000])",
        "a.sort(0)",
        "r = cg.median(a, 1)",
        "r = cg.quantile(long, [0.25, 0.5])",
        "r = cg.searchsorted(cg.arange(9, dtype='float32'), v)",
        "r = cg.unique(i)",
    ],
    "libraries": [
        "r = wide @ wide.T",
        "r = a @ v",
        "wide @= wide",
        "wide[:40] = r = wide[40:] @ (wide.T @ wide)",
        "r = cg.linalg.solve(definite, definite[0])",
        "r = cg.linalg.inv(stack)",
        "r = cg.linalg.slogdet(stack)",
        "r = cg.linalg.inv(wide.reshape(-1, 10, 10)[:2] + 9 * cg.eye(10))",
        "r = cg.linalg.solve(wide[:9, :9] + 9 * cg.eye(9), wide[0, :9])",
        "r = cg.linalg.cholesky(definite)",
        "r = cg.linalg.qr(definite)",
        "r = cg.linalg.eigvalsh(definite)",
        "r = cg.linalg.svdvals(wide.reshape(2, 40, 80))",
        "r = cg.linalg.eigvals(stack)",
        "r = cg.fft.fft(a)",
        "r = cg.fft.irfft(z)",
        "cg.fft.ifft(z, out=z)",
        "r = cg.fft.rfft(a)",
        "r = cg.fft.fft(a, 11)",
        "r = cg.fft.irfft(z, 11)",
    ],
    "transfers": [
        "r = cg.asarray(HOSTS['a'])",
        "r = cg.asarray(HOSTS['big'])",
        "r = cg.array([v, w])",
        "r = a.T[::2].get()",
        "r = big.get()",
        "r = v.tolist()",
        "a.set(HOSTS['b'])",
        "big.set(-HOSTS['big'])",
        "big[...] = -HOSTS['big']",
        "h = cg.empty_pinned(big.shape, 'float32'); h[...] = 1; big.set(h)",
        "r = big.get(blocking=False); cg.synchronize()",
        "r = cg.from_dlpack(a)",
        "r = pickle.loads(pickle.dumps(a))",
        "f = io.BytesIO(); cg.save(f, a); f.seek(0); r = cg.load(f)",
    ],
    "streams": [
        "with cg.cuda.Stream(non_blocking=True): a += b",
        "with cg.cuda.Stream(non_blocking=True): r = b * cg.asarray(HOSTS['v'])",
        "s = cg.cuda.Stream(non_blocking=True); r = big.get(stream=s); s.synchronize()",
        "s = cg.cuda.Stream(); e = cg.cuda.Event(); e.record(); s.wait_event(e); e.synchronize()",
        "r = a + b; cg.synchronize()",
    ],
    "nn": [
        "r = cg.nn.softmax(a)",
        "r = cg.nn.layer_norm_grad(b, a, w)",
        "r = cg.nn.cross_entropy(a[:7], i)",
        "r = cg.nn.gelu(a)",
        "r = cg.nn.dropout(a, seed=1)",
        "r = cg.nn.batch_norm_training(image, mean, var)",
        "r = cg.nn.max_pool_grad(cg.nn.max_pool(image, 2), image, 2)",
        "cg.nn.conv(image, filters, mean, padding=1, out=image)",
        "r = cg.nn.grid_sample(image, grid, mode='nearest')",
        "r = network()(steps)",
    ],
}


@functools.cache
def network():
    return cg.nn.RNN(4, 4, seed=1)


def names_in(code):
    """Before Python 3.12, a comprehension is a code object of its own."""
    inner = (names_in(each) for each in code.co_consts if isinstance(each, type(code)))
    return set(code.co_names).union(*inner)


def arrays_for(code):
    """Fresh arrays for the names that `code` uses."""
    arrays = {name: cg.asarray(HOSTS[name]) for name in HOSTS if name in names_in(code)}
    if "a" in arrays:
        arrays["reader"] = arrays["a"] * 2
    return arrays


def run(code, arrays):
    """Run a compiled statement, and return `r` on the host."""
    scope = {"functools": functools, "io": io, "pickle": pickle, **globals(), **arrays}
    exec(code, scope)
    cg.evaluate(
        *(array for name, array in arrays.items() if name != "reader" or "reader" in code.co_names)
    )
    result = scope.get("r")
    parts = result if isinstance(result, tuple | list) else [result]
    hosts = [cg.asnumpy(p) for p in parts if isinstance(p, cg.ndarray | np.ndarray | float)]
    return [host for host in hosts if host.dtype != object]
