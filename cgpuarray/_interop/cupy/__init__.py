"""The modules `cupy` and `cupyx`, as thin ones over ours, for programs that were written for CuPy.

`install` makes them importable. Each takes its names from the files here that `_MODULES` lists for
it, and the rest from our module of the same name, so CuPy's spellings stay out of our namespace.
"""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..import_hooks import alias

# One of CuPy's modules, and the files whose `__all__` it takes.
_MODULES = {
    "cupy": "arrays",
    "cupy.cuda": "devices streams memory pinned",
    "cupy.cuda.compiler": "compiler",
    "cupy.cuda.device": "devices",
    "cupy.cuda.memory": "memory",
    "cupy.cuda.nvtx": "nvtx",
    "cupy.cuda.pinned_memory": "pinned",
    "cupy.cuda.profiler": "profiler",
    "cupy.cuda.runtime": "runtime",
    "cupy.cuda.stream": "streams",
    "cupy.fft": "fft",
    "cupy.fft.config": "fft_config",
    "cupy.linalg": "linalg",
    "cupy.polynomial": "",
    "cupy.polynomial.polynomial": "polynomial",
    "cupy.random": "random",
    "cupy.testing": "testing",
    "cupyx": "extras",
    "cupyx.cusparse": "cusparse",
    "cupyx.profiler": "profiler",
    "cupyx.scipy": "scipy",
    "cupyx.scipy.sparse": "",
    "cupyx.scipy.sparse.linalg": "solvers",
}

_ABSENT = {
    "cupy.cuda.nccl": "it has no NCCL; Dask takes it beyond one GPU",
    "cupy.cuda.texture": "it has no textures",
    "cupy.cuda.Graph": "it does not capture streams",
    "cupy.cuda.MemoryHook": "its pool calls no hooks",
    "cupyx.cutensor": "it has no cuTENSOR; use einsum",
    "cupyx.distributed": "it has no NCCL; Dask takes it beyond one GPU",
    "cupyx.scipy.fftpack": "use cupyx.scipy.fft, which keeps its plans by itself",
    "cupyx.jit": "it compiles no Python; plain formulas fuse, and ElementwiseKernel takes C",
}


def _why_absent(name: str) -> str:
    reason = _ABSENT.get(name, "it has nothing of that name")
    return f"{name} is not provided by cgpuarray, which stands in for CuPy here: {reason}"


def _ours(name: str) -> str | None:
    """The name of our module that corresponds to one of CuPy's, if there is one."""
    top, *rest = name.split(".")
    if top == "cupyx" and rest[:1] != ["scipy"] or any(part.startswith("_") for part in rest):
        return None
    true = ".".join(["cgpuarray", *rest])
    try:
        return true if importlib.util.find_spec(true) else None
    except ModuleNotFoundError:  # Its parent is missing, or is no package.
        return None


def _fill(module: ModuleType) -> None:
    name, names = module.__name__, vars(module)
    true = _ours(name)
    base = importlib.import_module(true) if true else None
    for file in _MODULES[name].split():
        source = importlib.import_module(f".{file}", __name__)
        names |= {each: getattr(source, each) for each in source.__all__}
    children = [each.rpartition(".")[2] for each in _MODULES if each.rpartition(".")[0] == name]
    public = {*(each for each in names if each[0] != "_"), *children, *getattr(base, "__all__", ())}

    def find(attribute: str) -> Any:
        whole = f"{name}.{attribute}"
        if whole not in _MODULES and attribute[0] != "_" and hasattr(base, attribute):
            return names.setdefault(attribute, getattr(base, attribute))
        if whole in _MODULES or _ours(whole):
            return importlib.import_module(whole)
        raise AttributeError(_why_absent(whole))

    names.update(__all__=sorted(public), __getattr__=find, __dir__=lambda: [*public])


class _Finder:
    """Also the loader of what it finds."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("cupy", "cupyx"):
            return None
        if name in _MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if true := _ours(name):
            return alias(name, true)
        if name in _ABSENT:
            # Given no name, so that `from cupyx import jit` passes the reason on.
            raise ModuleNotFoundError(_why_absent(name))
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _fill(module)


def install() -> None:
    """Serve `cupy` and `cupyx` from now on, ahead of any that are installed."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
