"""Compiling users' CUDA source, through the disk cache. None of this needs a GPU."""

import functools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import _core
from .._runtime import libraries
from .user_code import CompileError

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)[">]|\w)', re.MULTILINE)
_COMPLEX_HEADER = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]cupy/complex\.cuh[">]', re.MULTILINE)
_PATH_OPTION = re.compile(r"(-I|--include-path|-include|--pre-include)[= ]?\s*(.*)")
_TARGET_OPTIONS = ("-arch", "--gpu-architecture")
_ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*(?:\(([^)]*)\))?")
_PARAMETER = re.compile(r"\.([bfsu])(\d+)\b[^,\[]*(?:\[(\d+)\])?")


class Parameter(NamedTuple):
    """A kernel's parameter. Its kind is "f" for a float, "i" for an integer or a pointer, or ""."""

    size: int
    kind: str


class Binary(NamedTuple):
    """What the driver can load, and what is known about it."""

    image: bytes
    log: str
    symbols: dict[str, str]  # By name expression.
    parameters: dict[str, list[Parameter]]  # By symbol. Empty unless the PTX was seen.


def parameters_in(ptx: str) -> dict[str, list[Parameter]]:
    """Read the signature of each kernel in a PTX text."""
    kinds = {"f": "f", "s": "i", "u": "i", "b": ""}
    return {
        symbol: [
            Parameter(int(bits) // 8 * int(count or 1), "" if count else kinds[letter])
            for letter, bits, count in _PARAMETER.findall(declarations)
        ]
        for symbol, declarations in _ENTRY.findall(re.sub(r"//.*", "", ptx))
    }


def compile_source(
    code: str, options: tuple[str, ...], names: tuple[str, ...], capability: int
) -> Binary:
    """Compile `code` for a GPU, or fetch it from the disk cache."""
    headers = list(_own_headers(code, options))
    if any(option.startswith(_TARGET_OPTIONS) for option in options):
        capability = 0
    options += ("--device-as-default-execution-space", *(f"-I{f}" for f in _cuda_include_folders()))
    code = _COMPLEX_HEADER.sub(_complex_header, code)
    key = repr((libraries.version("nvrtc"), capability, options, names, code, headers)).encode()
    cacheable = None not in headers

    entry = _core._disk_cache(key) if cacheable else None
    if entry is None:
        entry = _compile(code, options, names, capability)
        if cacheable:
            _core._disk_cache(key, entry)
    facts, _, image = entry.partition(b"\n")
    log, symbols, parameters = json.loads(facts)
    return Binary(
        image,
        log,
        dict(zip(names, symbols, strict=True)),
        {symbol: [Parameter(*each) for each in listed] for symbol, listed in parameters.items()},
    )


def _compile(code: str, options: tuple[str, ...], names: tuple[str, ...], capability: int) -> bytes:
    compiled, cubin, ptx, raw_log, symbols = _core._compile_unit(code, options, names, capability)
    log = raw_log.rstrip(b"\0").decode(errors="replace")
    if not compiled:
        if "open source file" in log and not _cuda_include_folders():
            extra = f"cgpuarray[cuda{libraries.version('nvrtc').partition('.')[0]}]"
            log += f"\nCUDA's headers were not found; pip install '{extra}', or set CUDA_HOME"
        raise CompileError(f"the CUDA source did not compile:\n{log}")
    facts = [log, symbols.decode().split(), parameters_in(ptx.decode(errors="replace"))]
    return json.dumps(facts).encode() + b"\n" + (cubin or ptx)


def _complex_header(include: re.Match[str]) -> str:
    """Our own `complex<T>`, in place of the line that asks for CuPy's."""
    line = include.string.count("\n", 0, include.start()) + 1
    return _core._expand_source('#include "kernels/user/complex.cuh"') + f'#line {line} "code"\n'


@functools.cache
def _cuda_include_folders() -> tuple[Path, ...]:
    """CUDA's headers: those beside the NVRTC in use, and then those of any toolkit."""
    home = libraries.file("nvrtc").resolve().parent.parent
    wheels = [home.parent / name for name in ("cuda_runtime", "cuda_nvcc", "cuda_cccl")]
    toolkits = os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"
    homes = [home, *home.glob("targets/*"), *wheels, *map(Path, filter(None, toolkits))]
    folders = [
        (folder / inner).resolve()
        for folder in (each / "include" for each in homes)
        if any((folder / sign).exists() for sign in ("cuda_fp16.h", "crt", "cccl", "nv"))
        for inner in (".", "cccl")
    ]
    return tuple(folder for folder in dict.fromkeys(folders) if folder.is_dir())


def _own_headers(code: str, options: tuple[str, ...]) -> Iterator[bytes | None]:
    """Yield the text of each header that the user's folders may supply, for the cache's key.

    None stands for an include whose name only the preprocessor knows.
    """
    folders, wanted = [Path()], _INCLUDE.findall(code.encode())
    for option, following in zip(options, (*options[1:], ""), strict=False):
        if found := _PATH_OPTION.fullmatch(option):
            path = found[2] or following
            if found[1] in ("-I", "--include-path"):
                folders.append(Path(path))
            else:
                wanted.append(os.fsencode(path))
    pending, seen = [(Path(), name) for name in wanted], set()
    while pending:
        beside, name = pending.pop()
        if not name:
            yield None
        for path in ((folder / os.fsdecode(name)).resolve() for folder in (beside, *folders)):
            if path not in seen and path.is_file():
                seen.add(path)
                text = path.read_bytes()
                pending += [(path.parent, inner) for inner in _INCLUDE.findall(text)]
                yield text
