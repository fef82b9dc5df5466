"""NumPy's assertions, for device arrays too. Each copies its operands to the host.

The arguments and the messages are those of `numpy.testing`.
"""

from ._tools.assertions import *  # noqa: F403
from ._tools.assertions import __all__ as __all__
