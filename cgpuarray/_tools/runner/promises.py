"""What a program may do while the values of its small results are still on the device.

See csrc/python/runner/watch.h. Whatever is not listed here makes them come to the host first.
"""

import _signal  # type: ignore[import-not-found]
import array
import dis
import functools
import inspect
import math
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import numpy as np

from ... import _core
from . import routes

Rule = routes.core_enum(_core._RULES, "CG_BYTECODE_")
Use = routes.core_enum(_core._USES, "CG_USE_")

# The names are those of all versions of Python. These only move references, or jump.
_MOVES = frozenset(
    """BUILD_LIST BUILD_SLICE BUILD_TUPLE COPY COPY_FREE_VARS DELETE_FAST DELETE_GLOBAL DELETE_NAME
    END_FOR EXTENDED_ARG IS_OP JUMP_BACKWARD JUMP_FORWARD KW_NAMES LIST_APPEND LOAD_CLOSURE
    LOAD_COMMON_CONSTANT LOAD_CONST LOAD_DEREF LOAD_FAST LOAD_FAST_AND_CLEAR LOAD_FAST_BORROW
    LOAD_FAST_BORROW_LOAD_FAST_BORROW LOAD_FAST_CHECK LOAD_FAST_LOAD_FAST LOAD_GLOBAL LOAD_NAME
    LOAD_SMALL_INT MAKE_CELL MAKE_FUNCTION NOP NOT_TAKEN POP_ITER POP_JUMP_BACKWARD_IF_NONE
    POP_JUMP_BACKWARD_IF_NOT_NONE POP_JUMP_FORWARD_IF_NONE POP_JUMP_FORWARD_IF_NOT_NONE
    POP_JUMP_IF_NONE POP_JUMP_IF_NOT_NONE POP_TOP PRECALL PUSH_NULL RESUME RETURN_CONST
    RETURN_VALUE SET_FUNCTION_ATTRIBUTE STORE_DEREF STORE_FAST STORE_FAST_LOAD_FAST
    STORE_FAST_STORE_FAST STORE_GLOBAL STORE_NAME SWAP""".split()
)
_LOOKS = """GET_ITER JUMP_IF_FALSE_OR_POP JUMP_IF_TRUE_OR_POP LIST_EXTEND
    POP_JUMP_BACKWARD_IF_FALSE POP_JUMP_BACKWARD_IF_TRUE POP_JUMP_FORWARD_IF_FALSE
    POP_JUMP_FORWARD_IF_TRUE POP_JUMP_IF_FALSE POP_JUMP_IF_TRUE TO_BOOL UNARY_NOT
    UNPACK_SEQUENCE""".split()
# Each with the number of its operands, which are at the top of the stack.
_RULES = {
    **dict.fromkeys(_MOVES, (Rule.MOVE, 0)),
    **dict.fromkeys(_LOOKS, (Rule.LOOK, 1)),
    **dict.fromkeys(("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"), (Rule.ATTRIBUTE, 1)),
    **dict.fromkeys(("UNARY_INVERT", "UNARY_NEGATIVE"), (Rule.OPERATE, 1)),
    "FOR_ITER": (Rule.LOOK, 2 if sys.version_info >= (3, 15) else 1),
    "BINARY_OP": (Rule.OPERATE, 2),
    "COMPARE_OP": (Rule.COMPARE, 2),
    "BINARY_SUBSCR": (Rule.GET_ITEM, 2),
    "BINARY_SLICE": (Rule.GET_ITEM, 3),
    "STORE_SUBSCR": (Rule.SET_ITEM, 3),
    "STORE_SLICE": (Rule.SET_ITEM, 4),
}
_CALLS = {"CALL": Rule.CALL, "CALL_KW": Rule.CALL, "CALL_FUNCTION_EX": Rule.CALL_UNPACKED}
_JUMPS = frozenset(("JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT", "JUMP_FORWARD"))
_EXITS = frozenset(("RAISE_VARARGS", "RERAISE", "RETURN_CONST", "RETURN_VALUE"))
_GEOMETRY = frozenset(("T", "dtype", "itemsize", "nbytes", "ndim", "shape", "size"))
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# These take a scalar as they do a 0-d array, and have little work to do on small arrays.
_TAKE_PROMISES = frozenset(
    """amax amin argmax argmin astype clip copy cumsum dot empty_like max mean min norm ones_like
    outer ravel sum where zeros_like""".split()
)
_JOINS = frozenset(("column_stack", "concatenate", "hstack", "stack", "vstack"))

_audit_hooks: list[Callable[..., Any]] = []


def _effect(step: dis.Instruction, jumps: bool) -> int:
    """Python 3.11 counts a call's arguments as taken by PRECALL, which leaves them there."""
    if step.opname in ("CALL", "PRECALL"):
        return -1 - (step.arg or 0) if step.opname == "CALL" else 0
    return dis.stack_effect(step.opcode, step.arg, jump=jumps)


def _depths(steps: list[dis.Instruction]) -> Iterator[tuple[int, int]]:
    """The index of each step that is reached with no exception, and the stack's depth before it."""
    unseen = {step.offset: i for i, step in enumerate(steps)}
    ahead = [(0, 0)]
    while ahead:
        offset, depth = ahead.pop()
        if (i := unseen.pop(offset, None)) is None:
            continue
        yield i, depth
        step = steps[i]
        if step.opcode in dis.hasjrel:
            ahead.append((step.argval, depth + _effect(step, True)))
        if step.opname not in _JUMPS and step.opname not in _EXITS:
            ahead.append((steps[i + 1].offset, depth + _effect(step, False)))


def _rule(step: dis.Instruction) -> tuple[int, int]:
    if step.opname in _CALLS:
        return _CALLS[step.opname], 1 - _effect(step, False)
    if step.opname == "BINARY_OP" and step.argrepr == "[]":
        return Rule.GET_ITEM, 2
    if step.opname == "BINARY_OP" and step.argrepr.endswith("="):
        return Rule.OPERATE_IN_PLACE, 2
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _GEOMETRY:
        return Rule.GEOMETRY, 1
    return _RULES.get(step.opname, (Rule.UNKNOWN, 0))


def _follows_tuple(steps: list[dis.Instruction], i: int) -> bool:
    """Whether the arguments of a call were just made a tuple, as they are in `f(a, *b)`."""
    start = i - (steps[i - 1].opname == "PUSH_NULL")
    made = steps[start - 1]
    is_tuple = made.opname == "LIST_TO_TUPLE" or made.argrepr == "INTRINSIC_LIST_TO_TUPLE"
    return is_tuple and not any(step.is_jump_target for step in steps[start : i + 1])


def _list_instructions(code: CodeType) -> bytes:
    """A `cg_bytecode` for every two bytes of the code."""
    rows = [(0, 0, 0, 0)] * (len(code.co_code) // 2)
    steps = list(dis.get_instructions(code))
    offsets = [*(step.offset for step in steps), len(code.co_code)]
    for i, depth in () if code.co_flags & _SUSPENDS else _depths(steps):
        # Python 3.11 reports an instruction with a wide argument only at its prefix.
        whole = next(steps[j] for j in range(i, len(steps)) if steps[j].opname != "EXTENDED_ARG")
        rule, count = _rule(whole)
        if whole is not steps[i] and rule >= Rule.OPERATE:
            rule = Rule.UNKNOWN
        if rule == Rule.CALL_UNPACKED and _follows_tuple(steps, i):
            rule = Rule.CALL_WITH_TUPLE
        # The result of an operation is exchanged before the next instruction.
        if rule == Rule.MOVE and _rule(steps[i - 1])[0] < Rule.OPERATE:
            is_wide = "EXTENDED_ARG" in (steps[i - 1].opname, steps[i].opname)
            rule = rule if is_wide or whole.opname in _EXITS else Rule.SKIP
        has_name = rule in (Rule.ATTRIBUTE, Rule.GEOMETRY)
        name = code.co_names.index(whole.argval) if has_name else 0
        # A frame that waits for a call may point into the cache that follows the instruction.
        start, stop = steps[i].offset // 2, offsets[i + 1] // 2
        rows[start:stop] = [(rule, depth - count, count, name)] * (stop - start)
    return array.array("i", [number for row in rows for number in row]).tobytes()


def _use_of(function: Any) -> Any:
    if function in (len, list.append, slice):
        return Use.HOLDS
    if function in (enumerate, float, int, max, min, range, zip):
        return Use.READS
    if isinstance(function, np.ufunc):
        return Use.TAKES_PROMISES if routes.ufunc_twin(function) else Use.UNKNOWN
    if function is abs:
        return Use.TAKES_PROMISES
    if getattr(math, name := function.__name__, None) is function:
        return Use.READS
    if name == "resize":  # It counts the references to its array, and a watch adds one.
        return Use.UNKNOWN
    is_method = getattr(function, "__objclass__", None) is np.ndarray
    is_draw = hasattr(getattr(function, "__self__", None), "_bit_generator")
    if is_method or routes.homes.get(function, ("",))[0].startswith("numpy"):
        takes = name in _TAKE_PROMISES or (is_method and name == "reshape")
        return Use.JOINS if name in _JOINS else Use.TAKES_PROMISES if takes else Use.COMPUTES
    return Use.COMPUTES if is_draw else Use.UNKNOWN


def _may_watch() -> bool:
    """A signal's handler, an audit hook or a monitor could read a promise at any time."""
    if _audit_hooks:
        return False
    if sys.version_info >= (3, 12):
        if not {None, "cgpuarray"}.issuperset(map(sys.monitoring.get_tool, range(6))):
            return False
    handlers = filter(callable, map(_signal.getsignal, range(1, _signal.NSIG)))
    return all(handler is _signal.default_int_handler for handler in handlers)


def install() -> None:
    add_hook = sys.addaudithook

    @functools.wraps(add_hook)
    def note_hook(hook: Callable[..., Any]) -> None:  # Python cannot be asked for its hooks.
        _audit_hooks.append(hook)
        add_hook(hook)

    sys.addaudithook = note_hook
    _core._allow_promises(_may_watch, _list_instructions, _use_of)
