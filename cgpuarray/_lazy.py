"""The package's names that are loaded at first use, since they would make every import slower."""

import importlib
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy import (
        ScalarType,
        bytes_,
        character,
        clongdouble,
        datetime64,
        dtypes,
        flexible,
        little_endian,
        longdouble,
        object_,
        sctypeDict,
        str_,
        timedelta64,
        typecodes,
        void,
    )

    from . import cuda, cudnn, fft, lib, linalg, nn, random, special, testing
    from ._custom.raw_kernel import RawKernel, RawModule
    from .lib import scimath as emath

    bfloat16: Any

_SUBPACKAGES = "cuda cudnn fft lib linalg nn random special testing".split()
_MODULES = {name: f".{name}" for name in [*_SUBPACKAGES, "dask", "scipy"]}
_MODULES["emath"] = ".lib.scimath"
_HOMES = {
    "RawKernel": "._custom.raw_kernel",
    "RawModule": "._custom.raw_kernel",
    "bfloat16": "ml_dtypes",
}

# The rest are NumPy's descriptions of dtypes that no device holds, which programs name to tell
# dtypes apart. `dask` is left out, so that walking `dir(cgpuarray)` needs no optional package;
# and `scipy`, so that `import *` does not hide SciPy itself.
__all__ = [
    "RawKernel",
    "RawModule",
    "ScalarType",
    "bfloat16",
    "bytes_",
    "character",
    "clongdouble",
    "cuda",
    "cudnn",
    "datetime64",
    "dtypes",
    "emath",
    "fft",
    "flexible",
    "lib",
    "linalg",
    "little_endian",
    "longdouble",
    "nn",
    "object_",
    "random",
    "sctypeDict",
    "special",
    "str_",
    "testing",
    "timedelta64",
    "typecodes",
    "void",
]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(_MODULES[name], __package__)
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name], __package__), name)
    if name in __all__:
        return getattr(np, name)
    message = f"module {__package__!r} has no attribute {name!r}"
    if name in np.__all__:
        message += f"; numpy.{name} works on the host, to which asnumpy() copies an array"
    raise AttributeError(message)
