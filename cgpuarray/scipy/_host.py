"""SciPy itself, which is optional, for the work that is small and sequential."""

import importlib
from typing import Any


def scipys(module: str, purpose: str) -> Any:
    """Import one of SciPy's modules. `purpose` is what needs it, for the error if it is missing."""
    try:
        return importlib.import_module(f"scipy.{module}")
    except ModuleNotFoundError as error:
        error.add_note(f"{purpose} needs SciPy: pip install 'cgpuarray[scipy]'")
        raise
