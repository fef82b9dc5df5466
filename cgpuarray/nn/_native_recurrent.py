"""One recurrent layer, from matrix products and fused expressions.

Both directions take each step together: arrays here start with an axis of directions, and time
runs backward in the second. Halves are widened to float32.
"""

from typing import Any

from .. import _core
from .._base.arguments import working_dtype
from .._core import ndarray
from .._routines.manipulation.joining import concatenate
from .._routines.manipulation.joining import stack as stacked
from .._routines.math import ufuncs
from ..special import expit
from ._stack import GATES, Backward, Stack, States

# The terms of each gate: from the input, and from the hidden state.
Terms = list[ndarray]


def _gates(cell: str, a: Terms, b: Terms) -> list[ndarray]:
    if cell == "lstm":
        return [(ufuncs.tanh if k == 2 else expit)(a[k] + b[k]) for k in range(4)]
    if cell == "gru":
        reset = expit(a[0] + b[0])
        return [reset, expit(a[1] + b[1]), ufuncs.tanh(a[2] + reset * b[2])]
    return [ufuncs.tanh(a[0] + b[0]) if cell == "tanh" else ufuncs.maximum(a[0] + b[0], 0)]


def _step(cell: str, gates: list[ndarray], before: States) -> States:
    if cell == "lstm":
        i, f, g, o = gates
        c = f * before[1] + i * g
        return [o * ufuncs.tanh(c), c]
    if cell == "gru":
        _, z, n = gates
        return [(1 - z) * n + z * before[0]]
    return gates


def _step_back(
    cell: str, gates: list[ndarray], b: Terms, before: States, grads: States
) -> tuple[Terms, Terms, list[Any]]:
    """The gradients for both kinds of terms, and for `before` apart from its matrix product."""
    dh = grads[0]
    if cell == "lstm":
        i, f, g, o = gates
        squashed = ufuncs.tanh(f * before[1] + i * g)
        dc = grads[1] + dh * o * (1 - squashed * squashed)
        terms = [
            dc * g * i * (1 - i),
            dc * before[1] * f * (1 - f),
            dc * i * (1 - g * g),
            dh * squashed * o * (1 - o),
        ]
        return terms, terms, [0, dc * f]
    if cell == "gru":
        r, z, n = gates
        dn = dh * (1 - z) * (1 - n * n)
        shared = [dn * b[2] * r * (1 - r), dh * (before[0] - n) * z * (1 - z)]
        return [*shared, dn], [*shared, dn * r], [dh * z]
    (h,) = gates
    terms = [dh * (1 - h * h) if cell == "tanh" else _core.where(h <= 0, 0, dh)]
    return terms, terms, [0]


def _by_direction(parts: list[ndarray]) -> ndarray:
    return stacked([parts[0], parts[1][::-1]]) if len(parts) == 2 else parts[0][None]


def _by_time(a: ndarray) -> list[ndarray]:
    return [a[0], a[1, ::-1]] if len(a) == 2 else [a[0]]


def _rows(a: ndarray) -> ndarray:
    """Merge the axes of time and of the batch."""
    return a.reshape(len(a), a.shape[1] * a.shape[2], a.shape[3])


class _Layer:
    def __init__(self, stack: Stack, weights: ndarray, x: ndarray, live: ndarray | None) -> None:
        self.stack, self.dtype, self.working = stack, x.dtype, working_dtype(x.dtype)
        self.weights = weights.astype(self.working, copy=False)
        views: Any = stack.views(self.weights, 0)
        self.w_input, self.w_state, self.b_input, self.b_state = views
        self.live = None if live is None else _by_direction([live] * stack.directions)
        self.x = _by_direction([x.astype(self.working, copy=False)] * stack.directions)
        self.from_input = self.x
        if not stack.skip_input:
            product = _rows(self.x) @ self.w_input.transpose(0, 2, 1)
            self.from_input = product.reshape(*self.x.shape[:3], stack.rows)
        self.history: list[tuple[States, ndarray]] = []  # Each step's states, and their product.

    def _split(self, a: ndarray) -> Terms:
        """A view for each gate. A skipped input is as wide as one gate, and serves them all."""
        starts = range(0, self.stack.rows, self.stack.hidden)
        return [a[..., k % a.shape[-1] :][..., : self.stack.hidden] for k in starts]

    def _terms(self, product: ndarray, bias: ndarray | None) -> Terms:
        terms = self._split(product)
        if bias is None:
            return terms
        return [term + part for term, part in zip(terms, self._split(bias[:, None]), strict=True)]

    def _gates(self, t: int, from_state: ndarray) -> tuple[list[ndarray], Terms]:
        b = self._terms(from_state, self.b_state)
        return _gates(self.stack.cell, self._terms(self.from_input[:, t], self.b_input), b), b

    def _if_live(self, t: int, value: ndarray, otherwise: Any) -> ndarray:
        return value if self.live is None else _core.where(self.live[:, t], value, otherwise)

    def _empty(self, width: int) -> ndarray:
        return _core.empty((*self.x.shape[:3], width), self.working)

    def _narrowed(self, arrays: States) -> States:
        return [a.astype(self.dtype) for a in arrays]

    def forward(self, first: States, training: bool) -> tuple[ndarray, States]:
        states = [state.astype(self.working) for state in first]
        y, matrix = self._empty(self.stack.hidden), self.w_state.transpose(0, 2, 1)
        for t in range(y.shape[1]):
            from_state = states[0] @ matrix
            if training:
                self.history.append((states, from_state))
            after = _step(self.stack.cell, self._gates(t, from_state)[0], states)
            states = [self._if_live(t, *pair) for pair in zip(after, states, strict=True)]
            _core.evaluate(*states)
            y[:, t] = self._if_live(t, states[0], 0)
        return concatenate(self._narrowed(_by_time(y)), axis=2), self._narrowed(states)

    def backward(self, grad: ndarray, grad_last: States) -> tuple[ndarray, States, ndarray]:
        stack, hidden = self.stack, self.stack.hidden
        grad = _by_direction([grad[..., k : k + hidden] for k in range(0, grad.shape[2], hidden)])
        grads = [state.astype(self.working) for state in grad_last]
        for_input, previous = self._empty(stack.rows), self._empty(hidden)
        for_state = self._empty(stack.rows) if stack.cell == "gru" else for_input
        for t, (before, from_state) in reversed(list(enumerate(self.history))):
            total = [grads[0] + grad[:, t].astype(self.working, copy=False), *grads[1:]]
            a, b, direct = _step_back(stack.cell, *self._gates(t, from_state), before, total)
            for whole, terms in [(for_input, a), (for_state, b)][: 1 + (a is not b)]:
                for view, term in zip(self._split(whole[:, t]), terms, strict=True):
                    view[...] = self._if_live(t, term, 0)
            previous[:, t] = before[0]
            direct[0] = direct[0] + for_state[:, t] @ self.w_state
            grads = [self._if_live(t, *pair) for pair in zip(direct, grads, strict=True)]
            _core.evaluate(*grads)

        if stack.skip_input:
            grad_x = for_input.reshape(*self.x.shape[:3], GATES[stack.cell], hidden).sum(3)
        else:
            grad_x = (_rows(for_input) @ self.w_input).reshape(self.x.shape)
        one, *other = _by_time(grad_x)
        grad_weights = self._grad_weights([for_input, for_state], [self.x, previous])
        return sum(other, one).astype(self.dtype), self._narrowed(grads), grad_weights

    def _grad_weights(self, terms: list[ndarray], sources: list[ndarray]) -> ndarray:
        flat = _core.empty_like(self.weights)
        views = self.stack.views(flat, 0)
        for term, source, matrix, bias in zip(terms, sources, views[:2], views[2:], strict=True):
            if matrix is not None:
                matrix[...] = _rows(term).transpose(0, 2, 1) @ _rows(source)
            if bias is not None:
                bias[...] = _rows(term).sum(1)
        return flat.astype(self.dtype, copy=False)


def forward(
    stack: Stack, weights: ndarray, x: ndarray, states: States, live: ndarray | None, training: bool
) -> tuple[ndarray, States, Backward]:
    """Run a stack of one layer. `live` is (steps, batch, 1), and false in the padding."""
    layer = _Layer(stack, weights, x, live)
    return (*layer.forward(states, training), layer.backward)
