"""Neural-network operations, as plain functions on arrays. Each has its gradient function."""

# ruff: noqa: F403
import typing as _typing

from .._base import homes as _homes
from ._activations import *
from ._batch_norm import *
from ._conv import *
from ._cross_entropy import *
from ._dropout import *
from ._layer_norm import *
from ._library_conv import *
from ._pool import *
from ._recurrent import *
from ._sampling import *
from ._softmax import *

if not _typing.TYPE_CHECKING:  # Type checkers cannot compute it, and follow the imports.
    __all__ = [name for name in dir() if not name.startswith("_")]

_homes.publish(__name__)
