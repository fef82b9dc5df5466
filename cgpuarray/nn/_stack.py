"""The sizes of a stack of recurrent layers, and where its weights lie."""

from collections.abc import Callable
from typing import NamedTuple

from .._core import ndarray

# The cells, in the order of csrc/base/rnn.h, with their numbers of gates.
GATES = {"relu": 1, "tanh": 1, "lstm": 4, "gru": 3}

# The hidden state, and for an LSTM the cell state: each (layers * directions, batch, hidden).
States = list[ndarray]

# Takes the gradients for y and the last states. Gives those for x, the first states and weights.
Backward = Callable[[ndarray, States], tuple[ndarray, States, ndarray]]


class Stack(NamedTuple):
    """Layers whose weights share one flat array, which is laid out as cuDNN wants it.

    Matrices come first, by layer and then direction: the input's for every gate, then the
    state's. All the biases follow, in the same order.
    """

    cell: str
    inputs: int
    hidden: int
    layers: int
    directions: int
    bias: bool
    skip_input: bool

    @property
    def rows(self) -> int:
        """The rows of a matrix that serves all the gates."""
        return GATES[self.cell] * self.hidden

    @property
    def size(self) -> int:
        """The number of weights."""
        return self.spans(self.layers - 1)[1].stop

    def layer(self, index: int) -> "Stack":
        """One of the layers, as a stack of its own."""
        if index == 0:
            return self._replace(layers=1)
        return self._replace(layers=1, inputs=self.directions * self.hidden, skip_input=False)

    def spans(self, index: int) -> tuple[slice, slice]:
        """Where the matrices of a layer lie, and where its biases do."""
        rows = self.directions * self.rows
        first = rows * (self.hidden + (0 if self.skip_input else self.inputs))
        later = rows * self.hidden * (1 + self.directions)
        biases = 2 * rows * self.bias
        end = first + index * later
        start = first + (self.layers - 1) * later + index * biases
        return slice(end - later if index else 0, end), slice(start, start + biases)

    def views(self, weights: ndarray, index: int) -> list[ndarray | None]:
        """A layer's matrices for the input and the state, then its biases, each by direction."""
        matrices, biases = (weights[span] for span in self.spans(index))
        matrices = matrices.reshape(self.directions, -1)
        split, shape = matrices.shape[1] - self.rows * self.hidden, (self.directions, self.rows, -1)
        return [
            matrices[:, :split].reshape(shape) if split else None,
            matrices[:, split:].reshape(shape),
            *(biases.reshape(-1, 2, self.rows)[:, k] if self.bias else None for k in range(2)),
        ]

    def offsets(self, unit: int, part: int) -> tuple[int | None, int | None]:
        """Where one gate's matrix and bias start, with cuDNN's way of counting them."""
        index, direction = divmod(unit, self.directions)
        (matrices, biases), gates = self.spans(index), GATES[self.cell]
        each = (matrices.stop - matrices.start) // self.directions
        of_input = (each - self.rows * self.hidden) // gates
        before = min(part, gates) * of_input + max(part - gates, 0) * self.hidden**2
        return (
            matrices.start + direction * each + before if of_input or part >= gates else None,
            biases.start + direction * 2 * self.rows + part * self.hidden if self.bias else None,
        )
