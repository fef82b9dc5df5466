"""The finder at the front of `sys.meta_path`, and the two kinds of import that it must see.

- Importing the libraries in `_ADAPTERS` would make every import of ours slow, and none has an entry
  point that runs before it meets an array. So the finder notices when the user imports one, lets
  Python load it as usual, and then imports our adapter.
- After ``sys.modules["cupy"] = cgpuarray``, Python would load ``cupy.linalg`` from our folder as a
  module of another package, with a second copy of the extension. It is given ours instead.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A library's module, and ours that registers with it.
_ADAPTERS = {
    "dask.array": ".dask_backend",
    "einops": ".einops_backend",
    "pandas": ".pandas_keys",
    "scipy.ndimage": ".ndimage_outputs",
}


class _Loader:
    """Runs a module by its own loader, and then imports the adapter."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        importlib.import_module(_ADAPTERS[module.__name__], __package__)


class _Alias:
    """Loads a module by putting the one that its spec names as the origin in its place."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)


def alias(name: str, true: str) -> ModuleSpec:
    """The spec by which importing `name` gives the module `true` itself."""
    return ModuleSpec(name, _Alias(), origin=true)  # type: ignore[arg-type]


def _true_name(name: str) -> str:
    """The name of one of our modules that is being imported from a package under an alias."""
    package, _, module = name.rpartition(".")
    home = getattr(sys.modules.get(package), "__name__", "")
    return f"{home}.{module}" if str(home).partition(".")[0] == "cgpuarray" else name


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (true := _true_name(name)) != name:
            return alias(name, true) if importlib.util.find_spec(true) else None
        if name not in _ADAPTERS:
            return None
        # Up to Python 3.11, a finder may have `find_module` alone.
        others = (f for f in sys.meta_path if hasattr(f, "find_spec") and type(f) is not _Finder)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    """Register with the libraries that are imported already, and wait for the others."""
    sys.meta_path.insert(0, _Finder())
    for library, adapter in _ADAPTERS.items():
        if sys.modules.get(library) is not None:
            importlib.import_module(adapter, __package__)
