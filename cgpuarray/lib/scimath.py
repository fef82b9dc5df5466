"""Functions that turn complex where a real argument leaves their real domain: `emath`.

The dtype of the result depends on the data, so with a real argument each waits for the device.
"""

from numpy.lib import scimath as _numpys

from .._base import dispatch as _dispatch
from .._base import homes as _homes
from ._scimath import *  # noqa: F403
from ._scimath import __all__ as __all__

_dispatch.install(globals(), _numpys)
_homes.publish(__name__)
