"""A pass through a recurrent network: its back end, its padding, and dropout between layers."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import ndarray
from .._routines.creation.ranges import arange
from .._routines.manipulation.joining import concatenate
from . import _library_recurrent, _native_recurrent
from ._dropout import dropout, dropout_grad
from ._library_conv import PlanningError, has_library
from ._stack import Backward, Stack, States

Result = tuple[ndarray, States, Backward]


class Choices(NamedTuple):
    """The options that say what does the work."""

    backend: str
    algorithm: str
    tf32: bool


def _joined(parts: list[States]) -> States:
    return [concatenate(states) for states in zip(*parts, strict=True)]


class Pass:
    """One batch of sequences. The device of its arrays must be current."""

    def __init__(
        self, choices: Choices, steps: int, lengths: np.ndarray[Any, Any], training: bool
    ) -> None:
        self.choices, self.lengths, self.training = choices, lengths, training
        self.live = None
        if (lengths != steps).any():
            self.live = (arange(steps)[:, None] < _core.asarray(lengths))[..., None]
        self.insists = choices.backend == "cudnn" or choices.algorithm != "standard"
        self.tries_library = self.insists or (
            choices.backend == "auto" and not _core._is_deterministic()
        )

    def _unpadded(self, a: ndarray) -> ndarray:
        """Padding may hold anything, and NaN would get through a product with zero."""
        return a if self.live is None else _core.where(self.live, a, _core.zeros((), a.dtype))

    def _on_library(
        self, stack: Stack, weights: ndarray, x: ndarray, states: States
    ) -> Result | None:
        if not (self.tries_library and x.size and (self.insists or has_library(x))):
            return None
        try:
            return _library_recurrent.forward(
                stack, weights, x, states, self.lengths, self.training, *self.choices[1:]
            )
        except PlanningError as error:
            if self.insists:
                raise RuntimeError(*error.args) from None
            error.warn()
        except (NotImplementedError, MemoryError):
            if self.insists:
                raise
        self.tries_library = False
        return None

    def _by_layer(
        self, stack: Stack, weights: ndarray, x: ndarray, states: States, p: float, generator: Any
    ) -> Result:
        count = stack.directions
        lasts, tapes = [], []
        for index in range(stack.layers):
            x, mask = dropout(x, p, seed=generator) if p and index else (x, None)
            given = (
                stack.layer(index),
                concatenate([weights[span] for span in stack.spans(index)]),
                x,
                [state[index * count :][:count] for state in states],
            )
            x, last, back = self._on_library(*given) or _native_recurrent.forward(
                *given, self.live, self.training
            )
            lasts.append(last)
            if self.training:
                tapes.append((index, back, mask))

        def backward(grad: ndarray, grad_last: States) -> tuple[ndarray, States, ndarray]:
            grad_weights, firsts = _core.empty(stack.size, grad.dtype), []
            for index, back, mask in reversed(tapes):
                grad, first, flat = back(grad, [g[index * count :][:count] for g in grad_last])
                for span, own in zip(stack.spans(index), stack.layer(index).spans(0), strict=True):
                    grad_weights[span] = flat[own]
                grad = self._unpadded(grad if mask is None else dropout_grad(grad, mask, p))
                firsts.append(first)
            return grad, _joined(firsts[::-1]), grad_weights

        return x, _joined(lasts), backward

    def run(
        self, stack: Stack, weights: ndarray, x: ndarray, states: States, p: float, seed: Any
    ) -> Result:
        """Run the whole stack, dropping with probability `p` between its layers."""
        if self.training:  # The backward pass must not see what the caller writes later.
            weights, x, states = weights.copy(), x.copy(), [state.copy() for state in states]
        given = stack, weights, self._unpadded(x), states
        if p and stack.layers > 1:
            from ..random._sources import source_for  # Only here, because it is slow to load.

            generator = source_for(seed)
            y, last, back = self._by_layer(*given, p, generator)
        else:
            y, last, back = self._on_library(*given) or self._by_layer(*given, 0, None)

        def backward(grad: ndarray, grad_last: States) -> tuple[ndarray, States, ndarray]:
            grad_x, grad_first, grad_weights = back(self._unpadded(grad), grad_last)
            return self._unpadded(grad_x), grad_first, grad_weights

        return y, last, backward
