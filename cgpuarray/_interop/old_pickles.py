"""Where to find what pickles of format 1 name by a private path that is gone.

`pickle.load` imports a module by its path, and takes one name from it. The finder here is the last
on `sys.meta_path`, so Python asks it only for modules that do not exist.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "_support": "_base.arguments",
    "_dtypes": "_base.dtypes",
    "_queries": "_base.type_queries",
    "_display": "_base.display",
    "_pickles": "_base.pickles",
    "_warnings": "_base.warnings",
    "_error_state": "_base.error_state",
    "_devices": "_runtime.devices",
    "_pool": "_runtime.memory_pool",
    "_libraries": "_runtime.libraries",
    "_evaluation": "_runtime.evaluation",
    "_primitives": "_routines.primitives",
    "_creation": "_routines.creation.ranges",
    "_grids": "_routines.creation.grids",
    "_diagonals": "_routines.creation.diagonals",
    "_shapes": "_routines.manipulation.shapes",
    "_arranging": "_routines.manipulation.rearranging",
    "_joining": "_routines.manipulation.joining",
    "_stacking": "_routines.manipulation.stacking",
    "_editing": "_routines.manipulation.insert_delete",
    "_padding": "_routines.manipulation.padding",
    "_memory": "_routines.manipulation.memory_layout",
    "_taking": "_routines.indexing.take_put",
    "_choosing": "_routines.indexing.choosing",
    "_masks": "_routines.indexing.masks",
    "_index_tricks": "_routines.indexing.index_tricks",
    "_scattering": "_routines.indexing.ufunc_at",
    "_ufuncs": "_routines.math.ufuncs",
    "_rounding": "_routines.math.rounding",
    "_scans": "_routines.math.cumulative",
    "_differences": "_routines.math.differences",
    "_interpolation": "_routines.math.interpolation",
    "_signals": "_routines.math.convolve_windows",
    "_logic": "_routines.math.logic",
    "_bits": "_routines.math.bits",
    "_reductions": "_routines.math.reductions",
    "_without_nans": "_routines.math.nan_reductions",
    "_polynomials": "_routines.math.polynomials",
    "_poly1d": "_routines.math.poly1d",
    "_applying": "_routines.math.functional",
    "_products": "_routines.products.dot",
    "_vectors": "_routines.products.vectors",
    "_einsum": "_routines.products.einsum",
    "_contractions": "_routines.products.contractions",
    "_subscripts": "_routines.products.einsum_subscripts",
    "_statistics": "_routines.statistics.averages",
    "_quantiles": "_routines.statistics.quantiles",
    "_histograms": "_routines.statistics.histograms",
    "_bins": "_routines.statistics.bin_edges",
    "_sorting": "_routines.sorting.sort_search",
    "_sets": "_routines.sorting.sets",
    "_files": "_routines.io.binary_files",
    "_text_files": "_routines.io.text_files",
    "_replacing": "_routines.io.atomic_write",
    "_methods": "_ndarray.methods",
    "_printing": "_ndarray.printing",
    "_flags": "_ndarray.flags",
    "_flat": "_ndarray.flat",
    "_scalars": "_ndarray.scalars",
    "_picture": "_ndarray.html_repr",
    "_conversions": "_ndarray.cast_checks",
    "_signatures": "_ndarray.ufunc_signatures",
    "_elementwise": "_custom.elementwise_kernel",
    "_raw": "_custom.raw_kernel",
    "_nvrtc": "_custom.nvrtc",
    "_array_api": "_interop.array_api",
    "_protocols": "_interop.numpy_protocols",
    "_exchange": "_interop.exchange",
    "_dask": "_interop.dask_backend",
    "_einops": "_interop.einops_backend",
    "_companions": "_interop.import_hooks",
    "_cudnn": "_interop.cupy_cudnn",
    "_demo": "_tools.demo",
    "_doctor": "_tools.doctor",
    "_magics": "_tools.magics",
    "_profiling": "_tools.profiling",
    "_explaining": "_tools.explain",
    "_timing": "_tools.timing",
    "_testing": "_tools.assertions",
    "linalg._taming": "linalg._scaling",
}


class _Finder:
    """Also the loader of what it finds."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "cgpuarray" or old not in _MOVED:
            return None
        return ModuleSpec(name, self, origin=f"cgpuarray.{_MOVED[old]}")  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = importlib.import_module(module.__spec__.origin)  # type: ignore[arg-type, union-attr]
        vars(module).update({k: v for k, v in vars(home).items() if not k.startswith("__")})


def install() -> None:
    """Make the old paths importable."""
    sys.meta_path.append(_Finder())
