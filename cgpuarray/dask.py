"""Dask arrays whose chunks are ours, for data that outgrow one GPU.

>>> import dask, dask.array as da
>>> with dask.config.set({"array.backend": "cgpuarray"}):
...     x = da.ones((1000, 1000), chunks=250)
>>> float(x.sum().compute())
1000000.0
"""

from ._base import homes as _homes
from ._interop.dask_backend import *  # noqa: F403
from ._interop.dask_backend import __all__ as __all__
from ._interop.dask_backend import _Backend as _Backend  # The entry point names it here.

_homes.publish(__name__)
