"""NumPy on the GPU: plain, mutable NumPy code runs as fused kernels.

>>> import cgpuarray as cg
>>> x = cg.linspace(0, 1, 5)
>>> float((2 * x + 1).sum())
10.0
"""

# Each private module lists its public names in `__all__`, so one line here adds a subject.
# ruff: noqa: F403
import importlib as _importlib
import typing as _typing

from . import _companions, _lazy
from . import _methods as _methods
from ._applying import *
from ._arranging import *
from ._array_api import __array_api_version__ as __array_api_version__
from ._array_api import __array_namespace_info__ as __array_namespace_info__
from ._bits import *
from ._choosing import *
from ._creation import *
from ._diagonals import *
from ._differences import *
from ._dtypes import *
from ._editing import *
from ._einsum import *
from ._elementwise import *
from ._error_state import *
from ._evaluation import *
from ._exchange import *
from ._explaining import *
from ._files import *
from ._flat import *
from ._grids import *
from ._histograms import *
from ._index_tricks import *
from ._interpolation import *
from ._joining import *
from ._logic import *
from ._masks import *
from ._memory import *
from ._padding import *
from ._poly1d import *
from ._polynomials import *
from ._pool import *
from ._primitives import *
from ._printing import *
from ._products import *
from ._profiling import *
from ._protocols import *
from ._quantiles import *
from ._queries import *
from ._reductions import *
from ._rounding import *
from ._scans import *
from ._sets import *
from ._shapes import *
from ._signals import *
from ._sorting import *
from ._stacking import *
from ._statistics import *
from ._taking import *
from ._text_files import *
from ._timing import *
from ._ufuncs import *
from ._vectors import *
from ._warnings import *
from ._without_nans import *

__version__ = "0.1.0"

if _typing.TYPE_CHECKING:
    from . import dask as dask
    from ._lazy import *
else:
    __all__ = [name for name in dir() if not name.startswith("_")] + _lazy.__all__

    def __getattr__(name: str) -> _typing.Any:
        return globals().setdefault(name, _lazy.__getattr__(name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_lazy.__all__})


def load_ipython_extension(shell: _typing.Any) -> None:
    """Add ``%gpu_timeit`` and ``%%gpu_profile``. IPython calls this for ``%load_ext cgpuarray``."""
    shell.register_magics(_importlib.import_module(f"{__name__}._magics").DeviceMagics)


_companions.introduce()
