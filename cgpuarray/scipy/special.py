"""`scipy.special` on the device. These are the functions of `cgpuarray.special`."""

import typing as _typing

from .. import special as _special

if _typing.TYPE_CHECKING:
    from ..special import *  # noqa: F403
else:
    __all__ = [name for name in _special.__all__ if not name.startswith("gelu")]
    globals().update({name: getattr(_special, name) for name in __all__})
