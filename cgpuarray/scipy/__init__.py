"""SciPy's modules on the device, with its names, signatures, dtypes and results.

Each is loaded at its first use.
"""

import importlib as _importlib
import pkgutil as _pkgutil
import typing as _typing

__all__ = [found.name for found in _pkgutil.iter_modules(__path__) if found.name[0] != "_"]


def __getattr__(name: str) -> _typing.Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
