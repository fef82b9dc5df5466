"""Recurrent networks: the plain kind, LSTM and GRU."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike, on_host
from .._core import ndarray
from ._library_recurrent import ALGORITHMS
from ._recurrence import Choices, Pass
from ._stack import GATES, Stack, States
from ._support import SUFFIXES, floating

__all__ = ["GRU", "LSTM", "RNN", "Gradients", "Parameters"]

# One array, or for an LSTM the pair (h, c).
State = Any


class Parameters(NamedTuple):
    """Writable views, with PyTorch's names. None stands for what the network lacks."""

    weight_ih: ndarray | None
    weight_hh: ndarray
    bias_ih: ndarray | None
    bias_hh: ndarray | None


class Gradients(NamedTuple):
    """The gradients for the input, the first state and the flat weights."""

    x: ndarray
    state: State
    weights: ndarray


class _Options(TypedDict, total=False):
    bias: bool
    batch_first: bool
    dropout: float
    bidirectional: bool
    skip_input: bool
    dtype: DTypeLike
    seed: Any
    backend: str
    algorithm: str
    tf32: bool


def _check_choice(name: str, value: Any, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}")


def _position(name: str, value: int, count: int) -> int:
    if not -count <= operator.index(value) < count:
        raise IndexError(f"{name} {value} is out of range: there are {count}")
    return operator.index(value) % count


def _lengths(given: ArrayLike, steps: int, batch: int) -> np.ndarray[Any, Any]:
    if given is None:
        return np.full(batch, steps, np.int32)
    lengths = np.asarray(on_host(given))
    if lengths.size and lengths.dtype.kind not in "iu":
        raise TypeError(f"lengths must be integers, not {lengths.dtype}")
    if lengths.shape != (batch,):
        raise ValueError(f"lengths has shape {lengths.shape}, but the batch has {batch} sequences")
    wrong = lengths[(lengths < 1) | (lengths > steps)]
    if wrong.size:
        raise ValueError(f"lengths must lie between 1 and {steps}, but one is {wrong[0]}")
    return lengths.astype(np.int32)


class _Network:
    _cell: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        skip_input: bool = False,
        dtype: DTypeLike = "float32",
        seed: Any = None,
        backend: str = "auto",
        algorithm: str = "standard",
        tf32: bool = False,
    ) -> None:
        from ..random._sources import source_for  # Only here, because it is slow to load.

        inputs, hidden, layers = sizes = tuple(
            map(operator.index, (input_size, hidden_size, num_layers))
        )
        if min(sizes) < 1:
            raise ValueError(
                f"input_size, hidden_size and num_layers must be at least 1, not {sizes}"
            )
        if skip_input and inputs != hidden:
            raise ValueError(f"skip_input needs input_size {inputs} to equal hidden_size {hidden}")
        if not 0 <= dropout <= 1:
            raise ValueError(f"dropout must lie between 0 and 1, not {dropout}")
        _check_choice("backend", backend, ("auto", "cudnn", "native"))
        _check_choice("algorithm", algorithm, ALGORITHMS)
        if backend == "native" and algorithm != "standard":
            raise ValueError(f"algorithm {algorithm!r} is cuDNN's, but the backend is 'native'")
        stored = _core.empty(0, dtype).dtype
        if stored.char not in SUFFIXES:
            raise TypeError(f"dtype must be float16, bfloat16, float32 or float64, not {stored}")

        directions = 2 if bidirectional else 1
        self._stack = Stack(
            self._cell, inputs, hidden, layers, directions, bool(bias), bool(skip_input)
        )
        self._choices = Choices(backend, algorithm, bool(tf32))
        self._batch_first, self._dropout = bool(batch_first), float(dropout)
        sampler = "uniform64" if stored == "float64" else "uniform32"
        uniform = source_for(seed).draw(sampler, self._stack.size)
        self._weights = ((2 * uniform - 1) * hidden**-0.5).astype(stored)

    def __getstate__(self) -> dict[str, Any]:
        # As plain tuples, so that a pickle names no private class.
        return {**vars(self), "_stack": tuple(self._stack), "_choices": tuple(self._choices)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._stack, self._choices = Stack(*state["_stack"]), Choices(*state["_choices"])

    @property
    def weights(self) -> ndarray:
        """All the matrices and biases, in one flat array. Assigning to this copies into it."""
        return self._weights

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        if values is not self._weights:
            self._weights[...] = values

    def parameters(
        self, layer: int = 0, direction: int = 0, gate: int | None = None, *, of: Any = None
    ) -> Parameters:
        """Return writable views of ``weight_ih, weight_hh, bias_ih, bias_hh``.

        Parameters
        ----------
        layer, direction : int
            Direction 1 is the reverse one.
        gate : int, optional
            By default the rows of all the gates follow each other, as in PyTorch.
        of : ndarray, optional
            An array to view in place of `weights`, such as their gradient.
        """
        stack, flat = self._stack, self._weights if of is None else of
        if not isinstance(flat, ndarray):
            raise TypeError(f"of must be a cgpuarray array, not {type(flat).__name__}")
        if flat.shape != (stack.size,):
            raise ValueError(f"of has shape {flat.shape}, but the weights have {(stack.size,)}")
        direction, rows = _position("direction", direction, stack.directions), slice(None)
        if gate is not None:
            start = _position("gate", gate, GATES[stack.cell]) * stack.hidden
            rows = slice(start, start + stack.hidden)
        views = stack.views(flat, _position("layer", layer, stack.layers))
        return Parameters._make(None if v is None else v[direction, rows] for v in views)

    def _checked(self, name: str, value: ArrayLike, shape: tuple[int, ...]) -> ndarray:
        if value is None:
            return _core.zeros(shape, self._weights.dtype)
        array = floating(type(self).__name__, weights=self._weights, **{name: value})[1]
        if array.shape != shape:
            raise ValueError(f"{name} has shape {array.shape}, but must have shape {shape}")
        return array

    def _states(self, name: str, state: State, batch: int) -> States:
        stack = self._stack
        shape = (stack.layers * stack.directions, batch, stack.hidden)
        if stack.cell != "lstm":
            return [self._checked(name, state, shape)]
        pair = (None, None) if state is None else state
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"the {name} of an LSTM must be a pair (h, c) of shape {shape} each")
        return [self._checked(f"{name}[{k}]", pair[k], shape) for k in range(2)]

    def _swapped(self, a: ndarray) -> ndarray:
        return a.transpose(1, 0, 2) if self._batch_first else a

    def _run(
        self, x: ArrayLike, state: State, lengths: ArrayLike, training: bool, seed: Any
    ) -> tuple[ndarray, State, Callable[..., Gradients]]:
        stack, device = self._stack, self._weights.device
        public = tuple if stack.cell == "lstm" else operator.itemgetter(0)
        with device:
            x = floating(type(self).__name__, weights=self._weights, x=x)[1]
            if x.ndim != 3 or x.shape[2] != stack.inputs:
                axes = "batch, steps" if self._batch_first else "steps, batch"
                raise ValueError(f"x has shape {x.shape}, but must be ({axes}, {stack.inputs})")
            y_shape, x = (*x.shape[:2], stack.directions * stack.hidden), self._swapped(x)
            steps, batch, _ = x.shape
            states = self._states("state", state, batch)
            run = Pass(self._choices, steps, _lengths(lengths, steps, batch), training).run
            y, last, back = run(stack, self._weights, x, states, self._dropout * training, seed)

        def backward(grad: ArrayLike, grad_state: State = None) -> Gradients:
            with device:
                grad_x, first, grad_weights = back(
                    self._swapped(self._checked("grad", grad, y_shape)),
                    self._states("grad_state", grad_state, batch),
                )
            return Gradients(self._swapped(grad_x), public(first), grad_weights)

        return self._swapped(y), public(last), backward

    def __call__(
        self, x: ArrayLike, state: State = None, *, lengths: ArrayLike = None
    ) -> tuple[ndarray, State]:
        """Run the network for inference, without dropout, and return `y` and the last state.

        Parameters
        ----------
        x : array_like
            ``(steps, batch, input_size)``, with the dtype of the weights.
        state : array_like, optional
            ``(num_layers * directions, batch, hidden_size)``; for an LSTM, a pair ``(h, c)`` of
            those. Zero by default.
        lengths : sequence of int, optional
            The steps in each sequence, in any order. Beyond them `x` is ignored and `y` is zero.
            They are needed on the host, so a device array is waited for.
        """
        return self._run(x, state, lengths, False, None)[:2]

    def forward(
        self, x: ArrayLike, state: State = None, *, lengths: ArrayLike = None, seed: Any = None
    ) -> tuple[ndarray, State, Callable[..., Gradients]]:
        """Run the network for training. The arguments are those of a call, and dropout's `seed`.

        Returns
        -------
        y, state
            As from a call.
        backward : callable
            ``backward(grad, grad_state=None)`` takes the gradients for `y` and `state`, with None
            for zero, and returns those for `x`, the first state and `weights`. Later writes to
            any of these arrays do not affect it.
        """
        return self._run(x, state, lengths, True, seed)


class LSTM(_Network):
    """Long short-term memory, with PyTorch's equations. The gates are input, forget, cell, output.

    Parameters
    ----------
    input_size, hidden_size, num_layers : int
    bias, batch_first, bidirectional : bool
        As in PyTorch.
    dropout : float
        The probability of dropping an output of any layer but the last, in `forward`.
    skip_input : bool
        The first layer has no `weight_ih`: each gate takes `x` itself, plus `bias_ih`.
    dtype : dtype
        float16, bfloat16, float32 or float64.
    seed : int or Generator, optional
        For the weights, which start uniform within ``hidden_size ** -0.5`` of zero, on the
        current device.
    backend : {"auto", "cudnn", "native"}
    algorithm : {"standard", "persist_static", "persist_dynamic", "persist_static_small_h"}
        All but the first need cuDNN, and raise NotImplementedError for sizes that it refuses.
    tf32 : bool
        Whether cuDNN may round float32 factors to TF32.
    """

    _cell = "lstm"


class GRU(_Network):
    """Gated recurrent units, with PyTorch's equations. The gates are reset, update, new.

    The parameters are those of `LSTM`.
    """

    _cell = "gru"


class RNN(_Network):
    """The plain recurrence ``h = f(weight_ih @ x + bias_ih + weight_hh @ h + bias_hh)``.

    `nonlinearity` names ``f``, as "tanh" or "relu". The other parameters are those of `LSTM`.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        **options: Unpack[_Options],
    ) -> None:
        _check_choice("nonlinearity", nonlinearity, ("tanh", "relu"))
        self._cell = nonlinearity
        super().__init__(input_size, hidden_size, num_layers, **options)
