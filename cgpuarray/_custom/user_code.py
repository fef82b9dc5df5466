"""What ElementwiseKernel and ReductionKernel share: declarations, dtypes, source and errors."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import ndarray

NUMBERS = (int, float, complex, np.generic)
_DECLARATION = re.compile(r"(raw\s+)?(\w+)\s+([A-Za-z_]\w*)")
_STATEMENTS = ("preamble", "loop_prep", "operation", "after_loop")  # Other parts are expressions.
_serials = itertools.count()


class CompileError(RuntimeError):
    """The compiler refused a user's code. The message holds its log."""


class Parameter(NamedTuple):
    name: str
    type: str  # A dtype's name, or a placeholder of one letter.
    raw: bool
    output: bool


class Program(NamedTuple):
    """A kernel for particular dtypes, as the core takes it."""

    serial: int
    source: str
    roles: bytes
    dtypes: tuple[np.dtype[Any], ...]


class Slot(NamedTuple):
    """A parameter in one program."""

    position: int
    parameter: Parameter
    dtype: np.dtype[Any]
    scalar: bool

    @property
    def is_looped(self) -> bool:
        """Whether the frame walks over it, and shows the code one element at a time."""
        return not self.parameter.raw and not self.scalar


def check_texts(*texts: Any) -> None:
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"a kernel's parameters, code and name are strings, not {text!r}")


def parse(declarations: str, output: bool) -> tuple[Parameter, ...]:
    parameters = []
    for text in declarations.split(",") if declarations.strip() else ():
        if not (found := _DECLARATION.fullmatch(text.strip())):
            raise ValueError(f"a parameter is declared as '[raw] type name', not {text.strip()!r}")
        raw, kind, name = found.groups()
        if not kind.isalpha() or len(kind) > 1:
            try:
                known = _core._dtype(kind).name == kind.rstrip("_")
            except TypeError:
                known = False
            if not known:
                raise ValueError(f"{kind!r} is neither one letter nor a dtype such as float32")
        parameters.append(Parameter(name, kind, bool(raw), output))
    return tuple(parameters)


def define(option: str) -> str:
    if found := re.fullmatch(r"-D\s*(\w+)(?:=(.*))?", option):
        return f"#define {found[1]} {1 if found[2] is None else found[2]}\n"
    if re.fullmatch(r"--?std=c\+\+1[147]", option):
        return ""
    raise NotImplementedError(f"this kernel takes only -D options, not {option!r}")


def convert(name: str, parameters: Sequence[Parameter], args: Sequence[Any]) -> tuple[Any, ...]:
    """Leave only device arrays, numbers, and None for outputs to be made."""
    inputs = sum(not each.output for each in parameters)
    if len(args) not in (inputs, len(parameters)):
        raise TypeError(
            f"{name} takes {inputs} arguments, or {len(parameters)} with its outputs, but "
            f"{len(args)} were given"
        )
    converted = []
    for parameter, x in zip(parameters, args, strict=False):
        if parameter.output and x is not None and not isinstance(x, ndarray):
            raise TypeError(f"the output {parameter.name} must be a device array, not {x!r}")
        if not parameter.output and not isinstance(x, (ndarray, *NUMBERS)):
            x = _core.asarray(x)
        converted.append(x)
    return tuple(converted)


def resolve(name: str, parameters: Sequence[Parameter], args: Sequence[Any]) -> tuple[Slot, ...]:
    """Choose the dtype of each parameter."""
    pairs = list(itertools.zip_longest(parameters, args))
    types = {p.type: _core._dtype(p.type) for p, _ in pairs if len(p.type) > 1}
    for p, x in pairs:
        if isinstance(x, ndarray) and types.setdefault(p.type, x.dtype) != x.dtype:
            raise TypeError(f"'{p.type} {p.name}' of {name} needs {types[p.type]}, not {x.dtype}")
        if p.raw and not (p.output or isinstance(x, ndarray)):
            raise ValueError(f"the raw parameter {p.name} of {name} needs an array")
    for p, _ in pairs:
        if p.type not in types:
            # By their types alone, which are all that the next call is matched by.
            numbers = [_zero_like(x) for q, x in pairs if q.type == p.type and x is not None]
            if not numbers:
                raise TypeError(f"no argument of {name} decides the type {p.type}")
            types[p.type] = _core.result_type(*numbers)
    return tuple(
        Slot(k, p, types[p.type], isinstance(x, NUMBERS)) for k, (p, x) in enumerate(pairs)
    )


def _zero_like(number: Any) -> Any:
    if isinstance(number, np.generic):
        return number
    return next(kind() for kind in (bool, int, float, complex) if isinstance(number, kind))


def passed_as(slot: Slot) -> np.dtype[Any]:
    """The code reaches a raw array of halves through a float32 copy."""
    is_half = slot.dtype.name.endswith("float16")
    return np.dtype("float32") if slot.parameter.raw and is_half else slot.dtype


def hidden(position: int, dtype: str = "int64", raw_output: bool = False) -> Slot:
    """A parameter of the frame's own: a number, or else an array that it writes."""
    parameter = Parameter(f"cg_hidden_{position}", dtype, raw_output, raw_output)
    return Slot(position, parameter, np.dtype(dtype), not raw_output)


def program(slots: Sequence[Slot], lines: Iterable[str]) -> Program:
    roles = bytes(slot.parameter.raw + 2 * slot.parameter.output for slot in slots)
    return Program(next(_serials), "\n".join(lines), roles, tuple(map(passed_as, slots)))


def opening(slots: Sequence[Slot], defines: str, preamble: str, texts: str) -> Iterator[str]:
    """The source as far as the preamble. `texts` is all the rest of the user's code."""
    if "complex" in " ".join([texts, defines, preamble, *(slot.dtype.name for slot in slots)]):
        yield "#define CG_USER_WANTS_COMPLEX"
    yield '#include "templates/map/user_map.cuh"'
    for letter, dtype in _placeholders(slots).items():
        yield f"typedef cg_seen_{dtype} {letter};"
    yield defines
    yield f"CG_USER_BEFORE_PREAMBLE\n{quote('preamble', preamble, slots)}\nCG_USER_AFTER_PREAMBLE"


def declarations(slots: Iterable[Slot]) -> Iterator[str]:
    """Name the raw arrays and the scalars, which are the same for every element."""
    for slot in slots:
        k, name, dtype = slot.position, slot.parameter.name, passed_as(slot).name
        if slot.parameter.raw:
            const = "" if slot.parameter.output else "const"
            yield f"CG_USER_RAW({k}, {const} cg_seen_{dtype}, {name})"
        elif slot.scalar:
            yield f"CG_USER_SCALAR({k}, {dtype}, {name})"


def _placeholders(slots: Sequence[Slot]) -> dict[str, str]:
    return {s.parameter.type: passed_as(s).name for s in slots if len(s.parameter.type) == 1}


def quote(part: str, text: str, slots: Sequence[Slot]) -> str:
    """Set a part of the user's code in the frame, under its own name and line numbers.

    The few forms of C++ that CuPy's kernels are full of are respelled in ways that C shares.
    """
    raws = [slot.parameter.name for slot in slots if slot.parameter.raw]
    owners = "|".join(["_ind", "_in_ind", "_out_ind", *raws])
    text = re.sub(rf"\b({owners})\s*\.\s*(size|shape|strides|get)\s*\(\s*\)", r"cg_\2_of_\1", text)
    text = re.sub(rf"\b({owners})\s*\.\s*ndim\b", r"cg_ndim_of_\1", text)
    types = "|".join([*_placeholders(slots), "float", "double", "int", "bool"])
    # Only within an expression, where `T(` cannot start a declaration.
    before = r"(?<=[-+*/=,(?:<>])" if part in _STATEMENTS else r"(?:^|(?<=[-+*/=,(?:<>]))"
    text = re.sub(rf"{before}(\s*)({types})\((?![*)])", r"\1CG_USER_CAST(\2, ", text)
    text = re.sub(rf"\b(return\s+)({types})\((?![*)])", r"\1CG_USER_CAST(\2, ", text)
    text = re.sub(r"\bstatic_cast\s*<([\w ]+)>\s*\(", r"CG_USER_CAST(\1, ", text)
    return f'\n#line 1 "{part}"\n{text}\n#line 1 "frame"\n'


def explained(name: str, error: RuntimeError, parts: Mapping[str, Any]) -> RuntimeError:
    """Put the lines that the compiler objects to before its log."""
    message = str(error)
    if not re.search("did not compile|could not build a kernel", message):
        return error
    lines: dict[str, None] = {}
    for part, number in re.findall(r"^(\w+)[(:](\d+)[):].*error", message, re.MULTILINE):
        text = str(parts.get(part, "")).split("\n")
        if part in parts and int(number) <= len(text):
            lines[f"  {part}, line {number}: {text[int(number) - 1].strip()}\n"] = None
    return CompileError(f"{name} has an error in\n{''.join(lines)}{message}" if lines else message)
