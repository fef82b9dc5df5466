"""NumPy's assertions, for device arrays too. Each copies its operands to the host.

The arguments and the messages are those of `numpy.testing`.
"""

from ._base import homes as _homes
from ._tools.assertions import *  # noqa: F403
from ._tools.assertions import __all__ as __all__

_homes.publish(__name__)
