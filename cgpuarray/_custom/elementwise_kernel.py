"""Elementwise kernels that users write in C."""

import functools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.pickles import Versioned
from .._core import ndarray
from .._runtime import devices
from . import user_code
from .user_code import Parameter, Program, Slot

__all__ = ["ElementwiseKernel"]

_DEFAULT_BLOCK = 256


class _Code(NamedTuple):
    """All that decides a kernel's source, but for the dtypes."""

    parameters: tuple[Parameter, ...]
    defines: str
    preamble: str
    loop_prep: str
    operation: str
    after_loop: str


class ElementwiseKernel(Versioned):
    """A kernel that runs a piece of C for each element of its broadcast arguments.

    It runs on both devices: a GPU compiles it as CUDA C++, and the ``cpu`` device as C.

    Parameters
    ----------
    in_params, out_params : str
        Declarations such as ``"T x, float32 y, raw int64 z"``. A type is the name of a dtype, or
        one letter that the arguments decide. A ``raw`` array is not broadcast: the code indexes it,
        and may ask for its ``size()``, ``shape()``, ``strides()`` and ``ndim``.
    operation : str
        The code for one element. It sees the element's index in C order as ``i``, and the number of
        elements as ``_ind.size()``; also ``_ind.shape()``, ``_ind.ndim`` and ``_ind.get()``.
    name : str
        For error messages.
    reduce_dims : bool
        Has no effect: the code always sees the dimensions as they were given.
    preamble : str
        Code before the kernel, such as ``__device__`` functions.
    no_return, return_tuple : bool
        Make a call return None, or a tuple even of one output.
    options : sequence of str
        Macros, as ``-DNAME=value``.
    loop_prep, after_loop : str
        Code that each thread runs before its first element, and after its last.

    Examples
    --------
    >>> squared_diff = cg.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)")
    >>> squared_diff(cg.arange(3.0), 1).tolist()
    [1.0, 0.0, 1.0]
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Iterable[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        texts = in_params, out_params, operation, name, preamble, loop_prep, after_loop
        user_code.check_texts(*texts)
        inputs = user_code.parse(in_params, output=False)
        outputs = user_code.parse(out_params, output=True)
        names = [each.name for each in inputs + outputs]
        if not names or len({"i", *names}) <= len(names):
            raise ValueError(
                f"a kernel needs parameters with distinct names, none 'i', not {names}"
            )
        self.name = self.__name__ = name
        self.operation, self.preamble, self.reduce_dims = operation, preamble, reduce_dims
        self.no_return, self.return_tuple = no_return, return_tuple
        self.nin, self.nout, self.nargs = len(inputs), len(outputs), len(names)
        defines = "".join(map(user_code.define, options))
        self._code = _Code(inputs + outputs, defines, preamble, loop_prep, operation, after_loop)
        self._programs: dict[tuple[Any, ...], tuple[tuple[Slot, ...], Program | None, bool]] = {}

    def __call__(
        self,
        *args: Any,
        size: int | None = None,
        stream: Any = None,
        block_size: int = _DEFAULT_BLOCK,
    ) -> Any:
        """Launch the kernel, without waiting for it.

        Parameters
        ----------
        *args : array_like
            The inputs, and then all the outputs or none. Arrays must have their parameters' dtypes;
            numbers are converted.
        size : int, optional
            The number of elements, where every array is ``raw``.
        stream : Stream, optional
            By default the current one.
        block_size : int
            Threads in a block, a multiple of 32.

        Returns
        -------
        ndarray or tuple of ndarray
            The outputs. Those that were not given are new, in C order.
        """
        if stream is not None:
            with devices._on_stream(stream):
                return self(*args, size=size, block_size=block_size)
        size = None if size == -1 else size
        kinds = tuple([x.dtype if isinstance(x, ndarray) else type(x) for x in args])
        try:
            # A dtype equals the type of its scalars, but hashes differently.
            slots, program, has_shape = self._programs[kinds]
        except KeyError:
            args = user_code.convert(self.name, self._code.parameters, args)
            slots = user_code.resolve(self.name, self._code.parameters, args)
            if any(s.parameter.raw and x is None for s, x in zip_longest(slots, args)):
                return self(*_with_raw_outputs(slots, args, size), size=size, block_size=block_size)
            has_shape = any(
                s.is_looped and isinstance(x, ndarray) for s, x in zip(slots, args, strict=False)
            )
            # Code that asks for shapes has a program for each number of dimensions.
            program = None if _measured(self._code) else _program(self._code, slots, ())
            kinds = tuple([x.dtype if isinstance(x, ndarray) else type(x) for x in args])
            self._programs[kinds] = slots, program, has_shape
        if size is not None:
            size = operator.index(size)
            if has_shape:
                raise ValueError(f"{self.name} takes size= only when all of its arrays are raw")
        elif not has_shape and any(slot.parameter.raw for slot in slots):
            raise ValueError(f"all the arrays of {self.name} are raw, so it needs size=")
        if program is None:
            program, args = _with_shapes(self._code, slots, args, size)
        try:
            outputs = _core._user_map(program, args, size, block_size)
        except RuntimeError as error:
            raise user_code.explained(self.name, error, self._code._asdict()) from None
        if self.no_return:
            return None
        return outputs[0] if self.nout == 1 and not self.return_tuple else tuple(outputs)

    def __getstate__(self) -> dict[str, Any]:
        # As plain tuples, so that a pickle names no private class.
        code = tuple(map(tuple, self._code.parameters)), *self._code[1:]
        return {**vars(self), "_code": code, "_programs": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        parameters, *texts = state["_code"]
        self._code = _Code(tuple(map(Parameter._make, parameters)), *texts)


@functools.cache
def _measured(code: _Code) -> tuple[str, ...]:
    """The raw arrays whose dimensions the code asks for, and `_ind` if it asks for the loop's."""
    text = " ".join([code.loop_prep, code.operation, code.after_loop])
    names = ["_ind", *(p.name for p in code.parameters if p.raw)]
    return tuple(x for x in names if re.search(rf"\b{x}\s*\.\s*(shape|strides|ndim|get)\b", text))


def _with_raw_outputs(slots: tuple[Slot, ...], args: tuple[Any, ...], size: Any) -> list[Any]:
    """Make those that were not given, in the shape of the loop."""
    pairs = list(zip_longest(slots, args))
    arrays = [(s, x) for s, x in pairs if isinstance(x, ndarray)]
    looped = [x.shape for s, x in arrays if s.is_looped]
    shape, like = (
        np.broadcast_shapes(*looped) if size is None else size,
        arrays[0][1] if arrays else None,
    )
    return [
        _core.empty(shape, s.dtype, like=like) if s.parameter.raw and x is None else x
        for s, x in pairs
    ]


def _with_shapes(
    code: _Code, slots: tuple[Slot, ...], args: tuple[Any, ...], size: int | None
) -> tuple[Program, tuple[Any, ...]]:
    """Pass the lengths as further arguments, so that other shapes compile nothing."""
    args += (None,) * (len(slots) - len(args))
    arrays = [(s, x) for s, x in zip(slots, args, strict=True) if isinstance(x, ndarray)]
    known = {s.parameter.name: x.shape for s, x in arrays}
    looped = [x.shape for s, x in arrays if s.is_looped]
    known["_ind"] = np.broadcast_shapes(*looped) if size is None else (size,)
    shapes = [known[name] for name in _measured(code)]
    return _program(code, slots, tuple(map(len, shapes))), sum(shapes, args)


@functools.cache
def _program(code: _Code, slots: tuple[Slot, ...], ndims: tuple[int, ...]) -> Program:
    passed, lengths = list(slots), {}
    for name, ndim in zip(_measured(code), ndims, strict=True):
        lengths[name] = [user_code.hidden(len(passed) + d) for d in range(ndim)]
        passed += lengths[name]
    named = {name: [slot.parameter.name for slot in some] for name, some in lengths.items()}
    return user_code.program(passed, _lines(code, passed, named))


def _lines(code: _Code, slots: Sequence[Slot], lengths: dict[str, list[str]]) -> Iterator[str]:
    """Set the user's code in the frame of templates/map/user_map.cuh."""
    rows = [(s.position, s.dtype.name, s.parameter) for s in slots if s.is_looped]

    def part(name: str) -> str:
        text = getattr(code, name)
        if name == "operation":  # A thread has further elements, and outputs to store.
            text = re.sub(r"\breturn\s*;", "goto cg_store;", text)
        return user_code.quote(name, text, slots)

    def listed(name: str, items: Iterable[str]) -> str:
        return f"const ptrdiff_t {name}[] = {{{''.join(f'(ptrdiff_t)({x}), ' for x in items)}0}};"

    def spans(name: str) -> list[str]:
        return [" * ".join(["1", *lengths[name][d + 1 :]]) for d in range(len(lengths[name]))]

    yield from user_code.opening(slots, code.defines, code.preamble, " ".join(code[3:]))
    yield "CG_KERNEL(cg_user_map, cg_user_plan, CG_BLOCK) { CG_USER_BEGIN {"
    yield from user_code.declarations(slots)
    for name, shape in lengths.items():
        yield f"enum {{ cg_ndim_of_{name} = {len(shape)} }};"
        yield listed(f"cg_shape_of_{name}", shape)
        if name != "_ind":
            yield listed(f"cg_strides_of_{name}", (f"sizeof *{name} * {x}" for x in spans(name)))
    yield part("loop_prep") + ";"
    yield from (f"CG_USER_FETCH({k}, {dtype})" for k, dtype, p in rows if not p.output)
    yield "CG_USER_EACH_TURN { const cg_i64 i = CG_USER_I;"
    if "_ind" in lengths:
        pairs = zip(spans("_ind"), lengths["_ind"], strict=True)
        yield listed("cg_get_of__ind", (f"i / ({span}) % {length}" for span, length in pairs))
    for k, dtype, p in rows:
        yield f"CG_USER_{'OUTPUT' if p.output else 'INPUT'}({k}, {dtype}, {p.name})"
    yield f"do {{{part('operation')}; }} while (0); cg_store:;"
    yield from (f"CG_USER_STORE({k}, {dtype}, {p.name})" for k, dtype, p in rows if p.output)
    yield f"}}{part('after_loop')}; }} }}"
