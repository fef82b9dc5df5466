"""Launches our own kernels whose plan is made in Python.

Such a kernel takes one struct, `cg_params`, which is declared in its file and nowhere else: this
module reads the declaration, and packs values by the names of the fields. Pointers come first, and
one to `const` is an array that the kernel only reads. The other fields are `cg_i64`, `cg_u64` or
`cg_f64`, or arrays or structs of those. So each word has 8 bytes, and no compiler adds padding.
An array's length may be a macro that the plan defines, and a struct may come from a header.
"""

import functools
import math
import re
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .. import _core
from .._core import ndarray

_FORMATS = {"cg_i64": "q", "cg_u64": "Q", "cg_f64": "d"}
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_STRUCT = re.compile(r"typedef struct \w+ \{([^{}]*)\} (\w+);")
_DECLARATION = re.compile(r"\s*(const\s+)?(\w+)\s+(.*)", re.DOTALL)
_DECLARATOR = re.compile(r"\s*(\*?)(\w+)((?:\[\d+\])*)\s*")


class Params(NamedTuple):
    """The fields of a kernel's struct, in order."""

    reads: tuple[str, ...]
    writes: tuple[str, ...]
    formats: dict[str, str]  # For the `struct` module, with a letter for each word.


def _fields(name: str, structs: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the name of each field of a struct, with "read", "write" or its format."""
    for text in structs[name].split(";")[:-1]:
        declaration = _DECLARATION.fullmatch(text)
        parts = [*map(_DECLARATOR.fullmatch, declaration[3].split(","))] if declaration else []
        if not (declaration and all(parts)):
            raise ValueError(f"cannot read the field {text.strip()!r} of {name}")
        const, kind, _ = declaration.groups()
        for pointer, field, lengths in (part.groups() for part in parts if part):
            if pointer and not lengths and name == "cg_params":
                yield field, "read" if const else "write"
            elif not pointer and (kind in _FORMATS or kind in structs):
                one = _FORMATS.get(kind) or "".join(part for _, part in _fields(kind, structs))
                yield field, one * math.prod(map(int, re.findall(r"\d+", lengths)))
            else:
                raise ValueError(f"the field {field} of {name} has no type that a plan can fill")


def params_in(source: str) -> Params:
    """Read the declaration of `cg_params` in a kernel's source."""
    structs = {name: body for body, name in _STRUCT.findall(_COMMENT.sub("", source))}
    fields = dict(_fields("cg_params", structs))
    reads, writes = (tuple(k for k, v in fields.items() if v == way) for way in ("read", "write"))
    formats = {name: kind for name, kind in fields.items() if name not in reads + writes}
    if [*reads, *writes, *formats] != list(fields):
        raise ValueError("cg_params must list the arrays it reads, those it writes, then numbers")
    return Params(reads, writes, formats)


def _words(value: Any) -> list[Any]:
    is_nested = isinstance(value, list | tuple)
    return [word for item in value for word in _words(item)] if is_nested else [value]


def pack(formats: dict[str, str], values: Mapping[str, Any]) -> bytes:
    """Pack a value for each field: a number, or nested sequences for an array or a struct."""
    if wrong := formats.keys() ^ values.keys():
        raise TypeError(f"the plan and cg_params disagree about {', '.join(sorted(wrong))}")
    packed = []
    for name, letters in formats.items():
        try:
            packed.append(struct.pack(letters, *_words(values[name])))
        except struct.error as error:
            raise ValueError(f"the field {name} of cg_params: {error}") from None
    return b"".join(packed)


@functools.cache
def _structs_of(file: str) -> tuple[str, tuple[str, ...]]:
    """The structs of a file and of those that it includes, and the macros among their lengths."""
    source = _COMMENT.sub("", _core._device_source(file))
    included = [_structs_of(path)[0] for path in re.findall(r'#include "(.*)"', source)]
    text = "".join([*included, *(found[0] for found in _STRUCT.finditer(source))])
    return text, tuple(set(re.findall(r"\[(CG_\w+)\]", text)))


@functools.cache
def _params_of(file: str, lengths: tuple[int | None, ...]) -> Params:
    text, macros = _structs_of(file)
    for macro, length in zip(macros, lengths, strict=True):
        text = text.replace(f"[{macro}]", f"[{length}]")
    return params_in(text)


class Plan:
    """All of one launch but its arrays. It is worth caching.

    `defines` are macros for the source, where a bool is 0 or 1. `values` fill `cg_params`.
    """

    def __init__(
        self,
        file: str,
        entry: str,
        defines: Mapping[str, Any],
        blocks: int,
        threads: int,
        /,
        **values: Any,
    ) -> None:
        lengths = tuple(map(defines.get, _structs_of(file)[1]))
        self._reads, self._writes, formats = _params_of(file, lengths)
        self._last_format = [*formats.values(), ""][len(formats) - 1]
        self._pointers = frozenset(self._reads + self._writes)
        lines = (f"#define {k} {int(v) if isinstance(v, bool) else v}" for k, v in defines.items())
        self._launch = file, entry, "\n".join(lines), blocks, threads, pack(formats, values)

    def ending_in(self, *words: float) -> "Plan":
        """A copy with other words in the last field, for numbers that change at every call."""
        tail, plan = struct.pack(self._last_format, *words), object.__new__(Plan)
        vars(plan).update(vars(self))
        plan._launch = *self._launch[:-1], self._launch[-1][: -len(tail)] + tail
        return plan

    def launch(self, /, **arrays: ndarray | None) -> None:
        """Launch with an array or None for each pointer. The plan must stay inside the arrays."""
        if arrays.keys() != self._pointers:
            raise TypeError(f"the kernel takes {sorted(self._pointers)}, not {sorted(arrays)}")
        find = arrays.__getitem__
        _core._launch(self._launch, tuple(map(find, self._reads)), tuple(map(find, self._writes)))
