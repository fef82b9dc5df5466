"""Elementwise kernels that users write in C."""

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.pickles import Versioned
from .._core import ndarray
from .._runtime import devices

__all__ = ["ElementwiseKernel"]

_PARAMETER = re.compile(r"(raw\s+)?(\w+)\s+([A-Za-z_]\w*)")
_NUMBERS = (int, float, complex, np.generic)
_DEFAULT_BLOCK = 256
_serials = itertools.count()


class _Parameter(NamedTuple):
    name: str
    type: str  # A dtype's name, or a placeholder of one letter.
    raw: bool
    output: bool


class _Code(NamedTuple):
    """All that decides a kernel's source, but for the dtypes."""

    parameters: tuple[_Parameter, ...]
    defines: str
    preamble: str
    loop_prep: str
    operation: str
    after_loop: str


class _Program(NamedTuple):
    """A kernel for particular dtypes, as the core takes it."""

    serial: int
    source: str
    roles: bytes
    dtypes: tuple[np.dtype[Any], ...]


class ElementwiseKernel(Versioned):
    """A kernel that runs a piece of C for each element of its broadcast arguments.

    It runs on both devices: a GPU compiles it as CUDA C++, and the ``cpu`` device as C.

    Parameters
    ----------
    in_params, out_params : str
        Declarations such as ``"T x, float32 y, raw int64 z"``. A type is the name of a dtype, or
        one letter that the arguments decide. A ``raw`` array is not broadcast: the code indexes it.
    operation : str
        The code for one element. It sees the element's index in C order as ``i``, and the number of
        elements as ``_ind.size()``.
    name : str
        For error messages.
    reduce_dims : bool
        Has no effect, since the code cannot see the dimensions.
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
        for text in (in_params, out_params, operation, name, preamble, loop_prep, after_loop):
            if not isinstance(text, str):
                raise TypeError(f"a kernel's parameters, code and name are strings, not {text!r}")
        inputs, outputs = _parse(in_params, output=False), _parse(out_params, output=True)
        names = [each.name for each in inputs + outputs]
        if not names or len({"i", *names}) <= len(names):
            raise ValueError(
                f"a kernel needs parameters with distinct names, none 'i', not {names}"
            )
        self.name = self.__name__ = name
        self.operation, self.preamble, self.reduce_dims = operation, preamble, reduce_dims
        self.no_return, self.return_tuple = no_return, return_tuple
        self.nin, self.nout, self.nargs = len(inputs), len(outputs), len(names)
        defines = "".join(map(_define, options))
        self._code = _Code(inputs + outputs, defines, preamble, loop_prep, operation, after_loop)
        self._programs: dict[tuple[Any, ...], tuple[_Program, bool]] = {}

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
        kinds = tuple([x.dtype if type(x) is ndarray else type(x) for x in args])
        try:
            # A dtype equals the type of its scalars, but hashes differently.
            program, has_shape = self._programs[kinds]
        except KeyError:
            args = self._convert(args)
            program, has_shape = self._resolve(args)
            kinds = tuple([x.dtype if isinstance(x, ndarray) else type(x) for x in args])
            self._programs[kinds] = program, has_shape
        if size == -1:
            size = None
        if size is not None:
            size = operator.index(size)
            if has_shape:
                raise ValueError(f"{self.name} takes size= only when all of its arrays are raw")
        elif not has_shape and any(role & 1 for role in program.roles):
            raise ValueError(f"all the arrays of {self.name} are raw, so it needs size=")
        try:
            outputs = _core._user_map(program, args, size, block_size)
        except RuntimeError as error:
            raise RuntimeError(self._explain(str(error))) from None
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
        self._code = _Code(tuple(map(_Parameter._make, parameters)), *texts)

    def _convert(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """Leave only device arrays, numbers, and None for outputs to be made."""
        if len(args) not in (self.nin, self.nargs):
            raise TypeError(
                f"{self.name} takes {self.nin} arguments, or {self.nargs} with its outputs, but "
                f"{len(args)} were given"
            )
        converted = []
        for parameter, x in zip(self._code.parameters, args, strict=False):
            if parameter.output and x is not None and not isinstance(x, ndarray):
                raise TypeError(f"the output {parameter.name} must be a device array, not {x!r}")
            if not parameter.output and not isinstance(x, (ndarray, *_NUMBERS)):
                x = _core.asarray(x)
            converted.append(x)
        return tuple(converted)

    def _resolve(self, args: tuple[Any, ...]) -> tuple[_Program, bool]:
        """Choose the dtypes. Also tell whether an array gives the loop its shape."""
        pairs = list(itertools.zip_longest(self._code.parameters, args))
        types = {p.type: _core._dtype(p.type) for p, _ in pairs if len(p.type) > 1}
        for p, x in pairs:
            if isinstance(x, ndarray) and types.setdefault(p.type, x.dtype) != x.dtype:
                raise TypeError(
                    f"'{p.type} {p.name}' of {self.name} needs {types[p.type]}, not {x.dtype}"
                )
            if p.raw and not isinstance(x, ndarray):
                raise ValueError(f"the raw parameter {p.name} of {self.name} needs an array")
        for p, _ in pairs:
            if p.type not in types:
                # By their types alone, which are all that the next call is matched by.
                numbers = [_zero_like(x) for q, x in pairs if q.type == p.type and x is not None]
                if not numbers:
                    raise TypeError(f"no argument of {self.name} decides the type {p.type}")
                types[p.type] = _core.result_type(*numbers)
        scalars = tuple(isinstance(x, _NUMBERS) for _, x in pairs)
        program = _program(self._code, tuple(types[p.type] for p, _ in pairs), scalars)
        return program, any(isinstance(x, ndarray) and not p.raw for p, x in pairs)

    def _explain(self, message: str) -> str:
        """Put the lines that the compiler objects to before its log."""
        lines: dict[str, None] = {}
        places = r"^(preamble|loop_prep|operation|after_loop)[(:](\d+)[):].*error"
        for part, number in re.findall(places, message, re.MULTILINE):
            text = getattr(self._code, part).split("\n")
            if int(number) <= len(text):
                lines[f"  {part}, line {number}: {text[int(number) - 1].strip()}\n"] = None
        return f"{self.name} has an error in\n{''.join(lines)}{message}" if lines else message


def _zero_like(number: Any) -> Any:
    if isinstance(number, np.generic):
        return number
    return next(kind() for kind in (bool, int, float, complex) if isinstance(number, kind))


def _parse(declarations: str, output: bool) -> tuple[_Parameter, ...]:
    parameters = []
    for text in declarations.split(",") if declarations.strip() else ():
        if not (found := _PARAMETER.fullmatch(text.strip())):
            raise ValueError(f"a parameter is declared as '[raw] type name', not {text.strip()!r}")
        raw, kind, name = found.groups()
        if not kind.isalpha() or len(kind) > 1:
            try:
                known = _core._dtype(kind).name == kind.rstrip("_")
            except TypeError:
                known = False
            if not known:
                raise ValueError(f"{kind!r} is neither one letter nor a dtype such as float32")
        parameters.append(_Parameter(name, kind, bool(raw), output))
    return tuple(parameters)


def _define(option: str) -> str:
    if found := re.fullmatch(r"-D\s*(\w+)(?:=(.*))?", option):
        return f"#define {found[1]} {1 if found[2] is None else found[2]}\n"
    if re.fullmatch(r"--?std=c\+\+1[147]", option):
        return ""
    raise NotImplementedError(f"ElementwiseKernel takes only -D options, not {option!r}")


@functools.cache
def _program(code: _Code, dtypes: tuple[np.dtype[Any], ...], scalars: tuple[bool, ...]) -> _Program:
    # The code reaches a raw array of halves through a float32 copy.
    passed = tuple(
        np.dtype("float32") if p.raw and dtype.name.endswith("float16") else dtype
        for p, dtype in zip(code.parameters, dtypes, strict=True)
    )
    roles = bytes(p.raw + 2 * p.output for p in code.parameters)
    source = "\n".join(_lines(code, [dtype.name for dtype in passed], scalars))
    return _Program(next(_serials), source, roles, passed)


def _lines(code: _Code, dtypes: list[str], scalars: tuple[bool, ...]) -> Iterator[str]:
    """Set the user's code in the frame of templates/map/user_map.cuh."""
    rows = list(zip(itertools.count(), code.parameters, dtypes, scalars))
    placeholders = {p.type: dtype for _, p, dtype, _ in rows if len(p.type) == 1}
    looped = [(k, p, dtype) for k, p, dtype, scalar in rows if not p.raw and not scalar]

    def part(name: str) -> str:
        text = _as_c(getattr(code, name), [p.name for p in code.parameters if p.raw], placeholders)
        if name == "operation":  # A thread has further elements, and outputs to store.
            text = re.sub(r"\breturn\s*;", "goto cg_store;", text)
        return f'#line 1 "{name}"\n{text}\n#line 1 "frame"'

    if "complex" in " ".join([*dtypes, *code[1:]]):
        yield "#define CG_USER_WANTS_COMPLEX"
    yield '#include "templates/map/user_map.cuh"'
    yield from (f"typedef cg_seen_{dtype} {letter};" for letter, dtype in placeholders.items())
    yield code.defines
    yield f"CG_USER_BEFORE_PREAMBLE\n{part('preamble')}\nCG_USER_AFTER_PREAMBLE"
    yield "CG_KERNEL(cg_user_map, cg_user_plan, CG_BLOCK) { CG_USER_BEGIN {"
    for k, p, dtype, scalar in rows:
        if p.raw:
            yield f"CG_USER_RAW({k}, {'' if p.output else 'const'} cg_seen_{dtype}, {p.name})"
        elif scalar:
            yield f"CG_USER_SCALAR({k}, {dtype}, {p.name})"
    yield part("loop_prep") + "\n;"
    yield from (f"CG_USER_FETCH({k}, {dtype})" for k, p, dtype in looped if not p.output)
    yield "CG_USER_EACH_TURN { const cg_i64 i = CG_USER_I;"
    for k, p, dtype in looped:
        yield f"CG_USER_{'OUTPUT' if p.output else 'INPUT'}({k}, {dtype}, {p.name})"
    yield f"do {{\n{part('operation')}\n; }} while (0); cg_store:;"
    yield from (f"CG_USER_STORE({k}, {dtype}, {p.name})" for k, p, dtype in looped if p.output)
    yield f"}}\n{part('after_loop')}\n; }} }}"


def _as_c(text: str, raws: list[str], placeholders: Iterable[str]) -> str:
    """Respell the few forms of C++ that CuPy's kernels are full of, in ways that C shares."""
    text = re.sub(r"\b_ind\s*\.\s*size\s*\(\s*\)", "cg_size", text)
    for name in raws:
        text = re.sub(rf"\b{name}\s*\.\s*size\s*\(\s*\)", f"cg_size_of_{name}", text)
    types = "|".join([*placeholders, "float", "double", "int", "bool"])
    # Only within an expression, where `T(` cannot start a declaration.
    text = re.sub(rf"(?<=[-+*/=,(?:<>])(\s*)({types})\((?![*)])", r"\1CG_USER_CAST(\2, ", text)
    text = re.sub(rf"\b(return\s+)({types})\((?![*)])", r"\1CG_USER_CAST(\2, ", text)
    return re.sub(r"\bstatic_cast\s*<([\w ]+)>\s*\(", r"CG_USER_CAST(\1, ", text)
