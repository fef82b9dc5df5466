"""Recurrent networks against a float64 loop over each sequence, and its finite differences."""

import contextlib
import gc

import numpy as np
import pytest
from busy import need_gpu
from helpers import assert_same, counting, tolerance

import cgpuarray as cg
from cgpuarray import nn

CELLS = ["relu", "tanh", "lstm", "gru"]
STEPS, BATCH, HIDDEN = 4, 3, 5


@pytest.fixture(params=["cudnn", "native"])
def backend(request):
    if request.param == "cudnn":
        need_gpu()
    return request.param


def network(cell, *sizes, **options):
    options = {"dtype": "float64", "seed": 1, **options}
    if cell in ("relu", "tanh"):
        return nn.RNN(*sizes, nonlinearity=cell, **options)
    return {"lstm": nn.LSTM, "gru": nn.GRU}[cell](*sizes, **options)


def normal(shape, seed, dtype="float64"):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def host(a):
    """One float64 array, also for the pair of an LSTM."""
    return np.stack([host(b) for b in a]) if isinstance(a, tuple) else cg.asnumpy(a).astype(float)


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def advance(cell, a, b, h, c):
    if cell == "lstm":
        i, f, g, o = a + b
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    if cell == "gru":
        r, z = sigmoid(a + b)[:2]
        return (1 - z) * np.tanh(a[2] + r * b[2]) + z * h, c
    return (np.tanh(a + b) if cell == "tanh" else np.maximum(a + b, 0))[0], c


class Problem:
    """A network with inputs, and the same in NumPy."""

    def __init__(self, cell, inputs=6, layers=2, lengths=None, hidden=HIDDEN, **options):
        self.net = network(cell, inputs, hidden, layers, **options)
        self.cell, self.layers, self.lengths, self.hidden = cell, layers, lengths, hidden
        self.directions = 1 + options.get("bidirectional", False)
        self.dtype = self.net.weights.dtype
        shape = (2,) * (cell == "lstm") + (layers * self.directions, BATCH, hidden)
        self.x = normal((STEPS, BATCH, inputs), 2, self.dtype)
        self.grad = normal((STEPS, BATCH, self.directions * hidden), 3, self.dtype)
        self.state, self.grad_state = normal(shape, 4, self.dtype), normal(shape, 5, self.dtype)
        self.scales = [1] * layers  # What dropout does to the input of each layer.
        places = cg.asarray(np.arange(self.net.weights.size))
        self.places = {
            unit: [v if v is None else cg.asnumpy(v) for v in self.net.parameters(*unit, of=places)]
            for unit in np.ndindex(layers, self.directions)
        }

    def public(self, state):
        return tuple(state) if self.cell == "lstm" else state

    def reference(self, x, state, weights):
        last = state.reshape(-1, *state.shape[-3:]).copy()
        for layer in range(self.layers):
            x, y = x * self.scales[layer], np.zeros((STEPS, BATCH, self.directions, self.hidden))
            for d, n in np.ndindex(self.directions, BATCH):
                w, u, bw, bu = (v if v is None else weights[v] for v in self.places[layer, d])
                w = np.tile(np.eye(self.hidden), (len(u) // self.hidden, 1)) if w is None else w
                bw, bu = (0, 0) if bw is None else (bw, bu)
                kept = last[:, layer * self.directions + d, n]
                h, c = kept[0], kept[-1]
                for t in range(self.lengths[n] if self.lengths else STEPS)[:: 1 - 2 * d]:
                    a, b = (v.reshape(-1, self.hidden) for v in (w @ x[t, n] + bw, u @ h + bu))
                    h, c = advance(self.cell, a, b, h, c)
                    y[t, n, d] = h
                kept[-1], kept[0] = c, h
            x = y.reshape(STEPS, BATCH, -1)
        return x, last.reshape(state.shape)

    def loss(self, *point):
        y, last = self.reference(*point)
        return np.vdot(y, self.grad.astype(float)) + np.vdot(last, self.grad_state.astype(float))

    def check(self, seed=None):
        close = 4 * tolerance(self.dtype)
        point = [self.x.astype(float), self.state.astype(float), host(self.net.weights)]
        x, grad = self.x.copy(), self.grad.copy()
        for n, length in enumerate(self.lengths or []):
            x[length:, n] = grad[length:, n] = np.nan
        given = x, self.public(self.state)
        y, last, backward = self.net.forward(*given, lengths=self.lengths, seed=seed)
        results = [(y, last)] if seed else [(y, last), self.net(*given, lengths=self.lengths)]
        for result in results:
            for got, want in zip(result, self.reference(*point), strict=True):
                np.testing.assert_allclose(host(got), want, rtol=close, atol=close)

        grads = backward(grad, self.public(self.grad_state))
        assert y.dtype == grads.x.dtype == grads.weights.dtype == self.dtype
        for k, got in enumerate(map(host, grads)):
            assert got.shape == point[k].shape
            for trial in range(2):
                way = normal(got.shape, 6 + trial)
                up, down = (
                    self.loss(*point[:k], point[k] + step * way, *point[k + 1 :])
                    for step in (1e-6, -1e-6)
                )
                error = np.vdot(got, way) - (up - down) / 2e-6
                assert abs(error) <= max(close, 1e-7) * np.linalg.norm(got), (k, error)


@pytest.mark.parametrize("cell", CELLS)
def test_one_direction(cell, backend):
    Problem(cell, backend=backend).check()


@pytest.mark.parametrize("cell", CELLS)
def test_both_directions_ignore_padding(cell, backend):
    Problem(cell, lengths=[2, 4, 1], bidirectional=True, backend=backend).check()


def test_all_sequences_may_end_early(backend):
    Problem("gru", lengths=[2, 3, 3], bidirectional=True, backend=backend).check()


@pytest.mark.parametrize(
    ("cell", "bias", "both"),
    [("lstm", True, False), ("gru", True, True), ("tanh", True, False), ("tanh", False, True)],
)
def test_skipped_input_weights(cell, bias, both, backend):
    problem = Problem(cell, HIDDEN, skip_input=True, bias=bias, bidirectional=both, backend=backend)
    first, second = map(problem.net.parameters, range(2))
    assert first.weight_ih is None and second.weight_ih is not None
    assert (first.bias_ih is not None) == bias
    problem.check()


@pytest.mark.parametrize(
    ("cell", "dtype"), [("lstm", "float32"), ("lstm", "float16"), ("gru", "bfloat16")]
)
def test_narrow_dtypes(cell, dtype, backend):
    if dtype == "bfloat16":
        pytest.importorskip("ml_dtypes")
    Problem(cell, 8, hidden=32, lengths=[4, 2, 3], dtype=dtype, backend=backend).check()


def test_dropout_has_the_masks_of_its_seed(backend):
    problem = Problem("gru", 6, 3, [3, 4, 1], bidirectional=True, dropout=0.25, backend=backend)
    plain = problem.reference(problem.x, problem.state, host(problem.net.weights))[0]
    inferred = problem.net(problem.x, problem.state, lengths=problem.lengths)[0]
    assert_same(inferred, plain, atol=1e-12)
    generator, ones = cg.random.Generator(cg.random.Philox4x32(7)), np.ones(plain.shape)
    problem.scales[1:] = [host(nn.dropout(ones, 0.25, seed=generator)[0]) for _ in range(2)]
    problem.check(seed=7)
    one, other = (host(problem.net.forward(problem.x)[0]) for _ in range(2))
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    "algorithm", ["persist_static", "persist_dynamic", "persist_static_small_h"]
)
def test_persistent_algorithms(algorithm):
    need_gpu()
    Problem("lstm", 32, hidden=32, dtype="float32", algorithm=algorithm).check()


def test_batch_first_strided_inputs_and_default_states(backend):
    problem = Problem("tanh", batch_first=True, backend=backend)
    x = cg.asarray(problem.x.transpose(1, 0, 2).repeat(2, 2))[..., 1::2]
    y, last, backward = problem.net.forward(x)
    want_y, want_last, want_backward = Problem("tanh").net.forward(problem.x, 0 * problem.state)
    assert_same([y, last], [host(want_y).transpose(1, 0, 2), host(want_last)], atol=1e-12)
    got = backward(None, problem.grad_state)
    want = want_backward(0 * problem.grad, problem.grad_state)
    assert_same(got.x, host(want.x).transpose(1, 0, 2), atol=1e-12)
    assert_same(got.weights, host(want.weights), atol=1e-12)


def test_backward_repeats_and_ignores_later_writes(backend):
    problem = Problem("gru", backend=backend)
    x, state = cg.asarray(problem.x), cg.asarray(problem.state)
    y, last, backward = problem.net.forward(x, state)
    want = list(map(host, backward(problem.grad)))
    for written in (x, state, y, last, problem.net.weights):
        written[...] = 3
    assert_same(list(backward(problem.grad)), want, atol=1e-12)


def test_views_of_the_gates_cover_the_weights_once():
    net = network("lstm", 3, 2, 2, bidirectional=True)
    weights = net.weights
    net.weights = 0
    for place in np.ndindex(2, 2, 4):
        views = net.parameters(*place)
        assert [v.shape for v in views] == [(2, 4 if place[0] else 3), (2, 2), (2,), (2,)]
        for view in views:
            view += 1
    net.weights -= 3
    assert_same(weights, np.full(240, -2.0))
    net.parameters(-1, 1, gate=1).bias_hh[...] = 5
    assert_same(net.parameters(1, 1).bias_hh, np.array([-2.0, -2, 5, 5, -2, -2, -2, -2]))


@pytest.mark.parametrize(("steps", "batch"), [(0, 3), (4, 0)])
def test_empty_sequences_and_batches(steps, batch):
    net, state = network("gru", 6, HIDDEN, bidirectional=True), normal((2, batch, HIDDEN), 0)
    x = np.zeros((steps, batch, 6))
    y, last, backward = net.forward(x, state)
    assert_same([y, last], [np.zeros((steps, batch, 2 * HIDDEN)), state])
    assert_same(list(backward(y, state)), [x, state, np.zeros(net.weights.size)])


def test_nan_passes_through_relu(backend):
    problem = Problem("relu", backend=backend)
    problem.x[1, 2, 0] = np.nan
    want = problem.reference(problem.x, problem.state, host(problem.net.weights))
    assert_same(problem.net(problem.x, problem.state), want, atol=1e-12)


def test_deterministic_mode_keeps_off_cudnn():
    problem = Problem("tanh")
    want = host(Problem("tanh", backend="native").net(problem.x)[0])
    with cg.deterministic():
        assert_same(problem.net(problem.x)[0], want)
        with pytest.raises(RuntimeError, match="from run to run"):
            Problem("tanh", backend="cudnn").net(problem.x)


def test_cudnn_is_chosen_unless_its_workspace_is_over_the_limit():
    need_gpu()
    problem, limit = Problem("lstm"), nn.get_max_workspace_size()
    x = cg.asarray(normal((50, BATCH, 6), 0))
    with counting() as counts:
        cg.evaluate(problem.net(x)[0])
    assert counts["launches"] < 20
    nn.set_max_workspace_size(0)
    try:
        problem.check()
        with pytest.raises(NotImplementedError, match="the limit is 0"):
            Problem("lstm", backend="cudnn").net(x)
    finally:
        nn.set_max_workspace_size(limit)


def test_running_out_of_memory_leaks_nothing(backend):
    problem, pool = Problem("lstm", backend=backend), cg.get_default_memory_pool()
    x, limit = cg.zeros((2, 2**17, 6)), pool.get_limit()
    cg.evaluate(x, problem.net.weights)
    gc.collect()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes())
    try:
        # A live array keeps its whole segment in the pool, however large an earlier test made it.
        ballast = []
        with contextlib.suppress(MemoryError):
            while True:
                ballast.append(cg.empty(2**20, "uint8"))
        used = pool.used_bytes()
        pool.set_limit(pool.total_bytes() + 7 * x.nbytes)
        with pytest.raises(MemoryError):
            problem.net.forward(x)[2](None)
    finally:
        pool.set_limit(limit)
    gc.collect()
    assert pool.used_bytes() - used <= 4 * 2**17  # A plan keeps the lengths.
    problem.check()


@pytest.mark.parametrize("options", [{"backend": "cudnn"}, {"algorithm": "persist_static"}])
def test_cudnn_needs_a_gpu(options):
    with cg.cuda.Device("cpu"), pytest.raises(RuntimeError, match="needs a GPU"):
        network("gru", 2, 2, **options)(np.zeros((1, 1, 2)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda net, x: nn.GRU(3, 0), ValueError, r"\(3, 0, 1\)"),
        (lambda net, x: nn.GRU(3, 2.5), TypeError, "integer"),
        (lambda net, x: nn.GRU(3, 4, skip_input=True), ValueError, "3 to equal hidden_size 4"),
        (lambda net, x: nn.GRU(3, 4, dropout=1.5), ValueError, "1.5"),
        (lambda net, x: nn.GRU(3, 4, dtype="int32"), TypeError, "int32"),
        (lambda net, x: nn.GRU(3, 4, backend="mkl"), ValueError, "mkl"),
        (lambda net, x: nn.GRU(3, 4, algorithm="fast"), ValueError, "fast"),
        (
            lambda net, x: nn.GRU(3, 4, backend="native", algorithm="persist_static"),
            ValueError,
            "cuDNN",
        ),
        (lambda net, x: nn.RNN(3, 4, nonlinearity="elu"), ValueError, "elu"),
        (lambda net, x: net(x.astype("float32")), TypeError, "x is float32"),
        (lambda net, x: net(x[0]), ValueError, r"\(3, 6\)"),
        (lambda net, x: net(x[..., :2]), ValueError, r"\(4, 3, 2\)"),
        (lambda net, x: net(x, x), TypeError, "pair"),
        (lambda net, x: net(x, (None, x)), ValueError, r"state\[1\].*\(1, 3, 5\)"),
        (lambda net, x: net(x, lengths=[1, 2]), ValueError, "3 sequences"),
        (lambda net, x: net(x, lengths=cg.asarray([1, 5, 2])), ValueError, "one is 5"),
        (lambda net, x: net(x, lengths=[1, 0, 2]), ValueError, "one is 0"),
        (lambda net, x: net(x, lengths=[1.0, 2, 2]), TypeError, "float64"),
        (lambda net, x: net.forward(x)[2](x), ValueError, r"grad has shape \(4, 3, 6\)"),
        (lambda net, x: net.parameters(1), IndexError, "layer 1"),
        (lambda net, x: net.parameters(gate=4), IndexError, "gate 4"),
        (lambda net, x: net.parameters(of=net.weights[1:]), ValueError, "259"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(network("lstm", 6, HIDDEN), np.zeros((STEPS, BATCH, 6)))


@pytest.mark.parametrize("cell", CELLS)
def test_matches_torch(cell):
    need_gpu()
    torch = pytest.importorskip("torch")
    problem = Problem(cell, bidirectional=True, backend="cudnn")
    kind = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(cell, torch.nn.RNN)
    options = {"nonlinearity": cell} if kind is torch.nn.RNN else {}
    peer = kind(6, HIDDEN, 2, bidirectional=True, dtype=torch.float64, **options)
    names = {
        (layer, d, k): f"{name}_l{layer}{'_reverse' * d}"
        for layer, d in np.ndindex(2, 2)
        for k, name in enumerate(problem.net.parameters()._fields)
    }
    for (*unit, k), name in names.items():
        problem.net.parameters(*unit)[k][...] = getattr(peer, name).detach().numpy()
    x = torch.tensor(problem.x, requires_grad=True)
    want = peer(x, problem.public(torch.tensor(problem.state)))[0]
    want.backward(torch.tensor(problem.grad))

    y, _, backward = problem.net.forward(problem.x, problem.public(problem.state))
    grads = backward(problem.grad)
    assert_same([y, grads.x], [want.detach().numpy(), x.grad.numpy()], atol=1e-11)
    for (*unit, k), name in names.items():
        got = problem.net.parameters(*unit, of=grads.weights)[k]
        assert_same(got, getattr(peer, name).grad.numpy(), atol=1e-11)
