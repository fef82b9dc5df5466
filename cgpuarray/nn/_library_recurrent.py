"""Recurrent networks on cuDNN."""

import functools
import struct
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray
from ._library_conv import PlanningError, get_max_workspace_size
from ._stack import GATES, Backward, Stack, States
from ._support import SUFFIXES

# In the order of csrc/base/rnn.h.
ALGORITHMS = ("standard", "persist_static", "persist_dynamic", "persist_static_small_h")


def _packed(a: ndarray) -> ndarray:
    return a if a.flags.c_contiguous and _core._whereabouts(a)[0] == 16 else a.copy()


def _pair(states: States) -> list[ndarray | None]:
    return [*map(_packed, states), None][:2]


def _empty(like: ndarray, shape: Any = None) -> ndarray:
    return _core.empty_like(like, None, "C", False, shape)


def _bytes(count: int) -> ndarray | None:
    return _core.empty(count, "uint8") if count else None


def _refuse_determinism() -> None:
    if _core._is_deterministic():
        raise RuntimeError(
            "cuDNN's recurrent networks may differ from run to run; run both passes under "
            "cg.deterministic(), with backend='auto' and algorithm='standard'"
        )


class _Plan:
    """cuDNN's description of a stack, for sequences of given lengths."""

    def __init__(
        self, stack: Stack, dtype: np.dtype[Any], device: Any, options: Any, lengths: bytes
    ) -> None:
        algorithm, *last = options
        codes = list(GATES).index(stack.cell), algorithm, list(SUFFIXES).index(dtype.char)
        with device:
            self.lengths = _core.asarray(np.frombuffer(lengths, np.int32))
        try:
            self.handle, size, self.workspace, self.reserve = _core._rnn_open(
                self.lengths, struct.pack("13q", *codes, *stack[1:], *last), lengths
            )
        except NotImplementedError:
            raise
        except RuntimeError as error:
            raise PlanningError(*error.args) from None
        agrees = size == stack.size * dtype.itemsize and all(
            _core._rnn_locate(self.handle, *place)
            == tuple(-1 if at is None else at * dtype.itemsize for at in stack.offsets(*place))
            for place in np.ndindex(stack.layers * stack.directions, 2 * GATES[stack.cell])
        )
        if not agrees:
            raise NotImplementedError(f"this cuDNN lays out the weights of {stack} in another way")


_plan = functools.lru_cache(maxsize=128)(_Plan)


def forward(
    stack: Stack,
    weights: ndarray,
    x: ndarray,
    states: States,
    lengths: np.ndarray[Any, Any],
    training: bool,
    algorithm: str,
    tf32: bool,
) -> tuple[ndarray, States, Backward]:
    """Run the stack, with the arrays' device current. NotImplementedError is cuDNN's refusal."""
    _refuse_determinism()
    steps, batch, _ = x.shape
    widest = steps * batch * max(stack.inputs, stack.directions * stack.rows)
    if max(widest, stack.size, states[0].size) >= 2**31:
        raise NotImplementedError(f"cuDNN counts in 32 bits, too few for {x.shape} and {stack}")
    options = ALGORITHMS.index(algorithm), steps, batch, tf32, training
    plan = _plan(stack, x.dtype, x.device, options, lengths.tobytes())
    if plan.workspace > get_max_workspace_size():
        raise NotImplementedError(
            f"cuDNN needs {plan.workspace} bytes of workspace, and the limit is "
            f"{get_max_workspace_size()}; raise it with set_max_workspace_size"
        )
    given = [plan.lengths, _packed(weights), _packed(x), *_pair(states)]
    y = _empty(x, (steps, batch, stack.directions * stack.hidden))
    last, reserve = list(map(_empty, states)), _bytes(plan.reserve)
    _core._rnn_run(plan.handle, *given, y, *_pair(last), reserve, _bytes(plan.workspace))

    def backward(grad: ndarray, grad_last: States) -> tuple[ndarray, States, ndarray]:
        _refuse_determinism()
        grad_x, grad_first = _empty(x), list(map(_empty, states))
        grad_weights = _core.zeros_like(weights)
        # cuDNN overwrites the reserve, and this may be called again.
        spaces = None if reserve is None else reserve.copy(), _bytes(plan.workspace)
        results = grad_weights, grad_x, *_pair(grad_first)
        _core._rnn_run(plan.handle, *given, y, *_pair(grad_last), *spaces, _packed(grad), *results)
        return grad_x, grad_first, grad_weights

    return y.copy() if training else y, last, backward
