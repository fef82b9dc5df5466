"""SciPy's modules on the device, with its names, signatures, dtypes and results.

Each is loaded at its first use.
"""

import importlib as _importlib
import pkgutil as _pkgutil
import typing as _typing

if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import integrate as integrate
    from . import interpolate as interpolate
    from . import linalg as linalg
    from . import ndimage as ndimage
    from . import signal as signal
    from . import sparse as sparse
    from . import spatial as spatial
    from . import special as special

__all__ = [found.name for found in _pkgutil.iter_modules(__path__) if found.name[0] != "_"]


def __getattr__(name: str) -> _typing.Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
