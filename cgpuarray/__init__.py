"""NumPy on the GPU: plain, mutable NumPy code runs as fused kernels.

>>> import cgpuarray as cg
>>> x = cg.linspace(0, 1, 5)
>>> float((2 * x + 1).sum())
10.0
"""

# Each private module lists its public names in `__all__`, so one line here adds a subject.
# ruff: noqa: F403
import importlib as _importlib
import sys as _sys
import typing as _typing

import numpy as _numpy

from . import _lazy
from . import pickling as pickling
from . import typing as typing
from ._base import dispatch as _dispatch
from ._base import homes as _homes
from ._base.dtypes import *
from ._base.error_state import *
from ._base.type_queries import *
from ._base.warnings import *
from ._custom.elementwise_kernel import *
from ._custom.reduction_kernel import *
from ._interop import array_methods as _array_methods
from ._interop import import_hooks as _import_hooks
from ._interop import old_pickles as _old_pickles
from ._interop.array_api import __array_api_version__ as __array_api_version__
from ._interop.array_api import __array_namespace_info__ as __array_namespace_info__
from ._interop.exchange import *
from ._interop.numpy_protocols import *
from ._ndarray import methods as _methods  # noqa: F401
from ._ndarray.flat import *
from ._ndarray.printing import *
from ._routines.creation.diagonals import *
from ._routines.creation.grids import *
from ._routines.creation.ranges import *
from ._routines.indexing.choosing import *
from ._routines.indexing.index_tricks import *
from ._routines.indexing.masks import *
from ._routines.indexing.take_put import *
from ._routines.io.binary_files import *
from ._routines.io.text_files import *
from ._routines.manipulation.insert_delete import *
from ._routines.manipulation.joining import *
from ._routines.manipulation.memory_layout import *
from ._routines.manipulation.padding import *
from ._routines.manipulation.rearranging import *
from ._routines.manipulation.shapes import *
from ._routines.manipulation.stacking import *
from ._routines.math import traps as _traps  # noqa: F401
from ._routines.math.bits import *
from ._routines.math.convolve_windows import *
from ._routines.math.cumulative import *
from ._routines.math.differences import *
from ._routines.math.functional import *
from ._routines.math.interpolation import *
from ._routines.math.logic import *
from ._routines.math.nan_reductions import *
from ._routines.math.poly1d import *
from ._routines.math.polynomials import *
from ._routines.math.reductions import *
from ._routines.math.rounding import *
from ._routines.math.ufuncs import *
from ._routines.primitives import *
from ._routines.products.dot import *
from ._routines.products.einsum import *
from ._routines.products.vectors import *
from ._routines.sorting.sets import *
from ._routines.sorting.sort_search import *
from ._routines.statistics.averages import *
from ._routines.statistics.histograms import *
from ._routines.statistics.quantiles import *
from ._runtime.evaluation import *
from ._runtime.memory_pool import *
from ._tools.explain import *
from ._tools.profiling import *
from ._tools.timing import *

__version__ = "0.1.0"

# A free-threaded Python turns its GIL on for the extension, unless the user has forbidden that.
if getattr(_sys.flags, "gil", None) == 0:
    raise ImportError("cgpuarray needs the GIL; run Python without PYTHON_GIL=0 or -X gil=0")

if _typing.TYPE_CHECKING:
    from . import dask as dask
    from . import scipy as scipy
    from ._lazy import *
else:
    __all__ = [name for name in dir() if not name.startswith("_")] + _lazy.__all__

    def __getattr__(name: str) -> _typing.Any:
        return globals().setdefault(name, _lazy.__getattr__(name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_lazy.__all__})


def load_ipython_extension(shell: _typing.Any) -> None:
    """Add ``%cgpuarray``, ``%gpu_timeit`` and ``%%gpu_profile``, for ``%load_ext cgpuarray``."""
    shell.register_magics(_importlib.import_module(f"{__name__}._tools.magics").DeviceMagics)


_array_methods.install()
_dispatch.install(globals(), _numpy)
_homes.publish(__name__)
_import_hooks.install()
_old_pickles.install()
