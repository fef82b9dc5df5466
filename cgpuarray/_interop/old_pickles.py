"""Opens the pickles of format 1, which name objects by private paths that are gone.

`pickle.load` imports a module by its path, and takes one name from it. The finder here is the last
on `sys.meta_path`, so Python asks it only for modules that do not exist. The tables lead to public
names wherever there is one, so most moves leave them as they are.
"""

import functools
import operator
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A public module, and the private ones that held its names.
_HOMES = {
    "": """_applying _arranging _array_api _bits _choosing _creation _devices _diagonals
        _differences _dtypes _editing _einsum _elementwise _error_state _evaluation _exchange
        _explaining _files _flags _flat _grids _histograms _index_tricks _interpolation _joining
        _logic _masks _memory _methods _padding _poly1d _polynomials _pool _printing _products
        _profiling _protocols _quantiles _queries _raw _rounding _scans _scattering _sets _shapes
        _signals _sorting _stacking _statistics _taking _text_files _timing _vectors
        _without_nans""",
    "cudnn": "_cudnn",
    "dask": "_dask",
    "pickling": "_pickles",
    "testing": "_testing",
}
_HOME_OF = {old: home for home, modules in _HOMES.items() for old in modules.split()}

# What had another name than its public one, or none.
_RENAMED = {
    "_devices.to_device": "ndarray.to_device",
    "_elementwise._Code": "_custom.elementwise_kernel._Code",
    "_elementwise._Parameter": "_custom.user_code.Parameter",
    "_explaining.Explanation": "typing.Explanation",
    "_files.dump": "ndarray.dump",
    "_files.dumps": "ndarray.dumps",
    "_files.tofile": "ndarray.tofile",
    "_flags.Flags": "typing.Flags",
    "_index_tricks._Grid": "mgrid.__class__",
    "_index_tricks._Joiner": "r_.__class__",
    "_memory.byteswap": "ndarray.byteswap",
    "_methods._choose": "ndarray.choose",
    "_methods._clip": "ndarray.clip",
    "_methods._compress": "ndarray.compress",
    "_methods._conjugate": "ndarray.conjugate",
    "_methods._put": "ndarray.put",
    "_pool.MemoryPool": "typing.MemoryPool",
    "_profiling.Line": "typing.Line",
    "_profiling.Profile": "typing.Profile",
    "_profiling._Span": "_tools.profiling._Span",
    "_scans.accumulate": "ufunc.accumulate",
    "_scans.outer": "ufunc.outer",
    "_scans.reduceat": "ufunc.reduceat",
    "_scattering.at": "ufunc.at",
    "_sets.UniqueAllResult": "typing.UniqueAllResult",
    "_sets.UniqueCountsResult": "typing.UniqueCountsResult",
    "_sets.UniqueInverseResult": "typing.UniqueInverseResult",
    "_sorting.partition_in_place": "ndarray.partition",
    "_sorting.sort_in_place": "ndarray.sort",
    "_timing.Timing": "typing.Timing",
}


def _find(old: str, name: str) -> Any:
    if name in ("__all__", "__cached__", "__file__", "__path__"):
        raise AttributeError(name)  # These would make the module pass for the package.
    path = _RENAMED.get(f"{old}.{name}", f"{_HOME_OF[old]}.{name}")
    return operator.attrgetter(path.lstrip("."))(sys.modules["cgpuarray"])


class _Finder:
    """Also the loader of what it finds."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        known = package == "cgpuarray" and old in _HOME_OF
        return ModuleSpec(name, self) if known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(_find, module.__name__.partition(".")[2])


def install() -> None:
    """Make the old paths importable."""
    sys.meta_path.append(_Finder())
