"""pandas takes a mask of a type that it does not know for positions, so it is given NumPy's.

Every indexer, `where` and `assign` first pass their key through the one function replaced here.
"""

from typing import Any

from pandas.core import common

from .._base.arguments import on_host
from .._core import ndarray

_apply_if_callable = common.apply_if_callable


def _host_key(*args: Any, **kwargs: Any) -> Any:
    key = _apply_if_callable(*args, **kwargs)
    return on_host(key) if isinstance(key, ndarray) else key


common.apply_if_callable = _host_key
