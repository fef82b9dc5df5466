"""Views with strides of the caller's choice."""

from .._base import homes as _homes
from ._stride_tricks import *  # noqa: F403
from ._stride_tricks import __all__ as __all__

_homes.publish(__name__)
